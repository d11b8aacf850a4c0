//! Plans and terrains in each format, as people save them.

use glam::{DVec2, Vec3};
use serde_json::json;

use crate::support::city::*;
use crate::support::gltf_file::GltfFile;
use crate::support::ground::Ground;
use crate::support::{Project, saved_forms};

#[test]
fn geojson_is_read_however_an_editor_saves_it() {
    let city = City::new(&crossroads(json!({"width": 8, "lanes_forward": 1})));
    let loose = crossroads(json!({"width": "8", "lanes_forward": 1.0, "kind": "Street", "parking": null, "level": ""}));
    for bytes in saved_forms(&plan(&loose).replace("},{", "},\n{")) {
        city.project.write("saved.GeoJSON", bytes);
        city.project.line("bake-streets saved.GeoJSON -o other.geojson").succeeds();
        assert_eq!(city.project.json("other.geojson"), city.layout);
    }
}

#[test]
fn degrees_and_web_mercator_become_true_metres_and_a_projected_plan_keeps_its_own() {
    let cases = [
        (json!(null), json!([[24.999, 60], [25.001, 60]]), 111.6, 0.0),
        (json!("urn:ogc:def:crs:OGC:1.3:CRS84"), json!([[179.999, 60], [-179.999, 60]]), 111.6, 0.0),
        (json!("EPSG:3857"), json!([[2_782_876.0, 8_399_738], [2_783_098.6, 8_399_738]]), 111.6, 0.0),
        (json!("urn:ogc:def:crs:EPSG::32635"), json!([[385_000, 6_672_000], [385_100, 6_672_000]]), 100.0, 385_050.0),
    ];
    for (crs, line, length_m, middle_m) in cases {
        let project = Project::new();
        let document = json!({"type": "FeatureCollection", "crs": {"properties": {"name": crs}}, "features": [street("a", line, json!({}))]});
        project.write("plan.json", document.to_string());
        let city = City::bake(project, "plan.json");
        let line: Vec<DVec2> = list(&city.all("centre_line")[0]["geometry"]["coordinates"]).map(place).collect();
        assert!(
            (line[1].x - line[0].x - length_m).abs() < 0.1 && (line[0].x.midpoint(line[1].x) - middle_m).abs() < 0.1,
            "{crs}: {line:?}"
        );
        city.assert_tiles("");
    }
}

