//! USD, binary or text. The library reads it, so this tries the checks that keep that from aborting.

#![no_main]

use bakehouse_fuzz::{read_cache, write};
use bakehouse_frames::CacheOptions;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_cache(&write("water.usd", bytes), &CacheOptions::default()));
