//! Prints a verdict, and writes the reports that were requested.

mod formats;
mod runner;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bakehouse_files::writing::print;
use bakehouse_files::{Inputs, Outputs, text};

use crate::finding::Status;
use crate::request::Request;
use crate::verdict::Verdict;

/// The folders that may be the repository's root, the likeliest first. GitHub looks for an annotation's file there.
pub struct Repository {
    roots: Vec<PathBuf>,
}

impl Repository {
    /// Call it before changing the working folder.
    pub fn find() -> Self {
        let roots = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from).into_iter().chain(env::current_dir());
        Self { roots: roots.filter_map(|folder| folder.canonicalize().ok()).collect() }
    }

    /// A file's path from the first root that holds it, or else its absolute path.
    fn relative_path(&self, file: &Path) -> PathBuf {
        let resolved = file.canonicalize().unwrap_or_default();
        self.roots.iter().find_map(|root| resolved.strip_prefix(root).ok()).unwrap_or(&resolved).to_owned()
    }
}

/// One document, and where it goes. `-` is standard output.
struct Document<'a> {
    path: &'a Path,
    text: String,
    is_baseline: bool,
}

/// Says whether standard output is still free for people. GitHub's annotations may be mixed with other lines.
pub fn write_reports(request: &Request, verdict: &Verdict, repository: &Repository, inputs: &Inputs) -> Result<bool> {
    let documents = render_documents(request, verdict, repository)?;
    let (printed, stored): (Vec<_>, Vec<_>) = documents.iter().partition(|document| document.path == Path::new("-"));
    runner::refuse_project_files(&request.budgets, &Vec::from_iter(stored.iter().map(|document| document.path)))?;

    let mut reports = Outputs::default();
    let mut baselines = Outputs::default();
    for document in stored {
        let outputs = if document.is_baseline { &mut baselines } else { &mut reports };
        outputs.stage(document.path, document.text.as_bytes())?;
    }
    // Only a new baseline may replace the one that was read.
    reports.commit(&[inputs.paths(), Vec::from_iter(request.baseline.clone())].concat())?;
    baselines.commit(&inputs.paths())?;

    for document in &printed {
        print(&document.text)?;
    }
    Ok(printed.len() == usize::from(request.github))
}

fn render_documents<'a>(request: &'a Request, verdict: &Verdict, repository: &Repository) -> Result<Vec<Document<'a>>> {
    let report = |path, text| Document { path, text, is_baseline: false };
    let mut documents = Vec::new();
    if let Some(path) = &request.report {
        documents.push(report(path, formats::to_json(verdict)));
    }
    if let Some(path) = &request.junit {
        documents.push(report(path, formats::to_junit(verdict)?));
    }
    if let Some(path) = &request.markdown {
        documents.push(report(path, formats::to_markdown(verdict)));
    }
    if request.github {
        documents
            .push(report(Path::new("-"), formats::to_github(verdict, &repository.relative_path(&request.budgets))));
    }
    if let Some(path) = request.save_baseline.as_ref().filter(|_| verdict.has_passed()) {
        documents.push(Document { path, text: verdict.baseline.to_json()?, is_baseline: true });
    }
    Ok(documents)
}

/// With `prints_passes`, each limit that holds shows its nearest file. With `quiet`, only what is over is printed.
pub fn print_findings(verdict: &Verdict, quiet: bool, prints_passes: bool) {
    for warning in verdict.warnings.iter().filter(|_| !quiet) {
        print_line(io::stderr(), &format!("warning: {warning}"));
    }
    for finding in &verdict.findings {
        if prints_passes && finding.status == Status::Within && finding.is_nearest {
            print_line(io::stdout(), &finding.to_string());
        }
    }
    let mildest_shown = if quiet { Status::Over } else { Status::Waived };
    for finding in verdict.findings.iter().filter(|finding| finding.status <= mildest_shown) {
        print_line(io::stderr(), &finding.to_string());
    }
}

/// A failed write is ignored, since a closed pipe must not change the verdict.
pub fn print_line(mut stream: impl Write, line: &str) {
    let _ = writeln!(stream, "{}", text::printable(line));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_starts_at_the_first_root_that_holds_it() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let file = top.join("game").join("budgets.toml");
        std::fs::create_dir(top.join("game")).unwrap();
        std::fs::write(&file, "").unwrap();

        let relative_path = |roots| Repository { roots }.relative_path(&file);
        assert_eq!(
            relative_path(vec![top.join("other"), top.clone(), top.join("game")]),
            Path::new("game/budgets.toml")
        );
        assert_eq!(relative_path(vec![top.join("other")]), file);
    }

    #[test]
    fn a_printed_line_cannot_steer_the_terminal() {
        let mut printed = Vec::new();
        print_line(&mut printed, "a\x1b[2J");
        assert_eq!(printed, b"a\\u{1b}[2J\n");
    }
}
