//! The few modules that one row of one building uses. They share a material, so that a house is not a patchwork.

use crate::kit::{Columns, Exposure, Floor, Module, Role, Style};
use crate::massing::{Building, Row};
use crate::site::Site;

/// Panels whose widths differ by less can stand in for each other.
const SAME_WIDTH_M: f64 = 0.002;

/// Which bays have the second kind of wall. Each is the same from either end, where the count allows.
#[derive(Clone, Copy)]
enum Rhythm {
    None,
    Alternate,
    Ends,
    Middle,
}

pub struct Palette<'a> {
    pub main: &'a Module,
    accent: Option<&'a Module>,
    rhythm: Rhythm,
    pub other_widths: Vec<&'a Module>,
    pub door: Option<&'a Module>,
    pub column: Option<&'a Module>,
    pub columns: Columns,
}

/// Those that pass a test, or all if none does.
pub fn preferring(mut modules: Vec<&Module>, is_preferred: impl Fn(&Module) -> bool) -> Vec<&Module> {
    if modules.iter().any(|module| is_preferred(module)) {
        modules.retain(|module| is_preferred(module));
    }
    modules
}

impl<'a> Palette<'a> {
    /// `None` if no wall suits the row, as for a basement or an interior that the kit has nothing for.
    pub fn new(site: &Site, building: &Building<'a>, row: &Row, exposure: Exposure) -> Option<Self> {
        let sources = match exposure {
            Exposure::Back => {
                vec![(building.back, exposure), (building.style, exposure), (building.style, Exposure::Front)]
            }
            _ => vec![(building.style, exposure)],
        };
        sources.into_iter().find_map(|(style, exposure)| Self::of_style(site, building, style, row, exposure))
    }

    fn of_style(site: &Site, building: &Building<'a>, style: &'a Style, row: &Row, exposure: Exposure) -> Option<Self> {
        let material = building.main_wall(site, style).swatch.material;
        let matching = |role| {
            preferring(style.fitting(role, row.floor, exposure, row.height_m), |it| it.swatch.material == material)
        };
        let purpose = |what: &str| format!("{what} {exposure:?} {}", row.floor == Floor::Ground);
        let choose = |what: &str, modules: Vec<&'a Module>| {
            site.random(&building.lot.id, &purpose(what)).choose(modules, |module| (&module.name, module.weight))
        };

        let walls = matching(Role::Wall);
        let is_shop = building.is_shop && row.floor == Floor::Ground && exposure == Exposure::Front;
        let shop = choose("shop", matching(Role::Shop)).filter(|_| is_shop);
        let main = shop.or_else(|| choose("wall", preferring(walls.clone(), |wall| wall.has_opening)))?;
        let (same_width, mut other_widths): (Vec<&Module>, Vec<&Module>) =
            walls.into_iter().partition(|wall| (wall.cell_m.x - main.cell_m.x).abs() < SAME_WIDTH_M);
        other_widths.sort_by(|a, b| a.cell_m.x.total_cmp(&b.cell_m.x).then(b.has_opening.cmp(&a.has_opening)));
        other_widths.dedup_by(|a, b| (a.cell_m.x - b.cell_m.x).abs() < SAME_WIDTH_M);
        let accents = same_width.into_iter().filter(|wall| wall.name != main.name && shop.is_none());

        let rhythms = [Rhythm::None, Rhythm::Alternate, Rhythm::Ends, Rhythm::Middle];
        let column = choose("column", matching(Role::Column));
        Some(Self {
            main,
            accent: choose("accent", accents.collect()),
            rhythm: rhythms[site.random(&building.lot.id, "rhythm").index(rhythms.len())],
            other_widths,
            door: choose("door", matching(Role::Door)),
            column,
            columns: if column.is_some() && exposure == Exposure::Front { style.traits.columns } else { Columns::Fill },
        })
    }

    /// The panel for one of so many bays.
    pub fn patterned(&self, panel: &'a Module, number: usize, count: usize) -> &'a Module {
        let from_end = number.min(count - 1 - number);
        let is_accented = match self.rhythm {
            Rhythm::None => false,
            Rhythm::Alternate => from_end % 2 == 1,
            Rhythm::Ends => from_end == 0 && count > 3,
            Rhythm::Middle => from_end == (count - 1) / 2 && count > 2 && count != 4,
        };
        self.accent.filter(|_| is_accented && panel.name == self.main.name).unwrap_or(panel)
    }
}
