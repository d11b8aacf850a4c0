//! Where rules put their props.

use glam::DVec2;
use serde_json::json;

use super::{north_side, outline, overlap, rule};
use crate::support::city::*;
use crate::support::kit::*;
use crate::support::scene::Node;

#[test]
fn a_pattern_is_stretched_to_start_and_end_on_its_first_prop() {
    let rules = rule("row", "pattern = ['post.glb', 'bin.glb', 'bin.glb']; on = 'curb'; spacing = 9; offset = 0.5")
        + &rule("seats", "model = 'bench.glb'; on = 'frontage'; spacing = 20");
    let scene = City::new(&high_street()).props(&rules, "");
    let row = north_side(scene.of_rule("row"));
    let is_post = |prop: &&Node| prop.all_triangles().flatten().any(|point| point.z > 3.0);
    assert_eq!(row.iter().map(is_post).collect::<Vec<_>>(), (0..13).map(|number| number % 3 == 0).collect::<Vec<_>>());
    let gap = (row[12].at().x - row[0].at().x) / 12.0;
    assert!(row[0].at().x < -58.0 && row[12].at().x > 58.0);
    assert!(row.array_windows().all(|[a, b]| (b.at().x - a.at().x - gap).abs() < 0.005));
    for (props, edge) in [(row, 4.5), (north_side(scene.of_rule("seats")), 7.28)] {
        for prop in props {
            assert!((outline(prop).iter().map(|it| it.y).fold(99.0, f64::min) - edge).abs() < 0.005);
            assert!(prop.facing().y < -0.999);
        }
    }
}

#[test]
fn round_a_tight_bend_nothing_overlaps_inside_and_nothing_is_missing_outside() {
    let arc: Vec<[f64; 2]> = (0..=24).map(|step| (DVec2::from_angle(f64::from(step) * 0.13) * 11.0).into()).collect();
    let line = [vec![[11.0, -40.0]], arc, vec![[-11.0, -40.0]]].concat();
    let city = City::new(&[street("hairpin", json!(line), json!({"width": 8, "sidewalk": 3}))]);
    let scene = city.props(&rule("seats", "model = 'bench.glb'; on = 'curb'; spacing = 2.2"), "");
    let seats = scene.of_rule("seats");
    assert!(seats.iter().all(|a| seats.iter().all(|b| a.id() == b.id() || !overlap(a, b))));
    for is_outside in [false, true] {
        let mut bend: Vec<DVec2> = north_side(seats.clone()).iter().map(|it| it.at().truncate()).collect();
        bend.retain(|at| (at.length() > 11.0) == is_outside);
        assert!(bend.len() > 7 && bend.array_windows().all(|[a, b]| (1.9..2.6).contains(&a.distance(*b))), "{bend:?}");
    }
}

#[test]
fn a_sign_that_would_hang_into_a_lane_is_left_out() {
    let city = City::new(&high_street());
    for (name, height) in [("low", 3.0), ("high", 5.0)] {
        let arm = ([-0.1, height, 0.0], [0.1, height + 0.5, 2.5], "iron");
        model(&city.project, &format!("{name}.glb"), &[([-0.1, 0.0, -0.1], [0.1, height, 0.1], "iron"), arm]);
    }
    let rules = ["low", "high"].map(|name| rule(name, &format!("model = '{name}.glb'; on = 'curb'; spacing = 30")));
    let scene = city.props(&rules.concat(), "");
    assert_eq!((scene.of_rule("low").len(), scene.of_rule("high").len()), (0, 10));
    assert_eq!(scene.tally("low")["illegal"], json!({"lane": 10}));
    assert!(scene.warnings.contains("props.toml:1:1: rule `low`") && scene.warnings.contains("into a lane"));
}

#[test]
fn however_crowded_a_sidewalk_is_a_walker_gets_through() {
    let scene = City::new(&high_street()).props(&rule("bins", "model = 'bin.glb'; on = 'sidewalk'; density = 60"), "");
    let bins: Vec<DVec2> = north_side(scene.of_rule("bins")).iter().map(|it| it.at().truncate()).collect();
    assert!(bins.len() > 100);
    // The middle of a walker 1.2 m wide, in steps of 5 cm, with the slack of one step.
    let is_free = |[x, y]: [i32; 2]| {
        let at = DVec2::new(x.into(), y.into()) * 0.05;
        (4.55..=7.45).contains(&at.y)
            && bins.iter().all(|bin| ((*bin - at).abs() - 0.3).max(DVec2::ZERO).length() > 0.55)
    };
    let mut reached: std::collections::HashSet<[i32; 2]> =
        (90..150).map(|y| [-1200, y]).filter(|&it| is_free(it)).collect();
    let mut pending: Vec<[i32; 2]> = reached.iter().copied().collect();
    while let Some([x, y]) = pending.pop().filter(|[x, _]| *x < 1200) {
        pending
            .extend([[x, y + 1], [x, y - 1], [x + 1, y]].into_iter().filter(|&it| is_free(it) && reached.insert(it)));
    }
    assert!(reached.iter().any(|[x, _]| *x == 1200));
}

