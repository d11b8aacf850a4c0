//! A model as the builder sees it: triangles, the objects that they belong to, and what each hides.

mod clusters;
mod patches;
mod roles;
mod sheets;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, bail};
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_model::Model;
use glam::{DVec3, Vec3};

use self::roles::Roles;
pub use self::roles::{Patterns, exact_id};

/// A gap of this many voxels stays open, at any slant.
pub const VOXELS_A_HOLE: f64 = 3.5;
/// The origin moves in such steps, in metres, so that an edit does not move it.
const ORIGIN_STEP: f64 = 1024.0;

/// How a model becomes a level.
#[derive(Clone, Debug)]
pub struct LevelSettings {
    /// No gap this wide is closed, in metres.
    pub smallest_hole: f64,
    /// Connected surfaces with less area hide nothing, in square metres.
    pub smallest_occluder: Option<f64>,
    /// Objects larger than this are cut into clusters of about this size, in metres.
    pub cluster_size: Option<f64>,
    /// Roles by name.
    pub patterns: Patterns,
}

/// Everything that a tome is built from.
pub struct Level {
    /// What positions are measured from.
    pub(crate) origin: DVec3,
    pub(crate) mesh: Mesh,
    /// One for each triangle.
    pub(crate) surfaces: Vec<Surface>,
    /// In the order of their triangles.
    pub objects: Vec<Object>,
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
    /// Its node's `extras.id`, or else that node's index.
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

impl Level {
    /// Gives each triangle its role. Errors do not name the model.
    pub fn new(model: &Model, settings: &LevelSettings) -> Result<Self> {
        let mut level = Self::gather(model, settings)?;
        if level.mesh.triangles.is_empty() {
            bail!("the scene draws no triangles; export the level's meshes");
        }
        let least_area =
            settings.smallest_occluder.unwrap_or((16.0 * settings.smallest_hole * settings.smallest_hole).max(2.0))
                as f32;
        let open_triangles = patches::drop_small(&mut level, least_area);
        sheets::free_single_sided(&mut level, &open_triangles, least_area);
        if level.surfaces.iter().all(|surface| surface.blocks == Blocks::Never) {
            level.warnings.push(format!(
                "no opaque surface has {least_area} m², so nothing is hidden; check --scale and --smallest-occluder"
            ));
        }
        Ok(level)
    }

    /// Adds a box, by two corners in the world, that cameras stay in.
    pub fn add_view_volume(&mut self, corners: [[f64; 3]; 2]) {
        self.view_volumes.push(Bounds::around(corners.map(|corner| (DVec3::from(corner) - self.origin).as_vec3())));
    }

    pub(crate) fn object_of(&self, triangle: usize) -> &Object {
        &self.objects[self.surfaces[triangle].object as usize]
    }

    fn gather(model: &Model, settings: &LevelSettings) -> Result<Self> {
        let mut level = Self {
            origin: origin_of(model),
            mesh: Mesh::default(),
            surfaces: Vec::new(),
            objects: Vec::new(),
            gates: Vec::new(),
            sheets: Vec::new(),
            view_volumes: Vec::new(),
            voxel: settings.smallest_hole / VOXELS_A_HOLE,
            warnings: Vec::new(),
        };
        let roles = roles::assign(model, &settings.patterns, &mut level.warnings)?;
        let mut gate_of_node = BTreeMap::new();
        for instances in model.instances.chunk_by(|a, b| a.node == b.node) {
            let (node, first_object) = (instances[0].node, level.objects.len());
            let Roles { id, occluder, target, gate, view_volume } = roles[node];
            let gate = gate.map(|node| {
                *gate_of_node.entry(node).or_insert_with(|| {
                    level.gates.push((roles[node].id, model.nodes[node].name.clone()));
                    level.gates.len() as u32 - 1
                })
            });
            for instance in instances {
                let (mut mesh, mut surfaces) = (Mesh::default(), Vec::new());
                for primitive in &model.meshes[instance.mesh].primitives {
                    mesh.append(&instance.placed(primitive, level.origin));
                    let material = &model.materials[primitive.material];
                    let hides = material.is_opaque() && occluder != Some(false);
                    let blocks = if hides { gate.map_or(Blocks::Always, Blocks::Gate) } else { Blocks::Never };
                    let surface = Surface {
                        object: 0,
                        blocks,
                        opaque: material.is_opaque(),
                        double_sided: material.double_sided,
                    };
                    surfaces.resize(mesh.triangles.len(), surface);
                }
                if view_volume {
                    level.view_volumes.push(mesh.bounds());
                } else if !mesh.triangles.is_empty() {
                    let (name, always_occludes) = (model.nodes[node].name.clone(), occluder == Some(true));
                    let object = Object {
                        id,
                        part: None,
                        name,
                        cluster: None,
                        triangles: 0..0,
                        is_target: target,
                        always_occludes,
                    };
                    // Instances share their triangles, so they cannot be drawn in clusters of their own.
                    level.add(object, &mesh, &surfaces, settings.cluster_size.filter(|_| instances.len() == 1));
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

/// Near the middle object, so that a level far out in the world keeps its precision.
fn origin_of(model: &Model) -> DVec3 {
    let first_point = |instance: &bakehouse_model::Instance| {
        Some(
            instance
                .transform
                .transform_point3(model.meshes[instance.mesh].primitives.first()?.mesh.positions.first()?.as_dvec3()),
        )
    };
    let mut points: Vec<DVec3> = model.instances.iter().filter_map(first_point).collect();
    DVec3::from_array([0, 1, 2].map(|axis| {
        points.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        points.get(points.len() / 2).map_or(0.0, |point| (point[axis] / ORIGIN_STEP).trunc() * ORIGIN_STEP)
    }))
}
