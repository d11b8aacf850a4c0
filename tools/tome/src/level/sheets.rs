//! Voxels block both ways, but a single-sided surface is not drawn from behind. Where a camera could stand behind
//! one, it must not be solid: a flat one becomes a sheet, which hides from its front only, and a curved one hides nothing.

use std::collections::BTreeMap;

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Ray, Tracer};
use glam::Vec3;
use rayon::prelude::*;

use super::{Blocks, Level};

/// Triangles that face alike within a cube of this many voxels are judged together.
const GROUP_VOXELS: f32 = 16.0;
const RAYS: u32 = 16;

/// What lies behind a surface.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Behind {
    /// The inside of a solid, or the void under the ground.
    Nowhere,
    /// Open sky, as above a ceiling.
    Sky,
    /// More of the level.
    Level,
}

/// `open` are the triangles of patches that have a border.
pub fn free_single_sided(level: &mut Level, open: &[u32], least_area: f32) {
    let voxel = level.voxel as f32;
    let candidates: Vec<usize> =
        open.iter().map(|&at| at as usize).filter(|&at| !level.surfaces[at].double_sided).collect();
    if candidates.is_empty() {
        return;
    }
    let normal = |triangle: usize| level.mesh.area_normal(triangle).normalize_or_zero();
    let centre = |triangle: usize| level.mesh.corners(triangle).iter().sum::<Vec3>() / 3.0;
    let whole = |vector: Vec3| vector.round().as_ivec3().to_array();

    let lookout = Lookout::new(level);
    let groups = grouped(&candidates, |at| (whole(centre(at) / (voxel * GROUP_VOXELS)), whole(normal(at) * 1.4)));
    let mut behind = vec![Behind::Nowhere; level.surfaces.len()];
    for (group, found) in groups.iter().zip(groups.par_iter().map(|group| lookout.behind(group)).collect::<Vec<_>>()) {
        group.iter().for_each(|&triangle| behind[triangle] = found);
    }

    let planes = grouped(&candidates, |at| {
        (whole(normal(at) * 1024.0), (normal(at).dot(centre(at)) / voxel * 4.0).round() as i32)
    });
    let (mut sheets, mut changes) = (Vec::new(), Vec::new());
    for plane in planes.iter().filter(|plane| plane.iter().any(|&triangle| behind[triangle] != Behind::Nowhere)) {
        if area(&level.mesh, plane) >= least_area {
            let summed: Vec3 = plane.iter().map(|&triangle| level.mesh.area_normal(triangle)).sum();
            changes.extend(plane.iter().map(|&triangle| (triangle, Blocks::Sheet(sheets.len() as u32))));
            sheets.push((centre(plane[0]), summed.normalize_or_zero()));
        } else {
            changes.extend(plane.iter().filter(|&&at| behind[at] == Behind::Level).map(|&at| (at, Blocks::Never)));
        }
    }
    changes.into_iter().for_each(|(triangle, blocks)| level.surfaces[triangle].blocks = blocks);
    level.sheets = sheets;
}

fn grouped<Key: Ord>(triangles: &[usize], key: impl Fn(usize) -> Key) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<Key, Vec<usize>> = BTreeMap::new();
    triangles.iter().for_each(|&triangle| groups.entry(key(triangle)).or_default().push(triangle));
    groups.into_values().collect()
}

fn area(mesh: &Mesh, triangles: &[usize]) -> f32 {
    triangles.iter().map(|&triangle| mesh.area_normal(triangle).length() / 2.0).sum()
}

struct Lookout<'a> {
    level: &'a Level,
    tracer: Tracer,
    /// The level's number for each of the tracer's triangles.
    traced: Vec<usize>,
}

impl<'a> Lookout<'a> {
    fn new(level: &'a Level) -> Self {
        let traced: Vec<usize> =
            (0..level.surfaces.len()).filter(|&at| level.surfaces[at].blocks != Blocks::Never).collect();
        let triangles = traced.iter().map(|&at| level.mesh.triangles[at]).collect();
        Self { level, tracer: Tracer::new(&Mesh { positions: level.mesh.positions.clone(), triangles }), traced }
    }

    /// Looks out from behind the group's largest triangle, in more places if that is large.
    fn behind(&self, group: &[usize]) -> Behind {
        let (mesh, voxel) = (&self.level.mesh, self.level.voxel as f32);
        let size = |triangle: &&usize| area(mesh, &[**triangle]);
        let largest =
            group.iter().max_by(|a, b| size(a).total_cmp(&size(b))).filter(|_| area(mesh, group) > 2.0 * voxel * voxel);
        let Some(&largest) = largest else { return Behind::Nowhere };
        let (corners, back) = (mesh.corners(largest), -mesh.area_normal(largest).normalize_or_zero());
        let centre = corners.iter().sum::<Vec3>() / 3.0;
        let is_large = area(mesh, &[largest]) > (voxel * GROUP_VOXELS) * (voxel * GROUP_VOXELS);
        let places = [centre].into_iter().chain(corners.map(|corner| corner.midpoint(centre))).take(if is_large {
            4
        } else {
            1
        });
        places.map(|place| self.look(place + back * voxel * 0.05, back)).max().unwrap_or(Behind::Nowhere)
    }

    fn look(&self, from: Vec3, toward: Vec3) -> Behind {
        let (across, up) = toward.any_orthonormal_pair();
        let (mut fronts, mut backs) = (0, 0);
        for ray in 0..RAYS {
            // A spiral that covers the half sphere evenly.
            let height = (ray as f32 + 0.5) / RAYS as f32;
            let (sin, cos) = libm::sincosf(ray as f32 * 2.399_963);
            let direction = toward * height + (across * cos + up * sin) * (1.0 - height * height).sqrt();
            match self.tracer.nearest(&Ray::new(from, direction)) {
                Some(hit) if hit.front || self.level.surfaces[self.traced[hit.triangle as usize]].double_sided => {
                    fronts += 1
                }
                Some(_) => backs += 1,
                None => {}
            }
            if backs > RAYS / 8 {
                return Behind::Nowhere;
            }
        }
        match (fronts >= RAYS / 5, toward.y > -0.5) {
            (true, _) => Behind::Level,
            (false, true) => Behind::Sky,
            (false, false) => Behind::Nowhere,
        }
    }
}
