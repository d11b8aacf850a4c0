//! Punctual lights.

use serde_json::json;

use super::document::push;
use super::{Glb, Node, widen};
use crate::{Light, LightKind};

const LIGHTS: &str = "KHR_lights_punctual";
/// glTF wants a spot's inner angle to be smaller than its outer one.
const MAX_INNER_ANGLE_SHARE: f32 = 0.99;

/// A light of the file.
#[derive(Clone, Copy, Debug)]
pub struct LightId(pub(super) usize);

impl Glb {
    /// Adds a light, which any number of nodes may carry. glTF has no panels, so one becomes a point.
    pub fn light(&mut self, light: &Light) -> LightId {
        let mut described = match light.kind {
            LightKind::Directional => json!({"type": "directional"}),
            LightKind::Point | LightKind::Area => json!({"type": "point"}),
            LightKind::Spot { inner_angle, outer_angle } => {
                let inner_angle = inner_angle.min(outer_angle * MAX_INNER_ANGLE_SHARE);
                json!({"type": "spot", "spot": {"innerConeAngle": widen(inner_angle), "outerConeAngle": widen(outer_angle)}})
            }
        };
        described["color"] = json!(light.colour.to_array().map(widen));
        described["intensity"] = widen(light.intensity).into();
        if let Some(range) = light.range {
            described["range"] = widen(range).into();
        }
        LightId(push(&mut self.lights, described))
    }

    pub(super) fn list_lights(&mut self) {
        if !self.lights.is_empty() {
            self.extension(LIGHTS, json!({"lights": self.lights}));
        }
    }
}

impl Node {
    /// Makes it carry a light, which shines along its -Z.
    pub fn with_light(mut self, light: LightId) -> Self {
        self.extensions.insert(LIGHTS, json!({"light": light.0}));
        self
    }
}
