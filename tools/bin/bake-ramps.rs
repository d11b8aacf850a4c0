//! `bake-ramps`: a top-down light texture for particles.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_command::{BakeOptions, Baker, Run, SourceOptions, values};
use bakehouse_ramps::{FitSettings, Gathered, Mapping, Ramps, Report};
use clap::{Args, Parser};

const MOST_TEXELS_A_SIDE: f64 = 2048.0;

const EXAMPLES: &str = "Examples:
  bake-ramps corridor.glb lamps.glb -o light.png --height-range 0,1.5 --preview light-fit.png
  bake-ramps dusk.toml -o light.png --table-output light.json

A ramps file:
  from = [0, 0]
  to = [0, -20]
  width = 4
  along = [{ at = 0, color = \"#ffd9a0\" }, { at = 20, color = \"#405070\" }]
  across = [{ at = -2, intensity = 0.4 }, { at = 0 }, { at = 2, intensity = 0.4 }]";

/// Makes a top-down light texture for particles: a ramp along the set times a ramp across it, written by hand or
/// fitted to the set's lights and shadows.
#[derive(Parser)]
#[command(name = "bake-ramps", version, after_help = EXAMPLES)]
struct Options {
    /// One TOML file of ramps, or the models that together hold the set and its lights
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    /// Texels along and across the set, 1 to 2048 each
    #[arg(long, value_name = "ALONGxACROSS", default_value = "256x64", value_parser = texels)]
    texels: [usize; 2],
    /// The light that a white texel stands for [default: the brightest; for written ramps, at least 1]
    #[arg(long, value_name = "LUX", value_parser = values::between(1e-6, 1e12))]
    white: Option<f64>,
    /// Write the mapping and the two ramps as JSON
    #[arg(long, value_name = "FILE")]
    table_output: Option<PathBuf>,
    #[command(flatten)]
    fit: FitOptions,
    #[command(flatten)]
    shared: BakeOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Fitting to models")]
struct FitOptions {
    /// Where the texture's centre line starts, in metres [default: around the set, the long way]
    #[arg(long, value_name = "X,Z", value_parser = values::pair, requires_all = ["to", "width"], allow_hyphen_values = true)]
    from: Option<[f64; 2]>,
    /// Where that line ends
    #[arg(long, value_name = "X,Z", value_parser = values::pair, requires = "from", allow_hyphen_values = true)]
    to: Option<[f64; 2]>,
    /// The texture's width across that line
    #[arg(long, value_name = "METRES", value_parser = values::positive, requires = "from")]
    width: Option<f64>,
    /// The world's Y between which particles fly, in metres [default: the 2 m above the floor]
    #[arg(long, value_name = "LOW,HIGH", value_parser = heights, allow_hyphen_values = true)]
    height_range: Option<[f64; 2]>,
    /// Linear light that reaches everywhere, in lux, in place of bounces and the sky [default: none]
    #[arg(long, value_name = "R,G,B", value_parser = ambient)]
    ambient: Option<[f64; 3]>,
    #[command(flatten)]
    source: SourceOptions,
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_ramps::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

fn main() -> ExitCode {
    bakehouse_command::bake(bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<String> {
    let is_exr = options.shared.expect_extension(&["png", "exr"])? == "exr";
    let (mut ramps, truth) = match options.sources.iter().find(|path| is_toml(path)) {
        Some(path) => (written(path, options, run)?, None),
        None => fitted(options, run).map(|(ramps, truth)| (ramps, Some(truth)))?,
    };
    if let Some(white) = options.white {
        ramps = ramps.exposed(white);
    }
    let report = run.stages.run("measure", || Report::new(&ramps, truth.as_ref()));
    if report.over_white > 0.0 && !is_exr {
        run.warn(format!("{:.1}% of the texels are clamped; raise --white, or write .exr", report.over_white * 100.0));
    }
    run.report(&report)?;
    run.preview(|| bakehouse_ramps::preview(&ramps, truth.as_ref()))?;

    run.write(&options.shared.output, &if is_exr { ramps.exr()? } else { ramps.png()? })?;
    if let Some(path) = &options.table_output {
        run.write(path, ramps.json().as_bytes())?;
    }
    let error = report.fit.map(|fit| format!(", {:.1} sRGB steps from the true light (RMS)", fit.rms_steps));
    Ok(format!("{} x {} texels{}", report.size[0], report.size[1], error.unwrap_or_default()))
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn written(path: &Path, Options { sources, texels, fit, .. }: &Options, run: &Run) -> Result<Ramps> {
    ensure!(sources.len() == 1, "{}: a ramps file is the whole light; give it alone, or only models", path.display());
    let given = [
        ("--from", fit.from.is_some()),
        ("--height-range", fit.height_range.is_some()),
        ("--ambient", fit.ambient.is_some()),
        ("--up", fit.source.up.is_some()),
        ("--scale", fit.source.scale.is_some()),
    ];
    if let Some((option, _)) = given.iter().find(|(_, given)| *given) {
        bail!("{}: {option} is for fitting to models; leave it out, and edit the file instead", path.display());
    }
    bakehouse_ramps::written(path, &run.inputs.read_text(path)?, *texels)
}

fn fitted(Options { sources, texels, fit, .. }: &Options, run: &mut Run) -> Result<(Ramps, Gathered)> {
    let line = fit.from.zip(fit.to).zip(fit.width);
    let settings = FitSettings {
        mapping: line.map(|((from, to), width_m)| Mapping::new(from, to, width_m)).transpose()?,
        heights_m: fit.height_range,
        ambient_lux: fit.ambient.unwrap_or_default().into(),
    };
    let models = run
        .stages
        .each("read", sources.len(), |at| bakehouse_model::read(&sources[at], fit.source.into(), &run.inputs))?;
    models.iter().flat_map(|model| &model.warnings).for_each(|warning| run.warn(warning));
    let names = || sources.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ");
    bakehouse_ramps::fit(&models, *texels, &settings, &run.stages).with_context(names)
}

fn texels(text: &str) -> Result<[usize; 2], String> {
    let whole = |sides: &[f64; 2]| sides.iter().all(|side| side.fract() == 0.0 && *side <= MOST_TEXELS_A_SIDE);
    let sides = values::extent(text).ok().filter(whole).map(|sides| sides.map(|side| side as usize));
    sides.ok_or_else(|| format!("expected whole numbers from 1 to {MOST_TEXELS_A_SIDE}, as in 256x64"))
}

fn heights(text: &str) -> Result<[f64; 2], String> {
    let most = Mapping::FARTHEST_M;
    let heights = values::pair(text).ok().filter(|&[low, high]| [-most, low, high, most].is_sorted());
    heights.ok_or_else(|| format!("expected LOW,HIGH within {most} m of zero, as in 0,2"))
}

fn ambient(text: &str) -> Result<[f64; 3], String> {
    let colour = values::point(text).ok().filter(|colour| colour.iter().all(|lux| (0.0..=1e12).contains(lux)));
    colour.ok_or_else(|| "expected red, green and blue from 0 to 1e12, as in 2,3,5".into())
}
