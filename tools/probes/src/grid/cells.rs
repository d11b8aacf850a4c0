//! Chooses the cells of each level: the finest over floors and near geometry, and coarser ones everywhere else.

use anyhow::{Result, ensure};
use bakehouse_geometry::{for_each_voxel, neighbourhood};
use bakehouse_irradiance::{LEVELS, MAX_RECORDS};
use bakehouse_world::Level;
use foldhash::{HashMap, HashSet};
use glam::{IVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::floors::{Floors, MIN_FLOOR_NORMAL_Y, ROUNDING_M, Stand};
use super::{Lattice, sorted};

/// A room that is at most this many times `--cover-height` high is covered up to its ceiling.
const MAX_FILLED_HEIGHTS: f32 = 2.0;
/// The level of the air along high walls.
const WALL_LEVEL: usize = 1;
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
    cover_floors(&Floors::new(level, lattice, lamps), height_m, &mut cells)?;
    let is_wall = |triangle| level.scene.normal(triangle).y.abs() < MIN_FLOOR_NORMAL_Y;
    cells[WALL_LEVEL].extend(voxels(level, lattice, WALL_LEVEL, is_wall));

    for grade in 0..LEVELS - 1 {
        cells[grade].retain(|&cell| level.is_visited(lattice.bounds(grade, cell)));
        let parents: Vec<IVec3> = cells[grade].iter().map(|&cell| cell >> 1).collect();
        cells[grade + 1].extend(parents);
    }
    fill_columns(level, lattice, height_m, &mut cells[LEVELS - 1]);
    // The coarsest fade into the sky's light over one cell, which must lie outside a sector.
    let coarsest = LEVELS - 1;
    cells[coarsest]
        .retain(|&cell| level.is_near_sector(lattice.bounds(coarsest, cell).grown(lattice.cell_m(coarsest))));
    check_count(cells.iter().map(HashSet::len).sum())?;
    Ok(cells)
}

fn cover_floors(floors: &Floors, height_m: f32, cells: &mut Cells) -> Result<()> {
    let lattice = floors.lattice;
    let voxels = voxels(floors.level, lattice, 0, |triangle| floors.is_floor(triangle));
    let stands: Vec<Vec<Stand>> = voxels.par_iter().map(|&voxel| floors.stands(voxel)).collect();
    let is_indoors = |stand: &&Stand| stand.ceiling_m.is_some();
    let rooms: HashMap<IVec3, &Stand> = voxels
        .iter()
        .zip(&stands)
        .filter_map(|(&voxel, stands)| Some((voxel, stands.iter().find(is_indoors)?)))
        .collect();
    for (&voxel, stands) in voxels.iter().zip(&stands) {
        // The corner of a room may have too little floor in a cell to be found, and must not be left to coarser probes.
        let beside =
            neighbourhood(voxel).filter(|other| other.y == voxel.y).filter_map(|other| rooms.get(&other).copied());
        for &Stand { floor, grade, ceiling_m } in stands.iter().chain(beside) {
            // Outdoors nothing can leak, so the last half cell is left to the fade into the next level.
            let top_m = match ceiling_m {
                Some(ceiling_m) if ceiling_m <= MAX_FILLED_HEIGHTS * height_m => ceiling_m.max(height_m),
                Some(_) => height_m,
                None => (height_m - lattice.spacing_m / 2.0).max(height_m / 2.0),
            };
            let [lowest, highest] =
                [ROUNDING_M, top_m - ROUNDING_M].map(|rise| lattice.cell_at(grade, floor + Vec3::Y * rise).y);
            cells[grade].extend((lowest..=highest).map(|y| (voxel >> grade as u32).with_y(y)));
            check_count(cells[grade].len())?;
        }
    }
    Ok(())
}

pub fn check_count(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_RECORDS,
        "it needs over {MAX_RECORDS} probes; raise --spacing, lower --cover-height, or bake a part with --view-volumes"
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
