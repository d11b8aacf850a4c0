//! Rules for props, with edits after a zero byte, and their one model after a second.

#![no_main]

use std::sync::LazyLock;

use bakehouse_command::{Baked, defaults};
use bakehouse_files::Inputs;
use bakehouse_fuzz::city::{CROSSROADS, STAGES, bake_buildings};
use bakehouse_fuzz::{split_at_zero, write};
use bakehouse_props::{Buildings, Edits, Rules};

static BUILDINGS: LazyLock<Buildings> = LazyLock::new(|| {
    let wall = b"v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nf 1 2 3 4\n";
    let glb = bake_buildings(b"[[module]]\nmodel = 'a.obj'", b"[[lot]]\nat = [-15, -9]\nalley = true", wall).unwrap();
    Buildings::read(&write("buildings.glb", &glb), &Inputs::default()).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let buildings = &*BUILDINGS;
    let (rules, rest) = split_at_zero(bytes).unwrap_or((bytes, &[]));
    let (edits, model) = split_at_zero(rest).unwrap_or((rest, &[]));
    write("a.obj", model);
    let inputs = Inputs::default();
    let Ok(rules) = Rules::read(&write("props.toml", rules), &inputs) else { return };
    let edits = Edits::read(&write("edits.toml", edits), &rules, &inputs).unwrap_or_default();
    if let Ok(props) = bakehouse_props::bake(&CROSSROADS, buildings, &rules, &edits, &defaults(), &STAGES) {
        props.warnings();
        props.modifiers_geojson();
        props.to_glb().unwrap().to_bytes().unwrap();
    }
});
