//! The report as one HTML file. It has no script, and loads nothing.

use bakehouse_files::text::{self, printable};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::{Map, Value};

use super::{Finding, JobReport, Report, Severity, has_current_attachments};
use crate::execute::attachments::Attachment;
use crate::schedule::outcomes::Outcome;

/// Of all previews together, so that a browser can still open the page.
const MAX_PREVIEW_BYTES: usize = 48 << 20;
/// An output that is itself a PNG serves as its preview if it is smaller than this.
const MAX_OWN_PICTURE_BYTES: u64 = 1 << 20;
/// So many assets start unfolded.
const OPEN_ASSETS: usize = 40;
/// A longer list in a baker's report is cut short.
const MAX_ROWS: usize = 100;
const SECURITY_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
/// A file that holds this is an earlier report, and may be replaced.
pub const TITLE: &str = "<title>Bake report</title>";

pub fn render(report: &Report) -> String {
    let count = |severity| report.jobs.iter().filter(|asset| asset.severity() == severity).count();
    let over = count(Severity::OverBudget);
    let warned = count(Severity::Warning);
    let mut spare_bytes = MAX_PREVIEW_BYTES;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            meta http-equiv="Content-Security-Policy" content=(SECURITY_POLICY);
            style { (PreEscaped(include_str!("page.css"))) }
            (PreEscaped(TITLE))
            h1 { "Bake report" }
            p.summary { (printable(&report.summary)) ". " (over) " over budget, " (warned) " with warnings." }
            @for warning in &report.warnings { (render_line(Severity::Warning, warning)) }
            (render_findings(&report.budgets))
            @for (index, asset) in report.jobs.iter().enumerate() {
                "\n" (render_card(asset, index < OPEN_ASSETS, &mut spare_bytes))
            }
        }
    };
    page.into_string() + "\n"
}

fn css_class(severity: Severity) -> &'static str {
    match severity {
        Severity::Failed => "failed",
        Severity::OverBudget => "over",
        Severity::Warning => "warning",
        Severity::None => "fine",
    }
}

fn render_line(severity: Severity, text: &str) -> Markup {
    html! { p.line.(css_class(severity)) { (printable(text)) } }
}

fn render_findings(findings: &[Finding]) -> Markup {
    html! { @for finding in findings { (render_line(finding.severity(), &finding.message)) } }
}

fn render_card(asset: &JobReport, is_open: bool, spare_bytes: &mut usize) -> Markup {
    let state = match (asset.severity(), asset.outcome) {
        (_, Outcome::Failed) => "failed",
        (Severity::OverBudget, _) => "over budget",
        (_, Outcome::NotStarted) => "not started",
        (_, Outcome::Baked) => "baked",
        (_, Outcome::Fetched) => "from the cache",
        (_, Outcome::UpToDate) => "up to date",
    };
    let bytes = asset.outputs.iter().map(|output| output.bytes).sum();
    html! {
        details.asset.(css_class(asset.severity())) open[is_open] {
            summary {
                b { (state) }
                span.name { (printable(asset.name)) }
                span { (printable(asset.rule)) }
                span { @if asset.seconds.is_some() { (text::byte_size(bytes)) } }
                span { @if let Some(seconds) = asset.seconds { (format!("{seconds:.2} s")) } }
            }
            div.body { div { (render_facts(asset)) } (render_preview(asset, spare_bytes)) }
        }
    }
}

fn render_facts(asset: &JobReport) -> Markup {
    html! {
        @if let Some(error) = &asset.error { pre { (printable(error)) } }
        @for warning in &asset.warnings { (render_line(Severity::Warning, warning)) }
        (render_findings(&asset.budgets))
        table {
            @for output in &asset.outputs {
                tr { th { (printable(output.path)) } td { (text::byte_size(output.bytes)) } }
            }
            (render_field_rows(&asset.figures))
        }
        @if !asset.log.is_empty() { details { summary { "log" } pre { (printable(asset.log)) } } }
    }
}

/// Takes the preview's size from `spare_bytes`.
fn render_preview(asset: &JobReport, spare_bytes: &mut usize) -> Markup {
    let read_own_picture = || {
        let mut pictures = asset.outputs.iter().filter(|output| output.path.to_lowercase().ends_with(".png"));
        std::fs::read(pictures.find(|picture| picture.bytes < MAX_OWN_PICTURE_BYTES)?.path).ok()
    };
    let preview =
        has_current_attachments(asset.job, asset.outcome).then(|| Attachment::Preview.read(asset.job)).flatten();
    match preview.or_else(read_own_picture).filter(|png| png.starts_with(b"\x89PNG")) {
        Some(png) if png.len() <= *spare_bytes => {
            *spare_bytes -= png.len();
            html! { img alt="Preview" tabindex="0" src={ "data:image/png;base64," (STANDARD.encode(png)) }; }
        }
        Some(_) => html! { p.aside { "The page has no room for more previews." } },
        None if asset.seconds.is_some() && Attachment::Preview.state_path(asset.job).is_some() => {
            html! { p.aside { "No preview: it was baked without --html." } }
        }
        None => html! {},
    }
}

fn render_field_rows(fields: &Map<String, Value>) -> Markup {
    html! { @for (name, value) in fields { tr { th { (printable(name)) } td { (render_figure(value)) } } } }
}

/// One value of a baker's report. Fractions are rounded to four significant digits.
fn render_figure(value: &Value) -> Markup {
    match value {
        Value::Null => html! {},
        Value::String(text) => html! { (printable(text)) },
        Value::Number(number) if number.is_f64() => {
            let rounded = number.as_f64().and_then(|number| format!("{number:.3e}").parse::<f64>().ok());
            html! { (rounded.unwrap_or_default().to_string()) }
        }
        Value::Object(fields) => html! {
            details {
                summary { (text::counted(fields.len(), "field", "fields")) }
                table { (render_field_rows(fields)) }
            }
        },
        Value::Array(items) => render_list(items),
        other => html! { (other.to_string()) },
    }
}

/// Objects become a table with the first one's columns, and other values a line.
fn render_list(items: &[Value]) -> Markup {
    let shown = &items[..items.len().min(MAX_ROWS)];
    let is_cut = shown.len() < items.len();
    match items.first().and_then(Value::as_object) {
        Some(only) if items.len() == 1 => html! { table { (render_field_rows(only)) } },
        Some(first) => html! {
            details {
                summary { @if is_cut { "the first " (MAX_ROWS) " of " } (items.len()) " rows" }
                table {
                    tr { @for column in first.keys() { th { (printable(column)) } } }
                    @for item in shown { tr { @for column in first.keys() { td { (render_figure(&item[column])) } } } }
                }
            }
        },
        None => html! {
            @for (index, item) in shown.iter().enumerate() { @if index > 0 { ", " } (render_figure(item)) }
            @if is_cut { ", ..." }
        },
    }
}
