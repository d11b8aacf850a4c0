//! A world as the baker sees it: triangles with roles, areas, gates, and the points that a designer marked.

mod areas;
mod extras;
mod gather;
mod markers;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_files::Inputs;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_model::Pose;
use bakehouse_world::{Sector, World};
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

pub use self::areas::{Area, LinkKind, MAX_AREAS};
pub use self::markers::{PlacedLink, Seed};
use crate::settings::LevelOptions;

/// Everything that a navmesh is built from.
#[derive(Default)]
pub struct Level {
    /// Its models' files, for messages.
    pub(crate) name: String,
    /// The point that positions are measured from.
    pub(crate) origin: DVec3,
    /// If it is one square of a larger level.
    pub(crate) sector: Option<Sector>,
    pub(crate) mesh: Mesh,
    /// One for each triangle.
    roles: Vec<Role>,
    pub(crate) areas: Vec<Area>,
    pub(crate) gates: Vec<Gate>,
    /// Each area that a volume has, with the name of the first.
    pub(crate) volume_areas: BTreeMap<u16, String>,
    pub(crate) seeds: Vec<Seed>,
    pub(crate) links: Vec<PlacedLink>,
    tracer: OnceLock<Tracer>,
    /// What may surprise the level's author.
    pub warnings: Vec<String>,
}

/// What a triangle is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It is solid, and has this area where it can be walked on.
    Ground(u16),
    /// It is solid, and is never walked on.
    Obstacle,
    /// It is in the way while the gate of this index is closed.
    Gate(u16),
    /// It is part of the top of this.
    Volume(Volume),
}

/// Ground under its top, and between these heights, has this area, or is not walked on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    pub area: Option<u16>,
    pub low: f32,
    pub high: f32,
    /// As seen from above. Of two that overlap, the smaller wins.
    pub size_m2: f32,
}

/// A door that queries can open and close.
#[derive(Clone, Deserialize, Serialize)]
pub struct Gate {
    pub id: u64,
    pub name: String,
}

impl Role {
    pub fn is_solid(self) -> bool {
        matches!(self, Self::Ground(_) | Self::Obstacle)
    }

    /// No two roles have the same.
    pub fn to_bits(self) -> [u32; 4] {
        match self {
            Self::Ground(area) => [u32::from(area) << 2, 0, 0, 0],
            Self::Obstacle => [1, 0, 0, 0],
            Self::Gate(gate) => [u32::from(gate) << 2 | 2, 0, 0, 0],
            Self::Volume(Volume { area, low, high, size_m2 }) => {
                [area.map_or(u32::MAX, u32::from) << 2 | 3, low.to_bits(), high.to_bits(), size_m2.to_bits()]
            }
        }
    }
}

impl Level {
    /// One whose triangles are in its sectors.
    pub(crate) fn joined(name: String, origin: DVec3) -> Self {
        Self { name, origin, ..Self::default() }
    }

    /// Reads the models at rest, and gives each triangle its role.
    pub fn read(options: &LevelOptions, inputs: &Inputs, stages: &Stages) -> Result<Self> {
        let world = options.world.read_animated(&options.models, Pose::Rest, inputs, stages)?;
        stages.run("roles", || Self::new(&world, options))
    }

    pub(crate) fn new(world: &World, options: &LevelOptions) -> Result<Self> {
        gather::gather_level(world, options)
    }

    #[inline]
    pub(crate) fn role(&self, triangle: u32) -> Role {
        self.roles[triangle as usize]
    }

    /// It is built by the first call, which must not come from within a parallel loop.
    pub(crate) fn tracer(&self) -> &Tracer {
        self.tracer.get_or_init(|| Tracer::new(&self.mesh))
    }

    /// The first solid triangle along a ray of some length.
    pub(crate) fn cast(&self, origin: Vec3, direction: Vec3, far: f32) -> Option<Hit> {
        self.tracer()
            .nearest_where(&Ray { far, ..Ray::new(origin, direction) }, |hit| self.role(hit.triangle).is_solid())
    }

    /// The height of the highest solid surface that faces up, from some way above a point to some way below it.
    pub(crate) fn ground_under(&self, point: Vec3, above_m: f32, below_m: f32) -> Option<f32> {
        let ray = Ray { far: above_m + below_m, ..Ray::new(point + Vec3::Y * above_m, Vec3::NEG_Y) };
        let hit = self.tracer().nearest_where(&ray, |hit| hit.front && self.role(hit.triangle).is_solid())?;
        Some(ray.at(hit.distance).y)
    }

    pub(crate) fn to_world(&self, position: Vec3) -> [f64; 3] {
        (self.origin + position.as_dvec3()).into()
    }

    pub(crate) fn to_local(&self, position: [f64; 3]) -> Vec3 {
        (DVec3::from(position) - self.origin).as_vec3()
    }
}
