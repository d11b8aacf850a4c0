//! Whether a prop may stand somewhere, were there no other props.

use bakehouse_city::plane::{self, Rect, Ring};
use bakehouse_city::{CLEARANCE_M, DECK_DEPTH_M, FaceKind, in_world, models, rounded};
use bakehouse_model::writer::Transform;
use glam::{DQuat, DVec2, DVec3};
use serde::Serialize;

use crate::rules::{Rule, Surface, VEHICLE_HEIGHT_M, Variant, WALKER_HEIGHT_M};
use crate::site::{Border, Site};

/// So much of every sidewalk and alley stays open.
pub const WALKWAY_M: f64 = 1.2;
/// A prop of a rule on the curb or the frontage is within this of it.
const MAX_EDGE_DISTANCE_M: f64 = 1.0;
/// A street tree may brush a wall by this, or no usual sidewalk would have room for one.
const MAX_CROWN_IN_WALL_M: f64 = 1.0;
const ROOF_MARGIN_M: f64 = 0.4;
/// A roof under a prop varies by no more.
const MAX_ROOF_STEP_M: f64 = 0.06;
/// A decal lies so far above the layout's heights, which the ground's mesh follows only to a tolerance.
const DECAL_LIFT_M: f64 = 0.02;

/// Why a place is not legal.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    Surface,
    Walkway,
    WalkingLine,
    Crossing,
    Door,
    Lane,
    Path,
    Hole,
    Building,
    Headroom,
    Slope,
    NoWall,
    NoRoute,
    NoPartners,
    NoRoom,
    NoPlace,
}

impl Obstacle {
    pub fn describe(self, on: Surface) -> &'static str {
        match self {
            Self::Surface => match on {
                Surface::Curb => "it is not all on a sidewalk, within a metre of the curb",
                Surface::Frontage => "it is not all on a sidewalk, within a metre of the frontage",
                Surface::Sidewalk => "it is not all on a sidewalk",
                Surface::Road | Surface::Parking => "it is not all on a road",
                Surface::Alley => "it is not all in an alley",
                Surface::Park => "it is not all in a park",
                Surface::Plaza => "it is not all on a plaza",
                Surface::Yard => "it is not all in a yard, 1.2 m from the walls",
                Surface::Roof => "it is not all on a roof",
                Surface::Magnet => "it is at no magnet of its rule's tag",
            },
            Self::Walkway => "it leaves no walkway of 1.2 m",
            Self::WalkingLine => "it is on the line that walkers follow",
            Self::Crossing => "it is within a metre of a crossing",
            Self::Door => "it is in a doorway",
            Self::Lane => "it reaches into a lane",
            Self::Path => "it is on a path",
            Self::Hole => "it is over a hole",
            Self::Building => "it reaches into a building, a garden or water",
            Self::Headroom => "it is too tall for what is above it",
            Self::Slope => "the roof is not level",
            Self::NoWall => "there is no wall",
            Self::NoRoute => "no route leads from the roof to a street",
            Self::NoPartners => "it is too far from the others of a group, or shares a roof with one",
            Self::NoRoom => "there is no room for its spawn points and throwables",
            Self::NoPlace => "the city has too few places of its kind",
        }
    }
}

/// What holds a prop up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    /// That of a level.
    Ground(i32),
    /// That of the building of this number.
    Roof(usize),
    /// A wall or a magnet, at this height.
    Fixed(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub at: DVec2,
    pub facing: DVec2,
    pub support: Support,
}

impl Spot {
    /// From a prop's frame to the map.
    pub fn place(&self, outline: &[DVec2]) -> Ring {
        outline.iter().map(|&point| self.at + self.facing.perp().rotate(point)).collect()
    }
}

/// A prop at a legal spot.
#[derive(Clone, Debug)]
pub struct Stand {
    pub spot: Spot,
    pub transform: Transform,
    pub outline: Ring,
    /// That of its upper part, unless it is fixed to something.
    pub crown: Ring,
    /// In the world.
    pub heights_m: [f64; 2],
    /// The level whose walkers meet it.
    pub level: Option<i32>,
    pub is_decal: bool,
    /// Whether it narrows a sidewalk or an alley.
    pub is_on_walkway: bool,
    /// Whether nobody can pass between it and each side of its walkway.
    pub closes: [bool; 2],
    pub is_on_walking_line: bool,
}

