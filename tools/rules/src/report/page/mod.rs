//! The report as one HTML file, whose script draws only the rows that are shown.

mod previews;

use std::path::Path;

use bakehouse_page::Page;
use serde::Serialize;
use serde_json::{Map, Value};

use self::previews::Preview;
use super::{Finding, JobReport, OutputReport, Report};
use crate::execute::attachments::Attachment;
use crate::schedule::outcomes::Outcome;

/// A longer list in a baker's report is cut short.
const MAX_ROWS: usize = 100;
const PAGE: Page = Page {
    title: "Bake report",
    body: include_str!("report.html"),
    style: include_str!("report.css"),
    modules: &[include_str!("labels.js"), include_str!("details.js"), include_str!("report.js")],
    shows_files: true,
};
/// A file that holds this is an earlier report, and may be replaced.
pub const TITLE: &str = "<title>Bake report</title>";

#[derive(Serialize)]
struct PageData<'a> {
    summary: &'a str,
    warnings: &'a [String],
    budgets: &'a [Finding],
    assets: Vec<Asset<'a>>,
}

#[derive(Serialize)]
struct Asset<'a> {
    name: &'a str,
    rule: &'a str,
    outcome: Outcome,
    error: Option<&'a str>,
    seconds: Option<f32>,
    outputs: &'a [OutputReport<'a>],
    log: &'a str,
    warnings: &'a [&'a str],
    figures: Map<String, Value>,
    budgets: &'a [Finding],
    preview: Option<Preview>,
    /// Whether its baker would have drawn one.
    lacks_preview: bool,
}

/// `path` is where the page will be.
pub fn render(report: &Report, path: &Path) -> String {
    let previews = previews::gather(&report.jobs, path);
    let assets = report.jobs.iter().zip(previews).map(|(job, preview)| Asset::new(job, preview)).collect();
    PAGE.render(&PageData { summary: &report.summary, warnings: &report.warnings, budgets: &report.budgets, assets })
}

impl<'a> Asset<'a> {
    fn new(job: &'a JobReport, preview: Option<Preview>) -> Self {
        Self {
            name: job.name,
            rule: job.rule,
            outcome: job.outcome,
            error: job.error.as_deref(),
            seconds: job.seconds,
            outputs: &job.outputs,
            log: job.log,
            warnings: &job.warnings,
            figures: job.figures.iter().map(|(name, value)| (name.clone(), shortened(value))).collect(),
            budgets: &job.budgets,
            lacks_preview: preview.is_none()
                && job.seconds.is_some()
                && Attachment::Preview.state_path(job.job).is_some(),
            preview,
        }
    }
}

/// A list that is cut ends in a text that says by how much.
fn shortened(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let rest = (items.len() > MAX_ROWS).then(|| format!("and {} more", items.len() - MAX_ROWS).into());
            items.iter().take(MAX_ROWS).map(shortened).chain(rest).collect()
        }
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), shortened(value))).collect(),
        other => other.clone(),
    }
}
