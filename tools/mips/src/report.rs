//! Each texture's report, summary, warnings and preview, which are kept after its levels are freed.

use anyhow::Result;
use bakehouse_command::{Baked, Stages, Wanted};
use bakehouse_files::text;
use bakehouse_preview::Canvas;
use bakehouse_texture::{Format, Texture};
use serde::Serialize;

use crate::batch::Job;
use crate::encode::Chains;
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
    /// With a cube counting as six.
    layers: usize,
    cube: bool,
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
    /// `texture` is the chains in `format`, unless they went into PNG files.
    pub fn new(
        job: &Job,
        chains: &Chains,
        format: Format,
        texture: Option<&Texture>,
        wanted: Wanted,
        stages: &Stages,
    ) -> Result<Self> {
        let source = job.images[0].display().to_string();
        let chain = chains.first();
        let format_name = texture.map_or("png", |_| format.name());
        let kind = if chain.settings.role.is_none() && chain.role == Role::Normal { " normal map" } else { "" };
        let base = &chain.levels[0];
        let levels = text::counted(chain.levels.len(), "level", "levels");
        let elements = chains.layers.len() / chains.shape.faces();
        let shape = match (chains.shape.is_array, chains.shape.is_cube) {
            (false, false) => String::new(),
            (false, true) => " cube map".to_owned(),
            (true, false) => format!(" array of {}", text::counted(elements, "layer", "layers")),
            (true, true) => format!(" array of {}", text::counted(elements, "cube", "cubes")),
        };
        let label = job.images[0].file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            output: job.output.display().to_string(),
            role: chain.role,
            format: format_name.to_owned(),
            srgb: texture.map_or(chain.space.srgb, |texture| texture.encoding.srgb),
            layers: chains.layers.len(),
            cube: chains.shape.is_cube,
            gpu_bytes: texture.map(Texture::gpu_bytes),
            levels: wanted.report.then(|| stages.run("measure", || chains.measure(texture))).transpose()?,
            summary: format!("{} x {} {format_name}{kind}{shape}, {levels}", base.width, base.height),
            warnings: chains.format_warnings(format).iter().map(|warning| format!("{source}: {warning}")).collect(),
            preview_rows: if wanted.preview { chains.preview(&label, texture)? } else { Vec::new() },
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
