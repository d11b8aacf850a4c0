//! Joins a world's nodes into one mesh, and gives each triangle the role of its node and material.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use bakehouse_files::text;
use bakehouse_geometry::Mesh;
use bakehouse_model::{Material, Model};
use bakehouse_world::{NodeKey, Object, World, read_switch};

use super::areas::{Areas, GROUND, LinkKind};
use super::markers::Markers;
use super::{Gate, Level, Role, Volume};
use crate::label::{Label, MAX_GATES};
use crate::settings::LevelOptions;

/// A volume that stands on the floor holds it, though its bottom is a little higher.
const VOLUME_SLACK_M: f32 = 0.05;

/// Numbers the gates as they are met.
struct Gates<'a> {
    world: &'a World,
    role: bakehouse_world::Role<'a>,
    numbers: BTreeMap<NodeKey, u16>,
    list: Vec<Gate>,
}

pub fn gather_level(world: &World, options: &LevelOptions) -> Result<Level> {
    let walkable = world.role("walkable", &[], &options.obstacles)?;
    let volume = world.role("nav_volume", &options.area_volumes, &[])?;
    let view_volume = world.role("view_volume", &options.view_volumes, &[])?;
    let markers = Markers::new(world, options)?;
    let mut gates =
        Gates { world, role: world.role("gate", &options.gates, &[])?, numbers: BTreeMap::new(), list: Vec::new() };
    let mut areas = Areas::new(options)?;
    let node_areas = world.models.iter().map(|model| areas.of_nodes(model)).collect::<Result<Vec<_>>>()?;
    let material_areas = world.models.iter().map(|model| areas.of_materials(model)).collect::<Result<Vec<_>>>()?;

    let walkable_materials = world.models.iter().map(|model| walkable_materials(model)).collect::<Result<Vec<_>>>()?;
    volume.refuse_shapeless()?;

    let mut level = Level { name: world.name(), origin: world.origin, sector: world.sector, ..Level::default() };
    let triangle_count = world.models.iter().map(|model| model.triangle_count() as usize).sum();
    level.mesh.triangles.reserve(triangle_count);
    level.roles.reserve(triangle_count);
    let mut animated = Vec::new();
    for object @ Object { key, model, instances, .. } in world.objects() {
        if object.is_helper() || markers.is_marker(key) || view_volume.of(key) == Some(true) {
            continue;
        }
        let gate = gates.of(key)?;
        let is_walkable = walkable.of(key) != Some(false);
        let is_volume = volume.of(key) == Some(true);
        if gate.is_none() && !is_volume && world.node(key).reach.is_some() {
            animated.push(&world.node(key).name);
        }
        for instance in instances {
            let mut hull = Mesh::default();
            let mut hull_area = None;
            for primitive in &model.meshes[instance.mesh].primitives {
                let mesh = instance.to_world_mesh(primitive, world.origin);
                let area = node_areas[key.model][key.node].or(material_areas[key.model][primitive.material]);
                match gate {
                    _ if is_volume => {
                        hull.append(&mesh);
                        hull_area = hull_area.or(area);
                    }
                    Some(gate) => level.add(&mesh, Role::Gate(gate)),
                    None if walkable.of(key).or(walkable_materials[key.model][primitive.material]) != Some(false) => {
                        level.add(&mesh, Role::Ground(area.unwrap_or(GROUND)))
                    }
                    None => level.add(&mesh, Role::Obstacle),
                }
            }
            if is_volume && is_walkable && hull_area.is_none() {
                let name = &world.node(key).name;
                bail!(
                    "{}: volume `{name}` has no area; give it one by --area or extras.nav_area, or list it in --obstacles",
                    model.path.display()
                );
            }
            let area = hull_area.filter(|_| is_walkable);
            if let Some(area) = area {
                level.volume_areas.entry(area).or_insert_with(|| world.node(key).name.clone());
            }
            level.add_volume(hull, area);
        }
    }
    refuse_empty(&level, world)?;

    level.seeds = markers.seeds(options, &level);
    level.links = markers.links(options, &level, |key| {
        let label = Label::of_area(node_areas[key.model][key.node].unwrap_or(LinkKind::Placed.area()));
        gates.of(key)?.map_or(Ok(label), |gate| label.with_gate(gate))
    })?;
    let (areas, mut warnings) = areas.finish(world.sector.is_some())?;
    warnings.extend(
        [walkable, volume, view_volume, gates.role]
            .into_iter()
            .flat_map(|role| role.warnings)
            .chain(markers.warnings()),
    );
    if let Some(first) = animated.first() {
        let nodes = text::counted(animated.len(), "animated node is", "animated nodes are");
        warnings.push(format!("{nodes} baked at rest, such as `{first}`; make doors --gates, and --ignore characters"));
    }
    let own_warnings = warnings.iter().map(|warning| format!("{}: {warning}", level.name));
    level.warnings = world.warnings.iter().cloned().chain(own_warnings).collect();
    Ok(Level { areas, gates: gates.list, ..level })
}

/// What each material's extras say, if anything.
fn walkable_materials(model: &Model) -> Result<Vec<Option<bool>>> {
    let read = |material: &Material| {
        read_switch(&material.extras, "walkable")
            .with_context(|| format!("{}: material `{}`", model.path.display(), material.name))
    };
    model.materials.iter().map(read).collect()
}

fn refuse_empty(level: &Level, world: &World) -> Result<()> {
    if world.sector.is_none() && !level.roles.iter().any(|role| matches!(role, Role::Ground(_))) {
        let unmatched: String = world.warnings.iter().map(|warning| format!("\n  {warning}")).collect();
        bail!(
            "{}: no triangles are left to walk on; export the level's meshes, and check --nodes, --ignore and \
             --obstacles{unmatched}",
            level.name
        );
    }
    Ok(())
}

impl Level {
    fn add(&mut self, mesh: &Mesh, role: Role) {
        self.mesh.append(mesh);
        self.roles.resize(self.mesh.triangles.len(), role);
    }

    /// A volume is its outline from above, between its lowest and highest points. Either winding gives that outline.
    fn add_volume(&mut self, mut hull: Mesh, area: Option<u16>) {
        let bounds = hull.bounds();
        let upward = |index: usize| {
            let [a, b, c] = hull.triangles[index];
            let normal = hull.area_normal(index).normalize_or_zero();
            (normal.y.abs() > f32::EPSILON).then_some(if normal.y > 0.0 { [a, b, c] } else { [a, c, b] })
        };
        hull.triangles = (0..hull.triangles.len()).filter_map(upward).collect();
        hull.positions.iter_mut().for_each(|position| position.y = bounds.max.y);
        let size_m2 = bounds.size().x * bounds.size().z;
        let volume = Volume { area, low: bounds.min.y - VOLUME_SLACK_M, high: bounds.max.y + VOLUME_SLACK_M, size_m2 };
        self.add(&hull, Role::Volume(volume));
    }
}

impl Gates<'_> {
    /// The gate that a node is part of.
    fn of(&mut self, key: NodeKey) -> Result<Option<u16>> {
        let Some(holder) = self.role.holder(key) else { return Ok(None) };
        if !self.numbers.contains_key(&holder) {
            if self.list.len() == MAX_GATES {
                bail!("{}: there are more than {MAX_GATES} gates; check --gates", self.world.name());
            }
            self.numbers.insert(holder, self.list.len() as u16);
            self.list.push(Gate { id: self.world.id(holder)?, name: self.world.node(holder).name.clone() });
        }
        Ok(Some(self.numbers[&holder]))
    }
}
