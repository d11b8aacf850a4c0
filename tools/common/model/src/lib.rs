//! Models in any format, as one description in glTF's conventions; and glTF out.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod camera;
mod corners;
mod fbx;
mod flatten;
mod flipbook;
mod gltf;
mod image;
mod keyframes;
mod library;
mod light;
mod material;
mod names;
mod nan;
pub mod obj;
pub mod ply;
mod prefab;
mod primitive;
mod reach;

#[cfg(test)]
mod tests;
pub mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::Placement;
use glam::{DMat4, DVec3};

pub use self::camera::{CameraPose, ModelCamera};
pub use self::image::{Image, ImageSource};
use self::keyframes::Motion;
pub use self::library::Library;
pub use self::light::{Decay, Light, LightKind};
pub use self::material::{AlphaMode, Material, Reflectance, TextureSlot};
pub use self::names::NamePattern;
pub use self::prefab::{Marker, Part, Prefab};
pub use self::primitive::{Lines, ModelMesh, Primitive};

/// Fewer meshes or nodes are not worth a second thread.
const MIN_SHARED_ENTRIES: usize = 512;

/// A model file's contents, in metres with +Y up. Every index in it is in range.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The file that it was read from.
    pub path: PathBuf,
    /// Every node, drawn or not. A glTF node has its index in the file.
    pub nodes: Vec<Node>,
    /// The top-level nodes of the default scene. In FBX and OBJ, node 0 stands above them to convert axes and units.
    pub roots: Vec<usize>,
    /// Geometry, each stored once however often it is drawn.
    pub meshes: Vec<ModelMesh>,
    /// Everything that the default scene draws, in the order of its nodes.
    pub instances: Vec<Instance>,
    /// The file's materials, then a default one if some primitive of triangles has none.
    pub materials: Vec<Material>,
    /// Not decoded, nor read if they are files: see [`Model::image_bytes`].
    pub images: Vec<Image>,
    /// Every skin, drawn or not.
    pub skins: Vec<Skin>,
    /// The lights of the default scene.
    pub lights: Vec<Light>,
    /// Something in the file that lights the scene, and is not read.
    pub unread_lighting: Option<String>,
    /// What was left out or guessed. Each names the file.
    pub warnings: Vec<String>,
    cameras: Vec<ModelCamera>,
    /// FBX's line curves, which an engine does not draw and so are not among the instances.
    curve_instances: Vec<Instance>,
}

/// A node of the scene graph, in its rest pose.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// May be empty, and need not be unique.
    pub name: String,
    /// glTF's `extras` or FBX's user properties; null if there are none. A city's million nodes share a few.
    pub extras: std::sync::Arc<serde_json::Value>,
    /// An index into [`Model::nodes`].
    pub parent: Option<usize>,
    /// Indices into [`Model::nodes`].
    pub children: Vec<usize>,
    /// The transform into its parent's space.
    pub local: DMat4,
    /// The transform into world space.
    pub world: DMat4,
    /// If animation moves, bends or hides its mesh: the lowest and highest corner of a box in the world that holds the
    /// mesh at all times. Only [`read_animated`] finds it.
    pub reach: Option<[DVec3; 2]>,
    /// Its animation, which is kept only for cameras and their ancestors.
    motion: Option<Box<Motion>>,
    /// Where stepped keys scale it to nothing at times: each key's time, and whether it shows from then on.
    visibility_keys: Vec<(f64, bool)>,
}

/// One drawing of a mesh.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// The node that draws it.
    pub node: usize,
    /// Its index among the node's GPU instances; 0 for an ordinary node.
    pub number: usize,
    /// An index into [`Model::meshes`]. Skins and default morph weights are already applied to that mesh.
    pub mesh: usize,
    /// From the mesh's space into world space.
    pub transform: DMat4,
}

/// The joints of one skinned mesh.
#[derive(Clone, Debug)]
pub struct Skin {
    /// May be empty.
    pub name: String,
    /// The nodes that are its joints, whether or not a vertex uses them.
    pub joints: Vec<usize>,
}

/// A format of model files.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Format {
    /// glTF 2, as JSON or GLB.
    Gltf,
    /// FBX, binary or ASCII.
    Fbx,
    /// Wavefront OBJ.
    Obj,
    /// Stanford PLY.
    Ply,
}

impl Format {
    const EXTENSIONS: [(&str, Self); 5] =
        [("glb", Self::Gltf), ("gltf", Self::Gltf), ("fbx", Self::Fbx), ("obj", Self::Obj), ("ply", Self::Ply)];

    /// The format that a file's extension names, in either case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::EXTENSIONS.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, format)| format)
    }
}

