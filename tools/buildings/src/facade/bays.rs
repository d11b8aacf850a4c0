//! Fills a length of wall exactly. Panels stretch by less than a tenth; columns and slices of plain wall take the rest.

use super::palette::Palette;
use crate::kit::{Columns, MAX_STRETCH, Module, Role};

/// A column may be this many times as wide as it was modelled, or as narrow.
const MAX_COLUMN_STRETCH: f64 = 2.0;
const MIN_GAP_M: f64 = 1e-4;

/// What a way to fill a wall costs, beside the logarithm of its stretch. Set by eye on three kits.
const FILLER_COST_PER_M: f64 = 0.25;
const COLUMN_STRETCH_COST: f64 = 0.04;
const OTHER_COLUMNS_COST: f64 = 0.3;
const OTHER_PANEL_COST: f64 = 0.12;

/// A module in a row.
#[derive(Clone, Copy)]
pub struct Bay<'a> {
    pub module: &'a Module,
    pub from_m: f64,
    pub width_m: f64,
}

impl Bay<'_> {
    pub fn middle_m(&self) -> f64 {
        self.from_m + self.width_m / 2.0
    }
}

/// One way to fill a length.
struct Division<'a> {
    panel: &'a Module,
    count: usize,
    /// One panel of another width.
    odd: Option<&'a Module>,
    columns: Columns,
    stretch: f64,
    /// Of each place where a column may stand.
    gap_m: f64,
    cost: f64,
}

fn misfit(size_m: f64, wanted_m: f64) -> f64 {
    libm::log(wanted_m / size_m).abs()
}

/// The slice that is nearest in size, along X or Y.
pub fn nearest_slice(slices: &[Module], axis: usize, size_m: f64) -> Option<&Module> {
    slices.iter().min_by(|a, b| misfit(a.cell_m[axis], size_m).total_cmp(&misfit(b.cell_m[axis], size_m)))
}

impl<'a> Palette<'a> {
    fn column_for(&self, gap_m: f64) -> Option<&'a Module> {
        self.column.filter(|column| misfit(column.cell_m.x, gap_m) <= libm::log(MAX_COLUMN_STRETCH))
    }

    fn divisions(
        &self,
        length_m: f64,
        door_m: f64,
        panel: &'a Module,
        odd: Option<&'a Module>,
        columns: Columns,
    ) -> impl Iterator<Item = Division<'a>> {
        let column_m = self.column.filter(|_| columns != Columns::Fill).map_or(0.0, |column| column.cell_m.x);
        let fixed_m = door_m + odd.map_or(0.0, |odd| odd.cell_m.x);
        let pitch_m = panel.cell_m.x + if columns == Columns::Bays { column_m } else { 0.0 };
        let guess = ((length_m - fixed_m - 2.0 * column_m) / pitch_m).round().max(0.0) as usize;
        (guess.saturating_sub(1)..=guess + 1).filter_map(move |count| {
            let panels = count + usize::from(door_m > 0.0) + usize::from(odd.is_some());
            let gaps = if panels == 0 {
                1
            } else if columns == Columns::Bays {
                panels + 1
            } else {
                2
            } as f64;
            let natural_m = fixed_m + count as f64 * panel.cell_m.x;
            let stretch = if panels == 0 {
                1.0
            } else {
                ((length_m - gaps * column_m) / natural_m).clamp(1.0 / MAX_STRETCH, MAX_STRETCH)
            };
            let gap_m = (length_m - natural_m * stretch) / gaps;
            let column = self.column_for(gap_m);
            let gap_cost =
                column.map_or(FILLER_COST_PER_M * gap_m * gaps, |it| COLUMN_STRETCH_COST * misfit(it.cell_m.x, gap_m));
            let is_as_styled = columns == self.columns && (columns == Columns::Fill || column.is_some());
            let others = usize::from(panel.name != self.main.name) + usize::from(odd.is_some());
            let cost = misfit(1.0, stretch)
                + gap_cost
                + OTHER_PANEL_COST * others as f64
                + if is_as_styled { 0.0 } else { OTHER_COLUMNS_COST };
            (gap_m > -MIN_GAP_M).then_some(Division { panel, count, odd, columns, stretch, gap_m, cost })
        })
    }

    fn best_division(&self, length_m: f64, door_m: f64) -> Option<Division<'a>> {
        let mut all = Vec::new();
        let arrangements =
            if self.column.is_some() { &[Columns::Fill, Columns::Ends, Columns::Bays][..] } else { &[Columns::Fill] };
        for &panel in [self.main].iter().chain(&self.other_widths) {
            let narrower =
                self.other_widths.iter().filter(|other| other.cell_m.x < panel.cell_m.x).map(|&other| Some(other));
            for odd in [None].into_iter().chain(narrower) {
                all.extend(
                    arrangements.iter().flat_map(|&columns| self.divisions(length_m, door_m, panel, odd, columns)),
                );
            }
        }
        all.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
    }

    /// What stands in a gap, with the width of each.
    fn gap_modules(&self, gap_m: f64) -> Vec<(&'a Module, f64)> {
        if let Some(column) = self.column_for(gap_m) {
            return vec![(column, gap_m)];
        }
        let slice = nearest_slice(&self.main.fillers, 0, gap_m).filter(|_| gap_m > MIN_GAP_M);
        let count = slice.map_or(0.0, |slice| (gap_m / slice.cell_m.x).round().max(1.0));
        slice.map_or(Vec::new(), |slice| vec![(slice, gap_m / count); count as usize])
    }

    /// From one station to another. The door is as near as it can be to a share of the way, if there is room for it.
    pub fn fill(&self, [from_m, to_m]: [f64; 2], door_share: Option<f64>) -> Vec<Bay<'a>> {
        let with_door = self
            .door
            .zip(door_share)
            .and_then(|door| Some((self.best_division(to_m - from_m, door.0.cell_m.x)?, Some(door))));
        let Some((division, door)) = with_door.or_else(|| Some((self.best_division(to_m - from_m, 0.0)?, None))) else {
            return Vec::new();
        };

        let count = division.count + usize::from(door.is_some());
        let mut panels: Vec<&Module> = (0..count).map(|number| self.patterned(division.panel, number, count)).collect();
        if let Some((door, share)) = door {
            panels[((share * count as f64) as usize).min(count - 1)] = door;
        }
        if let Some(odd) = division.odd {
            panels.insert(count.div_ceil(2), odd);
        }

        let gap = self.gap_modules(division.gap_m);
        let mut row = gap.clone();
        for (number, &panel) in panels.iter().enumerate() {
            row.push((panel, panel.cell_m.x * division.stretch));
            if division.columns == Columns::Bays || number + 1 == panels.len() {
                row.extend(&gap);
            }
        }
        let mut next_m = from_m;
        let bay = |(module, width_m): (&'a Module, f64)| {
            next_m += width_m;
            Bay { module, from_m: next_m - width_m, width_m }
        };
        row.into_iter().map(bay).collect()
    }

    /// Whether its door could take the place of a bay.
    pub fn door_for(&self, bay: &Bay) -> Option<&'a Module> {
        self.door.filter(|door| {
            bay.module.role != Role::Door
                && bay.module.role.is_panel()
                && crate::kit::stretches_to(door.cell_m.x, bay.width_m)
        })
    }
}
