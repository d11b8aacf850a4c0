//! Buffer views compressed with EXT_meshopt_compression or KHR_meshopt_compression.

use anyhow::{Context, Result, bail};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::document::Meshopt;

/// No stream of the codec unpacks to more than this many times its size.
const MAX_RATIO: usize = 1024;
/// In bytes; the limit of the vertex codec.
const MAX_STRIDE: usize = 256;

pub fn decode(packed: &[u8], layout: &Meshopt) -> Result<Vec<u8>> {
    let Meshopt { count, byte_stride: stride, .. } = *layout;
    if count.saturating_mul(stride) > packed.len().saturating_mul(MAX_RATIO) {
        bail!("{} compressed bytes cannot hold {count} elements; export the file again", packed.len());
    }
    // The decoder aborts on a count or stride that its mode does not allow.
    let decoded = match (layout.mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=MAX_STRIDE) if stride % 4 == 0 => match decode_attributes(packed, count, stride / 4) {
            Some(words) => Some(apply_filter(words, layout)?),
            None => None,
        },
        ("TRIANGLES", 2) if count % 3 == 0 => into_bytes(meshopt::decode_index_buffer::<u16>(packed, count)),
        ("TRIANGLES", 4) if count % 3 == 0 => into_bytes(meshopt::decode_index_buffer::<u32>(packed, count)),
        ("INDICES", 2) => into_bytes(meshopt::decode_index_sequence::<u16>(packed, count)),
        ("INDICES", 4) => into_bytes(meshopt::decode_index_sequence::<u32>(packed, count)),
        (mode, _) => {
            bail!("meshopt has no mode `{mode}` for {count} elements of {stride} bytes; export the file again")
        }
    };
    decoded.context("its meshopt data is damaged; copy or export the file again")
}

fn into_bytes<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Option<Vec<u8>> {
    decoded.ok().map(|values| cast_slice(&values).to_vec())
}

/// The decoder takes the stride from a type, so each stride needs its own.
#[derive(Clone)]
struct Vertex<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Vertex<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

fn decode_attributes(packed: &[u8], count: usize, words: usize) -> Option<Vec<u32>> {
    fn sized<const WORDS: usize>(packed: &[u8], count: usize) -> Option<Vec<u32>> {
        let elements = meshopt::decode_vertex_buffer::<Vertex<WORDS>>(packed, count).ok()?;
        Some(elements.iter().flat_map(|element| element.0).collect())
    }
    macro_rules! decoders {
        ($($words:literal)*) => { [$(sized::<$words>),*] };
    }
    let decoders = decoders!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    decoders[words - 1](packed, count)
}

fn apply_filter(mut words: Vec<u32>, layout: &Meshopt) -> Result<Vec<u8>> {
    match (layout.filter.as_deref().unwrap_or("NONE"), layout.byte_stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
        (filter, stride) => bail!("meshopt has no filter `{filter}` for {stride} bytes; export the file again"),
    }
    Ok(cast_slice(&words).to_vec())
}
