//! One mesh of the island, ready to draw, and how far it lies from another.

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::Tracer;
use rayon::prelude::*;

use crate::mesh::check_holes_are_open;
use crate::paint::{Paint, paint};
use crate::shading::{Shaded, shade};
use crate::shape::Shape;

/// The screen that switch distances are for, as `bake-impostor` has it by default: 1080 pixels high over 60 degrees.
const FOCAL_LENGTH_PIXELS: f32 = 935.3;
const PIXEL_ERROR: f32 = 2.0;
/// The share of the surface that lies within a level's error. The rest is mostly crevices that no one sees into.
const ERROR_QUANTILE: f32 = 0.95;

pub struct Lod {
    pub shaded: Shaded,
    pub paint: Paint,
    pub tracer: Tracer,
    /// What lies above this height is the top.
    pub turf_floor_m: f32,
    pub min_crack_width_m: f32,
}

impl Lod {
    pub fn build(shape: &Shape, max_triangles: usize, stages: &Stages) -> Result<Self> {
        let (mut closed, field) = crate::mesh::build(shape, max_triangles, stages)?;
        stages.run("paint", || {
            meshopt::optimize_vertex_cache_in_place(closed.triangles.as_flattened_mut(), closed.positions.len());
            let shaded = shade(&closed, &field, shape.spec.blend.mean(|style| style.strands.crease_angle.0));
            let tracer = Tracer::new(&shaded.mesh);
            check_holes_are_open(&tracer, &shape.spec.holes)?;
            Ok(Self {
                paint: paint(&shaded, shape, &field, &tracer),
                shaded,
                tracer,
                turf_floor_m: -field.turf_m,
                min_crack_width_m: field.min_crack_width_m(),
            })
        })
    }

    pub fn mesh(&self) -> &Mesh {
        &self.shaded.mesh
    }

    /// The distance between the two surfaces, measured from each.
    pub fn error_m(&self, other: &Self) -> f32 {
        self.distance_to(other).max(other.distance_to(self))
    }

    fn distance_to(&self, other: &Self) -> f32 {
        let mesh = self.mesh();
        let sample = |triangle: usize| {
            let closest = other.tracer.closest(mesh.centroid(triangle), f32::INFINITY);
            (closest.map_or(f32::INFINITY, |closest| closest.distance), mesh.area_normal(triangle).length())
        };
        let mut samples: Vec<(f32, f32)> = (0..mesh.triangles.len()).into_par_iter().map(sample).collect();
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = samples.iter().map(|(_, area)| area).sum::<f32>() * ERROR_QUANTILE;
        let is_last = |(_, area): &&(f32, f32)| {
            left -= area;
            left <= 0.0
        };
        samples.iter().find(is_last).map_or(0.0, |(distance, _)| *distance)
    }

    /// From how far off the middle of its box an error cannot be seen.
    pub fn switch_distance_m(&self, error_m: f32) -> f32 {
        error_m / PIXEL_ERROR * FOCAL_LENGTH_PIXELS + self.mesh().bounds().size().max_element() / 2.0
    }
}
