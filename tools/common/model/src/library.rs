//! Many small models that are placed again and again, with one list of materials and images between them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bakehouse_files::Inputs;
use bakehouse_geometry::Placement;
use serde_json::{Map, Value};

use crate::prefab::{Marker, Part, Prefab};
use crate::{Image, ImageSource, Material, Model, Primitive};

/// Each is flattened, and then drawn thousands of times.
const MAX_TRIANGLES: u64 = 2_000_000;

/// Reads models as prefabs. The pieces of a kit name the same textures, which are then held once.
#[derive(Default)]
pub struct Library {
    /// Only its materials and images are used.
    pub(crate) shared: Model,
    prefabs: BTreeMap<PathBuf, Prefab>,
}

impl Library {
    /// Reads a model once, however often it is named.
    pub fn read(&mut self, path: &Path, inputs: &Inputs) -> Result<&Prefab> {
        if !self.prefabs.contains_key(path) {
            let prefab = self.convert(crate::read(path, Placement::default(), inputs)?, inputs)?;
            self.prefabs.insert(path.to_owned(), prefab);
        }
        Ok(&self.prefabs[path])
    }

    /// What the primitives of every prefab count in.
    pub fn materials(&self) -> &[Material] {
        &self.shared.materials
    }

    /// The number of a material, which is added unless an equal one is there.
    pub fn add_material(&mut self, material: Material) -> usize {
        let materials = &mut self.shared.materials;
        materials.iter().position(|known| *known == material).unwrap_or_else(|| {
            materials.push(material);
            materials.len() - 1
        })
    }

    /// What the readers left out or guessed.
    pub fn warnings(&self) -> &[String] {
        &self.shared.warnings
    }

    fn add_image(&mut self, model: &Model, image: usize, inputs: &Inputs) -> Result<usize> {
        let source = ImageSource::Embedded(model.image_bytes(image, inputs)?.into_owned());
        let images = &mut self.shared.images;
        Ok(images.iter().position(|known| known.source == source).unwrap_or_else(|| {
            images.push(Image { name: model.images[image].name.clone(), source });
            images.len() - 1
        }))
    }

    fn adopt_material(&mut self, model: &Model, index: usize, inputs: &Inputs) -> Result<usize> {
        model.check_material(index)?;
        let mut material = model.materials[index].clone();
        for slot in material.textures_mut() {
            slot.image = self.add_image(model, slot.image, inputs)?;
        }
        Ok(self.add_material(material))
    }

    fn convert(&mut self, mut model: Model, inputs: &Inputs) -> Result<Prefab> {
        let triangles = model.triangle_count();
        ensure!(triangles > 0, "{}: it has no triangles; export it again with its meshes", model.path.display());
        ensure!(
            triangles <= MAX_TRIANGLES,
            "{}: it has {triangles} triangles, and the limit for a model that is repeated is {MAX_TRIANGLES}",
            model.path.display()
        );
        self.shared.warnings.append(&mut model.warnings);

        let mut materials = BTreeMap::new();
        let mut prefab = Prefab::default();
        for (instance, source) in model.drawn() {
            let material = match materials.get(&source.material) {
                Some(&known) => known,
                None => self.adopt_material(&model, source.material, inputs)?,
            };
            materials.insert(source.material, material);
            let primitives = vec![Primitive { material, ..source.transformed(instance.transform) }];
            let name = &model.nodes[instance.node].name;
            let name = if Part::is_collision_name(name) { name.clone() } else { String::new() };
            prefab.add_part(Part { name, extras: inherited_extras(&model, instance.node, instance.mesh), primitives });
        }

        let is_empty = |&node: &usize| {
            let is_drawn = model.instances.iter().any(|instance| instance.node == node);
            let is_in_scene = model.ancestry(node).last().is_some_and(|top| model.roots.contains(&top));
            model.nodes[node].children.is_empty() && is_in_scene && !is_drawn
        };
        let empties = (0..model.nodes.len()).filter(is_empty).map(|node| &model.nodes[node]);
        let marker = |node: &crate::Node| Marker {
            name: node.name.clone(),
            extras: Value::clone(&node.extras),
            transform: node.world,
        };
        prefab.markers = empties.map(marker).collect();
        prefab.lights = model.lights.iter().map(|light| (light.clone(), model.nodes[light.node].world)).collect();
        Ok(prefab)
    }
}

/// A node's own extras win over its mesh's, and those over its ancestors'. An id would no longer be one thing's.
fn inherited_extras(model: &Model, node: usize, mesh: usize) -> Map<String, Value> {
    let mut sources: Vec<&Value> = model.ancestry(node).map(|node| &*model.nodes[node].extras).collect();
    sources.insert(1, &model.meshes[mesh].extras);
    let entries = sources.into_iter().rev().filter_map(Value::as_object).flatten();
    entries.filter(|(key, _)| *key != "id").map(|(key, value)| (key.clone(), value.clone())).collect()
}
