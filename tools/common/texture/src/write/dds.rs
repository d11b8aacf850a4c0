//! DDS out, always with the DX10 header, which alone can say sRGB.

use anyhow::{Result, bail};

use crate::codes::DXGI;
use crate::{Alpha, Texture};

const HAS_CAPS_SIZE_FORMAT_AND_LEVELS: u32 = 0x2_1007;
const HAS_PITCH: u32 = 0x8;
const HAS_LINEAR_SIZE: u32 = 0x8_0000;
const HAS_FOUR_CC: u32 = 0x4;
const IS_TEXTURE: u32 = 0x1000;
const IS_MIP_CHAIN: u32 = 0x40_0008;
const TEXTURE_2D: u32 = 3;

impl Texture {
    /// As a DDS file.
    pub fn dds(&self) -> Result<Vec<u8>> {
        self.check_levels()?;
        let storage = self.encoding.storage();
        let Some(format) = DXGI.code(storage, self.encoding.is_srgb()) else {
            bail!("DDS cannot hold {}; write .ktx2", self.encoding.format.name());
        };
        let (size_flag, size) = match storage.block_size() {
            (1, 1) => (HAS_PITCH, storage.bytes(self.width, 1)),
            _ => (HAS_LINEAR_SIZE, self.levels[0].len()),
        };
        let alpha_mode = match self.encoding.alpha {
            _ if !self.encoding.keeps_alpha() => 3,
            Alpha::Premultiplied => 2,
            Alpha::Data => 4,
            _ => 1,
        };
        let caps = if self.levels.len() > 1 { IS_TEXTURE | IS_MIP_CHAIN } else { IS_TEXTURE };
        let header: [&[u32]; 6] = [
            &[u32::from_le_bytes(*b"DDS "), 124, HAS_CAPS_SIZE_FORMAT_AND_LEVELS | size_flag],
            &[self.height.try_into()?, self.width.try_into()?, size.try_into()?, 0, self.levels.len().try_into()?],
            &[0; 11],
            &[32, HAS_FOUR_CC, u32::from_le_bytes(*b"DX10"), 0, 0, 0, 0, 0],
            &[caps, 0, 0, 0, 0],
            &[format, TEXTURE_2D, 0, 1, alpha_mode],
        ];
        let header: Vec<u8> = header.concat().into_iter().flat_map(u32::to_le_bytes).collect();
        Ok([&header].into_iter().chain(&self.levels).map(Vec::as_slice).collect::<Vec<_>>().concat())
    }
}
