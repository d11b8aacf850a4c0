//! Switch distances, the pages that follow from them, and chains of levels of detail.

use glam::Vec3;
use serde_json::{Value, json};

use super::shapes::{bake, panelled_block};
use crate::support::buildings::{TestBuilding, Viewer};
use crate::support::{Project, repository_file};

/// The default of `--pixel-error`.
const DEFAULT_PIXEL_ERROR: f64 = 2.0;
/// The focal length of the default screen, 1080 pixels high over 60 degrees.
const DEFAULT_FOCAL_LENGTH_PIXELS: f64 = 935.3;

fn number(report: &Value, field: &str) -> f64 {
    report[field].as_f64().unwrap()
}

/// A project with one of the sample houses, and the options that choose it.
fn sample_house() -> (Project, String) {
    let project = Project::new();
    project.write("street.glb", std::fs::read(repository_file("assets-src/district/district.glb")).unwrap());
    let others = [1, 2, 3, 5, 6, 7, 8].map(|house| format!("--ignore house_{house}")).join(" ");
    (project, format!("bake-impostor street.glb -o far.glb --report far.json --scene {others}"))
}

#[test]
fn a_spire_that_the_artists_proxy_leaves_out_sets_the_switch_distance() {
    let project = Project::new();
    let mut source = panelled_block();
    project.write("proxy.glb", panelled_block().finish());
    source.add_box([-0.2, 10.0, -0.2], [0.2, 16.0, 0.2], [0.5; 3]);
    project.write("church.glb", source.finish());
    project.line("bake-impostor church.glb --proxy proxy.glb -o far.glb --report far.json").succeeds();
    let church = &project.json("far.json")["buildings"][0];
    assert!((5.0..6.1).contains(&number(church, "outline_error_m")), "{church}");
    let pixels = number(church, "outline_error_m") / number(church, "switch_distance_m") * DEFAULT_FOCAL_LENGTH_PIXELS;
    assert!((DEFAULT_PIXEL_ERROR * 0.98..=DEFAULT_PIXEL_ERROR).contains(&pixels), "{pixels}");
}

#[test]
fn an_octahedral_impostor_with_fewer_pictures_switches_further_away() {
    let distance = |frames: usize| {
        let mut source = TestBuilding::default();
        source.add_box([-4.0, 0.0, -0.5], [4.0, 1.0, 0.5], [0.5; 3]);
        source.add_box([-0.5, 0.0, -4.0], [0.5, 6.0, -3.0], [0.5; 3]);
        let (_, report) = bake(source, &format!("--octahedral hemisphere --frames {frames}"));
        assert!(number(&report, "outline_error_m") > 0.0);
        number(&report, "switch_distance_m")
    };
    assert!(distance(4) > distance(8) * 1.2);
}

#[test]
fn a_nearer_switch_costs_more_triangles_and_texels() {
    let (project, line) = sample_house();
    let cost_at = |distance: f64| {
        project.line(&format!("{line} --distance {distance}")).succeeds();
        let report = project.json("far.json");
        let house = &report["buildings"][0];
        assert!(number(house, "switch_distance_m") <= distance * 1.0001, "{house}");
        (number(house, "triangles"), number(&report["atlas"], "texels"))
    };
    let [near, far] = [150.0, 900.0].map(cost_at);
    assert!(near.0 > far.0 && near.1 > far.1 * 4.0, "{near:?} {far:?}");
}

#[test]
fn a_page_is_as_large_as_the_switch_distance_needs_whatever_the_most_allowed() {
    let (project, line) = sample_house();
    let files = ["", "--atlas 8192"].map(|options| {
        project.line(&format!("{line} {options}")).succeeds();
        project.read("far.glb")
    });
    assert!(files[0] == files[1]);
    let report = project.json("far.json");
    let house = &report["buildings"][0];
    let texel_pixels = number(house, "texel_m") / number(house, "switch_distance_m") * DEFAULT_FOCAL_LENGTH_PIXELS;
    assert!((0.4..=1.0).contains(&texel_pixels), "{texel_pixels}");
    assert!(number(&report["atlas"], "texels") <= 384.0 * 384.0 && number(&report["atlas"], "fill") > 0.75);
}

