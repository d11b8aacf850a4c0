//! From a shape to one closed mesh within a budget.

mod field;
mod grid;
mod intersections;
mod simplify;
mod surface;
mod sweep;
#[cfg(test)]
mod tests;

use anyhow::{Result, bail, ensure};
use bakehouse_command::Stages;
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Mesh, fibonacci_sphere};

pub use self::field::Field;
use crate::shape::{Hole, Shape};

/// The cube root of the voxels that each triangle is given. A coarse grid has fewer handles between its roots, which
/// no collapse can remove.
const VOXELS_PER_TRIANGLE: f32 = 8.2;
/// Along a side.
const MIN_VOXELS: f32 = 16.0;
const MAX_VOXELS: f32 = 360.0;
/// The next grid, when a mesh cannot be brought within its budget.
const COARSENING: f32 = 0.75;
/// The share of the volume that may come loose, and is dropped as chips.
const MAX_LOOSE_SHARE: f32 = 0.04;
/// A vertex this near to the top lies on it, but for rounding.
const TOP_TOLERANCE_VOXELS: f32 = 0.01;
const INSIDE_RAYS: usize = 15;

/// The mesh, and the field that it was made from.
pub fn build<'a>(shape: &'a Shape<'a>, max_triangles: usize, stages: &Stages) -> Result<(Mesh, Field<'a>)> {
    let mut voxels = (VOXELS_PER_TRIANGLE * libm::cbrtf(max_triangles as f32)).min(MAX_VOXELS);
    while voxels >= MIN_VOXELS {
        let field = Field::new(shape, voxels);
        let grid = stages.run("field", || field.sample());
        let mut mesh = stages.run("surface", || surface::extract(grid));
        let loose_share = stages.run("surface", || surface::keep_largest_piece(&mut mesh));
        ensure!(!mesh.triangles.is_empty(), "nothing is left of the island; make its holes and cracks smaller");
        ensure!(
            loose_share <= MAX_LOOSE_SHARE,
            "at {max_triangles} triangles, {:.0}% of the island comes loose; make its holes and cracks smaller, or its \
             outline's narrowest parts and crossings wider",
            loose_share * 100.0
        );
        mesh.positions.iter_mut().filter(|at| at.y > -field.voxel_m * TOP_TOLERANCE_VOXELS).for_each(|at| at.y = 0.0);
        let mesh = stages.run("simplify", || simplify::simplify(mesh, max_triangles, field.turf_m, &shape.spec.holes));
        if mesh.triangles.len() <= max_triangles {
            return Ok((mesh, field));
        }
        voxels *= COARSENING;
    }
    bail!("{max_triangles} triangles are too few to keep its holes open; allow more")
}

/// A hole that is sealed at both ends is a cavity, and has been filled in.
pub fn check_holes_are_open(tracer: &Tracer, holes: &[Hole]) -> Result<()> {
    for (number, hole) in (1..).zip(holes) {
        let hits =
            fibonacci_sphere(INSIDE_RAYS).filter_map(|direction| tracer.nearest(&Ray::new(hole.at(0.5), direction)));
        ensure!(
            hits.filter(|hit| !hit.front).count() <= INSIDE_RAYS / 2,
            "hole {number} is sealed inside the rock; move `from` or `to` out into the air"
        );
    }
    Ok(())
}
