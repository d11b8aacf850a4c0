//! Lots, and what stands on them.

use glam::DVec2;
use serde_json::json;

use super::assert_closed;
use crate::support::city::*;
use crate::support::kit::*;
use crate::support::scene::{Scene, corners};

#[test]
fn a_frontage_is_built_from_end_to_end_with_lots_of_many_sizes() {
    let scene = City::new(&high_street()).buildings("", "");
    let houses: Vec<&str> =
        (-599..600).map(|east| scene.building_at(f64::from(east) / 10.0 + 0.0113, 8.05).id()).collect();
    let mut widths: Vec<usize> = houses.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    assert!(widths.iter().all(|width| (48..200).contains(width)), "{widths:?}");
    widths.sort();
    widths.dedup();
    assert!(widths.len() > 6);
    assert_eq!((number(&scene.report["frontage_built"]), number(&scene.report["without_a_door"])), (1.0, 0.0));
}

#[test]
fn on_any_plan_buildings_are_closed_keep_apart_stay_on_their_blocks_and_stretch_little() {
    let more = "[[style]]\nname = 'plain'\nroofs = ['flat', 'pitched', 'hipped']\n\
        [[district]]\nfloors = [1, 2]\ngardens = 0.2\nalleys = 0.3";
    for seed in 0..12 {
        let city = City::new(&random_plan(seed, seed > 7));
        let scene = city.buildings(more, &format!("--seed {seed}"));
        assert!(number(&scene.report["max_stretch"]) < 1.1, "seed {seed}");
        for house in scene.buildings().step_by(3) {
            assert_closed(house, &format!("seed {seed}"));
            let corners = house.footprint();
            let near_corners = corners
                .array_windows()
                .map(|[from, to]| from.lerp(*to, 0.05) + (*to - *from).normalize().perp() * 0.02);
            for inside in near_corners.filter(|&at| house.covers(at)) {
                assert_eq!(city.at(inside.x, inside.y)["kind"], "block", "seed {seed}: {inside}");
                assert_eq!(scene.buildings().filter(|it| it.covers(inside)).count(), 1, "seed {seed}: {inside}");
            }
        }
    }
}

#[test]
fn a_moved_street_changes_only_the_houses_beside_it() {
    let bake = |east: f64| {
        let side = street("side", json!([[east, 0], [east, 40]]), json!({}));
        City::new(&[high_street(), vec![side]].concat()).buildings("", "")
    };
    let [before, after] = [20.0, 23.0].map(bake);
    let far: Vec<_> = before.buildings().filter(|it| it.at().y < 0.0 || it.at().x < -8.0).collect();
    assert!(far.len() > 15);
    for house in far {
        assert_eq!(after.find(house.id()).extras, house.extras);
        assert!(after.find(house.id()).all_triangles().eq(house.all_triangles()));
    }
}

#[test]
fn districts_choose_styles_and_heights_and_nothing_is_built_in_a_park() {
    let mut features = high_street();
    features.push(rectangle("west", [-60.0, -40.0, 0.0, 40.0], json!({"kind": "district", "name": "Old Town"})));
    features.push(rectangle("east", [0.0, 0.0, 60.0, 40.0], json!({"kind": "district", "name": "docks"})));
    features.push(rectangle("green", [20.0, -40.0, 40.0, 0.0], json!({"kind": "park"})));
    let more = "[[style]]\nname = 'docks'\nweight = 0\n[[style]]\nname = 'tall'\nweight = 0\n\
        [[district]]\nname = 'old town'\nstyles = ['tall']\nfloors = [7, 7]\n[[district]]\nname = 'dock'";
    let scene = City::new(&features).buildings(more, "");
    let styles =
        [(-30.0, 10.0), (30.0, 10.0), (50.0, -10.0)].map(|(x, y)| text(&scene.building_at(x, y).extras["style"]));
    assert_eq!(styles, ["tall", "docks", "plain"]);
    assert_eq!(scene.building_at(-30.0, 10.0).extras["height"], 21.0);
    assert!(!scene.buildings().any(|it| it.covers(DVec2::new(30.0, -10.0))));
    assert!(
        scene.warnings.contains("kit.toml") && scene.warnings.contains("did you mean `docks`"),
        "{}",
        scene.warnings
    );
}

/// Whether a person can walk along a line of `[x, z]`.
fn is_open(scene: &Scene, line: &serde_json::Value) -> bool {
    let ends = corners(line);
    let [from, to] = [ends[0].move_towards(ends[1], -1.0), ends[1].move_towards(ends[0], -1.0)];
    [0.5, 2.2].iter().all(|&up| scene.buildings().all(|it| it.trace(from.extend(up), to.extend(up)).is_none()))
}

#[test]
fn alleys_and_passages_can_be_walked_through_and_overpasses_bridge_alleys() {
    let more = "[[module]]\nmodel = 'kit/window_wall.glb'\nname = 'hall'\nside = 'interior'\n\
        [[district]]\nlot-width = [9, 14]\nlot-depth = [10, 10]\nalleys = 0.4\noverpasses = 1\npassages = 0.6";
    let scene = City::new(&high_street()).buildings(more, "");
    for key in ["alley", "passage"] {
        let ways: Vec<_> = scene.roots.iter().filter(|it| it.extras[key].is_object()).collect();
        assert!(ways.len() > 2 && ways.iter().all(|it| is_open(&scene, &it.extras[key]["line"])), "{key}");
    }
    for house in scene.buildings().filter(|it| it.extras["passage"].is_object()) {
        assert!(house.children.iter().any(|it| it.extras["module"] == "plain/hall"));
        let line = corners(&house.extras["passage"]["line"]);
        let middle = line[0].lerp(line[1], 0.47);
        assert!(house.trace(middle.extend(1.0), middle.extend(3.5)).is_some());
    }
    let overpass = scene.buildings().find(|it| it.id().ends_with("/overpass")).unwrap();
    let below = overpass.at().truncate() + 0.01;
    assert!(overpass.trace(below.extend(0.0), below.extend(9.0)).unwrap().0.z > 2.7);
}

#[test]
fn a_garden_sets_its_house_back_and_has_a_gate_before_the_door() {
    let scene = City::new(&high_street()).buildings("[[district]]\ngardens = 1\ngarden-depth = 4", "");
    let house = scene.building_at(1.0, 13.0);
    assert!(house.footprint().iter().all(|corner| corner.y > 11.99));
    let door = house.modules("door").into_iter().find(|it| it.facing().y < -0.9).unwrap().at();
    let reach =
        |aside: f64| house.trace((door.x + aside, 0.0, 0.5).into(), (door.x + aside, 20.0, 0.5).into()).unwrap().0.y;
    assert!(reach(0.01) > 11.9 && reach(1.1) < 8.1 && reach(-1.1) < 8.1);
}
