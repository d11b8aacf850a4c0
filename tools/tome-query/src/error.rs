//! What can go wrong.

use std::fmt;

use crate::format::VERSION;

/// Why a tome could not be read, or a query not be answered.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start as a tome does.
    NotATome,
    /// The tome has this version of the format, which is later than the library's.
    NewerVersion(u32),
    /// The bytes end early.
    CutShort,
    /// The named part fails its check.
    Damaged(&'static str),
    /// The caller passed something unusable, which is described.
    BadArgument(&'static str),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotATome => write!(out, "this is not a tome; bake one with bake-tome"),
            Self::NewerVersion(found) => {
                write!(out, "the tome has format {found}, and {VERSION} is the latest that is read; update Bakehouse")
            }
            Self::CutShort => write!(out, "the tome is cut short; copy or bake it again"),
            Self::Damaged(part) => write!(out, "the tome is damaged in {part}; copy or bake it again"),
            Self::BadArgument(what) => write!(out, "{what}"),
        }
    }
}

impl std::error::Error for Error {}

/// Fails with [`Error::Damaged`] unless the check holds.
pub(crate) fn ensure(holds: bool, part: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Damaged(part)) }
}
