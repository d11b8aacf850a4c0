//! Finds the things whose boxes touch a box.

use bakehouse_geometry::Bounds;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

pub struct BoxIndex(RTree<GeomWithData<Rectangle<[f32; 3]>, usize>>);

impl BoxIndex {
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        let entry = |(index, bounds): (usize, Bounds)| {
            GeomWithData::new(Rectangle::from_corners(bounds.min.into(), bounds.max.into()), index)
        };
        Self(RTree::bulk_load(boxes.enumerate().map(entry).collect()))
    }

    /// Their indices, in no set order.
    pub fn touching(&self, bounds: Bounds) -> impl Iterator<Item = usize> {
        self.0
            .locate_in_envelope_intersecting(AABB::from_corners(bounds.min.into(), bounds.max.into()))
            .map(|entry| entry.data)
    }
}

/// The things, in order of falling rank, without those that `covers(higher, lower)` says another stands for.
pub fn uncovered<T: Copy + Sync>(
    mut things: Vec<T>,
    rank: impl Fn(&T) -> f32,
    bounds: impl Fn(&T) -> Bounds,
    covers: impl Fn(&T, &T) -> bool,
) -> Vec<T> {
    things.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let index = BoxIndex::new(things.iter().map(&bounds));
    let mut is_kept = vec![false; things.len()];
    for (own, thing) in things.iter().enumerate() {
        is_kept[own] = !index.touching(bounds(thing)).any(|other| is_kept[other] && covers(&things[other], thing));
    }
    things.into_iter().zip(is_kept).filter_map(|(thing, is_kept)| is_kept.then_some(thing)).collect()
}
