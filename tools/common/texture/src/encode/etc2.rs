//! ETC2. etcpak tries the modes that ETC2 added; its guess at the older ones is rough, so they are searched.

use ctt_etcpak::{Surface, etc2_rgb, etc2_rgba};

use super::etc1;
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

    let reach = match quality {
        Quality::Fast => None,
        Quality::Balanced => Some(1),
        Quality::Best => Some(4),
    };
    let size = if alpha { 16 } else { 8 };
    for (block, stored) in strip.blocks().zip(out.chunks_mut(size)) {
        let colour = &mut stored[size - 8..];
        let rivals = [is_flat(&block).then(|| flat_block(block[0])), reach.map(|reach| etc1::search(&block, reach))];
        for rival in rivals.iter().flatten() {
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
