//! The height of the land.

use glam::DVec2;
use serde::{Deserialize, Serialize};

const CENTIMETRES_PER_M: f64 = 100.0;

/// Heights at the corners of square cells. Beyond its edges they go on level.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct HeightGrid {
    /// East and north of the first height.
    pub origin: [f64; 2],
    /// The side of a cell.
    #[serde(rename = "spacing")]
    pub spacing_m: f64,
    /// The heights in a row.
    pub columns: usize,
    /// Row by row, from the south-west.
    pub centimetres: Vec<i32>,
}

impl HeightGrid {
    /// A height as it is stored.
    pub fn quantize(height_m: f64) -> i32 {
        (height_m * CENTIMETRES_PER_M).round() as i32
    }

    /// Whether it has whole rows, and at least one cell.
    pub(crate) fn is_sound(&self) -> bool {
        let count = self.centimetres.len();
        self.spacing_m > 0.0 && self.columns >= 2 && count.is_multiple_of(self.columns) && count / self.columns >= 2
    }

    /// The height at a place, blended bilinearly.
    pub fn at(&self, place: DVec2) -> f64 {
        let last = DVec2::new(self.columns as f64, (self.centimetres.len() / self.columns) as f64) - 1.0;
        let position = ((place - DVec2::from(self.origin)) / self.spacing_m).clamp(DVec2::ZERO, last);
        let cell = position.floor().min(last - 1.0);
        let share = position - cell;
        let along = |row: usize| {
            let first = row * self.columns + cell.x as usize;
            let [west, east] = [first, first + 1].map(|index| f64::from(self.centimetres[index]));
            west + (east - west) * share.x
        };
        let south = along(cell.y as usize);
        (south + (along(cell.y as usize + 1) - south) * share.y) / CENTIMETRES_PER_M
    }
}
