//! Places a city's props and encounters by rules, and keeps an artist's own.
//!
//! Each rule [`wants`] props at some places. [`legality`] says which of those the city allows, and [`placing`] shares the
//! room out by priority.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod choices;
mod edits;
mod export;
mod legality;
mod occupancy;
mod placing;
mod preview;
mod report;
mod rules;
mod settings;
mod site;
mod wants;

use anyhow::{Result, bail};
use bakehouse_city::Layout;
use bakehouse_city::edits::Status;
use bakehouse_command::{Baked, Stages};
use bakehouse_files::text;
use serde::Serialize;

pub use crate::edits::Edits;
use crate::placing::Placed;
use crate::report::Report;
pub use crate::rules::Rules;
use crate::rules::Surface;
pub use crate::settings::Settings;
pub use crate::site::Buildings;
use crate::site::Site;

/// Rises whenever the same layout, buildings and rules would give other props.
pub const OUTPUT_VERSION: u32 = 1;

/// A finished bake.
pub struct BakedProps<'a> {
    site: Site<'a>,
    rules: &'a Rules,
    settings: &'a Settings,
    placed: Placed<'a>,
}

impl Rules {
    /// Fails if a rule stands on buildings.
    pub fn check_without_buildings(&self) -> Result<()> {
        match self
            .list
            .iter()
            .find(|rule| matches!(rule.on, Surface::Roof | Surface::Magnet) || rule.wall_height_m.is_some())
        {
            Some(rule) => bail!("{}: rule `{}` puts its props on buildings; give --buildings", rule.source, rule.name),
            None => Ok(()),
        }
    }
}

/// Places every rule's props.
pub fn bake<'a>(
    layout: &'a Layout,
    buildings: &'a Buildings,
    rules: &'a Rules,
    edits: &'a Edits,
    settings: &'a Settings,
    stages: &Stages,
) -> Result<BakedProps<'a>> {
    if !edits.props.is_empty() || !edits.removals.is_empty() {
        layout.expect_fixed_origin()?;
    }
    let site = stages.run("prepare", || Site::new(layout, buildings, settings.seed));
    let placed = placing::place(&site, rules, edits, stages)?;
    Ok(BakedProps { site, rules, settings, placed })
}

impl Baked for BakedProps<'_> {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        report::warnings(self)
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let standing = self.placed.props.iter().filter(|placement| placement.status != Status::Flagged).count();
        let props = text::counted(standing, "prop", "props");
        let rules = text::counted(self.rules.list.len(), "rule", "rules");
        format!("{props} by {rules}{}", bakehouse_city::edits::summary(&self.placed.edits))
    }
}