#[test]
fn svg_gives_streets_by_strokes_and_polygons_by_fills_layers_and_data() {
    let project = Project::new();
    let svg = r##"<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"
        width="200mm" height="100mm" viewBox="0 0 200 100"><style>.road { fill: none; stroke: #000 }</style>
      <rect width="200" height="100" fill="white"/>
      <g transform="translate(10 0) scale(2)" data-sidewalk="4"><path id="high" class="road" stroke-width="4" d="M0 25 H90"/></g>
      <path class="road" d="M100 50 C100 20 120 10 160 10" data-name="Hill Road" data-lanes-backward="0"/>
      <path class="road" d="M0 0 L200 100" style="display:none"/>
      <circle cx="50" cy="80" r="12" fill="#3a3"/>
      <g inkscape:label="Districts"><rect x="0" y="0" width="90" height="100" fill="none" stroke="red" data-name="west"/></g>
    </svg>"##;
    project.write("plan.svg", svg);
    let city = City::bake(project, "plan.svg --scale 1.5");
    assert_eq!((city.paved_across(70.0, [-100.0, -50.0]), text(&city.at(70.0, -84.9)["kind"])), (12.0, "sidewalk"));
    assert_eq!(
        (text(&city.nodes("junction")[0]["id"]), &city.at(70.0, -75.0)["district"]),
        ("Hill Road+high", &json!("west"))
    );
    assert_eq!(city.all("centre_line").len(), 3);
    assert!(contains(city.all("park")[0], DVec2::new(75.0, -137.0)));
}

#[test]
fn a_models_lines_boxes_and_empties_are_a_plan() {
    let mut file = GltfFile::default();
    let mut add = |name: &str, extras, points: &[[f32; 3]], mode: u32, at: [f32; 3]| {
        let positions = file.positions(&points.iter().copied().map(Vec3::from).collect::<Vec<_>>());
        let mesh = file.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}, "mode": mode}]}));
        file.push("nodes", json!({"name": name, "mesh": mesh, "extras": extras, "translation": at}))
    };
    // Loose edges, out of order.
    let edges = [[0.0, 2.0, 0.0], [80.0, 4.0, 0.0], [-80.0, 0.0, 0.0], [0.0, 2.0, 0.0]];
    let roof =
        [[0.0, 9.0, 0.0], [0.0, 9.0, 10.0], [10.0, 9.0, 0.0], [0.0, 0.0, 0.0], [10.0, 0.0, 0.0], [0.0, 9.0, 0.0]];
    let mut roots = vec![
        add("high", json!({"width": 10}), &edges, 1, [0.0; 3]),
        add("mill", json!({}), &[[0.0, 2.0, 0.0], [0.0, 2.0, -80.0]], 3, [0.0; 3]),
        add("tower", json!({"kind": "building"}), &roof, 4, [30.0, 3.0, 20.0]),
        add("scenery", json!({}), &roof, 4, [0.0; 3]),
    ];
    roots.push(file.push("nodes", json!({"name": "lights", "extras": {"kind": "junction", "control": "signals"}})));
    let project = Project::new();
    project.write("plan.glb", file.finish(&roots));
    let city = City::bake(project, "plan.glb");
    assert_eq!(
        (&city.nodes("junction")[0]["control"], &city.at(0.0, 50.0)["id"]),
        (&json!("signals"), &json!("mill@high"))
    );
    assert_eq!(
        city.all("building")[0]["properties"],
        json!({"kind": "building", "id": "tower", "elevation": 3.0, "height": 9.0})
    );
    assert!((Ground::of(&city, "").height(40.0, 4.9) - 3.0).abs() < 0.05);
}

#[test]
fn a_painted_map_gives_its_streets_at_their_widths_and_its_parks() {
    let paint = |x: u32, y: u32| {
        let at = DVec2::new(f64::from(x), f64::from(y)) + 0.5;
        let strokes = [([[0, 100], [300, 100]], 6.0), ([[110, 20], [190, 180]], 4.0)];
        let cover = |(ends, radius): &([[i32; 2]; 2], f64)| {
            radius + 0.5 - distance(ends.map(|end| glam::IVec2::from(end).as_dvec2()), at)
        };
        let ink = strokes.iter().map(cover).fold(0.0, f64::max).min(1.0);
        let ground = if (20..90).contains(&x) && (20..96).contains(&y) { [60.0, 170.0, 70.0] } else { [250.0; 3] };
        image::Rgb(ground.map(|channel: f64| (channel * (1.0 - ink)) as u8))
    };
    let project = Project::new();
    image::RgbImage::from_fn(300, 200, paint).save(project.path("plan.png")).unwrap();
    let city = City::bake(project, "plan.png");
    assert_eq!(["junction", "exit", "dead_end"].map(|form| city.nodes(form).len()), [1, 2, 2]);
    let junction = city.all("node").into_iter().find(|node| node["properties"]["form"] == "junction").unwrap();
    assert!(place(&junction["geometry"]["coordinates"]).distance(DVec2::new(150.0, -100.0)) < 1.5);
    assert!((city.paved_across(250.0, [-120.0, -80.0]) - 12.0).abs() <= 0.5);
    assert_eq!((city.all("park").len(), &city.layout["bbox"]), (1, &json!([0.0, -200.0, 300.0, 0.0])));
}

#[test]
fn a_terrain_may_be_a_mesh() {
    let project = Project::new();
    project.write("land.obj", "v -200 0 -200\nv -200 0 200\nv 200 20 200\nv 200 20 -200\nf 1 2 3 4\n");
    let ground = Ground::of(&City::with(project, &crossroads(json!({})), "--terrain land.obj"), "");
    assert!((ground.height(60.0, 60.0) - 13.0).abs() < 0.05 && (ground.height(-40.0, 4.5) - 8.0).abs() < 0.05);
}
