//! The records of a tome, as they lie in the file. `docs/tome-format.md` describes them byte by byte.
//!
//! Shared with the baker, and no part of the stable interface.

pub(crate) mod v1;

use bytemuck::{Pod, Zeroable};

use crate::Error;

/// The first bytes of every tome. They end in CR LF, so that a transfer that converts line ends is detected.
pub const MAGIC: [u8; 8] = *b"BKTOME\r\n";
/// The version of the format that is written.
pub const VERSION: u32 = 2;
/// A tile's side, in voxels.
pub const TILE_SIDE: i32 = 128;
/// Boxes are stored in steps of this many to a voxel of their tile.
pub const STEPS_PER_VOXEL: f32 = 128.0;
/// The most levels of tiles.
pub const MAX_LEVELS: usize = 3;
/// The side of a tile doubles this many times from one level to the next.
pub const DOUBLINGS_PER_LEVEL: u32 = 2;
/// A tile of a coarser level is used once it is this many times its own side from a camera of 60 degrees, at the latest.
pub const FAR_TILE_SIDES: f32 = 1.6;
/// The components of a portal's unit normal that are under this are left out of [`Portal::facing`].
pub const FACING_TOLERANCE: f32 = 2e-4;
/// The most tiles, empty ones included, that a tome's bounds may hold.
pub const MAX_SLOTS: u64 = 1 << 21;
/// The most cells of all tiles together. A scratch takes four bytes for each that the header states, even before
/// any tile is loaded, so this bounds the memory that a damaged header can claim.
pub const MAX_CELLS: u32 = 1 << 26;
/// Leaves of a view tree may share list entries, but no more than this many each.
pub const MAX_SHARED_ENTRIES: usize = 256;
/// A view tree is less deep than this.
pub const MAX_VIEW_TREE_DEPTH: usize = 384;
/// In place of a cell: none.
pub const NO_CELL: u16 = u16::MAX;
/// In place of a gate: none.
pub const NO_GATE: u32 = u32::MAX;
/// In place of a part: the object is whole.
pub const WHOLE: u32 = u32::MAX;

/// The baker's tolerance is this many metres,
const MAX_TOLERANCE_M: f64 = 0.001;
/// or this many voxels if that is less, so that a miniature is baked as finely as a town.
const MAX_TOLERANCE_VOXELS: f64 = 1.0 / 64.0;

/// A finely tessellated surface is replaced by one that is no more than this many tolerances from it.
pub const SIMPLIFIED_TOLERANCES: f64 = 5.0;
/// No surface that the cells were cut by is farther than this many tolerances from the level's own.
pub const MARGIN_TOLERANCES: f64 = SIMPLIFIED_TOLERANCES + 3.0;

/// How far the baker may move a surface into a plane, or grow an edge to close a seam, in voxels of this side.
pub fn tolerance(voxel_m: f64) -> f64 {
    (MAX_TOLERANCE_M / voxel_m).min(MAX_TOLERANCE_VOXELS)
}

/// The start of the file.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// [`MAGIC`].
    pub magic: [u8; 8],
    /// [`VERSION`].
    pub version: u32,
    /// The length of everything before the first tile.
    pub header_bytes: u32,
    /// The CRC-32 of those bytes, from the next field on.
    pub checksum: u32,
    /// Entries in the directory.
    pub tile_count: u32,
    /// Object records.
    pub object_count: u32,
    /// Gate records.
    pub gate_count: u32,
    /// Sheet records, which only version 1 has.
    pub sheet_count: u32,
    /// The length of the bake's options, which follow the names.
    pub option_bytes: u32,
    /// The length of all names together.
    pub name_bytes: u32,
    /// Tiles along each of the grid's axes.
    pub slots: [u32; 3],
    /// A voxel's side, in metres.
    pub voxel: f64,
    /// The cosine and sine of the grid's turn about +Y.
    pub turn: [f64; 2],
    /// The grid's lowest corner along its own axes, in voxels from the world's origin.
    pub corner: [f64; 3],
}

