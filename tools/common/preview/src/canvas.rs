//! The picture that a preview is put together on.

use anyhow::Result;
use bakehouse_geometry::for_each_span;
use bakehouse_texture::{Png, PngChannels};
use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use glam::{Vec2, Vec3};
use image::{Rgb, RgbImage, imageops};
use rayon::prelude::*;

/// A line takes at most this many steps for each pixel of the picture's width and height, so that an end far outside
/// the picture cannot make drawing slow.
const MAX_LINE_STEPS_PER_PIXEL: f32 = 8.0;
/// Between the cells of a sheet, in pixels.
const SHEET_GAP: usize = 6;
/// The height of the strip above each picture of a sheet, in pixels.
const LABEL_HEIGHT: usize = Canvas::GLYPH_SIZE + SHEET_GAP;
/// From the top of that strip to its text, in pixels.
const LABEL_INSET: usize = 2;

/// Toward the sky light. It is off the vertical, so that the sides of a box differ in brightness.
const SKY_DIRECTION: Vec3 = Vec3::new(0.36, 0.9, 0.24);
/// The shares of light from everywhere, from the eye and from the sky. They sum to one, so no colour clips.
const AMBIENT_LIGHT: f32 = 0.25;
const HEADLIGHT: f32 = 0.45;
const SKY_LIGHT: f32 = 0.3;

/// An sRGB colour.
pub type Colour = [u8; 3];

/// A picture to draw on. Whatever falls outside it is left out.
#[derive(Clone, Debug)]
pub struct Canvas {
    pub(crate) image: RgbImage,
}

impl Canvas {
    /// The colour behind everything.
    pub const BACKGROUND: Colour = [28, 30, 34];
    /// The colour of labels.
    pub const TEXT_COLOUR: Colour = [235, 235, 235];
    /// The width and height of a letter, in pixels.
    pub const GLYPH_SIZE: usize = 8;

    /// An empty picture.
    pub fn new(width: usize, height: usize) -> Self {
        Self { image: RgbImage::from_pixel(width as u32, height as u32, Rgb(Self::BACKGROUND)) }
    }

    /// A picture whose pixel at (x, y) is `colour(x, y)`.
    pub fn from_fn(width: usize, height: usize, colour: impl Fn(usize, usize) -> Colour) -> Self {
        Self { image: RgbImage::from_fn(width as u32, height as u32, |x, y| Rgb(colour(x as usize, y as usize))) }
    }

    /// The same on all threads, for colours that take rays to find.
    pub fn render(width: usize, height: usize, colour: impl Fn(usize, usize) -> Colour + Sync) -> Self {
        let pixels: Vec<Colour> =
            (0..width * height).into_par_iter().map(|index| colour(index % width, index / width)).collect();
        Self::from_fn(width, height, |x, y| pixels[y * width + x])
    }

    /// Width and height, in pixels.
    pub fn size(&self) -> (usize, usize) {
        (self.image.width() as usize, self.image.height() as usize)
    }

    /// Colours one pixel.
    pub fn put(&mut self, x: usize, y: usize, colour: Colour) {
        let (width, height) = self.size();
        if x < width && y < height {
            self.image.put_pixel(x as u32, y as u32, Rgb(colour));
        }
    }

    /// Draws a square with so many pixels a side.
    pub fn dot(&mut self, centre: Vec2, side: usize, colour: Colour) {
        for step in 0..side * side {
            let point =
                (centre + Vec2::new((step % side) as f32, (step / side) as f32) - (side - 1) as f32 / 2.0).round();
            if point.min_element() >= 0.0 {
                self.put(point.x as usize, point.y as usize, colour);
            }
        }
    }

    /// The picture with a row of names under it, each in its colour.
    pub fn with_legend(&self, entries: &[(String, Colour)]) -> Self {
        let (width, height) = self.size();
        let mut places = Vec::new();
        let mut at = [SHEET_GAP, height];
        for (name, _) in entries {
            let length = (name.chars().count() + 3) * Self::GLYPH_SIZE;
            if at[0] + length > width && at[0] > SHEET_GAP {
                at = [SHEET_GAP, at[1] + LABEL_HEIGHT];
            }
            places.push(at);
            at[0] += length;
        }
        let mut whole = Self::new(width, at[1] + LABEL_HEIGHT);
        whole.paste(0, 0, self);
        entries.iter().zip(places).for_each(|((name, colour), [x, y])| whole.text(x, y + LABEL_INSET, name, *colour));
        whole
    }

    /// Pictures one under the other.
    pub fn stack(pictures: &[Self]) -> Self {
        let width = pictures.iter().map(|picture| picture.size().0).max().unwrap_or_default();
        let mut whole = Self::new(width, pictures.iter().map(|picture| picture.size().1).sum());
        pictures.iter().fold(0, |top, picture| {
            whole.paste(0, top, picture);
            top + picture.size().1
        });
        whole
    }

