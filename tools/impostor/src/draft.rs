//! All that is worked out for one building alone: its shape, a first look at its charts, and pictures to judge it by.

use anyhow::{Result, ensure};
use bakehouse_geometry::{Bounds, Mesh};
use glam::{DAffine3, Vec2};
use rayon::prelude::*;

use crate::atlas::Placement;
use crate::charts::{self, Chart};
use crate::patch::{Patch, Texel};
use crate::picture::{self, Picture};
use crate::project::Projector;
use crate::proxy::Proxy;
use crate::source::Source;
use crate::{Octahedral, Settings, octahedral};

/// The exposure of a wall that nothing hides. Charts with less get fewer texels.
const WALL_EXPOSURE: f32 = 0.2;
const LEAST_DENSITY: f32 = 0.3;
/// The first look has half the texels each way, and several rays in each.
const PROBE_DENSITY: f32 = 0.5;

pub struct Draft {
    pub shape: Shape,
    /// For each chart.
    pub needs: Vec<Need>,
    /// Texels along the diagonal, at the least that the settings allow.
    pub density: f32,
    /// That of the proxy's outline; pictures from all round have none.
    pub error: f32,
    pub to_world: DAffine3,
    pub source_triangles: usize,
    pub is_unlit: bool,
    /// From directions that no stage has used.
    pub references: Vec<Picture>,
    /// For the preview.
    pub portraits: Vec<Picture>,
}

/// What texels are painted on, in the source's own space: a proxy, or a card for each picture.
pub struct Shape {
    pub mesh: Mesh,
    pub charts: Vec<Chart>,
    pub octahedral: Option<Octahedral>,
    /// The source's.
    pub bounds: Bounds,
    /// Of the sphere about the bounds' centre that holds the source.
    pub radius: f32,
}

/// What a chart asks of the atlas.
pub struct Need {
    /// Across and down, at the least density.
    pub texels: Vec2,
    pub content: Content,
}

pub enum Content {
    /// The same all over.
    Flat(Texel),
    /// A small copy, and which of its texels the chart reaches.
    Probed(Patch, Vec<bool>),
    /// Not looked at.
    Unique,
}

impl Draft {
    pub fn new(source: &Source, settings: &Settings, has_portraits: bool) -> Result<Self> {
        let (bounds, density) = (source.bounds, settings.density(source.diagonal_m()));
        let radius =
            source.scene.mesh.positions.iter().map(|position| position.distance(bounds.centre())).fold(0.0, f32::max);
        let shape = |mesh, charts| Shape { mesh, charts, octahedral: settings.octahedral(), bounds, radius };
        let (shape, needs, error) = match settings.octahedral() {
            Some(grid) => {
                let (mesh, charts) = octahedral::cards(source, grid);
                let needs = charts.iter().map(|chart| Need { texels: chart.size * density, content: Content::Unique });
                let needs = needs.collect();
                (shape(mesh, charts), needs, 0.0)
            }
            None => {
                let Proxy { mesh, exposure, error } = Proxy::new(source, settings);
                ensure!(
                    !mesh.triangles.is_empty(),
                    "nothing of it is large enough to see; leave out stray pieces far from it"
                );
                let charts = charts::cut(&mesh);
                let shape = shape(mesh, charts);
                let projector = Projector::new(source, &shape);
                let need =
                    |chart| Need::probe(&projector, chart, density * share_of_density(&shape.mesh, chart, &exposure));
                let needs = shape.charts.par_iter().map(need).collect();
                (shape, needs, error)
            }
        };
        let portraits = if has_portraits { picture::portrait_views(bounds) } else { Vec::new() };
        Ok(Self {
            shape,
            needs,
            density,
            error,
            to_world: source.to_world,
            source_triangles: source.scene.mesh.triangles.len(),
            is_unlit: source.is_unlit,
            references: picture::judging_views(bounds)
                .into_iter()
                .map(|view| Picture::of_source(source, view, false))
                .collect(),
            portraits: portraits.into_iter().map(|view| Picture::of_source(source, view, true)).collect(),
        })
    }

    /// Metres in one unit of its space.
    pub fn diagonal_m(&self) -> f64 {
        self.to_world.matrix3.y_axis.length()
    }
}

/// In steps, so that equal walls get equal texels though the views fall differently on them.
fn share_of_density(mesh: &Mesh, chart: &Chart, exposure: &[f32]) -> f32 {
    let area = |triangle: usize| mesh.area_normal(triangle).length();
    let seen: f32 = chart.triangles.iter().map(|&triangle| exposure[triangle] * area(triangle)).sum();
    let share = (seen / chart.triangles.iter().map(|&triangle| area(triangle)).sum::<f32>() / WALL_EXPOSURE).sqrt();
    [LEAST_DENSITY, 0.5, 0.75].into_iter().find(|&step| share <= step).unwrap_or(1.0)
}

impl Need {
    fn probe(projector: &Projector, chart: &Chart, density: f32) -> Self {
        let texels = chart.size * density;
        let size = (texels * PROBE_DENSITY).round().max(Vec2::splat(2.0));
        let (patch, reached) =
            projector.paint(chart, Placement { corner: Vec2::ZERO, size, turns: 0 }, size.x as usize, size.y as usize);
        let middle = patch.texels[patch.texels.len() / 2];
        let is_flat = patch.texels.iter().all(|texel| texel.is_like(&middle));
        Self { texels, content: if is_flat { Content::Flat(middle) } else { Content::Probed(patch, reached) } }
    }
}
