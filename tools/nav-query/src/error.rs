//! What can go wrong.

use std::fmt;

use crate::format::VERSION;

/// Why a navmesh could not be read, or a query not be answered.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start as a navmesh does.
    NotANavMesh,
    /// The file has this version of the format, which is later than the library's.
    NewerVersion(u32),
    /// The bytes end early.
    CutShort,
    /// The named part fails its check.
    Damaged(&'static str),
    /// The caller passed something unusable, which is described.
    BadArgument(&'static str),
    /// No agent in the file has the name that was asked for.
    UnknownAgent,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotANavMesh => write!(out, "this is not a navmesh; bake one with bake-nav"),
            Self::NewerVersion(found) => {
                write!(
                    out,
                    "the navmesh has format {found}, and {VERSION} is the latest that is read; update Bakehouse"
                )
            }
            Self::CutShort => write!(out, "the navmesh is cut short; copy or bake it again"),
            Self::Damaged(part) => write!(out, "the navmesh is damaged in {part}; copy or bake it again"),
            Self::BadArgument(what) => write!(out, "{what}"),
            Self::UnknownAgent => write!(out, "the navmesh has no agent of that name"),
        }
    }
}

impl std::error::Error for Error {}

/// Fails with [`Error::Damaged`] unless the check holds.
pub(crate) fn ensure(holds: bool, part: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Damaged(part)) }
}

/// Fails with [`Error::BadArgument`] unless the check holds.
pub(crate) fn require(holds: bool, what: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::BadArgument(what)) }
}
