//! Groups of markers.

use glam::DVec3;
use serde_json::json;

use super::{outline, rule};
use crate::support::city::*;
use crate::support::kit::*;

#[test]
fn groups_keep_their_constraints_their_room_and_a_free_route_to_the_street() {
    let city = City::new(&high_street());
    let buildings = city.buildings("", "");
    let group = "{ size = 2, within = 40, height-within = 4, area = 80, spawns = { count = 2 }, throwables = { count = 1, within = 3, model = 'bin.glb' } }";
    let rules = rule("vents", "model = 'bin.glb'; on = 'roof'; density = 30")
        + &rule("bins", "model = 'bin.glb'; on = 'frontage'; spacing = 1")
        + &rule("chase", &format!("on = 'roof'; count = 3; priority = 1; group = {group}"));
    let scene = city.props(&rules, "--buildings buildings.glb");
    let members: Vec<_> = scene.of_rule("chase").into_iter().filter(|it| it.extras["role"].is_null()).collect();
    assert_eq!((members.len(), scene.of_rule("chase").len()), (6, 24));
    let clutter: Vec<DVec3> =
        ["vents", "bins"].iter().flat_map(|it| scene.of_rule(it)).flat_map(|it| it.all_triangles().flatten()).collect();
    for member in &members {
        let house = buildings.building_at(member.at().x, member.at().y);
        let partner =
            members.iter().find(|it| it.id() != member.id() && it.extras["group"] == member.extras["group"]).unwrap();
        assert!(!house.covers(partner.at().truncate()));
        assert!(
            (member.at() - partner.at()).truncate().length() <= 40.0 && (member.at().z - partner.at().z).abs() <= 4.0
        );
        assert!(outline(scene.find(&format!("{}/throwable-1", member.id()))).iter().all(|&at| house.covers(at)));

        let route = points(&json!({"points": member.extras["route"]}));
        let end = route[route.len() - 1];
        assert!(route[0].distance(member.at()) < 0.01 && city.at(end.x, end.y)["kind"] == "sidewalk" && end.z < 0.5);
        for [from, to] in route.array_windows().filter(|[from, to]| (from.z - to.z).abs() < 0.5) {
            let mut level = clutter.iter().filter(|it| (it.z - from.z).abs() < 0.5);
            assert!(level.all(|it| distance([from.truncate(), to.truncate()], it.truncate()) > 0.49));
        }
        assert!(clutter.iter().all(|it| it.distance(member.at()) > 1.49));
    }
}

#[test]
fn a_group_that_cannot_be_whole_is_not_placed_and_the_warning_says_why() {
    let city = City::new(&high_street());
    city.buildings("", "");
    let rules = rule("mob", "on = 'roof'; count = 2; group = { size = 9, within = 12 }")
        + &rule("brawl", "on = 'sidewalk'; count = 1; group = { size = 2, within = 10, room = 1 }");
    let scene = city.props(&rules, "--buildings buildings.glb");
    assert_eq!((scene.of_rule("mob").len(), scene.of_rule("brawl").len()), (0, 2));
    assert!(scene.warnings.contains("`mob`: it placed 0 of 2, mostly because it is too far"), "{}", scene.warnings);
}

#[test]
fn hand_placed_members_are_held_to_their_groups_constraints() {
    let city = City::new(&high_street());
    city.buildings("", "");
    let members = [("a", 1, "x"), ("b", 16, "x"), ("far", 55, "x"), ("alone", -40, "y")];
    let edits = members.map(|(id, east, group)| {
        format!("[[prop]]\nid = '{id}'\nrule = 'mob'\nat = [{east}, -12]\ngroup = '{group}'\n")
    });
    city.project.write("edits.toml", edits.concat());
    let rules = rule("mob", "on = 'roof'; count = 0; group = { size = 3, within = 30 }");
    let scene = city.props(&rules, "--buildings buildings.glb --edits edits.toml");
    assert_eq!(members.map(|(id, ..)| scene.find(id).extras["status"] == "flagged"), [false, false, true, false]);
    assert!(scene.warnings.contains("edits.toml:16:1: its `group` has 1 of the 3 members"), "{}", scene.warnings);
    assert_eq!(list(&scene.report["problems"]).count(), 2);
}
