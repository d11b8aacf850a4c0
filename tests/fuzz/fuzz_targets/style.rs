//! A ground style, with a slice after a zero byte, and modifiers after a second.

#![no_main]

use bakehouse_city::read_modifiers;
use bakehouse_files::Inputs;
use bakehouse_fuzz::city::{CROSSROADS, bake_ground};
use bakehouse_fuzz::{split_at_zero, write};
use bakehouse_ground::Styles;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (style, rest) = split_at_zero(bytes).unwrap_or((bytes, &[]));
    let (slice, modifiers) = split_at_zero(rest).unwrap_or((rest, &[]));
    write("slice.obj", slice);
    let inputs = Inputs::default();
    let modifiers = read_modifiers(&[write("modifiers.geojson", modifiers)], &inputs).unwrap_or_default();
    if let Ok(styles) = Styles::read(Some(&write("style.toml", style)), modifiers.iter(), &inputs) {
        bake_ground(&CROSSROADS, &modifiers, &styles);
    }
});
