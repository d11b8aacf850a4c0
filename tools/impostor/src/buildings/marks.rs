//! Reads which parts of a building the artist has marked as important, by node or by vertex colour.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use bakehouse_model::{Model, Primitive};
use bakehouse_world::{Patterns, nodes_with_role};
use glam::Vec4;

use super::ModelSubset;

/// The key in a node's or a mesh's extras.
const EXTRAS_KEY: &str = "important";

pub struct Marks {
    nodes: Patterns,
    /// The set of vertex colours whose red marks what matters.
    colour_set: Option<usize>,
    has_found_red: AtomicBool,
}

/// A model with its marked nodes.
pub struct MarkedModel {
    pub model: Arc<Model>,
    is_marked: Vec<bool>,
}

impl Marks {
    pub fn new(patterns: &[String], colour_set: Option<usize>) -> Result<Self> {
        Ok(Self { nodes: Patterns::new(patterns)?, colour_set, has_found_red: AtomicBool::new(false) })
    }

    /// Finds a model's marked nodes. If its first colours are marks, white ones go before them, so that they do not tint.
    pub fn prepare(&self, mut model: Model) -> Result<MarkedModel> {
        if self.colour_set == Some(0) {
            let primitives = model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
            for primitive in primitives.filter(|primitive| !primitive.colour_sets.is_empty()) {
                primitive.colour_sets.insert(0, vec![Vec4::ONE; primitive.mesh.positions.len()]);
            }
        }
        let is_marked = nodes_with_role(&model, EXTRAS_KEY, &self.nodes)?;
        Ok(MarkedModel { model: model.into(), is_marked })
    }

    /// As [`super::Building::marks`], for some instances of a prepared model.
    pub fn of_vertices(&self, model: &MarkedModel, subset: &ModelSubset) -> Vec<f32> {
        let mut marks = Vec::new();
        for (instance, primitive) in subset.primitives() {
            let least = f32::from(model.is_marked[instance.node]);
            match self.painted_colours(primitive) {
                Some(colours) => marks.extend(colours.iter().map(|colour| redness(colour).clamp(least, 1.0))),
                None => marks.resize(marks.len() + primitive.mesh.positions.len(), least),
            }
        }
        if marks.iter().all(|&mark| mark == 0.0) { Vec::new() } else { marks }
    }

    fn painted_colours<'a>(&self, primitive: &'a Primitive) -> Option<&'a Vec<Vec4>> {
        let colours = primitive.colour_sets.get(self.colour_set?.max(1))?;
        self.has_found_red.fetch_or(colours.iter().any(|colour| redness(colour) > 0.0), Ordering::Relaxed);
        Some(colours)
    }

    /// For the marks that were asked for and never found.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let missing = self.colour_set.filter(|_| !self.has_found_red.load(Ordering::Relaxed));
        let warning = |set| {
            format!("no mesh has red in set {set} of vertex colours, which --important-color names; sets count from 0")
        };
        self.nodes.warnings().chain(missing.map(warning))
    }
}

/// A new layer of colours is white in some programs and black in others, and neither is red.
fn redness(colour: &Vec4) -> f32 {
    colour.x - colour.y.max(colour.z)
}
