//! Lists the objects whose boxes touch the pixels that a traversal brought to them.

use glam::Vec3A;

use super::Traversal;
use crate::aabb::{Aabb, ROUNDING_MARGIN};
use crate::coverage::Coverage;
use crate::view::View;
use crate::{Tome, Visible};

impl Traversal<'_> {
    pub(super) fn collect_objects(&mut self) {
        let unloaded_bounds = self.collect_from_cells();
        self.collect_by_own_bounds(unloaded_bounds);
    }

    /// Tests the targets of each reached cell. Returns the box around the reached tiles that are not loaded.
    fn collect_from_cells(&mut self) -> Option<Aabb> {
        let Self { tome, view, .. } = *self;
        let scratch = &mut *self.scratch;
        let mut list = VisibleList { tome, view, objects: &mut scratch.visible, indices: &mut scratch.visible_index };
        let mut unloaded_bounds = None::<Aabb>;
        for reached in &scratch.reached[..scratch.reached_count] {
            let Some(entry) = tome.entry_at(reached.slot) else { continue };
            let Some((tile, cell)) = entry.tile.as_ref().zip(reached.cell) else {
                // This tile's targets are unknown, so its pixels are tested against the objects' own boxes later.
                scratch.unloaded.add_all(&reached.coverage);
                unloaded_bounds = Some(unloaded_bounds.map_or(reached.bounds, |all| all.union(reached.bounds)));
                continue;
            };

            // A target's box is stored with one added to each plane.
            let corner = view.tile_corner(reached.coords) - Vec3A::ONE;
            let frustum = view.sub_frustum(&reached.coverage);
            for target in tile.targets(cell.into()) {
                let bounds = Aabb::in_tile(corner, target.bounds).grown(ROUNDING_MARGIN);
                if frustum.may_overlap(bounds) {
                    list.add_if_touching(target.object, bounds, &reached.coverage);
                }
            }
        }
        unloaded_bounds
    }

    /// Tests what the reached cells do not list: loose objects, and all others where pixels overflowed or reached a tile
    /// that is not loaded.
    fn collect_by_own_bounds(&mut self, unloaded_bounds: Option<Aabb>) {
        let Self { tome, view, .. } = *self;
        let scratch = &mut *self.scratch;
        let mut list = VisibleList { tome, view, objects: &mut scratch.visible, indices: &mut scratch.visible_index };
        for &object in &tome.loose_objects {
            list.add_if_touching(object, view.relative_bounds(tome.objects[object as usize].bounds), &Coverage::FULL);
        }
        if scratch.overflow.is_empty() && unloaded_bounds.is_none() {
            return;
        }

        for (object, record) in (0..).zip(&tome.objects) {
            let bounds = view.relative_bounds(record.bounds);
            if view.depth_range(bounds).1 >= self.overflow_depth {
                list.add_if_touching(object, bounds, &scratch.overflow);
            }
            if unloaded_bounds.is_some_and(|unloaded| unloaded.overlaps(bounds)) {
                list.add_if_touching(object, bounds, &scratch.unloaded);
            }
        }
    }
}

/// The objects found so far, each once.
struct VisibleList<'a> {
    tome: &'a Tome,
    view: &'a View,
    objects: &'a mut Vec<Visible>,
    /// For each of the tome's objects, its index in `objects`.
    indices: &'a mut [u32],
}

impl VisibleList<'_> {
    /// Lists an object, or lowers its distance, if this box around a part of it touches the pixels.
    #[inline]
    fn add_if_touching(&mut self, object: u32, bounds: Aabb, pixels: &Coverage) {
        let distance = bounds.distance_from_eye() * self.tome.space.voxel as f32;
        let listed = self.objects.get_mut(self.indices[object as usize] as usize);
        if listed.as_ref().is_some_and(|listed| listed.distance <= distance) || !self.view.touches(bounds, pixels) {
            return;
        }
        if let Some(listed) = listed {
            listed.distance = distance;
        } else {
            let record = &self.tome.objects[object as usize];
            self.indices[object as usize] = self.objects.len() as u32;
            self.objects.push(Visible { id: record.id, index: object, part: record.part, distance, reserved: 0 });
        }
    }
}
