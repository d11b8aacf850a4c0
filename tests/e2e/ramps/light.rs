//! bake-ramps, read back as a shader would: through the mapping that is stored in the image.

use std::convert::identity;
use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Cursor;

use glam::{DQuat, DVec3, DVec4};
use serde_json::{Value, json};

use crate::support::{Project, repository_file};

/// The quaternion that points a light straight down.
const DOWN: [f32; 4] = [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
const FLOOR: Cuboid = [[-8.0, -0.1, -2.0], [8.0, 0.0, 2.0]];
const MAPPING_KEYS: &str = "from = [0, 0]\nto = [0, -10]\nwidth = 4\n";

/// The minimum and maximum corners of a box.
type Cuboid = [[f64; 3]; 2];

struct Baked {
    texels: image::RgbImage,
    header: Value,
    report: Value,
}

#[track_caller]
fn bake(project: &Project, arguments: &str) -> Baked {
    project.line(&format!("bake-ramps {arguments} -o out.png --report report.json")).succeeds();
    let reader = png::Decoder::new(Cursor::new(project.read("out.png"))).read_info().unwrap();
    let chunks = &reader.info().uncompressed_latin1_text;
    let chunk = chunks.iter().find(|chunk| chunk.keyword == "bakehouse.ramps").unwrap();
    let texels = image::open(project.path("out.png")).unwrap().to_rgb8();
    Baked { texels, header: serde_json::from_str(&chunk.text).unwrap(), report: project.json("report.json") }
}

impl Baked {
    /// The texture gives this light at a point of the world, to within the precision of 8 bits.
    #[track_caller]
    fn assert_light(&self, point: impl Into<DVec3>, light: [f64; 3]) {
        let point = point.into().extend(1.0);
        let texel_index = |key: &str, side: u32| {
            let matrix_row: [f64; 4] = serde_json::from_value(self.header[key].clone()).unwrap();
            (DVec4::from(matrix_row).dot(point) * f64::from(side)) as u32
        };
        let x = texel_index("u", self.texels.width());
        let y = texel_index("v", self.texels.height());
        let found = DVec3::from(self.texels[(x, y)].0.map(srgb_to_linear)) * self.header["white"].as_f64().unwrap();
        assert!(found.abs_diff_eq(light.into(), 0.03 * found.max_element() + 1e-3), "{found} at {point}");
    }
}

fn srgb_to_linear(byte: u8) -> f64 {
    let value = f64::from(byte) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// A project with boxes in `set.obj`, and one light that points down in `lights.gltf`. The boxes are moved by
/// `transform`, and named `box0`, `box1` and so on. The light is named `lamp`.
fn scene(boxes: &[Cuboid], transform: impl Fn(DVec3) -> DVec3, light: Value, light_position: [f64; 3]) -> Project {
    let project = Project::new();
    let mut obj = String::new();
    for (index, ends) in boxes.iter().enumerate() {
        obj += &format!("o box{index}\n");
        for corner in 0..8 {
            let DVec3 { x, y, z } = transform([0, 1, 2].map(|axis| ends[corner >> axis & 1][axis]).into());
            obj += &format!("v {x} {y} {z}\n");
        }
        obj += "f -7 -5 -1 -3\nf -8 -4 -2 -6\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -6 -5 -7\nf -4 -3 -1 -2\n";
    }
    project.write("set.obj", obj);

    let node = json!({
        "name": "lamp",
        "translation": light_position,
        "rotation": DOWN,
        "extensions": {"KHR_lights_punctual": {"light": 0}},
    });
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
    project.write("in.toml", format!("{MAPPING_KEYS}{along}\nacross = [{{at = 1}}, {{at = 1, intensity = 0.5}}]"));
    let baked = bake(&project, "in.toml --table-output out.json --preview preview.png");
    baked.assert_light([0.0, 0.0, -1.0], [1.0, 0.216, 0.0]);
    baked.assert_light([-1.5, 5.0, -4.0], [0.5, 0.108, 1.0]);
    baked.assert_light([1.5, 0.0, -9.0], [0.0, 0.0, 1.0]);

    project.line("bake-ramps in.toml -o out.exr").succeeds();
    let table = project.json("out.json");
    let floats = image::open(project.path("out.exr")).unwrap().to_rgb32f();
    for (x, y, texel) in floats.enumerate_pixels() {
        let blue = |ramp: &str, index: u32| table[ramp][index as usize][2].as_f64().unwrap();
        assert!((blue("along", x) * blue("across", y) - f64::from(texel[2])).abs() < 1e-6);
    }
    assert!(String::from_utf8_lossy(&project.read("out.exr")).contains(&baked.header.to_string()));
    let clamped = bake(&project, "in.toml --white 1");
    clamped.assert_light([0.0, 0.0, -9.0], [0.0, 0.0, 1.0]);
    assert!(clamped.report["warnings"].to_string().contains("clamped"));
}

#[test]
fn shadows_that_are_a_product_are_fitted_exactly_in_a_turned_and_distant_set() {
    let bridge = [[2.0, 3.0, -2.0], [4.0, 3.5, 2.0]];
    let awning = [[-8.0, 4.0, 1.0], [8.0, 4.5, 2.0]];
    let transform = |point| DQuat::from_rotation_y(30f64.to_radians()) * point + DVec3::new(900.0, 50.0, -300.0);
    let baked =
        bake(&scene(&[FLOOR, bridge, awning], transform, sun(), [0.0; 3]), "set.obj lights.gltf --height-range 50,52");
    baked.assert_light(transform(DVec3::new(-3.0, 1.0, -1.5)), [100.0, 50.0, 0.0]);
    baked.assert_light(transform(DVec3::new(3.0, 1.0, -1.5)), [0.0; 3]);
    baked.assert_light(transform(DVec3::new(-3.0, 1.0, 1.5)), [0.0; 3]);
    let figure = |name: &str| baked.report["fit"][name].as_f64().unwrap();
    assert!(figure("rms_steps") < 0.1 && figure("flat_rms_steps") > 80.0, "{}", baked.report);
}

#[test]
fn the_inside_of_a_wall_or_pillar_darkens_nothing_and_a_lone_shadow_is_reported() {
    let wall = [[-8.0, -0.1, 1.5], [8.0, 3.0, 2.0]];
    let pillar = [[0.0, -1.5, -1.0], [1.0, 3.0, 0.0]];
    let baked = bake(&scene(&[FLOOR, wall, pillar], identity, sun(), [0.0; 3]), "set.obj lights.gltf --ambient 0,0,20");
    for point in [[0.5, 0.0, -0.5], [0.5, 0.0, 1.0], [4.0, 0.0, 1.9]] {
        baked.assert_light(point, [100.0, 50.0, 20.0]);
    }
    assert!(baked.report["fit"]["worst_steps"].as_f64().unwrap() < 0.1);

    // Half the rays from inside this wall meet the front of another solid first.
    let ends = [-8.0, 7.5].map(|x| [[x, -0.1, -2.0], [x + 0.5, 3.0, 2.0]]);
    let room = bake(&scene(&[FLOOR, wall, ends[0], ends[1]], identity, sun(), [0.0; 3]), "set.obj lights.gltf");
    room.assert_light([0.0, 0.0, 1.9], [100.0, 50.0, 0.0]);

    let roof = [[0.0, 3.0, -1.0], [1.0, 3.5, 0.0]];
    let shaded = bake(&scene(&[FLOOR, roof], identity, sun(), [0.0; 3]), "set.obj lights.gltf");
    assert!(shaded.report["fit"]["worst_steps"].as_f64().unwrap() > 150.0);
}

#[test]
fn ignoring_a_roof_lets_the_sun_in() {
    let roof = [[0.0, 3.0, -2.0], [8.0, 3.5, 2.0]];
    let project = scene(&[FLOOR, roof], identity, sun(), [0.0; 3]);
    let under_roof = [4.0, 1.0, 0.0];
    let sunlight = [100.0, 50.0, 0.0];

    let roofed = bake(&project, "set.obj lights.gltf");
    roofed.assert_light([-4.0, 1.0, 0.0], sunlight);
    roofed.assert_light(under_roof, [0.0; 3]);
    for selection in ["--ignore box1", "--nodes box0 --nodes lamp"] {
        bake(&project, &format!("set.obj lights.gltf {selection}")).assert_light(under_roof, sunlight);
    }
}

#[test]
fn choosing_nodes_chooses_lights_too() {
    let project = scene(&[FLOOR], identity, sun(), [0.0; 3]);
    for selection in ["--ignore lamp", "--nodes box0"] {
        let line = format!("bake-ramps set.obj lights.gltf -o out.png {selection}");
        project.line(&line).fails(2, &["no lights", "--nodes and --ignore"]);
    }
}

#[test]
fn lamps_fall_off_with_distance_range_and_cone() {
    let strip = "lights.gltf --from -8,0 --to 8,0 --width 0.01 --height-range 1,1 --texels 2048x1";
    let bake_lamp = |light| bake(&scene(&[], identity, light, [0.0, 3.0, 0.0]), strip);
    let point = bake_lamp(json!({"type": "point", "intensity": 80}));
    for (x, lux) in [(0.0, 20.0), (2.0, 10.0), (-4.0, 4.0)] {
        point.assert_light([x, 1.0, 0.0], [lux; 3]);
    }

    let ranged = bake_lamp(json!({"type": "point", "intensity": 80, "range": 4}));
    for (x, lux) in [(2.0, 7.5), (4.0, 0.0)] {
        ranged.assert_light([x, 1.0, 0.0], [lux; 3]);
    }

    let spot =
        bake_lamp(json!({"type": "spot", "intensity": 80, "spot": {"innerConeAngle": 0.5, "outerConeAngle": 0.7}}));
    for (x, lux) in [(1.0, 16.0), (2.0, 0.0)] {
        spot.assert_light([x, 1.0, 0.0], [lux; 3]);
    }
}

#[test]
fn threads_change_nothing() {
    let project = Project::new();
    for name in ["shot.glb", "lights.gltf"] {
        project.write(name, std::fs::read(repository_file(&format!("assets-src/flood/{name}"))).unwrap());
    }
    let bake_with = |jobs: u32| {
        project.line(&format!("bake-ramps shot.glb lights.gltf -o out.exr --preview fit.png -j {jobs}")).succeeds();
        [project.read("out.exr"), project.read("fit.png")]
    };
    assert!(bake_with(1) == bake_with(3));
}

#[test]
fn bad_sources_are_explained() {
    let project = scene(&[FLOOR, [[-8.0, 3.0, -2.0], [8.0, 4.0, 2.0]]], identity, sun(), [0.0; 3]);
    let fails = |arguments: &str, words: &[&str]| {
        project.line(&format!("bake-ramps {arguments} -o out.png")).fails(2, words);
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
    fails("in.toml --ignore roof", &["--ignore is for fitting"]);
    for (ramp, cause) in [
        ("along = [{at = 1, colour = '#ffffff'}]", "did you mean `color`"),
        ("along = [{at = 1, color = 'red'}]", "not a colour"),
        ("along = [{at = 1}, {at = 0}]", "rising order"),
        ("across = [{at = 1, intensity = nan}]", "`intensity`"),
    ] {
        project.write("in.toml", format!("{MAPPING_KEYS}{ramp}"));
        fails("in.toml", &["in.toml:4:", cause]);
    }
    project.write("in.toml", MAPPING_KEYS.replace("-10", "0"));
    fails("in.toml", &["in.toml:1:", "0 m long"]);
}
