//! Regions of nodes, which are merged step by step.

use bakehouse_geometry::{Bounds, UnionFind};
use rayon::prelude::*;

use crate::Kind;
use crate::air::{Air, Node};

#[derive(Clone, Copy)]
pub struct Region {
    pub kind: Kind,
    /// Whether it is under a roof, but too open to be a room: under eaves, a tree or a bridge.
    pub is_sheltered: bool,
    pub storey: u8,
    pub volume_m3: f32,
    /// The part of that which is far from the sky.
    pub deep_m3: f32,
    pub floor_m2: f32,
    /// A room's floor, ceiling, walls and openings.
    pub boundary_m2: f32,
    /// A room's largest cross-section: its height times its width where it is roomiest.
    pub section_m2: f32,
    pub headroom_m: f32,
    /// Means over the floor.
    pub width_m: f32,
    pub enclosure: f32,
    pub bounds: Bounds,
}

/// What is known of a roofed node's place in its room.
#[derive(Clone, Copy)]
pub struct Roominess {
    pub section_m2: f32,
    pub is_deep: bool,
}

/// All the links between two regions.
#[derive(Clone, Copy)]
pub struct Contact {
    /// The lower index first.
    pub regions: [u32; 2],
    pub area_m2: f32,
    /// The part of that which is side by side, and clear.
    pub beside_m2: f32,
}

pub struct Regions {
    pub list: Vec<Region>,
    pub contacts: Vec<Contact>,
    pub of_node: Vec<u32>,
}

impl Region {
    fn of(node: &Node, Roominess { section_m2, is_deep }: Roominess, air: &Air) -> Self {
        let floor_m2 = node.area_m2(air.grid);
        let headroom_m = node.span().height();
        Self {
            kind: node.kind(),
            is_sheltered: false,
            storey: node.layer.storey,
            volume_m3: node.volume_m3(air.grid),
            deep_m3: if is_deep { node.volume_m3(air.grid) } else { 0.0 },
            floor_m2,
            boundary_m2: 2.0 * floor_m2 + 4.0 * air.grid.cell_m * headroom_m,
            section_m2,
            headroom_m,
            width_m: node.layer.surroundings.width_m,
            enclosure: node.layer.surroundings.enclosure,
            bounds: node.bounds(air.grid),
        }
    }

    /// Under a roof on posts no wall bounds the section, but the floor does.
    pub fn bounded_section_m2(&self) -> f32 {
        self.section_m2.min(self.volume_m3 / self.floor_m2.sqrt())
    }

    pub fn is_room(&self) -> bool {
        self.kind == Kind::Room && !self.is_sheltered
    }

    /// It keeps its kind and storey.
    pub fn absorb(&mut self, other: &Self) {
        let share = other.floor_m2 / (self.floor_m2 + other.floor_m2);
        self.width_m += (other.width_m - self.width_m) * share;
        self.enclosure += (other.enclosure - self.enclosure) * share;
        self.volume_m3 += other.volume_m3;
        self.deep_m3 += other.deep_m3;
        self.floor_m2 += other.floor_m2;
        self.boundary_m2 += other.boundary_m2;
        self.section_m2 = self.section_m2.max(other.section_m2);
        self.headroom_m = self.headroom_m.max(other.headroom_m);
        self.bounds = self.bounds.union(other.bounds);
    }
}

impl Regions {
    /// `sets` has the nodes that start out together.
    pub fn new(air: &Air, sets: UnionFind, roominess: &[Roominess]) -> Self {
        let mut list: Vec<Region> = Vec::new();
        let mut of_node = sets.into_roots();
        for (index, node) in air.nodes.iter().enumerate() {
            let region = Region::of(node, roominess[index], air);
            if of_node[index] as usize == index {
                of_node[index] = list.len() as u32;
                list.push(region);
            } else {
                of_node[index] = of_node[of_node[index] as usize];
                list[of_node[index] as usize].absorb(&region);
            }
        }
        let mut regions = Self { list, contacts: Vec::new(), of_node: Vec::new() };
        regions.set_contacts(air.links.iter().map(|link| Contact {
            regions: link.nodes.map(|node| of_node[node as usize]),
            area_m2: link.area_m2,
            beside_m2: if link.is_clear && link.axis != 1 { link.area_m2 } else { 0.0 },
        }));
        Self { of_node, ..regions }
    }

    /// Merges neighbours until `score(smaller, larger, contact)` gives nothing for any two, the highest scores first.
    pub fn merge(&mut self, score: impl Fn(&Region, &Region, &Contact) -> Option<f32>) {
        let by_size = |list: &[Region], [a, b]: [u32; 2]| {
            if list[a as usize].volume_m3 <= list[b as usize].volume_m3 {
                [a as usize, b as usize]
            } else {
                [b as usize, a as usize]
            }
        };
        let mut owners: Vec<u32> = (0..self.list.len() as u32).collect();
        loop {
            let rate = |contact: &Contact| {
                let [smaller, larger] = by_size(&self.list, contact.regions);
                Some((score(&self.list[smaller], &self.list[larger], contact)?, *contact))
            };
            let mut wanted: Vec<(f32, Contact)> = self.contacts.iter().filter_map(rate).collect();
            if wanted.is_empty() {
                break;
            }
            wanted.par_sort_by(|a, b| b.0.total_cmp(&a.0));

            // The contacts of a region that has changed are out of date until the next round, so it can only grow.
            let mut has_changed = vec![false; self.list.len()];
            for (_, contact) in wanted {
                let [smaller, larger] = by_size(&self.list, contact.regions);
                let small = self.list[smaller];
                if !has_changed[smaller]
                    && owners[larger] as usize == larger
                    && score(&small, &self.list[larger], &contact).is_some()
                {
                    self.list[larger].absorb(&small);
                    owners[smaller] = larger as u32;
                    has_changed[smaller] = true;
                    has_changed[larger] = true;
                }
            }
            let contacts = std::mem::take(&mut self.contacts).into_iter();
            self.set_contacts(
                contacts.map(|contact| Contact { regions: contact.regions.map(|it| owners[it as usize]), ..contact }),
            );
        }
        self.renumber(&owners);
    }

    fn set_contacts(&mut self, contacts: impl Iterator<Item = Contact>) {
        for contact @ Contact { regions: [a, b], area_m2, .. } in contacts {
            if a == b {
                self.list[a as usize].boundary_m2 -= 2.0 * area_m2;
            } else {
                self.contacts.push(Contact { regions: [a.min(b), a.max(b)], ..contact });
            }
        }
        self.contacts.par_sort_by_key(|contact| contact.regions);
        self.contacts.dedup_by(|later, kept| {
            if later.regions == kept.regions {
                kept.area_m2 += later.area_m2;
                kept.beside_m2 += later.beside_m2;
            }
            later.regions == kept.regions
        });
    }

    /// Drops the regions that others have absorbed.
    fn renumber(&mut self, owners: &[u32]) {
        let kept: Vec<usize> = (0..owners.len()).filter(|&index| owners[index] as usize == index).collect();
        let number = |mut region: usize| {
            while owners[region] as usize != region {
                region = owners[region] as usize;
            }
            kept.partition_point(|&other| other < region) as u32
        };
        let numbers: Vec<u32> = (0..owners.len()).map(number).collect();
        let contacts = self.contacts.iter_mut().flat_map(|contact| &mut contact.regions);
        self.of_node.iter_mut().chain(contacts).for_each(|region| *region = numbers[*region as usize]);
        self.list = kept.into_iter().map(|index| self.list[index]).collect();
    }
}
