//! What every command shares: options, config, progress, reports, and the contract of a baker.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! A baker declares its settings once, as [`clap::Args`], and returns a value that is [`Baked`]. Its command's `main` is
//! one call to [`bake`], which parses the options and hands over a [`Run`]. Other commands use [`guard`] and [`parse`].

mod baked;
mod config;
mod description;
mod engine;
mod exit;
pub mod job;
pub mod make;
mod manual;
mod options;
mod parse;
mod progress;
mod run;
pub mod signals;
mod stages;
mod threads;
pub mod values;

pub use baked::{Baked, Wanted};
pub use description::{Description, OptionKind, OptionSpec, PathRole};
pub use engine::{Engine, EngineOption};
pub use exit::{Failed, guard};
pub use options::{BakeOptions, SourceOptions, UpAxis, expect_extension};
pub use parse::{defaults, parse};
pub use progress::Progress;
pub use run::{OutputOption, Run, bake, subcommand};
pub use stages::Stages;
pub use threads::MAX_THREADS;

/// For a result of millions of small lists. One thread would take a while to free them, and the process is about to end.
pub fn leave_to_exit<T>(result: T) {
    std::mem::forget(result);
}
