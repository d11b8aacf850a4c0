//! Streets made of artists' slices.

use serde_json::json;

use crate::support::Project;
use crate::support::city::*;
use crate::support::ground::Ground;

/// A road 0.8 wide between sidewalks of 0.1, with vertices only at its ends, along X or Z.
fn write_slice(project: &Project, name: &str, length: f64, is_along_x: bool) {
    let profile = [[-0.5, 0.02], [-0.4, 0.02], [-0.4, 0.0], [0.4, 0.0], [0.4, 0.02], [0.5, 0.02]];
    let mut obj = format!("mtllib {name}.mtl\nusemtl paint\n");
    for [across, up] in profile {
        for along in [0.0, length] {
            let [x, z] = if is_along_x { [along, -across] } else { [across, along] };
            obj += &format!("v {x} {up} {z}\n");
        }
    }
    obj.extend((1..10).step_by(2).map(|first| format!("f {first} {} {} {}\n", first + 1, first + 3, first + 2)));
    project.write(&format!("{name}.obj"), obj);
    project.write(&format!("{name}.mtl"), "newmtl paint\nKd 1 1 1\n");
}

#[test]
fn slices_are_fitted_to_a_street_and_bent_to_its_curve_and_slope() {
    let bend = |step: i32| {
        json!([
            60.0 * (f64::from(step) / 20.0).sin(),
            60.0 - 60.0 * (f64::from(step) / 20.0).cos(),
            f64::from(step) * 0.2
        ])
    };
    let city = City::new(&[street("bend", (0..40).map(bend).collect(), json!({"width": 8, "sidewalk": 3}))]);
    write_slice(&city.project, "long", 1.0, true);
    write_slice(&city.project, "short", 0.35, false);
    city.project.write("style.toml", "default.slices = [{ model = 'long.obj' }, { model = 'short.obj' }]");
    let [plain, sliced] = ["--puddles 0", "--style style.toml"].map(|options| Ground::of(&city, options));

    for (angle, radius_m) in [0.4, 0.83, 1.2, 1.5]
        .into_iter()
        .flat_map(|angle: f64| [53.3, 55.8, 56.2, 60.0, 63.8, 66.7].map(|radius_m| (angle, radius_m)))
    {
        let [east, north] = [radius_m * angle.sin(), 60.0 - radius_m * angle.cos()];
        let layers = sliced.layers(east, north);
        let kind = if (radius_m - 60.0_f64).abs() < 4.0 { "road" } else { "sidewalk" };
        assert!(
            layers.len() == 1 && layers[0].1.kind == kind && layers[0].1.material.ends_with("/paint"),
            "{angle} {radius_m}"
        );
        assert!((layers[0].0 - plain.height(east, north)).abs() < 0.03, "{angle} {radius_m}");
    }
    let fit = &city.project.json("ground.json")["slices"];
    assert!(number(&fit["largest_stretch_percent"]) < 2.0 && fit["cropped"] == 0, "{fit}");
}

#[test]
fn a_crossing_slice_lies_on_each_crossing_and_holes_cut_slices_too() {
    let mut features = crossroads(json!({"width": 8}));
    features.push(point("school", [45.0, 0.0], json!({"kind": "crossing"})));
    features.push(rectangle("drain", [-41.0, 1.0, -40.0, 5.0], json!({"kind": "modifier", "effect": "hole"})));
    let city = City::new(&features);
    write_slice(&city.project, "plain", 1.0, true);
    write_slice(&city.project, "zebra", 0.6, true);
    city.project
        .write("style.toml", "default.slices = [{ model = 'zebra.obj', role = 'crossing' }, { model = 'plain.obj' }]");
    let ground = Ground::of(&city, "--style style.toml");
    let along = [0.0, 11.0, 25.0, 42.1, 47.9, 48.1].map(|east| ground.top(east, 1.0).material.as_str());
    assert_eq!(
        along,
        [
            "junction_asphalt",
            "road_zebra/paint",
            "road_plain/paint",
            "road_zebra/paint",
            "road_zebra/paint",
            "road_plain/paint"
        ]
    );
    assert_eq!([-41.1, -40.5, -39.9].map(|east| ground.layers(east, 2.0).len()), [1, 0, 1]);
    assert_eq!(ground.markings().count(), 0);
}
