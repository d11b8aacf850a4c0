//! Places light probes in any level, and path-traces the light of its sky, lamps and emissive surfaces into them.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod export;
mod grid;
mod light;
mod preview;
mod reflections;
mod report;
pub mod sample;
mod settings;

use anyhow::{Context, Result, ensure};
use bakehouse_command::{Baked, Stages, Wanted};
use bakehouse_files::text;
use bakehouse_irradiance::{LEVELS, Node, Volume};
use bakehouse_world::Level;
use glam::{IVec3, Vec3};
use rayon::prelude::*;
use serde::Serialize;

use crate::grid::{Grid, Lattice, Site};
pub use crate::light::Sky;
use crate::light::{Estimate, Lighting, ProbeTracer};
use crate::report::Report;
pub use crate::settings::Settings;

/// Rises whenever the same level would give other bytes.
pub const OUTPUT_VERSION: u32 = 1;

const PROBES_PER_BATCH: usize = 4096;
const PROBES_PER_TASK: usize = 8;
/// A probe is noisy if it ran out of paths with this many times the noise that was asked for.
const NOISY_FACTOR: f32 = 3.0;
const MIN_NOISY_ERROR: f32 = 0.1;
/// A warning is given if more than this share of the probes is.
const MAX_NOISY_SHARE: f64 = 0.1;

/// A finished bake.
pub struct BakedProbes<'a> {
    /// The file.
    pub bytes: Vec<u8>,
    volume: Volume,
    level: &'a Level,
    lighting: Lighting<'a>,
    lattice: Lattice,
    grids: Vec<Grid>,
    totals: Totals,
    error: Option<report::Error>,
}

/// Sums over all probes.
#[derive(Default)]
struct Totals {
    paths: u64,
    noise: f64,
    noisy_probes: usize,
    lit_probes: usize,
}

/// The level's matte textures must be loaded.
pub fn bake<'a>(
    level: &'a Level,
    sky: &'a Sky,
    settings: &Settings,
    wanted: Wanted,
    stages: &Stages,
) -> Result<BakedProbes<'a>> {
    let lattice = Lattice { spacing_m: settings.spacing };
    let lighting = stages.run("lights", || Lighting::new(level, sky))?;
    let mut volume = empty_volume(level, lattice, settings.cover_height, sky).with_context(|| level.world.name())?;
    let lamps: Vec<Vec3> = lighting.lamp_positions().collect();
    let mut grids =
        grid::lay_out(level, lattice, &lamps, settings.cover_height, stages).with_context(|| level.world.name())?;
    ensure!(
        grids.iter().flat_map(Grid::sites).next().is_some(),
        "{}: all of its air is inside something; --ignore a box around the level, or turn its faces over",
        level.world.name()
    );

    let totals = add_probes(&mut volume, &mut grids, &ProbeTracer::new(&lighting, settings), settings, stages);
    insert_nodes(&mut volume, &grids, first_coarsest_node(level, lattice));
    volume.header.reflection_probes = stages
        .run("reflections", || reflections::place_reflection_probes(level, lattice, &grids, settings.reflection_reach));

    let bytes = stages.run("write", || volume.encode())?;
    let mut baked = BakedProbes { bytes, volume, level, lighting, lattice, grids, totals, error: None };
    if wanted.report {
        baked.error = stages.run("measure", || report::measure_error(&baked, settings.cover_height));
    }
    Ok(baked)
}

/// One cell before the level's lowest corner, so that rounding puts nothing outside.
fn first_coarsest_node(level: &Level, lattice: Lattice) -> IVec3 {
    lattice.cell_at(LEVELS - 1, level.bounds.min) - 1
}

fn empty_volume(level: &Level, lattice: Lattice, height_m: f32, sky: &Sky) -> Result<Volume> {
    let first = first_coarsest_node(level, lattice);
    let last = lattice.cell_at(LEVELS - 1, level.bounds.max + Vec3::Y * height_m) + IVec3::new(2, 3, 2);
    let origin = level.world.origin + lattice.position(LEVELS - 1, first).as_dvec3();
    Volume::new(origin, lattice.spacing_m, last - first, sky.harmonics())
        .map_err(|error| anyhow::anyhow!("{error}; raise --spacing, check --scale, or --ignore what lies far out"))
}

/// A batch at a time, and the grids give up their depth maps, so that a city's are not held twice.
fn add_probes(
    volume: &mut Volume,
    grids: &mut [Grid],
    tracer: &ProbeTracer,
    settings: &Settings,
    stages: &Stages,
) -> Totals {
    let mut sites: Vec<&mut Site> = grids.iter_mut().flat_map(Grid::sites_mut).collect();
    let batches = sites.len().div_ceil(PROBES_PER_BATCH);
    let mut totals = Totals::default();
    stages.in_turn("light", batches, |batch| {
        let batch = sites.chunks_mut(PROBES_PER_BATCH).nth(batch).unwrap_or_default();
        let estimates: Vec<Estimate> =
            batch.par_iter().with_max_len(PROBES_PER_TASK).map(|site| tracer.trace(site.point)).collect();
        for (site, estimate) in batch.iter_mut().zip(estimates) {
            totals.add(&estimate, settings);
            volume.push_probe(estimate.light, site.offset, site.depth_map.take().as_deref());
        }
    });
    totals
}

fn insert_nodes(volume: &mut Volume, grids: &[Grid], first_coarsest: IVec3) {
    let mut first_probe = 0;
    for (grade, grid) in grids.iter().enumerate() {
        for node in &grid.nodes {
            let stored = Node { first_probe, has_probe: node.site.is_some(), extras: node.extras.len() };
            volume.insert_node(grade, node.at - (first_coarsest << (LEVELS - 1 - grade) as u32), stored);
            first_probe = stored.extra_probes().end;
        }
    }
}

impl Totals {
    fn add(&mut self, estimate: &Estimate, settings: &Settings) {
        self.paths += estimate.paths as u64;
        self.noise += f64::from(estimate.noise);
        self.noisy_probes += usize::from(estimate.noise > (NOISY_FACTOR * settings.max_noise).max(MIN_NOISY_ERROR));
        self.lit_probes += usize::from(estimate.light.0[0].max_element() > 0.0);
    }
}

impl Baked for BakedProbes<'_> {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        let noisy_share = self.totals.noisy_probes as f64 / self.volume.header.probes as f64;
        let warning = if self.totals.lit_probes == 0 {
            "every probe is black; give it a --sky, or export its lights (Punctual Lights, in Blender)".to_owned()
        } else if self
            .level
            .scene
            .materials()
            .all(|material| material.base_colour.min_element() >= 1.0 && material.base_colour_texture.is_none())
            && self.level.scene.drawn().all(|drawn| drawn.primitive.colour_sets.is_empty())
        {
            "all its surfaces are pure white, so even its shade is as bright as the sky; export its materials"
                .to_owned()
        } else if noisy_share > MAX_NOISY_SHARE {
            format!(
                "{:.0}% of the probes are still noisy, as where light comes through a crack; raise --max-paths",
                noisy_share * 100.0
            )
        } else {
            return Vec::new();
        };
        vec![format!("{}: {warning}", self.level.world.name())]
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let header = &self.volume.header;
        let places = text::counted(header.reflection_probes.len(), "place", "places");
        format!("{}, and {places} for reflections", text::counted(header.probes, "probe", "probes"))
    }
}
