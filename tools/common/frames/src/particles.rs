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
const MAX_CELLS_PER_SIDE: f64 = 1e6;
/// How many neighbours the spacing is measured over: enough that it matters little whether particles lie on a lattice
/// or at random.
const NEIGHBOURS: usize = 32;
/// How many particles the spacing is measured at. More take longer and barely change the estimate.
const MAX_PROBES: usize = 2048;
/// The lower quartile is used: particles at the surface and in spray have distant neighbours, which inflate the median.
const SPACING_QUANTILE_DIVISOR: usize = 4;
/// Each particle's neighbours are held in memory, and grow with the cube of the radius.
const MAX_RADIUS_OVER_ESTIMATE: f64 = 4.0;
/// In a cube of one radius a side. Water at rest has a particle for every eight cubes.
const MAX_PARTICLES_PER_CUBE: u32 = 32;

/// The radius to use for a whole cache, given the user's choice and a frame to estimate it from.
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
    let neighbour_distance =
        |probe: &[f64; 3]| Some(tree.nearest_neighbor_iter(probe).nth(neighbours)?.distance_2(probe).sqrt());
    let mut distances: Vec<f64> =
        points.iter().step_by(points.len().div_ceil(MAX_PROBES)).filter_map(neighbour_distance).collect();
    distances.sort_by(f64::total_cmp);

    let distance = distances.get(distances.len() / SPACING_QUANTILE_DIVISOR).filter(|&&distance| distance > 0.0)?;
    // A sphere of that radius holds `neighbours` particles.
    Some(distance * libm::cbrt(4.0 / 3.0 * PI / neighbours as f64) / 2.0)
}

/// The closed surface around some particles, of which there is at least one.
pub fn build_surface(particles: &Mesh, radius: f64) -> Result<Mesh> {
    let bounds = particles.bounds();
    let max_coordinate = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element());
    if 2.0 * max_coordinate / (CELL_RADII * radius) > MAX_CELLS_PER_SIDE {
        bail!(
            "a particle lies {max_coordinate} m from the origin, too far for a radius of {radius} m; remove stray \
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
    let points = thin_clumps(&particles.positions, radius);
    let mesh = reconstruct_surface::<i64, f64>(&points, &parameters).context("the particles cannot be surfaced")?.mesh;
    Ok(sort_mesh(&mesh.vertices, &mesh.triangles))
}

/// Drops the excess where particles pile up. Solvers park unborn particles on one spot, where each
/// would be a neighbour of all the others.
fn thin_clumps(positions: &[Vec3], radius: f64) -> Vec<Vector3<f64>> {
    let mut counts = HashMap::<_, u32>::new();
    let has_room = |position: &glam::DVec3| {
        let count = counts.entry((*position / radius).floor().as_ivec3()).or_default();
        *count += 1;
        *count <= MAX_PARTICLES_PER_CUBE
    };
    positions.iter().map(|position| position.as_dvec3()).filter(has_room).map(|point| point.to_array().into()).collect()
}

/// Sorts vertices and triangles, since the library's order is that of its hash tables and differs between processors.
fn sort_mesh(vertices: &[Vector3<f64>], triangles: &[[usize; 3]]) -> Mesh {
    let mut order: Vec<usize> = (0..vertices.len()).collect();
    order.sort_by_key(|&vertex| <[f64; 3]>::from(vertices[vertex]).map(f64::to_bits));
    let mut renumbered = vec![0; order.len()];
    for (new, &old) in (0..).zip(&order) {
        renumbered[old] = new;
    }
    let mut triangles: Vec<[u32; 3]> = triangles.iter().map(|corners| corners.map(|old| renumbered[old])).collect();
    triangles.sort_unstable();
    let position = |&old: &usize| glam::DVec3::from_array(vertices[old].into()).as_vec3();
    Mesh { positions: order.iter().map(position).collect(), triangles }
}
