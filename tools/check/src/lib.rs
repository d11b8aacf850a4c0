//! Measures baked files and holds them to budgets.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! A kind of file is a row in `kinds::KINDS`, and gives named facts. A limit is a row in `limits::LIMITS`, and caps
//! one fact. A limit applies to the files that have its fact.

mod baseline;
mod budgets;
mod facts;
mod finding;
mod formats;
mod judge;
mod kinds;
mod limits;
mod pattern;
mod schema;
mod survey;
mod verdict;
mod waivers;

pub use baseline::{Baseline, Reference};
pub use budgets::Budgets;
pub use facts::Facts;
pub use finding::{Finding, Status};
pub use kinds::measure;
pub use schema::schema;
pub use verdict::{Verdict, check};
