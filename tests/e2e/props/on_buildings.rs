//! Props that go by doors, magnets, alleys and roofs.

use serde_json::json;

use super::{outline, rule};
use crate::support::city::*;
use crate::support::kit::*;

const WITH_BUILDINGS: &str = "--buildings buildings.glb";

#[test]
fn no_prop_stands_in_a_doorway() {
    let city = City::new(&high_street());
    let buildings = city.buildings("", "");
    let scene = city.props(&rule("bins", "model = 'bin.glb'; on = 'frontage'; spacing = 1"), WITH_BUILDINGS);
    assert!(scene.roots.len() > 80 && number(&scene.tally("bins")["illegal"]["door"]) > 30.0);
    for door in buildings.buildings().flat_map(|it| it.modules("door")) {
        assert!(scene.roots.iter().flat_map(outline).all(|point| point.distance(door.at().truncate()) > 1.3));
    }
}

#[test]
fn magnets_carry_props_the_same_whether_the_buildings_are_instanced_or_not() {
    let city = City::new(&high_street());
    let mut wall = cuboids(&[WALL, WINDOW]);
    wall.add_root(json!({"name": "magnet_Sill.001", "translation": [0, 0.9, 0]}));
    city.project.write("sill.glb", wall.finish());
    let modules =
        "[[module]]\nmodel = 'sill.glb'\nfloor = 'top'\nweight = 1000\nmagnets = [{ tag = 'sign', at = [1, 2, 0] }]";
    let rules = ["sill", "sign", "chimney", "sing"]
        .map(|tag| rule(tag, &format!("model = 'bin.glb'; scale = 0.3; on = 'magnet'; tag = '{tag}'")));
    let [copied, instanced] = ["", "--instancing"].map(|option| {
        let buildings = city.buildings(modules, option);
        let scene = city.props(&rules.concat(), WITH_BUILDINGS);
        let walls: Vec<_> = buildings
            .buildings()
            .flat_map(|it| &it.children)
            .filter(|it| it.extras["module"] == "plain/sill")
            .collect();
        assert_eq!(["sill", "sign"].map(|tag| number(&scene.tally(tag)["wanted"]) as usize), [walls.len(); 2]);
        for prop in scene.of_rule("sill") {
            assert!(walls.iter().any(|it| (prop.at() - it.at()).abs_diff_eq(glam::DVec3::Z * 0.9, 0.005)
                && it.facing().dot(prop.facing()) > 0.99));
        }
        assert_eq!(scene.of_rule("chimney").len(), buildings.buildings().count());
        assert!(scene.warnings.contains("unknown magnet tag `sing`"));
        scene.roots
    });
    assert!(copied.iter().zip(&instanced).all(|(a, b)| a.id() == b.id() && a.world.abs_diff_eq(b.world, 0.002)));
}

#[test]
fn each_alley_has_a_light_on_a_wall_or_is_flagged() {
    let mut features = high_street();
    features.push(street("yard", json!([[40, 0], [40, -40]]), json!({"kind": "alley"})));
    features.push(street("mews", json!([[-40, 0], [-40, -40]]), json!({"kind": "alley"})));
    features.push(rectangle("green", [15.0, -40.0, 60.0, 0.0], json!({"kind": "park"})));
    let city = City::new(&features);
    city.project.write("edits.toml", "[[lot]]\nat = [1, -9]\nalley = true");
    let buildings = city.buildings("", "--edits edits.toml");
    model(&city.project, "lamp.glb", &[([-0.1, 0.0, 0.0], [0.1, 0.3, 0.3], "iron")]);
    let scene = city.props(&rule("lights", "model = 'lamp.glb'; on = 'alley'; wall-height = 2.6"), WITH_BUILDINGS);
    let (lit, dark): (Vec<_>, Vec<_>) = scene.roots.iter().partition(|it| it.extras["status"] == "placed");
    assert_eq!((lit.len(), dark.len()), (2, 1));
    assert!(
        dark[0].id().contains("yard") && dark[0].triangles.is_empty() && scene.warnings.contains("there is no wall")
    );
    for light in lit {
        let mut openings = buildings.buildings().flat_map(|it| [it.modules("wall"), it.modules("door")].concat());
        assert!(openings.all(|it| it.at().truncate().distance(light.at().truncate()) > 1.3), "{}", light.id());
        let [behind, before] = [-0.05, 0.05].map(|out| light.at().truncate() + light.facing() * out);
        assert!(
            buildings.buildings().any(|it| it.covers(behind)) && !buildings.buildings().any(|it| it.covers(before))
        );
    }
}

