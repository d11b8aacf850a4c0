//! Makes the levels below the first.

use std::collections::BTreeMap;

use bakehouse_texture::Image;
use bakehouse_texture::filter::{self, Kernel, Plane, Ranking};
use glam::Vec4;
use rayon::prelude::*;

use crate::default_filter::DefaultFilter;
use crate::pyramid::Pyramid;
use crate::roughness;
use crate::settings::{Filter, Role, Settings};
use crate::space::{self, Space};

/// Along each side of a texel.
const HISTOGRAM_SAMPLES: usize = 16;

/// What every level of a chain is made from.
pub struct Recipe<'a> {
    pub base: &'a Image,
    /// Whose lost detail goes into roughness.
    pub normal_map: &'a Image,
    pub role: Role,
    pub space: Space,
    pub settings: &'a Settings,
}

/// One filter's result at one level.
enum Filtered<'a> {
    Picked(Image),
    Averaged { plane: &'a Plane, boxed: Option<&'a Plane> },
}

/// Each level's width and height, down to one texel.
pub fn sizes(width: usize, height: usize) -> Vec<(usize, usize)> {
    (0..=width.max(height).ilog2()).map(|level| ((width >> level).max(1), (height >> level).max(1))).collect()
}

impl Recipe<'_> {
    /// Levels 1 and on, for a chain of `count`, each with its filters for colour and alpha.
    pub fn make(&self, count: usize) -> Vec<(Image, [Filter; 2])> {
        let Self { base, settings, .. } = *self;
        let cutoff = settings.cutoff(self.role).filter(|_| !base.is_opaque());
        let coverage = cutoff.map(|cutoff| (filter::coverage(base, cutoff), cutoff));
        let pyramid = |kernel| (kernel, Pyramid::new(base, self.space, kernel, settings.layout()));
        let mut pyramids: BTreeMap<_, _> = self.kernels(count).map(pyramid).collect();
        let normal_space = Space { normal: true, ..Space::default() };
        let mut normals = Pyramid::new(self.normal_map, normal_space, Kernel::Box, settings.layout());
        let mut default_filter = None;

        let level = |(number, size): (usize, (usize, usize))| {
            let planes = pyramids.iter_mut().map(|(&kernel, pyramid)| (kernel, pyramid.descend(size))).collect();
            let [colour_filter, alpha_filter] = settings.filters(self.role, number);
            let (colour, used) = match colour_filter {
                Some(filter) => (self.filtered(size, filter, self.ranking(), &planes), filter),
                None => {
                    let filter = default_filter
                        .get_or_insert_with(|| DefaultFilter::new(base, self.space, settings.layout(), self.ranking()));
                    let (level, used) = filter.level(size);
                    (Filtered::Picked(level), used)
                }
            };
            let own_alpha = alpha_filter.filter(|_| alpha_filter != colour_filter);
            let alpha = own_alpha.map(|filter| self.filtered(size, filter, Ranking::Apart, &planes));
            let mut level = self.joined(size, colour, alpha, coverage);
            if let Some(channels) = settings.roughness {
                let size = (size.0.min(self.normal_map.width), size.1.min(self.normal_map.height));
                roughness::roughen(&mut level, normals.descend(size), channels);
            }
            (level, [used, own_alpha.unwrap_or(used)])
        };
        sizes(base.width, base.height).into_iter().enumerate().take(count).skip(1).map(level).collect()
    }

    fn kernels(&self, count: usize) -> impl Iterator<Item = Kernel> {
        let used =
            (1..count).flat_map(|level| self.settings.filters(self.role, level)).flatten().filter_map(Filter::kernel);
        used.flat_map(|kernel| [kernel, if self.space.weighted { Kernel::Box } else { kernel }])
    }

    fn ranking(&self) -> Ranking {
        match self.role {
            Role::Data => Ranking::Apart,
            _ if self.space.weighted => Ranking::TogetherByOpacity,
            _ => Ranking::Together,
        }
    }

    fn filtered<'p>(
        &self,
        (width, height): (usize, usize),
        filter: Filter,
        ranking: Ranking,
        planes: &BTreeMap<Kernel, &'p Plane>,
    ) -> Filtered<'p> {
        let layout = self.settings.layout();
        match filter.kernel() {
            Some(kernel) => Filtered::Averaged { plane: planes[&kernel], boxed: planes.get(&Kernel::Box).copied() },
            None if filter == Filter::Nearest => Filtered::Picked(filter::nearest(self.base, width, height, layout)),
            None => Filtered::Picked(filter::histogram(self.base, width, height, ranking, HISTOGRAM_SAMPLES, layout)),
        }
    }

    /// `coverage` is the share that must pass, and the cutoff.
    fn joined(
        &self,
        (width, height): (usize, usize),
        colour: Filtered,
        own_alpha: Option<Filtered>,
        coverage: Option<(f64, f32)>,
    ) -> Image {
        let colour = match colour {
            Filtered::Picked(level) if own_alpha.is_none() && coverage.is_none() && !self.space.normal => return level,
            other => other,
        };
        let alpha = own_alpha.as_ref().unwrap_or(&colour);
        let covering = coverage.map(|(share, cutoff)| {
            let mut alphas = vec![0.0; width * height];
            alphas.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
                row.iter_mut().enumerate().for_each(|(x, value)| *value = alpha.alpha(x, y));
            });
            filter::keep_coverage(&mut alphas, share, cutoff);
            alphas
        });
        Image::from_fn(width, height, self.base.depth(), |x, y| {
            let alpha = covering.as_ref().map_or_else(|| alpha.alpha(x, y), |alphas| alphas[y * width + x]);
            colour.stored(x, y, self.space).with_w(alpha)
        })
    }
}

impl Filtered<'_> {
    #[inline]
    fn alpha(&self, x: usize, y: usize) -> f32 {
        match self {
            Self::Picked(image) => image.get(x, y).w,
            Self::Averaged { plane, .. } => plane.get(x, y).w,
        }
    }

    #[inline]
    fn stored(&self, x: usize, y: usize, space: Space) -> Vec4 {
        match *self {
            Self::Picked(ref image) if space.normal => space.store(space.load(image.get(x, y))),
            Self::Picked(ref image) => image.get(x, y),
            Self::Averaged { plane, boxed: Some(boxed) } if space.weighted => {
                // Beside an opaque edge a sinc's weights nearly cancel, and dividing by them gives wild colours.
                let (sharp, soft) = (plane.get(x, y), boxed.get(x, y));
                let trusted = space::weight(sharp) > 0.5 * space::weight(soft) && sharp.w > 0.05;
                space.store(if trusted { sharp } else { soft })
            }
            Self::Averaged { plane, .. } => space.store(plane.get(x, y)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_ends_at_one_texel() {
        assert_eq!(sizes(2048, 1024).len(), 12);
        assert_eq!((sizes(5, 3), sizes(1, 7)), (vec![(5, 3), (2, 1), (1, 1)], vec![(1, 7), (1, 3), (1, 1)]));
    }
}
