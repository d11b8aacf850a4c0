//! `bake-picker`, and the choices that it reads. `tests/conformance/picker.js` tries the page itself.

mod page;
mod promises;

use crate::support::Project;
use crate::support::city::City;
use crate::support::kit::{high_street, kit};

const BINS: &str = "[[rule]]\nname = 'bins'\nmodels = ['bin.glb', 'bench.glb']\non = 'curb'\nspacing = 20";

/// A street with all that the city's commands read.
fn sources(edits: &str) -> Project {
    let city = City::new(&high_street());
    kit(&city.project, "[[style]]\nname = 'green'\nmaterials = { brick = '#00ff00' }");
    city.rules(BINS);
    city.project.write("ground.toml", "[style.cobbled]\nroad = 'setts'");
    city.project.write("edits.toml", edits);
    city.project
}
