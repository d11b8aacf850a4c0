//! Finds the pieces of ground that no walk joins, and drops those inside solids and those too small to matter.

use std::f32::consts::TAU;

use bakehouse_geometry::rays::{Hit, Ray};
use glam::Vec3;
use rayon::prelude::*;
use serde::Serialize;

use crate::agent::Agent;
use crate::lattice::Lattice;
use crate::level::Level;
use crate::surface::Surface;

/// Unless `--smallest-area` says otherwise, an island has this area,
const DEFAULT_MIN_ISLAND_M2: f64 = 2.5;
/// or this many times the square of the agent's radius, if that is less.
const DEFAULT_MIN_ISLAND_RADII: f64 = 16.0;
/// Whether an island is inside a solid is asked at this many of its points,
const BURIAL_POINTS: usize = 16;
/// by this many level rays from each.
const BURIAL_RAYS: usize = 12;
/// A roofed point is inside if this share of them meets a back face first. Some leave by gaps, or meet other solids.
const MIN_BACK_SHARE: f32 = 0.6;
/// Among solids that touch or overlap, as a terrace's houses do, this share is enough,
const MIN_CROWDED_BACK_SHARE: f32 = 0.15;
/// if this share passes more back faces than front faces on its whole way. Alone, that would hold for a cellar too.
const MIN_LEAVING_SHARE: f32 = 0.75;
/// A front face this near behind a back face is the other side of a thin wall.
const SAME_FACE_M: f32 = 1e-3;

pub struct Islands {
    /// For each face, its island.
    pub of_face: Vec<u32>,
    /// For each island, its faces.
    pub faces: Vec<Vec<u32>>,
    /// As seen from above.
    pub areas_m2: Vec<f64>,
}

/// Islands that were left out for one reason.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Dropped {
    pub islands: usize,
    pub area_m2: f64,
}

/// Why an island is left out.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Flaw {
    Buried,
    Small,
}

impl Islands {
    pub fn of<L: Copy>(surface: &Surface<L>, lattice: Lattice) -> Self {
        let (of_face, count) = surface.components(&surface.neighbours(), |_, _| true);
        let mut faces = vec![Vec::new(); count];
        let mut areas_m2 = vec![0.0; count];
        for ((index, face), &island) in (0..).zip(&surface.faces).zip(&of_face) {
            faces[island as usize].push(index);
            areas_m2[island as usize] += surface.area(face) * lattice.unit_m * lattice.unit_m;
        }
        Self { of_face, faces, areas_m2 }
    }

    pub fn largest_first(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.faces.len()).collect();
        order.sort_by(|&one, &other| self.areas_m2[other].total_cmp(&self.areas_m2[one]));
        order
    }

    /// The middle of an island's largest face.
    pub fn inner_point<L: Copy>(&self, island: usize, surface: &Surface<L>, lattice: Lattice) -> Vec3 {
        let faces = self.faces[island].iter().map(|&face| &surface.faces[face as usize]);
        let largest = faces.max_by(|one, other| surface.area(one).total_cmp(&surface.area(other)));
        largest.map_or(Vec3::ZERO, |face| surface.positions(face, lattice).iter().sum::<Vec3>() / 3.0)
    }

    pub fn total(&self, is_counted: impl Fn(usize) -> bool) -> Dropped {
        let counted = || (0..self.faces.len()).filter(|&island| is_counted(island));
        Dropped { islands: counted().count(), area_m2: counted().fold(0.0, |sum, island| sum + self.areas_m2[island]) }
    }

    /// Each island's flaw, if it has one. The largest that is not buried is never too small.
    pub fn flaws<L: Copy + Sync>(
        &self,
        surface: &Surface<L>,
        lattice: Lattice,
        level: &Level,
        agent: &Agent,
        min_m2: f64,
    ) -> Vec<Option<Flaw>> {
        level.tracer();
        let is_buried = |faces: &Vec<u32>| {
            let points = surface.spread_points(faces, BURIAL_POINTS, lattice);
            let is_inside = |&&point: &&Vec3| is_inside_solid(level, point + Vec3::Y * agent.height_m / 2.0);
            2 * points.iter().filter(is_inside).count() > points.len()
        };
        let buried: Vec<bool> = self.faces.par_iter().map(is_buried).collect();
        let open_areas = self.areas_m2.iter().zip(&buried).filter(|(_, is_buried)| !**is_buried);
        let min_m2 = open_areas.fold(0.0_f64, |largest, (&area, _)| largest.max(area)).min(min_m2);
        let flaw = |(&area_m2, is_buried): (&f64, bool)| {
            if is_buried { Some(Flaw::Buried) } else { (area_m2 < min_m2).then_some(Flaw::Small) }
        };
        self.areas_m2.iter().zip(buried).map(flaw).collect()
    }
}

pub fn default_min_island_m2(agent: &Agent) -> f64 {
    DEFAULT_MIN_ISLAND_M2.min(DEFAULT_MIN_ISLAND_RADII * f64::from(agent.radius_m * agent.radius_m))
}

fn is_inside_solid(level: &Level, chest: Vec3) -> bool {
    let share = |counts: &dyn Fn(Ray) -> bool| {
        // Half a step aside, no ray runs along a wall that follows an axis.
        let angles = (0..BURIAL_RAYS).map(|ray| libm::sincosf((ray as f32 + 0.5) * TAU / BURIAL_RAYS as f32));
        let rays = angles.map(|(sine, cosine)| Ray::new(chest, Vec3::new(cosine, 0.0, sine)));
        rays.filter(|&ray| counts(ray)).count() as f32 / BURIAL_RAYS as f32
    };
    let is_solid = |hit: &Hit| level.role(hit.triangle).is_solid();
    let meets_back = |ray: Ray| {
        let back = level.tracer().nearest_where(&ray, is_solid).filter(|hit| !hit.front);
        let just_past = |back: Hit| Ray { far: back.distance + SAME_FACE_M, ..ray };
        back.is_some_and(|back| !level.tracer().is_blocked_where(&just_past(back), |hit| hit.front && is_solid(hit)))
    };
    let leaves_solid = |ray: Ray| {
        let mut depth = 0;
        level.tracer().is_blocked_where(&ray, |hit| {
            depth += i32::from(is_solid(hit)) * if hit.front { -1 } else { 1 };
            false
        });
        depth > 0
    };
    if level.cast(chest, Vec3::Y, f32::INFINITY).is_none() {
        return false;
    }
    let backs = share(&meets_back);
    backs >= MIN_BACK_SHARE || (backs >= MIN_CROWDED_BACK_SHARE && share(&leaves_solid) >= MIN_LEAVING_SHARE)
}
