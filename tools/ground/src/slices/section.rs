//! Finds a slice's road, curbs and sidewalks from its shape.

use anyhow::{Context, Result};
use glam::DVec2;

use super::Axis;
use crate::batch::Vertex;

const SAMPLES: usize = 400;
/// Heights are taken so far inside a slice's ends and sides, as a share of its size, clear of any bevel.
const INSET: f64 = 0.02;
/// A step lower than this share of the width is paint, and no curb.
const MIN_CURB_SHARE: f64 = 0.002;

/// Pairs are left, then right, as distances to the left of the middle.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    /// At the edges, if it has no sidewalks.
    pub curbs: [f64; 2],
    pub edges: [f64; 2],
    /// The heights of the road and of the sidewalks.
    pub road: f64,
    pub sidewalk: f64,
}

/// The highest surface at a place.
fn top(triangles: &[(usize, [Vertex; 3])], place: DVec2) -> Option<f64> {
    let height = |(_, corners): &(usize, [Vertex; 3])| {
        let [a, b, c] = corners.map(|corner| corner.position.truncate() - place);
        let weights = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        let total: f64 = weights.iter().sum();
        let is_over = total > 0.0 && weights.iter().all(|&weight| weight >= 0.0);
        is_over.then(|| {
            corners.iter().zip(weights).map(|(corner, weight)| corner.position.z * weight / total).sum::<f64>()
        })
    };
    triangles.iter().filter_map(height).reduce(f64::max)
}

/// A street runs between its two raised sides, or else the long way.
pub fn guess_axis(triangles: &[(usize, [Vertex; 3])], centre: DVec2, size: DVec2) -> Axis {
    let sides = |axis: DVec2| {
        [-1.0, 1.0]
            .map(|side| top(triangles, centre + axis * size * side * (0.5 - INSET)).unwrap_or(f64::MIN / 4.0))
            .iter()
            .sum::<f64>()
    };
    let rise = sides(DVec2::Y) - sides(DVec2::X);
    let runs_along_x = if rise.abs() > MIN_CURB_SHARE * size.min_element() { rise > 0.0 } else { size.x > size.y };
    if runs_along_x { Axis::X } else { Axis::Z }
}

impl Section {
    /// At the slice's start, where it must match its neighbours.
    pub fn measure(triangles: &[(usize, [Vertex; 3])], length: f64, width: f64) -> Result<Self> {
        let height = |left: f64| top(triangles, DVec2::new(INSET * length, left));
        let mut middle: Vec<f64> =
            (0..SAMPLES).filter_map(|sample| height((sample as f64 / SAMPLES as f64 - 0.5) * width / 3.0)).collect();
        middle.sort_by(f64::total_cmp);
        let road = *middle
            .get(middle.len() / 2)
            .context("it has no road in its middle; give it `role = \"overlay\"`, or check `along`")?;
        let edges = [width / 2.0, -width / 2.0];
        let sides =
            edges.map(|edge| height(edge * (1.0 - 2.0 * INSET)).filter(|side| side - road > MIN_CURB_SHARE * width));
        let curbs = [0, 1].map(|side| {
            let Some(sidewalk) = sides[side] else { return edges[side] };
            // From the edge inward, to the first place that is nearer the road's height; then by halves.
            let is_road = |left: f64| height(left).is_some_and(|found| found < road.midpoint(sidewalk));
            let step = edges[side] / SAMPLES as f64;
            let inner = (0..SAMPLES)
                .rev()
                .map(|sample| sample as f64 * step)
                .skip_while(|left| left.abs() > width * (0.5 - INSET))
                .find(|&left| is_road(left));
            let inner = inner.unwrap_or(0.0).abs().max(step.abs()) * step.signum();
            let halve = |[inner, outer]: [f64; 2], _| {
                if is_road(inner.midpoint(outer)) {
                    [inner.midpoint(outer), outer]
                } else {
                    [inner, inner.midpoint(outer)]
                }
            };
            (0..20).fold([inner, inner + step], halve)[0]
        });
        Ok(Self { curbs, edges, road, sidewalk: sides.into_iter().flatten().fold(road, f64::max) })
    }
}
