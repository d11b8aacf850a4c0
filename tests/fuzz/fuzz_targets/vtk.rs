//! Particles in legacy VTK.

#![no_main]

use bakehouse_fuzz::{read_particles, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_particles(&write("water.vtk", bytes)));
