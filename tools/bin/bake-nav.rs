//! bake-nav
fn main() {}
