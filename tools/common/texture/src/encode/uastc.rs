//! UASTC, by the Basis Universal encoder.

use anyhow::{Context, Result, anyhow, ensure};
use basis_universal::{BasisTextureFormat, ColorSpace, Compressor, CompressorParams, sys};

use super::strip::Strip;
use crate::Quality;

#[allow(unsafe_code)]
pub fn encode(strip: &Strip, quality: Quality, rdo: Option<f32>, out: &mut [u8]) -> Result<()> {
    let effort = match quality {
        Quality::Fast => sys::UastcPackFlags_PackUASTCLevelFastest,
        Quality::Balanced => sys::UastcPackFlags_PackUASTCLevelFaster,
        Quality::Best => sys::UastcPackFlags_PackUASTCLevelSlower,
    };
    let mut compressor = Compressor::new(1);
    let mut settings = CompressorParams::new();
    settings.set_basis_format(BasisTextureFormat::UASTC4x4);
    settings.set_color_space(ColorSpace::Linear);
    settings.set_rdo_uastc(rdo);
    settings.set_print_status_to_stdout(false);
    settings.source_image_mut(0).init(strip.texels.as_flattened(), strip.width as u32, strip.height as u32, 4);
    // SAFETY: `settings` is alive and holds one whole image, and `process` runs only after `init` has accepted it.
    // The flags go through the C interface because the wrapper's setter cannot clear the default's bits.
    unsafe {
        sys::compressor_params_set_pack_uastc_flags(settings.0, effort);
        ensure!(compressor.init(&settings), "the UASTC encoder refused its settings");
        compressor.process().map_err(|code| anyhow!("the UASTC encoder failed: {code:?}"))?;
    }
    // A .basis file of one slice ends with that slice's blocks.
    let file = compressor.basis_file();
    let start = file.len().checked_sub(out.len()).context("the UASTC encoder wrote too little")?;
    out.copy_from_slice(&file[start..]);
    Ok(())
}
