//! What every command shares: options, config, progress, reports, errors, safe writes and depfiles.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! A baker's `main` is one call to [`bake`], which parses its options and hands it a [`Run`]. Other commands use
//! [`guard`] and [`parse`] directly.

mod config;
pub mod depfile;
mod description;
mod exit;
mod inputs;
pub mod job;
pub mod lookup;
pub mod make;
mod manual;
mod options;
mod outputs;
pub mod paths;
mod pattern;
mod progress;
mod run;
pub mod signals;
mod stages;
pub mod text;
mod threads;
pub mod values;
pub mod writing;

pub use description::{Description, OptionKind, OptionSpec, PathRole};
pub use exit::{Failed, guard};
pub use inputs::Inputs;
pub use options::{BakeOptions, Baker, SourceOptions, UpAxis, parse};
pub use outputs::{Outputs, numbered, write_atomically};
pub use pattern::{Glob, Match};
pub use progress::Progress;
pub use run::{Run, bake};
pub use stages::Stages;
