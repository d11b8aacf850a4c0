//! Blender's cache: a config and then a mesh, both without their gzip.

#![no_main]

use bakehouse_frames::CacheOptions;
use bakehouse_fuzz::{read_cache, write};

/// As much of a config as is read.
const CONFIG_BYTES: usize = 148;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (config, mesh) = bytes.split_at(CONFIG_BYTES.min(bytes.len() * 2 / 3));
    write("config/config_0001.uni", config);
    read_cache(&write("mesh/fluid_mesh_0001.bobj.gz", mesh), &CacheOptions::default());
});
