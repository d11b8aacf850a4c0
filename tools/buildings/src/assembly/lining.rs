//! The inside of a building: a dark box behind its windows, the way through it, and the underside of an overhang.

use bakehouse_city::plane;

use super::walls::moved_in;
use super::{Builder, PARTY_INSET_M};
use crate::facade::Palette;
use crate::kit::Exposure;
use crate::massing::{Passage, Side};

/// An overhang's floor hangs so far below its walls, clear of their undersides.
const SLAB_M: f64 = 0.15;

impl Builder<'_, '_> {
    fn passage(&mut self, passage: &Passage) {
        let building = self.building;
        let row = &building.floors.rows[0];
        let palette = Palette::new(self.site, building, row, Exposure::Interior);
        let footing_m = self.footing_m(passage.walls);
        for wall in passage.walls {
            let ends = moved_in(wall, -PARTY_INSET_M);
            let side = Side { ends, exposure: Some(Exposure::Interior), ..building.sides[0] };
            let span_m = [building.style.lining_m, side.length_m() - building.style.lining_m];
            let Some(palette) = palette.as_ref().filter(|_| span_m[0] < span_m[1]) else {
                self.wall(self.masonry, ends, [footing_m, passage.ceiling_m]);
                continue;
            };
            self.lay_bays(&side, &palette.fill(span_m, None), [0.0, row.height_m]);
            self.wall(self.masonry, ends, [footing_m, 0.0]);
            for jamb_m in [[0.0, span_m[0]], [span_m[1], side.length_m()]] {
                self.wall(self.masonry, jamb_m.map(|along_m| side.at(along_m)), [0.0, passage.ceiling_m]);
            }
        }
        self.ceiling(self.masonry, &[passage.shape()], passage.ceiling_m);
        let [mouth, exit] = passage.line();
        self.magnet("ceiling", mouth.midpoint(exit), passage.ceiling_m, (mouth - exit).normalize_or_zero());
    }

    /// Without the dark box, one would see through a window, and out through the culled backs of the other walls.
    pub(super) fn line(&mut self) {
        let building = self.building;
        let lining = self.site.catalogue.built_in.lining;
        let inset_m = -building.style.lining_m.max(building.back.lining_m);
        let mut foot_m = 0.0;
        if building.lot.is_raised() {
            let overhang =
                plane::opened(&plane::difference(building.lot.shapes(), &building.below), 5.0 * PARTY_INSET_M);
            self.walls(self.masonry, &plane::offset(&overhang, -PARTY_INSET_M), [-SLAB_M, 0.0]);
            self.ceiling(self.masonry, &plane::offset(&overhang, -PARTY_INSET_M), -SLAB_M);
        } else {
            foot_m = self.footing_m(plane::shape_edges(building.lot.shapes()));
        }
        if let Some(passage) = &building.passage {
            self.passage(passage);
            let ground_floor_m = building.floors.rows[0].height_m;
            let rooms = plane::difference(building.lot.shapes(), &plane::offset(&[passage.shape()], PARTY_INSET_M));
            self.walls(lining, &plane::offset(&rooms, inset_m), [foot_m, ground_floor_m]);
            foot_m = ground_floor_m;
        }
        self.walls(lining, &plane::offset(building.lot.shapes(), inset_m), [foot_m, building.height_m()]);
    }
}
