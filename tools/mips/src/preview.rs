//! The baked levels, above box-filtered ones, each magnified to one size and with its histogram.

use std::convert::identity;

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::filter::Kernel;
use bakehouse_texture::{CUBE_FACES, Image, Texture};
use glam::{Vec2, Vec3, Vec4};

use crate::chain::Chain;
use crate::encode::Chains;
use crate::filter_space::FilterSpace;
use crate::histogram::Histogram;
use crate::pyramid::Pyramid;

/// More would make the sheet wider than a screen.
const MAX_PREVIEWED_LEVELS: usize = 7;
const FACE_TITLES: [&str; CUBE_FACES] = ["+X", "-X", "+Y", "-Y", "+Z", "-Z"];
const MAX_PREVIEWED_LAYERS: usize = CUBE_FACES;
/// The longer side of each picture, in pixels. A chart so has one column for each 8-bit value.
const PICTURE_SIDE: usize = 256;
/// The checkerboard behind clear texels: the side of a square in pixels, and its two colours.
const CHECKER_SIDE: usize = 16;
const CHECKER_COLOURS: [Vec3; 2] = [Vec3::new(0.1, 0.08, 0.16), Vec3::new(0.15, 0.12, 0.22)];
/// The weights of BT.601 luma, rounded.
const LUMA_WEIGHTS: Vec3 = Vec3::new(0.3, 0.59, 0.11);

/// In pixels.
const CHART_HEIGHT: usize = 56;
/// Between a picture and its chart, in pixels.
const CHART_GAP: usize = 4;
/// The 8-bit values in one bar of a chart.
const BAR_WIDTH: usize = 4;
/// A bar's height is the square root of its share times this, so a bar with 16% of the texels fills the chart.
const BAR_SCALE: f64 = 2.5;
const BAR_COLOUR: Colour = [110, 170, 230];
const BASE_LINE_COLOUR: Colour = [255, 190, 90];

/// A level as it is shown, which is put together strip by strip.
struct Picture<'a> {
    chain: &'a Chain,
    level: &'a Image,
    /// The level over a checkerboard, scaled without filtering.
    canvas: Canvas,
    /// Of its luma.
    histogram: Histogram,
}

impl Chains {
    /// Two rows for [`Canvas::sheet`] of each of the first layers. The line in each chart is the first level's histogram.
    pub fn preview(&self, name: &str, texture: Option<&Texture>) -> Result<Vec<Vec<(String, Canvas)>>> {
        let mut rows = Vec::new();
        for (layer, chain) in self.layers.iter().enumerate().take(MAX_PREVIEWED_LAYERS) {
            let base = &chain.levels[0];
            let source = Picture::of(chain, base, base, identity);
            let name = match self.layers.len() {
                1 => name.to_owned(),
                _ if self.shape.is_cube => FACE_TITLES[layer].to_owned(),
                _ => format!("layer {layer}"),
            };

            // Premultiplied levels are already weighted by alpha.
            let alpha_weighted = chain.space.alpha_weighted && !chain.settings.premultiply;
            let space = FilterSpace { alpha_weighted, ..chain.space };
            let mut box_pyramid = Pyramid::new(base, space, Kernel::Box, chain.settings.layout());
            let mut baked_row = Vec::new();
            let mut box_row = vec![source.cell(0, "Source, then box filter", &source)];
            for (index, level) in chain.levels.iter().enumerate().take(MAX_PREVIEWED_LEVELS) {
                let mut baked = Picture::new(chain, level);
                self.for_each_decoded_strip(layer..layer + 1, index, texture, |_, first_row, strip| {
                    baked.add_strip(first_row, strip, identity)
                })?;
                baked_row.push(baked.cell(index, &name, &source));
                if index > 0 {
                    let means = box_pyramid.downsample_to((level.width, level.height));
                    box_row
                        .push(Picture::of(chain, level, means, |mean| space.store(mean)).cell(index, &name, &source));
                }
            }
            rows.extend([baked_row, box_row]);
        }
        Ok(rows)
    }
}

