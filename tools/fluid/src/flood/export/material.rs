//! The water's material, whose extras name any textures.

use bakehouse_geometry::Wrap;
use bakehouse_model::writer::{Filter, ImageFormat, Sampler, TextureId, short_numbers, widen};
use bakehouse_model::{Material, Reflectance};
use glam::Vec4;
use serde_json::json;

use super::Exporter;

/// Opaque, since a blended sheet that overlaps itself sorts wrongly in a stock renderer.
const WATER_COLOUR: Vec4 = Vec4::new(0.05, 0.22, 0.32, 1.0);
/// Glossy, but rough enough that highlights do not flicker on a coarse grid.
const WATER_ROUGHNESS: f32 = 0.12;

impl Exporter<'_> {
    /// Adds the textures that were asked for, and returns a material that names them.
    pub(super) fn build_material(&mut self) -> Material {
        let flood = self.flood;
        let mut material = Material {
            name: "water".to_owned(),
            base_colour: WATER_COLOUR,
            reflectance: Reflectance::untextured(0.0, WATER_ROUGHNESS),
            double_sided: true,
            ..Material::default()
        };
        let frame_seconds: Vec<f64> = flood.source.frames().iter().map(|frame| frame.seconds).collect();
        material.extras["uv_size_m"] = json!(short_numbers(&flood.water.uv_size_m().to_array()));
        if let Some(foam) = &flood.effects.foam {
            material.extras["foam"] = json!({
                "texture": self.add_texture("foam", foam.png.clone(), Filter::Bilinear),
                "depth_range_m": widen(foam.depth_range_m),
                "row_seconds": frame_seconds,
            });
        }
        if let Some(flow_map) = &flood.effects.flow_map {
            material.extras["flow_map"] = json!({
                "texture": self.add_texture("flow", flow_map.png.clone(), Filter::Bilinear),
                "tiles": flow_map.tiles.to_array(),
                "uv_range": widen(flow_map.uv_range),
                "speed_range": widen(flow_map.speed_range),
                "tile_seconds": frame_seconds,
            });
        }
        material
    }

    pub(super) fn add_texture(&mut self, name: &str, png: Vec<u8>, filter: Filter) -> TextureId {
        let image = self.glb.image(name, ImageFormat::Png, png);
        self.glb.texture(image, Sampler { filter, wrap: [Wrap::Clamp; 2] })
    }
}
