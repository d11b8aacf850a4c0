//! Triangulates one triangle so that its borders, and the points on its sides, are corners and edges.

use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::Traced;
use super::march::{SIDE, Spot};
use crate::facets::edge;
use crate::surfaces::Surface;

/// The side that a spot is on, if any, and how far along.
pub fn side_of(spot: Spot) -> Option<(usize, u16)> {
    match spot {
        [u, 0] => Some((0, u)),
        [0, v] => Some((2, SIDE - v)),
        [u, v] => (u + v == SIDE).then_some((1, v)),
    }
}

fn spot_on(side: usize, along: u16) -> Spot {
    [[along, 0], [SIDE - along, along], [0, SIDE - along]][side]
}

/// `points_on` gives the points on an edge, as far from its lower end.
pub fn triangulate<'a>(
    corners: [u32; 3],
    Traced { tracing, points }: &Traced,
    points_on: impl Fn([u32; 2]) -> Option<&'a Vec<(u16, u32)>>,
    mut found: impl FnMut([u32; 3], Surface),
) {
    let sides = [0, 1, 2].map(|side| points_on(edge(corners[side], corners[(side + 1) % 3])));
    if tracing.segments.is_empty() && sides.iter().all(Option::is_none) {
        return found(corners, tracing.surface);
    }
    let (mut mesh, mut numbers) = (ConstrainedDelaunayTriangulation::<Point2<f64>>::new(), Vec::new());
    let mut insert = |[u, v]: Spot, number: u32| {
        let vertex = mesh.insert(Point2::new(u.into(), v.into())).expect("small whole numbers are valid coordinates");
        numbers.extend((vertex.index() == numbers.len()).then_some(number));
        vertex
    };
    (0..3).for_each(|side| _ = insert(spot_on(side, 0), corners[side]));
    let vertices: Vec<_> = tracing.spots.iter().zip(points).map(|(&spot, &number)| insert(spot, number)).collect();
    for side in 0..3 {
        let is_forward = corners[side] < corners[(side + 1) % 3];
        for &(along, number) in sides[side].into_iter().flatten() {
            insert(spot_on(side, if is_forward { along } else { SIDE - along }), number);
        }
    }
    let ends = |ends: [u16; 2]| ends.map(|end| vertices[usize::from(end)]);
    for [from, to] in tracing.segments.iter().map(|segment| ends(segment.ends)) {
        mesh.add_constraint(from, to);
    }

    let (mut surfaces, mut open) = (vec![None; mesh.num_all_faces()], Vec::new());
    for segment in &tracing.segments {
        let [from, to] = ends(segment.ends);
        let border = mesh.get_edge_from_neighbors(from, to);
        open.extend(border.into_iter().flat_map(|it| [(it, segment.left), (it.rev(), segment.right)]));
        while let Some((half_edge, surface)) = open.pop() {
            if let Some(face) = half_edge.face().as_inner()
                && surfaces[face.index()].is_none()
            {
                surfaces[face.index()] = Some(surface);
                let within = [half_edge.next(), half_edge.prev()].into_iter().filter(|it| !it.is_constraint_edge());
                open.extend(within.map(|it| (it.rev(), surface)));
            }
        }
    }
    for face in mesh.inner_faces() {
        found(face.vertices().map(|vertex| numbers[vertex.index()]), surfaces[face.index()].unwrap_or(tracing.surface));
    }
}
