//! The water's material, whose extras name any textures.

use anyhow::Result;
use bakehouse_geometry::Wrap;
use bakehouse_model::writer::{Filter, ImageFormat, MaterialId, Sampler, TextureId, widen};
use bakehouse_model::{Material, Reflectance};
use glam::Vec4;
use serde_json::json;

use super::Exporter;

/// Opaque, since a blended sheet that overlaps itself sorts wrongly in a stock renderer.
const WATER_COLOUR: Vec4 = Vec4::new(0.05, 0.22, 0.32, 1.0);
/// Glossy, but rough enough that highlights do not flicker on a coarse grid.
const WATER_ROUGHNESS: f32 = 0.12;

impl Exporter<'_> {
    pub(super) fn add_material(&mut self) -> Result<MaterialId> {
        let mut material = Material {
            name: "water".to_owned(),
            base_colour: WATER_COLOUR,
            reflectance: Reflectance::untextured(0.0, WATER_ROUGHNESS),
            double_sided: true,
            ..Material::default()
        };
        if let Some(foam) = &self.flood.foam {
            material.extras["foam"] = json!({
                "texture": self.add_texture("foam", foam.png.clone(), Filter::Bilinear),
                "depth_range_m": widen(foam.depth_range_m),
                "row_seconds": self.flood.report.frames.iter().map(|frame| frame.seconds).collect::<Vec<_>>(),
            });
        }
        if self.flood.settings.vertex_animation {
            material.extras["vertex_animation"] = self.add_vertex_textures()?;
        }
        Ok(self.glb.material(&material))
    }

    pub(super) fn add_texture(&mut self, name: &str, png: Vec<u8>, filter: Filter) -> TextureId {
        let image = self.glb.image(name, ImageFormat::Png, png);
        self.glb.texture(image, Sampler { filter, wrap: [Wrap::Clamp; 2] })
    }
}
