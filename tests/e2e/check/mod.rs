//! `bake-check`.

mod budgets;
mod ci;
mod inspect;
mod promises;
mod textures;
