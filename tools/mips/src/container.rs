//! The kind of file that a chain goes into.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_files::numbered;
use bakehouse_texture::{Format, Quality, Texture};
use clap::{Args, ValueEnum};

use crate::chain::Chain;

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
    /// Shrink a KTX2 file with Zstandard, without loss
    #[arg(long)]
    pub zstd: bool,
    /// The kind of file; png writes NAME_0.png, NAME_1.png and so on [default: by -o; ktx2 for a folder]
    #[arg(long, ignore_case = true)]
    pub container: Option<Container>,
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
            _ => Ok(()),
        }
    }

    /// The path and bytes of each file to write for `output`. `texture` is the encoded chain, and is `None` for PNG.
    pub(crate) fn files(
        self,
        output: &Path,
        chain: &Chain,
        texture: Option<&Texture>,
        zstd: bool,
    ) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        Ok(match texture {
            Some(texture) if self == Self::Dds => vec![(output.to_owned(), texture.dds()?)],
            Some(texture) => vec![(output.to_owned(), texture.ktx2(zstd)?)],
            None => (0..).map(|level| numbered(output, level)).zip(chain.encode_pngs()?).collect(),
        })
    }
}
