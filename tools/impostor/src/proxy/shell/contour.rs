//! Extracts the surface of the carved voxels. Each vertex moves to the minimum of a quadric, which recovers walls,
//! creases and corners, as in Ju, Losasso, Schaefer and Warren, "Dual Contouring of Hermite Data", 2002.

use bakehouse_geometry::Mesh;
use foldhash::{HashMap, HashMapExt};
use glam::{IVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::proxy::carve::{SurfaceSamples, VoxelGrid};
use crate::proxy::decimate::decimate;
use crate::proxy::morphology::close_gaps;
use crate::settings::DEFAULT_TRIANGLES;

/// Holds a vertex near the mean of its samples in the directions that their planes leave free.
const SNAP_REGULARISATION: f64 = 0.02;
/// Passes of Laplacian smoothing. Each spreads about one voxel further across a gap.
const SMOOTHING_PASSES: usize = 4;
/// The fast decimation leaves this multiple of the final count for the slower simplifier, which weighs visibility.
const DECIMATION_HEADROOM: usize = 16;
/// How far the fast decimation may move the surface, in voxels.
const MAX_DECIMATION_ERROR_VOXELS: f32 = 0.4;
/// The multiplier of Fibonacci hashing: 2^32 divided by the golden ratio.
const HASH_MULTIPLIER: u32 = 0x9E37_79B9;
/// One of the 255 steps by which vertices are jittered, in voxels. The largest jitter is far below the allowed error.
const JITTER_STEP_VOXELS: f32 = 2e-6;

/// A detailed mesh for the simplifier, which will take it down to `final_triangles`.
pub fn extract_surface(grid: &VoxelGrid, final_triangles: usize) -> Mesh {
    let (corners, triangles) = find_boundary_faces(grid);
    let snapped: Vec<Option<Vec3>> = corners.par_iter().map(|&corner| snap_to_surface(grid, corner)).collect();
    let positions = corners.iter().zip(&snapped).map(|(&corner, point)| point.unwrap_or(grid.corner_position(corner)));
    let mut mesh = Mesh { positions: positions.collect(), triangles };
    smooth_unsnapped_vertices(&mut mesh, &snapped);

    // No view sees the underside, so no sample has put the lowest vertices on the ground.
    for (&corner, position) in corners.iter().zip(&mut mesh.positions) {
        if grid.corner_position(corner).y < grid.voxel_size * 0.5 {
            position.y = 0.0;
        }
    }
    decimate_surface(mesh, final_triangles.max(DEFAULT_TRIANGLES) * DECIMATION_HEADROOM, grid.voxel_size)
}

/// Corners of the grid, and two triangles on them for each face between a solid and an empty voxel, once
/// narrow gaps are closed.
fn find_boundary_faces(grid: &VoxelGrid) -> (Vec<IVec3>, Vec<[u32; 3]>) {
    let mut occupancy = grid.occupancy.clone();
    close_gaps(&mut occupancy, &grid.strides());
    let mut corners = Vec::new();
    let mut triangles = Vec::new();
    let mut vertex_of_corner = HashMap::new();
    for (axis, stride) in grid.strides().into_iter().enumerate() {
        let across = IVec3::AXES[(axis + 1) % 3];
        let along = IVec3::AXES[(axis + 2) % 3];
        let is_boundary = |&index: &usize| occupancy[index] != occupancy[index - stride];
        for index in (stride..occupancy.len()).filter(is_boundary) {
            let voxel = grid.voxel(index);
            let [a, b, c, d] = [voxel, voxel + across, voxel + across + along, voxel + along].map(|corner| {
                *vertex_of_corner.entry(grid.index(corner)).or_insert_with(|| {
                    corners.push(corner);
                    corners.len() as u32 - 1
                })
            });
            let is_empty = occupancy[index] == 0;
            triangles.extend(if is_empty { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] });
        }
    }
    (corners, triangles)
}

/// The point that best fits the surface samples of the eight voxels at a corner, if they have any.
fn snap_to_surface(grid: &VoxelGrid, corner: IVec3) -> Option<Vec3> {
    let mut total = SurfaceSamples::default();
    for offset in (0..8).map(|bits| IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2)) {
        let samples = grid.samples_in(corner - offset);
        total.quadric += samples.quadric;
        total.position_sum += samples.position_sum;
        total.count += samples.count;
    }
    (total.count > 0.0).then(|| {
        let minimum = total.quadric.minimise_near(total.position_sum / total.count, SNAP_REGULARISATION);
        let centre = grid.corner_position(corner);
        minimum.clamp(centre - grid.voxel_size, centre + grid.voxel_size)
    })
}

/// Laplacian smoothing of the vertices where no surface was seen: across narrow gaps, and under eaves.
fn smooth_unsnapped_vertices(mesh: &mut Mesh, snapped: &[Option<Vec3>]) {
    let edges = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let edges = edges.map(|edge| edge.map(|vertex| vertex as usize));
    let free_edges: Vec<[usize; 2]> = edges.filter(|&[from, _]| snapped[from].is_none()).collect();
    for _ in 0..SMOOTHING_PASSES {
        // W counts the neighbours.
        let mut sums = vec![Vec4::ZERO; snapped.len()];
        for &[from, to] in &free_edges {
            sums[from] += mesh.positions[to].extend(1.0);
        }
        for (position, sum) in mesh.positions.iter_mut().zip(sums) {
            if sum.w > 0.0 {
                *position = sum.truncate() / sum.w;
            }
        }
    }
}

/// Quickly removes the many triangles that hardly change the shape.
fn decimate_surface(mesh: Mesh, target_triangles: usize, voxel_size: f32) -> Mesh {
    // meshoptimizer treats coincident vertices as a seam and will not collapse them, so it is given jittered ones.
    let jitter = |(position, vertex): (&Vec3, u32)| {
        let hash = vertex.wrapping_mul(HASH_MULTIPLIER);
        let steps = Vec3::from([8, 16, 24].map(|shift| (hash >> shift & 255) as f32));
        *position + steps * voxel_size * JITTER_STEP_VOXELS
    };
    let jittered: Vec<Vec3> = mesh.positions.iter().zip(0..).map(jitter).collect();
    let triangles = decimate(&jittered, mesh.triangles, target_triangles, voxel_size * MAX_DECIMATION_ERROR_VOXELS);
    Mesh { positions: mesh.positions, triangles }
}
