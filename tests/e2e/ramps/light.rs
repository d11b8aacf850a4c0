//! bake-ramps, read back as a shader would: through the mapping that is stored in the image.

use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Cursor;

use glam::{DQuat, DVec3, DVec4};
use serde_json::{Value, json};

use crate::support::{Project, repository_file};

const DOWN: [f32; 4] = [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
const FLOOR: [[f64; 3]; 2] = [[-8.0, -0.1, -2.0], [8.0, 0.0, 2.0]];
const LINE: &str = "from = [0, 0]\nto = [0, -10]\nwidth = 4\n";

struct Baked {
    texels: image::RgbImage,
    header: Value,
    report: Value,
}

#[track_caller]
fn bake(project: &Project, arguments: &str) -> Baked {
    project.line(&format!("bake-ramps {arguments} -o out.png --report report.json")).succeeds();
    let reader = png::Decoder::new(Cursor::new(project.read("out.png"))).read_info().unwrap();
    let chunk = reader.info().uncompressed_latin1_text.iter().find(|it| it.keyword == "bakehouse.ramps").unwrap();
    let texels = image::open(project.path("out.png")).unwrap().to_rgb8();
    Baked { texels, header: serde_json::from_str(&chunk.text).unwrap(), report: project.json("report.json") }
}

impl Baked {
    #[track_caller]
    fn shows(&self, point: impl Into<DVec3>, light: [f64; 3]) {
        let point = point.into().extend(1.0);
        let place = |row: &str, size: u32| {
            (DVec4::from(serde_json::from_value::<[f64; 4]>(self.header[row].clone()).unwrap()).dot(point)
                * f64::from(size)) as u32
        };
        let texel = self.texels[(place("u", self.texels.width()), place("v", self.texels.height()))].0;
        let found = DVec3::from(texel.map(linear)) * self.header["white"].as_f64().unwrap();
        assert!(found.abs_diff_eq(light.into(), 0.03 * found.max_element() + 1e-3), "{found} at {point}");
    }
}

fn linear(byte: u8) -> f64 {
    let value = f64::from(byte) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// A project with boxes in `set.obj`, moved by `place`, and one light that points down in `lights.gltf`.
fn scene(boxes: &[[[f64; 3]; 2]], place: impl Fn(DVec3) -> DVec3, light: Value, at: [f64; 3]) -> Project {
    let (project, mut obj) = (Project::new(), String::new());
    for ends in boxes {
        for corner in 0..8 {
            let DVec3 { x, y, z } = place([0, 1, 2].map(|axis| ends[corner >> axis & 1][axis]).into());
            obj += &format!("v {x} {y} {z}\n");
        }
        obj += "f -7 -5 -1 -3\nf -8 -4 -2 -6\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -6 -5 -7\nf -4 -3 -1 -2\n";
    }
    project.write("set.obj", obj);
    let node = json!({"translation": at, "rotation": DOWN, "extensions": {"KHR_lights_punctual": {"light": 0}}});
    let extensions = json!({"KHR_lights_punctual": {"lights": [light]}});
    let lights =
        json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [node], "extensions": extensions});
    project.write("lights.gltf", lights.to_string());
    project
}

fn sun() -> Value {
    json!({"type": "directional", "intensity": 100, "color": [1, 0.5, 0]})
}

#[test]
fn written_ramps_multiply_where_the_file_puts_them() {
    let project = Project::new();
    let along = "along = [{at = 2, color = '#ff8000'}, {at = 6, color = '#0000ff', intensity = 2}]";
    project.write("in.toml", format!("{LINE}{along}\nacross = [{{at = 1}}, {{at = 1, intensity = 0.5}}]"));
    let baked = bake(&project, "in.toml --table-output out.json --preview preview.png");
    baked.shows([0.0, 0.0, -1.0], [1.0, 0.216, 0.0]);
    baked.shows([-1.5, 5.0, -4.0], [0.5, 0.108, 1.0]);
    baked.shows([1.5, 0.0, -9.0], [0.0, 0.0, 1.0]);

    project.line("bake-ramps in.toml -o out.exr").succeeds();
    let (table, floats) = (project.json("out.json"), image::open(project.path("out.exr")).unwrap().to_rgb32f());
    for (x, y, texel) in floats.enumerate_pixels() {
        let blue = |ramp: &str, at: u32| table[ramp][at as usize][2].as_f64().unwrap();
        assert!((blue("along", x) * blue("across", y) - f64::from(texel[2])).abs() < 1e-6);
    }
    assert!(String::from_utf8_lossy(&project.read("out.exr")).contains(&baked.header.to_string()));
    let clamped = bake(&project, "in.toml --white 1");
    clamped.shows([0.0, 0.0, -9.0], [0.0, 0.0, 1.0]);
    assert!(clamped.report["warnings"].to_string().contains("clamped"));
}

#[test]
fn shadows_that_are_a_product_are_fitted_exactly_in_a_turned_and_distant_set() {
    let (bridge, awning) = ([[2.0, 3.0, -2.0], [4.0, 3.5, 2.0]], [[-8.0, 4.0, 1.0], [8.0, 4.5, 2.0]]);
    let place = |point| DQuat::from_rotation_y(30f64.to_radians()) * point + DVec3::new(900.0, 50.0, -300.0);
    let baked =
        bake(&scene(&[FLOOR, bridge, awning], place, sun(), [0.0; 3]), "set.obj lights.gltf --height-range 50,52");
    baked.shows(place(DVec3::new(-3.0, 1.0, -1.5)), [100.0, 50.0, 0.0]);
    baked.shows(place(DVec3::new(3.0, 1.0, -1.5)), [0.0; 3]);
    baked.shows(place(DVec3::new(-3.0, 1.0, 1.5)), [0.0; 3]);
    let figure = |name: &str| baked.report["fit"][name].as_f64().unwrap();
    assert!(figure("rms_steps") < 0.1 && figure("flat_rms_steps") > 80.0, "{}", baked.report);
}

