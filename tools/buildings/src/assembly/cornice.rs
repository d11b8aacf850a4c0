//! The row of trim between the top floor and the eaves, mitred at its corners.

use bakehouse_city::plane;
use glam::{DMat4, DVec2, Vec3};

use super::Builder;
use super::walls::{BACKING_M, moved_in};
use crate::kit::{Exposure, Module};
use crate::massing::Side;

/// A smaller turn, in radians, leaves no notch that shows. A larger one is mitred only so far.
const MIN_MITRE_TURN: f64 = 0.03;
const MAX_MITRE_TURN: f64 = 2.4;

impl<'a> Builder<'a, '_> {
    /// The wedge of a cornice between the end of a side, 0 or 1, and the plane that halves the corner there.
    fn mitre(&mut self, cornice: &Module, side: &Side, end: usize, turn: f64, foot_m: f64) {
        let sign = [-1.0, 1.0][end];
        let slope = libm::tan(turn.min(MAX_MITRE_TURN) / 2.0) as f32;
        let stretch = (cornice.projection_m * f64::from(slope) / cornice.cell_m.x).max(1.0);
        let beyond = DMat4::from_scale(glam::DVec3::new(stretch, 1.0, 1.0))
            * DMat4::from_translation(glam::DVec3::X * sign * cornice.cell_m.x / 2.0);
        let wedge =
            cornice.prefab.transformed(beyond).clipped(|point: Vec3| point.z * slope - point.x * sign as f32 - 1e-4);
        let to_building = self.transform(side.ends[end], foot_m, side.direction(), DVec2::ONE).matrix();
        wedge.drawn().for_each(|primitive| self.shell.add(primitive.transformed(to_building)));
    }

    pub(super) fn cornice(&mut self) {
        let building = self.building;
        let Some(cornice) = building.floors.cornice else { return };
        let heights_m = [building.height_m() - cornice.cell_m.y, building.height_m()];
        let is_clad = self.clad_sides(heights_m);
        let has_cornice =
            |side: usize| is_clad[side] && cornice.faces(building.sides[side].exposure.unwrap_or(Exposure::Back));
        for (number, side) in building.sides.iter().enumerate() {
            if !has_cornice(number) {
                if is_clad[number] {
                    self.wall(self.masonry, side.ends, heights_m)
                } else {
                    self.party_wall(side, heights_m)
                }
                continue;
            }
            let turns = [[side.previous, number], [number, side.next]].map(|pair| {
                let [before, after] = pair.map(|side| building.sides[side].direction());
                pair.into_iter().all(has_cornice).then(|| plane::turn(before, after))
            });
            // In an inner corner, one run stops at the other's edge.
            let short_m =
                turns[1].filter(|&turn| turn < 0.0).map_or(0.0, |turn| cornice.projection_m * libm::sin(-turn));
            self.repeat(cornice, [side.ends[0], side.at((side.length_m() - short_m).max(0.0))], |_, _| heights_m);
            self.wall(self.masonry, moved_in(side.ends, BACKING_M), heights_m);
            for (end, turn) in turns.into_iter().enumerate() {
                if let Some(turn) = turn.filter(|&turn| turn > MIN_MITRE_TURN) {
                    self.mitre(cornice, side, end, turn, heights_m[0]);
                }
            }
        }
    }
}
