//! The mean of what each texel of a level stands for, and how to give picked texels that mean.

use std::ops::Range;

use bakehouse_texture::filter::{Axis, Layout, Plane, Ranking};
use bakehouse_texture::{Depth, Image, Texels};
use glam::Vec4;
use rayon::prelude::*;

use crate::space::{self, Space};

/// The mean is held in each cell, and more loosely in up to so many regions along its side, since a flipbook may come
/// without `--cells`. The tolerances are shares of the mean; the eye needs about 2% to see a change.
const MAX_REGIONS: usize = 8;
const MIN_REGION_SIDE: usize = 4;
const CELL_TOLERANCE: f32 = 0.01;
const REGION_TOLERANCE: f32 = 0.05;
/// In linear light. Less is lost in rounding the darkest step of sRGB.
const MIN_TOLERANCE: f32 = 1e-4;
/// The alpha from which a texel's colour may move all the way.
const FULL_WEIGHT: f32 = 0.1;
/// A mean that was moved to the edge of its tolerance may lie past it by this factor, in rounding and in hue.
const SLACK: f32 = 2.0;

/// A box filter under which each flipbook cell is stretched to fit its texels, so that it keeps its mean at any size.
fn shrink(
    from: (usize, usize),
    value: impl Fn(usize, usize) -> Vec4 + Sync,
    to: (usize, usize),
    layout: Layout,
) -> Plane {
    let across = weights(from.0, to.0, layout.x);
    let row = |rows: Vec<(usize, f32)>| {
        let mut sums = vec![Vec4::ZERO; from.0];
        for (y, weight) in rows {
            sums.iter_mut().enumerate().for_each(|(x, sum)| *sum += value(x, y) * weight);
        }
        across.iter().map(move |columns| columns.iter().map(|&(x, weight)| sums[x] * weight).sum::<Vec4>())
    };
    Plane {
        width: to.0,
        height: to.1,
        values: weights(from.1, to.1, layout.y).into_par_iter().flat_map_iter(row).collect(),
    }
}

fn weights(from: usize, to: usize, axis: Axis) -> Vec<Vec<(usize, f32)>> {
    // A texel that is larger than a cell stands for all those under it.
    let axis = if to < axis.cells { Axis::default() } else { axis };
    let weights = |texel: usize| {
        let cell = axis.cell_of(texel, to);
        let source = axis.cell_span(cell, from);
        let own = axis.cell_span(cell, to);
        // In steps of a source texel over `own.len()`.
        let start = (texel - own.start) * source.len();
        let end = start + source.len();
        let overlap = |at: usize| (end.min((at + 1) * own.len()) - start.max(at * own.len())) as f32;
        let under = start / own.len()..end.div_ceil(own.len());
        under.map(|at| (source.start + at, overlap(at) / source.len() as f32)).collect()
    };
    (0..to).map(weights).collect()
}

pub fn of_image(image: &Image, space: Space, size: (usize, usize), layout: Layout) -> Plane {
    let from = (image.width, image.height);
    let Texels::U8(texels) = &image.texels else {
        return shrink(from, |x, y| space.load(image.get(x, y)), size, layout);
    };
    // Every bake with the default filter reads all of its image so, and a table is several times as quick.
    let unweighted = Space { weighted: false, ..space };
    let table: [Vec4; 256] = std::array::from_fn(|byte| unweighted.load(Vec4::splat(byte as f32 / 255.0)));
    let load = |x: usize, y: usize| {
        let [red, green, blue, alpha] = texels[y * from.0 + x].map(usize::from);
        let texel = Vec4::new(table[red].x, table[green].x, table[blue].x, table[alpha].w);
        Space { srgb: false, ..space }.load(texel)
    };
    shrink(from, load, size, layout)
}

pub fn of_plane(plane: &Plane, size: (usize, usize), layout: Layout) -> Plane {
    shrink((plane.width, plane.height), |x, y| plane.get(x, y), size, layout)
}

/// A rectangle of a level.
pub struct Region {
    columns: Range<usize>,
    rows: Range<usize>,
}

impl Region {
    /// Cuts this one into a grid whose steps are at most these.
    pub fn cut(&self, width: usize, height: usize) -> Vec<Self> {
        let cuts = |span: &Range<usize>, step: usize| {
            Vec::from_iter(span.clone().step_by(step).map(|start| start..span.end.min(start + step)))
        };
        grid(&cuts(&self.columns, width), &cuts(&self.rows, height))
    }

    fn texels(&self) -> impl Iterator<Item = (usize, usize)> {
        self.rows.clone().flat_map(|y| self.columns.clone().map(move |x| (x, y)))
    }

