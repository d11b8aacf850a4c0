//! Chooses the planes of a tile's BSP tree.
//!
//! The first ones run along the axes, on the tile's walls, and cut it into *blocks*. Doorways then lie between blocks and
//! become portals, whereas in a regular grid they would lie inside its boxes. Within a block, the planes of the occluders
//! follow until none is left.

use bakehouse_geometry::extent_of;
use bakehouse_tome_query::Plane;
use foldhash::HashMap;
use glam::DVec3;

use super::bsp::Fragment;
use super::occluders::Occluder;

/// A plane with this area of occluders is a wall. Less would give more and smaller cells.
const WALL_AREA: f64 = 1024.0;
/// A plane with this area is also a wall if that covers half of its box's cross-section, as in a small room.
const SMALL_WALL_AREA: f64 = 256.0;
/// A level plane that covers less than this share of its box is cut later than a wall of its area, by this weight. Most
/// are ledges and storeys within buildings, which would slice the streets around them.
const MIN_FLOOR_SHARE: f64 = 0.98;
const PARTIAL_FLOOR_WEIGHT: f64 = 0.125;
/// A box without a wall is halved if it is longer than this, and has at least [`MIN_HALVED_AREA`] of occluders.
const MAX_UNHALVED_SIDE: f64 = 48.0;
/// So much, on all planes together, suggests a slanted or curved wall.
const MIN_HALVED_AREA: f64 = 2000.0;
/// Occluders are tried as one plane if their unit normals round alike to this many steps,
const NORMAL_STEPS: f64 = 128.0;
/// and their distances from the tile's corner round alike to steps of this many tolerances.
const OFFSET_STEP_TOLERANCES: f64 = 8.0;
/// More fragments than this in a block are halved along an axis, since their own planes would cut each other to pieces.
const MAX_UNHALVED_FRAGMENTS: usize = 8;
/// They are not if one plane holds this share of their area,
const MIN_DOMINANT_SHARE: f64 = 0.15;
/// nor if more than this share of them would lie in one half, as around the hub of a fan.
const MAX_HALF_SHARE: f64 = 0.9;

pub struct Splitter<'a> {
    occluders: &'a [Occluder],
    /// How far a fragment may be from a plane and still lie in it.
    thickness: f64,
    /// For each occluder, its index in `groups`.
    group_of: Vec<u32>,
    groups: Vec<CoplanarGroup>,
}

/// Occluders that lie in about one plane.
#[derive(Clone, Copy)]
struct CoplanarGroup {
    /// The axis that they face along, if any.
    axis: Option<usize>,
    /// Of the fragments that are being looked at. It is zero at other times.
    area: f64,
}

impl<'a> Splitter<'a> {
    pub fn new(occluders: &'a [Occluder], tolerance: f64, thickness: f64) -> Self {
        let mut numbers = HashMap::default();
        let mut groups = Vec::new();
        let find_group = |occluder: &Occluder| {
            let plane = upright(occluder.plane);
            let rounded = (plane.normal * NORMAL_STEPS).round().as_ivec3();
            let axis = (rounded.abs().element_sum() == NORMAL_STEPS as i32).then(|| rounded.max_position());
            let offset = axis.map_or(plane.offset, |axis| occluder.bounds.centre()[axis].into());
            *numbers.entry((rounded, (offset / (OFFSET_STEP_TOLERANCES * tolerance)).round() as i64)).or_insert_with(
                || {
                    groups.push(CoplanarGroup { axis, area: 0.0 });
                    groups.len() as u32 - 1
                },
            )
        };
        let group_of = occluders.iter().map(find_group).collect();
        Self { occluders, thickness, group_of, groups }
    }

    /// The plane with the most wall; or, where walls are slanted or curved, the middle of a long box. `None` for a block.
    pub fn between_blocks(&mut self, [min, max]: [DVec3; 2], fragments: &[Fragment]) -> Option<Plane> {
        let size = max - min;
        let rank_wall = |CoplanarGroup { axis, area }| {
            let cross_section = size.element_product() / size[axis?];
            let is_partial_floor = axis == Some(1) && area < MIN_FLOOR_SHARE * cross_section;
            let weight = if is_partial_floor { PARTIAL_FLOOR_WEIGHT } else { 1.0 };
            (area >= (cross_section / 2.0).clamp(SMALL_WALL_AREA, WALL_AREA)).then_some(area * weight)
        };
        if let Some((wall, _)) = self.best_group(fragments, rank_wall) {
            return Some(self.fit_plane(wall, fragments));
        }
        let longest = size.max_position();
        let should_halve = size[longest] > MAX_UNHALVED_SIDE && total_area(fragments) >= MIN_HALVED_AREA;
        should_halve.then(|| Plane::across(longest, min[longest].midpoint(max[longest])))
    }

