//! Measures baked files and holds them to budgets.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! `budgets` reads the budget file, `measurements` finds and measures its files, `judge` compares each amount with its
//! limit, and `output` prints and writes the `verdict`.
//!
//! A kind of file is a row in `kinds::KINDS`, and gives named facts. A limit is a row in `limits::LIMITS`, and caps
//! one fact. A limit applies to the files that have its fact.

mod amount;
mod baseline;
mod budgets;
mod facts;
mod finding;
mod judge;
mod kinds;
mod limits;
mod measurements;
mod output;
mod pattern;
mod request;
mod schema;
mod verdict;
mod waivers;

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bakehouse_command::{Failed, SourceOptions, Stages, make};
use bakehouse_files::Inputs;
use bakehouse_files::writing::print;

use crate::baseline::{Baseline, Reference};
use crate::budgets::Budgets;
use crate::finding::Status;
use crate::output::Repository;
use crate::request::Action;
pub use crate::request::Request;

/// Carries out one call of `bake-check`. It enters the project's root, if the request names one.
pub fn run(request: &Request) -> Result<()> {
    let repository = Repository::find();
    if let Some(root) = &request.directory {
        env::set_current_dir(root).with_context(|| format!("{}: -C cannot enter this folder", root.display()))?;
    }
    let _threads = Stages::start(request.jobs, true)?;
    match &request.action {
        Some(Action::Inspect { files, source }) => inspect_files(files, *source),
        None if request.schema => print(schema::schema()),
        None if make::dry_run().is_some() => Ok(()),
        None => check_budgets(request, &repository),
    }
}

fn inspect_files(files: &[PathBuf], source: SourceOptions) -> Result<()> {
    let mut errors = Vec::new();
    for file in files {
        match kinds::measure(file, source.into(), kinds::Reading::Headers, &Inputs::default()) {
            Ok(facts) => print(format!("{}\n", facts.to_json()))?,
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    fail_on_errors(&errors)
}

fn check_budgets(request: &Request, repository: &Repository) -> Result<()> {
    let inputs = Inputs::default();
    let budgets = Budgets::read(&request.budgets, request.profile.as_deref(), &inputs)?;
    let baseline = request.baseline.as_deref().map(|path| Baseline::read(path, &Inputs::default())).transpose()?;
    let reference = match &baseline {
        Some(baseline) => Reference::Baseline(baseline),
        None if request.save_baseline.is_some() => Reference::Present,
        None => Reference::Missing,
    };

    let verdict = verdict::check(&budgets, reference, request.deny_warnings, &inputs);
    let is_stdout_free = output::write_reports(request, &verdict, repository, &inputs)?;
    let prints_passes = is_stdout_free && !request.quiet;
    output::print_findings(&verdict, request.quiet, prints_passes);

    fail_on_errors(&verdict.errors)?;
    let summary = format!("{}: {}", request.budgets.display(), verdict.summary());
    if verdict.count(Status::Over) > 0 {
        bail!(Failed(summary));
    } else if prints_passes {
        output::print_line(std::io::stdout(), &summary);
    }
    Ok(())
}

/// Gives each error its own line.
fn fail_on_errors(errors: &[String]) -> Result<()> {
    if errors.is_empty() { Ok(()) } else { bail!("{}", errors.join("\nerror: ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_errors_read_as_one_a_line() {
        assert!(fail_on_errors(&[]).is_ok());
        assert_eq!(fail_on_errors(&["a".into(), "b".into()]).unwrap_err().to_string(), "a\nerror: b");
    }
}
