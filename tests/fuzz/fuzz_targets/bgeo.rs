//! Particles in Houdini's classic format.

#![no_main]

use bakehouse_fuzz::{read_particles, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_particles(&write("water.bgeo", bytes)));
