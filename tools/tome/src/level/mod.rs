//! A world as the builder sees it: triangles, the objects that they belong to, and what each hides.

mod clusters;
mod patches;
mod roles;
mod sheets;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_files::Inputs;
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_model::{Instance, Model};
use bakehouse_world::World;
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use self::roles::Roles;
use crate::LevelOptions;

/// A gap of this many voxels stays open, at any slant.
pub const VOXELS_A_HOLE: f64 = 3.5;
/// Unless it is given, the smallest occluder is this many times the square of the smallest hole, and at least this area.
const DEFAULT_OCCLUDER_HOLE_SQUARES: f64 = 16.0;
const MIN_DEFAULT_OCCLUDER_M2: f64 = 2.0;

/// Everything that a tome is built from.
pub struct Level {
    /// How messages speak of it.
    pub(crate) name: String,
    /// What positions are measured from.
    pub(crate) origin: DVec3,
    pub(crate) mesh: Mesh,
    /// One for each triangle.
    pub(crate) surfaces: Vec<Surface>,
    /// In the order of their triangles.
    pub(crate) objects: Vec<Object>,
    pub(crate) gates: Vec<(u64, String)>,
    /// A point and the normal of each flat surface that hides only from its front.
    pub(crate) sheets: Vec<(Vec3, Vec3)>,
    pub(crate) view_volumes: Vec<Bounds>,
    /// A voxel's side, in metres.
    pub(crate) voxel: f64,
    /// What may surprise its author.
    pub warnings: Vec<String>,
}