#[test]
fn on_any_plan_props_keep_apart_on_their_own_ground_and_off_crossings_and_the_report_adds_up() {
    let rules = rule("posts", "model = 'post.glb'; on = 'curb'; spacing = 7; priority = 1; levels = [0]")
        + &rule("seats", "model = 'bench.glb'; on = 'frontage'; spacing = 5; levels = [0]")
        + &rule("bins", "model = 'bin.glb'; on = 'sidewalk'; density = 6; levels = [0]");
    for seed in 0..9 {
        let city = City::new(&random_plan(seed, seed > 5));
        let scene = city.props(&rules, &format!("--seed {seed}"));
        let crossings: Vec<Vec<DVec2>> =
            city.all("crossing").into_iter().filter(|it| it["properties"]["level"] == 0).flat_map(rings).collect();
        for prop in scene.roots.iter().step_by(7) {
            assert!(scene.roots.iter().all(|other| other.id() == prop.id() || !overlap(prop, other)), "seed {seed}");
            for point in outline(prop).into_iter().step_by(5) {
                assert_eq!(city.at(point.x, point.y)["kind"], "sidewalk", "seed {seed}: {}", prop.id());
                assert!(crossings.iter().flat_map(|it| it.array_windows()).all(|&side| distance(side, point) > 0.99));
            }
        }
        for tally in list(&scene.report["rules"]) {
            let sum = |key: &str| tally[key].as_object().unwrap().values().map(number).sum::<f64>();
            assert_eq!(number(&tally["wanted"]), number(&tally["legal"]) + sum("illegal"));
            assert_eq!(number(&tally["legal"]), number(&tally["placed"]) + sum("blocked_by"));
            assert_eq!(tally["placed"], scene.of_rule(text(&tally["name"])).len());
        }
    }
}

#[test]
fn the_higher_priority_has_the_room_and_the_report_says_whose_it_was() {
    let city = City::new(&high_street());
    for (priority, winner, loser) in [(1, "b", "a"), (-1, "a", "b")] {
        let keys = "model = 'bench.glb'; on = 'curb'; spacing = 2";
        let scene = city.props(&(rule("a", keys) + &rule("b", &format!("{keys}; priority = {priority}"))), "");
        assert_eq!(scene.tally(loser)["blocked_by"], json!({winner: scene.of_rule(winner).len()}));
    }
}

#[test]
fn counts_and_filters_pick_streets_and_districts() {
    let mut features = crossroads(json!({"sidewalk": 4}));
    features.push(rectangle("green", [10.0, 10.0, 60.0, 60.0], json!({"kind": "park"})));
    features.push(rectangle("north", [-90.0, 20.0, 90.0, 90.0], json!({"kind": "district", "name": "north"})));
    let rules = rule("once", "model = 'bin.glb'; on = 'curb'; count = 1; per = 'street'")
        + &rule("mill", "model = 'post.glb'; on = 'curb'; count = 5; streets = ['Mill']")
        + &rule("trees", "model = 'post.glb'; on = 'park'; density = 2; apart = 4; districts = ['north']")
        + &rule("astray", "model = 'post.glb'; on = 'curb'; spacing = 9; streets = ['hihg']");
    let scene = City::new(&features).props(&rules, "");
    assert_eq!(scene.of_rule("once").len(), 2);
    assert_eq!(scene.of_rule("mill").iter().filter(|it| it.id().starts_with("mill/mill")).count(), 5);
    let trees = scene.of_rule("trees");
    assert!((30..50).contains(&trees.len()) && trees.iter().all(|it| it.at().y > 17.0));
    assert!(trees.iter().all(|a| trees.iter().all(|b| a.id() == b.id() || a.at().distance(b.at()) >= 4.0)));
    assert!(scene.warnings.contains("did you mean `high`"), "{}", scene.warnings);
}

