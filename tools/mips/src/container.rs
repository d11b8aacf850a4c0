//! The kind of file that a chain goes into.

use std::path::Path;

use anyhow::{Result, bail};
use bakehouse_command::{EngineOption, values};
use bakehouse_files::numbered;
use bakehouse_texture::{Format, Quality, Texture, png};
use clap::{Args, ValueEnum};
use rayon::prelude::*;

use crate::WriteFile;
use crate::encode::Chains;

/// How a chain is stored.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct FileSettings {
    /// How texels are stored [default: rgba8, or rgba16f for hdr]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// How hard a block encoder works
    #[arg(long, default_value = "balanced", ignore_case = true)]
    pub quality: Quality,
    /// Trade error for a smaller file after --zstd or an archive's compression, 0.1 to 10; 1 is usual. For bc1 to bc5, bc7, etc2 and uastc
    #[arg(long, value_name = "STRENGTH", value_parser = values::between_f32(0.1, 10.0))]
    pub rdo: Option<f32>,
    /// Shrink a KTX2 file with Zstandard, without loss
    #[arg(long)]
    pub zstd: bool,
    /// The kind of file; png writes NAME_0.png, NAME_1.png and so on [default: by -o; for a folder, by --engine]
    #[arg(long, ignore_case = true)]
    pub container: Option<Container>,
    #[command(flatten)]
    pub(crate) target: EngineOption,
}

/// A kind of file.
#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
#[expect(missing_docs, reason = "a doc comment would become help, and say no more than the name")]
pub enum Container {
    Ktx2,
    Dds,
    Png,
}

impl Container {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Ktx2 => "ktx2",
            Self::Dds => "dds",
            Self::Png => "png",
        }
    }

    /// Refuses settings that it cannot hold.
    pub(crate) fn check(self, settings: &FileSettings) -> Result<()> {
        match (self, settings.format) {
            (Self::Png, Some(format)) if format != Format::Rgba8 => {
                bail!("PNG cannot hold {}; write .ktx2", format.name())
            }
            (Self::Dds, Some(format)) if !format.fits_dds() => bail!("DDS cannot hold {}; write .ktx2", format.name()),
            _ if settings.zstd && self != Self::Ktx2 => bail!("only KTX2 takes --zstd"),
            (_, Some(Format::Etc1s)) if settings.zstd || settings.rdo.is_some() => {
                bail!("etc1s has a compression of its own, which --quality sets; leave out --zstd and --rdo")
            }
            (_, format) if settings.rdo.is_some() && !format.is_some_and(Format::has_rdo) => {
                bail!("--rdo is for bc1, bc3, bc4, bc5, bc7, etc2 and uastc; give one as --format")
            }
            _ => Ok(()),
        }
    }

    /// Writes the file `output`, or the PNG files that stand for it. `texture` is the encoded chains, and `None` for PNG.
    pub(crate) fn write(
        self,
        output: &Path,
        chains: &Chains,
        texture: Option<&Texture>,
        zstd: bool,
        write: WriteFile,
    ) -> Result<()> {
        match texture {
            Some(texture) if self == Self::Dds => write(output, &|file| texture.write_dds(file)),
            Some(texture) => write(output, &|file| texture.write_ktx2(zstd, file)),
            None => write_pngs(output, chains, write),
        }
    }
}

fn write_pngs(output: &Path, chains: &Chains, write: WriteFile) -> Result<()> {
    for (layer, chain) in chains.layers.iter().enumerate() {
        let is_layered = chains.shape.is_array || chains.shape.is_cube;
        let output = if is_layered { numbered(output, layer) } else { output.to_owned() };
        let files: Vec<Vec<u8>> =
            chain.levels.par_iter().with_max_len(1).map(|level| png(level, chain.space.srgb)).collect::<Result<_>>()?;
        for (level, bytes) in files.iter().enumerate() {
            write(&numbered(&output, level), &|file| Ok(file.write_all(bytes)?))?;
        }
    }
    Ok(())
}
