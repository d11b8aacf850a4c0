//! The part of a world that stands still, ready for rays: what light, sound and markup are baked from.

mod solids;
mod views;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use bakehouse_command::Stages;
use bakehouse_files::{Inputs, text};
use bakehouse_geometry::{Bounds, Mesh, to_millimetres};
use bakehouse_model::{Instance, Material, Pose};
use clap::Args;
use glam::Vec3;

use crate::{NodeKey, Object, Scene, SceneBuilder, World, WorldOptions};

/// Along any axis. At half of this from the origin, 32-bit floats are finer than 2 mm.
const MAX_SIZE_M: f32 = 32_000.0;
/// A sector's light and sound reach this far beyond it, so that a car on its border can take either sector's.
const SECTOR_OVERLAP_M: f64 = 4.0;

/// Which models are the level, and what their nodes are for.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Level", about = None, long_about = None)]
pub struct LevelOptions {
    /// The level, in one model or several: glTF, GLB, FBX, OBJ or PLY
    #[arg(value_name = "LEVEL", required = true)]
    models: Vec<PathBuf>,
    #[command(flatten)]
    world: WorldOptions,
    /// Nodes that are in the way of nothing, such as those that the game moves
    #[arg(long, value_name = "PATTERN")]
    non_occluders: Vec<String>,
    /// Nodes that count, though they lie below a non-occluder or are named as collision shapes
    #[arg(long, value_name = "PATTERN")]
    occluders: Vec<String>,
    /// Doors, modelled shut. The level is baked with them open
    #[arg(long, value_name = "PATTERN")]
    gates: Vec<String>,
    /// Nodes whose boxes the player stays in; they are not part of the level
    #[arg(long, value_name = "PATTERN")]
    view_volumes: Vec<String>,
}

/// What a level's triangles are wanted for.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Purpose {
    /// Light and sound, which pass through collision shapes.
    Rendering,
    /// A body, which does not.
    Collision,
}

/// A door. It is not part of the scene.
pub struct Gate {
    /// As [`World::id`] gives it.
    pub id: u64,
    /// Measured from the origin.
    pub mesh: Mesh,
}

/// A world with the scene of what stands still in it.
pub struct Level {
    /// Its models, lights and origin.
    pub world: World,
    /// Its models have the same indices as the world's.
    pub scene: Scene,
    /// Those of the scene.
    pub bounds: Bounds,
    /// In the order of their nodes.
    pub gates: Vec<Gate>,
    view_volumes: Vec<Bounds>,
    /// What may surprise the level's author.
    pub warnings: Vec<String>,
}

impl LevelOptions {
    /// Reads the models at rest.
    pub fn read(&self, inputs: &Inputs, stages: &Stages) -> Result<World> {
        self.world.read_animated(&self.models, Pose::Rest, inputs, stages)
    }
}

impl Level {
    /// Gathers what is drawn with the materials that `keep` agrees to.
    pub fn new(
        world: World,
        options: &LevelOptions,
        purpose: Purpose,
        keep: impl Fn(&Material) -> bool,
    ) -> Result<Self> {
        let occluder = world.role("occluder", &options.occluders, &options.non_occluders)?;
        let gate = world.role("gate", &options.gates, &[])?;
        let view_volume = world.role("view_volume", &options.view_volumes, &[])?;
        let nav_volume = world.role("nav_volume", &[], &[])?;
        view_volume.refuse_shapeless()?;

        let mut kept: Vec<Vec<Instance>> = vec![Vec::new(); world.models.len()];
        let mut gates: BTreeMap<NodeKey, Mesh> = BTreeMap::new();
        let mut view_volumes = Vec::new();
        let mut animated = Vec::new();
        for object @ Object { key, instances, .. } in world.objects() {
            let is_unseen = if purpose == Purpose::Rendering { object.is_collision_only() } else { object.is_helper() };
            if view_volume.of(key) == Some(true) {
                view_volumes.extend(meshes(object, &world).map(|mesh| mesh.bounds()));
            } else if let Some(holder) = gate.holder(key) {
                meshes(object, &world).for_each(|mesh| gates.entry(holder).or_default().append(&mesh));
            } else if occluder.of(key).unwrap_or(!is_unseen) && nav_volume.of(key) != Some(true) {
                kept[key.model].extend(instances);
                animated.extend(world.node(key).reach.map(|_| &world.node(key).name));
            }
        }

        let mut warnings: Vec<String> =
            [occluder, gate, view_volume].into_iter().flat_map(|role| role.warnings).collect();
        if let Some(first) = animated.first() {
            let nodes = text::counted(animated.len(), "animated node is", "animated nodes are");
            warnings.push(format!(
                "{nodes} baked at rest, such as `{first}`; make doors --gates, and the rest --non-occluders"
            ));
        }
        let own_warnings = warnings.iter().map(|warning| format!("{}: {warning}", world.name()));
        let warnings: Vec<String> = world.warnings.iter().cloned().chain(own_warnings).collect();

        let mut builder = SceneBuilder::new(world.origin);
        world.models.iter().zip(kept).for_each(|(model, instances)| builder.add_welded(model, &instances, &keep));
        let bounds = check_size(&builder.mesh, &world.name(), &warnings)?;
        let gates =
            gates.into_iter().map(|(key, mesh)| Ok(Gate { id: world.id(key)?, mesh })).collect::<Result<_>>()?;
        Ok(Self { world, scene: builder.build(), bounds, gates, view_volumes, warnings })
    }

    /// Whether the player may come into a box: whether it touches a view volume, if there are any, and the sector, if
    /// this is one.
    pub fn is_visited(&self, bounds: Bounds) -> bool {
        self.is_near_sector(bounds)
            && (self.view_volumes.is_empty() || self.view_volumes.iter().any(|volume| volume.overlaps(bounds)))
    }

    /// True of any box, unless this is a sector.
    pub fn is_near_sector(&self, bounds: Bounds) -> bool {
        self.world.sector.is_none_or(|sector| sector.bounds(self.world.origin, SECTOR_OVERLAP_M).overlaps(bounds))
    }

    /// A point of the scene in the world, to the millimetre.
    pub fn to_world(&self, point: Vec3) -> [f64; 3] {
        to_millimetres((self.world.origin + point.as_dvec3()).into())
    }
}

/// An object's triangles, with a mesh for each instance.
fn meshes(object: Object, world: &World) -> impl Iterator<Item = Mesh> {
    object.instances.iter().map(move |instance| {
        let mut mesh = Mesh::default();
        for primitive in &object.model.meshes[instance.mesh].primitives {
            mesh.append(&instance.to_world_mesh(primitive, world.origin));
        }
        mesh
    })
}

fn check_size(mesh: &Mesh, name: &str, warnings: &[String]) -> Result<Bounds> {
    if (0..mesh.triangles.len()).all(|triangle| mesh.area_normal(triangle) == Vec3::ZERO) {
        let hints: String = warnings.iter().map(|warning| format!("\n  {warning}")).collect();
        bail!(
            "{name}: the level has no triangles; export its meshes, and check --nodes, --ignore and the roles{hints}"
        );
    }
    let bounds = mesh.bounds();
    let size_m = bounds.size().max_element();
    ensure!(
        size_m <= MAX_SIZE_M,
        "{name}: the level is {size_m:.0} m across, and the most is {MAX_SIZE_M}; check --scale, or --ignore what lies far out"
    );
    Ok(bounds)
}
