//! How the grid of voxels lies in the world.

use glam::{DVec3, IVec3};

use crate::format::TILE_SIDE;

/// The grid is turned about +Y, to follow the level's walls. Grid coordinates are voxels from its lowest corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    /// A voxel's side, in metres.
    pub voxel: f64,
    /// The cosine and sine of the turn. The grid's X axis is (cosine, 0, -sine) in the world.
    pub turn: [f64; 2],
    /// The lowest corner along the grid's axes, in voxels from the world's origin.
    pub corner: [f64; 3],
    /// Tiles along each axis.
    pub slots: [u32; 3],
}

impl Space {
    /// A point of the world in grid coordinates.
    #[inline]
    pub fn to_grid(&self, point: [f64; 3]) -> [f64; 3] {
        (self.turned(point.into()) / self.voxel - DVec3::from(self.corner)).into()
    }

    /// A point of the grid in the world, in metres.
    pub fn to_world(&self, point: [f64; 3]) -> [f64; 3] {
        let DVec3 { x, y, z } = (DVec3::from(point) + DVec3::from(self.corner)) * self.voxel;
        let [cos, sin] = self.turn;
        [x * cos + z * sin, y, z * cos - x * sin]
    }

    /// The box in the world around a box of the grid.
    pub fn world_bounds(&self, [low, high]: [[f64; 3]; 2]) -> [[f64; 3]; 2] {
        // The grid is turned about Y only, so these four corners span the box in the world.
        let corners = [low, high, [low[0], low[1], high[2]], [high[0], low[1], low[2]]];
        let [a, b, c, d] = corners.map(|corner| DVec3::from(self.to_world(corner)));
        [a.min(b).min(c).min(d).into(), a.max(b).max(c).max(d).into()]
    }

    /// The lowest corner of the tile in a slot, in grid coordinates.
    pub fn slot_corner(&self, slot: u32) -> [i32; 3] {
        (self.place_of(slot) * TILE_SIDE).into()
    }

    /// A direction of the world in the grid's axes.
    #[inline]
    pub fn turned(&self, DVec3 { x, y, z }: DVec3) -> DVec3 {
        let [cos, sin] = self.turn;
        DVec3::new(x * cos - z * sin, y, x * sin + z * cos)
    }

    /// Tiles along each axis.
    pub fn size(&self) -> IVec3 {
        IVec3::from(self.slots.map(u32::cast_signed))
    }

    /// A slot's tile coordinates: its position in tiles along each axis.
    #[inline]
    pub fn place_of(&self, slot: u32) -> IVec3 {
        let [across, up, _] = self.slots;
        IVec3::from([slot % across, slot / across % up, slot / across / up].map(u32::cast_signed))
    }

    /// The slot at some tile coordinates; `None` outside the grid.
    #[inline]
    pub fn slot_at(&self, coords: IVec3) -> Option<u32> {
        let size = self.size();
        let is_inside = (coords.cmpge(IVec3::ZERO) & coords.cmplt(size)).all();
        is_inside.then(|| (coords.x + size.x * (coords.y + size.y * coords.z)) as u32)
    }

    /// The coordinates of the tiles that a box in grid coordinates touches.
    pub(crate) fn tiles_within(&self, min: DVec3, max: DVec3) -> impl Iterator<Item = IVec3> + use<> {
        let tile_of = |point: DVec3| (point / f64::from(TILE_SIDE)).floor().as_ivec3();
        let first = tile_of(min).max(IVec3::ZERO);
        let last = tile_of(max).min(self.size() - 1);
        let row = move |y: i32, z: i32| (first.x..=last.x).map(move |x| IVec3::new(x, y, z));
        (first.z..=last.z).flat_map(move |z| (first.y..=last.y).flat_map(move |y| row(y, z)))
    }
}

/// For each value of a portal's `side`, the step to the tile that it leads into.
pub(crate) const SIDE_STEPS: [IVec3; 7] =
    [IVec3::ZERO, IVec3::NEG_X, IVec3::X, IVec3::NEG_Y, IVec3::Y, IVec3::NEG_Z, IVec3::Z];

/// The axis along which a side from 1 to 6 steps.
pub(crate) fn side_axis(side: usize) -> usize {
    (side - 1) / 2
}

/// The same face, seen from the next tile.
pub(crate) fn opposite_side(side: usize) -> usize {
    if side % 2 == 1 { side + 1 } else { side - 1 }
}
