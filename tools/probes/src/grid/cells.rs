//! Chooses the cells of each level: the finest over floors and near geometry, and coarser ones everywhere else.

use anyhow::{Result, ensure};
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, for_each_voxel};
use bakehouse_irradiance::{LEVELS, MAX_RECORDS};
use bakehouse_world::Level;
use foldhash::{HashMap, HashSet};
use glam::{IVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{Lattice, sorted};

/// A triangle is a floor up to a slope of 60 degrees.
const MIN_FLOOR_NORMAL_Y: f32 = 0.5;
/// A floor is sampled this many times along each side of a cell, until there is room for someone over it.
const FLOOR_SAMPLES: usize = 4;
/// That room is a ball this high over the floor, with this radius. So a window sill is no floor.
const KNEE_HEIGHT_M: f32 = 0.6;
const MIN_CLEARANCE_M: f32 = 0.3;
/// Open floor gets the finest level within this many cells of anything else, and the next within twice as many.
const NEAR_CELLS: f32 = 1.5;
/// What rises less than this over a floor, as a curb does, changes no light.
const MIN_RISE_M: f32 = 0.3;
/// A floor or a height that lies on the border of a cell claims no cell beyond it.
const ROUNDING_M: f32 = 0.01;
/// The levels of the air along high walls, and over open floor.
const WALL_LEVEL: usize = 1;
const OPEN_LEVEL: usize = 2;
/// The most cells' faces that the level's triangles may add up to. It bounds the time of this stage.
const MAX_SURFACE_CELLS: f64 = 1e8;
const TRIANGLES_PER_TASK: usize = 1 << 14;

/// The cells of each level. Each one's parent is among those of the next.
pub type Cells = [HashSet<IVec3>; LEVELS];

pub fn choose_cells(level: &Level, lattice: Lattice, height_m: f32, lamps: &[Vec3]) -> Result<Cells> {
    let mesh = &level.scene.mesh;
    let area_m2: f64 =
        (0..mesh.triangles.len()).map(|triangle| f64::from(mesh.area_normal(triangle).length()) / 2.0).sum();
    ensure!(
        area_m2 <= MAX_SURFACE_CELLS * f64::from(lattice.spacing_m * lattice.spacing_m),
        "its {:.1} km² of surfaces are too much for a spacing of {} m; raise --spacing, or check --scale",
        area_m2 / 1e6,
        lattice.spacing_m
    );

    let mut cells = Cells::default();
    let floors = Floors { level, lattice, lit: cells_near(lamps, lattice) };
    let voxels = voxels(level, lattice, 0, |triangle| floors.is_floor(triangle));
    let stands: Vec<(Vec3, usize)> = voxels.into_par_iter().filter_map(|voxel| floors.stand(voxel)).collect();
    for (floor, grade) in stands {
        let [lowest, highest] =
            [ROUNDING_M, height_m - ROUNDING_M].map(|rise| lattice.cell_at(grade, floor + Vec3::Y * rise));
        cells[grade].extend((lowest.y..=highest.y).map(|y| lowest.with_y(y)));
        check_count(cells[grade].len())?;
    }
    let is_wall = |triangle| level.scene.normal(triangle).y.abs() < MIN_FLOOR_NORMAL_Y;
    cells[WALL_LEVEL].extend(self::voxels(level, lattice, WALL_LEVEL, is_wall));

    for grade in 0..LEVELS - 1 {
        cells[grade].retain(|&cell| level.is_visited(lattice.bounds(grade, cell)));
        let parents: Vec<IVec3> = cells[grade].iter().map(|&cell| cell >> 1).collect();
        cells[grade + 1].extend(parents);
    }
    fill_columns(level, lattice, height_m, &mut cells[LEVELS - 1]);
    check_count(cells.iter().map(HashSet::len).sum())?;
    Ok(cells)
}

pub fn check_count(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_RECORDS,
        "it needs over {MAX_RECORDS} probes; raise --spacing, lower --height, or bake a part with --view-volumes"
    );
    Ok(())
}