/// Who chose a spot. Only scatter has the freedom to keep off the line that walkers follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Chooser {
    Scatter,
    Rule,
    Hand,
}

fn require(holds: bool, otherwise: Obstacle) -> Result<(), Obstacle> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Which sides of a walkway are nearer to an outline than a walker needs.
fn closed_sides(site: &Site, outline: &[DVec2], level: i32, is_alley: bool) -> [bool; 2] {
    let is_own = |border: &Border| border.level == level && border.is_alley == is_alley;
    let mut closes = [false; 2];
    let mut normals = Vec::new();
    for (_, entry) in site.borders.near(outline, WALKWAY_M, is_own) {
        closes[entry.value.side] = true;
        normals.push(plane::outward([entry.outline[0], entry.outline[1]]));
    }
    // An island has a curb on both sides.
    let is_between = normals.iter().any(|a| normals.iter().any(|b| a.dot(*b) < -0.8));
    closes.map(|closes| closes || is_between)
}

fn check_surface(site: &Site, on: Surface, outline: &[DVec2], level: i32) -> Result<(), Obstacle> {
    let middle = plane::centroid(outline);
    let kind = |place| site.faces.kind(place, level);
    let all_on = |is_right: fn(FaceKind) -> bool| {
        plane::edges(outline)
            .flat_map(|edge| plane::points_along(edge, 2.0).skip(1))
            .all(|at| kind(at).is_some_and(is_right))
    };
    let is_in_borders =
        |is_alley| site.borders.near(outline, 0.0, |it| it.level == level && it.is_alley == is_alley).next().is_none();
    let fits = match on {
        Surface::Curb | Surface::Frontage | Surface::Sidewalk => {
            kind(middle) == Some(FaceKind::Sidewalk) && is_in_borders(false)
        }
        Surface::Road | Surface::Parking => all_on(FaceKind::is_paved),
        Surface::Alley => site.in_alleys.contains(middle) && is_in_borders(true),
        Surface::Park => all_on(|kind| kind == FaceKind::Block) && site.parks.holds(outline, 0.0, |_| true),
        Surface::Plaza => all_on(|kind| kind == FaceKind::Block) && site.plazas.holds(outline, 0.0, |_| true),
        Surface::Yard => all_on(|kind| kind == FaceKind::Block) && is_yard(site, outline),
        Surface::Roof | Surface::Magnet => false,
    };
    require(fits, Obstacle::Surface)?;
    if on.is_open_land() {
        require(!site.closed.touches(outline), Obstacle::Building)?;
        require(!is_in_cutting(site, outline), Obstacle::Hole)?;
    }
    Ok(())
}

/// A yard leaves a way along each wall, which keeps alleys and back doors open.
fn is_yard(site: &Site, outline: &[DVec2]) -> bool {
    let is_public = site.parks.touches(outline) || site.plazas.touches(outline) || site.in_alleys.contains(outline[0]);
    !is_public && !site.footprints.is_near(outline, WALKWAY_M)
}

/// Whether the land may be left out there, for a tunnel that is not yet under it.
fn is_in_cutting(site: &Site, outline: &[DVec2]) -> bool {
    /// The ground ends a cutting at one of its own stations, and puts walls beside it.
    const MARGIN_M: f64 = 2.0;
    let around = Rect::around(outline.iter().copied()).grown(MARGIN_M).ring();
    site.levels.iter().filter(|&&level| level < 0).any(|&level| {
        let mut above = plane::edges(&around).flat_map(|edge| plane::points_along(edge, MARGIN_M));
        above.any(|at| {
            site.faces.find(at, level).is_some() && site.ground_m(at, 0) < ceiling_m(site, at, level) + MARGIN_M
        })
    })
}

fn check_lanes(site: &Site, outline: &[DVec2], level: i32) -> Result<(), Obstacle> {
    let is_in_junction = outline.iter().any(|&corner| site.faces.kind(corner, level) == Some(FaceKind::Junction));
    let is_in_lane = || site.barriers.near(outline, 0.0, |&it| it == (Obstacle::Lane, level)).next().is_some();
    require(outline.is_empty() || !is_in_junction && !is_in_lane(), Obstacle::Lane)
}

