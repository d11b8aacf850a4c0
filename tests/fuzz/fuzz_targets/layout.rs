//! A layout's file, through to its ground and traffic.

#![no_main]

use bakehouse_fuzz::city::bake_layout;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bake_layout(&String::from_utf8_lossy(bytes)));
