//! Places for reflection probes: the roomiest first, and then whatever those do not see.

use bakehouse_geometry::rays::{Hit, Ray};
use bakehouse_geometry::{Bounds, compass, neighbourhood, to_millimetres};
use bakehouse_irradiance::ReflectionProbe;
use bakehouse_world::Level;
use foldhash::HashMap;
use glam::{IVec3, Mat3, Vec3};
use rayon::prelude::*;

use crate::grid::{Grid, Lattice};

const EYE_HEIGHT_M: f32 = 1.7;
const MIN_HEADROOM_M: f32 = 1.5;
const MIN_CLEARANCE_M: f32 = 0.4;
/// Of eight level rays, this many must meet a wall. On a roof or in a field, the sky's reflection will do.
const MIN_WALLS: usize = 3;
/// A wall is hit again, within this distance of its plane, by a ray that leaves this far to one side. A tree is not.
const MAX_WALL_RELIEF_M: f32 = 0.5;
const MIN_WALL_WIDTH_M: f32 = 1.0;
const MAX_WALL_NORMAL_Y: f32 = 0.5;
/// A place that serves less floor than this is left out outdoors, and one with less than the second indoors.
const MIN_OUTDOOR_FLOOR_M2: f32 = 60.0;
const MIN_INDOOR_FLOOR_M2: f32 = 3.0;
/// A side of the box is the middle one of rays that leave at these slopes, so that no door or lamp post decides it.
const FAN_SLOPES: [f32; 5] = [-0.5, -0.25, 0.0, 0.25, 0.5];

struct Candidate {
    eye: Vec3,
    clearance_m: f32,
    floor_m2: f32,
    is_indoors: bool,
    wall_normal: Vec3,
}

/// The box round a place.
struct Room {
    eye: Vec3,
    turn: Mat3,
    turn_degrees: f32,
    /// From the eye, along the box's own axes.
    extent: Bounds,
}

pub fn place_reflection_probes(level: &Level, lattice: Lattice, grids: &[Grid], reach_m: f32) -> Vec<ReflectionProbe> {
    let mut candidates = Vec::new();
    for (grade, grid) in grids.iter().enumerate().take(2) {
        let sites = grid.nodes.par_iter().filter_map(|node| node.site.as_ref());
        candidates
            .par_extend(sites.filter_map(|site| Candidate::below(level, site.point, lattice.cell_m(grade), reach_m)));
    }
    candidates.sort_by(|a, b| b.is_indoors.cmp(&a.is_indoors).then(b.clearance_m.total_cmp(&a.clearance_m)));

    let bin = |point: Vec3| (point / reach_m).floor().as_ivec3();
    let mut bins: HashMap<IVec3, Vec<usize>> = HashMap::default();
    candidates
        .iter()
        .enumerate()
        .for_each(|(index, candidate)| bins.entry(bin(candidate.eye)).or_default().push(index));
    let mut is_served = vec![false; candidates.len()];
    let mut is_tried = is_served.clone();
    let mut chosen = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        if is_served[index] || is_tried[index] {
            continue;
        }
        let near = neighbourhood(bin(candidate.eye)).filter_map(|at| bins.get(&at)).flatten().copied();
        let room = Room::around(candidate, level, reach_m);
        let serves = |other: &Candidate| {
            candidate.sees(other, level, reach_m)
                || (candidate.is_indoors && other.is_indoors && room.contains(other.eye))
        };
        let served: Vec<usize> = near.filter(|&other| !is_served[other] && serves(&candidates[other])).collect();
        let floor_m2: f32 = served.iter().map(|&other| candidates[other].floor_m2).sum();
        let is_worth_it = floor_m2 >= if candidate.is_indoors { MIN_INDOOR_FLOOR_M2 } else { MIN_OUTDOOR_FLOOR_M2 };
        let marks = if is_worth_it { &mut is_served } else { &mut is_tried };
        served.into_iter().for_each(|other| marks[other] = true);
        chosen.extend(is_worth_it.then(|| room.to_probe(candidate.is_indoors, level)));
    }
    chosen
}

fn distance(level: &Level, from: Vec3, direction: Vec3, far: f32) -> Option<f32> {
    Some(level.nearest_opaque(&Ray::new(from, direction).within(far))?.distance)
}

