//! Probes, reverb and markup of a sector.

use serde_json::{Value, json};

use super::{bake_each, cut};
use crate::support::city::{list, number};
use crate::support::levels::{Level, floor};
use crate::support::spaces::{sample, vector};

/// A room with a glowing ceiling, across the border at x = 0, on open ground.
fn lit_room() -> Level {
    let mut level = floor(30.0, 30.0);
    let walls = level.add_room("room", [-6.0, 0.2, 4.0], [6.0, 3.5, 10.0]);
    walls
        .iter_mut()
        .for_each(|wall| wall.material = json!({"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 1]}}));
    walls[3].material["emissiveFactor"] = json!([1, 1, 1]);
    level
}

#[test]
fn light_and_reverb_are_alike_on_both_sides_of_a_border() {
    let project = cut(&lit_room());
    for (command, extension, field) in [("bake-probes", "probes", "irradiance"), ("bake-reverb", "json", "rt60_s")] {
        bake_each(&project, command, extension);
        project.line(&format!("{command} level.glb -o whole.{extension}")).succeeds();
        let at_border = |name: &str| {
            let point = json!({"at": [0, 1.5, 7], "normal": [0, 1, 0]});
            let point = if field == "rt60_s" { json!({"at": point["at"]}) } else { point };
            number(&sample(&project, command, &format!("{name}.{extension}"), vec![point])[0][field][1])
        };
        let [whole, west, east] = ["whole", "x-1_z0", "x0_z0"].map(at_border);
        assert!([west, east].iter().all(|own| (own / whole - 1.0).abs() < 0.08), "{command}: {whole} {west} {east}");
    }
}

#[test]
fn the_sectors_ledges_add_up_to_the_level_s() {
    let project = cut(&lit_room());
    let length_m = |file: &str| -> f64 {
        let pieces = |ledge: &Value| {
            let points = Vec::from_iter(list(&ledge["points"]).map(vector));
            points.array_windows().map(|[from, to]| from.distance(*to)).sum::<f64>()
        };
        list(&project.json(file)["ledges"]).map(pieces).sum()
    };
    project.line("bake-markup level.glb -o whole.json").succeeds();
    let joined: f64 = bake_each(&project, "bake-markup", "json").split(' ').map(length_m).sum();
    assert!(joined > 250.0 && (joined - length_m("whole.json")).abs() < 0.5, "{joined}");
}