/// A node's mesh, or one instance or cluster of it.
#[derive(Clone, Debug)]
pub struct Object {
    /// Its node's, as [`World::id`] gives it.
    pub id: u64,
    /// Which instance or cluster.
    pub part: Option<u32>,
    /// Its node's.
    pub name: String,
    /// For a cluster, its triangles' places in the node's mesh, counted through all primitives.
    pub cluster: Option<Vec<u32>>,
    pub(crate) triangles: Range<usize>,
    pub(crate) is_target: bool,
    /// Whether it hides whatever its size.
    always_occludes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Surface {
    pub object: u32,
    pub blocks: Blocks,
    pub opaque: bool,
    pub double_sided: bool,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Blocks {
    Never,
    Always,
    /// While the gate of this index is closed.
    Gate(u32),
    /// From the front of the sheet of this index.
    Sheet(u32),
}

impl LevelOptions {
    /// Reads the models, and gives each triangle its role. No gap of `smallest_hole_m` is closed.
    pub fn read(&self, smallest_hole_m: f64, inputs: &Inputs, stages: &Stages) -> Result<Level> {
        let world = self.world.read(&self.models, inputs, stages)?;
        let mut level = stages.run("occluders", || Level::new(&world, self, smallest_hole_m))?;
        let named = level.warnings.iter().map(|warning| format!("{}: {warning}", level.name));
        level.warnings = world.warnings.into_iter().chain(named).collect();
        Ok(level)
    }
}

impl Level {
    fn new(world: &World, options: &LevelOptions, smallest_hole_m: f64) -> Result<Self> {
        let mut level = Self::gather(world, options, smallest_hole_m / VOXELS_A_HOLE)?;
        if level.mesh.triangles.is_empty() {
            bail!("{}: the scene draws no triangles; export the level's meshes", level.name);
        }
        let default_area =
            (DEFAULT_OCCLUDER_HOLE_SQUARES * smallest_hole_m * smallest_hole_m).max(MIN_DEFAULT_OCCLUDER_M2);
        let min_area = options.smallest_occluder.unwrap_or(default_area) as f32;
        let open_triangles = patches::drop_small(&mut level, min_area);
        sheets::free_single_sided(&mut level, &open_triangles, min_area);
        if level.surfaces.iter().all(|surface| surface.blocks == Blocks::Never) {
            level.warnings.push(format!(
                "no opaque surface has {min_area} m², so nothing is hidden; check --scale and --smallest-occluder"
            ));
        }
        Ok(level)
    }

    /// The triangles of each cluster, as JSON.
    pub fn clusters_json(&self) -> String {
        let entry = |Object { id, name, part, cluster, .. }: &Object| {
            Some(json!({"id": id, "name": name, "part": part, "triangles": cluster.as_ref()?}))
        };
        self.objects.iter().filter_map(entry).collect::<Value>().to_string() + "\n"
    }

    /// Adds a box, by two corners in the world, that cameras stay in.
    pub(crate) fn add_view_volume(&mut self, corners: [[f64; 3]; 2]) {
        self.view_volumes.push(Bounds::around(corners.map(|corner| (DVec3::from(corner) - self.origin).as_vec3())));
    }

    pub(crate) fn object_of(&self, triangle: usize) -> &Object {
        &self.objects[self.surfaces[triangle].object as usize]
    }

    fn gather(world: &World, options: &LevelOptions, voxel: f64) -> Result<Self> {
        let roles = Roles::new(world, options)?;
        let mut level = Self {
            name: world.name(),
            origin: world.origin,
            mesh: Mesh::default(),
            surfaces: Vec::new(),
            objects: Vec::new(),
            gates: Vec::new(),
            sheets: Vec::new(),
            view_volumes: Vec::new(),
            voxel,
            warnings: roles.warnings().chain(world.shared_id_warning()?).collect(),
        };
        let mut gate_of_node = BTreeMap::new();
        for bakehouse_world::Object { key, model, instances } in world.objects() {
            let gate = roles.gate.holder(key);
            if let Some(gate) = gate.filter(|gate| !gate_of_node.contains_key(gate)) {
                gate_of_node.insert(gate, level.gates.len() as u32);
                level.gates.push((world.id(gate)?, world.node(gate).name.clone()));
            }
            let blocks = match roles.occluder.of(key) {
                Some(false) => Blocks::Never,
                _ => gate.map_or(Blocks::Always, |gate| Blocks::Gate(gate_of_node[&gate])),
            };
            let object = Object {
                id: world.id(key)?,
                part: None,
                name: world.node(key).name.clone(),
                cluster: None,
                triangles: 0..0,
                is_target: roles.target.of(key) != Some(false),
                always_occludes: roles.occluder.of(key) == Some(true),
            };
            // Instances share their triangles, so they cannot be drawn in clusters of their own.
            let cluster_size = options.cluster_size.filter(|_| instances.len() == 1);

            let first_object = level.objects.len();
            for instance in instances {
                let (mesh, surfaces) = placed(model, instance, level.origin, blocks);
                if roles.view_volume.of(key) == Some(true) {
                    level.view_volumes.push(mesh.bounds());
                } else if !mesh.triangles.is_empty() {
                    level.add(object.clone(), &mesh, &surfaces, cluster_size);
                }
            }
            if let parts @ [_, _, ..] = &mut level.objects[first_object..] {
                parts.iter_mut().zip(0..).for_each(|(object, part)| object.part = Some(part));
            }
        }
        Ok(level)
    }

    fn add(&mut self, object: Object, mesh: &Mesh, surfaces: &[Surface], cluster_size: Option<f64>) {
        let first_vertex = self.mesh.positions.len() as u32;
        self.mesh.positions.extend_from_slice(&mesh.positions);
        let clusters = clusters::divide(mesh, cluster_size.unwrap_or(f64::INFINITY) as f32);
        let is_cut = clusters.len() > 1;
        for cluster in clusters {
            let (start, index) = (self.surfaces.len(), self.objects.len() as u32);
            self.mesh
                .triangles
                .extend(cluster.iter().map(|&at| mesh.triangles[at as usize].map(|corner| corner + first_vertex)));
            self.surfaces.extend(cluster.iter().map(|&at| Surface { object: index, ..surfaces[at as usize] }));
            self.objects.push(Object {
                triangles: start..self.surfaces.len(),
                cluster: is_cut.then_some(cluster),
                ..object.clone()
            });
        }
    }
}

/// An instance's triangles, and a surface for each. `blocks` holds for those that are opaque.
fn placed(model: &Model, instance: &Instance, origin: DVec3, blocks: Blocks) -> (Mesh, Vec<Surface>) {
    let mut mesh = Mesh::default();
    let mut surfaces = Vec::new();
    for primitive in &model.meshes[instance.mesh].primitives {
        mesh.append(&instance.placed(primitive, origin));
        let material = &model.materials[primitive.material];
        let opaque = material.is_opaque();
        let blocks = if opaque { blocks } else { Blocks::Never };
        surfaces
            .resize(mesh.triangles.len(), Surface { object: 0, blocks, opaque, double_sided: material.double_sided });
    }
    (mesh, surfaces)
}
