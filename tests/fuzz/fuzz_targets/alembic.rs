//! Alembic files, with and without a choice of object.

#![no_main]

use bakehouse_frames::CacheOptions;
use bakehouse_fuzz::{read_cache, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = write("water.abc", bytes);
    for object in [None, Some("water".to_owned())] {
        read_cache(&path, &CacheOptions { object, ..CacheOptions::default() });
    }
});
