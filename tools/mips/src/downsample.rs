//! Makes the levels below the first.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use bakehouse_texture::Image;
use bakehouse_texture::filter::{self, Kernel, Ranking};
use glam::Vec4;
use rayon::prelude::*;

use crate::default_filter::DefaultFilter;
use crate::filter_space::{FilterSpace, alpha_weight};
use crate::pyramid::Pyramid;
use crate::roughness;
use crate::settings::{Filter, Role, Settings};

/// The samples that `--filter histogram` takes along each side of a texel. More give finer quantiles, and cost more.
const HISTOGRAM_SAMPLES: usize = 16;
/// Beside an opaque edge a sinc's weights nearly cancel, and dividing by the alpha that is left gives wild colours. So
/// the box filter's colour is used where the sinc's alpha is below this share of the box filter's, or below
/// [`MIN_SINC_ALPHA`].
const MIN_SINC_ALPHA_SHARE: f32 = 0.5;
const MIN_SINC_ALPHA: f32 = 0.05;

/// What every level of a chain is made from.
pub struct Downsampler<'a> {
    pub base: &'a Image,
    /// The normals whose variance is added to roughness.
    pub normal_map: &'a Image,
    pub role: Role,
    pub space: FilterSpace,
    pub settings: &'a Settings,
}

/// One filter's result at one level.
enum Filtered<'a> {
    /// Stored texels, from `nearest`, `histogram`, `max` or the default filter.
    Picked(Image),
    /// Averages in the filter space, and the box filter's if they were computed.
    Averaged { plane: &'a Image, box_plane: Option<&'a Image> },
}

/// The share of a level's texels that must pass an alpha test.
#[derive(Clone, Copy)]
struct Coverage {
    share: f64,
    cutoff: f32,
}

impl Downsampler<'_> {
    /// A level for each of `sizes` after the first, with the filters that were used for its colour and its alpha.
    pub fn build_levels(&self, sizes: &[(usize, usize)]) -> Vec<(Image, [Filter; 2])> {
        let Self { base, normal_map, role, space, settings } = *self;
        let layout = settings.layout();
        let cutoff = settings.cutoff(role).filter(|_| !base.is_opaque());
        let coverage = cutoff.map(|cutoff| Coverage { share: filter::coverage(base, cutoff), cutoff });

        let new_pyramid = |kernel| (kernel, Pyramid::new(base, space, kernel, layout));
        let mut pyramids: BTreeMap<_, _> = self.kernels(sizes.len()).map(new_pyramid).collect();
        let mut normals = Pyramid::new(normal_map, FilterSpace::NORMALS, Kernel::Box, layout);
        let default_filter = LazyCell::new(|| DefaultFilter::new(base, space, layout, self.ranking()));

        let mut levels = Vec::new();
        for (index, &size) in sizes.iter().enumerate().skip(1) {
            let planes = pyramids.iter_mut().map(|(&kernel, pyramid)| (kernel, pyramid.downsample_to(size))).collect();
            let [colour_filter, alpha_filter] = settings.filters(role, index);
            let (colour, used) = match colour_filter {
                Some(filter) => (self.apply_filter(size, filter, self.ranking(), &planes), filter),
                None => {
                    let (level, used) = default_filter.build_level(size);
                    (Filtered::Picked(level), used)
                }
            };
            let alpha_filter = alpha_filter.filter(|_| alpha_filter != colour_filter);
            let alpha = alpha_filter.map(|filter| self.apply_filter(size, filter, Ranking::PerChannel, &planes));
            let mut level = self.combine_channels(size, colour, alpha, coverage);

            if let Some(channels) = settings.roughness {
                let normals_size = (size.0.min(normal_map.width), size.1.min(normal_map.height));
                roughness::add_normal_variance(&mut level, normals.downsample_to(normals_size), channels);
            }
            levels.push((level, [used, alpha_filter.unwrap_or(used)]));
        }
        levels
    }

    /// The kernels that any level uses, with repeats. Alpha-weighted colour also needs the box, to fall back on.
    fn kernels(&self, level_count: usize) -> impl Iterator<Item = Kernel> {
        let filters = (1..level_count).flat_map(|level| self.settings.filters(self.role, level)).flatten();
        let kernels = filters.filter_map(Filter::kernel);
        kernels.flat_map(|kernel| [kernel, if self.space.alpha_weighted { Kernel::Box } else { kernel }])
    }

    fn ranking(&self) -> Ranking {
        match self.role {
            Role::Data => Ranking::PerChannel,
            _ if self.space.alpha_weighted => Ranking::WholeTexelAlphaWeighted,
            _ => Ranking::WholeTexel,
        }
    }

    fn apply_filter<'p>(
        &self,
        (width, height): (usize, usize),
        filter: Filter,
        ranking: Ranking,
        planes: &BTreeMap<Kernel, &'p Image>,
    ) -> Filtered<'p> {
        let layout = self.settings.layout();
        match filter.kernel() {
            Some(kernel) => Filtered::Averaged { plane: planes[&kernel], box_plane: planes.get(&Kernel::Box).copied() },
            None if filter == Filter::Nearest => Filtered::Picked(filter::nearest(self.base, width, height, layout)),
            None if filter == Filter::Max => Filtered::Picked(filter::max(self.base, width, height, layout)),
            None => Filtered::Picked(filter::histogram(self.base, width, height, ranking, HISTOGRAM_SAMPLES, layout)),
        }
    }

    /// Makes a stored level from filtered colour and alpha, and remaps its alpha to keep `coverage`.
    fn combine_channels(
        &self,
        (width, height): (usize, usize),
        colour: Filtered,
        separate_alpha: Option<Filtered>,
        coverage: Option<Coverage>,
    ) -> Image {
        let colour = match colour {
            Filtered::Picked(level) if separate_alpha.is_none() && coverage.is_none() && !self.space.normal => {
                return level;
            }
            other => other,
        };

        let alpha = separate_alpha.as_ref().unwrap_or(&colour);
        let remapped_alphas = coverage.map(|Coverage { share, cutoff }| {
            let mut alphas = vec![0.0; width * height];
            alphas.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
                for (x, value) in row.iter_mut().enumerate() {
                    *value = alpha.alpha(x, y);
                }
            });
            filter::preserve_coverage(&mut alphas, share, cutoff);
            alphas
        });
        Image::from_fn(width, height, self.base.depth(), |x, y| {
            let alpha = remapped_alphas.as_ref().map_or_else(|| alpha.alpha(x, y), |alphas| alphas[y * width + x]);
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
    fn stored(&self, x: usize, y: usize, space: FilterSpace) -> Vec4 {
        match *self {
            Self::Picked(ref image) if space.normal => space.store(space.load(image.get(x, y))),
            Self::Picked(ref image) => image.get(x, y),
            Self::Averaged { plane, box_plane: Some(box_plane) } if space.alpha_weighted => {
                let sharp = plane.get(x, y);
                let soft = box_plane.get(x, y);
                let is_stable =
                    alpha_weight(sharp) > MIN_SINC_ALPHA_SHARE * alpha_weight(soft) && sharp.w > MIN_SINC_ALPHA;
                space.store(if is_stable { sharp } else { soft })
            }
            Self::Averaged { plane, .. } => space.store(plane.get(x, y)),
        }
    }
}
