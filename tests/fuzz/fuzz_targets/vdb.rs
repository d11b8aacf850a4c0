//! OpenVDB files, and those that Blender wrote.

#![no_main]

use bakehouse_frames::CacheOptions;
use bakehouse_fuzz::{read_cache, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = write("water.vdb", bytes);
    // Blender's files need a domain, and others refuse one.
    for domain in [None, Some([[0.0; 3].into(), [8.0; 3].into()])] {
        read_cache(&path, &CacheOptions { domain, ..CacheOptions::default() });
    }
});
