//! On each level, the land that roads leave free, and the land that roads and sidewalks do.

use std::collections::BTreeMap;

use bakehouse_city::Form;
use bakehouse_city::plane::{self, Rect, Ring, Shape};
use glam::DVec2;
use rayon::prelude::*;

use crate::Plan;
use crate::junctions::Network;

/// A narrower strip between two roads is paved over.
pub const MIN_MEDIAN_M: f64 = 0.8;
/// A narrower strip between two sidewalks becomes sidewalk.
pub const MIN_BLOCK_WIDTH_M: f64 = 2.0;
/// Points that are this close to a straight line are left out.
const TOLERANCE_M: f64 = 0.004;
const JOINT_OVERLAP_M: f64 = 0.02;
/// Between the sidewalks and a boundary that the plan does not give.
const MARGIN_M: f64 = 1.0;
/// The land is taken to end this far beyond everything.
const FRAME_M: f64 = 10.0;
/// To search a larger piece of land for narrow places takes longer than to remove them.
const MAX_SEARCHED_POINTS: usize = 600;

/// The pieces of land between streets.
pub struct Outlines {
    pub unpaved: Vec<Shape>,
    pub blocks: Vec<Shape>,
}

/// One level's streets, as shapes that overlap.
#[derive(Default)]
pub struct Strips {
    paved: Vec<Shape>,
    /// With their sidewalks.
    walked: Vec<Shape>,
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

fn simplified(shape: &Shape) -> Shape {
    shape.iter().map(|ring| plane::simplified_ring(ring, TOLERANCE_M)).collect()
}

/// For each level that a road has ground on: the paved strip, and that with its sidewalks.
fn strips_of(network: &Network, index: usize) -> Vec<(i32, Shape, Option<Shape>)> {
    let road = &network.roads[index];
    let mut strips = Vec::new();
    let [start, end] = extent(network, index);
    let [first, last] = network.ends[index].map(|node| network.nodes[node].level);
    let parts =
        [(first, start.min(0.0), start), (road.profile.level, start, end), (last, end, road.line.length().max(end))];
    for run in parts.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].1 < run[run.len() - 1].2) {
        // Roads overlap a little at a joint, so that no hairline of land is left between them.
        let overlap_m = |end: usize| {
            let node = &network.nodes[network.ends[index][end]];
            let is_level = node.arms.iter().all(|arm| network.roads[arm.link].profile.level == run[0].0);
            if node.form == Form::Joint && is_level { JOINT_OVERLAP_M } else { 0.0 }
        };
        let strip =
            |beyond_m| simplified(&road.strip(run[0].1 - overlap_m(0), run[run.len() - 1].2 + overlap_m(1), beyond_m));
        // A side without a sidewalk stops inside the road, so that it leaves no sliver beside the curb.
        let beyond_m =
            road.profile.sidewalks_m.map(|sidewalk_m| if sidewalk_m > 0.0 { sidewalk_m } else { -MIN_MEDIAN_M });
        strips.push((run[0].0, strip([0.0; 2]), (road.profile.sidewalks_m != [0.0; 2]).then(|| strip(beyond_m))));
    }
    strips
}

pub fn strips(network: &Network) -> BTreeMap<i32, Strips> {
    let mut levels = BTreeMap::from([(0, Strips::default())]);
    let of_roads = (0..network.roads.len()).into_par_iter().flat_map_iter(|index| strips_of(network, index));
    for (level, paved, walked) in Vec::from_par_iter(of_roads) {
        let strips = levels.entry(level).or_default();
        strips.paved.push(paved);
        strips.walked.extend(walked);
    }
    for node in &network.nodes {
        let strips = levels.entry(node.level).or_default();
        strips.paved.extend_from_slice(&node.paved);
        strips.walked.extend_from_slice(&node.walked);
    }
    levels
}

/// The default boundary, in whole metres.
pub fn rectangle_round(levels: &BTreeMap<i32, Strips>, plan: &Plan) -> Rect {
    let streets =
        levels.values().flat_map(|level| [&level.paved, &level.walked]).flatten().flatten().flatten().copied();
    let Rect { min, max } = Rect::around(streets.chain(plan.extent().ring())).grown(MARGIN_M);
    Rect { min: min.floor(), max: max.ceil() }
}

impl Outlines {
    pub fn new(strips: &Strips, bounds: Rect) -> Self {
        let frame = [vec![bounds.grown(FRAME_M).ring()]];
        let between = |shapes: &[Shape], min_width_m: f64| {
            plane::difference(&frame, shapes)
                .par_iter()
                .flat_map_iter(|land| without_necks(simplified(land), min_width_m))
                .collect()
        };
        let (unpaved, blocks) =
            rayon::join(|| between(&strips.paved, MIN_MEDIAN_M), || between(&strips.walked, MIN_BLOCK_WIDTH_M));
        Self { unpaved, blocks }
    }
}

/// A morphological opening: the land without its parts that are narrower than `min_width_m`.
fn without_necks(land: Shape, min_width_m: f64) -> Vec<Shape> {
    let is_searched = land.iter().map(Ring::len).sum::<usize>() <= MAX_SEARCHED_POINTS;
    if is_searched && !has_neck(&land, min_width_m) {
        return vec![land];
    }
    let offset =
        |shapes: &[Shape], distance_m| plane::offset(shapes, distance_m).iter().map(simplified).collect::<Vec<_>>();
    offset(&offset(&[land], -min_width_m / 2.0), min_width_m / 2.0)
}

/// Whether a corner is near a side that faces it, or is very sharp.
fn has_neck(land: &Shape, min_width_m: f64) -> bool {
    /// A corner of less than 45 degrees.
    const MIN_COSINE: f64 = -0.7;
    let edges: Vec<_> = land
        .iter()
        .flat_map(|ring| plane::edges(ring))
        .map(|edge| (Rect::around(edge).grown(min_width_m), edge))
        .collect();
    land.iter().any(|ring| {
        (0..ring.len()).any(|index| {
            let [before, corner, after] = [0, 1, 2].map(|step| ring[(index + step) % ring.len()]);
            let [arriving, leaving] = [corner - before, after - corner].map(|run| run.normalize_or_zero());
            let is_faced = |&(near, [a, b]): &(Rect, [DVec2; 2])| {
                near.contains(corner)
                    && (b - a).dot(arriving + leaving) < 0.0
                    && a != corner
                    && b != corner
                    && plane::distance_to([a, b], corner) < min_width_m
            };
            ring.len() < 3 || arriving.dot(leaving) < MIN_COSINE || edges.iter().any(is_faced)
        })
    })
}
