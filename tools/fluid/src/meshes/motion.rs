//! Finds how a frame's mesh must move to take the next one's shape, by non-rigid iterated closest points.
//!
//! Each round pairs every vertex of either mesh with the closest point of the other that faces the same way. The pairs
//! from the later mesh draw the earlier into tips that have grown. The moves are smoothed over the mesh, at first so much
//! that a drop moves as one.

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::Tracer;
use glam::{Vec3, Vec4};

use super::junction::SheetFrame;
use crate::source::Source;
use crate::surface::{Surface, SurfacePoint};

/// The furthest that water is followed from one mesh to the next, as a fraction of the flood's size.
pub const MAX_TRAVEL_FRACTION: f32 = 0.15;
/// It is always followed this far, for a simulation whose clock or units are not true to life.
const MIN_TRAVEL_FRACTION: f32 = 0.03;
/// In metres a second squared.
const GRAVITY: f32 = 9.81;
/// For each round, the passes of smoothing over its moves.
const SMOOTHING_PASSES: [usize; 3] = [12, 4, 1];
/// Two points face the same way if the cosine between their normals is above this.
const MIN_FACING_COSINE: f32 = 0.4;

/// The water in one frame.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub mesh: &'a Surface,
    pub sheet: Option<&'a SheetFrame>,
}

/// How one frame's mesh becomes the next's.
#[derive(Default)]
pub struct Motion {
    /// For each vertex of the earlier mesh.
    pub offsets: Vec<Vec3>,
    /// For each vertex of the earlier mesh: the change in its normal.
    pub turns: Vec<Vec3>,
    /// For each vertex of the later: how far it is from the earlier, once that has moved, or from the sheet.
    pub jumps: Vec<f32>,
    /// For each vertex of the later: the place on the earlier that arrives nearest to it, unless the sheet is nearer.
    pub origins: Vec<Option<SurfacePoint>>,
}

/// How the sheet moves and turns where a vertex is joined to it, and how firmly it is joined, from 0 to 1.
#[derive(Clone, Copy, Default)]
struct Attachment {
    offset: Vec3,
    turn: Vec3,
    firmness: f32,
}

/// A mesh that is searched for points which face a given way.
struct Target<'a> {
    mesh: &'a Mesh,
    tracer: Tracer,
    facings: &'a [Vec3],
}

/// How far water can go in some time, in metres: at the speed of a fall from as high as the flood is large.
pub fn max_travel(seconds: f64, source: &Source) -> f32 {
    let travel = (2.0 * GRAVITY * source.size).sqrt() * seconds as f32;
    travel.clamp(source.size * MIN_TRAVEL_FRACTION, source.size * MAX_TRAVEL_FRACTION)
}

