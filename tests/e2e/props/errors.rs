//! Each mistake gets a message that says where it is.

use super::rule;
use crate::support::city::*;
use crate::support::kit::*;

const BINS: &str = "model = 'bin.glb'; on = 'curb'; spacing = 9";

#[test]
fn a_mistake_in_a_rule_is_named_by_its_line() {
    let city = City::new(&high_street());
    for (keys, cause) in [
        ("model = 'bim.glb'; on = 'curb'; count = 1", "bim.glb"),
        ("model = 'bin.glb'; on = 'curb'", "say how many"),
        ("model = 'bin.glb'; on = 'curb'; spacing = 0", "`spacing` is 0"),
        ("model = 'post.glb'; on = 'curb'; count = 1; scale = 100", "check `scale`"),
        ("pattern = ['bin.glb']; on = 'park'; density = 1", "follows a line"),
        ("model = 'bin.glb'; on = 'curb'; count = 1; tag = 'a'", "`tag` needs"),
        ("model = 'bin.glb'; on = 'curb'; count = 1; modifiers = [{ effect = 'whole' }]", "`hole`"),
        ("model = 'bin.glb'; on = 'roof'; count = 1", "give --buildings"),
    ] {
        city.rules(&(rule("bins", BINS) + &rule("odd", keys)));
        city.project
            .line("bake-props layout.geojson --rules props.toml -o a.glb")
            .fails(2, &["props.toml:6:1: rule `odd`", cause]);
    }
    assert!(!city.project.exists("a.glb"));
}

#[test]
fn an_edit_that_names_nothing_and_a_model_in_place_of_the_buildings_are_named() {
    let city = City::new(&high_street());
    city.rules(&rule("bins", BINS));
    let line = "bake-props layout.geojson --rules props.toml -o a.glb";
    for (keys, cause) in [
        ("rule = 'bin'", "did you mean `bins`"),
        ("rule = 'bins'\nmodel = 'bench.glb'", "unknown model `bench.glb`"),
        ("rule = 'bins'\n[[prop]]\nid = 'a'\nat = [0, 0]\nrule = 'bins'", "has this id too"),
    ] {
        city.project.write("edits.toml", format!("[[prop]]\nid = 'a'\nat = [0, 0]\n{keys}"));
        city.project.line(&format!("{line} --edits edits.toml")).fails(2, &["edits.toml:1", "prop `a`", cause]);
    }
    city.project.line(&format!("{line} --buildings bin.glb")).fails(2, &["bin.glb", "what bake-buildings wrote"]);
}
