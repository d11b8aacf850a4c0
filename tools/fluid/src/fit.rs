//! Refines a draped grid against its measured error. Flat cells between points on the water cut through crests and
//! bridge troughs; moving the points along their rays lets the cells straddle the surface instead.

use crate::caster::Caster;
use crate::drape::Vertex;

const SWEEPS: usize = 6;
/// How much a vertex's own gap counts beside that of an edge's middle, which stands for more of the surface.
const VERTEX_WEIGHT: f32 = 0.5;

/// An edge, and how far the water lies above its middle.
struct Gap {
    ends: [usize; 2],
    metres: f32,
    /// Small for an edge that runs nearly along the rays, where a gap in height is hardly a gap at all.
    weight: f32,
}

/// Least squares on the vertices and the middles of the edges, reweighted so that large gaps pull no harder than usual ones.
pub fn heights(vertices: &mut [Vertex], rows: usize, caster: &Caster) {
    let gaps = measure(vertices, rows, caster);
    let usual = gaps.iter().map(|gap| gap.metres.abs() * gap.weight).sum::<f32>() / gaps.len() as f32 * 3.0;
    if gaps.is_empty() || usual <= 0.0 {
        return;
    }
    let mut lifts = vec![0.0f32; vertices.len()];
    for _ in 0..SWEEPS {
        let mut sums: Vec<(f32, f32)> = lifts.iter().map(|lift| (-lift * VERTEX_WEIGHT, VERTEX_WEIGHT)).collect();
        for &Gap { ends, metres, weight } in &gaps {
            let left = metres - lifts[ends[0]].midpoint(lifts[ends[1]]);
            let weight = 0.5 * weight * usual / left.abs().max(usual);
            for end in ends {
                sums[end] = (sums[end].0 + weight * left, sums[end].1 + weight);
            }
        }
        lifts.iter_mut().zip(sums).for_each(|(lift, (pull, stiffness))| *lift += pull / stiffness);
    }
    vertices.iter_mut().zip(lifts).for_each(|(vertex, lift)| vertex.point.z += lift);
}

fn measure(vertices: &[Vertex], rows: usize, caster: &Caster) -> Vec<Gap> {
    let edges = (0..vertices.len()).flat_map(|from| {
        // Which diagonal a cell gets is not known yet, so both count.
        let edges = [[from, from + rows], [from, from + 1], [from, from + rows + 1], [from + 1, from + rows]];
        edges.into_iter().take(if from % rows + 1 == rows { 1 } else { 4 })
    });
    let gap = |ends: [usize; 2]| {
        let (from, to) = (vertices[ends[0]], *vertices.get(ends[1])?);
        let (middle, edge) = (from.point.midpoint(to.point), to.point - from.point);
        if !from.wet || !to.wet || edge.length_squared() == 0.0 {
            return None;
        }
        let metres = caster.cast(middle.truncate())?.z - middle.z;
        Some(Gap { ends, metres, weight: edge.truncate().length() / edge.length() })
    };
    edges.filter_map(gap).collect()
}