impl<'a> Picture<'a> {
    fn new(chain: &'a Chain, level: &'a Image) -> Self {
        let base = &chain.levels[0];
        let max_side = base.width.max(base.height);
        let [width, height] = [base.width, base.height].map(|side| (side * PICTURE_SIDE / max_side).max(1));
        Self { chain, level, canvas: Canvas::new(width, height), histogram: Histogram::EMPTY }
    }

    /// Of an image of the level's size, whose values `to_stored` turns into texels.
    fn of(chain: &'a Chain, level: &'a Image, image: &Image, to_stored: impl Fn(Vec4) -> Vec4 + Sync) -> Self {
        let mut picture = Self::new(chain, level);
        picture.add_strip(0, image, to_stored);
        picture
    }

    fn add_strip(&mut self, first_row: usize, strip: &Image, to_stored: impl Fn(Vec4) -> Vec4 + Sync) {
        let display = |value: Vec4| self.chain.display_colour(to_stored(value));
        let [luma, ..] = Histogram::of(strip, |value| Vec4::splat(display(value).0.dot(LUMA_WEIGHTS)));
        self.histogram.add_part(&luma, strip.height as f64 / self.level.height as f64);

        let (width, height) = self.canvas.size();
        for y in 0..height {
            let Some(row) = (y * self.level.height / height).checked_sub(first_row).filter(|&row| row < strip.height)
            else {
                continue;
            };
            for x in 0..width {
                let (colour, opacity) = display(strip.get(x * strip.width / width, row));
                let background = CHECKER_COLOURS[(x / CHECKER_SIDE + y / CHECKER_SIDE) % 2];
                self.canvas.put(
                    x,
                    y,
                    ((colour + background * (1.0 - opacity)) * 255.0).to_array().map(|channel| channel as u8),
                );
            }
        }
    }

    /// Its title, which for level 0 is `name`, and itself with its chart.
    fn cell(&self, index: usize, name: &str, source: &Self) -> (String, Canvas) {
        let title = if index == 0 {
            name.chars().take(PICTURE_SIDE / Canvas::GLYPH_SIZE).collect()
        } else {
            let contrast = self.histogram.relative_contrast(&source.histogram).unwrap_or(1.0);
            format!("{index}: {}x{} contrast {contrast:.2}", self.level.width, self.level.height)
        };
        (title, add_chart(&self.canvas, &self.histogram, &source.histogram))
    }
}

impl Chain {
    /// A texel's premultiplied colour on a screen, and its opacity after any alpha test.
    fn display_colour(&self, texel: Vec4) -> (Vec3, f32) {
        let mapped = self.tone_map(texel);
        let opacity = match self.settings.cutoff(self.role) {
            Some(cutoff) => f32::from(mapped.w >= cutoff),
            None if self.role.is_colour() => mapped.w,
            None => 1.0,
        };
        (mapped.truncate() * if self.settings.premultiply { 1.0 } else { opacity }, opacity)
    }
}

/// A picture with a chart under it: its histogram as bars, and the first level's as a line.
fn add_chart(picture: &Canvas, histogram: &Histogram, base_histogram: &Histogram) -> Canvas {
    let (_, picture_height) = picture.size();
    let height = picture_height + CHART_GAP + CHART_HEIGHT;
    let mut canvas = Canvas::new(PICTURE_SIDE, height);
    canvas.paste(0, 0, picture);

    let floor = (height - 1) as f32;
    let bar_top = |histogram: &Histogram, x: usize| {
        // The square root keeps small bars visible beside a peak such as a sprite's empty border.
        let share: f64 = histogram.0[x / BAR_WIDTH * BAR_WIDTH..][..BAR_WIDTH].iter().sum();
        Vec2::new(x as f32, floor - (share.sqrt() * BAR_SCALE).min(1.0) as f32 * CHART_HEIGHT as f32)
    };
    for x in 0..PICTURE_SIDE {
        canvas.line(bar_top(histogram, x), Vec2::new(x as f32, floor), BAR_COLOUR);
    }
    for x in 1..PICTURE_SIDE {
        canvas.line(bar_top(base_histogram, x - 1), bar_top(base_histogram, x), BASE_LINE_COLOUR);
    }
    canvas
}
