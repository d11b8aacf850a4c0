//! DDS out, always with the DX10 header, since the legacy one cannot mark a format as sRGB.

use std::io::Write;

use anyhow::{Result, bail};
use bytemuck::bytes_of;

use crate::dds_header::*;
use crate::format_ids::DXGI;
use crate::{Alpha, Image, Texture};

impl Texture<'_> {
    /// Writes a DDS file.
    pub fn write_dds(&self, out: &mut dyn Write) -> Result<()> {
        out.write_all(&[&MAGIC, bytes_of(&self.dds_header()?), bytes_of(&self.dx10_header()?)].concat())?;
        for layer in 0..self.layers.len() {
            (0..self.level_count()).try_for_each(|level| self.write_picture(layer, level, out))?;
        }
        Ok(())
    }

    /// The same file, in memory.
    pub fn dds(&self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        self.write_dds(&mut file)?;
        Ok(file)
    }

    fn dds_header(&self) -> Result<Header> {
        let storage = self.encoding.storage();
        let Image { width, height, .. } = *self.base();
        let (size_flag, pitch_or_linear_size) = match storage.block_size() {
            (1, 1) => (DDSD_PITCH, storage.bytes(width, 1)),
            _ => (DDSD_LINEARSIZE, storage.bytes(width, height)),
        };
        let mip_caps = if self.level_count() > 1 { DDSCAPS_COMPLEX | DDSCAPS_MIPMAP } else { 0 };
        Ok(Header {
            size: size_of::<Header>() as u32,
            flags: DDSD_REQUIRED | DDSD_MIPMAPCOUNT | size_flag,
            height: height.try_into()?,
            width: width.try_into()?,
            pitch_or_linear_size: pitch_or_linear_size.try_into()?,
            mip_map_count: self.level_count().try_into()?,
            pixel_format: PixelFormat {
                size: size_of::<PixelFormat>() as u32,
                flags: DDPF_FOURCC,
                four_cc: DX10,
                ..PixelFormat::default()
            },
            caps: DDSCAPS_TEXTURE | mip_caps | if self.shape.is_cube { DDSCAPS_COMPLEX } else { 0 },
            caps2: if self.shape.is_cube { DDSCAPS2_CUBEMAP | DDSCAPS2_CUBEMAP_ALLFACES } else { 0 },
            ..Header::default()
        })
    }

    fn dx10_header(&self) -> Result<Dx10Header> {
        let Some(dxgi_format) = DXGI.id(self.encoding.storage(), self.encoding.is_srgb()) else {
            bail!("DDS cannot hold {}; write .ktx2", self.encoding.format.name());
        };
        let alpha_mode = match self.encoding.alpha {
            _ if !self.encoding.keeps_alpha() => ALPHA_MODE_OPAQUE,
            Alpha::Premultiplied => ALPHA_MODE_PREMULTIPLIED,
            Alpha::Data => ALPHA_MODE_CUSTOM,
            _ => ALPHA_MODE_STRAIGHT,
        };
        Ok(Dx10Header {
            dxgi_format,
            resource_dimension: DIMENSION_TEXTURE2D,
            misc_flag: if self.shape.is_cube { MISC_TEXTURECUBE } else { 0 },
            array_size: (self.layers.len() / self.shape.faces()).try_into()?,
            misc_flags2: alpha_mode,
        })
    }
}