/// The cells of one level that the chosen triangles touch.
fn voxels(level: &Level, lattice: Lattice, grade: usize, keep: impl Fn(u32) -> bool + Sync) -> Vec<IVec3> {
    let mesh = &level.scene.mesh;
    let touch = |mut found: HashSet<IVec3>, triangle: usize| {
        if keep(triangle as u32) {
            for_each_voxel(mesh.corners(triangle).map(|corner| lattice.in_cells(grade, corner)), |voxel| {
                found.insert(voxel);
            });
        }
        found
    };
    let sets = (0..mesh.triangles.len()).into_par_iter().fold_chunks(TRIANGLES_PER_TASK, HashSet::default, touch);
    sorted(sets.flatten_iter().collect())
}

/// The coarsest level fills each column from its lowest geometry to above its highest, so that no hall has the sky's
/// light in its middle.
fn fill_columns(level: &Level, lattice: Lattice, height_m: f32, cells: &mut HashSet<IVec3>) {
    let mut columns = HashMap::default();
    for cell in voxels(level, lattice, LEVELS - 1, |_| true) {
        let [low, high] = columns.entry(cell.xz()).or_insert([cell.y; 2]);
        *low = cell.y.min(*low);
        *high = cell.y.max(*high);
    }
    let above = (height_m / lattice.cell_m(LEVELS - 1)).ceil() as i32;
    for (column, [low, high]) in columns {
        cells.extend((low..=high + above).map(|y| IVec3::new(column.x, y, column.y)));
    }
}

/// The coarsest cells but one that are beside a lamp, whose pool of light needs the finest probes.
fn cells_near(lamps: &[Vec3], lattice: Lattice) -> HashSet<IVec3> {
    let around = |&lamp: &Vec3| Bounds::around([lamp]).grown(lattice.cell_m(OPEN_LEVEL) / 2.0).corners();
    lamps.iter().flat_map(around).map(|point| lattice.cell_at(OPEN_LEVEL, point)).collect()
}

struct Floors<'a> {
    level: &'a Level,
    lattice: Lattice,
    lit: HashSet<IVec3>,
}

impl Floors<'_> {
    fn is_floor(&self, triangle: u32) -> bool {
        let up = self.level.scene.normal(triangle).y;
        up >= MIN_FLOOR_NORMAL_Y || (up <= -MIN_FLOOR_NORMAL_Y && self.level.scene.is_sheet(triangle))
    }

    /// A point of floor in a cell that has air over it, and the level that this air needs.
    fn stand(&self, voxel: IVec3) -> Option<(Vec3, usize)> {
        let tracer = &self.level.scene.tracer;
        let bounds = self.lattice.bounds(0, voxel);
        let mut buried: Option<Vec3> = None;
        for sample in 0..FLOOR_SAMPLES * FLOOR_SAMPLES {
            let [x, z] =
                [sample / FLOOR_SAMPLES, sample % FLOOR_SAMPLES].map(|step| (step as f32 + 0.5) / FLOOR_SAMPLES as f32);
            let top = bounds.min + bounds.size() * Vec3::new(x, 1.0, z);
            let ray = Ray::new(top, Vec3::NEG_Y).within(bounds.size().y * (1.0 + 1e-3));
            let Some(hit) = tracer.nearest_where(&ray, |hit| self.is_floor(hit.triangle)) else { continue };
            let floor = ray.at(hit.distance);
            let knee = floor + Vec3::Y * KNEE_HEIGHT_M;
            let is_buried_too = buried.is_some_and(|other| !tracer.is_blocked(&Ray::between(other, knee)));
            if is_buried_too || tracer.closest(knee, MIN_CLEARANCE_M * 0.99).is_some() {
                continue;
            }
            if !self.level.is_inside_solid(knee) {
                return Some((floor, self.grade(knee)));
            }
            buried = Some(knee);
        }
        None
    }

    fn grade(&self, knee: Vec3) -> usize {
        let scene = &self.level.scene;
        if self.lit.contains(&self.lattice.cell_at(OPEN_LEVEL, knee))
            || scene.tracer.is_blocked(&Ray::new(knee, Vec3::Y))
        {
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
