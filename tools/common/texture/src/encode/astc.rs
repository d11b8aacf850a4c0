//! ASTC, by Arm's encoder.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use ctt_astcenc::bindings::{astcenc_image, astcenc_type_ASTCENC_TYPE_U8};
use ctt_astcenc::{Context, Flags, Preset, Profile, Swizzle, config_init};

use super::strip::Strip;
use crate::{Encoding, Quality};

pub struct Encoder<'a> {
    encoding: &'a Encoding,
    /// A context takes longer to make than a strip takes to encode, so idle ones are kept for reuse.
    idle: Mutex<Vec<Context>>,
}

impl<'a> Encoder<'a> {
    pub fn new(encoding: &'a Encoding) -> Self {
        Self { encoding, idle: Mutex::default() }
    }

    pub fn encode(&self, mut strip: Strip, out: &mut [u8]) -> Result<()> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut context = reused.map_or_else(|| self.new_context(), Ok)?;

        let mut slices = [strip.texels.as_mut_ptr().cast()];
        let mut image = astcenc_image {
            dim_x: strip.width as u32,
            dim_y: strip.height as u32,
            dim_z: 1,
            data_type: astcenc_type_ASTCENC_TYPE_U8,
            data: slices.as_mut_ptr(),
        };
        context.compress(&mut image, Swizzle::IDENTITY, out)?;
        context.compress_reset()?;
        idle().push(context);
        Ok(())
    }

    fn new_context(&self) -> Result<Context> {
        let preset = match self.encoding.quality {
            Quality::Fast => Preset::Fastest,
            Quality::Balanced => Preset::Medium,
            Quality::Best => Preset::Thorough,
        };
        let profile = if self.encoding.is_srgb() { Profile::LdrSrgb } else { Profile::Ldr };
        let (width, height) = self.encoding.storage().block_size();
        Ok(Context::new(&config_init(profile, width as u32, height as u32, 1, preset, Flags::USE_DECODE_UNORM8)?)?)
    }
}
