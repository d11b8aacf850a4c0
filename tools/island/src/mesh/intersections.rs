//! Finds triangles that pass through each other.

use std::ops::ControlFlow;

use bakehouse_geometry::Bounds;
use bakehouse_geometry::rays::Tracer;
use glam::Vec3;

/// Whether any of some triangles cuts one of a tracer's for which `counts` returns true.
pub fn any_cuts(triangles: &[[Vec3; 3]], tracer: &Tracer, counts: impl Fn(u32) -> bool) -> bool {
    let boxes: Vec<Bounds> = triangles.iter().map(|&corners| Bounds::around(corners)).collect();
    let reach = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union);
    let search = tracer.try_overlapping(reach, |index, other| {
        let other_box = Bounds::around(other);
        let mut near = triangles.iter().zip(&boxes).filter(|(_, own_box)| own_box.overlaps(other_box));
        let is_cut = counts(index) && near.any(|(&own, _)| pierces(own, other) || pierces(other, own));
        if is_cut { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    search.is_break()
}

/// Whether an edge of one triangle passes through another. An edge that ends on one of the other's corners does not.
fn pierces([p, q, r]: [Vec3; 3], other @ [a, b, c]: [Vec3; 3]) -> bool {
    let normal = (b - a).cross(c - a);
    [[p, q], [q, r], [r, p]].into_iter().any(|[from, to]| {
        if ((from - a).dot(normal) < 0.0) == ((to - a).dot(normal) < 0.0)
            || other.contains(&from)
            || other.contains(&to)
        {
            return false;
        }
        let sides = [[a, b], [b, c], [c, a]].map(|[start, end]| (start - from).cross(end - from).dot(to - from) > 0.0);
        sides == [true; 3] || sides == [false; 3]
    })
}