/// Moves `from`'s mesh onto `to`, by pairs that are at most `reach` metres apart. What is joined to the sheet moves
/// with the sheet, so the join stays shut all the way.
pub fn follow(from: Shape, to: Shape, reach: f32) -> Motion {
    let starts = &from.mesh.mesh.positions;
    let attachments: Vec<Attachment> =
        starts.iter().map(|&start| follow_sheet(start, from, to).unwrap_or_default()).collect();
    let mut goal = to.mesh.clone();
    if let Some(sheet) = to.sheet {
        goal.append(&sheet.traced.surface);
    }
    let goal_facings = list_facings(&goal);
    let target = Target::new(&goal.mesh, &goal_facings);
    let to_sheet = |&position: &Vec3| to.sheet.and_then(|sheet| sheet.traced.closest(position, reach));
    let sheet_distances: Vec<f32> =
        to.mesh.mesh.positions.iter().map(|end| to_sheet(end).map_or(reach, |(_, distance)| distance)).collect();

    let own_facings = list_facings(from.mesh);
    let mut moved = from.mesh.mesh.clone();
    let mut turns = vec![Vec3::ZERO; starts.len()];
    for passes in SMOOTHING_PASSES {
        // Sums of weighted moves, with the sum of the weights in `w`.
        let mut pulls = vec![Vec4::ZERO; starts.len()];
        for (vertex, (&position, &normal)) in moved.positions.iter().zip(&from.mesh.normals).enumerate() {
            let Some((point, end)) = target.find(position, normal, reach) else { continue };
            pulls[vertex] = (end - position).extend(1.0);
            turns[vertex] =
                (goal.normal_at(&point) - normal).lerp(attachments[vertex].turn, attachments[vertex].firmness);
        }
        let own = Target::new(&moved, &own_facings);
        for ((&end, &normal), &max_distance) in
            to.mesh.mesh.positions.iter().zip(&to.mesh.normals).zip(&sheet_distances)
        {
            let Some((point, position)) = own.find(end, normal, max_distance) else { continue };
            for (corner, weight) in point.corners.into_iter().zip(point.weights.to_array()) {
                pulls[corner as usize] += (end - position).extend(1.0) * weight;
            }
        }

        let moves = smooth_moves(pulls, &moved.triangles, passes);
        for (vertex, position) in moved.positions.iter_mut().enumerate() {
            let Attachment { offset, firmness, .. } = attachments[vertex];
            *position = (*position + moves[vertex]).lerp(starts[vertex] + offset, firmness);
        }
    }

    let tracer = Tracer::new(&moved);
    let find_origin = |(&end, &sheet_distance): (&Vec3, &f32)| match tracer.closest(end, sheet_distance) {
        Some(closest) => (closest.distance, Some(from.mesh.point(closest.triangle, closest.barycentrics))),
        None => (sheet_distance, None),
    };
    let (jumps, origins) = to.mesh.mesh.positions.iter().zip(&sheet_distances).map(find_origin).unzip();
    Motion {
        offsets: moved.positions.iter().zip(starts).map(|(end, start)| end - start).collect(),
        turns,
        jumps,
        origins,
    }
}

fn follow_sheet(position: Vec3, from: Shape, to: Shape) -> Option<Attachment> {
    let (point, firmness) = from.sheet?.find_attachment(position)?;
    let [start, end] = [from.sheet?, to.sheet?].map(|sheet| &sheet.traced.surface);
    let turn = end.normal_at(&point) - start.normal_at(&point);
    Some(Attachment { offset: end.position_at(&point) - start.position_at(&point), turn, firmness })
}

/// Each triangle's direction, by its corners' normals.
fn list_facings(surface: &Surface) -> Vec<Vec3> {
    let facing = |corners: &[u32; 3]| corners.iter().map(|&corner| surface.normals[corner as usize]).sum::<Vec3>();
    surface.mesh.triangles.iter().map(facing).map(Vec3::normalize_or_zero).collect()
}

/// The weighted mean of the pulls round each vertex. Each pass reaches one edge further.
fn smooth_moves(mut pulls: Vec<Vec4>, triangles: &[[u32; 3]], passes: usize) -> Vec<Vec3> {
    let mut triangle_counts = vec![0.0f32; pulls.len()];
    triangles.as_flattened().iter().for_each(|&corner| triangle_counts[corner as usize] += 1.0);
    for _ in 0..passes {
        let mut sums = vec![Vec4::ZERO; pulls.len()];
        for corners in triangles {
            let mean = corners.iter().map(|&corner| pulls[corner as usize]).sum::<Vec4>() / 3.0;
            corners.iter().for_each(|&corner| sums[corner as usize] += mean);
        }
        for (pull, (sum, count)) in pulls.iter_mut().zip(sums.into_iter().zip(&triangle_counts)) {
            *pull = pull.midpoint(sum / count.max(1.0));
        }
    }
    pulls.into_iter().map(|pull| pull.truncate() / pull.w.max(f32::MIN_POSITIVE)).collect()
}

impl<'a> Target<'a> {
    fn new(mesh: &'a Mesh, facings: &'a [Vec3]) -> Self {
        Self { mesh, tracer: Tracer::new(mesh), facings }
    }

    /// The closest point that faces about as `normal` does, and its position.
    fn find(&self, position: Vec3, normal: Vec3, max_distance: f32) -> Option<(SurfacePoint, Vec3)> {
        let faces_alike = |triangle: u32| self.facings[triangle as usize].dot(normal) > MIN_FACING_COSINE;
        let closest = self.tracer.closest_where(position, max_distance, faces_alike)?;
        let point =
            SurfacePoint { corners: self.mesh.triangles[closest.triangle as usize], weights: closest.barycentrics };
        Some((point, point.blend(&self.mesh.positions)))
    }
}
