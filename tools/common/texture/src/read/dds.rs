//! DDS in, with the legacy header or the DX10 one.

use anyhow::{Context, Result, bail, ensure};

use super::source::Source;
use super::{Description, check_level_count, check_size, decode_base_level};
use crate::dds_header::*;
use crate::format_ids::DXGI;
use crate::storage::{SampleType, Storage};
use crate::{CUBE_FACES, Depth, Image, Shape};

const RESAVE_HINT: &str = "save it as RGBA or in a BC format";

/// What is needed to decode a file, besides its description.
pub struct DdsReader {
    premultiplied: bool,
    /// Where the first layer starts.
    body_offset: u64,
}

/// What the legacy header and the DX10 one each state in their own way.
struct TexelFormat {
    storage: Storage,
    srgb: Option<bool>,
    layers: usize,
    shape: Shape,
    premultiplied: bool,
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

    let TexelFormat { storage, srgb, layers, shape, premultiplied } = match dx10 {
        Some(dx10) => dx10_format(&dx10)?,
        None => legacy_format(&header)?,
    };
    let description =
        Description { container: "dds", width, height, levels, layers, shape, srgb, storage, generates_mips: false };
    source.check_range(body_offset, description.gpu_bytes())?;
    Ok((description, DdsReader { premultiplied, body_offset }))
}

impl DdsReader {
    pub fn decode(&self, source: &mut Source, description: &Description, floats: Depth) -> Result<Vec<Image>> {
        let layer_bytes = description.gpu_bytes() / description.layers as u64;
        let decode_layer = |layer: u64| {
            decode_base_level(
                source.from(self.body_offset + layer * layer_bytes)?,
                description,
                self.premultiplied,
                floats,
            )
        };
        (0..description.layers as u64).map(decode_layer).collect()
    }
}

fn dx10_format(header: &Dx10Header) -> Result<TexelFormat> {
    let id = header.dxgi_format;
    let (storage, srgb) = DXGI.storage(id).with_context(|| format!("DXGI format {id} is not read; {RESAVE_HINT}"))?;
    let shape = Shape { is_array: header.array_size > 1, is_cube: header.misc_flag & MISC_TEXTURECUBE != 0 };
    Ok(TexelFormat {
        storage,
        srgb: Some(srgb),
        layers: header.array_size.max(1) as usize * shape.faces(),
        shape,
        premultiplied: header.misc_flags2 & ALPHA_MODE_MASK == ALPHA_MODE_PREMULTIPLIED,
    })
}

fn legacy_format(header: &Header) -> Result<TexelFormat> {
    let format = &header.pixel_format;
    let layers = (header.caps2 & DDSCAPS2_CUBEMAP_ALLFACES).count_ones().max(1) as usize;
    let has_four_cc = format.flags & DDPF_FOURCC != 0;
    Ok(TexelFormat {
        storage: if has_four_cc { storage_from_four_cc(&format.four_cc)? } else { storage_from_masks(format)? },
        srgb: None,
        layers,
        // A cube that lacks some faces is only an array.
        shape: Shape { is_array: layers > 1 && layers < CUBE_FACES, is_cube: layers == CUBE_FACES },
        premultiplied: matches!(&format.four_cc, b"DXT2" | b"DXT4"),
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
    let is_supported = matches!(bit_count, 8 | 16 | 24 | 32) && flags & (DDPF_YUV | DDPF_BUMPDUDV) == 0;
    ensure!(is_supported, "this kind of {bit_count}-bit DDS is not read; {RESAVE_HINT}");

    let alpha = if flags & (DDPF_ALPHAPIXELS | DDPF_ALPHA) == 0 { 0 } else { alpha };
    // Some exporters flag a luminance file as RGB, with a mask for red alone.
    let is_grey = flags & DDPF_LUMINANCE != 0 || (green == 0 && blue == 0);
    let masks = if is_grey { [red, red, red, alpha] } else { [red, green, blue, alpha] };
    Ok(Storage::Masked(bit_count as usize / 8, masks))
}
