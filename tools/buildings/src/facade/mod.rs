//! The modules along one side of one floor, and how they meet those round the corner.

mod bays;
mod palette;

use std::f64::consts::FRAC_PI_2;

use bakehouse_city::plane;

pub use self::bays::{Bay, nearest_slice};
pub use self::palette::{Palette, preferring};
use crate::kit::{Exposure, Floor, Module, Role};
use crate::massing::{Building, Row};
use crate::site::Site;

/// A panel's end keeps so far behind the wall round the corner, in whose plane it would otherwise lie.
const CORNER_GAP_M: f64 = 0.02;
/// Turns, in radians: from which a panel's end nears that wall, and from which a post covers the joint.
const MIN_GAP_TURN: f64 = 1.3;
const MIN_POST_TURN: f64 = 0.5;
/// A corner module that has walls of its own fits only a corner this near to square.
const MAX_SKEW: f64 = 0.04;
/// A panel's back may stand out of a party wall by this.
const MAX_PROTRUSION_M: f64 = 0.04;

/// Where a side meets the next.
#[derive(Clone, Copy, Default)]
pub struct Joint<'a> {
    /// What it takes of each side.
    pub width_m: f64,
    pub module: Option<&'a Module>,
    pub turn: f64,
}

impl Joint<'_> {
    /// Whether plain wall must be generated for its width.
    pub fn is_bare(&self) -> bool {
        self.module.is_none_or(|module| module.cell_m.x == 0.0)
    }
}

#[derive(Default)]
pub struct Course<'a> {
    /// At its start and its end.
    pub joints: [Joint<'a>; 2],
    pub bays: Vec<Bay<'a>>,
    pub palette: Option<Palette<'a>>,
}

/// The joint at the end of a side.
fn joint<'a>(
    site: &Site,
    building: &Building<'a>,
    side: usize,
    row: &Row,
    is_clad: &impl Fn(usize) -> bool,
) -> Joint<'a> {
    let numbers = [side, building.sides[side].next];
    let sides = numbers.map(|number| &building.sides[number]);
    let turn = plane::turn(sides[0].direction(), sides[1].direction());
    let shortest_m = sides[0].length_m().min(sides[1].length_m());
    let styles = [building.style, building.back];
    let depth_m = styles
        .iter()
        .flat_map(|style| &style.modules)
        .filter(|it| it.role.is_panel())
        .map(|it| it.depth_m)
        .fold(0.0, f64::max);
    let protrusion_m = if turn > FRAC_PI_2 { depth_m * libm::tan(turn - FRAC_PI_2) } else { 0.0 };
    if !numbers.into_iter().all(is_clad) {
        let width_m = if protrusion_m > MAX_PROTRUSION_M { protrusion_m.min(shortest_m / 2.0) } else { 0.0 };
        return Joint { width_m, module: None, turn };
    }

    let exposure =
        if sides.iter().any(|side| side.exposure == Some(Exposure::Front)) { Exposure::Front } else { Exposure::Back };
    let mut corners = building.style.fitting(
        if turn > 0.0 { Role::Corner } else { Role::InnerCorner },
        row.floor,
        exposure,
        row.height_m,
    );
    corners.retain(|corner| match corner.cell_m.x {
        0.0 => turn.abs() > MIN_POST_TURN,
        width_m => (turn.abs() - FRAC_PI_2).abs() < MAX_SKEW && 2.0 * width_m < shortest_m,
    });
    let module = site.random(&building.lot.id, "corner").choose(corners, |corner| (&corner.name, corner.weight));
    let gap_m = if turn > MIN_GAP_TURN { (CORNER_GAP_M + protrusion_m).min(shortest_m / 2.0) } else { 0.0 };
    Joint {
        width_m: module.map(|corner| corner.cell_m.x).filter(|&width_m| width_m > 0.0).unwrap_or(gap_m),
        module,
        turn,
    }
}

/// `is_clad` says which of the building's sides have modules in this row.
pub fn course<'a>(
    site: &Site,
    building: &Building<'a>,
    number: usize,
    row: &Row,
    is_clad: &impl Fn(usize) -> bool,
) -> Course<'a> {
    let side = &building.sides[number];
    let Some(palette) = Palette::new(site, building, row, side.exposure.unwrap_or(Exposure::Back)) else {
        return Course::default();
    };
    let joints = [side.previous, number].map(|side| joint(site, building, side, row, is_clad));
    let door = building.door.filter(|&(own, _)| own == number && row.floor == Floor::Ground);
    let bays = palette.fill([joints[0].width_m, side.length_m() - joints[1].width_m], door.map(|(_, share)| share));
    Course { joints, bays, palette: Some(palette) }
}
