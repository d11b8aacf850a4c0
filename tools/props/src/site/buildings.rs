//! What `bake-buildings` wrote: footprints, doors, alleys, magnets and roofs.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use bakehouse_city::plane::{self, Rect, Ring, Shape};
use bakehouse_city::records::{AlleyRecord, BuildingRecord, Magnet, Place};
use bakehouse_city::{MAX_EXTENT_M, in_world, on_map, rounded};
use bakehouse_files::Inputs;
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Mesh, Placement};
use bakehouse_model::{Instance, Model, ModelMesh};
use glam::{DVec2, DVec3, Vec3};
use rayon::prelude::*;
use serde::Deserialize;

use crate::rules::WALKER_HEIGHT_M;

/// Trim that stands out less is no more than a prop keeps from any wall.
const MIN_PROJECTION_M: f32 = 0.1;
/// A module whose foot is this near to the base is on the ground floor.
const ON_FLOOR_M: f64 = 0.01;
/// Nothing that a house has is further across.
const MAX_PART_M: f64 = 100.0;

pub struct Building {
    pub record: BuildingRecord,
    pub shape: Shape,
    pub magnets: Vec<Magnet>,
    /// Where the modules of its ground floor meet, and so no window or door is.
    pub joints: Vec<DVec2>,
    origin: DVec3,
    /// All but its wall modules, measured from the origin.
    roof: Mesh,
    tracer: OnceLock<Tracer>,
}

/// The contents of a file of buildings.
#[derive(Default)]
pub struct Buildings {
    pub(crate) list: Vec<Building>,
    /// With their ids, and whether each is a passage.
    pub(crate) alleys: Vec<(String, AlleyRecord, bool)>,
    /// The outlines of sills, steps and columns that stand before the walls.
    pub(crate) projections: Vec<Ring>,
}

impl Building {
    pub fn shapes(&self) -> &[Shape] {
        std::slice::from_ref(&self.shape)
    }

    pub fn eaves_m(&self) -> f64 {
        self.record.base + self.record.height
    }

    /// The height of its top at a place.
    pub fn roof_m(&self, place: DVec2) -> Option<f64> {
        let start_m = self.eaves_m() + MAX_PART_M;
        let ray = Ray::new((in_world(place, start_m) - self.origin).as_vec3(), Vec3::NEG_Y);
        let hit = self.tracer.get_or_init(|| Tracer::new(&self.roof)).nearest(&ray)?;
        Some(rounded(start_m - f64::from(hit.distance)))
    }
}

/// Whether places can be those of one city.
fn is_in_city(places: impl Iterator<Item = DVec2>) -> bool {
    Rect::around(places).size().max_element() <= MAX_EXTENT_M
}

fn read_building(extras: &serde_json::Value) -> Result<Building> {
    let record = BuildingRecord::deserialize(extras)?;
    let ring = |places: &Vec<Place>| plane::anticlockwise(places.iter().map(|place| place.0).collect());
    let holes = record.courtyards.iter().map(|hole| ring(hole).into_iter().rev().collect());
    let shape: Shape = [ring(&record.footprint)].into_iter().chain(holes).collect();
    ensure!(shape.iter().all(|ring| ring.len() > 2), "its footprint has fewer than three corners");
    let lines = record.doors.iter().chain(record.passage.iter().map(|passage| &passage.line)).flatten();
    let places = shape.iter().flatten().copied().chain(lines.chain(&record.garden).map(|place| place.0));
    ensure!(is_in_city(places), "it is more than {MAX_EXTENT_M} m across");
    let origin = in_world(shape[0][0], record.base);
    Ok(Building {
        record,
        shape,
        magnets: Vec::new(),
        joints: Vec::new(),
        origin,
        roof: Mesh::default(),
        tracer: OnceLock::new(),
    })
}

/// What matters of a module on the ground floor, in its own axes.
#[derive(Clone)]
struct Relief {
    /// The outline of what it has before its wall, as high as a walker reaches; empty if that is little.
    projection: Vec<DVec3>,
    half_width_m: f64,
}

impl Relief {
    fn of(mesh: &ModelMesh) -> Self {
        let low = mesh.primitives.iter().map(|primitive| primitive.clipped(|point| WALKER_HEIGHT_M as f32 - point.y));
        let mut points: Vec<Vec3> = low.flat_map(|it| it.clipped(|point| point.z).mesh.positions).collect();
        if points.iter().all(|point| point.z <= MIN_PROJECTION_M) {
            points.clear();
        }
        let hull = plane::convex_hull(points.into_iter().map(|point| on_map(point.as_dvec3())).collect());
        let across_m = mesh.primitives.iter().flat_map(|it| &it.mesh.positions).map(|point| f64::from(point.x));
        Self {
            projection: hull.into_iter().map(|place| in_world(place, 0.0)).collect(),
            half_width_m: across_m.fold(0.0, f64::max),
        }
    }
}