    pub fn area(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    pub fn mean(&self, value: impl Fn(usize, usize) -> Vec4) -> Vec4 {
        let row = |y: usize| self.columns.clone().map(|x| value(x, y)).sum::<Vec4>();
        self.rows.clone().map(row).sum::<Vec4>() / self.area() as f32
    }
}

fn grid(across: &[Range<usize>], down: &[Range<usize>]) -> Vec<Region> {
    let region = |columns: &Range<usize>, rows: &Range<usize>| Region { columns: columns.clone(), rows: rows.clone() };
    down.iter().flat_map(|rows| across.iter().map(move |columns| region(columns, rows))).collect()
}

pub fn cells(means: &Plane, layout: Layout) -> Vec<Region> {
    let spans = |axis: Axis, size: usize| Vec::from_iter(axis.spans(size).map(|(_, span)| span));
    grid(&spans(layout.x, means.width), &spans(layout.y, means.height))
}

/// A region, and the mean that it must have.
pub struct Target {
    region: Region,
    mean: Vec4,
    tolerance: Vec4,
    is_colour: bool,
}

/// For each cell, its regions and then itself.
pub fn targets(means: &Plane, layout: Layout, ranking: Ranking) -> Vec<Target> {
    let is_colour = ranking != Ranking::Apart;
    let mut targets = Vec::new();
    for cell in cells(means, layout) {
        let cell_mean = cell.mean(|x, y| means.get(x, y));
        let target = |region: Region, share: f32| {
            let mean = region.mean(|x, y| means.get(x, y));
            let scale = mean.abs().max(cell_mean.abs());
            // The eye judges a colour's weak channels against its strongest.
            let scale = if is_colour { Vec4::splat(scale.truncate().max_element()).with_w(scale.w) } else { scale };
            Target { region, mean, tolerance: (scale * share).max(Vec4::splat(MIN_TOLERANCE)), is_colour }
        };
        let step = |side: usize| side.div_ceil(MAX_REGIONS).next_multiple_of(MIN_REGION_SIDE);
        let regions = cell.cut(step(cell.columns.len()), step(cell.rows.len()));
        targets.extend(regions.into_iter().map(|region| target(region, REGION_TOLERANCE)));
        targets.push(target(cell, CELL_TOLERANCE));
    }
    targets
}

/// Brings each of a level's means within its tolerance. `means` has the level's size.
pub fn restore(level: Image, targets: &[Target], means: &Plane, space: Space) -> Image {
    let Some(first_missed) = targets.iter().position(|target| !target.is_met(&level, space)) else { return level };
    // In a dim channel, rounding to 8 bits alone misses the tolerance, and contrast would be given up to chase that.
    let mut fine = level.converted(level.depth().max(Depth::U16));
    targets[first_missed..].iter().for_each(|target| target.restore(&mut fine, means, space));
    fine.converted(level.depth())
}

impl Target {
    /// What must be added to the mean of these values to bring it within the tolerance.
    pub fn shortfall(&self, value: impl Fn(usize, usize) -> Vec4) -> Vec4 {
        let error = self.mean - self.region.mean(value);
        error - error.min(self.tolerance).max(-self.tolerance)
    }

    fn is_met(&self, level: &Image, space: Space) -> bool {
        self.shortfall(|x, y| space.load(level.get(x, y))) == Vec4::ZERO
    }

    fn restore(&self, level: &mut Image, means: &Plane, space: Space) {
        if self.is_met(level, space) {
            return;
        }
        self.move_outliers(level, means, space);

        // What is left costs contrast everywhere, but a blend with the means is sure to get there.
        let error = self.mean - self.region.mean(|x, y| space.load(level.get(x, y)));
        let shares = (1.0 - self.tolerance * SLACK / error.abs()).max(Vec4::ZERO);
        let shares = if self.is_colour { Vec4::splat(shares.max_element()) } else { shares };
        for (x, y) in self.region.texels().take_while(|_| shares != Vec4::ZERO) {
            let texel = space.load(level.get(x, y));
            level.set(x, y, space.store(texel + (means.get(x, y) - texel) * shares));
        }
    }

    /// Where the region is too bright, each texel that is brighter than the mean under it moves toward that by one
    /// share, and likewise where it is too dark. So nothing leaves the source's range, and what is flat stays so.
    fn move_outliers(&self, level: &mut Image, means: &Plane, space: Space) {
        // Colour counts by its alpha, so that must be right first. Its channels move as one, or new hues would appear.
        let groups: &[Vec4] = if self.is_colour { &[Vec4::W, Vec4::new(1.0, 1.0, 1.0, 0.0)] } else { &Vec4::AXES };
        let unweighted = Space { weighted: false, ..space };
        let weight =
            |texel: Vec4| if space.weighted { Vec4::splat(space::weight(texel)).with_w(1.0) } else { Vec4::ONE };
        for &channels in groups {
            let shortfall = self.shortfall(|x, y| space.load(level.get(x, y))) * channels;
            if shortfall == Vec4::ZERO {
                continue;
            }
            // The colour of a texel that is nearly clear hardly helps, so it is hardly moved.
            let reach = |texel: Vec4, x: usize, y: usize| {
                let gap = (means.get(x, y) / weight(means.get(x, y)) - texel)
                    * weight(texel).min(Vec4::splat(FULL_WEIGHT))
                    / FULL_WEIGHT;
                if gap.dot(shortfall) > 0.0 { gap * channels } else { Vec4::ZERO }
            };
            let room = self.region.mean(|x, y| {
                let texel = unweighted.load(level.get(x, y));
                reach(texel, x, y) * weight(texel)
            });
            let share = (shortfall.length_squared() / room.dot(shortfall)).min(1.0);
            for (x, y) in self.region.texels() {
                let texel = unweighted.load(level.get(x, y));
                let step = reach(texel, x, y) * share;
                level.set(x, y, Vec4::select(step.cmpeq(Vec4::ZERO), level.get(x, y), unweighted.store(texel + step)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_keep_their_own_means_where_they_do_not_divide_the_size() {
        let layout = Layout { x: Axis { cells: 2, ..Axis::default() }, ..Layout::default() };
        let row = [6.0, 0.0, 0.0, 0.0, 0.0, 3.0];
        let shrunk = |width| shrink((6, 1), |x, _| Vec4::splat(row[x]), (width, 1), layout).values;
        for (width, expected) in [(3, &[2.0, 0.0, 2.0][..]), (2, &[2.0, 1.0]), (1, &[1.5])] {
            assert!(shrunk(width).iter().zip(expected).all(|(found, it)| (found.x - it).abs() < 1e-6), "{width}");
        }
    }
}
