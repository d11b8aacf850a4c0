//! PLY files, as models and as frames.

#![no_main]

use bakehouse_fuzz::{read_model, read_particles, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = write("water.ply", bytes);
    read_model(&path);
    read_particles(&path);
});
