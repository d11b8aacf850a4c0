//! OpenEXR. A library decodes it, so this mostly tests the choice of a layer and its window.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bakehouse_fuzz::read_image(bytes, &[b"\x76\x2f\x31\x01"]));
