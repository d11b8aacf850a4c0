//! Finds the buildings in the files that were named.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use bakehouse_command::{SourceOptions, values};
use bakehouse_files::{Inputs, text};
use bakehouse_model::{Format, Instance, Model};
use bakehouse_world::Patterns;
use clap::Args;
use glam::DVec3;

use super::marks::{MarkedModel, Marks};
use super::{Building, Buildings, ModelSubset, names};

/// Where the buildings come from.
#[derive(Args)]
#[command(next_help_heading = "Buildings", about = None, long_about = None)]
pub struct BuildingOptions {
    /// One model for each building: glTF, GLB, FBX, OBJ or PLY; or a folder of them
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    /// Each top-level node is a building of its own
    #[arg(long)]
    scene: bool,
    /// Project onto these meshes: those under a node named as the building, or all of them if there is only one building
    #[arg(long, value_name = "MODEL")]
    proxy: Option<PathBuf>,
    /// Project onto these nodes of the building, such as '*_LOD3'. Patterns have * and ?, hold for children too, and may be repeated
    #[arg(long, value_name = "PATTERN", conflicts_with = "proxy")]
    proxy_nodes: Vec<String>,
    /// Leave out these nodes, such as collision shapes and other levels of detail
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Keep these nodes more exactly, at the cost of the rest, as those with extras.important are
    #[arg(long, value_name = "PATTERN")]
    important: Vec<String>,
    /// Likewise keep what is red in this set of vertex colours, 0 to 7, which then tints nothing
    #[arg(long, value_name = "SET", value_parser = values::count(0..=7))]
    important_color: Option<usize>,
    #[command(flatten)]
    source: SourceOptions,
}

/// The buildings in some model files.
pub struct BuildingFiles<'a> {
    options: &'a BuildingOptions,
    inputs: Inputs,
    names: Vec<String>,
    locations: Vec<BuildingLocation>,
    /// The model of `--proxy`.
    proxy_model: Option<Arc<Model>>,
    warnings: Mutex<BTreeSet<String>>,
    proxy_nodes: Patterns,
    ignored_nodes: Patterns,
    marks: Marks,
}

enum BuildingLocation {
    /// A whole file, which is read again each time so that a large district fits in memory.
    File(PathBuf),
    /// A top-level node of a scene, which stays in memory.
    Node { model: Arc<MarkedModel>, instances: InstancesByRole, pivot: DVec3 },
}

/// One building's mesh instances, without the ignored ones.
#[derive(Clone, Default)]
struct InstancesByRole {
    visible: Vec<Instance>,
    proxy: Vec<Instance>,
}

impl<'a> BuildingFiles<'a> {
    /// Finds and names the buildings. `output` is skipped if it lies in one of their folders.
    pub fn open(options: &'a BuildingOptions, output: &Path, inputs: &Inputs) -> Result<Self> {
        let mut files = Self {
            options,
            inputs: inputs.clone(),
            names: Vec::new(),
            locations: Vec::new(),
            proxy_model: None,
            warnings: Mutex::default(),
            proxy_nodes: Patterns::new(&options.proxy_nodes)?,
            ignored_nodes: Patterns::new(&options.ignore)?,
            marks: Marks::new(&options.important, options.important_color)?,
        };
        files.proxy_model = options.proxy.as_deref().map(|path| files.read_model(path)).transpose()?.map(Arc::new);

        let mut found = Vec::new();
        let paths = expand_folders(&options.models, output, inputs)?;
        let all: Vec<PathBuf> = paths.iter().chain(&options.proxy).cloned().collect();
        let unused = bakehouse_model::unused_placement(options.source.into(), &all);
        files.warnings.get_mut().unwrap_or_else(PoisonError::into_inner).extend(unused);
        for path in paths {
            if options.scene {
                found.extend(files.find_scene_buildings(&path)?);
            } else {
                found.push((names::candidates_for_file(&path), BuildingLocation::File(path)));
            }
        }
        let (candidate_names, locations): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        files.names = names::choose_unique_names(&candidate_names);
        files.locations = locations;
        Ok(files)
    }

