//! Makes a texture's mip chain, with the filters that suit its role, and measures what each level keeps.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod batch;
mod chain;
mod container;
mod cube;
mod default_filter;
mod downsample;
mod encode;
mod engine;
mod filter_space;
mod histogram;
mod layers;
mod mean_correction;
mod means;
mod measure;
mod normal_map;
mod pack;
mod prepare;
mod preview;
mod pyramid;
mod report;
mod resize;
mod roughness;
mod settings;
mod sources;

use std::path::Path;

use anyhow::{Context, Result};
use bakehouse_command::{Stages, Wanted};
use bakehouse_files::FillFile;

use crate::batch::Job;
pub use crate::batch::{Batch, ExtraImages};
pub use crate::container::{Container, FileSettings};
use crate::engine::Target;
use crate::report::TextureReport;
pub use crate::report::Textures;
pub use crate::resize::{Resize, Rounding};
pub use crate::settings::{Channels, Filter, Role, Settings};

/// Rises whenever the same images would give other bytes.
pub const OUTPUT_VERSION: u32 = 4;

/// A folder's preview shows only this many of its images, so that the sheet stays a size that viewers can open.
const MAX_PREVIEWED_IMAGES: usize = 8;

/// Takes each file as soon as it is made, so that only the images being baked are in memory.
pub type WriteFile<'a> = &'a (dyn Fn(&Path, FillFile) -> Result<()> + Sync);

/// Bakes the images in parallel.
pub fn bake(batch: &Batch, settings: &Settings, wanted: Wanted, write: WriteFile, stages: &Stages) -> Result<Textures> {
    let bake_job = |index: usize| {
        let wanted = Wanted { preview: wanted.preview && index < MAX_PREVIEWED_IMAGES, ..wanted };
        bake_texture(&batch.jobs[index], batch, settings, wanted, write, stages)
    };
    Ok(Textures { textures: stages.each("images", batch.jobs.len(), bake_job)? })
}

fn bake_texture(
    job: &Job,
    batch: &Batch,
    settings: &Settings,
    wanted: Wanted,
    write: WriteFile,
    stages: &Stages,
) -> Result<TextureReport> {
    let Batch { container, file, .. } = *batch;
    let name = || job.images[0].display().to_string();
    let sources = stages.run("read", || batch.read(job, settings))?;
    let role = sources.choose_role(settings, file.format);
    let format = file.format.unwrap_or(sources.default_format(role, settings, container));
    let target = Target { engine: file.target.engine, container };
    target.check_format(format, sources.layers.shape).with_context(|| job.output.display().to_string())?;
    let settings = target.adapt_settings(settings, format, sources.layers.shape);
    let chains = sources.build_chains(role, format, &settings, stages).with_context(name)?;

    let encode = || stages.run("encode", || chains.encode(format, file));
    let mut texture = (container != Container::Png).then(encode).transpose().with_context(name)?;
    if let Some(texture) = &mut texture {
        target.adapt_texture(texture, &chains).with_context(name)?;
    }
    stages.run("write", || container.write(&job.output, &chains, texture.as_ref(), file.zstd, write))?;
    TextureReport::new(job, &chains, format, texture.as_ref(), wanted, stages)
}
