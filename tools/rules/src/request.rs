//! What the user asked for.

use std::path::PathBuf;

use crate::CacheSettings;

/// One call of `bake`.
#[derive(Clone)]
pub struct Request {
    /// The rule file.
    pub rule_file: PathBuf,
    /// One of its `[profile.NAME]`.
    pub profile: Option<String>,
    /// Values that replace those of `[variables]`.
    pub variables: Vec<(String, String)>,
    /// Rule names and output paths. None means everything.
    pub targets: Vec<String>,
    /// What to do with them.
    pub action: Action,
    /// Threads, or batches on a farm.
    pub jobs: Option<usize>,
    /// Whether jobs that do not need a failed one still run.
    pub keep_going: bool,
    /// Whether to only say what would be done.
    pub dry_run: bool,
    /// Whether to say why each job runs.
    pub explain: bool,
    /// Whether every job runs twice, to see that it gives the same bytes.
    pub twice: bool,
    /// Whether to print errors only.
    pub quiet: bool,
    /// Where outputs are shared.
    pub cache: Option<CacheSettings>,
    /// What runs jobs on a farm.
    pub launcher: Option<String>,
    /// Where the report goes as JSON.
    pub report: Option<PathBuf>,
    /// Where it goes as HTML.
    pub page: Option<PathBuf>,
    /// The budgets that it shows.
    pub budgets: Option<PathBuf>,
}

impl Request {
    pub(crate) fn is_read_only(&self) -> bool {
        self.dry_run || self.action == Action::Graph
    }
}

/// What to do with the targets.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Action {
    /// Bring them up to date.
    Bake,
    /// Keep them up to date.
    Watch,
    /// Remove their outputs, and their orphans.
    Clean,
    /// Remove their orphans only.
    Prune,
    /// Print their jobs as a graph.
    Graph,
}