    /// Draws a line one pixel wide.
    pub fn line(&mut self, from: Vec2, to: Vec2, colour: Colour) {
        let (width, height) = self.size();
        let max_steps = (width + height) as f32 * MAX_LINE_STEPS_PER_PIXEL;
        let steps = (to - from).abs().max_element().ceil().clamp(1.0, max_steps);
        for step in 0..=steps as u32 {
            let point = from.lerp(to, step as f32 / steps).round();
            if point.min_element() >= 0.0 {
                self.put(point.x as usize, point.y as usize, colour);
            }
        }
    }

    /// Colours the pixels whose centres lie inside closed rings, which are given as their edges.
    pub fn fill(&mut self, edges: &[[Vec2; 2]], colour: Colour) {
        let (width, height) = self.size();
        for_each_span(
            edges.iter().copied(),
            [width, height],
            |_| true,
            |y, span| span.for_each(|x| self.put(x, y, colour)),
        );
    }

    /// Multiplies the pixel at (x, y) by `light(x, y)`.
    pub fn tint(&mut self, light: impl Fn(usize, usize) -> f32) {
        for (x, y, pixel) in self.image.enumerate_pixels_mut() {
            let light = light(x as usize, y as usize);
            pixel.0 = pixel.0.map(|channel| (f32::from(channel) * light) as u8);
        }
    }

    /// The picture with each square of `factor` pixels a side averaged into one.
    pub fn reduced(&self, factor: usize) -> Self {
        let (width, height) = self.size();
        Self { image: imageops::thumbnail(&self.image, (width / factor) as u32, (height / factor) as u32) }
    }

    /// Writes one line of text with its top left at (x, y). A letter beyond Latin-1 shows as `?`.
    pub fn text(&mut self, x: usize, y: usize, text: &str, colour: Colour) {
        for (index, letter) in text.chars().enumerate() {
            let glyph = BASIC_FONTS.get(letter).or(LATIN_FONTS.get(letter)).or(BASIC_FONTS.get('?'));
            for (row, bits) in glyph.unwrap_or_default().into_iter().enumerate() {
                for column in (0..Self::GLYPH_SIZE).filter(|column| bits >> column & 1 == 1) {
                    self.put(x + index * Self::GLYPH_SIZE + column, y + row, colour);
                }
            }
        }
    }

    /// Copies another picture, with its top left at (x, y).
    pub fn paste(&mut self, x: usize, y: usize, other: &Self) {
        imageops::replace(&mut self.image, &other.image, x as i64, y as i64);
    }

    /// Rows of pictures, each under its label, in cells of one size.
    pub fn sheet(rows: &[Vec<(String, Self)>]) -> Self {
        let mut cell_width = 0;
        let mut cell_height = 0;
        for (label, picture) in rows.iter().flatten() {
            let (width, height) = picture.size();
            cell_width = cell_width.max(width.max(label.chars().count() * Self::GLYPH_SIZE) + SHEET_GAP);
            cell_height = cell_height.max(height + LABEL_HEIGHT + SHEET_GAP);
        }

        let columns = rows.iter().map(Vec::len).max().unwrap_or_default();
        let mut sheet = Self::new(columns * cell_width + SHEET_GAP, rows.len() * cell_height + SHEET_GAP);
        for (row, cells) in rows.iter().enumerate() {
            for (column, (label, picture)) in cells.iter().enumerate() {
                let x = column * cell_width + SHEET_GAP;
                let y = row * cell_height + SHEET_GAP;
                sheet.text(x, y + LABEL_INSET, label, Self::TEXT_COLOUR);
                sheet.paste(x, y + LABEL_HEIGHT, picture);
            }
        }
        sheet
    }

    /// A sheet with so many pictures in each row.
    pub fn sheet_in_columns(pictures: &[(String, Self)], columns: usize) -> Self {
        Self::sheet(&pictures.chunks(columns).map(<[_]>::to_vec).collect::<Vec<_>>())
    }

    /// The picture as a PNG file.
    pub fn png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.size();
        Png::new(width, height, PngChannels::Rgb).encode_u8(&self.image)
    }
}

/// A colour on a surface that is lit from the eye and from above. Either side may face the eye.
pub fn shade(colour: Colour, normal: Vec3, view_direction: Vec3) -> Colour {
    let normal = normal.normalize_or_zero();
    let view_direction = view_direction.normalize_or_zero();
    let toward_eye = if normal.dot(view_direction) > 0.0 { -normal } else { normal };
    let sky = toward_eye.dot(SKY_DIRECTION).max(0.0);
    let light = AMBIENT_LIGHT + HEADLIGHT * normal.dot(view_direction).abs().sqrt() + SKY_LIGHT * sky;
    colour.map(|channel| (f32::from(channel) * light) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheet_holds_its_pictures_under_their_labels() {
        let red = Canvas::from_fn(20, 10, |_, _| [255, 0, 0]);
        let png = Canvas::sheet(&[vec![("é".into(), red.clone()), ("b".into(), red)]]).png().unwrap();
        let sheet = image::load_from_memory(&png).unwrap().to_rgb8();
        assert_eq!(sheet.pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count(), 400);
        assert!(sheet.pixels().any(|pixel| pixel.0 == Canvas::TEXT_COLOUR));
    }
}
