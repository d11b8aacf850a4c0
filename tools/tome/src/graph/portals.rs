//! Covers the many small openings between two cells with a few boxes.

use bakehouse_geometry::Bounds;
use glam::Vec3;

use super::Portal;
use super::merge::cross_sections;

/// Two portals become one if that is at most this factor larger on screen than both. More gives fewer, looser portals.
const MAX_UNION_GROWTH: f32 = 1.05;
/// One cell has no more portals into another than this, as through a fence or the back of a hill.
const MAX_PORTALS_PER_PAIR: usize = 32;

/// A part of a portal.
#[derive(Clone, Copy)]
pub struct Opening {
    pub portal: Portal,
    pub area: f32,
}

impl Opening {
    /// Whether it is narrower than the baker's tolerance, as a seam is where two surfaces were moved apart.
    pub fn is_seam(&self, tolerance: f32) -> bool {
        self.area < tolerance * self.portal.bounds.size().length()
    }
}

/// The portals that hold some openings, in the order of the cells that they lead from. A portal that is only a seam is
/// left out.
pub fn gather_portals(mut openings: Vec<Opening>, tolerance: f32, slack: f32) -> Vec<Portal> {
    openings.sort_by(|a, b| pair_of(a).cmp(&pair_of(b)).then(b.area.total_cmp(&a.area)));
    let mut portals = Vec::new();
    let mut gathered = Vec::new();
    for openings in openings.chunk_by(|a, b| pair_of(a) == pair_of(b)) {
        if let [only] = openings {
            portals.extend((!only.is_seam(tolerance)).then_some(only.portal));
            continue;
        }
        for &opening in openings {
            add_opening(&mut gathered, (opening, !opening.is_seam(tolerance)), slack);
        }
        let is_kept = |(opening, has_wide_part): &(Opening, bool)| *has_wide_part || !opening.is_seam(tolerance);
        portals.extend(gathered.drain(..).filter(is_kept).map(|(opening, _)| opening.portal));
    }
    portals
}

fn pair_of(Opening { portal, .. }: &Opening) -> u64 {
    u64::from(portal.from) << 32 | u64::from(portal.side) << 16 | u64::from(portal.to)
}

/// Each comes with whether some part of it is wider than a seam. Boxes are compared as if `slack` voxels larger, since
/// queries cannot tell finer gaps apart.
fn add_opening(gathered: &mut Vec<(Opening, bool)>, (mut opening, mut is_wide): (Opening, bool), slack: f32) {
    let screen_area = |bounds: Bounds| cross_sections(bounds.grown(slack)).dot(Vec3::ONE);
    loop {
        let own = opening.portal.bounds;
        let growth = |other: Bounds| screen_area(own.union(other)) / (screen_area(own) + screen_area(other));
        let growths = gathered.iter().map(|(other, _)| growth(other.portal.bounds)).enumerate();
        let best = growths.min_by(|a, b| a.1.total_cmp(&b.1));
        let is_full = gathered.len() >= MAX_PORTALS_PER_PAIR;
        let Some((index, _)) = best.filter(|&(_, growth)| growth <= MAX_UNION_GROWTH || is_full) else {
            return gathered.push((opening, is_wide));
        };
        let (other, is_other_wide) = gathered.swap_remove(index);
        opening.area += other.area;
        opening.portal.bounds = own.union(other.portal.bounds);
        opening.portal.open_areas += other.portal.open_areas;
        opening.portal.facing |= other.portal.facing;
        is_wide |= is_other_wide;
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    #[test]
    fn the_halves_of_a_door_are_one_portal_and_a_far_seam_is_none() {
        let opening = |from: f32, to: f32| {
            let bounds = Bounds { min: Vec3::X * from, max: Vec3::new(to, 20.0, 0.0) };
            Opening { portal: Portal { bounds, to: 1, ..Portal::zeroed() }, area: (to - from) * 20.0 }
        };
        let openings = vec![opening(0.0, 5.0), opening(80.0, 89.0), opening(5.0, 10.0), opening(40.0, 40.001)];
        let spans =
            gather_portals(openings, 0.01, 1.0).into_iter().map(|portal| [portal.bounds.min.x, portal.bounds.max.x]);
        assert_eq!(spans.collect::<Vec<_>>(), [[80.0, 89.0], [0.0, 10.0]]);
    }
}
