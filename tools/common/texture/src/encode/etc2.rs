//! ETC2. etcpak tries the modes that ETC2 added; Intel's encoder searches the older ones much better.

use ctt_etcpak::{Surface, etc2_rgb, etc2_rgba};
use ctt_intel_texture_compressor::etc1;

use super::strip::{Strip, error, is_flat};
use crate::{Quality, unpack};

pub fn encode(strip: &Strip, quality: Quality, alpha: bool, out: &mut [u8]) {
    let bgra = strip.map(|[r, g, b, a]| [b, g, r, a]);
    let surface = Surface::new(bgra.texels.as_flattened(), strip.width as u32, strip.height as u32);
    let guess_modes = quality == Quality::Fast;
    if alpha {
        etc2_rgba::compress_blocks_into(&surface, guess_modes, out);
    } else {
        etc2_rgb::compress_blocks_into(&surface, guess_modes, out);
    }

    let search =
        |fast_skip_threshold| etc1::compress_blocks(&etc1::EncodeSettings { fast_skip_threshold }, &strip.surface());
    let rivals = match quality {
        Quality::Fast => None,
        Quality::Balanced => Some(search(2)),
        Quality::Best => Some(search(12)),
    };
    let size = if alpha { 16 } else { 8 };
    for (at, (block, stored)) in strip.blocks().zip(out.chunks_mut(size)).enumerate() {
        let colour = &mut stored[size - 8..];
        let flat = is_flat(&block).then(|| flat_block(block[0]));
        for rival in rivals.iter().map(|all| &all[at * 8..][..8]).chain(flat.iter().map(|it| &it[..])) {
            if error(&block, &unpack::etc2_rgb(rival)) < error(&block, &unpack::etc2_rgb(colour)) {
                colour.copy_from_slice(rival);
            }
        }
    }
}

/// A level plane, whose 6, 7 and 6 bits come closer to most colours than the other modes' 5.
fn flat_block([red, green, blue, _]: [u8; 4]) -> [u8; 8] {
    let steps = |value: u8, most: u64| (u64::from(value) * most + 127) / 255;
    let (r, g, b) = (steps(red, 63), steps(green, 127), steps(blue, 63));
    let origin = r << 57 | (g >> 6) << 56 | (g & 63) << 49 | (b >> 5) << 48 | (b >> 3 & 3) << 43 | (b & 7) << 39;
    let across = (r >> 1) << 34 | (r & 1) << 32 | g << 25 | b << 19;
    let mut bits = origin | across | 1 << 33 | r << 13 | g << 6 | b;
    // The mode is told by the spare bits: read as bases and offsets, red and green must fit and blue must not.
    bits |= (!bits >> 62 & 1) << 63 | (!bits >> 54 & 1) << 55;
    bits |= if (bits >> 43 & 3) + (bits >> 40 & 3) < 4 { 1 << 42 } else { 7 << 45 };
    bits.to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flat_block_is_within_two_steps() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let colour = [random.u8(..), random.u8(..), random.u8(..), 255];
            let decoded = unpack::etc2_rgb(&flat_block(colour));
            assert!(is_flat(&decoded) && (0..4).all(|at| decoded[0][at].abs_diff(colour[at]) <= 2), "{colour:?}");
        }
    }
}
