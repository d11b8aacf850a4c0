//! One entry of a surfaces file, ready to be read.

use std::sync::Arc;

use anyhow::{Result, bail};
use bakehouse_model::NamePattern;
use glam::{DVec2, DVec3, DVec4, Vec3Swizzles};

use super::map::Map;
use crate::ground::Part;
use crate::spec::{Source, Spec, Wrap};
use crate::surfaces::Layer;

pub struct Coat {
    pub reading: Reading,
    pub effect: Effect,
    /// For each of the ground's parts.
    pub applies: Vec<bool>,
}

/// Where its numbers come from.
pub enum Reading {
    Everywhere,
    VertexColours(usize),
    Image { map: Arc<Map>, wrap: Wrap, placing: Placing, flip_v: bool },
}

pub enum Placing {
    Uv(usize),
    /// The world's X and Z of the image's top left and bottom right.
    Rectangle([DVec2; 2]),
}

/// What its numbers do.
pub enum Effect {
    /// Channels, and the layers that they weigh.
    Weights(Vec<(usize, Layer)>),
    /// The layers that a red byte from 1 up stands for.
    Ids(Vec<Layer>),
    /// Hides what is under it by its opacity, where the ground is within the limits of slope and of height.
    Cover { layer: Layer, channel: usize, invert: bool, limits: [[f64; 2]; 2] },
}

impl Coat {
    pub fn new(source: &Source, map: Option<Arc<Map>>, effect: Effect, spec: &Spec, parts: &[Part]) -> Result<Self> {
        let reading = Reading::new(source, map).map_err(|cause| spec.error(source.span.clone(), cause))?;
        let mut applies = vec![source.nodes.is_empty(); parts.len()];
        for written in source.nodes {
            let pattern = NamePattern::new(written)?;
            let matches = |part: &Part| part.names.iter().any(|name| pattern.matches(name));
            if !parts.iter().any(matches) {
                return Err(spec.error(source.span.clone(), format!("no node of the ground matches `{written}`")));
            }
            applies.iter_mut().zip(parts).for_each(|(applies, part)| *applies |= matches(part));
        }
        for (part, _) in parts.iter().zip(&applies).filter(|(_, applies)| **applies) {
            let (missing, way_out) = match reading {
                Reading::VertexColours(set) if set >= part.colour_sets.len() => {
                    (if set == 0 { "vertex colours".into() } else { format!("set {set} of vertex colours") }, "")
                }
                Reading::Image { placing: Placing::Uv(set), .. } if set >= part.uv_sets.len() => {
                    (if set == 0 { "UVs".into() } else { format!("UV set {set}") }, ", place the map with `rect`")
                }
                _ => continue,
            };
            let entry = spec.place(source.span.clone());
            bail!("{} has no {missing}, which {entry} needs; export them{way_out}, or leave the node out", part.place);
        }
        Ok(Self { reading, effect, applies })
    }
}

impl Reading {
    fn new(source: &Source, map: Option<Arc<Map>>) -> Result<Self, &'static str> {
        let is_placed = source.uv.is_some() || source.rect.is_some() || source.wrap.is_some() || source.flip_v;
        let map = match (map, source.vertex_colors) {
            (Some(_), Some(_)) => return Err("give `image` or `vertex-colors`, not both"),
            (Some(map), None) => map,
            (None, _) if is_placed => {
                return Err("`uv`, `rect`, `wrap` and `flip-v` place an `image`, and there is none");
            }
            (None, set) => return Ok(set.map_or(Self::Everywhere, Self::VertexColours)),
        };
        let placing = match (source.uv, source.rect) {
            (Some(_), Some(_)) => return Err("give `uv` or `rect`, not both"),
            (set, None) => Placing::Uv(set.unwrap_or(0)),
            (None, Some([x0, z0, x1, z1])) if (x1 - x0).is_normal() && (z1 - z0).is_normal() => {
                Placing::Rectangle([DVec2::new(x0, z0), DVec2::new(x1, z1)])
            }
            (None, Some(_)) => {
                return Err("`rect` has no area; write [x, z] of the top left, then of the bottom right");
            }
        };
        Ok(Self::Image { map, wrap: source.wrap.unwrap_or_default(), placing, flip_v: source.flip_v })
    }

    /// What is interpolated across a triangle: a vertex's colour, or its place in the image.
    #[inline]
    pub fn coordinates(&self, part: &Part, vertex: usize, world: DVec3) -> DVec4 {
        match self {
            Self::Everywhere => DVec4::ONE,
            Self::VertexColours(set) => part.colour_sets[*set][vertex].as_dvec4(),
            Self::Image { map, placing, flip_v, .. } => {
                let uv = match placing {
                    Placing::Uv(set) => part.uv_sets[*set][vertex].as_dvec2(),
                    Placing::Rectangle([first, last]) => (world.xz() - first) / (last - first),
                };
                (DVec2::new(uv.x, if *flip_v { 1.0 - uv.y } else { uv.y }) * map.size()).extend(0.0).extend(0.0)
            }
        }
    }
}
