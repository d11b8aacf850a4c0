//! One amount against one limit.

use std::fmt;

use serde::Serialize;

use crate::budgets::Place;

/// How an amount compares with its limit, the worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It fails the check.
    Over,
    /// It is past a `warn-` limit.
    Warning,
    /// It is over, and a waiver allows that.
    Waived,
    /// It is at the limit or below it.
    Within,
}

/// What was found of one file, or of all a budget's files together.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// Whether it holds.
    pub status: Status,
    /// None for a group.
    pub file: Option<String>,
    /// The budget's key.
    pub limit: String,
    pub fact: &'static str,
    pub actual: u64,
    pub allowed: u64,
    /// The saved amount, for a finding about growth.
    pub baseline: Option<u64>,
    /// For a group that is over: its largest files, with their amounts.
    pub largest: Vec<(String, u64)>,
    pub message: String,
    /// Whether no other file is nearer to this limit.
    #[serde(skip)]
    pub is_nearest: bool,
    /// The file, or the group's patterns.
    #[serde(skip)]
    pub subject: String,
    #[serde(skip)]
    pub place: Place,
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let label = match self.status {
            Status::Over => "over budget: ",
            Status::Warning => "warning: ",
            Status::Waived => "waived: ",
            Status::Within => "",
        };
        write!(out, "{label}{}", self.message)
    }
}
