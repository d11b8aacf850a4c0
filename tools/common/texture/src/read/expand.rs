//! Lets a decoder of one to four channels write straight into an RGBA image, so that there is no second copy.

use anyhow::Result;
use bytemuck::{Pod, cast_slice_mut, cast_vec, pod_read_unaligned};

use crate::half_float::HalfFloat;
use crate::{Depth, Image, Texels};

/// `fill` writes grey, grey and alpha, RGB or RGBA, by `channels`, in the machine's byte order. For half floats, it
/// writes whole ones.
pub fn decode_into(
    (width, height): (usize, usize),
    depth: Depth,
    channels: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Image> {
    let count = width * height;
    let texels = match depth {
        Depth::U8 => Texels::U8(decode_and_expand(vec![[0; 4]; count], channels, u8::MAX, fill)?),
        Depth::U16 => Texels::U16(decode_and_expand(vec![[0; 4]; count], channels, u16::MAX, fill)?),
        Depth::F16 => Texels::F16(decode_and_narrow(count, channels, fill)?),
        Depth::F32 => Texels::F32(decode_and_expand(vec![[0.0; 4]; count], channels, 1.0, fill)?),
    };
    Ok(Image { width, height, texels })
}

fn decode_and_expand<T: Pod>(
    mut texels: Vec<[T; 4]>,
    channels: usize,
    opaque: T,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Vec<[T; 4]>> {
    let values = texels.as_flattened_mut();
    let decoded_samples = values.len() / 4 * channels;
    fill(cast_slice_mut(&mut values[..decoded_samples]))?;
    match channels {
        1 => expand_in_place(values, |[grey]| [grey, grey, grey, opaque]),
        2 => expand_in_place(values, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => expand_in_place(values, |[r, g, b]| [r, g, b, opaque]),
        _ => {}
    }
    Ok(texels)
}

/// Decodes floats, and turns them into half floats within the same memory, whose rest is then given back.
fn decode_and_narrow(
    count: usize,
    channels: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Vec<[HalfFloat; 4]>> {
    // The floats lie at the back, so that no texel overtakes those that are still to be read.
    let float_bytes = count * channels * size_of::<f32>();
    let mut texels = vec![[0u16; 4]; float_bytes.div_ceil(size_of::<[u16; 4]>()).max(count)];
    let bytes: &mut [u8] = cast_slice_mut(&mut texels);
    let start = bytes.len() - float_bytes;
    fill(&mut bytes[start..])?;
    for index in 0..count {
        let sample = |channel: usize| {
            pod_read_unaligned(&bytes[start + (index * channels + channel) * size_of::<f32>()..][..size_of::<f32>()])
        };
        let colour = if channels < 3 { [0; 3] } else { [0, 1, 2] }.map(sample);
        let alpha = if channels.is_multiple_of(2) { sample(channels - 1) } else { 1.0 };
        cast_slice_mut(bytes)[index] = [colour[0], colour[1], colour[2], alpha].map(HalfFloat::new);
    }
    texels.truncate(count);
    texels.shrink_to_fit();
    Ok(cast_vec(texels))
}

/// Expands texels of `N` samples to four. It starts from the end, so that no texel is overwritten before it is read.
fn expand_in_place<T: Copy, const N: usize>(values: &mut [T], to_rgba: impl Fn([T; N]) -> [T; 4]) {
    for index in (0..values.len() / 4).rev() {
        let texel = to_rgba(values.as_chunks().0[index]);
        values.as_chunks_mut().0[index] = texel;
    }
}
