//! DDS in, with the legacy header or the DX10 one.

use anyhow::{Context, Result, bail, ensure};

use super::channels::{Channels, Swizzle};
use super::source::Source;
use super::{Description, check_level_count, check_size, decode_base_level};
use crate::dds_header::*;
use crate::format_ids::DXGI;
use crate::storage::{SampleType, Storage};
use crate::{CUBE_FACES, Depth, Image, Shape, level_sizes};

const RESAVE_HINT: &str = "save it as RGBA or in a BC format";
/// Direct3D 9 pads each row to a multiple of this, and some exporters save that too.
const ROW_ALIGNMENT_BYTES: usize = 4;

/// What is needed to decode a file, besides its description.
pub struct DdsReader {
    channels: Channels,
    /// Where the first layer starts.
    body_offset: u64,
}

/// What the legacy header and the DX10 one each state in their own way.
struct TexelFormat {
    storage: Storage,
    srgb: Option<bool>,
    layers: usize,
    shape: Shape,
    channels: Channels,
}

/// Checks the header, and that the file is long enough for every level.
pub fn open(source: &mut Source) -> Result<(Description, DdsReader)> {
    source.name = "DDS";
    let header: Header = bytemuck::pod_read_unaligned(&source.bytes(MAGIC.len() as u64, size_of::<Header>() as u64)?);
    let mut body_offset = (MAGIC.len() + size_of::<Header>()) as u64;
    let mut dx10: Option<Dx10Header> = None;
    if header.pixel_format.four_cc == DX10 {
        dx10 = Some(bytemuck::pod_read_unaligned(&source.bytes(body_offset, size_of::<Dx10Header>() as u64)?));
        body_offset += size_of::<Dx10Header>() as u64;
    }

    let width = header.width as usize;
    let height = header.height as usize;
    let levels = header.mip_map_count.max(1) as usize;
    check_size(width, height)?;
    let has_depth =
        header.caps2 & DDSCAPS2_VOLUME != 0 || dx10.is_some_and(|dx10| dx10.resource_dimension == DIMENSION_TEXTURE3D);
    ensure!(!has_depth || header.depth <= 1, "it is a volume texture; save each slice on its own");
    check_level_count(width, height, levels)?;

    let TexelFormat { storage, srgb, layers, shape, channels } = match dx10 {
        Some(dx10) => dx10_format(&dx10)?,
        None => legacy_format(&header)?,
    };
    let description =
        Description { container: "dds", width, height, levels, layers, shape, srgb, storage, generates_mips: false };
    source.check_range(body_offset, description.gpu_bytes())?;
    ensure!(
        !has_padded_rows(&description, source.length - body_offset),
        "the rows of this DDS are padded, which the format does not allow; {RESAVE_HINT}"
    );
    Ok((description, DdsReader { channels, body_offset }))
}

/// The pitch in a header is often wrong, so the file's length decides.
fn has_padded_rows(description: &Description, body_bytes: u64) -> bool {
    let Description { width, height, storage, levels, layers, .. } = *description;
    let padded_bytes = |(width, height)| storage.bytes(width, 1).next_multiple_of(ROW_ALIGNMENT_BYTES) * height;
    let layer_bytes: usize = level_sizes(width, height).take(levels).map(padded_bytes).sum();
    let changes_level_0 =
        storage.block_size() == (1, 1) && !storage.bytes(width, 1).is_multiple_of(ROW_ALIGNMENT_BYTES);
    changes_level_0 && height > 1 && layer_bytes.saturating_mul(layers) as u64 == body_bytes
}

impl DdsReader {
    pub fn decode(&self, source: &mut Source, description: &Description, floats: Depth) -> Result<Vec<Image>> {
        let layer_bytes = description.gpu_bytes() / description.layers as u64;
        let decode_layer = |layer: u64| {
            decode_base_level(source.from(self.body_offset + layer * layer_bytes)?, description, self.channels, floats)
        };
        (0..description.layers as u64).map(decode_layer).collect()
    }
}

fn dx10_format(header: &Dx10Header) -> Result<TexelFormat> {
    let id = header.dxgi_format;
    let (storage, srgb) = DXGI.storage(id).with_context(|| format!("DXGI format {id} is not read; {RESAVE_HINT}"))?;
    let shape = Shape { is_array: header.array_size > 1, is_cube: header.misc_flag & MISC_TEXTURECUBE != 0 };
    let alpha_mode = header.misc_flags2 & ALPHA_MODE_MASK;
    Ok(TexelFormat {
        storage,
        srgb: Some(srgb),
        layers: header.array_size.max(1) as usize * shape.faces(),
        shape,
        channels: Channels {
            swizzle: if alpha_mode == ALPHA_MODE_OPAQUE { Swizzle::OPAQUE } else { Swizzle::IDENTITY },
            is_premultiplied: alpha_mode == ALPHA_MODE_PREMULTIPLIED,
            ..Channels::of(storage)
        },
    })
}

