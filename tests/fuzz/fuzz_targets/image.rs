//! TGA, BMP, PNG, WebP and JPEG. A library decodes them, so this mostly tests their alpha and orientation.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bakehouse_fuzz::read_image(
    bytes,
    &[b"\0", b"BM", b"\x89PNG", b"RIFF", b"\xff\xd8"]
));
