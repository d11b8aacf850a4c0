//! Cuts the graph of the air into zones.

mod outdoors;
mod regions;
mod rooms;

use std::collections::VecDeque;

use bakehouse_geometry::UnionFind;
use bakehouse_world::Level;

pub use self::regions::Region;
use self::regions::Regions;
use crate::Kind;
use crate::air::{Air, Link};

/// Which zone each node belongs to.
pub struct Partition {
    /// All but the open, in the order in which a point is tested.
    pub zones: Vec<Region>,
    pub members: Vec<Vec<u32>>,
    pub of_node: Vec<Owner>,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Owner {
    Zone(u32),
    Open,
    /// A hollow that nothing leads to.
    Nobody,
}

/// Each node's links.
pub struct Neighbours<'a> {
    links: &'a [Link],
    starts: Vec<u32>,
    indices: Vec<u32>,
}

impl<'a> Neighbours<'a> {
    pub fn new(air: &'a Air) -> Self {
        let mut starts = vec![0; air.nodes.len() + 1];
        air.links.iter().flat_map(|link| link.nodes).for_each(|node| starts[node as usize] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut indices = vec![0; 2 * air.links.len()];
        for (index, node) in
            (0..).zip(&air.links).flat_map(|(index, link)| link.nodes.map(|node| (index, node as usize)))
        {
            starts[node] -= 1;
            indices[starts[node] as usize] = index;
        }
        Self { links: &air.links, starts, indices }
    }

    /// The node at the other end of each link.
    pub fn of(&self, node: usize) -> impl Iterator<Item = (usize, &Link)> + Clone {
        let links = self.indices[self.starts[node] as usize..self.starts[node + 1] as usize]
            .iter()
            .map(|&index| &self.links[index as usize]);
        links.map(move |link| (link.nodes[usize::from(link.nodes[0] as usize == node)] as usize, link))
    }
}

impl Partition {
    pub fn new(air: &Air, neighbours: &Neighbours, level: &Level) -> Self {
        let mut sets = UnionFind::new(air.nodes.len());
        let roominess = rooms::join_basins(air, neighbours, &mut sets);
        outdoors::join_alike(air, &mut sets);
        let mut regions = Regions::new(air, sets, &roominess);
        rooms::merge_rooms(&mut regions, air, level);
        outdoors::merge_outdoors(&mut regions);

        let list = &regions.list;
        let mut order: Vec<usize> =
            (0..list.len()).filter(|&index| list[index].kind != Kind::Open && !list[index].is_sheltered).collect();
        order.sort_by_key(|&index| (list[index].kind, list[index].storey));
        let mut owners: Vec<Owner> =
            list.iter().map(|region| if region.kind == Kind::Open { Owner::Open } else { Owner::Nobody }).collect();
        (0..).zip(&order).for_each(|(zone, &index)| owners[index] = Owner::Zone(zone));

        let of_node = regions.of_node.iter().map(|&region| owners[region as usize]).collect();
        let mut partition = Self {
            zones: order.iter().map(|&index| list[index]).collect(),
            members: vec![Vec::new(); order.len()],
            of_node,
        };
        partition.spread(neighbours, |kind| kind != Kind::Room);
        partition.spread(neighbours, |kind| kind == Kind::Room);
        for (node, owner) in (0..).zip(&partition.of_node) {
            if let Owner::Zone(zone) = *owner {
                partition.members[zone as usize].push(node);
            }
        }
        partition
    }

    pub fn kind(&self, owner: Owner) -> Option<Kind> {
        match owner {
            Owner::Zone(zone) => Some(self.zones[zone as usize].kind),
            Owner::Open => Some(Kind::Open),
            Owner::Nobody => None,
        }
    }

    /// Gives each sheltered node to the nearest zone of some kinds. Of two as near, the earlier zone wins.
    fn spread(&mut self, neighbours: &Neighbours, claims: impl Fn(Kind) -> bool) {
        let claimants = (0..self.of_node.len()).filter(|&node| self.kind(self.of_node[node]).is_some_and(&claims));
        let mut pending = Vec::from_iter(claimants);
        pending.sort_by_key(|&node| self.of_node[node]);
        let mut pending = VecDeque::from(pending);
        while let Some(node) = pending.pop_front() {
            for (other, _) in neighbours.of(node) {
                if self.of_node[other] == Owner::Nobody {
                    self.of_node[other] = self.of_node[node];
                    pending.push_back(other);
                }
            }
        }
    }
}
