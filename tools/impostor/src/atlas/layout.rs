//! The result of packing: the page and the texels of every chart.

use glam::UVec2;

use super::footprint::Footprint;
use crate::charts::{Chart, ChartTransform};
use crate::lod::Lod;
use crate::probe::ChartRequest;
use crate::prototype::Prototype;

/// One chart of one level of detail of one prototype. Ids sort by prototype first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct ChartId {
    pub prototype: usize,
    pub lod: usize,
    pub chart: usize,
}

impl ChartId {
    /// The ids of all of a prototype's charts.
    pub fn all_of(prototypes: &[Prototype], prototype: usize) -> impl Iterator<Item = Self> {
        let lods = prototypes[prototype].lods.iter().enumerate();
        lods.flat_map(move |(lod, level)| {
            (0..level.geometry.charts.len()).map(move |chart| Self { prototype, lod, chart })
        })
    }

    pub fn lod(self, prototypes: &[Prototype]) -> &Lod {
        &prototypes[self.prototype].lods[self.lod]
    }

    pub fn chart(self, prototypes: &[Prototype]) -> &Chart {
        &self.lod(prototypes).geometry.charts[self.chart]
    }

    pub fn request(self, prototypes: &[Prototype]) -> &ChartRequest {
        &self.lod(prototypes).chart_requests[self.chart]
    }
}

pub struct AtlasLayout {
    pub pages: Vec<PageLayout>,
}

pub struct PageLayout {
    /// In texels.
    pub size: UVec2,
    /// The prototypes on this page, sorted.
    pub prototypes: Vec<usize>,
    /// The multiple of their minimum density that levels of detail have here, as far as they need it.
    pub density_scale: f32,
    pub allocations: Vec<Allocation>,
}

/// The texels that one chart, or several equal ones, take on a page.
pub struct Allocation {
    /// The first is baked, and the others use its texels.
    pub charts: Vec<ChartId>,
    /// The top left of the footprint on the page, in texels.
    pub origin: UVec2,
    /// Maps the charts to texels, measured from `origin`.
    pub transform: ChartTransform,
    pub footprint: Footprint,
}

impl AtlasLayout {
    /// The density scale of its coarsest page.
    pub fn min_density_scale(&self) -> f32 {
        self.pages.iter().map(|page| page.density_scale).fold(f32::INFINITY, f32::min)
    }
}

impl PageLayout {
    /// The fraction of its texels that belong to a chart or a gutter.
    pub fn fill(&self) -> f64 {
        let used: f64 = self.allocations.iter().map(|allocation| allocation.footprint.texel_count() as f64).sum();
        used / f64::from(self.size.element_product())
    }
}

impl Allocation {
    /// Maps the charts to texels, measured from the page's top left.
    pub fn page_transform(&self) -> ChartTransform {
        ChartTransform { offset: self.transform.offset + self.origin.as_vec2(), ..self.transform }
    }
}
