//! Gives every chart a place on a page, as large as it needs and the pages allow. A building lies on one page, so
//! that its levels of detail share their textures.

mod duplicates;
mod footprint;
mod group;
mod layout;
mod pack;

use std::cmp::Reverse;

use anyhow::{Result, bail, ensure};
use glam::{UVec2, Vec2};
use rayon::prelude::*;

use self::group::{CELL_EDGE_MARGIN, ChartGroup, count_texels, group_charts};
pub use self::layout::{Allocation, AtlasLayout, ChartId, PageLayout};
use crate::prototype::Prototype;
use crate::settings::Settings;

const MAX_PAGES: usize = 256;
/// The fraction of a page that packing is expected to fill, for the first guess at the page count.
const EXPECTED_FILL: f64 = 0.9;
/// A page count that is too low grows by one, plus one part in this many, since each try packs every page again.
const PAGE_GROWTH_DIVISOR: usize = 8;
/// A page that is less full than this is cropped to the part that it uses.
const MIN_FILL: f64 = 0.75;

/// A page that is smaller than `--atlas` has sides that divide by this, so that an engine can compress three levels.
const SIDE_MULTIPLE: usize = 16;
/// A page that is too small grows by one part in this many.
const SIDE_GROWTH_DIVISOR: usize = 48;

/// The longest chart counts as at least this many texels, which bounds the density of a page of flat charts.
const MIN_LONGEST_CHART_TEXELS: f32 = 1e-3;
/// The upper bound of the density falls by this factor while the charts' area alone exceeds the page.
const DENSITY_BOUND_STEP: f32 = 1.3;
/// Until some density has fitted, each try is this fraction of the last.
const DENSITY_BACKOFF: f32 = 0.75;
/// The search for a page's density ends when its bounds are within this ratio, or after this many tries.
const DENSITY_SEARCH_PRECISION: f32 = 1.008;
const MAX_DENSITY_TRIES: usize = 10;

/// Packs the charts of a district's prototypes onto any number of pages.
pub struct AtlasPacker<'a> {
    prototypes: &'a [Prototype],
    settings: &'a Settings,
    /// For each chart of each prototype, the first chart that looks the same.
    canonical_charts: Vec<Vec<ChartId>>,
}

impl<'a> AtlasPacker<'a> {
    /// Finds the charts that can share texels.
    pub fn new(prototypes: &'a [Prototype], settings: &'a Settings) -> Self {
        Self { prototypes, settings, canonical_charts: duplicates::find_canonical_charts(prototypes) }
    }

    /// The highest useful page count: with more pages than prototypes, some would stay empty.
    pub fn max_pages(&self) -> usize {
        self.prototypes.len().min(MAX_PAGES)
    }

    /// The texels that all charts take at a density, before packing.
    pub fn total_texels(&self, density_scale: f32) -> usize {
        let all: Vec<usize> = (0..self.prototypes.len()).collect();
        count_texels(&self.group_charts(&all), density_scale, self.settings)
    }

    /// Packs onto the fewest pages that reach the minimum density. A building that cannot reach it on a page of its own
    /// gets the density that fits there.
    pub fn pack_fewest_pages(&self) -> Result<AtlasLayout> {
        let side = self.settings.atlas;
        let is_dense_enough = |page: &PageLayout| page.density_scale >= 1.0 || page.prototypes.len() == 1;
        let mut page_count = self.estimate_page_count();
        while page_count <= MAX_PAGES {
            match self.pack_pages(page_count, side) {
                Some(layout) if layout.pages.iter().all(is_dense_enough) => return Ok(layout),
                Some(_) => {}
                None => ensure!(
                    page_count != self.prototypes.len(),
                    "a building's charts do not fit one page of {side} with their gutters; raise --atlas, or lower \
                     --levels, --triangles or --frames"
                ),
            }
            page_count = match page_count {
                MAX_PAGES => MAX_PAGES + 1,
                _ => (page_count + 1 + page_count / PAGE_GROWTH_DIVISOR).min(self.max_pages()),
            };
        }
        bail!(
            "this needs at least {page_count} pages, and the most is {MAX_PAGES}; raise --atlas, or ask for fewer \
             texels with --pixels or --texel-size"
        )
    }

    /// Packs onto this many pages, each at the density that it needs or that fits. `None` if the gutters alone do not.
    pub fn pack_pages(&self, page_count: usize, side: usize) -> Option<AtlasLayout> {
        let pages = self.assign_pages(page_count)?.into_par_iter().map(|prototypes| self.pack_page(prototypes, side));
        Some(AtlasLayout { pages: pages.collect::<Option<_>>()? })
    }

    fn group_charts(&self, chosen: &[usize]) -> Vec<ChartGroup> {
        group_charts(self.prototypes, &self.canonical_charts, chosen)
    }

    /// The texels that one prototype takes on its own, at the minimum density.
    fn prototype_texels(&self, prototype: usize) -> usize {
        count_texels(&self.group_charts(&[prototype]), 1.0, self.settings)
    }