#[test]
fn maps_that_are_constant_become_factors_or_one_block() {
    let mut source = TestBuilding::default();
    let pbr = json!({"baseColorFactor": [0.2, 0.4, 0.6, 1], "roughnessFactor": 0.4, "metallicFactor": 0});
    let material = json!({"pbrMetallicRoughness": pbr, "emissiveFactor": [1, 0.5, 0]});
    source.add_box_of([0.0; 3], [3.0, 4.0, 5.0], material);
    let (viewer, _) = bake(source, "");
    let names = Vec::from_iter(viewer.file.images().map(|image| image.name().unwrap().rsplit('_').next().unwrap()));
    assert_eq!(names, ["color", "normal"]);
    let hit = viewer.assert_colour([1.0, 2.0, 5.0], Vec3::Z, [124, 170, 203]);
    assert!(hit.emission == [255, 188, 0] && (hit.roughness - 0.4).abs() < 0.01 && hit.normal.z > 0.9999, "{hit:?}");

    let (viewer, _) = bake(panelled_block(), "");
    assert!(viewer.file.images().all(|image| !image.name().unwrap().ends_with("orm")));
}

#[test]
fn a_chain_has_a_node_for_each_level_on_one_page_with_rising_distances() {
    let (project, line) = sample_house();
    project.line(&format!("{line} --triangles 900,150,24 --preview far.png")).succeeds();
    let report = project.json("far.json");
    let lods = report["buildings"][0]["lods"].as_array().unwrap();
    let viewer = Viewer::open(&project.read("far.glb"));
    let parent = viewer.file.default_scene().unwrap().nodes().next().unwrap();
    assert!(parent.name() == Some("house_4") && parent.mesh().is_none() && parent.children().len() == 3);
    for (((level, node), lod), max_triangles) in (1..).zip(parent.children()).zip(lods).zip([900, 150, 24]) {
        let name = format!("house_4_LOD{level}");
        let triangles = viewer.triangles.iter().filter(|triangle| triangle.node == name).count();
        assert!(
            lod["node"] == name
                && lod["triangles"] == triangles
                && (max_triangles / 2..=max_triangles).contains(&triangles)
        );
        let extras: Value = serde_json::from_str(node.extras().as_ref().unwrap().get()).unwrap();
        assert!((number(&extras, "switch_distance_m") / number(lod, "switch_distance_m") - 1.0).abs() < 1e-5);
    }
    assert!(lods.is_sorted_by(|a, b| number(a, "switch_distance_m") < number(b, "switch_distance_m")));
    assert!(number(&lods[2], "texel_m") > number(&lods[0], "texel_m") * 2.0);
    assert_eq!(report["atlas"]["pages"].as_array().unwrap().len(), 1);
    assert!(image::load_from_memory(&project.read("far.png")).unwrap().height() > 3 * 400);
}

#[test]
fn a_chain_out_of_order_is_refused() {
    let project = Project::new();
    project.write("house.glb", panelled_block().finish());
    for (options, cause) in [
        ("--triangles 60,300", "must fall"),
        ("--distance 200,200", "must rise"),
        ("--triangles 300,60 --distance 10,20,30", "as many of each"),
        ("--distance 1,2,3,4,5,6,7,8,9", "at most 8"),
    ] {
        project.line(&format!("bake-impostor house.glb -o far.glb {options}")).fails(2, &[cause]);
    }
}

#[test]
fn a_distance_and_a_texel_size_hold_for_the_largest_copy() {
    let mut source = TestBuilding::default();
    let material = source.add_colour_material([0.5; 3]);
    let mesh = source.add_box_mesh([0.0; 3], [4.0; 3], [material; 6]);
    source.add_root(json!({"name": "small", "mesh": mesh}));
    source.add_root(json!({"name": "large", "mesh": mesh, "scale": [3, 3, 3], "translation": [50, 0, 0]}));
    let project = Project::new();
    project.write("pair.glb", source.finish());
    for (options, field, most) in
        [("--distance 100", "switch_distance_m", 100.01), ("--texel-size 0.05", "texel_m", 0.0501)]
    {
        project.line(&format!("bake-impostor pair.glb --scene -o far.glb --report far.json {options}")).succeeds();
        let large = &project.json("far.json")["buildings"][1];
        assert!(large["copy_of"] == "small" && number(large, field) <= most, "{large}");
    }
}

#[test]
fn a_gltf_in_centimetres_is_pointed_out_and_so_is_a_scale_that_cannot_mend_it() {
    let project = crate::support::Project::new();
    crate::support::kit::prop(&project, "tower.glb", [900.0, 3000.0, 900.0]);
    let said = project.line("bake-impostor tower.glb --scale 0.01 -o far.glb").succeeds().stderr;
    assert!(
        said.contains("m across, so its impostor may never show") && said.contains("--scale change nothing"),
        "{said}"
    );
}
