//! An image with a min-max pyramid, which bounds its values over any box.

use bakehouse_geometry::{Bilinear, Wrap};
use bakehouse_texture::{Image, Texels};
use glam::{DVec2, Vec4};
use rayon::prelude::*;

use crate::spec::WrapMode;

/// The side of a cell of the pyramid's finest level. Smaller cells give tighter bounds, and take more memory.
const FINEST_CELL_TEXELS: usize = 16;
/// Each further level's cells are this many times as wide.
const LEVEL_RATIO: usize = 4;
/// A box is read at the finest level on which it is no more than this many cells wide. More cells give tighter bounds,
/// and take longer to read.
const MAX_BOX_CELLS: usize = 24;

/// The minimum and maximum of each channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub min: Vec4,
    pub max: Vec4,
}

impl Interval {
    const ZERO: Self = Self::point(Vec4::ZERO);
    const EMPTY: Self = Self { min: Vec4::INFINITY, max: Vec4::NEG_INFINITY };

    #[inline]
    pub const fn point(value: Vec4) -> Self {
        Self { min: value, max: value }
    }

    #[inline]
    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// Positions in it are in texels, from the top left corner of the first.
pub struct MinMaxImage {
    image: Image,
    /// Levels 1 and up, from fine to coarse. Level 0 is the image.
    levels: Vec<PyramidLevel>,
}

struct PyramidLevel {
    columns: usize,
    cells: Vec<Interval>,
}

impl MinMaxImage {
    pub fn new(image: Image) -> Self {
        let mut size = [image.width, image.height];
        let mut pyramid = Self { image, levels: Vec::new() };
        while size[0].max(size[1]) > MAX_BOX_CELLS {
            let finer_level = pyramid.levels.len();
            let ratio = if finer_level == 0 { FINEST_CELL_TEXELS } else { LEVEL_RATIO };
            let [columns, rows] = size.map(|side| side.div_ceil(ratio));
            let children = |cell: usize, side: usize| [cell * ratio, ((cell + 1) * ratio).min(side) - 1];
            let cells = (0..columns * rows).into_par_iter().map(|cell| {
                pyramid.bound_cells(finer_level, children(cell % columns, size[0]), children(cell / columns, size[1]))
            });
            let cells = cells.collect();
            pyramid.levels.push(PyramidLevel { columns, cells });
            size = [columns, rows];
        }
        pyramid
    }

    pub fn size(&self) -> DVec2 {
        DVec2::new(self.image.width as f64, self.image.height as f64)
    }

    pub fn is_opaque(&self) -> bool {
        self.image.is_opaque()
    }

    /// The four texels around a position, each with its bilinear weight.
    #[inline]
    pub fn taps(&self, position: DVec2, wrap: WrapMode) -> [(Vec4, f32); 4] {
        if wrap == WrapMode::None && !(position.cmpge(DVec2::ZERO) & position.cmple(self.size())).all() {
            return [(Vec4::ZERO, 0.0); 4];
        }
        Bilinear::at(position - 0.5).taps().map(|([x, y], weight)| {
            let column = wrap_texel(x, self.image.width, wrap);
            let row = wrap_texel(y, self.image.height, wrap);
            (self.image.get(column, row), weight)
        })
    }

    #[inline]
    pub fn sample_bilinear(&self, position: DVec2, wrap: WrapMode) -> Vec4 {
        self.taps(position, wrap).into_iter().map(|(texel, weight)| texel * weight).sum()
    }

    /// Bounds every texel that a sample in the box reads.
    pub fn bound_texels(&self, [min, max]: [DVec2; 2], wrap: WrapMode) -> Interval {
        if wrap == WrapMode::None && (max.cmplt(DVec2::ZERO) | min.cmpgt(self.size())).any() {
            return Interval::ZERO;
        }
        let mut interval = if self.is_partly_unpainted([min, max], wrap) { Interval::ZERO } else { Interval::EMPTY };
        for columns in texel_spans(min.x, max.x, self.image.width, wrap) {
            for rows in texel_spans(min.y, max.y, self.image.height, wrap) {
                let width_texels = (columns[1] - columns[0]).max(rows[1] - rows[0]);
                let coarsest = self.levels.len();
                let level =
                    (0..coarsest).find(|&level| width_texels / cell_texels(level) < MAX_BOX_CELLS).unwrap_or(coarsest);
                let to_cells = |span: [usize; 2]| span.map(|texel| texel / cell_texels(level));
                interval = interval.union(self.bound_cells(level, to_cells(columns), to_cells(rows)));
            }
        }
        interval
    }

    /// Bounds every bilinear sample in the box. Unlike [`Self::bound_texels`], it keeps tightening within one texel.
    pub fn bound_bilinear(&self, bounds @ [min, max]: [DVec2; 2], wrap: WrapMode) -> Interval {
        let coarse = self.bound_texels(bounds, wrap);
        if coarse.min == coarse.max || (max - min).max_element() > 1.0 || self.is_partly_unpainted(bounds, wrap) {
            return coarse;
        }
        // The lines through texel centres cut the box into at most four, and each has its extremes at its corners.
        let stops = [min, ((min - 0.5).ceil() + 0.5).min(max), max];
        let corners = stops.into_iter().flat_map(|column| stops.map(|row| DVec2::new(column.x, row.y)));
        corners.map(|corner| Interval::point(self.sample_bilinear(corner, wrap))).fold(Interval::EMPTY, Interval::union)
    }

