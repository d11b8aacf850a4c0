//! Kits as artists make them.

use serde_json::json;

use super::assert_closed;
use crate::support::city::*;
use crate::support::kit::*;
use crate::support::scene::Scene;

fn bake(city: &City, kit: &str) -> Scene {
    Scene::bake(&city.project, &format!("bake-buildings layout.geojson --kit {kit}"), "a")
}

#[test]
fn a_wall_alone_makes_closed_houses_with_doors_wherever_its_pivot_and_its_front_are() {
    let city = City::new(&high_street());
    let wall = [
        ([700.0, -50.0, 100.0], [720.0, 250.0, 400.0], "brick"),
        ([696.0, 50.0, 190.0], [710.0, 180.0, 310.0], "glass"),
    ];
    model(&city.project, "wall.glb", &wall);
    city.project.write("kit.toml", "facing = '-x'\nscale = 0.01\n[[module]]\nmodel = 'wall.glb'");
    let scene = bake(&city, "kit.toml");
    for house in scene.buildings() {
        assert_closed(house, "");
        assert!(!house.modules("door").is_empty());
        let nearest = house
            .modules("wall")
            .iter()
            .flat_map(|it| it.triangles.as_flattened())
            .map(|it| it.y.abs())
            .fold(99.0, f64::min);
        assert!((nearest - 7.96).abs() < 0.002, "{nearest}");
    }
}

#[test]
fn shops_columns_and_cornices_go_where_their_roles_say() {
    let city = City::new(&high_street());
    model(&city.project, "column.glb", &[([-0.25, 0.0, -0.2], [0.25, 3.0, 0.1], "stone")]);
    model(&city.project, "cornice.glb", &[([-1.5, 0.0, -0.2], [1.5, 0.4, 0.3], "stone")]);
    model(&city.project, "shop.glb", &[WALL, ([-1.1, 0.4, -0.1], [1.1, 2.5, 0.04], "glass")]);
    let modules =
        ["column", "cornice", "shop"].map(|role| format!("[[module]]\nmodel = '{role}.glb'\nrole = '{role}'\n"));
    let scene = city.buildings(&format!("{}[[district]]\nshops = 1\nlot-width = [9, 14]", modules.concat()), "");
    for house in scene.buildings() {
        let is_on_street = |it: &&crate::support::scene::Node| (it.at().y.abs() - 8.0).abs() < 0.01;
        assert!(
            house.modules("shop").iter().all(|it| is_on_street(it) && it.at().z < 1.0)
                && !house.modules("shop").is_empty()
        );
        assert!(house.modules("column").into_iter().any(|it| is_on_street(&it)));
        assert!(house.modules("cornice").iter().all(|it| (it.at().z + 0.4 - house.eaves()).abs() < 1e-3));
        assert_closed(house, "");
    }
    assert_eq!(scene.report["unused_modules"], json!([]));
}

#[test]
fn a_style_swaps_the_models_and_materials_of_another_kit() {
    let city = City::new(&high_street());
    kit(&city.project, "[[style]]\nname = 'plain'\nweight = 0");
    model(&city.project, "other/arched.glb", &[WALL, (WINDOW.0, WINDOW.1, "stained")]);
    let style = "[[style]]\nname = 'church'\nlike = 'plain'\nswap = { window_wall = 'arched.glb' }\nmaterials = { wood = 'glass' }";
    city.project.write("other/kit.toml", style);
    let scene = bake(&city, "kit.toml other/kit.toml");
    let house = scene.building_at(1.0, 9.0);
    assert_eq!(house.modules("wall")[0].materials, ["brick", "stained"]);
    assert_eq!(house.modules("door")[0].materials, ["brick", "glass"]);
}

