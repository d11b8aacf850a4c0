//! `bake-props`.

mod edits;
mod encounters;
mod errors;
mod ground;
mod on_buildings;
mod promises;
mod rules;

use glam::DVec2;

use crate::support::scene::Node;

fn rule(name: &str, keys: &str) -> String {
    format!("[[rule]]\nname = '{name}'\n{}\n", keys.replace("; ", "\n"))
}

/// The points of a prop, on the map.
fn outline(prop: &Node) -> Vec<DVec2> {
    prop.all_triangles().flatten().map(|point| point.truncate()).collect()
}

/// Whether two boxes overlap, as seen from above.
fn overlap(a: &Node, b: &Node) -> bool {
    let is_apart = |axis: DVec2| {
        let [a, b] = [a, b].map(|prop| outline(prop).into_iter().map(|point| point.dot(axis)));
        a.fold(f64::MIN, f64::max) < b.fold(f64::MAX, f64::min)
    };
    let axes = [a, b].into_iter().flat_map(|prop| [prop.facing(), prop.facing().perp()]);
    a.at().distance(b.at()) < 9.0 && !axes.flat_map(|axis| [axis, -axis]).any(is_apart)
}

/// Those on the north side of the X axis, from the west.
fn north_side(mut props: Vec<&Node>) -> Vec<&Node> {
    props.retain(|prop| prop.at().y > 0.0);
    props.sort_by(|a, b| a.at().x.total_cmp(&b.at().x));
    props
}
