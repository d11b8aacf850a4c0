//! The styles that an artist has chosen for streets.

use std::path::Path;

use anyhow::Result;
use bakehouse_city::edits::Entries;
use bakehouse_city::{Layout, Problem};
use bakehouse_files::{Inputs, TomlFile, text};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use crate::Styles;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StreetEntry {
    id: String,
    style: String,
}

/// Gives the layout's roads the style of each `[[street]]` in a file. One whose street is gone is flagged.
pub fn apply_edits(path: &Path, layout: &mut Layout, styles: &Styles, inputs: &Inputs) -> Result<Vec<Problem>> {
    let file = TomlFile::read(path, inputs)?;
    let mut problems = Vec::new();
    for entry in file.parse::<Entries<IgnoredAny, IgnoredAny, IgnoredAny, Vec<Spanned<StreetEntry>>>>()?.street {
        let StreetEntry { id, style } = entry.get_ref();
        if !styles.names().any(|name| name == style.to_lowercase()) {
            return Err(file.error_at(entry.span(), text::unknown("style", style, styles.names())));
        }
        let mut roads = layout.roads.iter_mut().filter(|road| road.id == *id || road.streets.contains(id)).peekable();
        if roads.peek().is_some() {
            roads.for_each(|road| _ = road.properties.insert("style".to_owned(), style.as_str().into()));
            continue;
        }
        let nearest = text::nearest(id, layout.roads.iter().flat_map(|road| &road.streets).map(String::as_str));
        let hint = nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
        let message = format!("this changes nothing, since no street or road is `{id}`{hint}");
        problems.push(Problem::new(&file.place(entry.span()), layout.bounds().centre(), message));
    }
    Ok(problems)
}
