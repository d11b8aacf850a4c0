//! A world as the builder sees it: triangles, the objects that they belong to, and what each hides.

mod clusters;
mod components;
mod gather;
mod roles;
mod sheets;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_files::Inputs;
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_world::World;
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use crate::settings::LevelOptions;

/// Voxels across the smallest hole. A gap of this many stays open at any slant.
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
    pub(crate) mesh: Mesh,
    /// One for each of the mesh's triangles.
    pub(crate) triangle_info: Vec<TriangleInfo>,
    /// In the order of their triangles.
    pub(crate) objects: Vec<LevelObject>,
    pub(crate) gates: Vec<LevelGate>,
    pub(crate) sheets: Vec<Sheet>,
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
    /// For a cluster, the indices of its triangles in the node's mesh, counted through all primitives.
    pub cluster: Option<Vec<u32>>,
    /// Its triangles in the level's mesh.
    pub triangles: Range<usize>,
    /// Whether queries report it.
    pub is_target: bool,
    /// Whether it occludes even if it is smaller than the smallest occluder.
    always_occludes: bool,
}

/// A door that queries can open and close.
pub(crate) struct LevelGate {
    pub id: u64,
    pub name: String,
}

/// The plane of a flat single-sided surface, which occludes only from its front.
pub(crate) struct Sheet {
    pub point: Vec3,
    pub normal: Vec3,
}

/// What the builder knows of a triangle beside its corners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TriangleInfo {
    /// An index into [`Level::objects`].
    pub object: u32,
    pub occlusion: Occlusion,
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
    /// From the front of the sheet of this index.
    Sheet(u32),
}

impl LevelOptions {
    /// Reads the models, and gives each triangle its role. No gap of `smallest_hole_m` is closed.
    pub fn read(&self, smallest_hole_m: f64, inputs: &Inputs, stages: &Stages) -> Result<Level> {
        refuse_repeated_files(&self.models)?;
        let world = self.world.read(&self.models, inputs, stages)?;
        let mut level = stages.run("occluders", || Level::new(&world, self, smallest_hole_m))?;

        let own_warnings = level.warnings.iter().map(|warning| format!("{}: {warning}", level.name));
        level.warnings = world.warnings.into_iter().chain(own_warnings).collect();
        Ok(level)
    }
}

/// A model that is given twice would put each of its objects in the tome twice, under two ids.
fn refuse_repeated_files(models: &[PathBuf]) -> Result<()> {
    let mut first_spelling = BTreeMap::new();
    for path in models {
        // The reader reports a file that is missing.
        let Ok(file) = path.canonicalize() else { continue };
        if let Some(first) = first_spelling.insert(file, path) {
            let alias =
                if first.as_os_str() == path { String::new() } else { format!(", also as {}", first.display()) };
            bail!("{}: this model is given twice{alias}; give each model once", path.display());
        }
    }
    Ok(())
}

impl Level {
    fn new(world: &World, options: &LevelOptions, smallest_hole_m: f64) -> Result<Self> {
        let mut level = gather::gather_level(world, options, smallest_hole_m / VOXELS_PER_HOLE)?;
        if level.mesh.triangles.is_empty() {
            let selection = &options.world.selection;
            if selection.nodes.is_empty() && selection.ignore.is_empty() {
                bail!("{}: the scene draws no triangles; export the level's meshes", level.name);
            }
            let unmatched: String = world.warnings.iter().map(|warning| format!("\n  {warning}")).collect();
            bail!("{}: the chosen nodes draw no triangles; check --nodes and --ignore{unmatched}", level.name);
        }

        let default_area_m2 =
            (DEFAULT_OCCLUDER_HOLE_SQUARES * smallest_hole_m * smallest_hole_m).max(MIN_DEFAULT_OCCLUDER_M2);
        let min_area_m2 = options.smallest_occluder.unwrap_or(default_area_m2) as f32;
        let open_triangles = components::drop_small_occluders(&mut level, min_area_m2);
        sheets::classify_single_sided(&mut level, &open_triangles, min_area_m2);

        if level.occluder_triangles().next().is_none() {
            level.warnings.push(format!(
                "no opaque surface has {min_area_m2} m², so nothing is hidden; check --scale and --smallest-occluder"
            ));
        }
        Ok(level)
    }

    /// The triangles of each cluster, as JSON.
    pub fn clusters_json(&self) -> String {
        let entry = |LevelObject { id, name, part, cluster, .. }: &LevelObject| {
            Some(json!({"id": id, "name": name, "part": part, "triangles": cluster.as_ref()?}))
        };
        self.objects.iter().filter_map(entry).collect::<Value>().to_string() + "\n"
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

    pub(crate) fn object_of(&self, triangle: usize) -> &LevelObject {
        &self.objects[self.triangle_info[triangle].object as usize]
    }

    /// Whether a triangle can hide anything, as a solid, a gate or a sheet.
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
