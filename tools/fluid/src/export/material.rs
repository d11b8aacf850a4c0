//! The water's material, whose extras lead to any textures.

use anyhow::Result;
use bakehouse_model::writer::short_numbers;
use serde_json::json;

use super::Export;

const LINEAR: u32 = 9729;
const CLAMP: u32 = 33071;

impl Export<'_> {
    pub(super) fn material(&mut self) -> Result<usize> {
        // Opaque: a blended sheet that overlaps itself sorts wrongly in a stock renderer.
        let mut material = json!({
            "name": "water",
            "doubleSided": true,
            "pbrMetallicRoughness": {"baseColorFactor": [0.05, 0.22, 0.32, 1], "metallicFactor": 0, "roughnessFactor": 0.12},
        });
        if let Some(foam) = &self.flood.foam {
            let sampler = json!({"magFilter": LINEAR, "minFilter": LINEAR, "wrapS": CLAMP, "wrapT": CLAMP});
            let (sampler, frames) = (self.glb.push("samplers", sampler), &self.flood.report.frames);
            material["extras"] = json!({"foam": {
                "texture": self.texture("foam", foam.png.clone(), sampler),
                "depth_range_m": short_numbers(&[foam.depth_range])[0],
                "row_seconds": frames.iter().map(|frame| frame.seconds).collect::<Vec<_>>(),
            }});
        }
        if self.flood.has_vertex_textures {
            material["extras"]["vertex_animation"] = self.vertex_textures()?;
        }
        Ok(self.glb.push("materials", material))
    }

    pub(super) fn texture(&mut self, name: &str, png: Vec<u8>, sampler: usize) -> usize {
        let source = self.glb.image(name, "image/png", png);
        self.glb.push("textures", json!({"sampler": sampler, "source": source}))
    }
}
