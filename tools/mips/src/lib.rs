//! Makes a texture's mip chain, with the filters that suit its role, and measures what each level keeps.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod batch;
mod chain;
mod container;
mod default_filter;
mod downsample;
mod encode;
mod filter_space;
mod histogram;
mod mean_correction;
mod means;
mod measure;
mod normal_map;
mod prepare;
mod preview;
mod pyramid;
mod report;
mod roughness;
mod settings;

use std::path::Path;

use anyhow::{Context, Result};
use bakehouse_command::{Stages, Wanted};
use bakehouse_texture::{Depth, Format};

use crate::batch::Job;
pub use crate::batch::{Batch, ExtraImages};
pub use crate::container::{Container, FileSettings};
use crate::report::TextureReport;
pub use crate::report::Textures;
pub use crate::settings::{Channels, Filter, Role, Settings};

/// Rises whenever the same images would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// A folder's preview shows only this many of its images, so that the sheet stays a size that viewers can open.
const MAX_PREVIEWED_IMAGES: usize = 8;

/// Takes each file as soon as it is made, so that only the images being baked are in memory.
pub type WriteFile<'a> = &'a (dyn Fn(&Path, &[u8]) -> Result<()> + Sync);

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
    let name = || job.image.display().to_string();
    let sources = stages.run("read", || batch.read(job))?;

    let role = sources.choose_role(settings, file.format);
    let is_float_normal_map = settings.role.is_none() && role == Role::Normal && sources.image.depth() == Depth::F32;
    let keeps_floats = container != Container::Png && (role == Role::Hdr || is_float_normal_map);
    let format = file.format.unwrap_or(if keeps_floats { Format::Rgba16f } else { Format::Rgba8 });
    let depth = if format.is_float() { Depth::F32 } else { Depth::U8 };
    let chain = chain::build(sources, role, settings, depth, stages).with_context(name)?;

    let encode = || stages.run("encode", || chain.encode(format, file.quality));
    let texture = (container != Container::Png).then(encode).transpose().with_context(name)?;
    stages.run("write", || {
        let files = container.files(&job.output, &chain, texture.as_ref(), file.zstd)?;
        for (path, bytes) in &files {
            write(path, bytes)?;
        }
        anyhow::Ok(())
    })?;
    TextureReport::new(job, &chain, format, texture.as_ref(), wanted, stages)
}
