//! All that is paved on each level, and all that is paved or walked on.

use std::collections::BTreeMap;

use bakehouse_city::Form;
use bakehouse_city::plane::{self, Rect, Shape};
use rayon::prelude::*;

use crate::Plan;
use crate::junctions::Network;

/// A narrower strip between two roads is paved over.
pub const MIN_MEDIAN_M: f64 = 0.8;
/// A narrower strip between two sidewalks becomes sidewalk.
pub const MIN_BLOCK_WIDTH_M: f64 = 2.0;
/// Offsets leave points that are this close to a straight line.
const TOLERANCE_M: f64 = 0.004;
/// Between the sidewalks and a boundary that the plan does not give.
const MARGIN_M: f64 = 1.0;

#[derive(Default)]
pub struct Outlines {
    pub paved: Vec<Shape>,
    pub walked: Vec<Shape>,
}

/// The stations between which a road has ground of its own. Where it leaves the city it runs on, to be cut at the
/// boundary whatever the angle.
pub fn extent(network: &Network, road: usize) -> [f64; 2] {
    const OVERRUN_REACHES: f64 = 4.0;
    let found = &network.roads[road];
    [0, 1].map(|end| match network.nodes[network.ends[road][end]].form {
        Form::Exit => found.station(end, -OVERRUN_REACHES * found.profile.reach_m()),
        _ => found.mouths()[end],
    })
}

impl Outlines {
    pub fn of_levels(network: &Network) -> BTreeMap<i32, Self> {
        let mut levels = BTreeMap::<i32, Self>::from([(0, Self::default())]);
        for (index, road) in network.roads.iter().enumerate() {
            let [start, end] = extent(network, index);
            let [first, last] = network.ends[index].map(|node| network.nodes[node].level);
            let mut parts = vec![
                (first, 0.0_f64.min(start), start),
                (road.profile.level, start, end),
                (last, end, road.line.length().max(end)),
            ];
            parts.dedup_by(|later, earlier| {
                earlier.2 = if later.0 == earlier.0 { later.2 } else { earlier.2 };
                later.0 == earlier.0
            });
            for (level, from, to) in parts.into_iter().filter(|(_, from, to)| from < to) {
                let outlines = levels.entry(level).or_default();
                outlines.paved.push(road.strip(from, to, [0.0; 2]));
                if road.profile.sidewalks_m != [0.0; 2] {
                    // A side without one stops inside the road, so that it leaves no sliver beside the curb.
                    let beyond_m = road
                        .profile
                        .sidewalks_m
                        .map(|sidewalk_m| if sidewalk_m > 0.0 { sidewalk_m } else { -MIN_MEDIAN_M });
                    outlines.walked.push(road.strip(from, to, beyond_m));
                }
            }
        }
        for node in &network.nodes {
            let outlines = levels.entry(node.level).or_default();
            outlines.paved.extend_from_slice(&node.paved);
            outlines.walked.extend_from_slice(&node.walked);
        }
        levels.par_iter_mut().for_each(|(_, outlines)| {
            let close_walked = || closed(&plane::union(&outlines.walked), MIN_BLOCK_WIDTH_M);
            let (paved, walked) = rayon::join(|| closed(&plane::union(&outlines.paved), MIN_MEDIAN_M), close_walked);
            *outlines = Self { paved, walked };
        });
        levels
    }
}

/// With gaps that are narrower than `gap_m` filled.
fn closed(shapes: &[Shape], gap_m: f64) -> Vec<Shape> {
    let simplify = |shapes: Vec<Shape>| -> Vec<Shape> {
        shapes
            .iter()
            .map(|shape| shape.iter().map(|ring| plane::simplified_ring(ring, TOLERANCE_M)).collect())
            .collect()
    };
    simplify(plane::offset(&simplify(plane::offset(shapes, gap_m / 2.0)), -gap_m / 2.0))
}

/// The default boundary, in whole metres.
pub fn rectangle_round(levels: &BTreeMap<i32, Outlines>, plan: &Plan) -> Rect {
    let streets =
        levels.values().flat_map(|level| [&level.paved, &level.walked]).flatten().flatten().flatten().copied();
    let Rect { min, max } = Rect::around(streets.chain(plan.extent().ring())).grown(MARGIN_M);
    Rect { min: min.floor(), max: max.ceil() }
}
