//! Materials by district.

use serde_json::json;

use crate::support::city::*;
use crate::support::ground::Ground;
use crate::support::saved_forms;

#[test]
fn materials_change_at_junctions_and_never_in_mid_street() {
    let mut features = crossroads(json!({}));
    features.push(street("on", json!([[80, 0], [110, 0]]), json!({"width": 9})));
    features.push(rectangle("old", [25.0, -100.0, 75.0, 100.0], json!({"kind": "district", "name": "Old Town"})));
    let city = City::new(&features);
    city.project.write("style.toml", "[style.'old town']\nroad = 'setts'\nsidewalk = 'bricks'\n[style.old-twn]");
    let ground = Ground::of(&city, "--style style.toml");
    let along = |north: f64| [-30.0, 12.0, 50.0, 85.0].map(|east| ground.top(east, north).material.as_str());
    assert_eq!(along(1.0), ["road_asphalt", "road_setts", "road_setts", "road_setts"]);
    assert_eq!(along(5.5), ["sidewalk_paving", "sidewalk_bricks", "sidewalk_bricks", "sidewalk_bricks"]);
    assert!(text(&city.project.json("ground.json")["warnings"][0]).contains("did you mean `old town`"));
}

#[test]
fn a_texture_is_found_beside_the_style_however_that_is_saved() {
    let city = City::new(&crossroads(json!({})));
    crate::support::manual::picture(&city.project, "art/maps/cobbles.png", |x, _| [x as u8, 0, 0, 255]);
    for bytes in
        saved_forms("[material.cobbles]\ntexture = 'maps/cobbles.png'\nsize = 2\n[default]\nroad = 'cobbles'\n")
    {
        city.project.write("art/style.toml", bytes);
        let ground = Ground::of(&city, "--style art/style.toml");
        assert!(list(&ground.document["images"]).any(|image| image["name"] == "cobbles"));
        assert_eq!(ground.top(40.0, 1.0).surface, "cobbles");
        assert!((ground.top(40.0, 1.0).uv_step(glam::DVec2::X).length() - 0.5).abs() < 1e-3);
    }
}

#[test]
fn a_mistake_in_a_style_is_named_with_its_line() {
    let city = City::new(&crossroads(json!({})));
    let cases = [
        ("[default]\nroad = 'asfalt'", "did you mean `asphalt`"),
        ("[default]\nsidewlk = 'setts'", "sidewalk"),
        ("\n[material.a]\ncolour = 'red'", "not a colour"),
        ("\n[material.a]\ntexture = 'gone.png'", "gone.png"),
        ("[default]\nslices = [{ model = 'gone.glb' }]", "gone.glb"),
    ];
    for (style, cause) in cases {
        city.project.write("style.toml", style);
        city.project.line("bake-ground layout.geojson --style style.toml -o a.glb").fails(2, &["style.toml:2", cause]);
    }
}

#[test]
fn an_edit_gives_a_street_or_one_road_a_style_and_is_flagged_once_that_is_gone() {
    let city = City::new(&crossroads(json!({})));
    city.project.write("style.toml", "[style.old]\nroad = 'setts'");
    let edit = |id: &str, style: &str| format!("[[street]]\nid = '{id}'\nstyle = '{style}'\n");
    let edits = [edit("high", "Old"), edit("high@mill", "default"), edit("mil", "old")];
    city.project.write("edits.toml", edits.concat());
    let ground = Ground::of(&city, "--style style.toml --edits edits.toml");
    let materials =
        [[-40.0, 1.0], [40.0, 1.0], [1.0, 40.0]].map(|[east, north]| ground.top(east, north).material.as_str());
    assert_eq!(materials, ["road_setts", "road_asphalt", "road_asphalt"]);
    let flag = &city.project.json("ground.json")["problems"][0];
    assert!(text(&flag["id"]).contains("edits.toml:7") && text(&flag["message"]).contains("did you mean `mill`"));

    city.project.write("edits.toml", edit("high", "new"));
    city.project.line("bake-ground layout.geojson --edits edits.toml -o a.glb").fails(2, &["edits.toml:1", "`new`"]);
}