#[test]
fn props_on_roofs_stand_on_the_level_ones() {
    let city = City::new(&high_street());
    let buildings = city.buildings("[[style]]\nname = 'plain'\nroofs = ['flat', 'hipped']", "");
    let scene = city.props(&rule("vents", "model = 'bin.glb'; on = 'roof'; density = 3"), WITH_BUILDINGS);
    assert!(scene.roots.len() > 20 && scene.tally("vents")["illegal"]["slope"].is_u64());
    for vent in &scene.roots {
        let house = buildings.building_at(vent.at().x, vent.at().y);
        assert!(outline(vent).iter().all(|at| (house.top(at.x, at.y).0 - vent.at().z).abs() < 0.07));
    }
}

#[test]
fn trees_in_yards_keep_their_crowns_out_of_the_houses_and_stay_out_of_parks() {
    let city = City::new(
        &[high_street(), vec![rectangle("green", [20.0, 0.0, 60.0, 40.0], json!({"kind": "park"}))]].concat(),
    );
    let buildings = city.buildings("", "");
    model(
        &city.project,
        "tree.glb",
        &[([-0.2, 0.0, -0.2], [0.2, 3.0, 0.2], "bark"), ([-2.0, 3.0, -2.0], [2.0, 6.0, 2.0], "leaves")],
    );
    let scene = city.props(&rule("trees", "model = 'tree.glb'; on = 'yard'; density = 5"), WITH_BUILDINGS);
    assert!(scene.roots.len() > 120 && scene.roots.iter().all(|it| it.at().x < 20.0 || it.at().y < 0.0));
    assert!(scene.roots.iter().flat_map(outline).all(|point| !buildings.buildings().any(|it| it.covers(point))));
}

#[test]
fn an_artists_building_has_its_marked_door_kept_clear_or_else_its_whole_front() {
    let city = City::new(&high_street());
    city.project.write("edits.toml", "[[lot]]\nat = [1, -9]\nmodel = 'bank.glb'");
    for is_marked in [true, false] {
        let mut bank = cuboids(&[([-3.0, 0.0, -3.0], [3.0, 9.0, 3.0], "marble")]);
        bank.add_root(json!({"name": if is_marked { "Door.001" } else { "Empty" }, "translation": [2, 0, 3]}));
        city.project.write("bank.glb", bank.finish());
        let middle = city
            .buildings("", "--edits edits.toml")
            .buildings()
            .find(|it| it.extras["model"].is_string())
            .unwrap()
            .children[0]
            .at();
        let scene = city.props(&rule("bins", "model = 'bin.glb'; on = 'frontage'; spacing = 1"), WITH_BUILDINGS);
        let has_bin =
            |aside: f64| scene.roots.iter().any(|it| it.at().y > 0.0 && (it.at().x - middle.x - aside).abs() < 0.9);
        assert_eq!([-1.5, 2.0].map(has_bin), [is_marked, false]);
    }
}

#[test]
fn a_crown_keeps_off_lamps_lanes_and_walls() {
    let city = City::new(&high_street());
    city.buildings("", "");
    let crown = ([-1.8, 3.0, -1.8], [1.8, 6.0, 1.8], "leaves");
    model(&city.project, "tree.glb", &[([-0.1, 0.0, -0.1], [0.1, 3.0, 0.1], "bark"), crown]);
    let rules = [("lamps", "post", "curb"), ("trees", "tree", "curb"), ("buried", "tree", "frontage")];
    let rules = rules.map(|(name, model, on)| rule(name, &format!("model = '{model}.glb'; on = '{on}'; spacing = 14")));
    let scene = city.props(&rules.concat(), WITH_BUILDINGS);
    assert!(scene.of_rule("trees").len() > 13);
    for tree in scene.of_rule("trees") {
        assert!(
            scene.of_rule("lamps").iter().all(|lamp| lamp.at().distance(tree.at()) > 1.9) && tree.at().y.abs() > 4.8
        );
    }
    assert!(scene.of_rule("buried").iter().all(|tree| tree.at().y.abs() < 7.5));
}
