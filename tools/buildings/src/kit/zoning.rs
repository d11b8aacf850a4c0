//! What is built in a district.

use anyhow::{Result, ensure};
use bakehouse_city::MAX_FLOORS;
use bakehouse_city::edits::in_range;

use super::Catalogue;
use super::file::DistrictEntry;

/// Shares are of its lots, but `overpasses` is of its alleys.
#[derive(Clone, Debug)]
pub struct Zoning {
    /// Numbers of styles.
    pub styles: Vec<usize>,
    /// The least and the most, as are the next two.
    pub floors: [u32; 2],
    pub lot_width_m: [f64; 2],
    pub lot_depth_m: [f64; 2],
    pub garden_depth_m: f64,
    pub gardens: f64,
    pub alleys: f64,
    pub overpasses: f64,
    pub passages: f64,
    pub shops: f64,
}

impl Default for Zoning {
    fn default() -> Self {
        Self {
            styles: Vec::new(),
            floors: [2, 4],
            lot_width_m: [6.0, 13.0],
            lot_depth_m: [9.0, 14.0],
            garden_depth_m: 3.0,
            gardens: 0.0,
            alleys: 0.0,
            overpasses: 0.4,
            passages: 0.0,
            shops: 0.3,
        }
    }
}

fn span<T: Copy + PartialOrd + std::fmt::Display>(
    key: &str,
    value: Option<[T; 2]>,
    [low, high]: [T; 2],
) -> Result<Option<[T; 2]>> {
    if let Some([least, most]) = value {
        in_range(key, Some(least), low..=high)?;
        in_range(key, Some(most), low..=high)?;
        ensure!(least <= most, "`{key}` is the least and then the most; write [{most}, {least}]");
    }
    Ok(value)
}

impl Zoning {
    /// With what an entry changes.
    pub fn changed(&self, entry: &DistrictEntry, catalogue: &Catalogue) -> Result<Self> {
        let share = |key, value, old| in_range(key, value, 0.0..=1.0).map(|value| value.unwrap_or(old));
        let styles = match &entry.styles {
            Some(names) => names.iter().map(|name| catalogue.find_style(name)).collect::<Result<_>>()?,
            None => self.styles.clone(),
        };
        ensure!(!styles.is_empty(), "`styles` is empty; name one at least");
        Ok(Self {
            styles,
            floors: span("floors", entry.floors, [1, MAX_FLOORS])?.unwrap_or(self.floors),
            lot_width_m: span("lot-width", entry.lot_width, [4.0, 200.0])?.unwrap_or(self.lot_width_m),
            lot_depth_m: span("lot-depth", entry.lot_depth, [4.0, 200.0])?.unwrap_or(self.lot_depth_m),
            garden_depth_m: in_range("garden-depth", entry.garden_depth, 1.0..=20.0)?.unwrap_or(self.garden_depth_m),
            gardens: share("gardens", entry.gardens, self.gardens)?,
            alleys: share("alleys", entry.alleys, self.alleys)?,
            overpasses: share("overpasses", entry.overpasses, self.overpasses)?,
            passages: share("passages", entry.passages, self.passages)?,
            shops: share("shops", entry.shops, self.shops)?,
        })
    }
}
