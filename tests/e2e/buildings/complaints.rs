//! What users of other tools have run into.

use glam::{DVec2, DVec3};
use serde_json::{Value, json};

use super::assert_closed;
use crate::support::Project;
use crate::support::city::*;
use crate::support::ground::Ground;
use crate::support::kit::*;
use crate::support::scene::Scene;
use crate::support::triangles::normal;

fn ell() -> Value {
    json!([[0, 10], [24, 10], [24, 16], [6, 16], [6, 34], [0, 34]])
}

fn city_with(corners: Value, properties: Value) -> City {
    City::new(&[high_street(), vec![footprint("hall", corners, properties)]].concat())
}

#[test]
fn ridges_follow_the_wings_of_an_l_a_t_and_a_u() {
    let tee = json!([[0, 10], [30, 10], [30, 16], [18, 16], [18, 34], [12, 34], [12, 16], [0, 16]]);
    let you = json!([[0, 10], [30, 10], [30, 34], [24, 34], [24, 16], [6, 16], [6, 34], [0, 34]]);
    for (corners, wings) in [(ell(), vec![3.0]), (tee, vec![15.0]), (you, vec![3.0, 27.0])] {
        for roof in ["pitched", "hipped"] {
            let scene = city_with(corners.clone(), json!({"roof": roof})).buildings("", "--lots none");
            let hall = scene.find("hall");
            let ridge = hall.top(10.0, 13.0).0;
            assert!(ridge > hall.eaves() + 2.0 && (hall.top(20.0, 13.0).0 - ridge).abs() < 0.01);
            assert!(hall.top(9.0, 11.0).1.y < -0.5 && hall.top(9.0, 15.0).1.y > 0.5);
            for &east in &wings {
                assert!([20.0, 30.0].iter().all(|&north| (hall.top(east, north).0 - ridge).abs() < 0.01));
                assert!(hall.top(east - 2.0, 25.0).1.x < -0.5 && hall.top(east + 2.0, 25.0).1.x > 0.5);
                assert_eq!(hall.top(east, 33.5).0 > ridge - 0.01, roof == "pitched");
            }
            assert_closed(hall, roof);
        }
    }
}

#[test]
fn inner_and_outer_corners_each_get_their_own_module() {
    let city = city_with(ell(), json!({"floors": 1}));
    let outer = [([-0.5, 0.0, -0.2], [0.5, 3.0, 0.0], "stone"), ([0.3, 0.0, -1.0], [0.5, 3.0, -0.2], "stone")];
    model(&city.project, "outer.glb", &outer);
    prop(&city.project, "inner.glb", [0.3, 3.0, 0.3]);
    let modules = "[[module]]\nmodel = 'outer.glb'\nrole = 'corner'\n\
        [[module]]\nmodel = 'inner.glb'\nrole = 'inner-corner'\ncell = [0, 3]";
    let scene = city.buildings(modules, "--lots none");
    let hall = scene.find("hall");
    let places = |role| {
        let mut places: Vec<[i64; 2]> =
            hall.modules(role).iter().map(|it| it.at().truncate().round().as_i64vec2().into()).collect();
        places.sort();
        places
    };
    assert_eq!(places("corner"), [[0, 10], [0, 34], [6, 34], [24, 10], [24, 16]]);
    assert_eq!(places("inner-corner"), [[6, 16]]);
    for corner in hall.modules("corner") {
        assert!(
            corner
                .triangles
                .iter()
                .all(|it| hall.covers((it.iter().sum::<DVec3>() / 3.0 - normal(*it) * 0.01).truncate()))
        );
    }
    assert_closed(hall, "");
}

#[test]
fn a_module_with_a_flagpole_is_spaced_by_its_cell() {
    let city = city_with(json!([[0, 10], [15.04, 10], [15.04, 19.04], [0, 19.04]]), json!({"floors": 3}));
    let pole = [([-0.05, 2.5, 0.0], [0.05, 4.4, 1.5], "iron"), ([-2.2, 2.6, 0.0], [2.2, 2.7, 0.1], "iron")];
    model(&city.project, "flag.glb", &[WALL, WINDOW, pole[0], pole[1]]);
    city.project.write("flag.toml", "[[module]]\nmodel = 'flag.glb'\ncell = [3, 3]");
    let scene = Scene::bake(&city.project, "bake-buildings layout.geojson --kit flag.toml --lots none", "a");
    let hall = scene.find("hall");
    assert_eq!(hall.extras["height"], 9.0);
    let upper = hall.modules("wall").into_iter().filter(|it| it.facing().y < -0.9 && it.at().z > hall.eaves() - 3.1);
    let places: Vec<[f64; 2]> = upper.map(|it| (it.at().truncate() * 100.0).round().into()).collect();
    assert_eq!(places, [152.0, 452.0, 752.0, 1052.0, 1352.0].map(|east| [east, 1000.0]));
}

