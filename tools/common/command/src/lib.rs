//! What every command shares: options, config, progress, reports, and the contract of a baker.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! A baker's `main` is one call to [`bake`], which parses its options and hands it a [`Run`]. Other commands use
//! [`guard`] and [`parse`] directly.

mod config;
mod description;
mod exit;
pub mod job;
pub mod make;
mod manual;
mod options;
mod progress;
mod run;
pub mod signals;
mod stages;
mod threads;
pub mod values;

pub use description::{Description, OptionKind, OptionSpec, PathRole};
pub use exit::{Failed, guard};
pub use options::{BakeOptions, Baker, SourceOptions, UpAxis, parse};
pub use progress::Progress;
pub use run::{Run, bake};
pub use stages::Stages;
