//! The `bake-check` command.

fn main() {}