/// The underside of a bridge, or a tunnel's ceiling.
fn ceiling_m(site: &Site, at: DVec2, level: i32) -> f64 {
    if level < 0 {
        return site.heights.gutter(at, level) + CLEARANCE_M;
    }
    let mut above = site.levels.iter().filter(|&&other| other > level && site.faces.find(at, other).is_some());
    above.next().map_or(f64::INFINITY, |&other| site.heights.gutter(at, other) - DECK_DEPTH_M)
}

impl Stand {
    fn new(variant: &Variant, spot: Spot, outline: Ring, height_m: f64) -> Self {
        let rotation = models::turned_to(spot.facing);
        Self {
            spot,
            transform: Transform { translation: in_world(spot.at, rounded(height_m)), rotation, scale: DVec3::ONE },
            outline,
            crown: if let Support::Fixed(_) = spot.support { Vec::new() } else { spot.place(&variant.crown) },
            heights_m: variant.heights_m.map(|own_m| height_m + own_m),
            level: None,
            is_decal: variant.is_decal(),
            is_on_walkway: false,
            closes: [false; 2],
            is_on_walking_line: false,
        }
    }

    /// Checks what a walker would meet.
    fn among_walkers(mut self, site: &Site, level: i32, on: Surface, chooser: Chooser) -> Result<Self, Obstacle> {
        let is_relevant = |&(obstacle, own): &(Obstacle, i32)| match obstacle {
            _ if own != level => false,
            Obstacle::Crossing | Obstacle::Hole => true,
            obstacle => !self.is_decal && obstacle != Obstacle::Lane,
        };
        let met: Vec<Obstacle> =
            site.barriers.near(&self.outline, 0.0, is_relevant).map(|(_, entry)| entry.value.0).collect();
        let is_refused = |&&obstacle: &&Obstacle| match obstacle {
            Obstacle::WalkingLine => chooser == Chooser::Scatter,
            Obstacle::Building => !matches!(self.spot.support, Support::Fixed(_)),
            _ => true,
        };
        met.iter().filter(is_refused).max().map_or(Ok(()), |&obstacle| Err(obstacle))?;
        self.is_on_walking_line = met.contains(&Obstacle::WalkingLine);
        self.level = Some(level);
        self.is_on_walkway = !self.is_decal && (on.is_sidewalk() || matches!(on, Surface::Alley | Surface::Magnet));
        if self.is_on_walkway {
            self.closes = closed_sides(site, &self.outline, level, on == Surface::Alley);
        }
        if on.is_sidewalk() && self.is_on_walkway {
            let is_solid = |&(obstacle, own): &(Obstacle, i32)| {
                own == level && matches!(obstacle, Obstacle::Building | Obstacle::Hole)
            };
            for (_, solid) in site.barriers.near(&self.outline, WALKWAY_M, is_solid) {
                let own = closed_sides(site, &solid.outline, level, false);
                self.closes = [0, 1].map(|side| self.closes[side] || own[side]);
            }
        }
        require(self.closes != [true; 2], Obstacle::Walkway).map(|()| self)
    }

    /// Leans it with the ground under its outline, which grows by as much as its top moves.
    fn lean(&mut self, site: &Site, variant: &Variant, level: i32) {
        let half = variant.extent().size() / 2.0;
        let slope = |direction: DVec2, half_m: f64| {
            let [behind_m, ahead_m] =
                [-half_m, half_m].map(|along_m| site.ground_m(self.spot.at + direction * along_m, level));
            direction * (ahead_m - behind_m) / (2.0 * half_m)
        };
        let gradient = slope(self.spot.facing, half.y) + slope(self.spot.facing.perp(), half.x);
        self.transform.rotation =
            DQuat::from_rotation_arc(DVec3::Y, in_world(-gradient, 1.0).normalize()) * self.transform.rotation;
        let top =
            self.outline.iter().map(|&corner| corner - gradient * variant.heights_m[1].clamp(0.0, WALKER_HEIGHT_M));
        self.outline = plane::convex_hull(top.chain(self.outline.iter().copied()).collect());
    }
}

