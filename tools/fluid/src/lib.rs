//! Turns a fluid simulation into skinned patches.
//!
//! Internal to Bakehouse: this interface may change in any release.
