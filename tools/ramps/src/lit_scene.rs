//! A world's lights, and the opaque geometry that casts their shadows.

use anyhow::{Result, ensure};
use bakehouse_geometry::rays::Ray;
use bakehouse_model::Material;
use bakehouse_world::{Light, Scene, World};
use glam::{DVec3, Vec3};

/// This share of the area that faces up may lie lower than the floor, as drains and pits do.
const MAX_SHARE_BELOW_FLOOR: f64 = 0.1;
/// The directions of the rays that test whether a point is inside a solid.
const INSIDE_TEST_DIRECTIONS: [Vec3; 6] = [Vec3::Y, Vec3::NEG_Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z];
/// A point is in open air if this many of those rays find it outside. Fewer may escape through a solid's missing faces.
const MIN_OUTSIDE_RAYS: usize = 3;

pub struct LitScene {
    /// The world position that the occluders and the lights are relative to.
    pub origin: DVec3,
    pub occluders: Scene,
    pub lights: Vec<Light>,
}

impl LitScene {
    pub fn new(world: &World) -> Result<Self> {
        let lights = world.lights()?;
        ensure!(
            !lights.is_empty(),
            "{}: there are no lights; export them (Punctual Lights, in Blender), add a model that has them, check that \
             --nodes and --ignore keep them, or write the ramps in a .toml file",
            world.name()
        );
        Ok(Self { origin: world.origin, occluders: world.scene(Material::is_opaque), lights })
    }

    /// The light from all lamps at a point, on a surface that faces each in turn.
    pub fn lux_at(&self, point: Vec3) -> DVec3 {
        self.lights.iter().map(|light| light.lux_at(point, &self.occluders.tracer).as_dvec3()).sum()
    }

    /// The world's Y of the floor: a low percentile of the heights that face up, weighted by area. The lowest point
    /// would not do, since it may be a footing with dark air all around it.
    pub fn find_floor_m(&self) -> f64 {
        struct UpwardFace {
            height_m: f32,
            double_plan_area: f64,
        }

        let mesh = &self.occluders.mesh;
        let faces = (0..mesh.triangles.len()).map(|triangle| UpwardFace {
            height_m: mesh.corners(triangle).iter().sum::<Vec3>().y / 3.0,
            double_plan_area: mesh.area_normal(triangle).y.into(),
        });
        let mut faces: Vec<UpwardFace> = faces.filter(|face| face.double_plan_area > 0.0).collect();
        faces.sort_by(|a, b| a.height_m.total_cmp(&b.height_m));

        let mut area_to_skip = faces.iter().map(|face| face.double_plan_area).sum::<f64>() * MAX_SHARE_BELOW_FLOOR;
        for face in faces {
            area_to_skip -= face.double_plan_area;
            if area_to_skip <= 0.0 {
                return self.origin.y + f64::from(face.height_m);
            }
        }
        self.origin.y
    }

    /// Whether a point is inside a wall or a pillar. Solids may lack faces, so it is decided by a majority of rays.
    pub fn is_inside_solid(&self, point: Vec3) -> bool {
        let rays = INSIDE_TEST_DIRECTIONS.into_iter().map(|direction| Ray::new(point, direction));
        rays.filter(|ray| !self.starts_inside_solid(ray)).take(MIN_OUTSIDE_RAYS).count() < MIN_OUTSIDE_RAYS
    }

    /// Whether a ray first meets a back face or, where solids overlap, leaves more of them than it enters.
    fn starts_inside_solid(&self, ray: &Ray) -> bool {
        let mut nearest_m = f32::INFINITY;
        let mut nearest_is_front = true;
        let mut winding_number = 0;
        // Rejecting every hit makes the tracer visit them all.
        self.occluders.tracer.nearest_where(ray, |hit| {
            // At equal distances the back face wins, whichever the tracer finds first.
            if (hit.distance, hit.front) < (nearest_m, nearest_is_front) {
                nearest_m = hit.distance;
                nearest_is_front = hit.front;
            }
            winding_number += if hit.front { -1 } else { 1 };
            false
        });
        !nearest_is_front || winding_number > 0
    }
}
