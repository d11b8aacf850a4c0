//! USD, binary or text. The library reads it, so this tests the checks that stop the library aborting.

#![no_main]

use bakehouse_frames::CacheOptions;
use bakehouse_fuzz::{read_cache, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| read_cache(&write("water.usd", bytes), &CacheOptions::default()));
