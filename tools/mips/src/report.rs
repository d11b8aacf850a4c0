//! Each texture's report, summary, warnings and preview, which are kept after its levels are freed.

use anyhow::Result;
use bakehouse_command::{Baked, Stages, Wanted};
use bakehouse_files::text;
use bakehouse_preview::Canvas;
use bakehouse_texture::{Format, Texture};
use serde::Serialize;

use crate::batch::Job;
use crate::chain::Chain;
use crate::measure::LevelReport;
use crate::settings::Role;

/// A finished bake.
#[derive(Serialize)]
pub struct Textures {
    pub(crate) textures: Vec<TextureReport>,
}

#[derive(Serialize)]
pub struct TextureReport {
    source: String,
    output: String,
    role: Role,
    format: String,
    srgb: bool,
    gpu_bytes: Option<usize>,
    /// Measured only for a report that is written.
    levels: Option<Vec<LevelReport>>,
    #[serde(skip)]
    summary: String,
    #[serde(skip)]
    warnings: Vec<String>,
    #[serde(skip)]
    preview_rows: Vec<Vec<(String, Canvas)>>,
}

impl TextureReport {
    /// `texture` is the chain in `format`, unless it went into PNG files.
    pub fn new(
        job: &Job,
        chain: &Chain,
        format: Format,
        texture: Option<&Texture>,
        wanted: Wanted,
        stages: &Stages,
    ) -> Result<Self> {
        let source = job.image.display().to_string();
        let format_name = texture.map_or("png", |_| format.name());
        let kind = if chain.settings.role.is_none() && chain.role == Role::Normal { " normal map" } else { "" };
        let base = &chain.levels[0];
        let levels = text::counted(chain.levels.len(), "level", "levels");
        let label = job.image.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            output: job.output.display().to_string(),
            role: chain.role,
            format: format_name.to_owned(),
            srgb: texture.map_or(chain.space.srgb, |texture| texture.encoding.srgb),
            gpu_bytes: texture.map(|texture| texture.levels.iter().map(Vec::len).sum()),
            levels: wanted.report.then(|| stages.run("measure", || chain.measure(texture))).transpose()?,
            summary: format!("{} x {} {format_name}{kind}, {levels}", base.width, base.height),
            warnings: chain.format_warnings(format).iter().map(|warning| format!("{source}: {warning}")).collect(),
            preview_rows: if wanted.preview { chain.preview(&label, texture)? } else { Vec::new() },
            source,
        })
    }
}

impl Baked for Textures {
    fn report(&self) -> impl Serialize {
        self
    }

    fn warnings(&self) -> Vec<String> {
        self.textures.iter().flat_map(|texture| texture.warnings.clone()).collect()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        Canvas::sheet(&self.textures.iter().flat_map(|texture| texture.preview_rows.clone()).collect::<Vec<_>>()).png()
    }

    fn summary(&self) -> String {
        match &self.textures[..] {
            [only] => only.summary.clone(),
            all => text::counted(all.len(), "image", "images"),
        }
    }
}
