//! A plan in GeoJSON, through to its layout, ground and traffic.

#![no_main]

use bakehouse_fuzz::city::bake_plan;
use bakehouse_fuzz::write;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bake_plan(&write("plan.geojson", bytes)));
