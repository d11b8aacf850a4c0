//! Links that the baker finds, and those that a designer places.

use bakehouse_nav_query::{Filter, Link};
use serde_json::{Value, json};

use super::fixtures::{add_stairs, bake, bake_file, floor, ledge};
use crate::support::gltf_file::GltfFile;
use crate::support::levels::Level;

const BELOW: [f64; 3] = [-3.0, 0.0, 0.0];
const ABOVE: [f64; 3] = [3.0, 2.0, 0.0];

fn gap(width: f64) -> Level {
    let mut level = Level::default();
    level.add("near", [-6.0, -0.5, -3.0], [0.0, 0.0, 3.0]);
    level.add("far", [width, -0.5, -3.0], [8.0, 0.0, 3.0]);
    level
}

/// The ledge, and a node at its foot with these extras, whose children are at these offsets.
fn with_link_node(extras: Value, children: &[[f64; 3]]) -> Vec<u8> {
    let mut glb = GltfFile::default();
    let mut roots: Vec<usize> = ledge(2.0).parts.iter().map(|part| part.add_to(&mut glb)).collect();
    let children: Vec<usize> =
        children.iter().map(|offset| glb.push("nodes", json!({"translation": offset}))).collect();
    let mut node = json!({"name": "ladder", "translation": [-0.5, 0.0, 0.0], "extras": extras});
    if !children.is_empty() {
        node["children"] = json!(children);
    }
    roots.push(glb.push("nodes", node));
    glb.finish(&roots)
}

#[test]
fn drops_and_climbs_lead_one_way_and_only_as_far_as_their_limits() {
    for (options, down, up) in [
        ("", None, None),
        ("--drop 2 --ledge 1.95", Some(vec!["drop"]), None),
        ("--drop 1.95 --ledge 2", None, Some(vec!["climb"])),
    ] {
        let baked = bake(&ledge(2.0), options);
        assert_eq!((baked.links_taken(ABOVE, BELOW), baked.links_taken(BELOW, ABOVE)), (down, up), "{options}");
    }
}

#[test]
fn a_jump_crosses_a_gap_of_up_to_its_width_at_any_angle() {
    for turn in [0.0, 0.6] {
        let end = |x: f64| [x * f64::cos(turn), 0.0, -x * f64::sin(turn)];
        for (width, links) in [(0.5, Some(vec!["jump"])), (2.0, Some(vec!["jump"])), (2.15, None)] {
            let baked = bake(&gap(width).turned(turn), "--jump 2");
            assert_eq!(
                [baked.links_taken(end(-3.0), end(5.0)), baked.links_taken(end(5.0), end(-3.0))],
                [links.clone(), links],
                "{width} {turn}"
            );
        }
    }
}

#[test]
fn nothing_may_be_in_the_way_of_a_link() {
    let blocked = |mut level: Level, low: [f64; 3], high: [f64; 3], options: &str| {
        assert!(bake(&level, options).mesh.link_count() > 0);
        level.add("bar", low, high);
        assert_eq!(bake(&level, &format!("{options} --obstacles bar")).mesh.link_count(), 0, "{low:?}");
    };
    // Over a walker's head, but not over a jumper's.
    blocked(gap(2.0), [0.9, 2.1, -4.0], [1.1, 2.2, 4.0], "--jump 2");
    blocked(ledge(2.0), [0.0, 2.9, -4.0], [0.05, 2.95, 4.0], "--drop 3 --ledge 3");
    blocked(ledge(5.0), [-6.0, 2.5, -4.0], [0.0, 2.52, 4.0], "--drop 6");
}

#[test]
fn links_are_spaced_and_left_out_where_a_short_walk_does() {
    for spacing in [1.0, 2.0] {
        let mesh = bake(&ledge(2.0), &format!("--drop 2 --link-spacing {spacing}")).mesh;
        let mut places: Vec<f64> = (0..).map_while(|index| mesh.link(index)).map(|link| link.from[2]).collect();
        places.sort_by(f64::total_cmp);
        let is_spaced = |pair: &[f64]| (spacing - 0.01..spacing + 0.41).contains(&(pair[1] - pair[0]));
        assert!(places.len() > 3 && places.windows(2).all(is_spaced), "{places:?}");
    }

    let mut level = floor(6.0, 4.0);
    add_stairs(&mut level, 0.0, 3);
    level.parts.last_mut().unwrap().max.x = 1.6;
    assert_eq!(bake(&level, "--drop 2").mesh.link_count(), 0);
}

