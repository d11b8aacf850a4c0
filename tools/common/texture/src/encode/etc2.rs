//! ETC2. etcpak tries the modes that ETC2 added. Its fit of ETC1's modes is rough, so those are searched here too.

use ctt_etcpak::{Surface, etc2_rgb, etc2_rgba};

use super::etc1;
use super::strip::{Strip, is_flat, squared_error};
use crate::{Quality, decode_level};

/// How many steps brighter and darker the ETC1 search tries each base colour, at `balanced` and at `best` quality.
const BALANCED_RADIUS: i32 = 1;
const BEST_RADIUS: i32 = 4;

pub fn encode(strip: &Strip, quality: Quality, alpha: bool, out: &mut [u8]) {
    let bgra = strip.map(|[r, g, b, a]| [b, g, r, a]);
    let surface = Surface::new(bgra.texels.as_flattened(), strip.width as u32, strip.height as u32);
    let use_heuristics = quality == Quality::Fast;
    if alpha {
        etc2_rgba::compress_blocks_into(&surface, use_heuristics, out);
    } else {
        etc2_rgb::compress_blocks_into(&surface, use_heuristics, out);
    }

    let radius = match quality {
        Quality::Fast => None,
        Quality::Balanced => Some(BALANCED_RADIUS),
        Quality::Best => Some(BEST_RADIUS),
    };
    let block_bytes = if alpha { 16 } else { 8 };
    for (block, stored) in strip.blocks().zip(out.chunks_mut(block_bytes)) {
        let colour = &mut stored[block_bytes - 8..];
        let candidates = [
            is_flat(&block).then(|| encode_flat_block(block[0])),
            radius.map(|radius| etc1::encode_block(&block, radius)),
        ];
        for candidate in candidates.iter().flatten() {
            if squared_error(&block, &decode_level::etc2_rgb_block(candidate))
                < squared_error(&block, &decode_level::etc2_rgb_block(colour))
            {
                colour.copy_from_slice(candidate);
            }
        }
    }
}

/// Encodes one colour in planar mode, whose 6, 7 and 6 bits come closer to most colours than the other modes' 5.
fn encode_flat_block([red, green, blue, _]: [u8; 4]) -> [u8; 8] {
    let quantise = |value: u8, max: u64| (u64::from(value) * max + 127) / 255;
    let r = quantise(red, 63);
    let g = quantise(green, 127);
    let b = quantise(blue, 63);

    // The origin, horizontal and vertical colours are all the same. The first two are split around the spare bits.
    let origin = r << 57 | (g >> 6) << 56 | (g & 63) << 49 | (b >> 5) << 48 | (b >> 3 & 3) << 43 | (b & 7) << 39;
    let horizontal = (r >> 1) << 34 | (r & 1) << 32 | g << 25 | b << 19;
    let mut bits = origin | horizontal | 1 << 33 | r << 13 | g << 6 | b;

    // The spare bits select planar mode: read as in differential mode, red and green must be in range and blue must
    // overflow.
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
            let decoded = decode_level::etc2_rgb_block(&encode_flat_block(colour));
            assert!(
                is_flat(&decoded) && (0..4).all(|channel| decoded[0][channel].abs_diff(colour[channel]) <= 2),
                "{colour:?}"
            );
        }
    }
}
