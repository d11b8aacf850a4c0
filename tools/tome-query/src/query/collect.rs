//! Lists the objects whose boxes touch the pixels that reach them.

use fearless_simd::prelude::*;

use super::Traversal;
use crate::Visible;
use crate::aabb::Aabb;
use crate::batch::{Boxes, LANES, lanes_below, lanes_of};
use crate::coverage::Coverage;
use crate::prefetch::prefetch;
use crate::view::{Footprint, Projected, WHOLE_PICTURE};

impl<S: Simd> Traversal<'_, S> {
    /// For each of some lanes whose box touches the pixels, lists its object or lowers that one's distance.
    #[inline(always)]
    pub(super) fn list_touched(
        &mut self,
        projected: &Projected<S>,
        lanes: u32,
        objects: &[u32; LANES],
        pixels: &Coverage,
    ) {
        let Self { simd, tome, view, .. } = *self;
        let scratch = &mut *self.scratch;
        if lanes & projected.lanes == 0 {
            return;
        }
        let distances = projected.boxes.distances_from_eye() * tome.space.voxel as f32;
        for lane in lanes_of(lanes & projected.lanes) {
            let object = objects[lane];
            let distance = distances[lane];
            let listed = scratch.visible.get_mut(scratch.visible_index[object as usize] as usize);
            let is_as_near = listed.as_ref().is_some_and(|listed| listed.distance <= distance);
            if is_as_near || !(Footprint { projected, lane }).touches(simd, view, pixels) {
                continue;
            }
            if let Some(listed) = listed {
                listed.distance = distance;
            } else {
                // Its id and part are read at the end, by when they are in the cache.
                prefetch(&tome.objects[object as usize]);
                scratch.visible_index[object as usize] = scratch.visible.len() as u32;
                scratch.visible.push(Visible { id: 0, index: object, part: 0, distance, reserved: 0 });
            }
        }
    }

    /// Tests what the reached cells do not list: loose objects, and all others where pixels started in no cell,
    /// overflowed, or reached a tile that is not loaded.
    #[inline(always)]
    pub(super) fn list_by_own_bounds(&mut self) {
        let Self { simd, tome, view, overflow_depth, .. } = *self;
        self.list_objects(&Coverage::FULL, tome.loose_objects.iter().copied(), |_| true);

        let all = || 0..tome.objects.len() as u32;
        if !self.scratch.unknown.is_empty() {
            self.list_objects(&self.scratch.unknown.clone(), all(), |_| true);
        }
        if !self.scratch.overflow.is_empty() {
            self.list_objects(&self.scratch.overflow.clone(), all(), |bounds| {
                view.depth_range(bounds).1 >= overflow_depth
            });
        }

        let reached = &self.scratch.reached[..self.scratch.reached_count];
        let unloaded = reached.iter().filter(|reached| reached.cell.is_none() && tome.entry_at(reached.slot).is_some());
        if let Some(tiles) = unloaded.clone().map(|reached| reached.bounds).reduce(Aabb::union) {
            let mut pixels = Coverage::EMPTY;
            for reached in unloaded {
                pixels.add_all(simd, &reached.mask.coverage(&self.scratch.pool));
            }
            self.list_objects(&pixels, all(), |bounds| tiles.overlaps(bounds));
        }
    }

    /// Gives each listed object its id and part.
    pub(super) fn name_listed(&mut self) {
        for visible in &mut self.scratch.visible {
            let record = &self.tome.objects[visible.index as usize];
            visible.id = record.id;
            visible.part = record.part;
        }
    }

    /// Lists those of some objects whose own boxes are accepted and touch the pixels.
    fn list_objects(&mut self, pixels: &Coverage, objects: impl Iterator<Item = u32>, accept: impl Fn(Aabb) -> bool) {
        let Self { simd, tome, view, .. } = *self;
        let with_bounds = objects.map(|object| (object, view.relative_bounds(tome.objects[object as usize].bounds)));
        let mut accepted = with_bounds.filter(|&(_, bounds)| accept(bounds)).peekable();
        while accepted.peek().is_some() {
            let mut boxes = Boxes::splat(simd, Aabb::ZERO);
            let mut objects = [0; LANES];
            let mut count = 0;
            for (object, bounds) in accepted.by_ref().take(LANES) {
                boxes.set_lane(count, bounds);
                objects[count] = object;
                count += 1;
            }
            simd.vectorize(
                #[inline(always)]
                || {
                    self.list_touched(
                        &view.project(simd, boxes, WHOLE_PICTURE),
                        lanes_below(count, 0),
                        &objects,
                        pixels,
                    )
                },
            );
        }
    }
}
