//! KTX2 textures.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bakehouse_fuzz::read_image(bytes, &[b"\xABKTX 2"]));