#[test]
fn a_link_through_a_gate_needs_it_open() {
    let mut level = gap(2.0);
    level.add("shutter", [0.95, -1.0, -4.0], [1.05, 4.0, 4.0]);
    let baked = bake(&level, "--jump 2 --gates shutter");
    let reaches = |is_closed: bool| {
        baked.path_with(BELOW, [5.0, 0.0, 0.0], &Filter { closed_gates: &[is_closed], ..Filter::default() }).is_some()
    };
    assert_eq!([false, true].map(reaches), [true, false]);
}

#[test]
fn a_placed_link_has_its_node_s_id_area_direction_and_agents() {
    let baked = bake(&ledge(2.0), "--link -0.5,0,0,0.5,2,0");
    assert_eq!(
        [baked.links_taken(BELOW, ABOVE), baked.links_taken(ABOVE, BELOW)],
        [Some(vec!["link"]), Some(vec!["link"])]
    );
    assert_eq!(baked.mesh.link(0).unwrap().id, Link::GENERATED);

    let extras = json!({"nav_link": true, "one_way": true, "nav_area": "ladder", "id": 9, "nav_agents": "person"});
    for children in [&[[1.0, 2.0, 0.0]][..], &[[0.0; 3], [1.0, 2.0, 0.0]]] {
        let baked = bake_file("level.glb", &with_link_node(extras.clone(), children), "--agent person --agent dog");
        assert_eq!([baked.links_taken(BELOW, ABOVE), baked.links_taken(ABOVE, BELOW)], [Some(vec!["ladder"]), None]);
        assert_eq!(baked.mesh.link(0).unwrap().id, 9);
        assert_eq!(baked.project.json("report.json")["agents"][1]["links"]["link"], 0);
    }
}

#[test]
fn a_link_that_cannot_be_placed_is_named() {
    let warnings = |extras: Value, children: &[[f64; 3]]| {
        bake_file("level.glb", &with_link_node(extras, children), "--link-nodes ladder").warnings
    };
    assert!(warnings(json!({}), &[[1.0, 9.0, 0.0]]).contains("link `ladder` is left out"));
    assert!(warnings(json!({"nav_agents": ["defalt"]}), &[[1.0, 2.0, 0.0]]).contains("did you mean `default`"));

    let project = crate::support::Project::new();
    project.write("level.glb", with_link_node(json!({"nav_link": true}), &[]));
    project.line("bake-nav level.glb -o level.nav").fails(2, &["node `ladder`", "0 children"]);
}

#[test]
fn a_drop_clears_a_leaning_wall_but_nobody_walks_on_air_or_climbs_across_a_pit() {
    let mut bank = ledge(3.0);
    bank.add("bank", [0.0, -1.0, -4.0], [3.2, 0.0, 4.0]).lean = 70_f64.to_radians();
    bank.parts[1].min.x = 1.092;
    let baked = bake(&bank, "--drop 3 --ledge 3");
    let top = [4.0, 3.0, 0.0];
    assert_eq!(
        [baked.links_taken(top, BELOW), baked.links_taken(BELOW, top)],
        [Some(vec!["drop"]), Some(vec!["climb"])]
    );

    let mut pit = gap(1.5);
    pit.parts[1].max.y = 3.0;
    let baked = bake(&pit, "--drop 3 --ledge 3");
    assert_eq!([baked.links_taken(top, BELOW), baked.links_taken(BELOW, top)], [Some(vec!["drop"]), None]);
    pit.add("wall", [-0.1, 0.0, -3.0], [0.0, 3.0, 3.0]);
    assert_eq!(bake(&pit, "--drop 3 --ledge 3").mesh.link_count(), 0);
}
