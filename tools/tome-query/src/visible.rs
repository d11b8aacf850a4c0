//! What a query reports.

use crate::format::WHOLE;

/// An object that may be visible.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Visible {
    /// The id of its node, which clusters and instances share.
    pub id: u64,
    /// Its index for [`Tome::object`](crate::Tome::object).
    pub index: u32,
    /// Which cluster or instance, or [`Self::WHOLE`].
    pub part: u32,
    /// No visible point of it is nearer to the eye than this, in metres.
    pub distance: f32,
    /// Kept for a later field. The size cannot change, since C steps through an array of these.
    pub(crate) reserved: u32,
}

impl Visible {
    /// The part of an object that is neither a cluster nor an instance.
    pub const WHOLE: u32 = WHOLE;
}

/// How a query found its answer. Each way reports everything that is visible.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Method {
    /// Through portals.
    Portals = 0,
    /// Through portals until the scratch memory was full, and as if all were open from there on.
    ScratchFull = 1,
    /// By the frustum alone, since the camera is inside a solid, or in a tile that is not loaded.
    Frustum = 2,
}
