//! Finds the vertices on tiles' borders that have open ground all round, so that searches pass them by.

use crate::filter::{Ground, Turn};
use crate::format::PolygonId;
use crate::mesh::PolygonView;
use crate::tile::Bend;
use crate::{Filter, NavMesh};

impl NavMesh {
    /// Of a tile that was just loaded or dropped, and of the eight round it.
    pub(crate) fn review_borders(&mut self, index: usize) {
        let [x, z] = self.tables.tiles[index].place;
        for place in (x - 1..=x + 1).flat_map(|x| (z - 1..=z + 1).map(move |z| [x, z])) {
            let Some(index) = self.tile_at(place) else { continue };
            let bends = self.border_bends(index);
            let Some(tile) = &mut self.tiles[index] else { continue };
            for (&(polygon, corner), bend) in tile.border_corners.iter().zip(bends) {
                let first = tile.polygons[polygon as usize].corners.start as usize;
                tile.corners[first + usize::from(corner)].bend = bend;
            }
        }
    }

    fn border_bends(&self, tile: usize) -> Vec<Bend> {
        let ground = Ground { mesh: self, filter: Filter::default() };
        let is_surrounded = |view: PolygonView, corner: u8| {
            let is_even = |(each, corner): (PolygonView, usize)| {
                each.polygon.label == view.polygon.label && ground.turn(each, corner, Turn::Left).is_some()
            };
            ground.fan(view, corner.into()).all(is_even)
        };
        let bend = |&(index, corner): &(u32, u8)| match self.polygon(PolygonId { tile: tile as u32, index }) {
            Some(view) if is_surrounded(view, corner) => Bend::Never,
            _ => Bend::Maybe,
        };
        self.tiles[tile].iter().flat_map(|tile| &tile.border_corners).map(bend).collect()
    }
}
