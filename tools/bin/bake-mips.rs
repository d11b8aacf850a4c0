//! `bake-mips`: an image as a mip chain in a GPU format.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::Run;
use bakehouse_files::FillFile;
use bakehouse_mips::{Batch, ExtraImages, FileSettings, Settings};
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-mips froth.png -o froth.ktx2 --format bc7 --preview froth-levels.png
  bake-mips ao.png rough.png metal.png --pack r1,r2,r3 -o orm.ktx2 --format bc7 --rdo 1 --zstd
  bake-mips textures/leaves -o baked/leaves --role cutout --format uastc --zstd";

/// Makes mip chains that keep a texture sharp, in every GPU format.
#[derive(Parser)]
#[command(name = "bake-mips", version, after_help = EXAMPLES)]
struct Options {
    /// An image; or several, or folders of them, in which case -o is a folder unless --pack, --cube or --array joins them
    #[arg(required = true)]
    images: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    extra: ExtraImages,
    #[command(flatten)]
    file: FileSettings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_mips::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let batch = Batch::list(&options.images, &options.extra, &options.file, &run.output(), &run.inputs)?;
    let write = |path: &Path, fill: FillFile| run.write_with(path, fill);
    let textures = bakehouse_mips::bake(&batch, &options.settings, run.wanted(), &write, &run.stages)?;
    run.publish(&textures)
}