fn legacy_format(header: &Header) -> Result<TexelFormat> {
    let format = &header.pixel_format;
    let layers = (header.caps2 & DDSCAPS2_CUBEMAP_ALLFACES).count_ones().max(1) as usize;
    let has_four_cc = format.flags & DDPF_FOURCC != 0;
    let storage = if has_four_cc { storage_from_four_cc(&format.four_cc)? } else { storage_from_masks(format)? };
    Ok(TexelFormat {
        storage,
        srgb: None,
        layers,
        // A cube that lacks some faces is only an array.
        shape: Shape { is_array: layers > 1 && layers < CUBE_FACES, is_cube: layers == CUBE_FACES },
        channels: legacy_channels(header, storage)?,
    })
}

/// Exporters note in spare fields where they have moved the channels of a block format.
fn legacy_channels(header: &Header, storage: Storage) -> Result<Channels> {
    let PixelFormat { flags, four_cc, bit_count, .. } = header.pixel_format;
    let spare_words = header.reserved.map(u32::to_le_bytes);
    if let [[b'G', b'I', b'M', b'P'], _, _, code @ ([b'Y', b'C', b'G', _] | [b'A', b'E', b'X', b'P']), ..] = spare_words
    {
        bail!("GIMP's encoding `{}` is not read; {RESAVE_HINT}", code.escape_ascii());
    }
    let is_dxt5nm = match (storage, &bit_count.to_le_bytes()) {
        (Storage::Bc3, b"A2D5" | b"xGxR") => true,
        (Storage::Bc3, code) if code.iter().all(u8::is_ascii_alphabetic) => {
            bail!("the DDS swizzle `{}` is not read; {RESAVE_HINT}", code.escape_ascii())
        }
        (Storage::Bc3, _) => flags & DDPF_NORMAL != 0,
        _ => false,
    };
    Ok(Channels {
        swizzle: if is_dxt5nm { Swizzle::ALPHA_GREEN } else { Swizzle::IDENTITY },
        lacks_normal_z: is_dxt5nm || Channels::of(storage).lacks_normal_z,
        is_premultiplied: matches!(&four_cc, b"DXT2" | b"DXT4") || flags & DDPF_ALPHAPREMULT != 0,
    })
}

/// The code is four letters, or the number of a Direct3D 9 format.
fn storage_from_four_cc(code: &[u8; 4]) -> Result<Storage> {
    Ok(match code {
        b"DXT1" => Storage::Bc1 { alpha: true },
        b"DXT2" | b"DXT3" => Storage::Bc2,
        b"DXT4" | b"DXT5" => Storage::Bc3,
        b"ATI1" | b"BC4U" => Storage::Bc4 { signed: false },
        b"BC4S" => Storage::Bc4 { signed: true },
        b"ATI2" | b"BC5U" => Storage::Bc5 { signed: false },
        b"BC5S" => Storage::Bc5 { signed: true },
        [36, 0, 0, 0] => Storage::Plain(SampleType::U16, "rgba"),
        [111, 0, 0, 0] => Storage::Plain(SampleType::F16, "l"),
        [112, 0, 0, 0] => Storage::Plain(SampleType::F16, "rg"),
        [113, 0, 0, 0] => Storage::Plain(SampleType::F16, "rgba"),
        [114, 0, 0, 0] => Storage::Plain(SampleType::F32, "l"),
        [115, 0, 0, 0] => Storage::Plain(SampleType::F32, "rg"),
        [116, 0, 0, 0] => Storage::Plain(SampleType::F32, "rgba"),
        other => bail!("the DDS format `{}` is not read; {RESAVE_HINT}", other.escape_ascii()),
    })
}

fn storage_from_masks(format: &PixelFormat) -> Result<Storage> {
    let PixelFormat { flags, bit_count, masks: [red, green, blue, alpha], .. } = *format;
    ensure!(flags & DDPF_PALETTEINDEXED8 == 0, "a DDS with a palette is not read; {RESAVE_HINT}");
    ensure!(flags & DDPF_YUV == 0, "a DDS in YUV is not read; {RESAVE_HINT}");
    ensure!(flags & (DDPF_BUMPLUMINANCE | DDPF_BUMPDUDV) == 0, "a DDS of signed bumps is not read; {RESAVE_HINT}");
    ensure!(matches!(bit_count, 8 | 16 | 24 | 32), "a DDS of {bit_count} bits a texel is not read; {RESAVE_HINT}");

    let texel_mask = u32::MAX >> (32 - bit_count);
    let alpha = if flags & (DDPF_ALPHAPIXELS | DDPF_ALPHA) == 0 { 0 } else { alpha };
    // Some exporters flag a luminance file as RGB, with a mask for red alone.
    let is_grey = flags & DDPF_LUMINANCE != 0 || (green == 0 && blue == 0);
    let masks = match is_grey {
        // Pillow writes the masks of a texel of 32 bits. Grey then comes first, and alpha has the rest.
        true if (red | alpha) & !texel_mask != 0 => {
            let grey = if alpha == 0 { texel_mask } else { texel_mask >> (bit_count / 2) };
            [grey, grey, grey, texel_mask & !grey]
        }
        true => [red, red, red, alpha],
        false => [red, green, blue, alpha & texel_mask],
    };
    let is_valid = masks.iter().all(|mask| mask & !texel_mask == 0) && masks != [0; 4];
    ensure!(is_valid, "the masks of this DDS do not fit its {bit_count} bits a texel; {RESAVE_HINT}");
    Ok(Storage::Masked(bit_count as usize / 8, masks))
}
