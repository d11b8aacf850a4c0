//! Parts the air under roofs into rooms, at the places where it narrows: a watershed of the distance to the walls, whose
//! basins are merged again wherever the gap between two is about as large as they are.

use std::collections::VecDeque;

use bakehouse_geometry::UnionFind;
use bakehouse_world::Level;
use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::Neighbours;
use super::regions::{Contact, Region, Regions, Roominess};
use crate::Kind;
use crate::air::Air;

const MAX_CLEARANCE_M: f32 = 20.0;
/// Sections within this share of each other are level, and so one basin.
const LEVEL_SHARE: f32 = 0.01;
/// Gaps as shares of the smaller section. The first always joins two basins. The second does unless one is a corridor
/// beside a hall. The third does if it is also wider than any door, as between pillars.
const WHOLE_GAP: f32 = 2.0;
const EVEN_GAP: f32 = 0.8;
const WIDE_GAP: f32 = 0.45;
const MAX_DOOR_M2: f32 = 7.0;
/// A corridor has at most this share of a hall's section, and at least this volume.
const MAX_CORRIDOR_SHARE: f32 = 0.25;
const MIN_CORRIDOR_M3: f32 = 30.0;
/// A smaller or lower hollow is no room of its own.
const MIN_ROOM_M3: f32 = 3.0;
const MIN_FLOOR_M2: f32 = 1.4;
const MIN_HEADROOM_M: f32 = 1.5;
/// A basin, and later a room, is outdoors if this share of its boundary is open to the outdoors.
const MAX_OPEN_BASIN_SHARE: f32 = 0.3;
const MAX_OPEN_ROOM_SHARE: f32 = 0.2;
/// Neither is if this share of it lies farther than this from the sky, as in a cave with a wide mouth.
const MIN_DEEP_SHARE: f32 = 0.4;
const MAX_SHELTER_DEPTH_M: f32 = 5.0;
/// How many of a room's nodes are asked whether it is only the inside of a hollow building.
const VOTES: usize = 7;

/// Joins each roofed node to its roomiest neighbour, and returns what it has learnt of each node.
pub fn join_basins(air: &Air, neighbours: &Neighbours, sets: &mut UnionFind) -> Vec<Roominess> {
    let clearances_m = measure_clearances(air, neighbours);
    let section_m2 = |node: usize, height_m: f32| 2.0 * clearances_m[node] * height_m;
    let is_roofed = |node: usize| air.nodes[node].kind() == Kind::Room;
    let sections_m2: Vec<f32> = (0..air.nodes.len())
        .map(|node| if is_roofed(node) { section_m2(node, air.nodes[node].span().height()) } else { 0.0 })
        .collect();

    for node in (0..air.nodes.len()).filter(|&node| is_roofed(node)) {
        let own_m2 = sections_m2[node];
        let roofed = neighbours.of(node).filter(|&(other, _)| is_roofed(other));
        // Seen through the link, so that a lintel parts two rooms as narrow jambs do.
        let seen = roofed.map(|(other, link)| (other, section_m2(other, link.area_m2 / air.grid.cell_m)));
        match seen.clone().max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((other, best_m2)) if best_m2 > own_m2 * (1.0 + LEVEL_SHARE) => sets.join(node as u32, other as u32),
            _ => seen
                .filter(|&(_, seen_m2)| seen_m2 >= own_m2 * (1.0 - LEVEL_SHARE))
                .max_by_key(|&(other, _)| other)
                .into_iter()
                .for_each(|(other, _)| sets.join(node as u32, other as u32)),
        }
    }
    let is_deep = find_deep_nodes(air, neighbours);
    sections_m2.into_iter().zip(is_deep).map(|(section_m2, is_deep)| Roominess { section_m2, is_deep }).collect()
}

fn find_deep_nodes(air: &Air, neighbours: &Neighbours) -> Vec<bool> {
    let mut is_deep: Vec<bool> = air.nodes.iter().map(|node| node.kind() == Kind::Room).collect();
    let mut front: Vec<usize> = (0..is_deep.len()).filter(|&node| !is_deep[node]).collect();
    for _ in 0..(MAX_SHELTER_DEPTH_M / air.grid.cell_m).round() as u32 {
        let next = front.iter().flat_map(|&node| neighbours.of(node)).map(|(other, _)| other);
        front = next.filter(|&other| std::mem::take(&mut is_deep[other])).collect();
    }
    is_deep
}