    /// `None` if there are no fragments.
    pub fn within_block(&mut self, fragments: &[Fragment]) -> Option<Plane> {
        let (group, area) = self.best_group(fragments, |group| Some(group.area))?;
        let should_halve =
            fragments.len() > MAX_UNHALVED_FRAGMENTS && area < MIN_DOMINANT_SHARE * total_area(fragments);
        should_halve.then(|| self.halve(fragments)).flatten().or_else(|| Some(self.fit_plane(group, fragments)))
    }

    /// The group of the highest rank among some fragments, and that rank.
    fn best_group(
        &mut self,
        fragments: &[Fragment],
        rank: impl Fn(CoplanarGroup) -> Option<f64>,
    ) -> Option<(u32, f64)> {
        let numbers = || fragments.iter().map(|fragment| self.group_of[fragment.occluder as usize]);
        for (number, fragment) in numbers().zip(fragments) {
            self.groups[number as usize].area += fragment.area;
        }
        let mut best = None;
        for number in numbers() {
            let group = self.groups[number as usize];
            if let Some(rank) = rank(group).filter(|&rank| best.is_none_or(|(_, highest)| rank > highest)) {
                best = Some((number, rank));
            }
            self.groups[number as usize].area = 0.0;
        }
        best
    }

    /// A plane that holds the largest fragment of a group, and if it can all of them. One along an axis is preferred,
    /// since its portals are flat boxes.
    fn fit_plane(&self, group: u32, fragments: &[Fragment]) -> Plane {
        let members = || fragments.iter().filter(|fragment| self.group_of[fragment.occluder as usize] == group);
        let plane_of = |fragment: &Fragment| upright(self.occluders[fragment.occluder as usize].plane);
        let extent_along = |normal: DVec3| {
            let heights = members().map(|member| Plane { normal, offset: 0.0 }.heights_of(member.polygon.corners()));
            heights.fold((f64::INFINITY, f64::NEG_INFINITY), |all, own| (all.0.min(own.0), all.1.max(own.1)))
        };
        let fit = |normal: DVec3| {
            let (lowest, highest) = extent_along(normal);
            (highest - lowest < 2.0 * self.thickness).then(|| Plane { normal, offset: lowest.midpoint(highest) })
        };
        let mean_normal =
            || members().map(|member| plane_of(member).normal * member.area).sum::<DVec3>().try_normalize();
        let largest = || members().max_by(|a, b| a.area.total_cmp(&b.area)).unwrap_or(&fragments[0]);

        let along_axis = self.groups[group as usize].axis.and_then(|axis| fit(DVec3::AXES[axis]));
        along_axis.or_else(|| fit(mean_normal()?)).unwrap_or_else(|| plane_of(largest()))
    }

    /// A plane across the longest spread of some fragments. It runs through a corner, which cuts fewest of a grid's.
    fn halve(&self, fragments: &[Fragment]) -> Option<Plane> {
        let mut centres: Vec<(DVec3, &Fragment)> =
            fragments.iter().map(|fragment| (fragment.polygon.centre(), fragment)).collect();
        let [min, max] = extent_of(centres.iter().map(|&(centre, _)| centre));
        let axis = (max - min).max_position();
        let by_position = |a: &(DVec3, &Fragment), b: &(DVec3, &Fragment)| {
            a.0[axis].total_cmp(&b.0[axis]).then(a.1.occluder.cmp(&b.1.occluder))
        };
        let (_, &mut (centre, median), _) = centres.select_nth_unstable_by(fragments.len() / 2, by_position);
        let positions = median.polygon.corners().iter().map(|corner| corner[axis]);
        let nearest = positions.min_by(|a, b| (a - centre[axis]).abs().total_cmp(&(b - centre[axis]).abs()))?;

        let plane = Plane::across(axis, nearest);
        let mut counts = [0, 0];
        for (lowest, highest) in fragments.iter().map(|fragment| plane.heights_of(fragment.polygon.corners())) {
            counts[0] += u32::from(lowest < -self.thickness);
            counts[1] += u32::from(highest > self.thickness);
        }
        (f64::from(counts[0].max(counts[1])) <= MAX_HALF_SHARE * fragments.len() as f64).then_some(plane)
    }
}

/// The same plane whichever side is its front.
fn upright(plane: Plane) -> Plane {
    if plane.normal[plane.normal.abs().max_position()] < 0.0 { plane.flipped() } else { plane }
}

fn total_area(fragments: &[Fragment]) -> f64 {
    fragments.iter().map(|fragment| fragment.area).sum()
}
