//! `bake-buildings`.

mod complaints;
mod edits;
mod errors;
mod kits;
mod lots;
mod promises;
mod volumes;

use glam::{DVec2, DVec3};

use crate::support::city::{distance, number};
use crate::support::scene::Node;

/// No line of sight from outside gets more than a wall's depth into a building, through a side or the roof.
#[track_caller]
fn assert_closed(building: &Node, context: &str) {
    let ring = building.footprint();
    let base = number(&building.extras["base"]);
    let sides = || ring.iter().zip(ring.iter().cycle().skip(1));
    // A party wall, and so its roof, stands a centimetre in.
    let is_within = |at: DVec2| building.covers(at) && sides().all(|(a, b)| distance([*a, *b], at) > 0.02);
    for (from, to) in sides().filter(|(from, to)| from.distance(**to) > 0.1) {
        let inward = (*to - *from).normalize().perp();
        for (along, up) in [(0.013, 0.03), (0.37, 0.52), (0.61, 0.99), (0.987, 0.41)] {
            let point = from.lerp(*to, along).extend(base + (building.eaves() - base) * up);
            let [outside, inside] = [-0.6, 0.1].map(|depth| point + inward.extend(0.0) * depth);
            assert!(building.trace(outside, inside).is_some(), "{} is open at {point}: {context}", building.extras);
            let is_roofed =
                || building.trace(inside + DVec3::Z * 200.0, inside.with_z(building.eaves() - 0.01)).is_some();
            assert!(
                !is_within(inside.truncate()) || is_roofed(),
                "{} has no roof at {inside}: {context}",
                building.extras
            );
        }
    }
}
