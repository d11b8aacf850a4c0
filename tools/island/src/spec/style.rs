//! The tables that give an island its look, and presets of them. docs/bake-island.md explains each key.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_files::{Inputs, TomlFile, text};
use glam::Vec2;
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::values::{Between, Colour, Count, Share};
use crate::shape::LSystem;

const PRESETS: [(&str, &str); 2] =
    [("roots", include_str!("../../presets/roots.toml")), ("canyon", include_str!("../../presets/canyon.toml"))];
const DEFAULT_PRESET: &str = "roots";
const MAX_BLENDED_PRESETS: usize = 4;
const LSYSTEM_TABLE: &str = "lsystem";
const TABLES: [&str; 6] = [LSYSTEM_TABLE, "top", "spires", "strands", "flow", "colors"];

/// A preset with its changes. A preset's own file is read as this too, to check what it states.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    preset: Option<Spanned<String>>,
    pub lsystem: LSystem,
    pub top: Top,
    pub spires: Spires,
    pub strands: Strands,
    pub flow: Flow,
    pub colors: Colours,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Top {
    pub spread: Between<50, 1000>,
    pub ragged: Share,
    pub turf: Between<0, 200>,
    pub sand: Share,
    pub cracks: Count<0, 16>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spires {
    pub count: Count<1, 32>,
    pub taper: Between<300, 4000>,
    pub core: Share,
    pub lean: [Between<-1000, 1000>; 2],
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Strands {
    pub count: Count<0, 1000>,
    pub thickness: Between<5, 200>,
    pub length: Between<100, 1000>,
    pub taper: Share,
    pub facets: Count<0, 12>,
    pub merge: Share,
    pub loose: Share,
    pub crease_angle: Between<0, 180_000>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Flow {
    pub gather: Share,
    pub twist: Between<-3000, 3000>,
    pub curl: Between<0, 2000>,
    pub curl_size: Between<50, 4000>,
    pub steps: Share,
    pub strata: Count<1, 48>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Colours {
    pub grass: Colour,
    pub sand: Colour,
    pub rock: Palette,
    /// Without any, strands have the colours of the rock's strata.
    pub strands: Vec<Colour>,
}

impl Strands {
    /// Whether they are roots, and not prisms of rock.
    pub fn is_round(&self) -> bool {
        self.facets.0 == 0
    }
}

/// At least one colour.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<Colour>")]
pub struct Palette(pub Vec<Colour>);

impl TryFrom<Vec<Colour>> for Palette {
    type Error = &'static str;

    fn try_from(colours: Vec<Colour>) -> Result<Self, Self::Error> {
        if colours.is_empty() { Err("expected at least one colour") } else { Ok(Self(colours)) }
    }
}

/// The value of an island's `preset`.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a preset's name, or shares such as { roots = 0.3, \"ours.toml\" = 0.7 }")]
pub enum Choice {
    One(String),
    Shares(BTreeMap<String, Between<0, 100_000>>),
}

/// Styles, with shares that sum to one.
#[derive(Clone, Debug)]
pub struct Blend(pub Vec<(Style, f32)>);

impl Blend {
    /// The chosen presets, each changed by the tables of the island's own file.
    pub fn read(choice: Option<&Spanned<Choice>>, file: &TomlFile, inputs: &Inputs) -> Result<Self> {
        let span = choice.map_or(0..0, Spanned::span);
        let shares: Vec<(&str, f32)> = match choice.map(Spanned::get_ref) {
            None => vec![(DEFAULT_PRESET, 1.0)],
            Some(Choice::One(name)) => vec![(name, 1.0)],
            Some(Choice::Shares(shares)) => shares.iter().map(|(name, share)| (name.as_str(), share.0)).collect(),
        };
        let total: f32 = shares.iter().map(|(_, share)| share).sum();
        if total == 0.0 || shares.len() > MAX_BLENDED_PRESETS {
            bail!(file.error_at(span, format!("give 1 to {MAX_BLENDED_PRESETS} presets a share above 0")));
        }
        let mut styles = Vec::new();
        for (name, share) in shares {
            let mut tables = if name.to_lowercase().ends_with(".toml") {
                read_preset(&TomlFile::read(&file.locate(name, inputs), inputs)?)?
            } else {
                built_in(name).map_err(|error| file.error_at(span.clone(), error))?
            };
            overlay(&mut tables, file.parse()?);
            styles.push((Value::Table(tables).try_into()?, share / total));
        }
        styles.retain(|(_, share)| *share > 0.0);
        Ok(Self(styles))
    }

    /// How far spires move along X and Z for each metre down.
    pub fn lean(&self) -> Vec2 {
        self.mean(|style| Vec2::from(style.spires.lean.map(|slope| slope.0)))
    }

    /// A value of the styles, weighted by their shares.
    pub fn mean<T: std::iter::Sum + std::ops::Mul<f32, Output = T>>(&self, value: impl Fn(&Style) -> T) -> T {
        self.0.iter().map(|(style, share)| value(style) * *share).sum()
    }
}

fn built_in(name: &str) -> Result<Table> {
    match PRESETS.iter().find(|(known, _)| *known == name) {
        Some((_, tables)) => Ok(tables.parse()?),
        None => bail!(text::unknown("preset", name, PRESETS.map(|(known, _)| known))),
    }
}

/// A user's preset, over the built-in one that it starts from.
fn read_preset(file: &TomlFile) -> Result<Table> {
    let mut tables = match file.parse::<Style>()?.preset {
        Some(base) => built_in(base.get_ref()).map_err(|error| file.error_at(base.span(), error))?,
        None => built_in(DEFAULT_PRESET)?,
    };
    overlay(&mut tables, file.parse()?);
    Ok(tables)
}

/// An L-system is replaced whole, since its rules mean nothing to another axiom. Other tables change key by key.
fn overlay(tables: &mut Table, changes: Table) {
    for (name, change) in changes.into_iter().filter(|(name, _)| TABLES.contains(&name.as_str())) {
        match (tables.get_mut(&name), change) {
            (Some(Value::Table(table)), Value::Table(keys)) if name != LSYSTEM_TABLE => table.extend(keys),
            (_, change) => drop(tables.insert(name, change)),
        }
    }
}
