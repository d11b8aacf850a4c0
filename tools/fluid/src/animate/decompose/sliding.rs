//! Lets each vertex's target slide over the surface. A viewer sees only whether a vertex lies on the water, and not
//! whether it keeps to its own path.

use glam::{Mat2, Vec2, Vec3A};
use rayon::prelude::*;

use super::problem::{JointMotion, OrientedPoint, Problem};
use crate::animate::vertex_weights::VertexWeights;
use crate::projection::Grid;

/// How far a target may slide from its own vertex, in cells. More lowers the error, and distorts the UVs.
const MAX_SLIDE_CELLS: f32 = 6.0;
/// How far it slides in one update, in cells. The surface's tangents hold only within a cell.
const MAX_STEP_CELLS: f32 = 1.0;
/// The stiffness of the spring that draws a target back to its own vertex, beside 1 for following the joints.
const SPRING_STIFFNESS: f32 = 0.005;
/// The same as a fraction of both axes' stiffness together, which holds a target in a cell that has no width.
const ISOTROPIC_SPRING_STIFFNESS: f32 = 1e-3;
/// In square metres. It keeps the system solvable in a cell that has no size at all.
const MIN_SPRING_STIFFNESS: f32 = 1e-18;
/// The residual at which a target's importance is halved, in lengths of a normal.
const ROBUST_RESIDUAL: f32 = 0.25;

/// For each vertex and frame, the point of the surface that is its target.
pub struct SlidingTargets<'a> {
    grid: &'a Grid,
    /// The grid's own vertices, by vertex and then frame.
    surface: Vec<Vec<OrientedPoint>>,
    /// Each target's column and row, by vertex and then frame.
    coordinates: Vec<Vec<Vec2>>,
    /// The problem's importances before any reweighting.
    base_importance: Vec<Vec<f32>>,
}

/// The surface at some column and row.
struct SurfaceSample {
    point: OrientedPoint,
    /// The change in position for one column.
    across: Vec3A,
    /// The change in position for one row.
    along: Vec3A,
}

impl<'a> SlidingTargets<'a> {
    pub fn new(problem: &Problem, grid: &'a Grid) -> Self {
        let unslid = |vertex: usize| vec![vertex_coordinates(grid, vertex); problem.frame_count()];
        Self {
            grid,
            surface: problem.targets.clone(),
            coordinates: (0..grid.vertex_count()).map(unslid).collect(),
            base_importance: problem.importance.clone(),
        }
    }

    /// Moves each target over the surface, toward where the joints now put its vertex.
    pub fn update_targets(&mut self, problem: &mut Problem, motions: &[JointMotion], weights: &[VertexWeights]) {
        let Self { grid, surface, coordinates, base_importance } = self;
        let normal_length = problem.normal_length;
        let vertices = problem.targets.par_iter_mut().zip(&mut problem.importance).zip(coordinates).enumerate();
        vertices.for_each(|(vertex, ((targets, importance), coordinates))| {
            let rest = &problem.rest[vertex];
            let home = vertex_coordinates(grid, vertex);
            let (min, max) = slide_limits(grid, home);
            for (frame, (target, coordinates)) in targets.iter_mut().zip(coordinates).enumerate() {
                let influences = weights[vertex].influences();
                let skinned: Vec3A =
                    influences.map(|(joint, weight)| motions[joint][frame].apply(rest).position * weight).sum();

                let sample = sample_surface(surface, grid, frame, *coordinates);
                *coordinates = (*coordinates + step_toward(skinned, &sample, home - *coordinates)).clamp(min, max);
                let OrientedPoint { position, normal } = sample_surface(surface, grid, frame, *coordinates).point;
                *target = OrientedPoint { position, normal: normal.normalize_or_zero() * normal_length };

                // Large residuals count by their size and not its square, so that a splash that no joint can follow
                // does not distort calm water.
                let relative_residual = skinned.distance(position) / (normal_length * ROBUST_RESIDUAL);
                importance[frame] = base_importance[vertex][frame] / (1.0 + relative_residual);
            }
        });
    }
}

/// A vertex's column and row.
fn vertex_coordinates(grid: &Grid, vertex: usize) -> Vec2 {
    Vec2::new((vertex / grid.rows) as f32, (vertex % grid.rows) as f32)
}

/// The lowest and highest coordinates that a vertex's target may have. One on the grid's edge stays on that edge.
fn slide_limits(grid: &Grid, home: Vec2) -> (Vec2, Vec2) {
    let last = Vec2::new(grid.columns as f32, grid.rows as f32) - 1.0;
    let is_on_edge = home.cmpeq(Vec2::ZERO) | home.cmpeq(last);
    let max_slide = Vec2::select(is_on_edge, Vec2::ZERO, Vec2::splat(MAX_SLIDE_CELLS));
    ((home - max_slide).max(Vec2::ZERO), (home + max_slide).min(last))
}

/// One Gauss-Newton step, in columns and rows, toward the point of the surface that is nearest to `goal`.
#[inline]
fn step_toward(goal: Vec3A, SurfaceSample { point, across, along }: &SurfaceSample, to_home: Vec2) -> Vec2 {
    let residual = goal - point.position;
    let skew = across.dot(*along);
    let stiffness = Vec2::new(across.length_squared(), along.length_squared());
    let spring =
        stiffness * SPRING_STIFFNESS + stiffness.element_sum() * ISOTROPIC_SPRING_STIFFNESS + MIN_SPRING_STIFFNESS;

    let normal_matrix = Mat2::from_cols_array(&[stiffness.x + spring.x, skew, skew, stiffness.y + spring.y]);
    let right_side = Vec2::new(across.dot(residual), along.dot(residual)) + to_home * spring;
    let step = normal_matrix.inverse() * right_side;
    if step.is_finite() { step.clamp_length_max(MAX_STEP_CELLS) } else { Vec2::ZERO }
}

/// Interpolates one frame of the surface bilinearly.
#[inline]
fn sample_surface(surface: &[Vec<OrientedPoint>], grid: &Grid, frame: usize, coordinates: Vec2) -> SurfaceSample {
    let column = (coordinates.x as usize).min(grid.columns - 2);
    let row = (coordinates.y as usize).min(grid.rows - 2);
    let fraction = coordinates - Vec2::new(column as f32, row as f32);
    let corner = |columns: usize, rows: usize| &surface[(column + columns) * grid.rows + row + rows][frame];
    let lerp = |from: &OrientedPoint, to: &OrientedPoint, fraction: f32| from.add_scaled(&to.subtract(from), fraction);

    let near = lerp(corner(0, 0), corner(1, 0), fraction.x);
    let far = lerp(corner(0, 1), corner(1, 1), fraction.x);
    let near_edge = corner(1, 0).position - corner(0, 0).position;
    let far_edge = corner(1, 1).position - corner(0, 1).position;
    SurfaceSample {
        point: lerp(&near, &far, fraction.y),
        across: near_edge.lerp(far_edge, fraction.y),
        along: far.position - near.position,
    }
}
