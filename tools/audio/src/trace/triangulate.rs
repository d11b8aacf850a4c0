//! Cuts one triangle along its borders, by a constrained Delaunay triangulation.

use bakehouse_paint::SurfaceIndex;
use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::fixed_point::{self, FixedPoint, SIDE_UNITS};
use super::march::Contours;
use super::{EdgePoint, IndexedContours};

type Cdt = ConstrainedDelaunayTriangulation<Point2<f64>>;

/// Calls `emit` with the corners and surface of each piece. `side_points` lists the points on each side, including
/// those that only the neighbour found, so that the two triangles meet without a T-junction.
pub fn triangulate(
    corners: [u32; 3],
    IndexedContours { contours, mesh_indices }: &IndexedContours,
    side_points: [&[EdgePoint]; 3],
    mut emit: impl FnMut([u32; 3], SurfaceIndex),
) {
    if contours.segments.is_empty() && side_points.iter().all(|points| points.is_empty()) {
        emit(corners, contours.surface);
        return;
    }

    let mut cdt = Cdt::new();
    // The mesh's index for each of the triangulation's vertices.
    let mut vertex_indices = Vec::new();
    let mut insert = |[u, v]: FixedPoint, index: u32| {
        let vertex = cdt.insert(Point2::new(u.into(), v.into())).expect("small whole numbers are valid coordinates");
        let is_new = vertex.index() == vertex_indices.len();
        if is_new {
            vertex_indices.push(index);
        }
        vertex
    };
    for (side, corner) in corners.into_iter().enumerate() {
        insert(fixed_point::on_side(side, 0), corner);
    }
    let vertices: Vec<_> =
        contours.points.iter().zip(mesh_indices).map(|(&point, &index)| insert(point, index)).collect();
    for (side, points) in side_points.into_iter().enumerate() {
        let is_forward = corners[side] < corners[(side + 1) % 3];
        for point in points {
            let along = if is_forward { point.along } else { SIDE_UNITS - point.along };
            insert(fixed_point::on_side(side, along), point.index);
        }
    }

    for segment in &contours.segments {
        let [from, to] = segment.ends.map(|end| vertices[usize::from(end)]);
        cdt.add_constraint(from, to);
    }

    let surfaces = flood_surfaces(&cdt, contours, &vertices);
    for face in cdt.inner_faces() {
        let corners = face.vertices().map(|vertex| vertex_indices[vertex.index()]);
        emit(corners, surfaces[face.index()].unwrap_or(contours.surface));
    }
}

/// The surface of each face, flood-filled from both sides of each segment up to the constraints. `vertices` has the
/// handle of each of the contours' points.
fn flood_surfaces(cdt: &Cdt, contours: &Contours, vertices: &[FixedVertexHandle]) -> Vec<Option<SurfaceIndex>> {
    let mut surfaces = vec![None; cdt.num_all_faces()];
    let mut stack = Vec::new();
    for segment in &contours.segments {
        let [from, to] = segment.ends.map(|end| vertices[usize::from(end)]);
        let Some(border) = cdt.get_edge_from_neighbors(from, to) else { continue };
        stack.push((border, segment.left));
        stack.push((border.rev(), segment.right));

        while let Some((half_edge, surface)) = stack.pop() {
            if let Some(face) = half_edge.face().as_inner()
                && surfaces[face.index()].is_none()
            {
                surfaces[face.index()] = Some(surface);
                for side in [half_edge.next(), half_edge.prev()] {
                    if !side.is_constraint_edge() {
                        stack.push((side.rev(), surface));
                    }
                }
            }
        }
    }
    surfaces
}
