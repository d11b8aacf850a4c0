//! BC6H, by Intel's encoder.

use ctt_intel_texture_compressor::bc6h;

use super::strip::Strip;
use crate::Quality;

pub fn encode(strip: &Strip<8>, quality: Quality, out: &mut [u8]) {
    let settings = match quality {
        Quality::Fast => bc6h::very_fast_settings(),
        Quality::Balanced => bc6h::basic_settings(),
        Quality::Best => bc6h::very_slow_settings(),
    };
    bc6h::compress_blocks_into(&settings, &strip.surface(), out);
}
