//! DDS out, always with the DX10 header, since the legacy one cannot mark a format as sRGB.

use anyhow::{Result, bail};
use bytemuck::bytes_of;

use crate::dds_header::*;
use crate::format_ids::DXGI;
use crate::{Alpha, Texture};

impl Texture {
    /// As a DDS file.
    pub fn dds(&self) -> Result<Vec<u8>> {
        self.check_levels()?;
        let header = self.dds_header()?;
        let dx10_header = self.dx10_header()?;

        let mut parts = vec![&MAGIC, bytes_of(&header), bytes_of(&dx10_header)];
        parts.extend(self.levels.iter().map(Vec::as_slice));
        Ok(parts.concat())
    }

    fn dds_header(&self) -> Result<Header> {
        let storage = self.encoding.storage();
        let (size_flag, pitch_or_linear_size) = match storage.block_size() {
            (1, 1) => (DDSD_PITCH, storage.bytes(self.width, 1)),
            _ => (DDSD_LINEARSIZE, self.levels[0].len()),
        };
        let mip_caps = if self.levels.len() > 1 { DDSCAPS_COMPLEX | DDSCAPS_MIPMAP } else { 0 };
        Ok(Header {
            size: size_of::<Header>() as u32,
            flags: DDSD_REQUIRED | DDSD_MIPMAPCOUNT | size_flag,
            height: self.height.try_into()?,
            width: self.width.try_into()?,
            pitch_or_linear_size: pitch_or_linear_size.try_into()?,
            mip_map_count: self.levels.len().try_into()?,
            pixel_format: PixelFormat {
                size: size_of::<PixelFormat>() as u32,
                flags: DDPF_FOURCC,
                four_cc: DX10,
                ..PixelFormat::default()
            },
            caps: DDSCAPS_TEXTURE | mip_caps,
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
            misc_flag: 0,
            array_size: 1,
            misc_flags2: alpha_mode,
        })
    }
}