    /// A page count to start the search from, by area alone. No prototype counts for more than one page.
    fn estimate_page_count(&self) -> usize {
        let page_capacity = (self.settings.atlas * self.settings.atlas) as f64 * EXPECTED_FILL;
        let capped_texels = |prototype: usize| (self.prototype_texels(prototype) as f64).min(page_capacity);
        let unshared_texels: f64 = (0..self.prototypes.len()).map(capped_texels).sum();
        let texels = (self.total_texels(1.0) as f64).min(unshared_texels);
        ((texels / page_capacity).ceil() as usize).clamp(1, self.prototypes.len())
    }

    /// The sorted prototypes of each page. From the largest down, each goes to the page with the fewest texels so far.
    fn assign_pages(&self, page_count: usize) -> Option<Vec<Vec<usize>>> {
        let texels: Vec<usize> =
            (0..self.prototypes.len()).into_par_iter().map(|prototype| self.prototype_texels(prototype)).collect();
        let mut largest_first: Vec<usize> = (0..self.prototypes.len()).collect();
        largest_first.sort_by_key(|&prototype| Reverse(texels[prototype]));

        let mut pages = vec![Vec::new(); page_count];
        let mut page_texels = vec![0; page_count];
        for prototype in largest_first {
            let emptiest = (0..page_count).min_by_key(|&page| page_texels[page])?;
            page_texels[emptiest] += texels[prototype];
            pages[emptiest].push(prototype);
        }
        for prototypes in &mut pages {
            prototypes.sort_unstable();
        }
        Some(pages)
    }

    /// The smallest page on which these prototypes have all the density that they need; or else a whole one.
    fn pack_page(&self, prototypes: Vec<usize>, max_side: usize) -> Option<PageLayout> {
        let groups = self.group_charts(&prototypes);
        let lods = prototypes.iter().flat_map(|&prototype| &self.prototypes[prototype].lods);
        let max_scale = lods.map(|lod| lod.max_density / lod.min_density).fold(1.0, f32::max);
        let smallest = max_scale.is_finite().then(|| self.pack_smallest(&groups, max_scale, max_side)).flatten();
        let (side, density_scale, allocations) = match smallest {
            Some((side, allocations)) => (side, max_scale, allocations),
            None => {
                let (density_scale, allocations) = self.pack_densest(&groups, max_scale, max_side)?;
                (max_side, density_scale, allocations)
            }
        };
        let mut page = PageLayout { size: UVec2::splat(side as u32), prototypes, density_scale, allocations };
        if page.fill() < MIN_FILL {
            let far_corners = page.allocations.iter().map(|allocation| allocation.origin + allocation.footprint.size());
            let used = far_corners.fold(UVec2::ONE, UVec2::max);
            page.size = used.map(|used| (used as usize).next_multiple_of(self.side_multiple()).min(side) as u32);
        }
        Some(page)
    }

    fn side_multiple(&self) -> usize {
        SIDE_MULTIPLE.max(self.settings.cell_size())
    }

    /// The shortest side, up to `max_side`, of a page that the groups fit at this density.
    fn pack_smallest(
        &self,
        groups: &[ChartGroup],
        density_scale: f32,
        max_side: usize,
    ) -> Option<(usize, Vec<Allocation>)> {
        let first = count_texels(groups, density_scale, self.settings).isqrt();
        let round_up = |side: usize| side.next_multiple_of(self.side_multiple()).min(max_side);
        let grow = |&side: &usize| (side < max_side).then(|| round_up(side + 1 + side / SIDE_GROWTH_DIVISOR));
        let mut sides = std::iter::successors(Some(round_up(first)), grow);
        sides.find_map(|side| Some((side, pack::pack_groups(groups, density_scale, side, self.settings)?)))
    }

    /// Bisects for the highest density, up to `max_scale`, at which the groups fit a page.
    fn pack_densest(&self, groups: &[ChartGroup], max_scale: f32, side: usize) -> Option<(f32, Vec<Allocation>)> {
        let mut low = 0.0;
        let mut high = self.density_upper_bound(groups, side).min(max_scale);
        let mut best = None;
        let mut density_scale = high;
        for _ in 0..MAX_DENSITY_TRIES {
            match pack::pack_groups(groups, density_scale, side, self.settings) {
                Some(allocations) => {
                    best = Some(allocations);
                    low = density_scale;
                }
                None => high = density_scale,
            }
            if high <= low * DENSITY_SEARCH_PRECISION {
                break;
            }
            density_scale = if low == 0.0 { high * DENSITY_BACKOFF } else { low.midpoint(high) };
        }
        Some((low, best?))
    }

    /// A density above which the longest chart, or the area of all charts, cannot fit a page.
    fn density_upper_bound(&self, groups: &[ChartGroup], side: usize) -> f32 {
        let sizes = groups.iter().filter_map(|group| group.size);
        let longest = sizes.map(Vec2::max_element).fold(MIN_LONGEST_CHART_TEXELS, f32::max);
        let mut bound = (side as f32 - 2.0 * self.settings.gutter() - CELL_EDGE_MARGIN) / longest;

        // The gutters alone may exceed the page, and no density takes less than they do.
        let max_texels = (side * side).max(count_texels(groups, 0.0, self.settings));
        while count_texels(groups, bound / DENSITY_BOUND_STEP, self.settings) > max_texels {
            bound /= DENSITY_BOUND_STEP;
        }
        bound
    }
}