#[test]
fn the_inside_of_a_wall_or_pillar_darkens_nothing_and_a_lone_shadow_is_reported() {
    let (wall, pillar) = ([[-8.0, -0.1, 1.5], [8.0, 3.0, 2.0]], [[0.0, -1.5, -1.0], [1.0, 3.0, 0.0]]);
    let baked = bake(&scene(&[FLOOR, wall, pillar], |it| it, sun(), [0.0; 3]), "set.obj lights.gltf --ambient 0,0,20");
    [[0.5, 0.0, -0.5], [0.5, 0.0, 1.0], [4.0, 0.0, 1.9]]
        .into_iter()
        .for_each(|at| baked.shows(at, [100.0, 50.0, 20.0]));
    assert!(baked.report["fit"]["worst_steps"].as_f64().unwrap() < 0.1);

    // Half the rays from inside this wall meet the front of another solid first.
    let ends = [-8.0, 7.5].map(|x| [[x, -0.1, -2.0], [x + 0.5, 3.0, 2.0]]);
    let room = bake(&scene(&[FLOOR, wall, ends[0], ends[1]], |it| it, sun(), [0.0; 3]), "set.obj lights.gltf");
    room.shows([0.0, 0.0, 1.9], [100.0, 50.0, 0.0]);

    let roof = [[0.0, 3.0, -1.0], [1.0, 3.5, 0.0]];
    let shaded = bake(&scene(&[FLOOR, roof], |it| it, sun(), [0.0; 3]), "set.obj lights.gltf");
    assert!(shaded.report["fit"]["worst_steps"].as_f64().unwrap() > 150.0);
}

#[test]
fn lamps_fall_off_with_distance_range_and_cone() {
    let strip = "lights.gltf --from -8,0 --to 8,0 --width 0.01 --height-range 1,1 --texels 2048x1";
    let lit = |light| bake(&scene(&[], |it| it, light, [0.0, 3.0, 0.0]), strip);
    let point = lit(json!({"type": "point", "intensity": 80}));
    [(0.0, 20.0), (2.0, 10.0), (-4.0, 4.0)].into_iter().for_each(|(x, lux)| point.shows([x, 1.0, 0.0], [lux; 3]));
    let ranged = lit(json!({"type": "point", "intensity": 80, "range": 4}));
    [(2.0, 7.5), (4.0, 0.0)].into_iter().for_each(|(x, lux)| ranged.shows([x, 1.0, 0.0], [lux; 3]));
    let spot = lit(json!({"type": "spot", "intensity": 80, "spot": {"innerConeAngle": 0.5, "outerConeAngle": 0.7}}));
    [(1.0, 16.0), (2.0, 0.0)].into_iter().for_each(|(x, lux)| spot.shows([x, 1.0, 0.0], [lux; 3]));
}

#[test]
fn threads_change_nothing() {
    let project = Project::new();
    for name in ["shot.glb", "lights.gltf"] {
        project.write(name, std::fs::read(repository_file(&format!("assets-src/flood/{name}"))).unwrap());
    }
    let baked = |jobs: u32| {
        project.line(&format!("bake-ramps shot.glb lights.gltf -o out.exr --preview fit.png -j {jobs}")).succeeds();
        [project.read("out.exr"), project.read("fit.png")]
    };
    assert!(baked(1) == baked(3));
}

#[test]
fn bad_sources_are_explained() {
    let project = scene(&[FLOOR, [[-8.0, 3.0, -2.0], [8.0, 4.0, 2.0]]], |it| it, sun(), [0.0; 3]);
    let fails = |arguments: &str, words: &[&str]| {
        drop(project.line(&format!("bake-ramps {arguments} -o out.png")).fails(2, words))
    };
    fails("set.obj", &["set.obj", "no lights"]);
    fails("lights.gltf", &["lights.gltf", "--from"]);
    fails("set.obj lights.gltf", &["no light reaches", "--ambient"]);
    fails("set.obj lights.gltf --height-range 3.2,3.8", &["inside the set"]);
    fails(&format!("set.obj {} --texels 2048", "lights.gltf ".repeat(60)), &["60 lights", "lower --texels"]);
    fails("set.obj lights.gltf --height-range 0,1e300", &["--height-range", "within"]);
    fails("set.obj lights.gltf --from 1e300,0 --to 1e300,1 --width 1", &["`from`", "from the origin"]);
    fails("set.obj lights.gltf --scale 1e7", &["too large", "--scale"]);
    fails("in.toml set.obj", &["in.toml", "alone"]);
    fails("in.toml --height-range 0,1", &["--height-range is for fitting"]);
    for (ramp, cause) in [
        ("along = [{at = 1, colour = '#ffffff'}]", "did you mean `color`"),
        ("along = [{at = 1, color = 'red'}]", "not a colour"),
        ("along = [{at = 1}, {at = 0}]", "rising order"),
        ("across = [{at = 1, intensity = nan}]", "`intensity`"),
    ] {
        project.write("in.toml", format!("{LINE}{ramp}"));
        fails("in.toml", &["in.toml:4:", cause]);
    }
    project.write("in.toml", LINE.replace("-10", "0"));
    fails("in.toml", &["in.toml:1:", "0 m long"]);
}