impl Candidate {
    /// At eye height over the floor, for a probe that is the lowest of its column.
    fn below(level: &Level, probe: Vec3, cell_m: f32, reach_m: f32) -> Option<Self> {
        let floor = probe - Vec3::Y * distance(level, probe, Vec3::NEG_Y, cell_m)?;
        let ceiling_m = distance(level, probe, Vec3::Y, reach_m).map(|above_m| above_m + probe.y - floor.y);
        let headroom_m = Some(ceiling_m.unwrap_or(f32::INFINITY)).filter(|&headroom_m| headroom_m >= MIN_HEADROOM_M)?;
        let eye = floor + Vec3::Y * EYE_HEIGHT_M.min(0.6 * headroom_m);
        let hits = compass::<8>().map(|direction| level.nearest_opaque(&Ray::new(eye, direction).within(reach_m)));
        let nearest = hits.iter().flatten().min_by(|a, b| a.distance.total_cmp(&b.distance))?;
        let is_wall = |(direction, hit): (Vec3, Option<Hit>)| {
            hit.is_some_and(|hit| {
                let normal = level.scene.normal(hit.triangle);
                let aside = direction * hit.distance + direction.cross(Vec3::Y) * MIN_WALL_WIDTH_M;
                let again = distance(level, eye, aside, 2.0)
                    .map(|share| (aside * share - direction * hit.distance).dot(normal));
                normal.y < MAX_WALL_NORMAL_Y && again.is_some_and(|offset_m| offset_m.abs() <= MAX_WALL_RELIEF_M)
            })
        };
        let escapes = || {
            compass::<8>()
                .into_iter()
                .filter(|&direction| distance(level, eye, direction + Vec3::Y, reach_m).is_none())
                .count()
        };
        let is_indoors = ceiling_m.is_some() && escapes() <= 1;
        let is_fit = nearest.distance >= MIN_CLEARANCE_M
            && level.is_visited(Bounds::around([eye]))
            && (is_indoors || compass::<8>().into_iter().zip(hits).filter(|&ray| is_wall(ray)).count() >= MIN_WALLS);
        let wall_normal = level.scene.normal(nearest.triangle);
        is_fit.then_some(Self {
            eye,
            clearance_m: nearest.distance,
            floor_m2: cell_m * cell_m,
            is_indoors,
            wall_normal,
        })
    }

    fn sees(&self, other: &Self, level: &Level, reach_m: f32) -> bool {
        self.is_indoors == other.is_indoors
            && self.eye.distance(other.eye) <= reach_m
            && level.nearest_opaque(&Ray::between(self.eye, other.eye)).is_none()
    }
}

impl Room {
    /// It runs along the nearest wall.
    fn around(&Candidate { eye, wall_normal, .. }: &Candidate, level: &Level, reach_m: f32) -> Self {
        let turn_degrees = libm::atan2f(-wall_normal.z, wall_normal.x).to_degrees().rem_euclid(90.0);
        let turn = Mat3::from_rotation_y(turn_degrees.to_radians());
        let side = |axis: usize, sign: f32| {
            let across = turn.col(if axis == 0 { 2 } else { 0 });
            let cast = |slope: f32| distance(level, eye, turn.col(axis) * sign + across * slope, reach_m);
            let mut distances = FAN_SLOPES.map(|slope| cast(slope).unwrap_or(reach_m));
            distances.sort_by(f32::total_cmp);
            distances[distances.len() / 2]
        };
        let [behind, ahead] = [-1.0, 1.0].map(|sign| Vec3::from([0, 1, 2].map(|axis| side(axis, sign))));
        Self { eye, turn, turn_degrees, extent: Bounds { min: -behind, max: ahead } }
    }

    fn contains(&self, point: Vec3) -> bool {
        self.extent.contains(self.turn.transpose() * (point - self.eye))
    }

    fn to_probe(&self, interior: bool, level: &Level) -> ReflectionProbe {
        ReflectionProbe {
            at: level.to_world(self.eye),
            centre: level.to_world(self.eye + self.turn * self.extent.centre()),
            size_m: to_millimetres(self.extent.size().as_dvec3().into()),
            turn_degrees: (self.turn_degrees * 100.0).round() / 100.0,
            interior,
        }
    }
}
