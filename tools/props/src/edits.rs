//! Props that an artist has placed or removed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bakehouse_city::edits::{Anchor, DEFAULT_NUDGE_M, Entries, in_range};
use bakehouse_city::is_same_name;
use bakehouse_files::{Inputs, TomlFile, text};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use crate::rules::Rules;

const DEFAULT_REMOVAL_RADIUS_M: f64 = 1.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PropEntry {
    id: String,
    rule: String,
    at: Anchor,
    turn: Option<f64>,
    model: Option<String>,
    group: Option<String>,
    nudge: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RemovalEntry {
    id: Option<String>,
    at: Option<Anchor>,
    radius: Option<f64>,
    rule: Option<String>,
}

pub struct HandProp {
    pub id: String,
    /// The file and line.
    pub source: String,
    pub rule: usize,
    pub variant: usize,
    pub at: Anchor,
    /// About +Y, in radians.
    pub turn: Option<f64>,
    pub group: Option<String>,
    pub nudge_m: f64,
}

pub struct Removal {
    pub source: String,
    pub id: Option<String>,
    pub at: Option<Anchor>,
    pub radius_m: f64,
    pub rule: Option<usize>,
}

/// The `[[prop]]` and `[[remove]]` entries of an edits file.
#[derive(Default)]
pub struct Edits {
    pub(crate) props: Vec<HandProp>,
    pub(crate) removals: Vec<Removal>,
}

fn read_prop(entry: PropEntry, source: String, rules: &Rules) -> Result<HandProp> {
    let rule = rules.find(&entry.rule)?;
    let models = || rules.list[rule].variants.iter().map(|variant| variant.name.as_str());
    let find = |name: &String| {
        models().position(|own| is_same_name(own, name)).with_context(|| text::unknown("model", name, models()))
    };
    Ok(HandProp {
        variant: entry.model.as_ref().map_or(Ok(0), find)?,
        turn: in_range("turn", entry.turn, -360.0..=360.0)?.map(f64::to_radians),
        nudge_m: in_range("nudge", entry.nudge, 0.0..=100.0)?.unwrap_or(DEFAULT_NUDGE_M),
        id: entry.id,
        source,
        rule,
        at: entry.at,
        group: entry.group,
    })
}

fn read_removal(entry: RemovalEntry, source: String, rules: &Rules) -> Result<Removal> {
    ensure!(entry.id.is_some() != entry.at.is_some(), "give either the `id` of a prop, or an `at`");
    ensure!(entry.at.is_some() || entry.radius.is_none(), "`radius` needs an `at`");
    Ok(Removal {
        source,
        id: entry.id,
        at: entry.at,
        radius_m: in_range("radius", entry.radius, 0.0..=1000.0)?.unwrap_or(DEFAULT_REMOVAL_RADIUS_M),
        rule: entry.rule.map(|name| rules.find(&name)).transpose()?,
    })
}

impl Edits {
    /// Reads a file, whose edits name these rules.
    pub fn read(path: &Path, rules: &Rules, inputs: &Inputs) -> Result<Self> {
        let file = TomlFile::read(path, inputs)?;
        let Entries { prop, remove, .. } =
            file.parse::<Entries<IgnoredAny, Vec<Spanned<PropEntry>>, Vec<Spanned<RemovalEntry>>>>()?;
        let mut edits = Self::default();
        let mut sources = foldhash::HashMap::default();
        for spanned in prop {
            let source = file.place(spanned.span());
            let place = format!("{source}: prop `{}`", spanned.get_ref().id);
            if let Some(other) = sources.insert(spanned.get_ref().id.clone(), source.clone()) {
                anyhow::bail!("{place}: {other} has this id too");
            }
            edits.props.push(read_prop(spanned.into_inner(), source, rules).context(place)?);
        }
        for spanned in remove {
            let source = file.place(spanned.span());
            edits.removals.push(read_removal(spanned.into_inner(), source.clone(), rules).context(source)?);
        }
        Ok(edits)
    }
}
