//! An artist's changes to lots.

use glam::DVec2;
use serde_json::json;

use crate::support::city::*;
use crate::support::kit::*;
use crate::support::saved_forms;
use crate::support::scene::Scene;

fn edited(city: &City, edits: impl AsRef<[u8]>) -> Scene {
    city.project.write("edits.toml", edits);
    city.buildings("[[style]]\nname = 'red'\nmaterials = { brick = '#c03020' }\nweight = 0", "--edits edits.toml")
}

/// Where the front of the house at a place starts and ends.
fn front(scene: &Scene, east: f64) -> [f64; 2] {
    let corners = scene.building_at(east, 9.0).footprint();
    corners.iter().fold([f64::MAX, f64::MIN], |[west, east], corner| [west.min(corner.x), east.max(corner.x)])
}

#[test]
fn an_edit_changes_its_lot_and_no_other() {
    let city = City::new(&high_street());
    let before = edited(&city, "");
    let after = edited(&city, "[[lot]]\nat = [1, 0, -10]\nstyle = 'red'\nback = 'plain'\nfloors = 9\nroof = 'hipped'");
    let house = after.building_at(1.0, 10.0);
    assert_eq!(["style", "floors", "roof"].map(|key| &house.extras[key]), [&json!("red"), &json!(9), &json!("hipped")]);
    for wall in house.modules("wall") {
        assert_eq!(wall.materials.contains(&"brick_red".to_owned()), wall.facing().y < -0.9);
    }
    assert!(before.buildings().all(|it| it.id() == house.id() || it.extras == after.find(it.id()).extras));
    assert_eq!(after.statuses(), ["kept"]);
}

#[test]
fn lots_are_split_merged_removed_and_cut_by_an_alley() {
    let city = City::new(&high_street());
    let before = edited(&city, "");
    let [west, east] = front(&before, 1.0);
    let merge = format!("[[lot]]\nat = [1, -9]\nmerge = [[{}, -9]]\n", east + 1.0);
    let whole = [west, front(&before, east + 1.0)[1]];
    assert!(DVec2::from(front(&edited(&city, &merge), 1.0)).abs_diff_eq(whole.into(), 0.005));

    let thirds = edited(&city, format!("{merge}split = 3\n[[lot]]\nat = [{}, -9]\nfloors = 8", west + 0.5));
    assert!((front(&thirds, west + 0.5)[1] - west - (whole[1] - west) / 3.0).abs() < 0.01);
    assert_eq!(thirds.buildings().filter(|it| it.extras["floors"] == 8).count(), 1);

    let middle = DVec2::new(whole[0].midpoint(whole[1]), 9.0);
    let cut = edited(&city, format!("{merge}[[lot]]\nat = [{}, -9]\nalley = true\noverpass = true", middle.x));
    assert!(!cut.buildings().any(|it| it.covers(middle)));
    assert!(cut.building_at(middle.x, 10.5).id().ends_with("/overpass"));
    assert_eq!(
        edited(&city, "[[lot]]\nat = [1, -9]\nremove = true").buildings().count() + 1,
        before.buildings().count()
    );
}

#[test]
fn an_artists_model_faces_the_street_and_is_flagged_if_it_does_not_fit() {
    let city = City::new(&high_street());
    model(&city.project, "bank.glb", &[([100.0, 50.0, 0.0], [700.0, 1250.0, 400.0], "marble")]);
    let edit = "[[lot]]\nat = [1, 9]\nmodel = 'bank.glb'\nfacing = '+x'\nscale = ";
    let scene = edited(&city, format!("{edit}0.01"));
    let bank = scene.buildings().find(|it| it.extras["model"] == "bank.glb").unwrap();
    let norths: Vec<f64> = bank.all_triangles().flatten().map(|it| it.y.round()).collect();
    assert!(norths.iter().all(|north| [-8.0, -14.0].contains(north)) && bank.extras["height"] == 12.0);
    assert_eq!(scene.warnings.matches("warning").count(), 0);
    let warnings = edited(&city, format!("{edit}0.05")).warnings;
    assert!(warnings.contains("edits.toml") && warnings.contains("over the edge of its lot"), "{warnings}");
}

#[test]
fn an_edit_is_nudged_to_a_lot_nearby_and_flagged_where_there_is_none() {
    let edits = "[[lot]]\nat = [1, -6]\nfloors = 9\n\n[[lot]]\nat = [1, 0]\nfloors = 8\n\n\
        [[lot]]\nat = [30, -9]\nmerge = [[30, 9]]\nfloors = 7";
    let scene = edited(&City::new(&high_street()), edits);
    assert_eq!(scene.statuses(), ["nudged", "flagged", "flagged"]);
    assert_eq!(scene.report["edits"][0]["moved_m"], 2.0);
    assert_eq!(scene.buildings().filter(|it| number(&it.extras["floors"]) > 6.0).count(), 1);
    assert!(
        ["edits.toml:5", "no lot is within 3 m", "edits.toml:9", "does not touch"]
            .iter()
            .all(|it| scene.warnings.contains(it))
    );
}

