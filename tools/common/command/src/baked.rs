//! What every baker returns, beside its files.

use anyhow::Result;
use serde::Serialize;

/// The result of a bake, as [`crate::Run::publish`] shows it to the user.
pub trait Baked {
    /// The fields that `--report` adds to those of every command.
    fn report(&self) -> impl Serialize;

    /// What may surprise the artist, each with its way out. They are printed, and listed in the report.
    fn warnings(&self) -> Vec<String>;

    /// The PNG for `--preview`. It is drawn only when it is asked for.
    fn preview(&self) -> Result<Vec<u8>>;

    /// The end of the line that a finished bake prints, such as "3 frames in 8 corners".
    fn summary(&self) -> String;
}

/// What the user has asked for beside the files. A baker that drops each source as it goes must know beforehand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// Whether [`Baked::report`] is written.
    pub report: bool,
    /// Whether [`Baked::preview`] is called.
    pub preview: bool,
}
