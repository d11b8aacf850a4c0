//! Projects the source onto a chart: each texel gets what viewers see of the source through it.
//!
//! Where the proxy lies on the source, every viewer sees the same and the texel is sharp. Elsewhere, the texel is
//! the mean of what they see, and a hole if most of them see past the building.

mod accumulator;
mod face;
mod pattern;

use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_world::Surface;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use self::accumulator::Accumulator;
use self::face::{Face, rasterize_faces};
use self::pattern::{MAX_RAYS, MIN_RAYS, subtexel_offset};
use crate::charted_mesh::ChartedMesh;
use crate::charts::{Chart, ChartTransform};
use crate::source::Source;
use crate::texels::{Texel, TexelGrid};

/// The usual gap between a proxy and its source, in diagonals: a little over one of the default voxels.
const PROXY_GAP: f32 = 0.012;
/// A hit within this distance of the proxy, in diagonals, lies on it, and needs no test for occlusion by the proxy.
const ON_PROXY_DISTANCE: f32 = PROXY_GAP * 0.5;
/// A hit may lie this far beyond the proxy's far side, in diagonals, and still count as seen through a hole.
const FAR_SIDE_TOLERANCE: f32 = 3.0 * PROXY_GAP;
/// How far outside the proxy a ray starts, in diagonals. Parts of the source that stick out further are not captured.
const CAGE_DISTANCE: f32 = 0.08;
/// Lifts a ray's origin off the proxy, in diagonals, so that it does not hit its own triangle.
const RAY_BIAS: f32 = 1e-5;
/// The source's textures are filtered over this fraction of a texel. It is below one since the rays are spread too.
const FILTER_WIDTH_TEXELS: f32 = 0.8;
/// The smallest batch that is handed to a thread.
const MIN_TEXELS_PER_TASK: usize = 1024;

pub struct Projector<'a> {
    source: &'a Source,
    target: &'a ChartedMesh,
    target_tracer: Tracer,
}

/// The texels of one chart.
pub struct ChartImage {
    pub grid: TexelGrid,
    /// For each texel, whether one of the chart's triangles touches it. The others are dilated.
    pub is_covered: Vec<bool>,
}

/// A texel that a triangle touches.
#[derive(Clone, Copy)]
struct TracedTexel {
    texel: Texel,
    has_hit: bool,
}

impl<'a> Projector<'a> {
    pub fn new(source: &'a Source, target: &'a ChartedMesh) -> Self {
        Self { source, target, target_tracer: Tracer::new(&target.mesh) }
    }

    /// Bakes an image of `width` by `height` texels, in which `transform` places the chart.
    pub fn project_chart(&self, chart: &Chart, transform: ChartTransform, width: usize, height: usize) -> ChartImage {
        let faces: Vec<Face> =
            chart.triangles.iter().map(|&triangle| Face::new(&self.target.mesh, triangle, chart, transform)).collect();
        let texel_faces = rasterize_faces(&faces, width, height);

        let tangent_frame = transform.tangent_frame(chart);
        let trace = |(index, face): (usize, &Option<u32>)| {
            let corner = Vec2::new((index % width) as f32, (index / width) as f32);
            let samples = self.sample_texel(&faces[(*face)? as usize], corner);
            Some(TracedTexel { texel: samples.resolve(tangent_frame), has_hit: samples.has_hit() })
        };
        let traced: Vec<Option<TracedTexel>> =
            texel_faces.par_iter().enumerate().with_min_len(MIN_TEXELS_PER_TASK).map(trace).collect();

        let blank = Accumulator::new().resolve(tangent_frame);
        let texels = traced.iter().map(|traced| traced.map_or(blank, |traced| traced.texel)).collect();
        let mut grid = TexelGrid { width, height, texels };

        // A proxy's gutter continues the chart's alpha, and a card's gutter is transparent.
        let gutter_alpha = self.target.octahedral.is_some().then_some(0);
        let alphas: Vec<Option<u8>> =
            traced.iter().map(|traced| traced.map(|traced| traced.texel.colour[3]).or(gutter_alpha)).collect();
        let has_hit: Vec<bool> = traced.iter().map(|traced| traced.is_some_and(|traced| traced.has_hit)).collect();
        grid.dilate(&has_hit, &alphas);
        ChartImage { grid, is_covered: texel_faces.iter().map(Option::is_some).collect() }
    }

    /// Traces the rays of the texel whose top left is `corner`, and stops early if the first few agree.
    fn sample_texel(&self, face: &Face, corner: Vec2) -> Accumulator {
        let mut samples = Accumulator::new();
        for ray in 0..MAX_RAYS {
            if ray == MIN_RAYS && samples.has_converged() {
                break;
            }
            let point = face.point_at(corner + subtexel_offset(ray));
            match self.target.octahedral {
                Some(_) => self.sample_through_card(face, point, &mut samples),
                None => self.sample_through_proxy(face, point, face.view_directions[ray], &mut samples),
            }
        }
        if samples.is_empty() {
            self.sample_nearest_surface(face, face.point_at(corner + 0.5), &mut samples);
        }
        samples
    }

    /// Adds what is seen along a card's normal, and its depth. The ray starts one diagonal away, outside the source.
    fn sample_through_card(&self, face: &Face, point: Vec3, samples: &mut Accumulator) {
        match self.source.scene.nearest_visible(&Ray::new(point + face.normal, -face.normal)) {
            Some(hit) => {
                samples.add_hit(self.surface_at(face, &hit));
                samples.add_depth((1.0 - hit.distance) / self.target.source_radius);
            }
            None => samples.add_miss(),
        }
    }

    /// Adds what a viewer in the direction `outward` sees through a point, unless the proxy hides the point from them.
    fn sample_through_proxy(&self, face: &Face, point: Vec3, outward: Vec3, samples: &mut Accumulator) {
        let hit = self.source.scene.nearest_visible(&Ray::new(point + outward * CAGE_DISTANCE, -outward));
        let depth_behind_proxy = hit.map_or(f32::INFINITY, |hit| hit.distance - CAGE_DISTANCE);
        let meets_back_face = |direction: Vec3, far: f32| {
            let ray = Ray { origin: point + face.normal * RAY_BIAS, direction, near: 0.0, far };
            self.target_tracer.is_blocked_where(&ray, |hit| !hit.front)
        };
        if depth_behind_proxy.abs() > ON_PROXY_DISTANCE && meets_back_face(outward, CAGE_DISTANCE) {
            return;
        }

        // A hit beyond the proxy's far side becomes a hole, through which the part of the proxy there will be seen.
        let is_inside_proxy = || {
            depth_behind_proxy < FAR_SIDE_TOLERANCE
                || !meets_back_face(-outward, depth_behind_proxy - FAR_SIDE_TOLERANCE)
        };
        match hit {
            Some(hit) if is_inside_proxy() => samples.add_hit(self.surface_at(face, &hit)),
            _ => samples.add_miss(),
        }
    }

    /// Adds the nearest surface under a point, whichever way it faces. This is for a texel that no viewer sees.
    fn sample_nearest_surface(&self, face: &Face, point: Vec3, samples: &mut Accumulator) {
        let ray = Ray::new(point + face.normal * PROXY_GAP, -face.normal);
        if let Some(hit) = self.source.scene.nearest_two_sided(&ray) {
            samples.add_hit(self.surface_at(face, &hit));
        }
    }

    #[inline]
    fn surface_at(&self, face: &Face, hit: &Hit) -> Surface {
        self.source.surface(hit, face.texel_size * FILTER_WIDTH_TEXELS)
    }
}
