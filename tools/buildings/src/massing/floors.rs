//! Divides a building's height into floors.

use crate::kit::{Floor, MAX_STRETCH, Module, Role, Style};
use crate::lots::Lot;
use crate::site::Site;

/// A lower band is left out, and the building is so much lower.
const MIN_BAND_M: f64 = 0.002;

/// One floor of a building's walls.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub floor: Floor,
    /// Above the building's base.
    pub foot_m: f64,
    pub height_m: f64,
}

pub struct Floors<'a> {
    pub rows: Vec<Row>,
    /// Plain wall above the top floor, where floors alone cannot make a given height.
    pub band_m: f64,
    pub cornice: Option<&'a Module>,
}

fn rows(style: &Style, count: usize, is_raised: bool, stretch: f64) -> Vec<Row> {
    let mut foot_m = 0.0;
    let row = |number: usize| {
        let floor = match number {
            0 if !is_raised => Floor::Ground,
            _ if number + 1 == count => Floor::Top,
            _ => Floor::Upper,
        };
        let row = Row { floor, foot_m, height_m: style.height_m(floor) * stretch };
        foot_m += row.height_m;
        row
    };
    (0..count).map(row).collect()
}

fn top_m(rows: &[Row]) -> f64 {
    rows.last().map_or(0.0, |row| row.foot_m + row.height_m)
}

impl<'a> Floors<'a> {
    pub fn of(site: &Site, lot: &Lot, style: &'a Style) -> Self {
        let cornice =
            site.random(&lot.id, "cornice").choose(style.with_role(Role::Cornice), |it| (&it.name, it.weight));
        let volume = lot.volume.unwrap_or_default();
        let [least, most] = site.zoning(lot.centre()).floors;
        let count = lot.choices.floors.or(volume.floors);
        let Some(height_m) = volume.height_m.filter(|_| lot.choices.floors.is_none()) else {
            let count = count.map_or_else(
                || least as usize + site.random(&lot.id, "floors").index((most - least + 1) as usize),
                |it| it as usize,
            );
            return Self { rows: rows(style, count, lot.is_raised(), 1.0), band_m: 0.0, cornice };
        };

        let natural_m = |count: usize| top_m(&rows(style, count, lot.is_raised(), 1.0));
        let cornice = cornice.filter(|cornice| height_m - cornice.cell_m.y >= natural_m(1) / MAX_STRETCH);
        let walls_m = height_m - cornice.map_or(0.0, |cornice| cornice.cell_m.y);
        let guess = (walls_m / style.height_m(Floor::Upper)) as usize;
        let fitting = (1..=guess + guess / 8 + 2).rev().filter(|&count| natural_m(count) / MAX_STRETCH <= walls_m);
        // Of those that reach the height, the least stretched; else the tallest that falls short.
        let cost = |count: usize| {
            libm::log(walls_m / natural_m(count)).abs()
                + if walls_m > natural_m(count) * MAX_STRETCH { 1.0 } else { 0.0 }
        };
        let count = fitting.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(usize::from(!lot.is_raised()));
        let stretch = (walls_m / natural_m(count.max(1))).clamp(1.0 / MAX_STRETCH, MAX_STRETCH);
        let rows = rows(style, count, lot.is_raised(), stretch);
        let band_m = Some(walls_m - top_m(&rows)).filter(|&band_m| band_m >= MIN_BAND_M).unwrap_or(0.0);
        Self { rows, band_m, cornice }
    }

    /// Where its highest floor ends.
    pub fn rows_m(&self) -> f64 {
        top_m(&self.rows)
    }

    pub fn height_m(&self) -> f64 {
        self.rows_m() + self.band_m + self.cornice.map_or(0.0, |cornice| cornice.cell_m.y)
    }
}
