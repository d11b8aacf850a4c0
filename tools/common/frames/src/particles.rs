//! Gives particles a surface, and finds their size from their spacing.

use std::collections::HashMap;
use std::f64::consts::PI;

use anyhow::{Context, Result, bail};
use bakehouse_geometry::Mesh;
use glam::Vec3;
use rstar::{PointDistance, RTree};
use splashsurf_lib::nalgebra::Vector3;
use splashsurf_lib::{Parameters, SpatialDecomposition, reconstruct_surface};

/// How far a particle's influence reaches, in radii: two spacings, as in most SPH solvers.
const SUPPORT_RADII: f64 = 4.0;
/// The side of a cell of the surface's grid, in radii. With larger cells, lone drops flicker.
const CELL_RADII: f64 = 1.0;
/// The grid's points are numbered in 63 bits.
const MAX_CELLS_A_SIDE: f64 = 1e6;
/// Enough that it matters little whether particles lie on a lattice or at random.
const NEIGHBOURS: usize = 32;
const MAX_PROBES: usize = 2048;
/// Each particle's neighbours are held in memory, and grow with the cube of the radius.
const MAX_RADIUS_OVER_ESTIMATE: f64 = 4.0;
/// In a cube of one radius a side. Water at rest has a particle for every eight cubes.
const MAX_PARTICLES_A_CUBE: u32 = 32;

/// The radius to use for a whole cache, given the one that was asked for and a frame to judge by.
pub fn choose_radius(wanted: Option<f64>, positions: &[Vec3]) -> Result<f64> {
    match (wanted, estimate_radius(positions)) {
        (Some(wanted), Some(estimate)) if wanted > MAX_RADIUS_OVER_ESTIMATE * estimate => bail!(
            "a radius of {wanted} m is over {MAX_RADIUS_OVER_ESTIMATE} times the {estimate:.4} m that the particles' \
             spacing suggests; lower --particle-radius"
        ),
        (wanted, estimate) => {
            wanted.or(estimate).context("too few particles lie apart to tell their size; give --particle-radius")
        }
    }
}

/// Half the side of the cube that a particle has to itself, within the body of the water.
fn estimate_radius(positions: &[Vec3]) -> Option<f64> {
    let neighbours = NEIGHBOURS.min(positions.len().checked_sub(1)?).max(1);
    let points: Vec<[f64; 3]> = positions.iter().map(|position| position.as_dvec3().to_array()).collect();
    let tree = RTree::bulk_load(points.clone());
    let reach = |probe: &[f64; 3]| Some(tree.nearest_neighbor_iter(probe).nth(neighbours)?.distance_2(probe).sqrt());
    let mut reaches: Vec<f64> = points.iter().step_by(points.len().div_ceil(MAX_PROBES)).filter_map(reach).collect();
    reaches.sort_by(f64::total_cmp);
    // Particles at the surface and in spray reach further for their neighbours, so the median would be too large.
    let reach = reaches.get(reaches.len() / 4).filter(|&&reach| reach > 0.0)?;
    Some(reach * libm::cbrt(4.0 / 3.0 * PI / neighbours as f64) / 2.0)
}

/// The closed surface around some particles, of which there is at least one.
pub fn surface(particles: &Mesh, radius: f64) -> Result<Mesh> {
    let bounds = particles.bounds();
    let furthest = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element());
    if 2.0 * furthest / (CELL_RADII * radius) > MAX_CELLS_A_SIDE {
        bail!(
            "a particle lies {furthest} m from the origin, too far for a radius of {radius} m; remove stray \
             particles, or raise --particle-radius"
        );
    }
    // Threads and SIMD would change the order of sums, and so the bytes. Frames are surfaced side by side instead.
    let parameters = Parameters {
        enable_multi_threading: false,
        enable_simd: false,
        spatial_decomposition: SpatialDecomposition::None,
        ..Parameters::new_relative(radius, SUPPORT_RADII, CELL_RADII)
    };
    let points = without_heaps(&particles.positions, radius);
    let mesh = reconstruct_surface::<i64, f64>(&points, &parameters).context("the particles cannot be surfaced")?.mesh;
    Ok(in_fixed_order(&mesh.vertices, &mesh.triangles))
}

/// Solvers park unborn particles on one spot, where each would be a neighbour of all the others.
fn without_heaps(positions: &[Vec3], radius: f64) -> Vec<Vector3<f64>> {
    let mut counts = HashMap::<_, u32>::new();
    let has_room = |position: &glam::DVec3| {
        let count = counts.entry((*position / radius).floor().as_ivec3()).or_default();
        *count += 1;
        *count <= MAX_PARTICLES_A_CUBE
    };
    positions.iter().map(|position| position.as_dvec3()).filter(has_room).map(|at| at.to_array().into()).collect()
}

/// The library's order is that of its hash tables, which differs between processors.
fn in_fixed_order(vertices: &[Vector3<f64>], triangles: &[[usize; 3]]) -> Mesh {
    let mut order: Vec<usize> = (0..vertices.len()).collect();
    order.sort_by_key(|&vertex| <[f64; 3]>::from(vertices[vertex]).map(f64::to_bits));
    let mut renumbered = vec![0; order.len()];
    (0..).zip(&order).for_each(|(new, &old)| renumbered[old] = new);
    let mut triangles: Vec<[u32; 3]> = triangles.iter().map(|corners| corners.map(|old| renumbered[old])).collect();
    triangles.sort_unstable();
    let position = |&old: &usize| glam::DVec3::from_array(vertices[old].into()).as_vec3();
    Mesh { positions: order.iter().map(position).collect(), triangles }
}
