//! The records of a navmesh, as they lie in the file. `docs/nav-format.md` describes them byte by byte.
//!
//! Shared with the baker, and no part of the stable interface.

use bytemuck::{Pod, Zeroable, cast_slice, pod_read_unaligned};

use crate::Error;

/// The first bytes of every navmesh. They end in CR LF, so that a transfer that converts line ends is detected.
pub const MAGIC: [u8; 8] = *b"BKNAVM\r\n";
/// The version of the format that is written.
pub const VERSION: u32 = 1;
/// No point lies more lattice units than this from the origin, so cross products of doubles are exact.
pub const MAX_COORDINATE: i32 = 1 << 25;
/// The most corners of a polygon.
pub const MAX_CORNERS: usize = 32;
/// A tile with up to this many vertices has indices of two bytes, and any other of four.
pub const MAX_SHORT_INDEXED: usize = 1 << 16;
/// Heights are no farther than this from the origin.
pub const MAX_HEIGHT_M: f32 = 1e6;

/// The start of the file.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Prefix {
    /// [`MAGIC`].
    pub magic: [u8; 8],
    /// [`VERSION`].
    pub version: u32,
    /// The length of everything before the first tile.
    pub header_bytes: u32,
}

/// The size of an agent, and the lattice that its mesh lies on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct AgentRecord {
    /// The point of the level at which the lattice has its zero, and heights too.
    pub origin: [f64; 3],
    /// The lattice's spacing.
    pub unit_m: f64,
    /// How far the mesh keeps from walls and drops.
    pub radius_m: f32,
    /// The headroom.
    pub height_m: f32,
    /// The highest step.
    pub climb_m: f32,
    /// The steepest ground.
    pub slope_degrees: f32,
    /// A tile's side, in lattice units.
    pub tile_units: u32,
    /// How many pieces of ground there are that no walk joins.
    pub islands: u32,
}

/// An entry of the directory. They are sorted by `place`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TileRecord {
    /// Where its bytes start, counted from the end of the header.
    pub offset: u64,
    /// Along X and Z, in tiles.
    pub place: [i32; 2],
    /// The count of its bytes.
    pub length: u32,
    /// Their CRC-32.
    pub checksum: u32,
    /// Its lowest and highest vertex.
    pub heights: [f32; 2],
}

/// Polygons that are joined and have one label, in any number of tiles.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Zone {
    /// An index into the labels.
    pub label: u32,
    /// Zones have the same number here if edges or links join them, in either direction.
    pub group: u32,
}

/// A way from one zone into another. They are sorted by `from`.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Pod, Zeroable)]
#[repr(C)]
pub struct Passage {
    /// A zone.
    pub from: u32,
    /// Another.
    pub to: u32,
    /// The label of the link, or of the zone that is entered.
    pub label: u32,
}

/// A polygon of one of an agent's tiles.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd, Pod, Zeroable)]
#[repr(C)]
pub struct PolygonId {
    /// An index into the directory.
    pub tile: u32,
    /// An index into that tile's polygons.
    pub index: u32,
}

/// Where a link starts or ends.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LinkEnd {
    /// The polygon that it lies in.
    pub polygon: PolygonId,
    /// Along X and Z, in lattice units.
    pub point: [i32; 2],
    /// In metres.
    pub height: f32,
}

/// A way off the mesh and back, in one direction. They are sorted by the polygon that they start in.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LinkRecord {
    /// The id of the node that placed it, or [`crate::Link::GENERATED`].
    pub id: u64,
    /// Its start and its end.
    pub ends: [LinkEnd; 2],
    /// An index into the labels.
    pub label: u32,
    /// Zero.
    pub reserved: u32,
}

/// A corner of a tile's triangles and polygons.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Along X and Z, in lattice units from the tile's lowest corner.
    pub point: [u16; 2],
    /// In metres.
    pub height: f32,
}

/// The CRC-32 of some bytes.
pub fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// Appends a list: its length, and then its records.
pub fn put_list<T: Pod>(bytes: &mut Vec<u8>, list: &[T]) {
    bytes.extend((list.len() as u32).to_le_bytes());
    bytes.extend_from_slice(cast_slice(list));
}

/// Takes one record from the start of some bytes.
pub fn take<T: Pod>(bytes: &mut &[u8]) -> Result<T, Error> {
    bytes.split_off(..size_of::<T>()).map(pod_read_unaligned).ok_or(Error::CutShort)
}

/// Takes what [`put_list`] appended.
pub fn take_list<T: Pod>(bytes: &mut &[u8]) -> Result<Vec<T>, Error> {
    let length = (take::<u32>(bytes)? as usize).saturating_mul(size_of::<T>());
    let records = bytes.split_off(..length).ok_or(Error::CutShort)?;
    Ok(records.chunks_exact(size_of::<T>()).map(pod_read_unaligned).collect())
}
