//! Finds the buildings in the files that were named.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use bakehouse_command::SourceOptions;
use bakehouse_files::{Inputs, text};
use bakehouse_model::{Format, Instance, Model};
use bakehouse_world::Patterns;
use clap::Args;
use glam::DVec3;

use super::{Building, Buildings, names};

/// Where the buildings come from.
#[derive(Args)]
#[command(next_help_heading = "Buildings", about = None, long_about = None)]
pub struct BuildingOptions {
    /// A building each: glTF, GLB, FBX, OBJ or PLY; or a folder of them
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
    #[command(flatten)]
    source: SourceOptions,
}

/// The buildings in some files.
pub struct Models<'a> {
    options: &'a BuildingOptions,
    inputs: Inputs,
    names: Vec<String>,
    origins: Vec<Origin>,
    proxies: Option<Arc<Model>>,
    warnings: Mutex<BTreeSet<String>>,
    proxy_nodes: Patterns,
    ignored: Patterns,
}

enum Origin {
    /// Read again each time, so that a large district fits in memory.
    File(PathBuf),
    Node(Arc<Model>, Pieces, DVec3),
}

#[derive(Clone, Default)]
struct Pieces {
    seen: Vec<Instance>,
    proxy: Vec<Instance>,
}

impl<'a> Models<'a> {
    /// Finds and names the buildings. `output` is no building, though it lies in their folder.
    pub fn open(options: &'a BuildingOptions, output: &Path, inputs: &Inputs) -> Result<Self> {
        let mut models = Self {
            options,
            inputs: inputs.clone(),
            names: Vec::new(),
            origins: Vec::new(),
            proxies: None,
            warnings: Mutex::default(),
            proxy_nodes: Patterns::new(&options.proxy_nodes)?,
            ignored: Patterns::new(&options.ignore)?,
        };
        models.proxies = options.proxy.as_deref().map(|path| models.read(path)).transpose()?;
        let mut choices = Vec::new();
        for path in &files(&options.models, output, inputs)? {
            if !options.scene {
                choices.push(names::for_file(path));
                models.origins.push(Origin::File(path.clone()));
                continue;
            }
            let (model, before) = (models.read(path)?, choices.len());
            let tops = top_nodes(&model);
            for (&node, pieces) in
                tops.iter().zip(models.pieces(&model, &tops)).filter(|(_, pieces)| !pieces.seen.is_empty())
            {
                let (own, file) = (&model.nodes[node].name, &names::for_file(path)[0]);
                choices.push(if own.is_empty() {
                    vec![format!("{file}_{node}")]
                } else {
                    vec![own.clone(), format!("{file}_{own}")]
                });
                models.origins.push(Origin::Node(model.clone(), pieces, model.nodes[node].world.w_axis.truncate()));
            }
            ensure!(choices.len() > before, "{}: the scene draws no triangles; leave it out", path.display());
        }
        models.names = names::choose(&choices);
        Ok(models)
    }

    fn read(&self, path: &Path) -> Result<Arc<Model>> {
        let model = bakehouse_model::read(path, self.options.source.into(), &self.inputs)?;
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).extend(model.warnings.iter().cloned());
        Ok(Arc::new(model))
    }

    /// Those under each of these nodes, which are in rising order; with no nodes, all as one.
    fn pieces(&self, model: &Model, tops: &[usize]) -> Vec<Pieces> {
        let is_proxy = self.proxy_nodes.with_descendants(model);
        let is_ignored = self.ignored.with_descendants(model);
        let mut all = vec![Pieces::default(); tops.len().max(1)];
        for piece in model.instances.iter().filter(|piece| !model.meshes[piece.mesh].primitives.is_empty()) {
            let pieces =
                &mut all[model.lineage(piece.node).find_map(|node| tops.binary_search(&node).ok()).unwrap_or(0)];
            if is_proxy[piece.node] {
                pieces.proxy.push(*piece);
            } else if !is_ignored[piece.node] {
                pieces.seen.push(*piece);
            }
        }
        all
    }

    fn given_proxy(&self, proxies: &Model, name: &str) -> Result<Vec<Instance>> {
        let is_named = |piece: &&Instance| proxies.lineage(piece.node).any(|node| proxies.nodes[node].name == name);
        let named: Vec<Instance> = proxies.instances.iter().filter(is_named).copied().collect();
        match self.names.len() {
            _ if !named.is_empty() => Ok(named),
            1 if proxies.triangle_count() > 0 => Ok(proxies.instances.clone()),
            _ => {
                let known = proxies.instances.iter().map(|piece| proxies.nodes[piece.node].name.as_str());
                Err(anyhow!(
                    "{}: a building has no proxy: {}",
                    proxies.path.display(),
                    text::unknown("node", name, known)
                ))
            }
        }
    }
}

/// Folders give way to the models in them, since Windows has no shell that expands `*.glb`.
fn files(named: &[PathBuf], output: &Path, inputs: &Inputs) -> Result<Vec<PathBuf>> {
    let (mut files, output) = (Vec::new(), output.canonicalize().ok());
    let is_building = |path: &PathBuf| {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        Format::of(path).is_some() && !is_hidden && (output.is_none() || path.canonicalize().ok() != output)
    };
    for path in named {
        let found = if path.is_dir() {
            inputs.list(path)?.into_iter().filter(is_building).collect()
        } else {
            vec![path.clone()]
        };
        ensure!(!found.is_empty(), "{}: there are no models in this folder; name another", path.display());
        files.extend::<Vec<_>>(found);
    }
    Ok(files)
}

/// The nodes at the top, in rising order. Exporters wrap a scene in nodes that only turn or scale it; those are skipped.
fn top_nodes(model: &Model) -> Vec<usize> {
    let mut is_drawn = vec![false; model.nodes.len()];
    model.instances.iter().flat_map(|piece| model.lineage(piece.node)).for_each(|node| is_drawn[node] = true);
    let drawn = |nodes: &[usize]| -> Vec<usize> { nodes.iter().copied().filter(|&node| is_drawn[node]).collect() };
    let mut tops = drawn(&model.roots);
    while let [only] = tops[..] {
        if model.instances.iter().any(|piece| piece.node == only) {
            break;
        }
        tops = drawn(&model.nodes[only].children);
    }
    tops.sort_unstable();
    tops
}

impl Buildings for Models<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn load(&self, building: usize) -> Result<Building> {
        let (model, pieces, pivot) = match &self.origins[building] {
            Origin::Node(model, pieces, pivot) => (model.clone(), pieces.clone(), *pivot),
            Origin::File(path) => {
                let model = self.read(path)?;
                let pieces = self.pieces(&model, &[]).remove(0);
                (model, pieces, DVec3::ZERO)
            }
        };
        let proxy = match &self.proxies {
            Some(proxies) => Some((proxies.clone(), self.given_proxy(proxies, &self.names[building])?)),
            None => (!pieces.proxy.is_empty()).then(|| (model.clone(), pieces.proxy)),
        };
        Ok(Building { model, pieces: pieces.seen, pivot, proxy })
    }

    fn warnings(&self) -> Vec<String> {
        let readers = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        readers.iter().cloned().chain(self.ignored.warnings()).chain(self.proxy_nodes.warnings()).collect()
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
        (1..4).for_each(|node| model.nodes[node].parent = Some(0));
        let drawn_by = |node| Instance { node, number: 0, mesh: 0, transform: DMat4::IDENTITY };
        model.instances = vec![drawn_by(1), drawn_by(3)];
        assert_eq!(top_nodes(&model), [1, 3]);
        model.instances.push(drawn_by(0));
        assert_eq!(top_nodes(&model), [0]);
    }
}