/// A warning if `--up` or `--scale` was given for files that are all glTF, which states both.
pub fn unused_placement(placement: Placement, files: &[std::path::PathBuf]) -> Option<String> {
    let is_unused =
        placement != Placement::default() && files.iter().all(|file| Format::of(file) == Some(Format::Gltf));
    is_unused
        .then(|| "--up and --scale change nothing, since glTF is always in metres with +Y up; export it so".to_owned())
}

/// As [`Model::ancestry`], for a model that is still being read.
fn ancestry(nodes: &[Node], node: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(node), |&node| nodes[node].parent)
}

/// How a model with animations stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pose {
    /// As it is stored.
    Rest,
    /// At one moment of its animations.
    Playing {
        /// Where several animations move one node, the one of this number wins. Numbers past the last start again.
        animation: usize,
        /// From 0 at an animation's start to 1 at its end.
        share: f64,
    },
}

/// Reads a model. `placement` applies only to the formats that state no axes or units: OBJ, PLY, and FBX before
/// version 6.
pub fn read(path: &Path, placement: Placement, inputs: &Inputs) -> Result<Model> {
    read_file(path, placement, None, inputs)
}

/// As [`read`], and finds each node's [`Node::reach`]. A node that an animation may show is drawn in every pose.
pub fn read_animated(path: &Path, placement: Placement, pose: Pose, inputs: &Inputs) -> Result<Model> {
    read_file(path, placement, Some(pose), inputs)
}

/// Reads a GLB that was just written, and links to no other file.
pub fn read_glb(bytes: &[u8]) -> Result<Model> {
    parse(Path::new("generated.glb"), bytes, Placement::default(), None, &Inputs::default())
}

fn read_file(path: &Path, placement: Placement, pose: Option<Pose>, inputs: &Inputs) -> Result<Model> {
    let bytes = inputs.read(path)?;
    let parsed = parse(path, &bytes, placement, pose, inputs);
    let mut model = parsed.map_err(|error| anyhow!("{}: {error:#}", path.display()))?;
    model.path = path.to_owned();
    for warning in &mut model.warnings {
        *warning = format!("{}: {warning}", path.display());
    }
    Ok(model)
}

fn parse(path: &Path, bytes: &[u8], placement: Placement, pose: Option<Pose>, inputs: &Inputs) -> Result<Model> {
    if bytes.is_empty() {
        bail!("the file is empty, as when an export is stopped; export it again");
    }
    let mut model = match Format::of(path).or(bytes.starts_with(b"glTF").then_some(Format::Gltf)) {
        Some(Format::Gltf) => gltf::read(path, bytes, pose, inputs)?,
        Some(Format::Fbx) => fbx::read(bytes, placement, pose)?,
        Some(Format::Obj) => obj::model::read(path, bytes, placement, inputs)?,
        Some(Format::Ply) => ply::model::read(path, bytes, placement)?,
        None => bail!("this is not a model format that is read; export it as glTF, GLB, FBX, OBJ or PLY"),
    };
    model.add_default_material();
    model.warn_of_undecodable_names();
    model.check_drawable()?;
    Ok(model)
}

impl Model {
    /// A node, then its parent, and so on to the top.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        ancestry(&self.nodes, node)
    }

    /// What one node draws: nothing, its mesh, or its GPU instances.
    pub fn instances_of(&self, node: usize) -> &[Instance] {
        let rest = &self.instances[self.instances.partition_point(|instance| instance.node < node)..];
        &rest[..rest.partition_point(|instance| instance.node == node)]
    }

    /// Readers give a primitive without a material the index just past the file's own.
    fn add_default_material(&mut self) {
        let mut primitives = self.meshes.iter().flat_map(|mesh| &mesh.primitives);
        if primitives.any(|primitive| primitive.material == self.materials.len()) {
            self.materials.push(Material::default());
        }
    }

    /// Patterns and tables cannot match a name whose accents were lost in decoding, so the user is told once.
    fn warn_of_undecodable_names(&mut self) {
        let nodes = self.nodes.iter().map(|node| ("node", &node.name));
        let materials = self.materials.iter().map(|material| ("material", &material.name));
        if let Some((kind, name)) = nodes.chain(materials).find(|(_, name)| name.contains(char::REPLACEMENT_CHARACTER))
        {
            self.warnings.push(format!(
                "the name of {kind} `{name}` has lost letters that are not UTF-8, as when a file is saved in Latin-1; \
                 save or export the file as UTF-8"
            ));
        }
    }
}

/// The name that an unnamed object takes from its file.
fn file_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