/// Each roofed node's distance from the nearest wall, by handing the nearest point of a wall from node to node.
fn measure_clearances(air: &Air, neighbours: &Neighbours) -> Vec<f32> {
    let mut clearances_m = vec![MAX_CLEARANCE_M; air.nodes.len()];
    let mut pending: VecDeque<(usize, Vec2)> = VecDeque::new();
    for (index, node) in air.nodes.iter().enumerate().filter(|(_, node)| node.kind() == Kind::Room) {
        let sides = [(0, 0), (0, 1), (2, 0), (2, 1)];
        let is_open = |(axis, end): (u8, usize)| {
            neighbours.of(index).any(|(_, link)| link.axis == axis && link.nodes[end] as usize == index)
        };
        for (axis, end) in sides.into_iter().filter(|&side| !is_open(side)) {
            clearances_m[index] = air.grid.cell_m / 2.0;
            let toward_wall = Vec3::AXES[usize::from(axis)].xz() * if end == 0 { 1.0 } else { -1.0 };
            pending.push_back((index, node.centre(air.grid) + toward_wall * clearances_m[index]));
        }
    }
    while let Some((node, wall)) = pending.pop_front() {
        // The back of a low niche is no wall of the room before it.
        let is_reached = |other: usize| {
            air.nodes[other].kind() == Kind::Room
                && air.nodes[other].span().high < air.nodes[node].span().high + MIN_HEADROOM_M
        };
        for (other, _) in neighbours.of(node).filter(|&(other, _)| is_reached(other)) {
            let distance_m = air.nodes[other].centre(air.grid).distance(wall);
            if distance_m < clearances_m[other] {
                clearances_m[other] = distance_m;
                pending.push_back((other, wall));
            }
        }
    }
    clearances_m
}

pub fn merge_rooms(regions: &mut Regions, air: &Air, level: &Level) {
    let is_shallow = |room: &Region| room.deep_m3 < MIN_DEEP_SHARE * room.volume_m3;
    shelter(regions, |basin, open_share| open_share >= MAX_OPEN_BASIN_SHARE && is_shallow(basin));
    regions.merge(rate_gap);
    regions.merge(|small, large, contact| {
        (small.is_room() && large.is_room() && is_hollow(small)).then_some(contact.area_m2)
    });
    regions.merge(rate_gap);
    shelter(regions, |room, open_share| (open_share >= MAX_OPEN_ROOM_SHARE && is_shallow(room)) || is_hollow(room));
    drop_buried(regions, air, level);
}

/// Inside a hollow building, the underside of a sill or a lintel makes a column look like air.
fn drop_buried(regions: &mut Regions, air: &Air, level: &Level) {
    let mut members = vec![Vec::new(); regions.list.len()];
    let in_rooms =
        air.nodes.iter().zip(&regions.of_node).filter(|&(_, &region)| regions.list[region as usize].is_room());
    in_rooms.for_each(|(node, &region)| members[region as usize].push(node));
    regions.list.par_iter_mut().zip(members).filter(|(_, nodes)| !nodes.is_empty()).for_each(|(room, nodes)| {
        let voters = (0..VOTES).map(|vote| nodes[(2 * vote + 1) * nodes.len() / (2 * VOTES)]);
        let ears = voters.map(|node| node.centre(air.grid).extend(node.span().ear()).xzy());
        room.is_sheltered = 2 * ears.filter(|&ear| level.is_inside_solid(ear)).count() > VOTES;
    });
}

fn is_hollow(room: &Region) -> bool {
    room.volume_m3 < MIN_ROOM_M3 || room.floor_m2 < MIN_FLOOR_M2 || room.headroom_m < MIN_HEADROOM_M
}

fn rate_gap(small: &Region, large: &Region, contact: &Contact) -> Option<f32> {
    let [narrow, wide] =
        if small.bounded_section_m2() <= large.bounded_section_m2() { [small, large] } else { [large, small] };
    let gap = contact.area_m2 / narrow.bounded_section_m2();
    let is_corridor = narrow.bounded_section_m2() < MAX_CORRIDOR_SHARE * wide.bounded_section_m2()
        && narrow.volume_m3 >= MIN_CORRIDOR_M3;
    let min_gap = match is_corridor {
        true => WHOLE_GAP,
        false if contact.area_m2 > MAX_DOOR_M2 => WIDE_GAP,
        false => EVEN_GAP,
    };
    (small.is_room() && large.is_room() && gap >= min_gap).then_some(gap)
}

fn shelter(regions: &mut Regions, is_outdoors: impl Fn(&Region, f32) -> bool) {
    let mut open_m2 = vec![0.0; regions.list.len()];
    for &Contact { regions: [a, b], area_m2, .. } in &regions.contacts {
        for [own, other] in [[a, b], [b, a]] {
            open_m2[own as usize] += if regions.list[other as usize].is_room() { 0.0 } else { area_m2 };
        }
    }
    for (region, open_m2) in regions.list.iter_mut().zip(open_m2).filter(|(region, _)| region.is_room()) {
        region.is_sheltered = is_outdoors(region, open_m2 / region.boundary_m2);
    }
}
