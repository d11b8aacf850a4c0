//! A world as the builder sees it: triangles, the objects that they belong to, and what each hides.

mod clusters;
mod components;
mod gather;
mod lone_props;
mod roles;

use std::ops::Range;

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_files::Inputs;
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_model::Pose;
use bakehouse_world::{NodeKey, Sector, World};
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::settings::LevelOptions;

/// Voxels across the smallest hole. A voxel is the unit in which the sizes of tiles and cells are set.
pub const VOXELS_PER_HOLE: f64 = 3.5;
/// Unless it is given, the smallest occluder's area is this many times the square of the smallest hole.
const DEFAULT_OCCLUDER_HOLE_SQUARES: f64 = 16.0;
/// That default is never below this area, so that props do not occlude however fine the voxels are.
const MIN_DEFAULT_OCCLUDER_M2: f64 = 2.0;

/// Everything that a tome is built from.
#[derive(Default)]
pub struct Level {
    /// Its models' files, for messages.
    pub(crate) name: String,
    /// The point that positions are measured from.
    pub(crate) origin: DVec3,
    /// If only the tiles of one sector are wanted.
    pub(crate) sector: Option<Sector>,
    pub(crate) mesh: Mesh,
    /// One for each of the mesh's triangles.
    pub(crate) triangle_info: Vec<TriangleInfo>,
    /// In the order of their triangles.
    pub(crate) objects: Vec<LevelObject>,
    pub(crate) gates: Vec<LevelGate>,
    /// The boxes that cameras stay in. With none, they may be anywhere.
    pub(crate) view_volumes: Vec<Bounds>,
    /// A voxel's side.
    pub(crate) voxel_m: f64,
    /// What may surprise the level's author.
    pub warnings: Vec<String>,
}

/// A node's mesh, or one instance or cluster of it.
#[derive(Clone, Debug)]
pub(crate) struct LevelObject {
    /// The id of its node, as [`World::id`] gives it.
    pub id: u64,
    /// Which instance or cluster of the node it is, if the node has several.
    pub part: Option<u32>,
    /// The name of its node.
    pub name: String,
    /// Its node, and its index among the instances of that one's model.
    pub source: (NodeKey, usize),
    /// For a cluster, the indices of its triangles in the node's mesh, counted through all primitives.
    pub cluster: Option<Vec<u32>>,
    /// Its triangles in the level's mesh.
    pub triangles: Range<usize>,
    /// Its vertices there, unless it is a cluster, whose vertices lie among those of others.
    vertices: Range<usize>,
    /// A box around what it covers beyond those triangles: its lines, and wherever an animation takes it.
    pub reach: Option<Bounds>,
    pub is_animated: bool,
    /// Whether queries report it.
    pub is_target: bool,
    /// Whether it occludes even if it is smaller than the smallest occluder.
    always_occludes: bool,
}

impl LevelObject {
    /// A target whose triangles are in some sector.
    pub fn joined(id: u64, part: Option<u32>, name: String) -> Self {
        Self {
            id,
            part,
            name,
            source: (NodeKey { model: 0, node: 0 }, 0),
            cluster: None,
            triangles: 0..0,
            vertices: 0..0,
            reach: None,
            is_animated: false,
            is_target: true,
            always_occludes: false,
        }
    }
}

/// A door that queries can open and close.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct LevelGate {
    pub id: u64,
    pub name: String,
    /// Whether an animation moves some of it.
    pub moves: bool,
}

/// What the builder knows of a triangle beside its corners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TriangleInfo {
    /// An index into [`Level::objects`].
    pub object: u32,
    pub occlusion: Occlusion,
    /// Whether an engine draws it so that nothing shows through.
    pub opaque: bool,
    pub double_sided: bool,
}

/// When a triangle hides what is behind it.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Occlusion {
    Never,
    Always,
    /// While the gate of this index is closed.
    Gate(u32),
}

impl LevelOptions {
    /// Reads the models in one pose.
    pub fn read_world(&self, pose: Pose, inputs: &Inputs, stages: &Stages) -> Result<World> {
        self.world.read_animated(&self.models, pose, inputs, stages)
    }
}

impl Level {
    /// Gives each of a world's triangles its role.
    pub fn new(world: &World, options: &LevelOptions, smallest_hole_m: f64) -> Result<Self> {
        let mut level = Self::as_drawn(world, options, smallest_hole_m)?;
        let default_area_m2 =
            (DEFAULT_OCCLUDER_HOLE_SQUARES * smallest_hole_m * smallest_hole_m).max(MIN_DEFAULT_OCCLUDER_M2);
        let min_area_m2 = options.smallest_occluder.unwrap_or(default_area_m2) as f32;
        components::drop_small_occluders(&mut level, min_area_m2);
        if level.occluder_triangles().next().is_none() && world.sector.is_none() {
            level.warnings.push(format!(
                "{}: no opaque surface that stands still has {min_area_m2} m², so nothing is hidden; check --scale and \
                 --smallest-occluder",
                level.name
            ));
        }
        Ok(level)
    }

    /// As [`Self::new`], but small surfaces still count as occluders.
    pub(crate) fn as_drawn(world: &World, options: &LevelOptions, smallest_hole_m: f64) -> Result<Self> {
        let level = gather::gather_level(world, options, smallest_hole_m / VOXELS_PER_HOLE)?;
        if level.mesh.triangles.is_empty() && world.sector.is_none() {
            let selection = &options.world.selection;
            if selection.nodes.is_empty() && selection.ignore.is_empty() {
                bail!("{}: the scene draws no triangles; export the level's meshes", level.name);
            }
            let unmatched: String = world.warnings.iter().map(|warning| format!("\n  {warning}")).collect();
            bail!("{}: the chosen nodes draw no triangles; check --nodes and --ignore{unmatched}", level.name);
        }
        Ok(level)
    }

    /// Adds boxes that cameras stay in, each by two corners in the world.
    pub(crate) fn add_view_boxes(&mut self, boxes: &[[[f64; 3]; 2]]) {
        for corners in boxes {
            self.view_volumes.push(Bounds::around(corners.map(|corner| (DVec3::from(corner) - self.origin).as_vec3())));
        }
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.triangle_info.len()
    }

    /// The positions of an object's vertices, some of them more than once.
    pub(crate) fn positions_of(&self, object: &LevelObject) -> impl Iterator<Item = Vec3> {
        let triangles = if object.cluster.is_some() { &self.mesh.triangles[object.triangles.clone()] } else { &[] };
        let corners = triangles.as_flattened().iter().map(|&vertex| self.mesh.positions[vertex as usize]);
        self.mesh.positions[object.vertices.clone()].iter().copied().chain(corners)
    }

    /// In square metres.
    fn area_of(&self, triangle: usize) -> f32 {
        self.mesh.area_normal(triangle).length() / 2.0
    }

    pub(crate) fn object_of(&self, triangle: usize) -> &LevelObject {
        &self.objects[self.triangle_info[triangle].object as usize]
    }

    /// Whether a triangle can hide anything, always or as a gate.
    pub(crate) fn is_occluder(&self, triangle: usize) -> bool {
        self.triangle_info[triangle].occlusion != Occlusion::Never
    }

    pub(crate) fn occluder_triangles(&self) -> impl Iterator<Item = usize> {
        (0..self.triangle_count()).filter(|&triangle| self.is_occluder(triangle))
    }

    /// The indices of the objects that queries report, in the order that the tome lists them.
    pub(crate) fn target_objects(&self) -> Vec<u32> {
        (0..).zip(&self.objects).filter(|(_, object)| object.is_target).map(|(index, _)| index).collect()
    }
}
