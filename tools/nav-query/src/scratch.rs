//! The memory that queries work in.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::error::require;
use crate::format::PolygonId;
use crate::path::{Stop, Waypoint};
use crate::rounding::Circle;
use crate::search::{Cone, Root, Sightings};
use crate::{Error, NavMesh};

/// A path may have one point for this many nodes,
const NODES_PER_POINT: usize = 8;
/// and always this many.
const MIN_POINTS: usize = 16;
const MAX_NODES: usize = 1 << 26;

/// All the memory that one thread's queries need.
pub struct Scratch {
    /// Each entry has the bits of an estimate above the index of a root or a cone.
    pub(crate) open: BinaryHeap<Reverse<u64>>,
    pub(crate) roots: Vec<Root>,
    pub(crate) cones: Vec<Cone>,
    pub(crate) spare_cones: Vec<u32>,
    pub(crate) seen: Table,
    pub(crate) sightings: Sightings,
    pub(crate) polygons: Vec<PolygonId>,
    pub(crate) zones: Vec<u32>,
    pub(crate) is_zone_seen: Vec<bool>,
    pub(crate) stops: Vec<Stop>,
    pub(crate) radii: Vec<f64>,
    pub(crate) circles: Vec<Circle>,
    pub(crate) points: Vec<Waypoint>,
}

impl Scratch {
    /// Enough for a path across a city.
    pub const DEFAULT_NODES: usize = 1 << 16;

    /// For searches of a mesh that hold up to this many nodes, of about 250 bytes each.
    pub fn new(mesh: &NavMesh, nodes: usize) -> Self {
        let nodes = nodes.clamp(1, MAX_NODES);
        let points = (nodes / NODES_PER_POINT).max(MIN_POINTS);
        let zone_count = mesh.tables.zones.len();
        Self {
            open: BinaryHeap::with_capacity(2 * nodes),
            roots: Vec::with_capacity(nodes),
            cones: Vec::with_capacity(nodes),
            spare_cones: Vec::with_capacity(nodes),
            seen: Table::new(nodes),
            sightings: Sightings::new(nodes),
            polygons: Vec::with_capacity(nodes),
            zones: Vec::with_capacity(zone_count),
            is_zone_seen: vec![false; zone_count],
            stops: Vec::with_capacity(points),
            radii: Vec::with_capacity(points),
            circles: Vec::with_capacity(points),
            points: Vec::with_capacity(points),
        }
    }

    pub(crate) fn check_fits(&self, mesh: &NavMesh) -> Result<(), Error> {
        require(self.is_zone_seen.len() >= mesh.tables.zones.len(), "the scratch was made for a smaller navmesh")
    }
}

/// A list has no room left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Full;

/// Appends to a list unless that would allocate, and returns the index.
#[inline]
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> Result<u32, Full> {
    if list.len() == list.capacity() {
        return Err(Full);
    }
    list.push(item);
    Ok(list.len() as u32 - 1)
}

/// A hash table of a fixed size. Unlike the standard one it is emptied in constant time, as a short query needs.
pub(crate) struct Table {
    slots: Vec<Slot>,
    /// Slots of any other generation are empty.
    generation: u32,
    room: usize,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    key: [u32; 3],
    generation: u32,
    value: u32,
}

impl Table {
    /// The value of a key that is new.
    pub const VACANT: u32 = u32::MAX;

    fn new(entries: usize) -> Self {
        Self { slots: vec![Slot::default(); (2 * entries).next_power_of_two()], generation: 0, room: 0 }
    }

    pub fn clear(&mut self) {
        if self.generation == u32::MAX {
            self.slots.fill(Slot::default());
            self.generation = 0;
        }
        self.generation += 1;
        self.room = self.slots.len() / 2;
    }

    #[inline]
    pub fn entry(&mut self, key: [u32; 3]) -> Result<&mut u32, Full> {
        let mask = self.slots.len() - 1;
        let mut index = FixedState::default().hash_one((key[0], key[1], key[2])) as usize & mask;
        while self.slots[index].generation == self.generation && self.slots[index].key != key {
            index = (index + 1) & mask;
        }
        let slot = &mut self.slots[index];
        if slot.generation != self.generation {
            self.room = self.room.checked_sub(1).ok_or(Full)?;
            *slot = Slot { key, generation: self.generation, value: Self::VACANT };
        }
        Ok(&mut slot.value)
    }
}
