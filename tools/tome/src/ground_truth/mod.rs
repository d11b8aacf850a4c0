//! What an engine would draw, by one ray a pixel. It shares no code with the query.

mod cameras;

use bakehouse_geometry::View;
use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_tome_query::{Camera, Lens};
use glam::{DVec3, Vec2, Vec3};

pub use self::cameras::{game_camera, random_cameras, standing_cameras};
use crate::level::Level;

/// A ray slips through a seam if it would be stopped when moved one of these distances to either of two opposite sides.
/// The small one finds a seam that it meets at a low angle.
const SEAM_HALF_WIDTHS_M: [f32; 2] = [0.0025, 0.0005];
/// That is tried along so many directions around it.
const SEAM_DIRECTIONS: usize = 4;
/// Edges that are farther apart than this along the ray only line up by chance, and have a gap between them.
const MAX_SEAM_DEPTH_M: f32 = 0.05;

/// A level, ready for rays.
pub struct GroundTruth<'a> {
    pub level: &'a Level,
    pub tracer: Tracer,
}

/// A line from where a camera's clipping ends to a visible point, measured from the level's origin.
#[derive(Clone, Copy, Debug)]
pub struct SightLine {
    /// An index into the level's objects.
    pub object: u32,
    pub from: Vec3,
    pub to: Vec3,
}

impl<'a> GroundTruth<'a> {
    pub fn new(level: &'a Level) -> Self {
        Self { level, tracer: Tracer::new(&level.mesh) }
    }

    /// A camera's picture of about `pixels` pixels, measured from the level's origin.
    pub fn view(&self, camera: &Camera, pixels: usize) -> View {
        let eye = (DVec3::from(camera.eye) - self.level.origin).as_vec3();
        let forward = DVec3::from(camera.forward).normalize();
        let up = forward.cross(camera.up.into()).cross(forward).normalize().as_vec3();
        let forward = forward.as_vec3();
        let aspect = camera.aspect as f32;
        match camera.lens {
            Lens::Orthographic { height } => {
                View::orthographic(eye, forward, up, Vec2::new(aspect, 1.0) * height as f32 / 2.0, pixels)
            }
            Lens::Perspective { fov_y } => {
                let fov_y = fov_y.to_radians() as f32;
                View::from_camera(&bakehouse_geometry::Camera { eye, forward, up, fov_y, aspect }, pixels)
            }
            _ => unreachable!("the builder and the query are released together"),
        }
    }

    /// A pixel's ray, over the depths that are drawn.
    pub fn pixel_ray(&self, camera: &Camera, view: &View, x: usize, y: usize) -> Ray {
        let (start, direction) = view.ray(x, y);
        let mut ray = Ray {
            far: (camera.far - camera.near) as f32,
            ..Ray::new(start + direction * camera.near as f32, direction)
        };
        if let Some(plane) = camera.clip_plane {
            let normal = DVec3::from(plane.normal).normalize();
            let height = normal.dot(self.level.origin + ray.origin.as_dvec3() - DVec3::from(plane.point));
            let rise = normal.dot(direction.as_dvec3());
            let crossing = (-height / rise) as f32;
            match (height >= 0.0, rise > 0.0) {
                (true, true) => {}
                (true, false) => ray.far = ray.far.min(crossing.abs()),
                (false, true) => ray.near = crossing,
                (false, false) => ray.far = -1.0,
            }
        }
        ray
    }

    /// As in glTF, a single-sided triangle is not drawn from behind.
    fn is_drawn(&self, hit: &Hit) -> bool {
        hit.front || self.level.triangle_info[hit.triangle as usize].double_sided
    }

    /// The first hit that nothing shows through.
    pub fn first_opaque(&self, ray: &Ray) -> Option<Hit> {
        self.tracer
            .nearest_where(ray, |hit| self.is_drawn(hit) && self.level.triangle_info[hit.triangle as usize].opaque)
    }

    /// The sight line of each pixel of each visible target, in the order of the objects.
    pub fn draw(&self, camera: &Camera, pixels: usize) -> Vec<SightLine> {
        let view = self.view(camera, pixels);
        let mut lines = Vec::new();
        let mut hits = Vec::new();
        for pixel in 0..view.width * view.height {
            let ray = self.pixel_ray(camera, &view, pixel % view.width, pixel / view.width);
            let nearest_opaque = self.tracer.nearest_where(&ray, |hit| {
                hits.extend(self.is_drawn(hit).then_some(*hit));
                self.is_drawn(hit) && self.level.triangle_info[hit.triangle as usize].opaque
            });

            for hit in hits.drain(..) {
                let is_visible = nearest_opaque.is_none_or(|opaque| opaque == hit || opaque.distance > hit.distance);
                if is_visible && self.level.object_of(hit.triangle as usize).is_target {
                    let object = self.level.triangle_info[hit.triangle as usize].object;
                    lines.push(SightLine { object, from: ray.at(ray.near), to: ray.at(hit.distance) });
                }
            }
        }
        lines.sort_by_key(|line| line.object);
        lines
    }

    /// Where a sight line slips through a seam, in the world: between edges that lie on opposite sides of it, and at one
    /// place along it.
    pub fn find_seam(&self, line: &SightLine) -> Option<DVec3> {
        let length = line.from.distance(line.to);
        let direction = (line.to - line.from).try_normalize()?;
        let (right, up) = direction.any_orthonormal_pair();
        let stop = |offset: Vec3| {
            let hit = self.first_opaque(&Ray { far: length, ..Ray::new(line.from + offset, direction) })?;
            (self.level.triangle_info[hit.triangle as usize].object != line.object).then_some(hit.distance)
        };
        let mut tries =
            (0..SEAM_DIRECTIONS).flat_map(|step| SEAM_HALF_WIDTHS_M.map(|half_width_m| (step, half_width_m)));
        tries.find_map(|(step, half_width_m)| {
            let (sin, cos) = libm::sincosf(std::f32::consts::PI * step as f32 / SEAM_DIRECTIONS as f32);
            let offset = (right * cos + up * sin) * half_width_m;
            let distances = [stop(offset)?, stop(-offset)?];
            let place = line.from + direction * distances[0];
            ((distances[0] - distances[1]).abs() <= MAX_SEAM_DEPTH_M).then(|| self.level.origin + place.as_dvec3())
        })
    }
}
