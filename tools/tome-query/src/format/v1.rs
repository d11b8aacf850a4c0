//! The records in which version 1 differs, and their conversion.
//!
//! Its cells were made of whole voxels, so its queries grow every box by [`MARGIN`], and seed as `query/seed_v1.rs` does.

use bytemuck::{Pod, Zeroable};

use super::{self as current, STEPS_PER_VOXEL, ViewPlane, take_records};
use crate::Error;
use crate::records::{Records, ViewStep};

/// Voxels by which cells and portals are grown. A path through empty voxels strays up to one from its sight line, and
/// the rest allows for rounding.
pub const MARGIN: f32 = 1.02;

/// A flat single-sided surface: a gate, numbered on from the last door, that is closed for cameras in front of it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sheet {
    /// A unit vector in the grid's axes.
    pub normal: [f64; 3],
    /// The normal's dot product with any point of the sheet, in grid coordinates.
    pub offset: f64,
}

/// In whole voxels.
type SmallBox = [[u8; 3]; 2];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    bounds: SmallBox,
    flags: u16,
    gate: u32,
    portal_end: u32,
    target_end: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Portal {
    bounds: SmallBox,
    cell: u16,
    side: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Target {
    object: u32,
    /// Each number is one more than its plane.
    bounds: SmallBox,
    spare: u16,
}

pub fn read_tile(mut bytes: &[u8]) -> Result<Records, Error> {
    let bytes = &mut bytes;
    let [cell_count, portal_count, target_count, node_count, list_count] = take_records::<[u32; 5]>(bytes, 1)?[0];
    Ok(Records {
        cells: take_records(bytes, cell_count)?.into_iter().map(convert_cell).collect(),
        portals: take_records(bytes, portal_count)?.into_iter().map(convert_portal).collect(),
        targets: take_records(bytes, target_count)?.into_iter().map(convert_target).collect(),
        view_steps: take_records(bytes, node_count)?.into_iter().map(convert_view_node).collect(),
        view_lists: take_records(bytes, list_count)?,
    })
}

fn convert_box(bounds: SmallBox, bias: i16) -> current::SmallBox {
    bounds.map(|corner| corner.map(|plane| (i16::from(plane) - bias) * STEPS_PER_VOXEL as i16))
}

fn convert_cell(Cell { bounds, flags, gate, portal_end, target_end }: Cell) -> current::Cell {
    current::Cell { bounds: convert_box(bounds, 0), flags: flags.into(), gate, portal_end, target_end }
}

/// A path through voxels may step back toward the camera, so a portal is followed in any direction.
fn convert_portal(Portal { bounds, cell, side }: Portal) -> current::Portal {
    let side = u8::try_from(side).unwrap_or(u8::MAX);
    current::Portal { bounds: convert_box(bounds, 0), cell, side, facing: current::Portal::ANY_DIRECTION }
}

fn convert_target(Target { object, bounds, .. }: Target) -> current::Target {
    current::Target { bounds: convert_box(bounds, 1), object }
}

/// Two bits hold the axis, or 3 for a leaf. Above them lie a leaf's list, or eight bits of plane and the upper child.
fn convert_view_node(node: u32) -> ViewStep {
    let mut normal = [0.0; 3];
    let Some(along_axis) = normal.get_mut(node as usize & 3) else { return ViewStep::Leaf(node >> 2) };
    *along_axis = 1.0;
    ViewStep::Split { plane: ViewPlane { normal, offset: f32::from((node >> 2) as u8) }, upper: node >> 10 }
}
