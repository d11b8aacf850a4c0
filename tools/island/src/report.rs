//! What is measured on the finished meshes.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, compass};
use glam::{Quat, Vec3, Vec3Swizzles};
use serde::Serialize;

use crate::lod::Lod;
use crate::shape::{Hole, Shape};

/// The directions across a hole that are tried, and how far each looks for rock, in the hole's radii.
const HOLE_DIRECTIONS: usize = 64;
const ROCK_REACH: f32 = 3.0;
const MIN_ROCK_AROUND: f32 = 0.5;
/// How far the width and depth may be from what was asked for.
const MAX_SIZE_ERROR: f32 = 0.15;

#[derive(Serialize)]
pub struct Report {
    pub seed: u32,
    pub triangles: usize,
    vertices: usize,
    pub width_m: f32,
    pub depth_m: f32,
    strands: usize,
    /// The shares of the top, seen from above.
    top: TopShares,
    holes: Vec<HoleReport>,
    pub lods: Vec<LodReport>,
    collision: Option<CollisionReport>,
}

#[derive(Serialize)]
struct TopShares {
    grass: f32,
    sand: f32,
    rock: f32,
}

#[derive(Serialize)]
struct HoleReport {
    /// `None` if no triangle lies between its ends.
    clear_radius_m: Option<f32>,
    rock_around: f32,
}

#[derive(Serialize)]
pub struct LodReport {
    triangles: usize,
    error_m: f32,
    pub switch_distance_m: f32,
}

#[derive(Serialize)]
struct CollisionReport {
    triangles: usize,
    error_m: f32,
}

fn rounded(value: f32) -> f32 {
    (value * 1e3).round() / 1e3
}

impl Report {
    pub fn measure(lods: &[Lod], collision: Option<&Lod>, shape: &Shape) -> Self {
        let finest = &lods[0];
        let bounds = finest.mesh().bounds();
        let top = finest.mesh().positions.iter().copied().filter(|point| point.y > finest.turf_floor_m);
        let mut distance_m = 0.0_f32;
        let lod = |lod: &Lod| {
            let error_m = lod.error_m(finest);
            distance_m = distance_m.max(finest.switch_distance_m(error_m));
            LodReport {
                triangles: lod.mesh().triangles.len(),
                error_m: rounded(error_m),
                switch_distance_m: rounded(distance_m),
            }
        };
        let hole = |hole: &Hole| {
            let clear_m =
                lods.iter().chain(collision).map(|lod| clear_radius_m(hole, lod)).fold(f32::INFINITY, f32::min);
            HoleReport {
                clear_radius_m: clear_m.is_finite().then(|| rounded(clear_m)),
                rock_around: rounded(rock_around(
                    hole,
                    hole.middle(&shape.plan, shape.spec.depth_m).unwrap_or(hole.at(0.5)),
                    finest,
                )),
            }
        };
        Self {
            seed: shape.seed.0,
            triangles: finest.mesh().triangles.len(),
            vertices: finest.mesh().positions.len(),
            width_m: rounded(Bounds::around(top).size().xz().max_element()),
            depth_m: rounded(-bounds.min.y),
            strands: shape.strands.len(),
            top: top_shares(finest),
            holes: shape.spec.holes.iter().map(hole).collect(),
            lods: lods[1..].iter().map(lod).collect(),
            collision: collision.map(|collision| CollisionReport {
                triangles: collision.mesh().triangles.len(),
                error_m: rounded(collision.error_m(finest)),
            }),
        }
    }

    pub fn warnings(&self, shape: &Shape, finest: &Lod) -> Vec<String> {
        let mut warnings = Vec::new();
        for (number, _) in (1..).zip(&self.holes).filter(|(_, hole)| hole.rock_around < MIN_ROCK_AROUND) {
            warnings.push(format!(
                "hole {number} has little rock around its middle; lead it under the top, and deeper than its radius"
            ));
        }
        for (number, crack) in (1..).zip(&shape.spec.cracks) {
            if !crack.meets(&shape.plan) {
                warnings
                    .push(format!("crack {number} misses the top; its points are [x, z] in the baked island's space"));
            } else if crack.width_m < finest.min_crack_width_m {
                let width_m = finest.min_crack_width_m;
                warnings.push(format!("crack {number} is widened to {width_m:.2} m, the least at this many triangles"));
            }
        }
        let sizes = [("wide", self.width_m, shape.spec.width_m), ("deep", self.depth_m, shape.spec.depth_m)];
        for (name, actual_m, asked_m) in sizes {
            if (actual_m / asked_m - 1.0).abs() > MAX_SIZE_ERROR {
                warnings.push(format!(
                    "it is {actual_m:.1} m {name}, not {asked_m}; check that no hole or crack cuts it short"
                ));
            }
        }
        warnings.into_iter().map(|warning| format!("{}: {warning}", shape.spec.path.display())).collect()
    }
}

fn top_shares(lod: &Lod) -> TopShares {
    let mesh = lod.mesh();
    let mut sum = Vec3::ZERO;
    for (index, triangle) in mesh.triangles.iter().enumerate() {
        let area_normal = mesh.area_normal(index);
        let above = mesh.centroid(index) + area_normal.normalize_or_zero() * area_normal.length().sqrt() * 0.01;
        if area_normal.y > 0.0 && above.y > lod.turf_floor_m && !lod.tracer.is_blocked(&Ray::new(above, Vec3::Y)) {
            sum += triangle.iter().map(|&vertex| lod.paint.weights[vertex as usize].truncate()).sum::<Vec3>()
                * area_normal.y;
        }
    }
    let [grass, sand, rock] = (sum / sum.element_sum().max(f32::MIN_POSITIVE)).to_array().map(rounded);
    TopShares { grass, sand, rock }
}

fn clear_radius_m(hole: &Hole, lod: &Lod) -> f32 {
    let mesh = lod.mesh();
    (0..mesh.triangles.len()).map(|triangle| hole.clearance(mesh.corners(triangle))).fold(f32::INFINITY, f32::min)
}

/// The share of the directions across a hole that meet rock, at its middle.
fn rock_around(hole: &Hole, middle: Vec3, lod: &Lod) -> f32 {
    let turn = Quat::from_rotation_arc(Vec3::Y, hole.direction);
    let rays =
        compass::<HOLE_DIRECTIONS>().map(|level| Ray::new(middle, turn * level).within(hole.radius_m * ROCK_REACH));
    rays.iter().filter(|ray| lod.tracer.is_blocked(ray)).count() as f32 / HOLE_DIRECTIONS as f32
}
