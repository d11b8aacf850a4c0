//! Takes whatever a city's readers accept on through the bakers, which must not fail on it.

use std::path::Path;
use std::sync::LazyLock;

use bakehouse_buildings::{Catalogue, Edits};
use bakehouse_city::{Area, Layout};
use bakehouse_command::{Stages, defaults};
use bakehouse_files::Inputs;
use bakehouse_ground::Styles;
use bakehouse_streets::{Plan, PlanOptions};

/// A larger city only takes longer.
const MAX_BAKED_M: f64 = 400.0;

pub static STAGES: LazyLock<Stages> = LazyLock::new(|| Stages::start(Some(1), true).unwrap());

/// Two short streets.
pub static CROSSROADS: LazyLock<Layout> = LazyLock::new(|| {
    let line = |points| format!(r#"{{"geometry": {{"type": "LineString", "coordinates": {points}}}}}"#);
    let features = ["[[-25, 0], [25, 0]]", "[[0, 0], [3, 25]]"].map(line).join(",");
    let plan = format!(r#"{{"type": "FeatureCollection", "units": "metres", "features": [{features}]}}"#);
    lay_out(&crate::write("crossroads.geojson", plan.as_bytes())).unwrap()
});

fn lay_out(path: &Path) -> Option<Layout> {
    let stages = &*STAGES;
    let options = PlanOptions { files: vec![path.to_owned()], origin: None, source: Default::default() };
    let plan = Plan::read(&options, &Inputs::default())
        .ok()
        .filter(|plan| plan.extent().size().max_element() < MAX_BAKED_M)?;
    Some(bakehouse_streets::bake(plan, None, &defaults(), stages).ok()?.layout)
}

/// A layout that was written must open again.
pub fn bake_plan(path: &Path) {
    if let Some(layout) = lay_out(path) {
        bake(&Layout::parse(&layout.to_geojson().unwrap().concat()).unwrap());
    }
}

pub fn bake_layout(text: &str) {
    if let Ok(layout) = Layout::parse(text) {
        bake(&layout);
    }
}

fn bake(layout: &Layout) {
    let lines = layout.roads.iter().flat_map(|road| road.line.places());
    if bakehouse_city::plane::Rect::around(lines.chain(layout.bounds().ring())).size().max_element() > 1.2 * MAX_BAKED_M
    {
        return;
    }
    let traffic = bakehouse_traffic::bake(layout, &defaults(), &STAGES).unwrap();
    traffic.to_json().unwrap();
    traffic.to_opendrive().unwrap();
    bake_ground(layout, &[], &Styles::read(None, layout.areas.iter(), &Inputs::default()).unwrap());
}

/// It may refuse a material that is not there, or slices that are too small.
pub fn bake_ground(layout: &Layout, modifiers: &[Area], styles: &Styles) {
    let settings = bakehouse_ground::Settings { tolerance_m: 0.5, ..defaults() };
    _ = bakehouse_ground::bake(layout, modifiers, styles, &settings, &STAGES);
}

/// On the crossroads, from a kit whose model is `a.obj`.
pub fn bake_buildings(kit: &[u8], edits: &[u8], model: &[u8]) -> Option<Vec<u8>> {
    let inputs = Inputs::default();
    crate::write("a.obj", model);
    let mut catalogue = Catalogue::read(&[crate::write("kit.toml", kit)], &inputs).ok()?;
    let edits = Edits::read(&crate::write("edits.toml", edits), &mut catalogue, &inputs).unwrap_or_default();
    let settings = defaults();
    let buildings = bakehouse_buildings::bake(&CROSSROADS, &catalogue, &edits, &settings, &STAGES).ok()?;
    Some(buildings.glb.to_bytes().unwrap())
}