#[test]
fn a_draft_finds_roles_facing_scale_and_inserts_and_never_replaces_a_kit() {
    let city = City::new(&high_street());
    let turned = |(low, high, name): Cuboid<'static>| {
        ([low[0], low[1], -high[2]].map(|it| it * 100.0), [high[0], high[1], -low[2]].map(|it| it * 100.0), name)
    };
    let piers = [([-1.5, 0.0, -0.2], [-0.55, 3.0, 0.0], "brick"), ([0.55, 0.0, -0.2], [1.5, 3.0, 0.0], "brick")];
    let lintel = ([-0.55, 2.2, -0.2], [0.55, 3.0, 0.0], "brick");
    model(&city.project, "art/SM_WallWindow01.glb", &[WALL, WINDOW].map(turned));
    model(&city.project, "art/SM_WallDoor.glb", &[piers[0], piers[1], lintel].map(turned));
    model(&city.project, "art/SM_Door.glb", &[turned(DOOR)]);
    prop(&city.project, "art/SM_Barrel.glb", [50.0; 3]);
    city.project.write("art/broken_wall.glb", "glTF");
    city.project.line("bake-buildings draft art -o kits/art.toml").succeeds();
    let draft = city.project.text("kits/art.toml");
    for line in ["facing = \"-z\"", "scale = 0.01", "#   SM_Barrel.glb: its name", "#   broken_wall.glb: "] {
        assert!(draft.contains(line), "{draft}");
    }
    assert_eq!(bake(&city, "kits/art.toml").building_at(1.0, 9.0).modules("door")[0].materials, ["brick", "wood"]);
    city.project.line("bake-buildings draft art -o kits/art.toml").fails(2, &["art.toml exists"]);
}

#[test]
fn on_a_hill_an_archway_stands_on_the_ground() {
    let hill = street("high", json!([[-60, 0, 0], [60, 0, 12]]), json!({"width": 8, "sidewalk": 4}));
    let city = City::new(&[hill, high_street().remove(1)]);
    model(
        &city.project,
        "arch.glb",
        &[([-1.3, 0.0, -0.2], [-1.1, 3.0, 0.0], "stone"), ([-1.3, 2.7, -0.2], [1.3, 3.0, 0.0], "stone")],
    );
    let scene = city.buildings("[[module]]\nmodel = 'arch.glb'\nrole = 'passage'\n[[district]]\npassages = 1", "");
    let ground = crate::support::ground::Ground::of(&city, "");
    assert!(number(&scene.report["passages"]) > 3.0);
    for house in scene.buildings().filter(|it| it.extras["passage"].is_object()) {
        let arch = house.modules("passage")[0].at();
        assert!((-0.3..0.0).contains(&(arch.z - ground.height(arch.x, arch.y))), "{}", house.id());
        let lintel = arch.with_z(number(&house.extras["base"]) + 2.95);
        assert!(house.trace(lintel.with_y(0.0), lintel.with_y(lintel.y * 1.01)).is_some());
    }
}

#[test]
fn a_material_that_has_no_window_makes_no_house_of_its_own() {
    let city = City::new(&high_street());
    model(&city.project, "painted.glb", &[(WALL.0, WALL.1, "paint")]);
    let scene = city.buildings("[[module]]\nmodel = 'painted.glb'\nweight = 50", "");
    assert!(scene.buildings().all(|house| house.modules("wall").iter().any(|it| it.materials.len() == 2)));
}

#[test]
fn a_styles_backs_clad_the_walls_that_face_no_street() {
    let styles =
        "[[style]]\nname = 'red'\nmaterials = { brick = '#c03020' }\nbacks = ['plain']\n[[district]]\nstyles = ['red']";
    let scene = City::new(&high_street()).buildings(styles, "");
    let walls = scene.building_at(1.0, 10.0).modules("wall");
    assert!([-1.0, 1.0].iter().all(|north| walls.iter().any(|wall| wall.facing().y * north > 0.9)));
    for wall in walls {
        assert_eq!(wall.materials.contains(&"brick_red".to_owned()), wall.facing().y < -0.9);
    }
}
