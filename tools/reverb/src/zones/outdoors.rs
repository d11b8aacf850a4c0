//! Gathers the air under the sky into alleys, streets and courtyards of a size that one reverb can stand for.

use bakehouse_geometry::UnionFind;
use glam::{IVec2, Vec3Swizzles};

use super::regions::{Contact, Region, Regions};
use crate::Kind;
use crate::air::{Air, BLOCK_COLUMNS, Node, TILE_COLUMNS};

/// The longest side of the box round a stretch of street or alley.
const MAX_STRETCH_M: f32 = 72.0;
/// A stretch ends where the width changes by this factor.
const MAX_WIDTH_RATIO: f32 = 1.6;
/// Two stretches join only where the gap between them is this share of the smaller one's cross-section.
const MIN_GAP_SHARE: f32 = 0.3;
/// A courtyard is closed in nearly every direction, leads into no street, and is not much longer than it is wide.
const MIN_COURTYARD_ENCLOSURE: f32 = 0.9;
const MAX_COURTYARD_DIAGONAL_M: f32 = 130.0;
const MIN_COURTYARD_ROUNDNESS: f32 = 0.12;
/// Zones with less floor join a neighbour. Over the first storey, they need this many times as much.
const MIN_ALLEY_M2: f32 = 12.0;
const MIN_COURTYARD_M2: f32 = 36.0;
const MIN_STREET_M2: f32 = 120.0;
const UPPER_STOREY_FACTOR: f32 = 3.0;
/// Such a zone would rather join its like than another kind, and the open last of all.
const OTHER_KIND_WEIGHT: f32 = 0.5;
const OPEN_WEIGHT: f32 = 0.01;

/// Joins all open nodes, and within each tile the neighbours that are alike.
pub fn join_alike(air: &Air, sets: &mut UnionFind) {
    let mut open = (0..).zip(&air.nodes).filter(|(_, node)| node.kind() == Kind::Open).map(|(index, _)| index);
    if let Some(first) = open.next() {
        open.for_each(|other| sets.join(first, other));
    }
    let class = |node: &Node| {
        (node.kind(), node.layer.storey, node.block.div_euclid(IVec2::splat(TILE_COLUMNS / BLOCK_COLUMNS)))
    };
    for link in air.links.iter().filter(|link| link.is_clear) {
        let [a, b] = link.nodes.map(|node| &air.nodes[node as usize]);
        if a.kind() != Kind::Room && class(a) == class(b) {
            sets.join(link.nodes[0], link.nodes[1]);
        }
    }
}

pub fn merge_outdoors(regions: &mut Regions) {
    find_courtyards(regions);
    regions.merge(rate_stretch);
    regions.merge(rate_remnant);
}

fn find_courtyards(Regions { list, contacts, .. }: &mut Regions) {
    let is_street = |region: u32| list[region as usize].kind == Kind::Street && list[region as usize].storey == 0;
    let mut networks = UnionFind::new(list.len());
    for contact in
        contacts.iter().filter(|contact| contact.beside_m2 > 0.0 && contact.regions.into_iter().all(is_street))
    {
        networks.join(contact.regions[0], contact.regions[1]);
    }
    let roots = networks.into_roots();
    let mut wholes = list.clone();
    (0..)
        .zip(&roots)
        .filter(|(index, root)| index != *root)
        .for_each(|(index, &root)| wholes[root as usize].absorb(&list[index as usize]));
    for (region, root) in list.iter_mut().zip(roots) {
        let whole = &wholes[root as usize];
        let diagonal_m = whole.bounds.size().xz().length();
        if (whole.kind, whole.storey) == (Kind::Street, 0)
            && whole.enclosure >= MIN_COURTYARD_ENCLOSURE
            && diagonal_m <= MAX_COURTYARD_DIAGONAL_M
            && whole.floor_m2 >= MIN_COURTYARD_ROUNDNESS * diagonal_m * diagonal_m
        {
            region.kind = Kind::Courtyard;
        }
    }

    // The air over a courtyard is one too.
    for storey in 1..=list.iter().map(|region| region.storey).max().unwrap_or(0) {
        let mut over_courtyard_m2 = vec![0.0; list.len()];
        for &Contact { regions: [a, b], area_m2, beside_m2 } in contacts.iter() {
            for [upper, lower] in [[a as usize, b as usize], [b as usize, a as usize]] {
                let is_under = list[lower].kind == Kind::Courtyard && list[lower].storey < storey;
                over_courtyard_m2[upper] += if is_under { area_m2 - beside_m2 } else { 0.0 };
            }
        }
        for (region, area_m2) in list.iter_mut().zip(over_courtyard_m2) {
            if (region.kind, region.storey) == (Kind::Street, storey) && area_m2 > region.floor_m2 / 2.0 {
                region.kind = Kind::Courtyard;
            }
        }
    }
}

fn rate_stretch(small: &Region, large: &Region, contact: &Contact) -> Option<f32> {
    let section_m2 = small.volume_m3 / small.floor_m2 * small.width_m.min(small.floor_m2.sqrt());
    let gap = contact.beside_m2 / section_m2;
    let width_ratio = (small.width_m / large.width_m).max(large.width_m / small.width_m);
    let fits = small.kind == Kind::Courtyard
        || (width_ratio <= MAX_WIDTH_RATIO
            && small.bounds.union(large.bounds).size().xz().max_element() <= MAX_STRETCH_M);
    let is_alike = (small.kind, small.storey) == (large.kind, large.storey) && small.kind != Kind::Room;
    (is_alike && fits && gap >= MIN_GAP_SHARE).then_some(gap / width_ratio)
}

fn rate_remnant(small: &Region, large: &Region, contact: &Contact) -> Option<f32> {
    let min_floor_m2 = match small.kind {
        Kind::Alley => MIN_ALLEY_M2,
        Kind::Courtyard => MIN_COURTYARD_M2,
        Kind::Street => MIN_STREET_M2,
        Kind::Room | Kind::Open => return None,
    };
    let weight = match large.kind {
        Kind::Room => return None,
        Kind::Open => OPEN_WEIGHT,
        kind if kind == small.kind => 1.0,
        _ => OTHER_KIND_WEIGHT,
    };
    let is_remnant = small.floor_m2 < min_floor_m2 * if small.storey > 0 { UPPER_STOREY_FACTOR } else { 1.0 };
    is_remnant.then_some(weight * (contact.area_m2 + contact.beside_m2))
}
