//! A kit, with edits after a zero byte, and its one model after a second.

#![no_main]

use bakehouse_fuzz::city::bake_buildings;
use bakehouse_fuzz::split_at_zero;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (kit, rest) = split_at_zero(bytes).unwrap_or((bytes, &[]));
    let (edits, model) = split_at_zero(rest).unwrap_or((rest, &[]));
    bake_buildings(kit, edits, model);
});
