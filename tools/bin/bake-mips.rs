//! `bake-mips`: an image as a mip chain in a GPU format.

mod mips {
    pub mod jobs;
    pub mod options;
}

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use bakehouse_command::Run;
use bakehouse_files::{numbered, text};
use bakehouse_mips::{Role, Sources};
use bakehouse_preview::Canvas;
use bakehouse_texture::{Depth, Format};
use serde_json::{Value, json};

use crate::mips::jobs::{self, Job};
use crate::mips::options::{Container, Options};

/// A folder's preview shows its first images.
const MOST_PREVIEWED: usize = 8;

struct Baked {
    summary: String,
    warnings: Vec<String>,
    report: Value,
    preview: Vec<Vec<(String, Canvas)>>,
}

fn main() -> ExitCode {
    bakehouse_command::bake(bake)
}

fn bake(options: &Options, run: &mut Run) -> Result<String> {
    let (jobs, container) = jobs::list(options, &run.inputs)?;
    check(options, container, jobs.len())?;
    let previewed = if options.shared.preview.is_some() { MOST_PREVIEWED } else { 0 };
    let baked =
        run.stages.each("images", jobs.len(), |at| bake_one(&jobs[at], container, at < previewed, options, run))?;

    for (job, baked) in jobs.iter().zip(&baked) {
        baked.warnings.iter().for_each(|warning| run.warn(format!("{}: {warning}", job.image.display())));
    }
    run.report(&json!({"textures": baked.iter().map(|baked| &baked.report).collect::<Vec<_>>()}))?;
    run.preview(
        || Ok(Canvas::sheet(&baked.iter().flat_map(|baked| baked.preview.clone()).collect::<Vec<_>>()).png()?),
    )?;
    Ok(if let [only] = &baked[..] { only.summary.clone() } else { text::counted(baked.len(), "image", "images") })
}

fn check(Options { file, extra, shared, .. }: &Options, container: Container, images: usize) -> Result<()> {
    let output = shared.output.display();
    match (container, file.format) {
        (Container::Png, Some(format)) if format != Format::Rgba8 => {
            bail!("{output}: PNG cannot hold {}; write .ktx2", format.name())
        }
        (Container::Dds, Some(format)) if !format.fits_dds() => {
            bail!("{output}: DDS cannot hold {}; write .ktx2", format.name())
        }
        _ if file.zstd && container != Container::Ktx2 => bail!("{output}: only KTX2 takes --zstd"),
        _ if images > 1 && (extra.alpha.is_some() || extra.normal_map.is_some() || !extra.level_image.is_empty()) => {
            bail!("--alpha, --normal-map and --level-image belong to one image; bake that one alone")
        }
        _ => Ok(()),
    }
}

fn bake_one(job: &Job, container: Container, previewed: bool, options: &Options, run: &Run) -> Result<Baked> {
    let (settings, file, stages, name) =
        (options.settings(), &options.file, &run.stages, || job.image.display().to_string());
    let sources = stages.run("read", || read(&job.image, options, run))?;
    let role = sources.role(&settings);
    let is_recognised = settings.role.is_none() && role == Role::Normal;
    let keeps_floats =
        container != Container::Png && (role == Role::Hdr || (is_recognised && sources.image.depth() == Depth::F32));
    let format = file.format.unwrap_or(if keeps_floats { Format::Rgba16f } else { Format::Rgba8 });
    let depth = if format.is_float() { Depth::F32 } else { Depth::U8 };
    let chain = bakehouse_mips::bake(sources, &settings, depth, stages).with_context(name)?;

    let encode = || stages.run("encode", || chain.encode(format, file.quality));
    let texture = (container != Container::Png).then(encode).transpose().with_context(name)?;
    stages.run("write", || match &texture {
        Some(texture) if container == Container::Dds => run.write(&job.output, &texture.dds()?),
        Some(texture) => run.write(&job.output, &texture.ktx2(file.zstd)?),
        None => (0..).zip(chain.pngs()?).try_for_each(|(at, png)| run.write(&numbered(&job.output, at), &png)),
    })?;

    let (width, height, stored) =
        (chain.levels[0].width, chain.levels[0].height, texture.as_ref().map_or("png", |_| format.name()));
    let measure = || stages.run("measure", || chain.measure(texture.as_ref()));
    let report = json!({
        "source": job.image.to_string_lossy(),
        "output": job.output.to_string_lossy(),
        "role": chain.role,
        "format": stored,
        "srgb": texture.as_ref().map_or(chain.is_srgb(), |texture| texture.encoding.srgb),
        "gpu_bytes": texture.as_ref().map(|texture| texture.levels.iter().map(Vec::len).sum::<usize>()),
        "levels": options.shared.report.as_ref().map(|_| measure()).transpose()?,
    });
    let label = job.image.file_name().unwrap_or_default().to_string_lossy();
    let kind = if is_recognised { " normal map" } else { "" };
    Ok(Baked {
        summary: format!("{width} x {height} {stored}{kind}, {}", text::counted(chain.levels.len(), "level", "levels")),
        warnings: chain.losses(format),
        report,
        preview: if previewed { chain.preview(&label, texture.as_ref())? } else { Vec::new() },
    })
}

fn read(image: &Path, Options { extra, .. }: &Options, run: &Run) -> Result<Sources> {
    let read = |path: &Path| bakehouse_texture::read(path, &run.inputs);
    let named = |path: &PathBuf| Ok((path.display().to_string(), read(path)?));
    Ok(Sources {
        image: read(image)?,
        alpha: extra.alpha.as_deref().map(read).transpose()?,
        normal_map: extra.normal_map.as_deref().map(read).transpose()?,
        given_levels: extra.level_image.iter().map(named).collect::<Result<_>>()?,
    })
}
