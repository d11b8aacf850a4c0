//! Writes the file that `docs/nav-format.md` describes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use bakehouse_geometry::UnionFind;
use bakehouse_nav_query::NavMesh;
use bakehouse_nav_query::format::{
    AgentRecord, LinkRecord, MAGIC, Passage, Prefix, TileRecord, VERSION, Zone, checksum, put_list,
};
use bytemuck::bytes_of;

use crate::agent::Agent;
use crate::label::Label;
use crate::layout::Layout;
use crate::level::Level;
use crate::links::Link;

/// What the file holds of one agent.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub agent: &'a Agent,
    pub layout: &'a Layout,
    pub links: &'a [Link],
}

pub fn encode(level: &Level, parts: &[Part]) -> Vec<u8> {
    let mut header = Vec::new();
    let mut tiles = Vec::new();
    put_count(&mut header, level.areas.len());
    for area in &level.areas {
        header.extend(area.cost.to_le_bytes());
        put_list(&mut header, area.name.as_bytes());
    }
    put_count(&mut header, level.gates.len());
    for gate in &level.gates {
        header.extend(gate.id.to_le_bytes());
        put_list(&mut header, gate.name.as_bytes());
    }
    put_count(&mut header, parts.len());
    parts.iter().for_each(|part| part.put(level, &mut header, &mut tiles));

    let sum = checksum(&header).to_le_bytes();
    let prefix = Prefix {
        magic: MAGIC,
        version: VERSION,
        header_bytes: (size_of::<Prefix>() + sum.len() + header.len()) as u32,
    };
    [bytes_of(&prefix), &sum, &header, &tiles].concat()
}

fn put_count(bytes: &mut Vec<u8>, count: usize) {
    bytes.extend((count as u32).to_le_bytes());
}

impl Part<'_> {
    /// It as a game would have it.
    pub fn open(self, level: &Level) -> Result<NavMesh> {
        NavMesh::open(&encode(level, &[self]), None)
            .context("the mesh fails its own check, which is a fault in bake-nav; please report it")
    }

    /// Every way from one zone into another, with the label of the link or of the zone that is entered.
    pub fn ways(self) -> impl Iterator<Item = ([u32; 2], Label)> {
        let borders = self.layout.borders.iter().map(|&zones| (zones, self.layout.zone_labels[zones[1] as usize]));
        let links = self.links.iter().map(|link| (link.ends.map(|end| self.layout.zone_of(end.polygon)), link.label));
        borders.chain(links).filter(|([from, to], _)| from != to)
    }

    /// For each zone, whether one of these leads to it with every gate open.
    pub fn reached_from(self, mut pending: Vec<u32>) -> Vec<bool> {
        let ways: BTreeSet<[u32; 2]> = self.ways().map(|(zones, _)| zones).collect();
        let mut is_reached = vec![false; self.layout.zone_labels.len()];
        while let Some(zone) = pending.pop() {
            if !std::mem::replace(&mut is_reached[zone as usize], true) {
                pending.extend(ways.range([zone, 0]..[zone + 1, 0]).map(|[_, to]| to));
            }
        }
        is_reached
    }

    fn put(self, level: &Level, header: &mut Vec<u8>, tile_bytes: &mut Vec<u8>) {
        let Self { agent, layout, links } = self;
        put_list(header, agent.name.as_bytes());
        let zero_m = layout.lattice.zero_m;
        header.extend(bytes_of(&AgentRecord {
            origin: (level.origin + glam::DVec3::new(zero_m.x, 0.0, zero_m.y)).into(),
            unit_m: layout.lattice.unit_m,
            radius_m: agent.radius_m,
            height_m: agent.height_m,
            climb_m: agent.climb_m,
            slope_degrees: agent.slope_degrees,
            tile_units: layout.lattice.tile_units() as u32,
            islands: layout.island_count() as u32,
        }));

        let labels: BTreeSet<Label> =
            layout.zone_labels.iter().copied().chain(links.iter().map(|link| link.label)).collect();
        put_count(header, labels.len());
        for label in &labels {
            header.extend(u32::from(label.area).to_le_bytes());
            put_list(header, &label.gates().map(u32::from).collect::<Vec<_>>());
        }
        let numbers: BTreeMap<Label, u32> = labels.into_iter().zip(0..).collect();

        let mut directory = Vec::with_capacity(layout.tiles.len());
        for tile in &layout.tiles {
            directory.push(TileRecord {
                offset: tile_bytes.len() as u64,
                place: tile.place.into(),
                length: tile.bytes.len() as u32,
                checksum: checksum(&tile.bytes),
                heights: tile.heights(),
            });
            tile_bytes.extend(&tile.bytes);
        }
        put_list(header, &directory);

        let passages: BTreeSet<Passage> =
            self.ways().map(|([from, to], label)| Passage { from, to, label: numbers[&label] }).collect();
        let mut groups = UnionFind::new(layout.zone_labels.len());
        for passage in &passages {
            groups.join(passage.from, passage.to);
        }
        let zones = layout
            .zone_labels
            .iter()
            .zip(groups.into_roots())
            .map(|(label, group)| Zone { label: numbers[label], group });
        put_list(header, &zones.collect::<Vec<_>>());
        put_list(header, &passages.into_iter().collect::<Vec<_>>());

        let record =
            |link: &Link| LinkRecord { id: link.id, ends: link.ends, label: numbers[&link.label], reserved: 0 };
        let mut records: Vec<LinkRecord> = links.iter().map(record).collect();
        records.sort_by_key(|record| record.ends[0].polygon);
        put_list(header, &records);
    }
}
