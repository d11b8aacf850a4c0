//! The `bake-fluid` command.

fn main() {}
