//! The grid of tiles.

use bakehouse_city::plane::{self, Rect};
use glam::{DVec2, I64Vec2};

/// Its column and row, counted east and north from the origin.
pub type Tile = [i64; 2];

#[derive(Clone, Copy)]
pub struct Tiling {
    /// A tile's side, in steps of the layout's grid.
    pub side: i64,
}

impl Tiling {
    pub fn new(side_m: f64) -> Self {
        Self { side: plane::to_grid(DVec2::splat(side_m)).x }
    }

    pub fn tile_at(self, place: DVec2) -> Tile {
        plane::to_grid(place).div_euclid(I64Vec2::splat(self.side)).into()
    }

    /// Its south-west corner.
    pub fn origin(self, tile: Tile) -> DVec2 {
        plane::from_grid(I64Vec2::from(tile) * self.side)
    }

    pub fn rect(self, tile: Tile) -> Rect {
        Rect { min: self.origin(tile), max: self.origin(tile.map(|index| index + 1)) }
    }

    /// Those that a rectangle touches.
    pub fn tiles_over(self, rect: Rect) -> impl Iterator<Item = Tile> {
        let [first, last] = [rect.min, rect.max].map(|corner| self.tile_at(corner));
        (first[0]..=last[0]).flat_map(move |column| (first[1]..=last[1]).map(move |row| [column, row]))
    }
}
