//! The records of a tome, as they lie in the file. `docs/tome-format.md` describes them byte by byte.
//!
//! Shared with the baker, and no part of the stable interface.

use bytemuck::{Pod, Zeroable};

use crate::Error;

/// The first bytes of every tome. They end in CR LF, so that a transfer that converts line ends is detected.
pub const MAGIC: [u8; 8] = *b"BKTOME\r\n";
/// The version of the format that is written.
pub const VERSION: u32 = 1;
/// A tile's side, in voxels.
pub const TILE_SIDE: i32 = 128;
/// The most tiles, empty ones included, that a tome's bounds may hold.
pub const MAX_SLOTS: u64 = 1 << 21;
/// The most cells of all tiles together. A scratch takes four bytes for each that the header states, even before
/// any tile is loaded, so this bounds the memory that a damaged header can claim.
pub const MAX_CELLS: u32 = 1 << 26;
/// Leaves of a view tree may share list entries, but no more than this many each.
pub const MAX_SHARED_ENTRIES: usize = 256;
/// In place of a cell: none.
pub const NO_CELL: u16 = u16::MAX;
/// In place of a gate: none.
pub const NO_GATE: u32 = u32::MAX;
/// In place of a part: the object is whole.
pub const WHOLE: u32 = u32::MAX;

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
    /// Sheet records.
    pub sheet_count: u32,
    /// Zero.
    pub spare: u32,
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
    /// `x + slots[0] * (y + slots[1] * z)`.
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
    /// Some of it is in no cell, so only the frustum culls it.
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

/// A flat single-sided surface: a gate that is closed for cameras in front of it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SheetRecord {
    /// A unit vector in the grid's axes.
    pub normal: [f64; 3],
    /// The normal's dot product with any point of the sheet, in grid coordinates.
    pub offset: f64,
}

/// A box in voxels from its tile's corner: the lowest planes, then the highest.
pub type SmallBox = [[u8; 3]; 2];

/// Connected empty space.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    /// Around its voxels.
    pub bounds: SmallBox,
    /// [`Self::BEHIND`], or zero.
    pub flags: u16,
    /// The gate whose voxels these are, or [`NO_GATE`]. Sheets are numbered on from the last gate.
    pub gate: u32,
    /// Where its portals end; they start where the last cell's end.
    pub portal_end: u32,
    /// Where its targets end; they start where the last cell's end.
    pub target_end: u32,
}

impl Cell {
    /// It is behind single-sided surfaces, which hide nothing from there.
    pub const BEHIND: u16 = 1;
}

/// A way from one cell to another.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Portal {
    /// Around the faces that the two cells share. Most are flat.
    pub bounds: SmallBox,
    /// The cell that it leads to, or [`NO_CELL`] where there is no tile.
    pub cell: u16,
    /// 0 within the tile; else into the tile at -X, +X, -Y, +Y, -Z or +Z, from 1 to 6.
    pub side: u16,
}

/// The part of an object that may be seen from within one cell.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Target {
    /// An index into the object records.
    pub object: u32,
    /// Each number is one more than its plane, since the box may reach a voxel outside the tile.
    pub bounds: SmallBox,
    /// Zero.
    pub spare: u16,
}

/// A node of the view tree. Nodes are in preorder, so the lower child is the next one.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct ViewNode(pub u32);

/// A [`ViewNode`], unpacked.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ViewStep {
    /// Space is cut in two.
    Split {
        /// 0, 1 or 2.
        axis: usize,
        /// In voxels from the tile's corner.
        plane: u8,
        /// The node for the space above the plane.
        upper: usize,
    },
    /// The lists have a count at this index, and then that many cells.
    Leaf(usize),
}

impl ViewNode {
    /// The low two bits hold a split's axis, or this value.
    const LEAF: u32 = 3;
    const AXIS_BITS: u32 = 2;
    /// A split's upper child is stored above its axis and its eight bits of plane.
    const UPPER_SHIFT: u32 = Self::AXIS_BITS + u8::BITS;

    /// The packed form.
    pub fn new(step: ViewStep) -> Self {
        match step {
            ViewStep::Split { axis, plane, upper } => {
                Self(axis as u32 | u32::from(plane) << Self::AXIS_BITS | (upper as u32) << Self::UPPER_SHIFT)
            }
            ViewStep::Leaf(list) => Self(Self::LEAF | (list as u32) << Self::AXIS_BITS),
        }
    }

    /// The unpacked form.
    pub fn step(self) -> ViewStep {
        match self.0 & ((1 << Self::AXIS_BITS) - 1) {
            Self::LEAF => ViewStep::Leaf((self.0 >> Self::AXIS_BITS) as usize),
            axis => ViewStep::Split {
                axis: axis as usize,
                plane: (self.0 >> Self::AXIS_BITS) as u8,
                upper: (self.0 >> Self::UPPER_SHIFT) as usize,
            },
        }
    }
}

/// The CRC-32 that zlib has.
pub fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// Takes `count` records off the front of `bytes`. Nothing is allocated unless the bytes are there.
pub(crate) fn take_records<T: Pod>(bytes: &mut &[u8], count: u32) -> Result<Vec<T>, Error> {
    let length = (count as usize).checked_mul(size_of::<T>()).ok_or(Error::CutShort)?;
    let taken = bytes.split_off(..length).ok_or(Error::CutShort)?;
    Ok(taken.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
}