fn on_ground(
    site: &Site,
    rule: &Rule,
    variant: &Variant,
    spot: Spot,
    level: i32,
    chooser: Chooser,
) -> Result<Stand, Obstacle> {
    let on = rule.on;
    let outline = spot.place(&variant.room);
    check_surface(site, on, &outline, level)?;
    if chooser == Chooser::Hand && matches!(on, Surface::Curb | Surface::Frontage) {
        let mut edges =
            site.borders.near(&outline, MAX_EDGE_DISTANCE_M, |border| border.level == level && border.on == on);
        require(edges.next().is_some(), Obstacle::Surface)?;
    }
    let mut stand = Stand::new(variant, spot, outline, 0.0);
    if rule.lean.unwrap_or(on == Surface::Parking || variant.is_squat) {
        stand.lean(site, variant, level);
    }
    let is_overhead = variant.heights_m[0] >= WALKER_HEIGHT_M;
    if !is_overhead {
        stand = stand.among_walkers(site, level, on, chooser)?;
    }
    if on.is_open_land() {
        require(!site.footprints.touches(&spot.place(&variant.whole)), Obstacle::Building)?;
    } else if on != Surface::Alley && !stand.crown.is_empty() {
        let core =
            plane::convex_hull(stand.crown.iter().map(|at| at.move_towards(spot.at, MAX_CROWN_IN_WALL_M)).collect());
        require(!site.footprints.touches(&core), Obstacle::Building)?;
    }
    if !stand.is_decal {
        check_lanes(site, &spot.place(&variant.reach), level)?;
    }

    let ground_m = site.ground_m(spot.at, level);
    stand.heights_m = stand.heights_m.map(|own_m| own_m + ground_m);
    stand.transform.translation.y = rounded(ground_m + if stand.is_decal { DECAL_LIFT_M } else { 0.0 });
    require(stand.heights_m[1] <= ceiling_m(site, spot.at, level), Obstacle::Headroom)?;
    Ok(stand)
}

fn on_roof(site: &Site, variant: &Variant, spot: Spot, number: usize) -> Result<Stand, Obstacle> {
    let outline = spot.place(&variant.room);
    require(site.footprints.holds(&outline, ROOF_MARGIN_M, |own| own == number), Obstacle::Surface)?;
    let building = &site.buildings.list[number];
    let height_m = building.roof_m(spot.at).ok_or(Obstacle::Surface)?;
    let is_covered =
        |place| site.footprints.inside.at(place).any(|other| site.buildings.list[other].eaves_m() > building.eaves_m());
    require(!outline.iter().copied().any(is_covered), Obstacle::Building)?;
    let is_level =
        |&corner: &DVec2| building.roof_m(corner).is_some_and(|own_m| (own_m - height_m).abs() <= MAX_ROOF_STEP_M);
    require(outline.iter().all(is_level), Obstacle::Slope)?;
    Ok(Stand::new(variant, spot, outline, height_m + if variant.is_decal() { DECAL_LIFT_M } else { 0.0 }))
}

fn fixed(site: &Site, on: Surface, variant: &Variant, spot: Spot, height_m: f64) -> Result<Stand, Obstacle> {
    let mut stand = Stand::new(variant, spot, spot.place(&variant.whole), height_m);
    stand.is_decal = false;
    let ground_m = site.ground_m(spot.at, 0);
    let clearance_m = stand.heights_m[0] - ground_m;
    if clearance_m < VEHICLE_HEIGHT_M {
        check_lanes(site, &stand.outline, 0)?;
    }
    require(stand.heights_m[1] >= ground_m, Obstacle::Surface)?;
    if clearance_m < WALKER_HEIGHT_M { stand.among_walkers(site, 0, on, Chooser::Rule) } else { Ok(stand) }
}

pub fn check(site: &Site, rule: &Rule, variant: &Variant, spot: Spot, chooser: Chooser) -> Result<Stand, Obstacle> {
    let spot = Spot { at: spot.at.map(rounded), ..spot };
    match spot.support {
        Support::Ground(level) => on_ground(site, rule, variant, spot, level, chooser),
        Support::Roof(building) => on_roof(site, variant, spot, building),
        Support::Fixed(height_m) => fixed(site, rule.on, variant, spot, height_m),
    }
}
