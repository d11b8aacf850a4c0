//! FBX, as text. A library parses it, so this tests what is made of its scene.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bakehouse_fuzz::read_model(&bakehouse_fuzz::write("scene.fbx", bytes)));
