//! glTF as JSON or GLB. JSON, a zero byte and binary data are made into a GLB, so that either may change its length.

#![no_main]

use bakehouse_fuzz::{read_model, split_at_zero, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = match split_at_zero(bytes) {
        Some((json, binary)) if bytes.starts_with(b"{") => &glb(json, binary),
        _ => bytes,
    };
    read_model(&write("model.glb", file));
});

fn glb(json: &[u8], binary: &[u8]) -> Vec<u8> {
    let word = |number: usize| (number as u32).to_le_bytes();
    let chunks = [&word(json.len()), b"JSON", json, &word(binary.len()), b"BIN\0", binary].concat();
    [b"glTF", &word(2), &word(12 + chunks.len()), &chunks[..]].concat()
}
