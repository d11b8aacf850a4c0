//! OpenStreetMap's XML and PBF.

#![no_main]

use bakehouse_fuzz::city::bake_plan;
use bakehouse_fuzz::write;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bake_plan(&write(
    if bytes.starts_with(b"<") { "map.osm" } else { "map.pbf" },
    bytes
)));