#[test]
fn files_that_were_saved_on_windows_give_the_same_city() {
    let city = City::new(&high_street());
    prop(&city.project, "own/bank.glb", [5.0, 9.0, 6.0]);
    let edits = "[[lot]]\nat = [1, 9]\nstyle = 'Red'\n[[lot]]\nat = [1, -9]\nmodel = 'own/bank.glb'\n";
    let points = |scene: Scene| scene.buildings().flat_map(|it| it.all_triangles()).collect::<Vec<_>>();
    let clean = points(edited(&city, edits));
    for (kit, edits) in saved_forms(&city.project.text("kit.toml")).into_iter().zip(saved_forms(edits)) {
        city.project.write("kit.toml", kit);
        city.project.write("edits.toml", edits);
        assert!(
            points(Scene::bake(&city.project, "bake-buildings layout.geojson --kit kit.toml --edits edits.toml", "a"))
                == clean
        );
    }
}

#[test]
fn of_two_edits_in_one_lot_the_later_is_flagged_if_it_would_undo_the_earlier() {
    let city = City::new(&high_street());
    prop(&city.project, "bank.glb", [5.0, 9.0, 6.0]);
    let before = edited(&city, "");
    let beside = format!("[[lot]]\nat = [{}, -9]\nmerge = [[1, -9]]", front(&before, 1.0)[1] + 1.0);
    let same = "[[lot]]\nat = [1.1, -9]";
    for (first, second, status, lost) in [
        ("model = 'bank.glb'", format!("{same}\nremove = true"), "flagged", 0),
        ("model = 'bank.glb'", format!("{same}\nfloors = 2"), "flagged", 0),
        ("model = 'bank.glb'", format!("{same}\nsplit = 2"), "flagged", 0),
        ("model = 'bank.glb'", beside.clone(), "kept", 1),
        ("floors = 7", format!("{same}\nfloors = 1"), "flagged", 0),
        ("floors = 7", format!("{same}\nstyle = 'red'"), "kept", 0),
        ("floors = 7", format!("{beside}\nfloors = 1"), "flagged", 0),
        ("floors = 7", beside.clone(), "kept", 1),
        ("remove = true", format!("{same}\nremove = true"), "kept", 1),
        ("remove = true", format!("{same}\nfloors = 7"), "flagged", 1),
    ] {
        let scene = edited(&city, format!("[[lot]]\nat = [1, -9]\n{first}\n{second}"));
        assert_eq!(scene.statuses(), ["kept", status], "{first}, {second}");
        assert_eq!(scene.warnings.contains("undo what edits.toml:1"), status == "flagged");
        assert_eq!(scene.buildings().count() + lost, before.buildings().count(), "{first}, {second}");
        let is_kept = scene.buildings().any(|it| it.extras["floors"] == 7 || it.extras["model"].is_string());
        assert_eq!(is_kept, first != "remove = true", "{first}, {second}");
    }
}

#[test]
fn lots_merge_in_any_order_and_what_cannot_be_built_is_flagged() {
    let city = City::new(&high_street());
    let before = edited(&city, "");
    let second = front(&before, 1.0)[1] + 1.0;
    let third = front(&before, second)[1] + 1.0;
    let edits =
        format!("[[lot]]\nat = [1, -9]\nmerge = [[{third}, -9], [{second}, -9]]\n[[lot]]\nat = [1, 9]\nshop = true");
    let scene = edited(&city, edits);
    assert_eq!(scene.buildings().count() + 2, before.buildings().count());
    assert_eq!(scene.statuses(), ["kept", "flagged"]);
    assert_eq!(scene.report["edits"][1]["reason"], "style `plain` has no module for a shop");
}

#[test]
fn edits_are_refused_while_the_origin_would_move_with_the_plan() {
    let project = crate::support::Project::new();
    let high = crate::support::city::street("high", json!([[10, 50], [10.002, 50]]), json!({}));
    project.write("plan.geojson", json!({"type": "FeatureCollection", "features": [high]}).to_string());
    let city = City::bake(project, "plan.geojson");
    city.buildings("", "");
    city.rules("[[rule]]\nname = 'bins'\nmodel = 'bin.glb'\non = 'curb'\nspacing = 20");
    city.project.write("edits.toml", "[[lot]]\nat = [0, 9]\nfloors = 9\n[[remove]]\nat = [0, 4]");
    let lines = ["bake-buildings --kit=kit.toml", "bake-props --rules=props.toml"];
    let lines = lines.map(|start| format!("{start} layout.geojson --edits edits.toml -o edited.glb"));
    lines.iter().for_each(|line| _ = city.project.line(line).fails(2, &["--origin 10.001,50"]));
    let city = City::bake(city.project, "plan.geojson --origin 10.001,50");
    lines.iter().for_each(|line| _ = city.project.line(line).succeeds());
}
