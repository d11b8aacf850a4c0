//! The lamps of some models, and what casts their shadows.

use anyhow::{Result, ensure};
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_scene::model::Model;
use glam::{DVec3, Vec3};

use crate::lamp::Lamp;

/// Several models as one scene.
pub struct Set {
    /// What the mesh and the lamps are measured from, so that a set far out in the world keeps its precision.
    pub origin: DVec3,
    pub mesh: Mesh,
    pub tracer: Tracer,
    pub lamps: Vec<Lamp>,
}

impl Set {
    pub fn new(models: &[Model]) -> Result<Self> {
        let origin = models.iter().find_map(Model::bounds).map_or(DVec3::ZERO, |[min, max]| min.midpoint(max).round());
        let (mut mesh, mut lamps) = (Mesh::default(), Vec::new());
        for model in models {
            mesh.append(&model.merged(origin, |_, primitive| model.materials[primitive.material].is_opaque()));
            for light in &model.lights {
                let node = &model.nodes[light.node];
                let lamp = Lamp::new(light, node.world, origin);
                ensure!(
                    lamp.is_sound(),
                    "the light on node {} `{}` of {} is negative or out of range; repair its colour, intensity or place",
                    light.node,
                    node.name,
                    model.path.display()
                );
                lamps.push(lamp);
            }
        }
        ensure!(
            !lamps.is_empty(),
            "there are no lights; export them (Punctual Lights, in Blender), add a model that has them, or write the \
             ramps in a .toml file"
        );
        Ok(Self { origin, tracer: Tracer::new(&mesh), mesh, lamps })
    }

    /// The height of its lowest point in the world.
    pub fn floor_m(&self) -> f64 {
        self.origin.y + self.mesh.positions.iter().map(|point| f64::from(point.y)).reduce(f64::min).unwrap_or_default()
    }

    /// Whether a point is inside a wall or a pillar. Solids overlap and lack faces, so most directions decide.
    pub fn buries(&self, point: Vec3) -> bool {
        let directions = [Vec3::Y, Vec3::NEG_Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter();
        let mut open = directions.filter(|&way| self.tracer.nearest(&Ray::new(point, way)).is_none_or(|hit| hit.front));
        open.nth(2).is_none()
    }
}
