//! Makes the textures that make spray look wet: variations of froth, a distortion map, sparkles, and noise to light them.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod flipbook;
mod foam;
mod photograph;
mod preview;
mod settings;
mod sparkles;
mod waves;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_texture::Image;
use fastrand::Rng;
use serde::Serialize;

use crate::foam::Foam;
use crate::photograph::{Crop, Photograph};
pub use crate::settings::Settings;
use crate::sparkles::Sparkles;

/// Rises whenever the same input would give other bytes.
pub const OUTPUT_VERSION: u32 = 1;

/// A photograph that is enlarged more than this looks blurred.
const MAX_ENLARGEMENT: f32 = 2.0;

/// A finished bake.
pub struct BakedFroth {
    /// The variations, in sRGB with straight alpha.
    pub flipbook: Image,
    /// Offsets of U and V, in red and green.
    pub distortion: Image,
    /// White texels on black.
    pub sparkles: Image,
    /// Grey.
    pub noise: Image,
    source: Option<(Photograph, Vec<Crop>)>,
    report: Report,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Report {
    cells: [usize; 2],
    /// Each variation's mean alpha.
    opacities: Vec<f32>,
    sparkles: usize,
    sparkle_spacing: f32,
    sparkles_apart_texels: i32,
}

/// Makes the set, from a photograph and its name if there is one.
pub fn bake(photograph: Option<(&str, &Image)>, settings: &Settings, stages: &Stages) -> Result<BakedFroth> {
    settings.check()?;
    // Each texture has its own numbers, so that changing one leaves the others as they were.
    let random = |stream: usize| Rng::with_seed(u64::from(settings.seed) << 16 | stream as u64).fork();
    let mut warnings = Vec::new();
    let source = photograph.map(|(name, image)| {
        let photograph = Photograph::new(image, settings.cell_texels).with_context(|| name.to_owned())?;
        let crops = photograph.choose_crops(settings.frames(), &mut random(0)).with_context(|| name.to_owned())?;
        let enlargement = settings.cell_texels as f32 / photograph.crop_texels();
        if enlargement > MAX_ENLARGEMENT {
            warnings
                .push(format!("{name}: it is enlarged {enlargement:.1} times, which blurs it; lower --cell-texels"));
        }
        anyhow::Ok((photograph, crops))
    });
    let source = source.transpose()?;

    let puffs = stages.each("flipbook", settings.frames(), |frame| {
        let random = &mut random(4 + frame);
        let foam = match &source {
            Some((photograph, crops)) => photograph.cut(crops[frame], settings.cell_texels),
            None => Foam::grow(settings.cell_texels, random),
        };
        Ok(flipbook::puff(&foam, settings, random))
    })?;
    let sparkles =
        stages.run("sparkles", || Sparkles::scatter(settings.sparkles, settings.tile_texels, &mut random(1)));
    let report = Report {
        cells: settings.cells,
        opacities: puffs.iter().map(mean_alpha).collect(),
        sparkles: settings.sparkles,
        sparkle_spacing: sparkles.spacing(),
        sparkles_apart_texels: sparkles.min_apart_texels(),
    };
    Ok(BakedFroth {
        flipbook: flipbook::assemble(&puffs, settings),
        distortion: stages.run("waves", || waves::distortion(settings.tile_texels, &mut random(2))),
        sparkles: sparkles.image(),
        noise: stages.run("waves", || waves::noise(settings.tile_texels, &mut random(3))),
        source,
        report,
        warnings,
    })
}

fn mean_alpha(image: &Image) -> f32 {
    let row = |y| (0..image.width).map(|x| image.get(x, y).w).sum::<f32>();
    (0..image.height).map(row).sum::<f32>() / (image.width * image.height) as f32
}

impl Baked for BakedFroth {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let Report { cells: [columns, rows], sparkles, sparkles_apart_texels, .. } = self.report;
        format!(
            "{columns}x{rows} variations, and {sparkles} sparkles that stay apart down to {sparkles_apart_texels} texels"
        )
    }
}
