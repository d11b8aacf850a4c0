//! `bake-traffic`.

mod lanes;
mod opendrive;
mod people;
mod promises;
