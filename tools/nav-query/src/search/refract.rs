//! Moves the points at which a path changes cost to where Snell's law puts them.

use crate::filter::Ground;
use crate::path::{Stop, Via};

/// Each point is moved this often, since it depends on its neighbours.
const SWEEPS: usize = 6;
/// Of the search along an edge.
const HALVINGS: usize = 14;
/// If a wall is in the way of a move, a half of it is tried, and so on, this often.
const TRIES: usize = 3;

/// Returns what was saved, in lattice units. Every crossing ends at the height of the ground.
pub fn slide_crossings(ground: Ground, stops: &mut [Stop]) -> f64 {
    let mut saved = 0.0;
    for _ in 0..SWEEPS {
        let saved_now: f64 =
            (1..stops.len() - 1).filter_map(|index| slide(ground, &mut stops[index - 1..=index + 1])).sum();
        saved += saved_now;
        if saved_now < 1.0 {
            break;
        }
    }
    saved
}

/// Moves the middle one of three stops along its edge, if it is a crossing and that is cheaper.
fn slide(ground: Ground, stops: &mut [Stop]) -> Option<f64> {
    let [Stop { location: before, .. }, Stop { location: crossing, via: Via::Crossing(edge) }, after] = stops else {
        return None;
    };
    let after = after.location;
    let entered = ground.open(crossing.polygon)?;
    let edge = usize::from(*edge);
    *crossing = ground.mesh.settle(entered, crossing.point);
    let cost_before = ground.cost(ground.across(entered, edge)?.polygon.label)?;
    let cost_after = ground.cost(entered.polygon.label)?;

    let start = entered.corners()[edge].point;
    let along = entered.wedge(edge)[0];
    let mut shares = [0.0, 1.0];
    for _ in 0..HALVINGS {
        let middle = (shares[0] + shares[1]) / 2.0;
        let point = start + along * middle;
        let pull = (point - before.point).normalize_or_zero() * cost_before
            + (point - after.point).normalize_or_zero() * cost_after;
        shares[usize::from(pull.dot(along) > 0.0)] = middle;
    }

    let cost_by = |middle| Some(ground.walk_cost(*before, middle)? + ground.walk_cost(middle, after)?);
    let present =
        cost_before * before.point.distance(crossing.point) + cost_after * crossing.point.distance(after.point);
    let mut target = start + along * shares[0];
    for _ in 0..TRIES {
        let moved = ground.mesh.settle(entered, target);
        let cost = cost_before * before.point.distance(moved.point) + cost_after * moved.point.distance(after.point);
        // The walk may graze the dearer side of the edge for a unit or two.
        if cost < present && cost_by(moved).is_some_and(|walked| walked < present) {
            *crossing = moved;
            return Some(present - cost);
        }
        target = target.midpoint(crossing.point);
    }
    None
}
