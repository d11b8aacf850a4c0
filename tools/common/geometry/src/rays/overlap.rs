//! The triangles near a box, found in the tree that rays use.

use std::ops::ControlFlow;

use glam::Vec3;

use super::Tracer;
use super::lanes::{InstructionSet, LaneArray, Lanes, Portable, take_lane};
use super::tree::Child;
use crate::Bounds;

impl Tracer {
    /// Visits the index and corners of each triangle whose box overlaps `bounds`, in no set order, until `visit` breaks.
    pub fn try_overlapping(
        &self,
        bounds: Bounds,
        mut visit: impl FnMut(u32, [Vec3; 3]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.visit_overlapping(Child::ROOT, bounds, &mut visit)
    }

    fn visit_overlapping(
        &self,
        child: Child,
        bounds: Bounds,
        visit: &mut impl FnMut(u32, [Vec3; 3]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let load = |lanes: &LaneArray| Portable.load(lanes);
        let overlap = |axis: usize, low, high| {
            Portable.splat(bounds.min[axis]).le_mask(high) & Lanes::le_mask(low, Portable.splat(bounds.max[axis]))
        };
        if child.is_leaf() {
            let leaf = &self.tree.leaves[child.index()];
            let mut mask = (0..3).fold(u32::MAX, |mask, axis| {
                let [a, b, c] = leaf.corners[axis].each_ref().map(load);
                mask & overlap(axis, a.min(b).min(c), a.max(b).max(c))
            });
            while mask != 0 {
                let lane = take_lane(&mut mask);
                let corner = |index: usize| Vec3::from(leaf.corners.each_ref().map(|axis| axis[index].0[lane]));
                visit(leaf.triangles[lane], [corner(0), corner(1), corner(2)])?;
            }
        } else {
            let node = &self.tree.nodes[child.index()];
            let mut mask = (0..3).fold(u32::MAX, |mask, axis| {
                mask & overlap(axis, load(&node.planes[axis][0]), load(&node.planes[axis][1]))
            });
            while mask != 0 {
                self.visit_overlapping(node.children[take_lane(&mut mask)], bounds, visit)?;
            }
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mesh;

    #[test]
    fn the_tree_finds_what_trying_every_triangle_finds() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut point = || Vec3::new(random.f32(), random.f32(), random.f32()) * 20.0;
        let mut mesh = Mesh::default();
        (0..50).map(|_| point()).for_each(|corner| mesh.append(&Mesh::cuboid(corner, corner + 1.5)));
        let tracer = Tracer::new(&mesh);
        for _ in 0..50 {
            let bounds = Bounds::around([point(), point()]);
            let mut found = Vec::new();
            let _ = tracer.try_overlapping(bounds, |triangle, corners| {
                assert_eq!(corners, mesh.corners(triangle as usize));
                found.push(triangle as usize);
                ControlFlow::Continue(())
            });
            found.sort_unstable();
            let all = (0..mesh.triangles.len()).filter(|&index| Bounds::around(mesh.corners(index)).overlaps(bounds));
            assert_eq!(found, all.collect::<Vec<_>>());
        }
    }
}
