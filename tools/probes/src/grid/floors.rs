//! Finds the floors that someone could stand on, and how fine the probes over each must be.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, compass};
use bakehouse_world::Level;
use foldhash::HashSet;
use glam::{IVec3, Vec3};

use super::Lattice;

/// A triangle is a floor up to a slope of 60 degrees.
pub const MIN_FLOOR_NORMAL_Y: f32 = 0.5;
/// The level of the air over open floor.
const OPEN_LEVEL: usize = 2;
/// A floor is sampled this many times along each side of a cell, until there is room for someone over it.
const FLOOR_SAMPLES: usize = 4;
/// That room is a ball this high over the floor, with this radius. So a window sill is no floor.
const KNEE_HEIGHT_M: f32 = 0.6;
const MIN_CLEARANCE_M: f32 = 0.3;
const CLEARING_STEPS: usize = 2;
/// Open floor gets the finest level within this many cells of anything else, and the next within twice as many.
const NEAR_CELLS: f32 = 1.5;
/// What rises less than this over a floor, as a curb does, changes no light.
const MIN_RISE_M: f32 = 0.3;
/// A floor or a height that lies on the border of a cell claims no cell beyond it.
pub const ROUNDING_M: f32 = 0.01;

/// A point of floor that has air over it.
#[derive(Clone, Copy)]
pub struct Stand {
    pub floor: Vec3,
    /// The level that this air needs.
    pub grade: usize,
    /// How high the ceiling is over it, if it is indoors. Under eaves or a tree it is not.
    pub ceiling_m: Option<f32>,
}

pub struct Floors<'a> {
    pub level: &'a Level,
    pub lattice: Lattice,
    /// The cells of [`OPEN_LEVEL`] that are beside a lamp, whose pool of light needs the finest probes.
    lit: HashSet<IVec3>,
}

impl<'a> Floors<'a> {
    pub fn new(level: &'a Level, lattice: Lattice, lamps: &[Vec3]) -> Self {
        let around = |&lamp: &Vec3| Bounds::around([lamp]).grown(lattice.cell_m(OPEN_LEVEL) / 2.0).corners();
        Self {
            level,
            lattice,
            lit: lamps.iter().flat_map(around).map(|point| lattice.cell_at(OPEN_LEVEL, point)).collect(),
        }
    }

    pub fn is_floor(&self, triangle: u32) -> bool {
        let up = self.level.scene.normal(triangle).y;
        up >= MIN_FLOOR_NORMAL_Y || (up <= -MIN_FLOOR_NORMAL_Y && self.level.scene.is_sheet(triangle))
    }

    /// The first that is found outdoors in a cell, and those indoors over the first place that has any.
    pub fn stands(&self, voxel: IVec3) -> Vec<Stand> {
        let tracer = &self.level.scene.tracer;
        let bounds = self.lattice.bounds(0, voxel);
        let mut buried: Option<Vec3> = None;
        let mut outdoors: Option<Stand> = None;
        let mut indoors = Vec::new();
        for sample in 0..FLOOR_SAMPLES * FLOOR_SAMPLES {
            let [x, z] =
                [sample / FLOOR_SAMPLES, sample % FLOOR_SAMPLES].map(|step| (step as f32 + 0.5) / FLOOR_SAMPLES as f32);
            let top = bounds.min + bounds.size() * Vec3::new(x, 1.0, z) + Vec3::Y * ROUNDING_M;
            let ray = Ray::new(top, Vec3::NEG_Y).within(bounds.size().y + 2.0 * ROUNDING_M);
            for hit in self.level.all_hits(&ray).into_iter().filter(|hit| self.is_floor(hit.triangle)) {
                let floor = ray.at(hit.distance);
                let knee = floor + Vec3::Y * KNEE_HEIGHT_M;
                if buried.is_some_and(|other| !tracer.is_blocked(&Ray::between(other, knee))) {
                    continue;
                }
                let ceiling_m = self.ceiling_m(knee);
                let is_new = ceiling_m.is_some() || outdoors.is_none();
                let Some(knee) = is_new.then(|| self.step_clear(knee)).flatten() else { continue };
                if self.level.is_inside_solid(knee) {
                    buried = Some(knee);
                } else if ceiling_m.is_some() {
                    indoors.push(Stand { floor, grade: 0, ceiling_m });
                } else {
                    outdoors = Some(Stand { floor, grade: self.open_grade(knee), ceiling_m });
                }
            }
            if !indoors.is_empty() || outdoors.is_some_and(|stand| stand.grade > 0) {
                break;
            }
        }
        indoors.extend(outdoors);
        indoors
    }

    fn ceiling_m(&self, knee: Vec3) -> Option<f32> {
        let tracer = &self.level.scene.tracer;
        let ceiling = tracer.nearest(&Ray::new(knee, Vec3::Y))?;
        let mut escapes =
            compass::<6>().into_iter().filter(|&direction| !tracer.is_blocked(&Ray::new(knee, direction + Vec3::Y)));
        escapes.nth(1).is_none().then_some(ceiling.distance + KNEE_HEIGHT_M)
    }

    /// A place with room near a point, over the same floor. A closet may have none at any sample.
    fn step_clear(&self, mut knee: Vec3) -> Option<Vec3> {
        let scene = &self.level.scene;
        for _ in 0..=CLEARING_STEPS {
            let Some(nearest) = scene.tracer.closest(knee, MIN_CLEARANCE_M - ROUNDING_M) else { return Some(knee) };
            let away = (knee - scene.point(nearest.triangle, nearest.barycentrics)).with_y(0.0).try_normalize()?;
            knee += away * (MIN_CLEARANCE_M - nearest.distance);
            scene.tracer.nearest(&Ray::new(knee, Vec3::NEG_Y).within(KNEE_HEIGHT_M + MIN_RISE_M))?;
        }
        None
    }

    fn open_grade(&self, knee: Vec3) -> usize {
        let scene = &self.level.scene;
        if self.lit.contains(&self.lattice.cell_at(OPEN_LEVEL, knee)) {
            return 0;
        }
        let changes_light = |triangle: u32| {
            let rises = || {
                scene
                    .mesh
                    .corners(triangle as usize)
                    .iter()
                    .any(|corner| corner.y > knee.y - KNEE_HEIGHT_M + MIN_RISE_M)
            };
            (scene.normal(triangle).y < MIN_FLOOR_NORMAL_Y && rises())
                || scene.material(triangle).emissive != Vec3::ZERO
        };
        let near_m = NEAR_CELLS * self.lattice.spacing_m;
        let nearest = scene.tracer.closest_where(knee, 2.0 * near_m, changes_light);
        nearest.map_or(OPEN_LEVEL, |nearest| usize::from(nearest.distance > near_m))
    }
}
