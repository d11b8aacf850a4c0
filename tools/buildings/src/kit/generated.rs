//! The parts that a kit lacks, made from its walls.

use bakehouse_model::{Library, Prefab};
use glam::{DMat4, DVec2, DVec3, Vec3};

use super::file::{Floor, Role};
use super::module::Module;
use super::swatch::Swatch;
use crate::shell::Shell;

/// Slices come in these sizes, so that none is stretched by much more than two fifths.
const SLICES_CM: [u32; 5] = [12, 25, 50, 100, 200];
/// Width, height and thickness.
const DOOR_LEAF_M: Vec3 = Vec3::new(1.0, 2.1, 0.04);
const DOOR_FRAME_M: f32 = 0.1;

/// A flat piece of a wall's own material.
fn flat_panel(wall: &Module) -> Module {
    let size = wall.cell_m.as_vec2();
    let corners =
        [[-0.5, 0.0], [0.5, 0.0], [0.5, 1.0], [-0.5, 1.0]].map(|corner| (size * glam::Vec2::from(corner)).extend(0.0));
    let mut shell = Shell::default();
    shell.polygon(&wall.swatch, &corners);
    let prefab = Prefab::of(shell.into_part());
    Module { prefab, projection_m: 0.0, depth_m: 0.0, visible_depth_m: 0.0, fills_cell: true, ..wall.clone() }
}

/// The wall without a window that is most like one, or else a flat panel.
fn plain_wall(wall: &Module, all: &[Module]) -> Module {
    let is_alike = |other: &&Module| {
        let is_plain = other.role == Role::Wall && !other.has_opening && other.fills_cell;
        is_plain && other.swatch.material == wall.swatch.material && (other.cell_m.y - wall.cell_m.y).abs() < 0.01
    };
    let plainest =
        all.iter().filter(is_alike).min_by_key(|other| (other.floor != wall.floor, other.prefab.triangle_count()));
    let mut plain = plainest.cloned().unwrap_or_else(|| flat_panel(wall));
    plain.prefab.lights.clear();
    Module { magnets: Vec::new(), fillers: Vec::new(), bands: Vec::new(), has_opening: false, ..plain }
}

/// The middle of a wall, along X or Y.
fn slice(wall: &Module, axis: usize, size_cm: u32) -> Option<Module> {
    let size_m = f64::from(size_cm) / 100.0;
    let middle = DVec3::Y * wall.cell_m.y / 2.0;
    let distance = |point: Vec3| (point - middle.as_vec3())[axis];
    let half_m = size_m as f32 / 2.0;
    let cut = wall.prefab.clipped(|point| half_m - distance(point)).clipped(|point| half_m + distance(point));
    let mut cell_m = wall.cell_m;
    cell_m[axis] = size_m;
    let prefab = cut.transformed(DMat4::from_translation(DVec3::Y * cell_m.y / 2.0 - middle));
    let name = format!("{}~{}-{size_cm}", wall.name, ["filler", "band"][axis]);
    (size_m <= wall.cell_m[axis]).then(|| Module { name, role: Role::Filler, cell_m, prefab, ..wall.clone() })
}

fn door(wall: &Module, library: &mut Library) -> Module {
    let mut shell = Shell::default();
    let leaf = DOOR_LEAF_M.min((wall.cell_m - DVec2::splat(0.25)).as_vec2().extend(f32::INFINITY));
    let front_m = wall.projection_m as f32;
    let frame = leaf + Vec3::new(2.0 * DOOR_FRAME_M, DOOR_FRAME_M, 0.0);
    for (name, colour, size, back_m) in [("door-frame", "#d8d2c4", frame, 0.0), ("door", "#4a3424", leaf, leaf.z)] {
        let low = Vec3::new(-size.x / 2.0, 0.0, 0.0);
        shell.cuboid(&Swatch::plain(name, colour, 0.6, library), low, low + size + Vec3::Z * (front_m + back_m));
    }
    let mut prefab = wall.prefab.clone();
    prefab.append(Prefab::of(shell.into_part()));
    let name = format!("{}~door", wall.name);
    Module { name, role: Role::Door, floor: Some(Floor::Ground), side: None, has_opening: true, prefab, ..wall.clone() }
}

/// Gives each panel its slices.
pub fn add_slices(modules: &mut [Module]) {
    for index in 0..modules.len() {
        if modules[index].role.is_panel() {
            let plain = plain_wall(&modules[index], modules);
            let slices = |axis| SLICES_CM.into_iter().filter_map(|size_cm| slice(&plain, axis, size_cm)).collect();
            modules[index].fillers = slices(0);
            modules[index].bands = slices(1);
        }
    }
}

/// A door in each of some walls.
pub fn doors<'a>(walls: impl Iterator<Item = &'a Module>, all: &[Module], library: &mut Library) -> Vec<Module> {
    walls.map(|wall| door(&plain_wall(wall, all), library)).collect()
}