impl Buildings {
    /// Reads a GLB from `bake-buildings`, instanced or not.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        let model = bakehouse_model::read(path, Placement::default(), inputs)?;
        let buildings = Self::of(&model).with_context(|| path.display().to_string());
        // To free a million nodes takes a while.
        rayon::spawn(move || drop(model));
        buildings
    }

    fn of(model: &Model) -> Result<Self> {
        let mut buildings = Self::default();
        let mut numbers = vec![None; model.nodes.len()];
        for (index, node) in model.nodes.iter().enumerate() {
            let damaged = || format!("the extras of node `{}` are damaged", node.name);
            if node.extras.get("footprint").is_some() {
                let building = read_building(&node.extras).with_context(damaged)?;
                buildings
                    .alleys
                    .extend(building.record.passage.map(|it| (format!("{}/passage", building.record.id), it, true)));
                numbers[index] = Some(buildings.list.len());
                buildings.list.push(building);
            } else if node.extras["alley"].is_object() {
                let alley = AlleyRecord::deserialize(&node.extras["alley"]).with_context(damaged)?;
                buildings.alleys.push((node.extras["id"].as_str().unwrap_or(&node.name).to_owned(), alley, false));
            }
        }
        ensure!(
            !buildings.list.is_empty() || model.instances.is_empty(),
            "no node has a `footprint`; give what bake-buildings wrote"
        );
        for (id, alley, _) in &buildings.alleys {
            let is_sound = is_in_city(alley.line.iter().map(|end| end.0)) && (0.0..=MAX_PART_M).contains(&alley.width);
            ensure!(is_sound, "the extras of alley `{id}` are damaged");
        }

        let magnets = |mesh: &ModelMesh| Vec::<Magnet>::deserialize(&mesh.extras["magnets"]).unwrap_or_default();
        let magnets: Vec<Vec<Magnet>> = model.meshes.par_iter().map(magnets).collect();
        let mut parts = vec![Vec::new(); buildings.list.len()];
        for instance in &model.instances {
            let number = model.ancestry(instance.node).find_map(|node| numbers[node]);
            number.into_iter().for_each(|number| parts[number].push(instance));
        }
        let reliefs = vec![OnceLock::new(); model.meshes.len()];
        let add_parts =
            |(building, parts): (&mut Building, Vec<_>)| building.add_parts(model, &parts, &magnets, &reliefs);
        buildings.projections = buildings.list.par_iter_mut().zip(parts).flat_map_iter(add_parts).collect();
        Ok(buildings)
    }
}

impl Building {
    /// Gives its projections. `magnets` and `reliefs` have an entry for each mesh.
    fn add_parts(
        &mut self,
        model: &Model,
        parts: &[&Instance],
        magnets: &[Vec<Magnet>],
        reliefs: &[OnceLock<Relief>],
    ) -> Vec<Ring> {
        let mut projections = Vec::new();
        for instance in parts {
            let mesh = &model.meshes[instance.mesh];
            self.magnets.extend(magnets[instance.mesh].iter().map(|magnet| placed(magnet, instance)));
            let mut extras = model.ancestry(instance.node).map(|node| &model.nodes[node].extras);
            if !extras.any(|extras| extras.get("module").is_some() && extras["role"] != "roof") {
                mesh.primitives.iter().for_each(|it| self.roof.append(&instance.to_world_mesh(it, self.origin)));
            } else if instance.transform.w_axis.y < self.record.base + WALKER_HEIGHT_M {
                let relief = reliefs[instance.mesh].get_or_init(|| Relief::of(mesh));
                let place = |point: DVec3| on_map(instance.transform.transform_point3(point));
                let outline: Ring = relief.projection.iter().copied().map(place).collect();
                let size_m = Rect::around(outline.iter().copied()).size().max_element();
                projections.extend((0.0..=MAX_PART_M).contains(&size_m).then_some(outline));
                if (instance.transform.w_axis.y - self.record.base).abs() < ON_FLOOR_M {
                    self.joints.push(place(DVec3::X * relief.half_width_m));
                }
            }
        }
        // Their order in the file depends on whether it is instanced.
        let rank =
            |magnet: &Magnet| (magnet.tag.clone(), [1, 0, 2].map(|axis| (magnet.at[axis] * 10.0).round() as i64));
        self.magnets.sort_by_cached_key(rank);
        projections
    }
}

fn placed(magnet: &Magnet, instance: &Instance) -> Magnet {
    Magnet::new(
        &magnet.tag,
        instance.transform.transform_point3(magnet.at.into()),
        instance.transform.transform_vector3(magnet.facing.into()),
    )
}