    /// Whether the box goes past the edge of an image that paints nothing there.
    fn is_partly_unpainted(&self, [min, max]: [DVec2; 2], wrap: WrapMode) -> bool {
        wrap == WrapMode::None && (min.cmplt(DVec2::ZERO) | max.cmpgt(self.size())).any()
    }

    /// Bounds a rectangle of one level's cells, with both ends included.
    fn bound_cells(&self, level: usize, [left, right]: [usize; 2], [top, bottom]: [usize; 2]) -> Interval {
        let rows = |width: usize| (top..=bottom).map(move |y| y * width + left..y * width + right + 1);
        if level > 0 {
            let PyramidLevel { columns, cells } = &self.levels[level - 1];
            return rows(*columns).flat_map(|row| &cells[row]).copied().fold(Interval::EMPTY, Interval::union);
        }
        if let Texels::U8(texels) = &self.image.texels {
            return bound_bytes(rows(self.image.width).map(|row| &texels[row]));
        }
        let texels = (top..=bottom).flat_map(|y| (left..=right).map(move |x| self.image.get(x, y)));
        texels.map(Interval::point).fold(Interval::EMPTY, Interval::union)
    }
}

/// Bounds rows of 8-bit texels without converting each to floats. No row may be empty.
fn bound_bytes<'a>(rows: impl Iterator<Item = &'a [[u8; 4]]>) -> Interval {
    let mut min = [u8::MAX; 4];
    let mut max = [0; 4];
    for row in rows {
        // Most rows are one colour. Without an early exit, the test for that is vectorised.
        let first = row[0];
        let is_uniform = row.iter().fold(true, |is_uniform, texel| is_uniform & (*texel == first));
        for texel in if is_uniform { &row[..1] } else { row } {
            for channel in 0..4 {
                min[channel] = min[channel].min(texel[channel]);
                max[channel] = max[channel].max(texel[channel]);
            }
        }
    }
    let to_floats = |bytes: [u8; 4]| Vec4::from(bytes.map(f32::from)) / 255.0;
    Interval { min: to_floats(min), max: to_floats(max) }
}

/// The side of a level's cells.
#[inline]
fn cell_texels(level: usize) -> usize {
    if level == 0 { 1 } else { FINEST_CELL_TEXELS << (LEVEL_RATIO.ilog2() as usize * (level - 1)) }
}

#[inline]
fn wrap_texel(texel: i64, side: usize, wrap: WrapMode) -> usize {
    let wrap = match wrap {
        WrapMode::Clamp | WrapMode::None => Wrap::Clamp,
        WrapMode::Repeat => Wrap::Repeat,
        WrapMode::Mirror => Wrap::Mirror,
    };
    wrap.apply(texel, side)
}

/// The one or two runs of texels, with both ends included, that samples from `min` to `max` read along one axis.
fn texel_spans(min: f64, max: f64, side: usize, wrap: WrapMode) -> impl Iterator<Item = [usize; 2]> {
    let [first, before_last] = Bilinear::at(DVec2::new(min, max) - 0.5).first;
    let last = before_last + 1;
    let period = side as i64;
    let span = |from: i64, to: i64| {
        let from = wrap_texel(from, side, wrap);
        let to = wrap_texel(to, side, wrap);
        Some([from.min(to), from.max(to)])
    };
    let spans = if matches!(wrap, WrapMode::Clamp | WrapMode::None) {
        [span(first, last), None]
    } else {
        match (first.div_euclid(period) + 1) * period {
            seam if last < seam => [span(first, last), None],
            seam if last < seam + period => [span(first, seam - 1), span(seam, last)],
            _ => [Some([0, side - 1]), None],
        }
    };
    spans.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use bakehouse_texture::Depth;

    use super::*;

    #[test]
    fn an_interval_holds_every_sample_in_its_box() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut random_point = || DVec2::new(random.f64(), random.f64());
        let texel = |x: usize, y: usize| Vec4::new(x as f32 / 700.0, y as f32 / 40.0, ((x * y) % 7) as f32 / 7.0, 1.0);
        for depth in [Depth::U8, Depth::U16] {
            let image = MinMaxImage::new(Image::from_fn(700, 37, depth, texel));
            for wrap in [WrapMode::Clamp, WrapMode::Repeat, WrapMode::Mirror, WrapMode::None].repeat(500) {
                // Boxes start up to two periods outside the image, and are up to 2,000 texels wide.
                let corner = (random_point() * 5.0 - 2.0) * image.size();
                let size = random_point() * 0.2 * libm::pow(1e4, random_point().x);
                let Interval { min, max } = image.bound_bilinear([corner, corner + size], wrap);
                for value in (0..20).map(|_| image.sample_bilinear(corner + size * random_point(), wrap)) {
                    assert!((value.cmpge(min - 1e-5) & value.cmple(max + 1e-5)).all(), "{wrap:?} {corner}");
                }
            }
        }
    }
}