#[test]
fn cars_park_with_the_traffic_and_decals_lie_in_the_lanes() {
    let hill = street("high", json!([[-60, 0, 0], [60, 0, 9]]), json!({"parking": "both"}));
    let city = City::new(&[hill, high_street().remove(1)]);
    model(&city.project, "car.glb", &[([-0.9, -0.3, -2.2], [0.9, 1.1, 2.2], "iron")]);
    prop(&city.project, "patch.glb", [1.0, 0.01, 1.0]);
    let rules = rule("cars", "model = 'car.glb'; on = 'parking'")
        + &rule("patches", "model = 'patch.glb'; on = 'road'; spacing = 10; offset = 1.5");
    let scene = city.props(&rules, "");
    assert_eq!(scene.of_rule("cars").len(), list(&city.traffic()["parking"]).count());
    assert!(scene.of_rule("cars").iter().all(|car| car.facing().x * car.at().y < -4.0));
    let ground = crate::support::ground::Ground::of(&city, "");
    assert!(scene.of_rule("patches").len() > 10);
    let mut heights = scene.of_rule("cars")[0].all_triangles().flatten().map(|it| it.z - ground.height(it.x, it.y));
    assert!(heights.all(|height| height.abs() < 0.04 || height > 1.3));
    for point in scene.of_rule("patches").iter().flat_map(|it| it.all_triangles().flatten()) {
        assert!((0.0..0.05).contains(&(point.z - ground.height(point.x, point.y))), "{point}");
    }
}

#[test]
fn on_a_hill_a_bench_leans_and_a_post_stands_upright() {
    let city = City::new(&[street("hill", json!([[-60, 0, 0], [60, 0, 15]]), json!({"sidewalk": 5}))]);
    let rules = rule("seats", "model = 'bench.glb'; on = 'frontage'; count = 3")
        + &rule("level", "model = 'bench.glb'; on = 'frontage'; count = 3; lean = false")
        + &rule("posts", "model = 'post.glb'; on = 'curb'; count = 3");
    let scene = city.props(&rules, "");
    let leans = |rule| scene.of_rule(rule).iter().any(|it| it.world.y_axis.x < -0.11);
    assert_eq!(["seats", "level", "posts"].map(leans), [true, false, false]);
}

#[test]
fn rows_of_several_rules_do_not_heap_up_at_the_ends_of_a_run() {
    let rules = [("a", 20), ("b", 60), ("c", 15)]
        .map(|(name, metres)| rule(name, &format!("model = 'post.glb'; on = 'curb'; spacing = {metres}")));
    let scene = City::new(&high_street()).props(&rules.concat(), "");
    let row = north_side(scene.roots.iter().collect());
    assert!(row.len() == 19 && row.array_windows().all(|[a, b]| b.at().x - a.at().x > 1.3));
}

#[test]
fn slots_keep_their_room_free() {
    let rules = rule(
        "stalls",
        "model = 'bin.glb'; on = 'frontage'; spacing = 9; slots = [{ tag = 'buy', at = [0, 0, 1], turn = 180, room = 0.5 }]",
    ) + &rule("bins", "model = 'bin.glb'; on = 'sidewalk'; density = 50");
    let scene = City::new(&high_street()).props(&rules, "");
    assert_eq!(scene.report["slots"], scene.of_rule("stalls").len());
    for stall in scene.of_rule("stalls") {
        let slot = &stall.children[0];
        assert!(slot.extras["slot"] == "buy" && slot.facing().dot(stall.facing()) < -0.99);
        assert!(
            scene.of_rule("bins").iter().flat_map(|it| outline(it)).all(|at| at.distance(slot.at().truncate()) > 0.48)
        );
    }
}

#[test]
fn instances_stand_where_copies_do_and_keep_their_collision() {
    let city = City::new(&crossroads(json!({})));
    let mut solid = cuboids(&[([-0.2, 0.0, -0.2], [0.2, 1.0, 0.2], "iron")]);
    let material = solid.add_colour_material([1.0; 3]);
    let mesh = solid.add_box_mesh([-0.2, 0.0, -0.2], [0.2, 1.5, 0.2], [material; 6]);
    solid.add_root(json!({"name": "UCX_bollard", "mesh": mesh}));
    city.project.write("solid.glb", solid.finish());
    let rules = rule("a", "model = 'solid.glb'; on = 'sidewalk'; density = 4");
    let [copied, instanced] = ["--seed 3", "--seed 3 --instancing"].map(|options| city.props(&rules, options));
    let parts: Vec<&Node> = instanced.roots.iter().flat_map(|it| &it.children).collect();
    assert_eq!(parts.len(), 2 * copied.roots.len());
    for prop in &copied.roots {
        let batch = instanced.roots.iter().find(|it| list(&it.extras["ids"]).any(|id| id == prop.id())).unwrap();
        let own: Vec<_> = batch.children.iter().filter(|it| it.world.abs_diff_eq(prop.world, 1e-4)).collect();
        for parts in [own, prop.children.iter().collect()] {
            assert_eq!(parts.iter().map(|it| it.name.starts_with("UCX_")).collect::<Vec<_>>(), [false, true]);
        }
    }
    assert!(city.props(&rules, "--seed 4").roots[0].world != copied.roots[0].world);
}
