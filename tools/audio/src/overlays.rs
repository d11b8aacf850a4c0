//! Finds where one part of the ground lies just above another, as a road does on terrain. The two are simplified apart,
//! and within the height tolerance they would pass through each other.

use std::sync::atomic::{AtomicU8, Ordering};

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Ray, Tracer};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::ground::Ground;
use crate::mesh::Facing;

/// Layers that touch are still simplified to this fraction of the tolerance: 4 mm by default.
const MAX_WEIGHT: f32 = 64.0;
/// Triangles that are over 15 degrees apart cross, as a rock's do the soil, and are no layers.
const MIN_PARALLEL_COSINE: f64 = 0.966;
/// Each triangle is probed near each corner, by this weight of it.
const CORNER_WEIGHT: f64 = 2.0 / 3.0;

/// How many times a height error counts on each of the ground's triangles, so that neither layer moves by more than
/// half of the gap.
pub struct HeightWeights(Vec<u8>);

impl HeightWeights {
    pub fn new(ground: &Ground, height_tolerance_m: f64) -> Self {
        if ground.parts.len() == 1 {
            return Self(Vec::new());
        }
        let floors: Vec<u32> = (0..ground.triangles.len() as u32)
            .filter(|&triangle| ground.triangles[triangle as usize].facing == Facing::Up)
            .collect();
        let tracer = Tracer::new(&Mesh {
            positions: ground.points.iter().copied().map(DVec3::as_vec3).collect(),
            triangles: floors.iter().map(|&triangle| ground.triangles[triangle as usize].corners).collect(),
        });

        let max_gap_m = 2.0 * height_tolerance_m as f32;
        let weights: Vec<AtomicU8> = ground.triangles.iter().map(|_| AtomicU8::new(1)).collect();
        let probe = |triangle: u32, point: DVec3| {
            let ray = Ray { far: 2.0 * max_gap_m, ..Ray::new(point.as_vec3() + Vec3::Y * max_gap_m, Vec3::NEG_Y) };
            // Rejecting every hit makes the tracer visit them all.
            tracer.is_blocked_where(&ray, |hit| {
                let pair = [triangle, floors[hit.triangle as usize]];
                let [part, other_part] = pair.map(|layer| ground.triangles[layer as usize].part);
                if part != other_part && ground.normal(pair[0]).dot(ground.normal(pair[1])) >= MIN_PARALLEL_COSINE {
                    let weight = (max_gap_m / (hit.distance - max_gap_m).abs()).min(MAX_WEIGHT).ceil() as u8;
                    for layer in pair {
                        weights[layer as usize].fetch_max(weight, Ordering::Relaxed);
                    }
                }
                false
            });
        };
        floors.par_iter().for_each(|&triangle| {
            let [a, b, c] = ground.corners(triangle);
            for (corner, opposite) in [(a, b.midpoint(c)), (b, c.midpoint(a)), (c, a.midpoint(b))] {
                probe(triangle, opposite.lerp(corner, CORNER_WEIGHT));
            }
        });
        Self(weights.into_iter().map(AtomicU8::into_inner).collect())
    }

    #[inline]
    pub fn of(&self, triangle: usize) -> u8 {
        self.0.get(triangle).copied().unwrap_or(1)
    }
}
