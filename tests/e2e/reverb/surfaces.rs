//! What surfaces do to the decay, the parameters that come of it, and ambient sounds.

use serde_json::json;

use super::{bake, bake_in, eyring_s, number};
use crate::support::Project;
use crate::support::levels::{Level, floor};
use crate::support::spaces::unturned;

const SIZE: [f64; 3] = [10.0, 5.0, 8.0];

fn room() -> Level {
    let mut level = Level::default();
    level.add_room("wall", [-5.0, 0.0, -4.0], [5.0, 5.0, 4.0])[2].name = "floor".into();
    level
}

fn with_surfaces(level: &Level, text: &str) -> super::Baked {
    let project = Project::new();
    project.write("surfaces.toml", text);
    image::RgbImage::from_pixel(2, 2, [255, 0, 0].into()).save(project.path("paint.png")).unwrap();
    bake_in(project, level, "--surfaces surfaces.toml --absorption 0.1")
}

#[test]
fn each_band_follows_its_own_absorption_and_the_air() {
    let baked =
        with_surfaces(&room(), "default = 'felt'\n[surface.felt]\nabsorption = [0.05, 0.15, 0.3]\nwwise = 'Felt'");
    let zone = baked.zone_at([0.0, 1.0, 0.0]);
    for (band, (absorption, air_db)) in [(0.05, 0.0013), (0.15, 0.0047), (0.3, 0.0297)].into_iter().enumerate() {
        assert!((number(&zone["rt60_s"][band]) / eyring_s(SIZE, absorption, air_db) - 1.0).abs() < 0.08, "{zone}");
    }

    // In a diffuse field, the energy after the first reflection is 16 pi (1 - a)² / (a S) times that of the direct sound
    // at 1 m. Beside the source it is a little more.
    let i3dl2 = &zone["i3dl2"];
    let energy = 10f64.powf((number(&i3dl2["room_mb"]) + number(&i3dl2["reverb_mb"])) / 1000.0);
    let diffuse = 16.0 * std::f64::consts::PI * 0.85 * 0.85 / (0.15 * 340.0);
    assert!((1.0..1.4).contains(&(energy / diffuse)), "{i3dl2}");
    assert_eq!(i3dl2["decay_time_s"], zone["rt60_s"][1]);
    assert!(
        (0.4..0.55).contains(&number(&i3dl2["decay_hf_ratio"])) && number(&i3dl2["room_hf_mb"]) < -200.0,
        "{i3dl2}"
    );
    assert!(
        (0.008..0.025).contains(&number(&i3dl2["reflections_delay_s"])) && i3dl2["diffusion_percent"] == 100.0,
        "{i3dl2}"
    );
}

#[test]
fn a_carpet_counts_the_same_by_its_material_its_paint_or_its_slope() {
    let mut level = room();
    level.parts[2].material = json!({"name": "M_Rug"});
    let time_s = |entry: &str| {
        let text = format!("default = 'plaster'\n{entry}\n[surface]\nplaster = {{}}\nrug = {{ absorption = 0.7 }}");
        number(&with_surfaces(&level, &text).zone_at([0.0, 1.0, 0.0])["rt60_s"][1])
    };
    let by_material = time_s("[materials]\n'M_Rug' = 'rug'");
    assert_eq!(
        time_s("[[weights]]\nimage = 'paint.png'\nrect = [-9, -9, 9, 9]\nnodes = ['floor']\nr = 'rug'"),
        by_material
    );
    assert_eq!(time_s("[[cover]]\nsurface = 'rug'\nslope = [0, 10]"), by_material);
    assert!(by_material < 0.5 * time_s(""));
}

#[test]
fn mirrors_with_one_dead_wall_ring_longer_than_rough_walls() {
    let time_s = |scattering: f64| {
        let text = format!(
            "default = 'a'\n[[cover]]\nsurface = 'b'\nnodes = ['floor']\n[surface]\na.scattering = {scattering}\nb.absorption = 0.9"
        );
        number(&with_surfaces(&room(), &text).zone_at([0.0, 1.0, 0.0])["rt60_s"][1])
    };
    assert!(time_s(0.0) > 1.5 * time_s(1.0));
}

#[test]
fn sound_passes_holes_and_fences_but_not_glass() {
    let mut level = room();
    level.parts[3].name = "ceiling".into();
    let hole = with_surfaces(&level, "default = 'a'\n[[cover]]\nsurface = 'hole'\nnodes = ['ceiling']");
    assert_eq!(hole.count("room"), 0);
    for (mode, alpha, rooms) in [("MASK", 0.1, 0), ("MASK", 1.0, 1), ("BLEND", 0.1, 1)] {
        level.parts[3].material =
            json!({"alphaMode": mode, "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, alpha]}});
        assert_eq!(bake(&level, "--rays 16").count("room"), rooms, "{mode} {alpha}");
    }
}

#[test]
fn ambient_sounds_lie_in_each_zone_at_each_way_in_and_along_a_river() {
    let mut level = floor(60.0, 60.0);
    level.add_room("hut", [-3.0, 0.0, -3.0], [3.0, 3.0, 3.0])[1].max.z = 2.0;
    level.add("river", [-60.0, 0.0, 20.0], [60.0, 0.02, 24.0]).material = json!({"name": "water"});
    let baked =
        with_surfaces(&level, "default = 'a'\nmaterial-names = true\n[surface]\na = {}\nwater.ambient = 'brook'");
    let places = |sound: &str| {
        Vec::from_iter(baked.list("ambient").iter().filter(|it| it["sound"] == sound).map(|it| unturned(&it["at"])))
    };
    assert!(matches!(places("room")[..], [at] if at.abs().max_element() < 3.0));
    assert!(
        matches!(places("outdoors")[..], [at] if (at.x - 3.0).abs() < 0.6 && at.z > 2.0),
        "{:?}",
        places("outdoors")
    );
    let brook = places("brook");
    assert!(brook.len() <= 13 && brook.iter().all(|at| (19.0..25.0).contains(&at.z)), "{brook:?}");
    assert!((-60..60).all(|x| brook.iter().any(|at| (at.x - f64::from(x)).abs() < 15.0)), "{brook:?}");
}

#[test]
fn a_wrong_coefficient_is_refused_at_its_place() {
    let project = Project::new();
    project.write("level.glb", room().glb());
    for (key, cause) in [
        ("absorption = 20", "from 0 to 1"),
        ("absorption = [0.1, 0.2]", "[low, mid, high]"),
        ("scattering = 'rough'", "`scattering`"),
        ("ambient = true", "`ambient`"),
    ] {
        project.write("surfaces.toml", format!("default = 'tile'\n[surface.tile]\n{key}"));
        project
            .line("bake-reverb level.glb --surfaces surfaces.toml -o reverb.json")
            .fails(2, &["surfaces.toml:2:", "`tile`", cause]);
    }
}
