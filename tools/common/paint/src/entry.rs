//! One entry of a surfaces file, resolved against the ground.

use std::sync::Arc;

use anyhow::{Result, bail};
use bakehouse_model::NamePattern;
use glam::{DVec2, DVec3, DVec4, Vec3Swizzles};

use crate::Part;
use crate::min_max::MinMaxImage;
use crate::spec::{SourceKeys, Spec, WrapMode};
use crate::surfaces::Layer;

/// A `[[weights]]`, `[[ids]]` or `[[cover]]` entry.
pub struct PaintEntry {
    pub source: ValueSource,
    pub effect: Effect,
    /// Whether it applies to each of the ground's parts.
    pub applies_to_part: Vec<bool>,
}

/// Where an entry's four channels come from.
pub enum ValueSource {
    /// One in every channel.
    Constant,
    /// The set of vertex colours with this index.
    VertexColours(usize),
    Image {
        image: Arc<MinMaxImage>,
        wrap: WrapMode,
        projection: Projection,
        flip_v: bool,
    },
}

/// How an image is mapped onto the ground.
pub enum Projection {
    /// By the UV set with this index.
    Uv(usize),
    /// From above, between the world's X and Z of the image's top left and of its bottom right.
    Planar([DVec2; 2]),
}

/// How an entry's channels change the surfaces' weights.
pub enum Effect {
    /// Each listed channel is added to a layer.
    Weights(Vec<(usize, Layer)>),
    /// A red byte of N selects the layer at index N - 1, and 0 selects none.
    Ids(Vec<Layer>),
    /// One channel is the opacity of a layer over what is under it, where the ground is within both ranges.
    Cover { layer: Layer, channel: usize, invert: bool, slope_degrees: [f64; 2], height_m: [f64; 2] },
}

impl PaintEntry {
    pub fn new(
        keys: &SourceKeys,
        image: Option<Arc<MinMaxImage>>,
        effect: Effect,
        spec: &Spec,
        parts: &[Part],
    ) -> Result<Self> {
        let source = ValueSource::new(keys, image).map_err(|cause| spec.error(keys.span.clone(), cause))?;
        let applies_to_part = match_parts(keys, spec, parts)?;
        for (part, &applies) in parts.iter().zip(&applies_to_part) {
            if applies && let Some(missing) = source.missing_attribute(part) {
                let place = spec.place(keys.span.clone());
                let is_image = matches!(source, ValueSource::Image { .. });
                let or_rect = if is_image { ", place the map with `rect`" } else { "" };
                bail!(
                    "{} has no {missing}, which {place} needs; export them{or_rect}, or leave the node out",
                    part.label
                );
            }
        }
        Ok(Self { source, effect, applies_to_part })
    }
}

/// Whether each part is under a node that matches the entry's `nodes`. Without that key, all are but those whose
/// material gives them a surface.
fn match_parts(keys: &SourceKeys, spec: &Spec, parts: &[Part]) -> Result<Vec<bool>> {
    let mut is_matched: Vec<bool> =
        spec.part_layers.iter().map(|layer| keys.nodes.is_empty() && layer.is_none()).collect();
    if keys.nodes.is_empty() && !is_matched.contains(&true) {
        let cause = "all of the ground takes its surface from its materials; to paint over them, name the `nodes`, or \
                     write nodes = [\"*\"]";
        return Err(spec.error(keys.span.clone(), cause));
    }
    for written in keys.nodes {
        let pattern = NamePattern::new(written)?;
        let matches = |part: &Part| part.node_names.iter().any(|name| pattern.matches(name));
        if !parts.iter().any(matches) {
            return Err(spec.error(keys.span.clone(), format!("no node of the ground matches `{written}`")));
        }
        for (is_matched, part) in is_matched.iter_mut().zip(parts) {
            *is_matched |= matches(part);
        }
    }
    Ok(is_matched)
}

impl ValueSource {
    fn new(keys: &SourceKeys, image: Option<Arc<MinMaxImage>>) -> Result<Self, &'static str> {
        let has_image_keys = keys.uv.is_some() || keys.rect.is_some() || keys.wrap.is_some() || keys.flip_v;
        let image = match (image, keys.vertex_colors) {
            (Some(_), Some(_)) => return Err("give `image` or `vertex-colors`, not both"),
            (Some(image), None) => image,
            (None, _) if has_image_keys => {
                return Err("`uv`, `rect`, `wrap` and `flip-v` place an `image`, and there is none");
            }
            (None, set) => return Ok(set.map_or(Self::Constant, Self::VertexColours)),
        };
        let projection = match (keys.uv, keys.rect) {
            (Some(_), Some(_)) => return Err("give `uv` or `rect`, not both"),
            (set, None) => Projection::Uv(set.unwrap_or(0)),
            (None, Some([x0, z0, x1, z1])) if (x1 - x0).is_normal() && (z1 - z0).is_normal() => {
                Projection::Planar([DVec2::new(x0, z0), DVec2::new(x1, z1)])
            }
            (None, Some(_)) => {
                return Err("`rect` has no area; write [x, z] of the top left, then of the bottom right");
            }
        };
        Ok(Self::Image { image, wrap: keys.wrap.unwrap_or_default(), projection, flip_v: keys.flip_v })
    }

    /// The name of the vertex attribute that it needs and the part lacks, if any.
    fn missing_attribute(&self, part: &Part) -> Option<String> {
        match *self {
            Self::VertexColours(set) if set >= part.colour_sets.len() => {
                Some(if set == 0 { "vertex colours".into() } else { format!("set {set} of vertex colours") })
            }
            Self::Image { projection: Projection::Uv(set), .. } if set >= part.uv_sets.len() => {
                Some(if set == 0 { "UVs".into() } else { format!("UV set {set}") })
            }
            _ => None,
        }
    }

    /// The value at a vertex that is interpolated across its triangles: a colour, or a position in texels.
    #[inline]
    pub fn vertex_attribute(&self, part: &Part, vertex: usize, world_position: DVec3) -> DVec4 {
        match self {
            Self::Constant => DVec4::ONE,
            Self::VertexColours(set) => part.colour_sets[*set][vertex].as_dvec4(),
            Self::Image { image, projection, flip_v, .. } => {
                let uv = match projection {
                    Projection::Uv(set) => part.uv_sets[*set][vertex].as_dvec2(),
                    Projection::Planar([first, last]) => (world_position.xz() - first) / (last - first),
                };
                let v = if *flip_v { 1.0 - uv.y } else { uv.y };
                (DVec2::new(uv.x, v) * image.size()).extend(0.0).extend(0.0)
            }
        }
    }
}
