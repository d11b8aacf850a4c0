//! The report as one HTML file. It has no script, and loads nothing.

use bakehouse_files::text::{self, markup};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::{Asset, Budget, Concern, Report, has_notes};
use crate::ledger::Outcome;
use crate::notes::Note;

/// Previews stop here, so that a browser can still open the page.
const MOST_PREVIEW_BYTES: usize = 48 << 20;
/// So many assets start unfolded.
const OPEN_ASSETS: usize = 40;
const MOST_ROWS: usize = 100;
const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n",
    "<style>\n",
    include_str!("page.css"),
    "</style>\n"
);
pub const TITLE: &str = "<title>Bake report</title>";

pub fn page(report: &Report) -> String {
    let count = |concern| report.jobs.iter().filter(|asset| asset.concern() == concern).count();
    let (over, warned) = (count(Concern::OverBudget), count(Concern::Warning));
    let mut page = format!(
        "{HEAD}{TITLE}\n<h1>Bake report</h1>\n<p class=\"summary\">{}. {over} over budget, {warned} with warnings.</p>\n",
        markup(&report.summary)
    );
    page.extend(report.warnings.iter().map(|warning| line(Concern::Warning, warning)));
    page.extend(report.budgets.iter().map(budget));
    let mut room = MOST_PREVIEW_BYTES;
    page.extend(report.jobs.iter().enumerate().map(|(at, asset)| card(asset, at < OPEN_ASSETS, &mut room)));
    page + "</html>\n"
}

fn class(concern: Concern) -> &'static str {
    ["failed", "over", "warning", "fine"][concern as usize]
}

fn line(concern: Concern, text: &str) -> String {
    format!("<p class=\"line {}\">{}</p>\n", class(concern), markup(text))
}

fn budget(budget: &Budget) -> String {
    line(budget.concern(), &budget.message)
}

fn card(asset: &Asset, is_open: bool, room: &mut usize) -> String {
    let state = match (asset.concern(), asset.outcome) {
        (_, Outcome::Failed) => "failed",
        (Concern::OverBudget, _) => "over budget",
        (_, Outcome::NotStarted) => "not started",
        (_, Outcome::Baked) => "baked",
        (_, Outcome::Fetched) => "from the cache",
        (_, Outcome::UpToDate) => "up to date",
    };
    let size = asset
        .seconds
        .map(|_| text::byte_size(asset.outputs.iter().map(|output| output.bytes).sum()))
        .unwrap_or_default();
    let time = asset.seconds.map(|seconds| format!("{seconds:.2} s")).unwrap_or_default();
    let mut facts: String = asset.error.iter().map(|error| format!("<pre>{}</pre>\n", markup(error))).collect();
    facts.extend(asset.warnings.iter().map(|warning| line(Concern::Warning, warning)));
    facts.extend(asset.budgets.iter().map(budget));
    let files = asset.outputs.iter().map(|output| (output.path, text::byte_size(output.bytes)));
    facts += &pairs(files.chain(asset.figures.iter().map(|(key, value)| (key.as_str(), figure(value)))));
    if !asset.log.is_empty() {
        facts += &folded("log", &format!("<pre>{}</pre>", markup(asset.log)));
    }
    format!(
        "<details class=\"asset {}\"{}><summary><b>{state}</b><span class=\"name\">{}</span><span>{}</span><span>{size}</span>\
         <span>{time}</span></summary>\n<div class=\"body\"><div>{facts}</div>{}</div></details>\n",
        class(asset.concern()),
        if is_open { " open" } else { "" },
        markup(asset.name),
        markup(asset.rule),
        preview(asset, room),
    )
}

fn preview(asset: &Asset, room: &mut usize) -> String {
    let aside = |words: &str| format!("<p class=\"aside\">{words}</p>");
    let own_picture = || {
        let picture = asset.outputs.iter().find(|it| it.path.to_lowercase().ends_with(".png") && it.bytes < 1 << 20)?;
        std::fs::read(picture.path).ok()
    };
    let note = has_notes(asset.job, asset.outcome).then(|| Note::Preview.read(asset.job)).flatten();
    match note.or_else(own_picture).filter(|png| png.starts_with(b"\x89PNG")) {
        Some(png) if png.len() <= *room => {
            *room -= png.len();
            format!("<img alt=\"Preview\" tabindex=\"0\" src=\"data:image/png;base64,{}\">", STANDARD.encode(png))
        }
        Some(_) => aside("The page has no room for more previews."),
        None if asset.seconds.is_some() && Note::Preview.kept(asset.job).is_some() => {
            aside("No preview: it was baked without --html.")
        }
        None => String::new(),
    }
}

/// Names as text, beside values as HTML.
fn pairs<'a>(pairs: impl Iterator<Item = (&'a str, String)>) -> String {
    let rows: String =
        pairs.map(|(name, value)| format!("<tr><th>{}</th><td>{value}</td></tr>", markup(name))).collect();
    format!("<table>{rows}</table>")
}

fn folded(label: &str, html: &str) -> String {
    format!("<details><summary>{label}</summary>{html}</details>")
}

fn figure(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => markup(text),
        Value::Number(number) if number.is_f64() => {
            let rounded = number.as_f64().and_then(|number| format!("{number:.3e}").parse::<f64>().ok());
            rounded.unwrap_or_default().to_string()
        }
        Value::Object(fields) => folded(
            &text::counted(fields.len(), "field", "fields"),
            &pairs(fields.iter().map(|(key, it)| (key.as_str(), figure(it)))),
        ),
        Value::Array(items) => match items.first().and_then(Value::as_object) {
            Some(only) if items.len() == 1 => pairs(only.iter().map(|(key, value)| (key.as_str(), figure(value)))),
            Some(first) => {
                let heads: String = first.keys().map(|key| format!("<th>{}</th>", markup(key))).collect();
                let cells = |item: &Value| {
                    first.keys().map(|key| format!("<td>{}</td>", figure(&item[key]))).collect::<String>()
                };
                let rows: String =
                    items.iter().take(MOST_ROWS).map(|item| format!("<tr>{}</tr>", cells(item))).collect();
                let shown = if items.len() > MOST_ROWS { format!("the first {MOST_ROWS} of ") } else { String::new() };
                folded(&format!("{shown}{} rows", items.len()), &format!("<table><tr>{heads}</tr>{rows}</table>"))
            }
            None => items
                .iter()
                .take(MOST_ROWS)
                .map(figure)
                .chain((items.len() > MOST_ROWS).then(|| "...".to_owned()))
                .collect::<Vec<_>>()
                .join(", "),
        },
        other => other.to_string(),
    }
}
