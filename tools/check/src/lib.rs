//! Measures baked files and holds them to budgets.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! A kind of file is a row in `kinds::KINDS`, and gives named facts. A limit is a row in `limits::LIMITS`, and caps
//! one fact. A limit applies to the files that have its fact.

mod budgets;
mod facts;
mod kinds;
mod limits;
mod pattern;
mod verdict;

pub use budgets::{Budget, read_budgets};
pub use facts::Facts;
pub use kinds::measure;
pub use verdict::{Measurement, Verdict, check};
