//! An image that is read at points, and over boxes for the least and most that it holds there.

use bakehouse_geometry::Bilinear;
use bakehouse_texture::{Image, Texels};
use glam::{DVec2, Vec4};
use rayon::prelude::*;

use crate::spec::Wrap;

/// The side of the finest blocks whose ranges are kept, in texels.
const BLOCK: usize = 16;
/// A box is read at the finest level on which it is no more than this many cells wide.
const WIDEST_BOX: usize = 24;

/// The least and the most of each channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: Vec4,
    pub high: Vec4,
}

impl Range {
    pub const ZERO: Self = Self::at(Vec4::ZERO);
    pub const EMPTY: Self = Self { low: Vec4::INFINITY, high: Vec4::NEG_INFINITY };

    #[inline]
    pub const fn at(value: Vec4) -> Self {
        Self { low: value, high: value }
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// Places in it are in texels, from the top left corner of the first.
pub struct Map {
    pub image: Image,
    /// Ever coarser blocks, each level with its number of columns.
    levels: Vec<(usize, Vec<Range>)>,
}

impl Map {
    pub fn new(image: Image) -> Self {
        let mut map = Self { image, levels: Vec::new() };
        let (mut size, mut factor) = ([map.image.width, map.image.height], BLOCK);
        while size[0].max(size[1]) > WIDEST_BOX {
            let coarse = size.map(|side| side.div_ceil(factor));
            let cells = |block: usize, side: usize| [block * factor, ((block + 1) * factor).min(side) - 1];
            let block =
                |at: usize| map.cells(map.levels.len(), cells(at % coarse[0], size[0]), cells(at / coarse[0], size[1]));
            let ranges = (0..coarse[0] * coarse[1]).into_par_iter().map(block).collect();
            map.levels.push((coarse[0], ranges));
            (size, factor) = (coarse, 4);
        }
        map
    }

    pub fn size(&self) -> DVec2 {
        DVec2::new(self.image.width as f64, self.image.height as f64)
    }

    /// The four texels around a place, each with its share.
    #[inline]
    pub fn taps(&self, place: DVec2, wrap: Wrap) -> [(Vec4, f32); 4] {
        if wrap == Wrap::None && !(place.cmpge(DVec2::ZERO) & place.cmple(self.size())).all() {
            return [(Vec4::ZERO, 0.0); 4];
        }
        Bilinear::at(place - 0.5).taps().map(|([x, y], weight)| {
            (self.image.get(fold(x, self.image.width, wrap), fold(y, self.image.height, wrap)), weight)
        })
    }

    #[inline]
    pub fn bilinear(&self, place: DVec2, wrap: Wrap) -> Vec4 {
        self.taps(place, wrap).into_iter().map(|(texel, share)| texel * share).sum()
    }

    /// Holds every texel that a place in the box reads.
    pub fn texel_range(&self, [low, high]: [DVec2; 2], wrap: Wrap) -> Range {
        if wrap == Wrap::None && (high.cmplt(DVec2::ZERO) | low.cmpgt(self.size())).any() {
            return Range::ZERO;
        }
        let mut range = if self.overhangs([low, high], wrap) { Range::ZERO } else { Range::EMPTY };
        for columns in spans(low.x, high.x, self.image.width, wrap) {
            for rows in spans(low.y, high.y, self.image.height, wrap) {
                let widest = (columns[1] - columns[0]).max(rows[1] - rows[0]);
                let side = |level: usize| if level == 0 { 1 } else { BLOCK << (2 * (level - 1)) };
                let level =
                    (0..self.levels.len()).find(|&it| widest / side(it) < WIDEST_BOX).unwrap_or(self.levels.len());
                range = range.join(self.cells(level, columns.map(|x| x / side(level)), rows.map(|y| y / side(level))));
            }
        }
        range
    }

    /// Holds every bilinear value in the box. Unlike the texels' range, it keeps shrinking within one texel.
    pub fn bilinear_range(&self, bounds @ [low, high]: [DVec2; 2], wrap: Wrap) -> Range {
        let coarse = self.texel_range(bounds, wrap);
        if coarse.low == coarse.high || (high - low).max_element() > 1.0 || self.overhangs(bounds, wrap) {
            return coarse;
        }
        // Between texel centres, the extremes are at the corners.
        let stops = [low, ((low - 0.5).ceil() + 0.5).min(high), high];
        let places = stops.into_iter().flat_map(|x| stops.map(|y| DVec2::new(x.x, y.y)));
        places.map(|place| Range::at(self.bilinear(place, wrap))).fold(Range::EMPTY, Range::join)
    }

    fn overhangs(&self, [low, high]: [DVec2; 2], wrap: Wrap) -> bool {
        wrap == Wrap::None && (low.cmplt(DVec2::ZERO) | high.cmpgt(self.size())).any()
    }

    /// From the first cell to the last; level 0 is the texels.
    fn cells(&self, level: usize, [left, right]: [usize; 2], [top, bottom]: [usize; 2]) -> Range {
        let rows = |width: usize| (top..=bottom).map(move |y| y * width + left..y * width + right + 1);
        if let Some((width, ranges)) = level.checked_sub(1).map(|level| &self.levels[level]) {
            return rows(*width).flat_map(|row| &ranges[row]).copied().fold(Range::EMPTY, Range::join);
        }
        if let Texels::U8(texels) = &self.image.texels {
            let (mut low, mut high) = ([u8::MAX; 4], [0; 4]);
            let first = texels[top * self.image.width + left];
            for row in rows(self.image.width).map(|row| &texels[row]) {
                // Most rows are one colour, which is much quicker to see.
                let is_plain = row.iter().fold(true, |all, texel| all & (*texel == first));
                for texel in if is_plain { &row[..1] } else { row } {
                    (0..4).for_each(|at| (low[at], high[at]) = (low[at].min(texel[at]), high[at].max(texel[at])));
                }
            }
            let [low, high] = [low, high].map(|bytes| Vec4::from(bytes.map(f32::from)) / 255.0);
            return Range { low, high };
        }
        let texels = (top..=bottom).flat_map(|y| (left..=right).map(move |x| self.image.get(x, y)));
        texels.map(Range::at).fold(Range::EMPTY, Range::join)
    }
}

#[inline]
fn fold(texel: i64, side: usize, wrap: Wrap) -> usize {
    let wrap = match wrap {
        Wrap::Clamp | Wrap::None => bakehouse_geometry::Wrap::Clamp,
        Wrap::Repeat => bakehouse_geometry::Wrap::Repeat,
        Wrap::Mirror => bakehouse_geometry::Wrap::Mirror,
    };
    wrap.apply(texel, side)
}

/// The one or two runs of texels that places from `low` to `high` read.
fn spans(low: f64, high: f64, side: usize, wrap: Wrap) -> impl Iterator<Item = [usize; 2]> {
    let [first, before_last] = Bilinear::at(DVec2::new(low, high) - 0.5).first;
    let last = before_last + 1;
    let period = side as i64;
    let run = |from: i64, to: i64| {
        let (from, to) = (fold(from, side, wrap), fold(to, side, wrap));
        Some([from.min(to), from.max(to)])
    };
    let runs = if matches!(wrap, Wrap::Clamp | Wrap::None) {
        [run(first, last), None]
    } else {
        match (first.div_euclid(period) + 1) * period {
            seam if last < seam => [run(first, last), None],
            seam if last < seam + period => [run(first, seam - 1), run(seam, last)],
            _ => [Some([0, side - 1]), None],
        }
    };
    runs.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use bakehouse_texture::Depth;

    use super::*;

    #[test]
    fn a_range_holds_every_value_in_its_box() {
        let mut random = fastrand::Rng::with_seed(1);
        for depth in [Depth::U8, Depth::U16] {
            let value =
                |x: usize, y: usize| Vec4::new(x as f32 / 700.0, y as f32 / 40.0, ((x * y) % 7) as f32 / 7.0, 1.0);
            let map = Map::new(Image::from_fn(700, 37, depth, value));
            for wrap in [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror, Wrap::None].repeat(500) {
                let mut place = || DVec2::new(random.f64(), random.f64());
                let low = (place() * 5.0 - 2.0) * map.size();
                let size = place() * 0.2 * libm::pow(1e4, place().x);
                let range = map.bilinear_range([low, low + size], wrap);
                for value in (0..20).map(|_| map.bilinear(low + size * place(), wrap)) {
                    assert!((value.cmpge(range.low - 1e-5) & value.cmple(range.high + 1e-5)).all(), "{wrap:?} {low}");
                }
            }
        }
    }
}
