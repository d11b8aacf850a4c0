//! The files that an engine loads.

mod glb;
mod grid;
mod obj;
mod table;

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::DVec3;

pub use self::glb::GlbStyle;
pub use self::grid::IdGrid;
pub use self::table::table;
use crate::Collision;
use crate::surfaces::{Surface, Surfaces};

/// What ships: a mesh for each surface in each tile.
pub struct Pieces<'a> {
    surfaces: &'a Surfaces,
    origin: DVec3,
    tolerance_m: f64,
    tile_m: Option<f64>,
    list: Vec<Piece>,
}

struct Piece {
    surface: Surface,
    tile: Option<[i16; 2]>,
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl<'a> Pieces<'a> {
    /// Splits a bake by tile and surface, and lifts it.
    pub fn new(Collision { floor, ground, paint, settings, .. }: &'a Collision) -> Self {
        let mut groups = BTreeMap::<_, Vec<[u32; 3]>>::new();
        floor.shipped().for_each(|it| groups.entry((it.region.tile, it.region.surface)).or_default().push(it.corners));
        let piece = |((tile, surface), mut triangles): (_, Vec<[u32; 3]>)| {
            let (mut known, mut points) = (HashMap::default(), Vec::new());
            for corner in triangles.as_flattened_mut() {
                *corner = *known.entry(*corner).or_insert_with(|| {
                    points.push(floor.facets.points[*corner as usize] + DVec3::Y * settings.lift_m);
                    points.len() as u32 - 1
                });
            }
            Piece { surface, tile: floor.tile_m.map(|_| tile), points, triangles }
        };
        let list = groups.into_iter().map(piece).collect();
        Self {
            surfaces: &paint.surfaces,
            origin: ground.origin,
            tolerance_m: floor.tolerance_m,
            tile_m: floor.tile_m,
            list,
        }
    }

    /// Godot acts on a name that ends in `_col` and the like, or has `$col` in it. This can do neither.
    fn name(&self, piece: &Piece) -> String {
        let tile = piece.tile.map(|[x, z]| format!("_x{x}_z{z}")).unwrap_or_default();
        format!("{}_audio{tile}", self.surfaces.list[usize::from(piece.surface)].name.replace('$', "_"))
    }
}