#[test]
fn a_footprint_that_repeats_a_segment_has_a_closed_roof_and_no_degenerate_triangle() {
    let corners =
        json!([[0, 10], [12, 10], [12, 10], [12, 20], [12, 10], [12, 20], [6, 20], [6, 26], [6, 20], [0, 20]]);
    for roof in ["flat", "pitched", "hipped"] {
        let scene = city_with(corners.clone(), json!({"roof": roof})).buildings("", "--lots none");
        let hall = scene.find("hall");
        assert_eq!((hall.footprint().len(), list(&scene.report["problems"]).count()), (4, 0));
        assert!(hall.all_triangles().all(|[a, b, c]| (b - a).cross(c - a).length() > 1e-6));
        assert_closed(hall, roof);
    }
}

#[test]
fn a_building_on_a_slope_stands_at_its_own_ground_level() {
    let project = Project::new();
    let options = terrain(&project, |east, north| 50.0 + 0.12 * east - 0.1 * north);
    let city = City::with(project, &high_street(), options);
    let scene = city.buildings("[[module]]\nmodel = 'kit/window_wall.glb'\nfloor = 'basement'\nname = 'cellar'", "");
    let ground = Ground::of(&city, "");
    for house in scene.buildings() {
        let door = house.modules("door").into_iter().min_by(|a, b| a.at().y.abs().total_cmp(&b.at().y.abs())).unwrap();
        let step = door.at().truncate() + door.facing() * 0.2;
        assert!((-0.02..0.2).contains(&(door.at().z - ground.height(step.x, step.y))), "{}", house.id());
        let lowest = house.all_triangles().flatten().map(|it| it.z).fold(f64::MAX, f64::min);
        assert!(
            house.footprint().iter().all(|it| lowest < ground.height(it.x.clamp(-59.9, 59.9), it.y)),
            "{}",
            house.id()
        );
    }
    assert!(scene.buildings().flat_map(|it| &it.children).any(|it| it.extras["module"] == "plain/cellar"));
}

#[test]
fn a_footprint_that_is_drawn_into_a_street_keeps_out_of_it() {
    let mut features = high_street();
    features.push(footprint("shop", json!([[0, 2], [12, 2], [12, 20], [0, 20]]), json!({})));
    features.push(footprint("kiosk", json!([[-30, -3], [-24, -3], [-24, 3], [-30, 3]]), json!({})));
    features.push(footprint("skyway", json!([[2, -9], [6, -9], [6, 9], [2, 9]]), json!({"base": 6, "height": 3})));
    let scene = City::new(&features).buildings("", "");
    let points = scene.buildings().flat_map(|it| it.all_triangles().flatten());
    assert!(points.filter(|point| point.z < 5.0).all(|point| point.y.abs() > 7.9));
    assert!(scene.find("skyway").covers(DVec2::new(4.0, 0.0)));
    assert!(scene.warnings.contains("kiosk") && scene.warnings.contains("on a street"), "{}", scene.warnings);
}

#[test]
fn instances_stand_where_copies_do_and_keep_their_collision() {
    let city = City::new(&high_street());
    let mut wall = cuboids(&[WALL, WINDOW]);
    let material = wall.add_colour_material([1.0; 3]);
    let mesh = wall.add_box_mesh([-1.5, 0.0, -0.2], [1.5, 3.0, 0.6], [material; 6]);
    wall.add_root(json!({"name": "wall-colonly", "mesh": mesh}));
    city.project.write("solid.glb", wall.finish());
    city.project.write("solid.toml", "[[module]]\nmodel = 'solid.glb'");
    let [copied, instanced] = ["", "--instancing"].map(|option| {
        let scene = Scene::bake(
            &city.project,
            &format!("bake-buildings layout.geojson --kit solid.toml --seed 7 {option}"),
            "a",
        );
        let modules = scene.buildings().flat_map(|it| &it.children);
        let parts = modules.flat_map(|module| [module].into_iter().chain(&module.children));
        let drawn = parts.filter(|it| !it.triangles.is_empty());
        let sum = |points: &[[DVec3; 3]]| points.as_flattened().iter().sum::<DVec3>() / points.len() as f64 / 3.0;
        drawn.map(|it| (it.name.ends_with("-colonly"), sum(&it.triangles))).collect::<Vec<_>>()
    });
    assert_eq!(copied.len(), instanced.len());
    assert!(copied.iter().filter(|it| it.0).count() > 300);
    assert!(copied.iter().all(|a| instanced.iter().any(|b| a.0 == b.0 && a.1.distance(b.1) < 1e-3)));
}