/// Where a tile is, in the grid and in the file.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DirectoryEntry {
    /// From the start of the file.
    pub offset: u64,
    /// In bytes.
    pub length: u32,
    /// The CRC-32 of its bytes.
    pub checksum: u32,
    /// As [`Space::slot_at`](crate::Space::slot_at) numbers them.
    pub slot: u32,
    /// How many cells it has.
    pub cell_count: u32,
}

/// An object that queries report: a node's mesh, or a cluster or instance of it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ObjectRecord {
    /// The id of its node.
    pub id: u64,
    /// Which cluster or instance, or [`WHOLE`].
    pub part: u32,
    /// [`Self::LOOSE`], or zero.
    pub flags: u32,
    /// The start and length of its name.
    pub name: [u32; 2],
    /// In voxels from the grid's corner.
    pub bounds: [[f32; 3]; 2],
}

impl ObjectRecord {
    /// No cell lists some of it, so only the frustum culls it.
    pub const LOOSE: u32 = 1;
}

/// A door.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GateRecord {
    /// The id of its node.
    pub id: u64,
    /// The start and length of its name.
    pub name: [u32; 2],
}

/// A box in steps from its tile's corner: the lowest planes, then the highest.
pub type SmallBox = [[i16; 3]; 2];

/// Connected empty space.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    /// Around it.
    pub bounds: SmallBox,
    /// [`Self::BEHIND`], or zero.
    pub flags: u32,
    /// The gate that keeps sight lines out of it while it is closed, or [`NO_GATE`].
    pub gate: u32,
    /// Where its portals end; they start where the last cell's end.
    pub portal_end: u32,
    /// Where its targets end; they start where the last cell's end.
    pub target_end: u32,
}

impl Cell {
    /// It is behind single-sided surfaces, which hide nothing from there.
    pub const BEHIND: u32 = 1;
}

/// A way from one cell into another.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Portal {
    /// Around the opening. Most are flat.
    pub bounds: SmallBox,
    /// The cell that it leads to, or [`NO_CELL`] where there is no tile.
    pub cell: u16,
    /// 0 within the tile; else into the tile at -X, +X, -Y, +Y, -Z or +Z, from 1 to 6.
    pub side: u8,
    /// Bits 0 to 5 stand for -X, -Y, -Z, +X, +Y and +Z. A sight line that passes runs in one of those that are set.
    pub facing: u8,
}

impl Portal {
    /// As `facing`: sight lines may pass in any direction.
    pub const ANY_DIRECTION: u8 = 0b11_1111;

    /// The `facing` of a portal that leads into the tile on a side from 1 to 6.
    pub fn facing_of_side(side: usize) -> u8 {
        1 << ((side - 1) / 2 + (side - 1) % 2 * 3)
    }
}

/// The part of an object that may be seen from within one cell.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Target {
    /// Around that part.
    pub bounds: SmallBox,
    /// An index into the object records.
    pub object: u32,
}

/// A plane of the view tree, in voxels from its tile's corner.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ViewPlane {
    /// A unit vector, which points to the upper side.
    pub normal: [f32; 3],
    /// The normal's dot product with any point of the plane.
    pub offset: f32,
}

/// A node of the view tree. Nodes are in preorder, so the lower child is the next one.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ViewNode {
    /// The index of the plane that cuts its space in two, or [`Self::LEAF`].
    pub plane: u16,
    /// The node above that plane. For a leaf, the lists have a count at this index, and then that many cells.
    pub next: u16,
}

impl ViewNode {
    /// In place of a plane: none.
    pub const LEAF: u16 = u16::MAX;
}

/// The CRC-32 that zlib has.
pub fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// Takes `count` records off the front of `bytes`. Nothing is allocated unless the bytes are there.
pub fn take_records<T: Pod>(bytes: &mut &[u8], count: u32) -> Result<Vec<T>, Error> {
    let length = (count as usize).checked_mul(size_of::<T>()).ok_or(Error::CutShort)?;
    let taken = bytes.split_off(..length).ok_or(Error::CutShort)?;
    Ok(taken.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}
