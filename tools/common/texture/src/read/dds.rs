//! DDS in, with the legacy header or the DX10 one.

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;

use super::{Description, check_level_count, check_size, decode_base_level, truncated_error};
use crate::Image;
use crate::dds_header::*;
use crate::format_ids::DXGI;
use crate::storage::{SampleType, Storage};

const RESAVE_HINT: &str = "save it as RGBA or in a BC format";

/// A file whose header is valid, and that is long enough for every level.
pub struct DdsReader<'a> {
    pub description: Description,
    premultiplied: bool,
    base_level: &'a [u8],
}

/// What the legacy header and the DX10 one each state in their own way.
struct TexelFormat {
    storage: Storage,
    srgb: Option<bool>,
    layers: usize,
    premultiplied: bool,
}

impl<'a> DdsReader<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let mut body = &file[MAGIC.len()..];
        let header: Header = take_header(&mut body)?;
        let dx10: Option<Dx10Header> =
            (header.pixel_format.four_cc == DX10).then(|| take_header(&mut body)).transpose()?;

        let width = header.width as usize;
        let height = header.height as usize;
        let levels = header.mip_map_count.max(1) as usize;
        check_size(width, height)?;
        let has_depth = header.caps2 & DDSCAPS2_VOLUME != 0
            || dx10.is_some_and(|dx10| dx10.resource_dimension == DIMENSION_TEXTURE3D);
        ensure!(!has_depth || header.depth <= 1, "it is a volume texture; save each slice on its own");
        check_level_count(width, height, levels)?;

        let TexelFormat { storage, srgb, layers, premultiplied } = match dx10 {
            Some(dx10) => dx10_format(&dx10)?,
            None => legacy_format(&header)?,
        };
        let description =
            Description { container: "dds", width, height, levels, layers, srgb, storage, generates_mips: false };
        if description.gpu_bytes() > body.len() as u64 {
            return Err(truncated_error("DDS"));
        }
        Ok(Self { description, premultiplied, base_level: &body[..storage.bytes(width, height)] })
    }

    pub fn decode(&self) -> Result<Image> {
        self.description.check_single_layer()?;
        decode_base_level(self.base_level, &self.description, self.premultiplied)
    }
}

/// Reads a header from the start of `bytes`, and moves past it.
fn take_header<T: Pod>(bytes: &mut &[u8]) -> Result<T> {
    bytes.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned).ok_or_else(|| truncated_error("DDS"))
}

fn dx10_format(header: &Dx10Header) -> Result<TexelFormat> {
    let id = header.dxgi_format;
    let (storage, srgb) = DXGI.storage(id).with_context(|| format!("DXGI format {id} is not read; {RESAVE_HINT}"))?;
    let faces = if header.misc_flag & MISC_TEXTURECUBE == 0 { 1 } else { 6 };
    Ok(TexelFormat {
        storage,
        srgb: Some(srgb),
        layers: header.array_size.max(1) as usize * faces,
        premultiplied: header.misc_flags2 & ALPHA_MODE_MASK == ALPHA_MODE_PREMULTIPLIED,
    })
}

fn legacy_format(header: &Header) -> Result<TexelFormat> {
    let format = &header.pixel_format;
    let has_four_cc = format.flags & DDPF_FOURCC != 0;
    Ok(TexelFormat {
        storage: if has_four_cc { storage_from_four_cc(&format.four_cc)? } else { storage_from_masks(format)? },
        srgb: None,
        layers: (header.caps2 & DDSCAPS2_CUBEMAP_ALLFACES).count_ones().max(1) as usize,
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
