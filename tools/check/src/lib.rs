//! Measures baked files and holds them to budgets.
//!
//! Internal to Bakehouse: this interface may change in any release.