    fn read_model(&self, path: &Path) -> Result<Model> {
        let model = bakehouse_model::read(path, self.options.source.into(), &self.inputs)?;
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).extend(model.warnings.iter().cloned());
        Ok(model)
    }

    /// The candidate names and the location of each top-level node that draws something.
    fn find_scene_buildings(&self, path: &Path) -> Result<Vec<(Vec<String>, BuildingLocation)>> {
        let marked = Arc::new(self.marks.prepare(self.read_model(path)?)?);
        let model = &marked.model;
        let top_nodes = find_top_nodes(model);
        let mut found = Vec::new();
        for (&node, instances) in top_nodes.iter().zip(self.group_instances(model, &top_nodes)) {
            if !instances.visible.is_empty() {
                let candidates = names::candidates_for_node(path, node, &model.nodes[node].name);
                let pivot = model.nodes[node].world.w_axis.truncate();
                found.push((candidates, BuildingLocation::Node { model: marked.clone(), instances, pivot }));
            }
        }
        ensure!(!found.is_empty(), "{}: the scene draws no triangles; leave it out", path.display());
        Ok(found)
    }

    /// The instances under each of `top_nodes`, which must be sorted. With no nodes, all instances form one group.
    fn group_instances(&self, model: &Model, top_nodes: &[usize]) -> Vec<InstancesByRole> {
        let is_proxy = self.proxy_nodes.with_descendants(model);
        let is_ignored = self.ignored_nodes.with_descendants(model);
        let mut groups = vec![InstancesByRole::default(); top_nodes.len().max(1)];
        for instance in model.instances.iter().filter(|instance| !model.meshes[instance.mesh].primitives.is_empty()) {
            let group = model.ancestry(instance.node).find_map(|node| top_nodes.binary_search(&node).ok()).unwrap_or(0);
            if is_proxy[instance.node] {
                groups[group].proxy.push(*instance);
            } else if !is_ignored[instance.node] {
                groups[group].visible.push(*instance);
            }
        }
        groups
    }

    /// The part of the `--proxy` model that is under a node with the building's name; for a lone building, all of it.
    fn find_proxy(&self, model: &Arc<Model>, name: &str) -> Result<ModelSubset> {
        let is_named = |instance: &&Instance| model.ancestry(instance.node).any(|node| model.nodes[node].name == name);
        let mut instances: Vec<Instance> = model.instances.iter().filter(is_named).copied().collect();
        if instances.is_empty() {
            let node_names = model.instances.iter().map(|instance| model.nodes[instance.node].name.as_str());
            ensure!(
                self.names.len() == 1 && model.triangle_count() > 0,
                "{}: a building has no proxy: {}",
                model.path.display(),
                text::unknown("node", name, node_names)
            );
            instances.clone_from(&model.instances);
        }
        Ok(ModelSubset { model: model.clone(), instances })
    }
}

/// Replaces each folder with the models in it, since Windows has no shell that expands `*.glb`.
fn expand_folders(paths: &[PathBuf], output: &Path, inputs: &Inputs) -> Result<Vec<PathBuf>> {
    let output = output.canonicalize().ok();
    let is_building = |path: &PathBuf| {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        Format::of(path).is_some() && !is_hidden && (output.is_none() || path.canonicalize().ok() != output)
    };
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            let models: Vec<PathBuf> = inputs.list(path)?.into_iter().filter(is_building).collect();
            ensure!(!models.is_empty(), "{}: there are no models in this folder; name another", path.display());
            files.extend(models);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

/// The top-level nodes that draw something, sorted. Exporters wrap a scene in nodes that only rotate or scale it, and
/// those are skipped.
fn find_top_nodes(model: &Model) -> Vec<usize> {
    let mut is_drawn = vec![false; model.nodes.len()];
    for node in model.instances.iter().flat_map(|instance| model.ancestry(instance.node)) {
        is_drawn[node] = true;
    }
    let drawn_among =
        |nodes: &[usize]| -> Vec<usize> { nodes.iter().copied().filter(|&node| is_drawn[node]).collect() };

    let mut top_nodes = drawn_among(&model.roots);
    while let [only] = top_nodes[..] {
        if model.instances.iter().any(|instance| instance.node == only) {
            break;
        }
        top_nodes = drawn_among(&model.nodes[only].children);
    }
    top_nodes.sort_unstable();
    top_nodes
}

impl Buildings for BuildingFiles<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn load(&self, building: usize) -> Result<Building> {
        let (marked, instances, pivot) = match &self.locations[building] {
            BuildingLocation::Node { model, instances, pivot } => (model.clone(), instances.clone(), *pivot),
            BuildingLocation::File(path) => {
                let marked = self.marks.prepare(self.read_model(path)?)?;
                let instances = self.group_instances(&marked.model, &[]).remove(0);
                (Arc::new(marked), instances, DVec3::ZERO)
            }
        };
        let proxy = match &self.proxy_model {
            Some(proxy_model) => Some(self.find_proxy(proxy_model, &self.names[building])?),
            None if instances.proxy.is_empty() => None,
            None => Some(ModelSubset { model: marked.model.clone(), instances: instances.proxy }),
        };
        let visible = ModelSubset { model: marked.model.clone(), instances: instances.visible };
        Ok(Building { marks: self.marks.of_vertices(&marked, &visible), visible, proxy, pivot })
    }

    fn warnings(&self) -> Vec<String> {
        let readers = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        let options = self.ignored_nodes.warnings().chain(self.proxy_nodes.warnings()).chain(self.marks.warnings());
        readers.iter().cloned().chain(options).collect()
    }

    fn image_bytes(&self, model: &Model, image: usize) -> Result<Vec<u8>> {
        Ok(model.image_bytes(image, &self.inputs)?.into_owned())
    }
}

#[cfg(test)]
mod tests {
    use bakehouse_model::Node;
    use glam::DMat4;

    use super::*;

    #[test]
    fn a_node_that_only_wraps_the_scene_is_no_building() {
        let mut model = Model::default();
        model.nodes.resize_with(4, Node::default);
        model.roots = vec![0];
        model.nodes[0].children = vec![3, 2, 1];
        for child in &mut model.nodes[1..] {
            child.parent = Some(0);
        }
        let drawn_by = |node| Instance { node, number: 0, mesh: 0, transform: DMat4::IDENTITY };
        model.instances = vec![drawn_by(1), drawn_by(3)];
        assert_eq!(find_top_nodes(&model), [1, 3]);
        model.instances.push(drawn_by(0));
        assert_eq!(find_top_nodes(&model), [0]);
    }
}
