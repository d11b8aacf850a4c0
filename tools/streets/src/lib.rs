//! Lays out a city: from a plan's lines to roads, junctions, sidewalks and blocks that tile its boundary.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod crossings;
mod districts;
mod faces;
mod graph;
mod heights;
mod junctions;
mod outlines;
mod plan;
mod report;
mod settings;
mod turns;

use anyhow::{Result, bail};
use bakehouse_city::map::Map;
use bakehouse_city::{Area, AreaKind, Layout, Problem, plane};
use bakehouse_command::{Baked, Stages};
use serde::Serialize;

pub use crate::heights::Terrain;
pub use crate::plan::Plan;
use crate::report::Report;
pub use crate::settings::{PlanOptions, Settings, TerrainOptions};

/// Rises whenever the same plan would give another layout.
pub const OUTPUT_VERSION: u32 = 2;

/// Beyond this, a 32-bit float has steps of nearly a centimetre.
const MAX_QUIET_DISTANCE_KM: f64 = 100.0;

/// A finished bake.
pub struct BakedLayout {
    /// What is written.
    pub layout: Layout,
    name: String,
    warnings: Vec<String>,
}

/// Lays out a plan, on a terrain if there is one.
pub fn bake(plan: Plan, terrain: Option<Terrain>, settings: &Settings, stages: &Stages) -> Result<BakedLayout> {
    let drive_on = settings.drive_on.map_or_else(|| plan::drive_on::of_map(&plan.streets), Into::into);
    let graph = stages.run("graph", || graph::build(&plan, drive_on));
    if graph.links.is_empty() {
        let plane::Rect { min, max } = plane::Rect::around(plan.streets.iter().flat_map(|street| street.line.places()));
        bail!(
            "{}: no street lies inside the boundary; they reach from {min:.0} to {max:.0} m east and north",
            plan.name
        );
    }
    let mut problems = Vec::new();
    let mut network = stages.run("junctions", || junctions::form(graph, &plan, &mut problems));
    districts::assign(&mut network, &plan.areas);

    let strips = stages.run("strips", || outlines::strips(&network));
    let mut areas = plan.areas.clone();
    let boundary = plan.boundary().unwrap_or_else(|| {
        let shapes = vec![vec![outlines::rectangle_round(&strips, &plan).ring()]];
        let properties = Default::default();
        areas.push(Area { kind: AreaKind::Boundary, id: "boundary".into(), properties, shapes: shapes.clone() });
        shapes
    });
    let faces = stages.run("faces", || faces::cut(&network, &strips, &boundary, &plan.areas, &mut problems));
    let crossings = stages.run("crossings", || crossings::place(&mut network, &faces, &plan, &mut problems));
    stages.run("turns", || turns::connect(&mut network, &plan, drive_on, &mut problems));

    let bounds = plane::Rect::of_shapes(&boundary);
    let distance_km = bounds.centre().length() / 1000.0;
    let mut warnings = Vec::from_iter((distance_km > MAX_QUIET_DISTANCE_KM).then(|| {
        format!(
            "{}: the city is {distance_km:.0} km from the origin, where an engine's positions are coarse; \
             save the plan in degrees, or move it",
            plan.name
        )
    }));
    let land = terrain.map(|terrain| stages.run("terrain", || terrain.sample(bounds, &mut warnings))).transpose()?;
    let land = stages.run("heights", || heights::grade(&mut network, land, bounds, settings, &mut problems));

    let Plan { name, origin, origin_follows_plan, credit, paths, .. } = plan;
    let (roads, junctions) = network.into_sorted();
    let mut layout = Layout {
        boundary,
        origin,
        origin_follows_plan,
        credit,
        drive_on,
        faces,
        roads,
        junctions,
        crossings,
        areas,
        paths,
        problems,
        land,
    };
    let mut misfits = stages.run("check", || heights::warped_roads(&layout));
    misfits.extend(heights::sunken_water(&layout));
    layout.problems.extend(misfits);
    layout.problems.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(BakedLayout { layout, name, warnings })
}

impl Baked for BakedLayout {
    fn report(&self) -> impl Serialize {
        Report::new(&self.layout)
    }

    fn warnings(&self) -> Vec<String> {
        let problems = Problem::warnings(&self.layout.problems).into_iter();
        self.warnings.iter().cloned().chain(problems.map(|problem| format!("{}: {problem}", self.name))).collect()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        Map::of(&self.layout).png(&Map::KEY, &self.layout.problems)
    }

    fn summary(&self) -> String {
        report::summary(&self.layout)
    }
}
