//! The levels that ship, above box-filtered ones, each magnified to one size and with its histogram.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::filter::Kernel;
use bakehouse_texture::{Image, Texture};
use glam::{Vec2, Vec3, Vec4};

use crate::Chain;
use crate::measure::Histogram;
use crate::pyramid::Pyramid;
use crate::space::Space;

const SHOWN_LEVELS: usize = 7;
const SIDE: usize = 256;
const CHART_HEIGHT: usize = 56;
const BARS: Colour = [110, 170, 230];
const FIRST_LEVEL_LINE: Colour = [255, 190, 90];

impl Chain {
    /// Two rows for [`Canvas::sheet`]. The line in each chart is the first level's histogram.
    pub fn preview(&self, name: &str, texture: Option<&Texture>) -> Result<Vec<Vec<(String, Canvas)>>> {
        let base = &self.levels[0];
        let first = self.brightness(base);
        let cell = |label: &str, number: usize, level: &Image| {
            let own = self.brightness(level);
            let contrast = if first.deviation() > 1e-3 { own.deviation() / first.deviation() } else { 1.0 };
            let title = format!("{label} {}x{} contrast {contrast:.2}", level.width, level.height);
            (
                if number == 0 { label.chars().take(SIDE / Canvas::LETTER).collect() } else { title },
                self.picture(level, &own, &first),
            )
        };
        let space = Space { weighted: self.space.weighted && !self.settings.premultiply, ..self.space };
        let mut boxed = Pyramid::new(base, space, Kernel::Box, self.settings.layout());
        let mut rows = vec![Vec::new(), vec![cell("Source, then box filter", 0, base)]];
        for (number, level) in self.levels.iter().enumerate().take(SHOWN_LEVELS) {
            let label = if number == 0 { name.to_owned() } else { format!("{number}:") };
            rows[0].push(cell(&label, number, &*self.shipped(number, texture)?));
            if number > 0 {
                let plane = boxed.descend((level.width, level.height));
                let level =
                    Image::from_fn(plane.width, plane.height, base.depth(), |x, y| space.store(plane.get(x, y)));
                rows[1].push(cell(&label, number, &level));
            }
        }
        Ok(rows)
    }

    /// The colour that is seen, and how much of what lies behind it is hidden.
    fn seen(&self, texel: Vec4) -> (Vec3, f32) {
        let shown = self.shown(texel);
        let opacity = match self.settings.cutoff(self.role) {
            Some(cutoff) => f32::from(shown.w >= cutoff),
            None if self.role.is_light() => shown.w,
            None => 1.0,
        };
        (shown.truncate() * if self.settings.premultiply { 1.0 } else { opacity }, opacity)
    }

    fn brightness(&self, level: &Image) -> Histogram {
        Histogram::of(level, |texel| Vec4::splat(self.seen(texel).0.dot(Vec3::new(0.3, 0.59, 0.11))))[0]
    }

    fn picture(&self, level: &Image, own: &Histogram, first: &Histogram) -> Canvas {
        let longest = self.levels[0].width.max(self.levels[0].height);
        let [width, height] = [self.levels[0].width, self.levels[0].height].map(|side| (side * SIDE / longest).max(1));
        let texels = Canvas::from_fn(width, height, |x, y| {
            let (colour, opacity) = self.seen(level.get(x * level.width / width, y * level.height / height));
            let behind =
                if (x / 16 + y / 16) % 2 == 0 { Vec3::new(0.1, 0.08, 0.16) } else { Vec3::new(0.15, 0.12, 0.22) };
            ((colour + behind * (1.0 - opacity)) * 255.0).to_array().map(|channel| channel as u8)
        });
        let mut picture = Canvas::new(SIDE, height + CHART_HEIGHT + 4);
        picture.paste(0, 0, &texels);
        let floor = (height + CHART_HEIGHT + 3) as f32;
        let top = |histogram: &Histogram, x: usize| {
            // A root keeps the rest in view beside a peak such as a sprite's empty border.
            let share: f64 = histogram.0[x / 4 * 4..][..4].iter().sum();
            Vec2::new(x as f32, floor - (share.sqrt() * 2.5).min(1.0) as f32 * CHART_HEIGHT as f32)
        };
        (0..SIDE).for_each(|x| picture.line(top(own, x), Vec2::new(x as f32, floor), BARS));
        (1..SIDE).for_each(|x| picture.line(top(first, x - 1), top(first, x), FIRST_LEVEL_LINE));
        picture
    }
}
