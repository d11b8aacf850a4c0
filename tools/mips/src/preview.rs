//! The baked levels, above box-filtered ones, each magnified to one size and with its histogram.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::filter::Kernel;
use bakehouse_texture::{Image, Texture};
use glam::{Vec2, Vec3, Vec4};

use crate::chain::Chain;
use crate::filter_space::FilterSpace;
use crate::histogram::Histogram;
use crate::pyramid::Pyramid;

/// More would make the sheet wider than a screen.
const MAX_PREVIEWED_LEVELS: usize = 7;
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

impl Chain {
    /// Two rows for [`Canvas::sheet`]. The line in each chart is the first level's histogram.
    pub fn preview(&self, name: &str, texture: Option<&Texture>) -> Result<Vec<Vec<(String, Canvas)>>> {
        let base = &self.levels[0];
        let base_histogram = self.luma_histogram(base);
        let cell = |label: &str, index: usize, level: &Image| {
            let histogram = self.luma_histogram(level);
            let title = if index == 0 {
                label.chars().take(PICTURE_SIDE / Canvas::GLYPH_SIZE).collect()
            } else {
                let contrast = histogram.relative_contrast(&base_histogram).unwrap_or(1.0);
                format!("{label} {}x{} contrast {contrast:.2}", level.width, level.height)
            };
            (title, add_chart(&self.draw_level(level), &histogram, &base_histogram))
        };

        // Premultiplied levels are already weighted by alpha.
        let space =
            FilterSpace { alpha_weighted: self.space.alpha_weighted && !self.settings.premultiply, ..self.space };
        let mut box_pyramid = Pyramid::new(base, space, Kernel::Box, self.settings.layout());
        let mut baked_row = vec![cell(name, 0, &*self.decoded_level(0, texture)?)];
        let mut box_row = vec![cell("Source, then box filter", 0, base)];
        for (index, level) in self.levels.iter().enumerate().take(MAX_PREVIEWED_LEVELS).skip(1) {
            let label = format!("{index}:");
            baked_row.push(cell(&label, index, &*self.decoded_level(index, texture)?));

            let plane = box_pyramid.downsample_to((level.width, level.height));
            let box_level =
                Image::from_fn(plane.width, plane.height, base.depth(), |x, y| space.store(plane.get(x, y)));
            box_row.push(cell(&label, index, &box_level));
        }
        Ok(vec![baked_row, box_row])
    }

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

    fn luma_histogram(&self, level: &Image) -> Histogram {
        Histogram::of(level, |texel| Vec4::splat(self.display_colour(texel).0.dot(LUMA_WEIGHTS)))[0]
    }

    /// A level over a checkerboard, scaled without filtering to the size of a picture.
    fn draw_level(&self, level: &Image) -> Canvas {
        let base = &self.levels[0];
        let max_side = base.width.max(base.height);
        let [width, height] = [base.width, base.height].map(|side| (side * PICTURE_SIDE / max_side).max(1));
        Canvas::from_fn(width, height, |x, y| {
            let (colour, opacity) = self.display_colour(level.get(x * level.width / width, y * level.height / height));
            let background = CHECKER_COLOURS[(x / CHECKER_SIDE + y / CHECKER_SIDE) % 2];
            ((colour + background * (1.0 - opacity)) * 255.0).to_array().map(|channel| channel as u8)
        })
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
