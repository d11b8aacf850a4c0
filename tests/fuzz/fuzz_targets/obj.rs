//! An OBJ file as a model and as a frame. What follows a zero byte is its material library.

#![no_main]

use bakehouse_frames::CacheOptions;
use bakehouse_fuzz::{read_cache, read_model, split_at_zero, write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (obj, library) = split_at_zero(bytes).unwrap_or((bytes, &[]));
    write("water.mtl", library);
    let path = write("water.obj", obj);
    read_model(&path);
    for object in [None, Some("water".to_owned())] {
        read_cache(&path, &CacheOptions { object, ..CacheOptions::default() });
    }
});
