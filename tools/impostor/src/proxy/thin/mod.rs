//! Finds the parts that are too thin for the shell to keep: rods, such as poles and spires, which become prisms, and
//! lattices, such as railings, which become cut-out cards.
//!
//! Lengths in here are in voxels, until a part is finished.

mod lattice;
mod prism;
mod rod;
mod voxels;

use bakehouse_geometry::Mesh;

use self::voxels::SurfaceVoxels;
use super::carve::VoxelGrid;
use super::depth_maps::DepthMaps;
use super::partition::Partition;
use crate::oriented_box::OrientedBox;
use crate::source::Source;

/// A card has a front and a back, of two triangles each.
const CARD_TRIANGLES: usize = 4;
/// The reach of the neighbourhood that shows whether a voxel may start a rod or a lattice.
const SEED_RADIUS: f32 = 3.6;
/// Voxels this near to a seed start nothing, since they would find the same.
const SEED_SPACING: f32 = 1.6;
/// A part is dropped if better ones have taken more than this share of its voxels.
const MAX_TAKEN_SHARE: f32 = 0.45;
/// Every hit of a ray on the shell is tested against every part.
const MAX_PARTS: usize = 128;

#[derive(Clone)]
pub struct ThinPart {
    pub shape: Shape,
    /// What it stands for.
    pub volume: OrientedBox,
    /// About how far the outline would be off without it, in diagonals, times its importance and exposure.
    pub reach: f32,
    /// The pixels of all depth maps that show it.
    pub pixels: f32,
}

#[derive(Clone)]
pub enum Shape {
    Prism(Mesh),
    /// The middle of the volume, with a face on each side.
    Card,
}

/// A part in voxels, which others may overlap.
struct Candidate {
    shape: Shape,
    volume: OrientedBox,
    reach: f32,
    /// Indices of surface voxels.
    members: Vec<usize>,
}

impl Shape {
    pub fn triangle_count(&self) -> usize {
        match self {
            Self::Prism(mesh) => mesh.triangles.len(),
            Self::Card => CARD_TRIANGLES,
        }
    }
}

/// The thin parts of what `partition` leaves to the shell, from the one that would be missed most.
pub fn find_thin_parts(source: &Source, partition: &Partition, grid: &VoxelGrid, maps: &DepthMaps) -> Vec<ThinPart> {
    let voxels = SurfaceVoxels::new(source, grid, maps);
    let mut candidates = grow_from_seeds(&voxels, |seed| rod::grow_rod(&voxels, seed));
    candidates.extend(grow_from_seeds(&voxels, |seed| lattice::grow_lattice(&voxels, seed, source, partition)));
    let voxels_per_triangle = |part: &Candidate| part.members.len() as f32 / part.shape.triangle_count() as f32;
    candidates.sort_by(|a, b| voxels_per_triangle(b).total_cmp(&voxels_per_triangle(a)));

    let mut is_taken = vec![false; voxels.all.len()];
    let mut parts = Vec::new();
    for candidate in candidates {
        let taken = candidate.members.iter().filter(|&&voxel| is_taken[voxel]).count();
        if taken as f32 <= candidate.members.len() as f32 * MAX_TAKEN_SHARE {
            candidate.members.iter().for_each(|&voxel| is_taken[voxel] = true);
            parts.push(candidate.finish(&voxels, source));
        }
    }
    parts.sort_by(|a, b| b.reach.total_cmp(&a.reach));
    parts.truncate(MAX_PARTS);
    parts
}

/// Grows a part from each thin voxel that no earlier part holds.
fn grow_from_seeds(voxels: &SurfaceVoxels, grow: impl Fn(usize) -> Result<Candidate, Vec<usize>>) -> Vec<Candidate> {
    let mut is_tried: Vec<bool> = voxels.all.iter().map(|voxel| !voxel.is_thin).collect();
    let mut candidates = Vec::new();
    for seed in 0..voxels.all.len() {
        if is_tried[seed] {
            continue;
        }
        let grown = grow(seed);
        let reached = grown.as_ref().map_or_else(|rejected| rejected, |candidate| &candidate.members);
        for voxel in voxels.near(seed, SEED_SPACING).chain(reached.iter().copied()) {
            is_tried[voxel] = true;
        }
        candidates.extend(grown.ok());
    }
    candidates
}

impl Candidate {
    fn finish(mut self, voxels: &SurfaceVoxels, source: &Source) -> ThinPart {
        let voxel_size = voxels.voxel_size();
        if let Shape::Prism(mesh) = &mut self.shape {
            mesh.positions.iter_mut().for_each(|position| *position *= voxel_size);
        }
        let volume = self.volume.scaled(voxel_size);
        let importance = source.importance_near(voxels.all[self.members[self.members.len() / 2]].mean * voxel_size);
        let pixels = self.members.iter().map(|&voxel| voxels.all[voxel].pixels).sum();
        let exposure = pixels / self.members.iter().map(|&voxel| voxels.all[voxel].points.len() as f32).sum::<f32>();
        ThinPart { shape: self.shape, volume, reach: self.reach * voxel_size * importance * exposure, pixels }
    }
}
