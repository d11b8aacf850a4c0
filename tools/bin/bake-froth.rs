//! `bake-froth`: the textures that make spray look wet.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::{Run, expect_extension};
use bakehouse_froth::Settings;
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake-froth -o froth.png --seed 3 --preview froth-set.png
  bake-froth surf.jpg -o froth.png --cells 4x2 --density 0.7";

/// Makes a flipbook of froth, a distortion map, sparkles and noise, from a photograph or a seed.
#[derive(Parser)]
#[command(name = "bake-froth", version, after_help = EXAMPLES)]
struct Options {
    /// Foam on darker water [default: foam that is grown from the seed]
    #[arg(value_name = "PHOTOGRAPH")]
    photograph: Option<PathBuf>,
    /// The distortion map [default: NAME-distortion.png, beside the flipbook]
    #[arg(long, value_name = "FILE")]
    distortion_output: Option<PathBuf>,
    /// The sparkles [default: NAME-sparkles.png]
    #[arg(long, value_name = "FILE")]
    sparkles_output: Option<PathBuf>,
    /// The noise [default: NAME-noise.png]
    #[arg(long, value_name = "FILE")]
    noise_output: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bakehouse_froth::OUTPUT_VERSION, bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let output = run.output();
    let beside = |chosen: &Option<PathBuf>, suffix: &str| {
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(suffix);
        chosen.clone().unwrap_or(output.with_file_name(name))
    };
    let tile_paths = [
        beside(&options.distortion_output, "-distortion.png"),
        beside(&options.sparkles_output, "-sparkles.png"),
        beside(&options.noise_output, "-noise.png"),
    ];
    for path in [&output].into_iter().chain(&tile_paths) {
        expect_extension(path, &["png"])?;
    }
    let name = options.photograph.as_ref().map(|path| path.to_string_lossy());
    let read = |path: &PathBuf| run.stages.run("read", || bakehouse_texture::read(path, &run.inputs));
    let image = options.photograph.as_ref().map(read).transpose()?;

    let froth = bakehouse_froth::bake(name.as_deref().zip(image.as_ref()), &options.settings, &run.stages)?;
    run.publish(&froth)?;

    run.write(&output, &bakehouse_texture::png(&froth.flipbook, true)?)?;
    for (path, tile) in tile_paths.iter().zip([&froth.distortion, &froth.sparkles, &froth.noise]) {
        run.write(path, &bakehouse_texture::png(tile, false)?)?;
    }
    Ok(())
}
