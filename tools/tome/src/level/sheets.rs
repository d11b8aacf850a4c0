//! Voxels block both ways, but a single-sided surface is not drawn from behind. Where a camera could stand behind
//! one, it must not be solid: a flat one becomes a sheet, which hides from its front only, and a curved one hides nothing.

use std::collections::BTreeMap;

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Ray, Tracer};
use glam::Vec3;
use rayon::prelude::*;

use super::{Level, Occlusion, Sheet};

/// Triangles that face alike within a cube of this many voxels are probed together. Larger groups take fewer rays.
const GROUP_VOXELS: f32 = 16.0;
/// Triangles face alike if their unit normals round alike after scaling by this. It leaves -1, 0 or 1 on each axis.
const GROUP_NORMAL_STEPS: f32 = 1.4;
/// A group with no more area than this, in faces of a voxel, is too small to probe.
const MIN_GROUP_VOXEL_FACES: f32 = 2.0;
/// Triangles lie in one plane if their unit normals round alike to this many steps, which is about 0.06 degrees,
const PLANE_NORMAL_STEPS: f32 = 1024.0;
/// and their distances from the origin round alike to this many steps a voxel.
const PLANE_STEPS_PER_VOXEL: f32 = 4.0;

/// The rays that are cast into the hemisphere behind a point.
const RAY_COUNT: u32 = 16;
/// They start this many voxels behind the surface, so that they do not hit it.
const RAY_OFFSET_VOXELS: f32 = 0.05;
/// Turning each ray by this from the last gives a Fibonacci spiral, which covers the hemisphere evenly.
const GOLDEN_ANGLE_RADIANS: f32 = 2.399_963;
/// If more rays than this hit back faces, the point is inside a solid.
const MAX_BACK_HITS: u32 = RAY_COUNT / 8;
/// If at least this many hit front faces, more of the level lies behind the surface.
const MIN_FRONT_HITS: u32 = RAY_COUNT / 5;
/// Open space behind a surface is sky if the direction to it has a greater Y than this. Else it is under the ground.
const MIN_SKY_DIRECTION_Y: f32 = -0.5;

/// What lies behind a surface, in rising order of how likely a camera is to be there.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum BackSide {
    /// The inside of a solid, or the void under the ground.
    Unreachable,
    /// Open sky, as above a ceiling.
    Sky,
    /// More of the level.
    Level,
}

/// Finds the level's sheets, and stops other surfaces that can be seen from behind from occluding. `open_triangles` are
/// those of components that have a boundary.
pub fn classify_single_sided(level: &mut Level, open_triangles: &[u32], min_area_m2: f32) {
    let is_single_sided = |&triangle: &usize| !level.triangle_info[triangle].double_sided;
    let candidates: Vec<usize> =
        open_triangles.iter().map(|&triangle| triangle as usize).filter(is_single_sided).collect();
    if candidates.is_empty() {
        return;
    }
    let back_sides = probe_back_sides(level, &candidates);

    let Level { mesh, triangle_info, sheets, voxel_m, .. } = level;
    let planes = group_by_key(&candidates, |triangle| {
        let normal = unit_normal(mesh, triangle);
        let distance_voxels = normal.dot(centroid(mesh, triangle)) / *voxel_m as f32;
        (quantise(normal * PLANE_NORMAL_STEPS), (distance_voxels * PLANE_STEPS_PER_VOXEL).round() as i32)
    });
    for plane in planes {
        if plane.iter().all(|&triangle| back_sides[triangle] == BackSide::Unreachable) {
            continue;
        }
        if total_area(mesh, &plane) >= min_area_m2 {
            for &triangle in &plane {
                triangle_info[triangle].occlusion = Occlusion::Sheet(sheets.len() as u32);
            }
            let normal: Vec3 = plane.iter().map(|&triangle| mesh.area_normal(triangle)).sum();
            sheets.push(Sheet { point: centroid(mesh, plane[0]), normal: normal.normalize_or_zero() });
        } else {
            for triangle in plane.into_iter().filter(|&triangle| back_sides[triangle] == BackSide::Level) {
                triangle_info[triangle].occlusion = Occlusion::Never;
            }
        }
    }
}

