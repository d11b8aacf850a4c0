//! A painted plan. Each byte is a pixel of a TGA, since the image's own reader has a target of its own.

#![no_main]

use bakehouse_fuzz::city::bake_plan;
use bakehouse_fuzz::write;

const WIDTH: usize = 48;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let height = (bytes.len() / WIDTH).min(WIDTH);
    let mut file = vec![0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, WIDTH as u8, 0, height as u8, 0, 24, 32];
    file.extend(
        bytes[..WIDTH * height].iter().flat_map(|byte| [1, 2, 4].map(|bit| if byte & bit == 0 { 0 } else { 255 })),
    );
    bake_plan(&write("plan.tga", &file));
});
