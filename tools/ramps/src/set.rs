//! A world's lights, and what casts their shadows.

use anyhow::{Result, ensure};
use bakehouse_geometry::rays::Ray;
use bakehouse_model::Material;
use bakehouse_world::{Light, Scene, World};
use glam::{DVec3, Vec3};

/// Of all that faces up, this much may lie lower than the floor, as drains and pits do.
const SHARE_BELOW_FLOOR: f64 = 0.1;

/// What is opaque in a world, and its lights.
pub struct Set {
    /// What the scene and the lights are measured from.
    pub origin: DVec3,
    pub scene: Scene,
    pub lights: Vec<Light>,
}

impl Set {
    pub fn new(world: &World) -> Result<Self> {
        let lights = world.lights()?;
        ensure!(
            !lights.is_empty(),
            "{}: there are no lights; export them (Punctual Lights, in Blender), add a model that has them, or write the \
             ramps in a .toml file",
            world.name()
        );
        Ok(Self { origin: world.origin, scene: world.scene(Material::is_opaque), lights })
    }

    /// The world's Y of the floor. The lowest point will not do: it may be a footing, with dark air all around it.
    pub fn floor_m(&self) -> f64 {
        let level =
            |at: usize| (self.scene.mesh.corners(at).iter().sum::<Vec3>().y / 3.0, self.scene.mesh.area_normal(at).y);
        let mut levels: Vec<(f32, f32)> = (0..self.scene.mesh.triangles.len()).map(level).collect();
        levels.retain(|&(_, upward_area)| upward_area > 0.0);
        levels.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = levels.iter().map(|&(_, area)| f64::from(area)).sum::<f64>() * SHARE_BELOW_FLOOR;
        let floor = levels.iter().find(|&&(_, area)| {
            left -= f64::from(area);
            left <= 0.0
        });
        self.origin.y + floor.map_or(0.0, |&(height, _)| f64::from(height))
    }

    /// Whether a point is inside a wall or a pillar. Solids may lack faces, so most directions decide.
    pub fn buries(&self, point: Vec3) -> bool {
        let directions = [Vec3::Y, Vec3::NEG_Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter();
        directions.filter(|&way| !self.starts_inside(&Ray::new(point, way))).nth(2).is_none()
    }

    /// Whether a ray first meets a back face or, where solids overlap, leaves more of them than it enters.
    fn starts_inside(&self, ray: &Ray) -> bool {
        let (mut first, mut depth) = ((f32::INFINITY, true), 0);
        self.scene.tracer.nearest_where(ray, |hit| {
            if (hit.distance, hit.front) < first {
                first = (hit.distance, hit.front);
            }
            depth += if hit.front { -1 } else { 1 };
            false
        });
        let (_, first_is_front) = first;
        !first_is_front || depth > 0
    }
}