/// For each of the level's triangles, what lies behind it. Only the candidates are probed.
fn probe_back_sides(level: &Level, candidates: &[usize]) -> Vec<BackSide> {
    let mesh = &level.mesh;
    let group_side_m = level.voxel_m as f32 * GROUP_VOXELS;
    let groups = group_by_key(candidates, |triangle| {
        (quantise(centroid(mesh, triangle) / group_side_m), quantise(unit_normal(mesh, triangle) * GROUP_NORMAL_STEPS))
    });
    let probe = BackSideProbe::new(level);
    let found: Vec<BackSide> = groups.par_iter().map(|group| probe.probe_group(group)).collect();

    let mut back_sides = vec![BackSide::Unreachable; level.triangle_count()];
    for (group, back_side) in groups.into_iter().zip(found) {
        for triangle in group {
            back_sides[triangle] = back_side;
        }
    }
    back_sides
}

/// Casts rays at the occluders from behind a surface.
struct BackSideProbe<'a> {
    level: &'a Level,
    tracer: Tracer,
    /// The level's index for each of the tracer's triangles.
    level_triangles: Vec<usize>,
}

impl<'a> BackSideProbe<'a> {
    fn new(level: &'a Level) -> Self {
        let level_triangles: Vec<usize> = level.occluder_triangles().collect();
        let triangles = level_triangles.iter().map(|&triangle| level.mesh.triangles[triangle]).collect();
        let tracer = Tracer::new(&Mesh { positions: level.mesh.positions.clone(), triangles });
        Self { level, tracer, level_triangles }
    }

    /// Probes behind the centroid of the group's largest triangle, and at three more points if that triangle is large.
    fn probe_group(&self, group: &[usize]) -> BackSide {
        let mesh = &self.level.mesh;
        let voxel_m = self.level.voxel_m as f32;
        let is_probed = total_area(mesh, group) > MIN_GROUP_VOXEL_FACES * voxel_m * voxel_m;
        let largest = group.iter().copied().max_by(|&a, &b| area(mesh, a).total_cmp(&area(mesh, b)));
        let Some(largest) = largest.filter(|_| is_probed) else { return BackSide::Unreachable };

        let backward = -unit_normal(mesh, largest);
        let probe_at = |point: Vec3| self.probe_point(point + backward * voxel_m * RAY_OFFSET_VOXELS, backward);
        let centre = centroid(mesh, largest);
        let mut back_side = probe_at(centre);

        let group_side_m = voxel_m * GROUP_VOXELS;
        if area(mesh, largest) > group_side_m * group_side_m {
            for corner in mesh.corners(largest) {
                back_side = back_side.max(probe_at(corner.midpoint(centre)));
            }
        }
        back_side
    }

    fn probe_point(&self, point: Vec3, backward: Vec3) -> BackSide {
        let (tangent, bitangent) = backward.any_orthonormal_pair();
        let mut front_hits = 0;
        let mut back_hits = 0;
        for ray in 0..RAY_COUNT {
            let height = (ray as f32 + 0.5) / RAY_COUNT as f32;
            let (sin, cos) = libm::sincosf(ray as f32 * GOLDEN_ANGLE_RADIANS);
            let direction = backward * height + (tangent * cos + bitangent * sin) * (1.0 - height * height).sqrt();
            let Some(hit) = self.tracer.nearest(&Ray::new(point, direction)) else { continue };
            if hit.front || self.level.triangle_info[self.level_triangles[hit.triangle as usize]].double_sided {
                front_hits += 1;
            } else {
                back_hits += 1;
            }
            if back_hits > MAX_BACK_HITS {
                return BackSide::Unreachable;
            }
        }

        if front_hits >= MIN_FRONT_HITS {
            BackSide::Level
        } else if backward.y > MIN_SKY_DIRECTION_Y {
            BackSide::Sky
        } else {
            BackSide::Unreachable
        }
    }
}

/// The groups are in the order of their keys.
fn group_by_key<Key: Ord>(triangles: &[usize], key: impl Fn(usize) -> Key) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<Key, Vec<usize>> = BTreeMap::new();
    for &triangle in triangles {
        groups.entry(key(triangle)).or_default().push(triangle);
    }
    groups.into_values().collect()
}

fn quantise(vector: Vec3) -> [i32; 3] {
    vector.round().as_ivec3().to_array()
}

fn unit_normal(mesh: &Mesh, triangle: usize) -> Vec3 {
    mesh.area_normal(triangle).normalize_or_zero()
}

fn centroid(mesh: &Mesh, triangle: usize) -> Vec3 {
    mesh.corners(triangle).iter().sum::<Vec3>() / 3.0
}

fn area(mesh: &Mesh, triangle: usize) -> f32 {
    mesh.area_normal(triangle).length() / 2.0
}

fn total_area(mesh: &Mesh, triangles: &[usize]) -> f32 {
    triangles.iter().map(|&triangle| area(mesh, triangle)).sum()
}
