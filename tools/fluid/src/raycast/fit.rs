//! Fits the heights of a cast grid to the water. Flat cells between points on the water cut through crests and bridge
//! troughs; moving the points along their rays lets the cells straddle the surface instead.

use super::CastVertex;
use crate::projection::RayCaster;

/// Jacobi iterations. Each spreads a correction by one cell.
const ITERATIONS: usize = 6;
/// How much a vertex's own residual counts beside that of an edge's midpoint, which stands for more of the surface.
const VERTEX_WEIGHT: f32 = 0.5;
/// The Huber threshold, in mean residuals. A larger residual, as at a step, pulls no harder than one of this size.
const HUBER_THRESHOLD: f32 = 3.0;

/// An edge, and how far the water lies above its midpoint.
struct EdgeResidual {
    ends: [usize; 2],
    height_m: f32,
    /// Small for an edge that runs nearly along the rays, where a difference in height is a small distance.
    weight: f32,
}

/// Iteratively reweighted least squares on the vertices and the midpoints of the edges, with Huber's weights.
pub(super) fn fit_heights(vertices: &mut [CastVertex], rows: usize, caster: &RayCaster) {
    let edges = measure_residuals(vertices, rows, caster);
    let mean_residual = edges.iter().map(|edge| edge.height_m.abs() * edge.weight).sum::<f32>() / edges.len() as f32;
    let threshold = mean_residual * HUBER_THRESHOLD;
    if edges.is_empty() || threshold <= 0.0 {
        return;
    }

    let mut offsets = vec![0.0f32; vertices.len()];
    for _ in 0..ITERATIONS {
        let mut residual_sums: Vec<f32> = offsets.iter().map(|offset| -offset * VERTEX_WEIGHT).collect();
        let mut weight_sums = vec![VERTEX_WEIGHT; offsets.len()];
        for &EdgeResidual { ends, height_m, weight } in &edges {
            let residual = height_m - offsets[ends[0]].midpoint(offsets[ends[1]]);
            let weight_per_end = 0.5 * weight * threshold / residual.abs().max(threshold);
            for end in ends {
                residual_sums[end] += weight_per_end * residual;
                weight_sums[end] += weight_per_end;
            }
        }
        for (vertex, offset) in offsets.iter_mut().enumerate() {
            *offset += residual_sums[vertex] / weight_sums[vertex];
        }
    }

    for (vertex, offset) in vertices.iter_mut().zip(offsets) {
        vertex.position.z += offset;
    }
}

/// Casts a ray through the midpoint of each edge that has two wet ends.
fn measure_residuals(vertices: &[CastVertex], rows: usize, caster: &RayCaster) -> Vec<EdgeResidual> {
    let edges = (0..vertices.len()).flat_map(|from| {
        // Which diagonal a cell gets is not known yet, so both count. The last row has only the edge across.
        let edges = [[from, from + rows], [from, from + 1], [from, from + rows + 1], [from + 1, from + rows]];
        let is_last_row = from % rows + 1 == rows;
        edges.into_iter().take(if is_last_row { 1 } else { edges.len() })
    });
    let measure = |ends: [usize; 2]| {
        let from = vertices[ends[0]];
        let to = *vertices.get(ends[1])?;
        let edge = to.position - from.position;
        if !from.is_wet || !to.is_wet || edge.length_squared() == 0.0 {
            return None;
        }
        let middle = from.position.midpoint(to.position);
        let height_m = caster.cast(middle.truncate())?.z - middle.z;
        Some(EdgeResidual { ends, height_m, weight: edge.truncate().length() / edge.length() })
    };
    edges.filter_map(measure).collect()
}
