//! The cheapest way so far to each vertex that a cone has met, whether or not a path can bend there.
//!
//! It only serves to drop roots and cones that cannot be the best, so it may forget a vertex when another takes its slot.

/// Ways that differ by less, as a share, may be one and the same but for rounding.
const SAME_COST_SHARE: f64 = 1e-9;
const MAX_SLOTS: usize = 1 << 15;
/// Odd, so that the tiles' vertices start far apart among the slots.
const TILE_STRIDE: u32 = 0x9e37_79b1;

pub struct Sightings {
    slots: Vec<Slot>,
    /// Slots of any other generation are empty.
    generation: u64,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    cost: f64,
    key: [u32; 2],
    generation: u64,
}

impl Sightings {
    pub fn new(nodes: usize) -> Self {
        Self { slots: vec![Slot::default(); nodes.next_power_of_two().min(MAX_SLOTS)], generation: 0 }
    }

    pub fn clear(&mut self) {
        self.generation += 1;
    }

    /// A cost that is surely more than that of the cheapest way to a vertex, or infinity.
    #[inline]
    pub fn bound(&self, tile: u32, vertex: u32) -> f64 {
        let slot = &self.slots[self.index(tile, vertex)];
        if slot.key == [tile, vertex] && slot.generation == self.generation { slot.cost } else { f64::INFINITY }
    }

    /// Notes a way, and returns whether it may be the cheapest.
    #[inline]
    pub fn offer(&mut self, tile: u32, vertex: u32, cost: f64) -> bool {
        let bound = self.bound(tile, vertex);
        let index = self.index(tile, vertex);
        self.slots[index] =
            Slot { cost: bound.min(cost * (1.0 + SAME_COST_SHARE)), key: [tile, vertex], generation: self.generation };
        cost <= bound
    }

    #[inline]
    fn index(&self, tile: u32, vertex: u32) -> usize {
        tile.wrapping_mul(TILE_STRIDE).wrapping_add(vertex) as usize & (self.slots.len() - 1)
    }
}
