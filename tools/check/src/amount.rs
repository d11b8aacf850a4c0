//! A measured number, which a limit or a baseline is compared with.

/// One fact of a file, or of a group's files together.
pub struct Amount {
    /// The file, or the group's patterns.
    pub subject: String,
    pub is_total: bool,
    /// The subject, and the part of it that was measured.
    pub label: String,
    pub actual: u64,
    /// For a total: the largest files, with their amounts.
    pub largest: Vec<(String, u64)>,
}
