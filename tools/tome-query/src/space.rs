//! How the grid of voxels lies in the world.

use glam::{DVec3, IVec3};

use crate::format::{DOUBLINGS_PER_LEVEL, MAX_LEVELS, STEPS_PER_VOXEL, TILE_SIDE};

/// The grid is turned about +Y, to follow the level's walls. Grid coordinates are voxels from its lowest corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    /// A voxel's side, in metres.
    pub voxel: f64,
    /// The cosine and sine of the turn. The grid's X axis is (cosine, 0, -sine) in the world.
    pub turn: [f64; 2],
    /// The lowest corner along the grid's axes, in voxels from the world's origin.
    pub corner: [f64; 3],
    /// Tiles of level 0 along each axis.
    pub slots: [u32; 3],
}

/// Where a tile is. Level 0 has the finest tiles, and each later level has larger ones, for far views.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct TilePlace {
    /// Below [`MAX_LEVELS`].
    pub level: u32,
    /// Its position along each axis, in tiles of that level.
    pub coords: IVec3,
}

impl TilePlace {
    /// The next tile of its level, on a portal's `side`.
    #[inline]
    pub fn neighbour(self, side: usize) -> Self {
        Self { coords: self.coords + SIDE_STEPS[side], ..self }
    }

    /// The tile that holds it on a level that is not finer.
    #[inline]
    pub fn ancestor(self, level: u32) -> Self {
        Self { level, coords: self.coords >> ((level - self.level) * DOUBLINGS_PER_LEVEL) }
    }

    /// The tiles that it holds on the level before. Some may lie outside the grid.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let across: i32 = 1 << DOUBLINGS_PER_LEVEL;
        let offset = move |child: i32| IVec3::new(child, child / across, child / across / across) % across;
        (0..across.pow(3))
            .map(move |child| Self { level: self.level - 1, coords: self.coords * across + offset(child) })
    }

    /// How many times as long its side is as that of a tile of level 0.
    #[inline]
    pub fn scale(self) -> i32 {
        1 << (self.level * DOUBLINGS_PER_LEVEL)
    }

    /// Its lowest corner, in grid coordinates.
    #[inline]
    pub fn corner(self) -> IVec3 {
        self.coords * (TILE_SIDE * self.scale())
    }

    /// The length of one step of its boxes, in voxels.
    #[inline]
    pub fn step(self) -> f32 {
        self.scale() as f32 / STEPS_PER_VOXEL
    }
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

    /// The lowest and highest corner of a tile, in grid coordinates. A coarse tile ends where the grid does.
    #[inline]
    pub fn tile_corners(&self, place: TilePlace) -> [IVec3; 2] {
        [place.corner(), (place.corner() + TILE_SIDE * place.scale()).min(self.size(0) * TILE_SIDE)]
    }

    /// A direction of the world in the grid's axes.
    #[inline]
    pub fn turned(&self, DVec3 { x, y, z }: DVec3) -> DVec3 {
        let [cos, sin] = self.turn;
        DVec3::new(x * cos - z * sin, y, x * sin + z * cos)
    }

    /// The tiles of one level along each axis.
    #[inline]
    pub fn size(&self, level: u32) -> IVec3 {
        ((IVec3::from(self.slots.map(u32::cast_signed)) - 1) >> (level * DOUBLINGS_PER_LEVEL)) + 1
    }

    /// The slots of all levels before this one.
    #[inline]
    pub fn first_slot(&self, level: u32) -> u32 {
        (0..level).map(|finer| self.size(finer).element_product() as u32).sum()
    }

    /// Where a slot is; `None` past the last level.
    pub fn place_of(&self, slot: u32) -> Option<TilePlace> {
        let level = (0..MAX_LEVELS as u32).find(|&level| slot < self.first_slot(level + 1))?;
        let index = (slot - self.first_slot(level)) as i32;
        let IVec3 { x: across, y: up, .. } = self.size(level);
        Some(TilePlace { level, coords: IVec3::new(index % across, index / across % up, index / across / up) })
    }

    /// A tile's slot; `None` outside the grid. Slots are numbered along X, then Y, then Z, and then level by level.
    #[inline]
    pub fn slot_at(&self, TilePlace { level, coords }: TilePlace) -> Option<u32> {
        let size = self.size(level);
        let is_inside = (coords.cmpge(IVec3::ZERO) & coords.cmplt(size)).all();
        is_inside.then(|| self.first_slot(level) + (coords.x + size.x * (coords.y + size.y * coords.z)) as u32)
    }

    /// The tiles of level 0 that a box in grid coordinates touches.
    pub fn tiles_within(&self, min: DVec3, max: DVec3) -> impl Iterator<Item = TilePlace> + use<> {
        let tile_of = |point: DVec3| (point / f64::from(TILE_SIDE)).floor().as_ivec3();
        let first = tile_of(min).max(IVec3::ZERO);
        let last = tile_of(max).min(self.size(0) - 1);
        let row =
            move |y: i32, z: i32| (first.x..=last.x).map(move |x| TilePlace { level: 0, coords: IVec3::new(x, y, z) });
        (first.z..=last.z).flat_map(move |z| (first.y..=last.y).flat_map(move |y| row(y, z)))
    }
}

/// The values of a portal's `side`: its own tile, and the six around that.
pub(crate) const SIDES: usize = 7;

/// For each value of a portal's `side`, the step to the tile that it leads into.
const SIDE_STEPS: [IVec3; SIDES] =
    [IVec3::ZERO, IVec3::NEG_X, IVec3::X, IVec3::NEG_Y, IVec3::Y, IVec3::NEG_Z, IVec3::Z];

/// The axis along which a side from 1 to 6 steps.
pub(crate) fn side_axis(side: usize) -> usize {
    (side - 1) / 2
}

/// The same face, seen from the next tile.
pub(crate) fn opposite_side(side: usize) -> usize {
    if side % 2 == 1 { side + 1 } else { side - 1 }
}
