//! Projects the source onto a chart: each texel gets what viewers see of the source through it.
//!
//! Where the shell lies on the source, every viewer sees the same and the texel is sharp. Elsewhere, the texel is
//! the mean of what they see, and a hole if most of them see past the building. A prism takes the nearest surface, and a
//! card what lies straight in front of it and behind it.

mod accumulator;
mod alpha;
mod face;
mod pattern;

use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_world::Surface;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use self::accumulator::Accumulator;
use self::alpha::AlphaRamp;
use self::face::{Face, rasterize_faces};
use self::pattern::{MAX_RAYS, MIN_RAYS, subtexel_offset};
use crate::charted_mesh::ChartedMesh;
use crate::charts::{Chart, ChartKind, ChartTransform};
use crate::source::Source;
use crate::texels::{Texel, TexelGrid};

/// The usual gap between a shell and its source, in diagonals: a little over one of the default voxels.
const SHELL_GAP: f32 = 0.012;
/// A hit within this distance of the shell, in diagonals, lies on it, and needs no test for occlusion by the shell.
const ON_SHELL_DISTANCE: f32 = SHELL_GAP * 0.5;
/// A hit may lie this far beyond the shell's far side, in diagonals, and still count as seen through a hole.
const FAR_SIDE_TOLERANCE: f32 = 3.0 * SHELL_GAP;
/// How far outside the shell a ray starts, in diagonals. Parts of the source that stick out further are not captured.
const CAGE_DISTANCE: f32 = 0.08;
/// Lifts a ray's origin off the shell, in diagonals, so that it does not hit its own triangle.
const RAY_BIAS: f32 = 1e-5;
/// The source's textures are filtered over this fraction of a texel. It is below one since the rays are spread too.
const FILTER_WIDTH_TEXELS: f32 = 0.8;
/// A texel of the shell whose middle is this near to the source is never a hole.
const MAX_CRACK_GAP_TEXELS: f32 = 0.35;
/// The smallest batch that is handed to a thread.
const MIN_TEXELS_PER_TASK: usize = 1024;

pub struct Projector<'a> {
    source: &'a Source,
    target: &'a ChartedMesh,
    shell_tracer: Tracer,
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
    /// Still without its alpha.
    texel: Texel,
    has_hit: bool,
    /// The share of its rays that hit.
    coverage: f32,
}

/// Bars and needles are thinner than a texel, and fall between a few rays.
fn has_thin_detail(kind: ChartKind) -> bool {
    matches!(kind, ChartKind::Lattice { .. } | ChartKind::Billboard { .. })
}

impl<'a> Projector<'a> {
    pub fn new(source: &'a Source, target: &'a ChartedMesh) -> Self {
        Self { source, target, shell_tracer: Tracer::new(&target.shell()) }
    }

    /// Bakes an image of `width` by `height` texels, in which `transform` places the chart.
    pub fn project_chart(&self, chart: &Chart, transform: ChartTransform, width: usize, height: usize) -> ChartImage {
        let faces: Vec<Face> =
            chart.triangles.iter().map(|&triangle| Face::new(&self.target.mesh, triangle, chart, transform)).collect();
        let texel_faces = rasterize_faces(&faces, width, height);

        let tangent_frame = transform.tangent_frame(chart);
        let trace = |(index, face): (usize, &Option<u32>)| {
            let corner = Vec2::new((index % width) as f32, (index / width) as f32);
            let face = &faces[(*face)? as usize];
            let mut samples = self.sample_texel(chart.kind, face, corner);
            let is_crack =
                chart.kind == ChartKind::Shell && samples.coverage() < 1.0 && self.touches_source(face, corner);
            let coverage = if is_crack { 1.0 } else { samples.coverage() };
            // A chart that is drawn with no hit anywhere would be black.
            if coverage > 0.0 && !samples.has_hit() {
                self.sample_closest_surface(face, face.point_at(corner + 0.5), &mut samples);
            }
            Some(TracedTexel { texel: samples.resolve(tangent_frame), has_hit: samples.has_hit(), coverage })
        };
        let traced: Vec<Option<TracedTexel>> =
            texel_faces.par_iter().enumerate().with_min_len(MIN_TEXELS_PER_TASK).map(trace).collect();

        let ramp = if has_thin_detail(chart.kind) {
            AlphaRamp::keeping_coverage(traced.iter().flatten().map(|traced| traced.coverage).collect())
        } else {
            AlphaRamp::MAJORITY
        };
        // The gutter of a shell continues the chart's alpha, and that of a card is transparent.
        let gutter_alpha = chart.kind.is_card().then_some(0);
        let alphas: Vec<Option<u8>> =
            traced.iter().map(|traced| traced.map(|traced| ramp.alpha(traced.coverage)).or(gutter_alpha)).collect();
        let blank = Accumulator::new().resolve(tangent_frame);
        let with_alpha = |(traced, alpha): (&Option<TracedTexel>, &Option<u8>)| {
            traced.map_or(blank, |traced| traced.texel).with_alpha(*alpha)
        };
        let mut grid = TexelGrid { width, height, texels: traced.iter().zip(&alphas).map(with_alpha).collect() };
        let has_hit: Vec<bool> = traced.iter().map(|traced| traced.is_some_and(|traced| traced.has_hit)).collect();
        grid.dilate(&has_hit, &alphas);
        ChartImage { grid, is_covered: texel_faces.iter().map(Option::is_some).collect() }
    }

    /// Traces the rays of the texel whose top left is `corner`, and stops early if the first few agree.
    fn sample_texel(&self, kind: ChartKind, face: &Face, corner: Vec2) -> Accumulator {
        let Source { scene, .. } = self.source;
        let partition = &self.target.partition;
        let mut samples = Accumulator::new();
        for ray in 0..MAX_RAYS {
            if ray == MIN_RAYS && samples.has_converged() && !has_thin_detail(kind) {
                break;
            }
            let point = face.point_at(corner + subtexel_offset(ray));
            match kind {
                ChartKind::Shell => self.sample_through_shell(face, point, face.view_directions[ray], &mut samples),
                ChartKind::Prism => self.sample_closest_surface(face, point, &mut samples),
                ChartKind::Lattice { half_depth } => {
                    let is_own = |hit: &Hit| partition.billboard_of(hit.triangle).is_none() && scene.is_drawn(hit);
                    self.sample_through_card(face, point, half_depth, is_own, &mut samples);
                }
                ChartKind::Billboard { index, half_depth } => {
                    let is_own = |hit: &Hit| partition.billboard_of(hit.triangle) == Some(index) && scene.is_solid(hit);
                    self.sample_through_card(face, point, half_depth, is_own, &mut samples);
                }
                ChartKind::Frame => self.sample_through_card(face, point, 1.0, |hit| scene.is_drawn(hit), &mut samples),
            }
        }
        if samples.is_empty() {
            self.sample_surface_beneath(face, face.point_at(corner + 0.5), &mut samples);
        }
        samples
    }

    /// Whether the middle of a texel lies on the source. Grazing rays miss at an edge, but a hole there would be a crack.
    fn touches_source(&self, face: &Face, corner: Vec2) -> bool {
        let scene = &self.source.scene;
        let closest = scene.tracer.closest(face.point_at(corner + 0.5), face.texel_size * MAX_CRACK_GAP_TEXELS);
        closest.is_some_and(|closest| self.source.is_solid_at(closest.triangle, closest.barycentrics))
    }

    /// Adds the first hit along a card's normal, within `half_depth` of it, that `is_own` accepts, and its depth.
    #[inline]
    fn sample_through_card(
        &self,
        face: &Face,
        point: Vec3,
        half_depth: f32,
        is_own: impl Fn(&Hit) -> bool,
        samples: &mut Accumulator,
    ) {
        let ray =
            Ray { origin: point + face.normal * half_depth, direction: -face.normal, near: 0.0, far: half_depth * 2.0 };
        match self.source.scene.tracer.nearest_where(&ray, is_own) {
            Some(hit) => {
                samples.add_hit(self.surface_at(face, &hit));
                if self.target.octahedral.is_some() {
                    samples.add_depth((half_depth - hit.distance) / self.target.source_radius);
                }
            }
            None => samples.add_miss(),
        }
    }

    /// Adds what a viewer in the direction `outward` sees through a point, unless the shell hides the point from them.
    fn sample_through_shell(&self, face: &Face, point: Vec3, outward: Vec3, samples: &mut Accumulator) {
        let scene = &self.source.scene;
        let ray = Ray::new(point + outward * CAGE_DISTANCE, -outward);
        let hit = scene
            .tracer
            .nearest_where(&ray, |hit| scene.is_drawn(hit) && self.target.partition.is_shell_hit(&ray, hit));
        let depth_behind_shell = hit.map_or(f32::INFINITY, |hit| hit.distance - CAGE_DISTANCE);
        let meets_back_face = |direction: Vec3, far: f32| {
            let ray = Ray { origin: point + face.normal * RAY_BIAS, direction, near: 0.0, far };
            self.shell_tracer.is_blocked_where(&ray, |hit| !hit.front)
        };
        if depth_behind_shell.abs() > ON_SHELL_DISTANCE && meets_back_face(outward, CAGE_DISTANCE) {
            return;
        }

        // A hit beyond the shell's far side becomes a hole, through which the part of the shell there will be seen.
        let is_inside_shell = || {
            depth_behind_shell < FAR_SIDE_TOLERANCE
                || !meets_back_face(-outward, depth_behind_shell - FAR_SIDE_TOLERANCE)
        };
        match hit {
            Some(hit) if is_inside_shell() => samples.add_hit(self.surface_at(face, &hit)),
            _ => samples.add_miss(),
        }
    }

    /// Adds the closest point of the source that is not foliage.
    fn sample_closest_surface(&self, face: &Face, point: Vec3, samples: &mut Accumulator) {
        let scene = &self.source.scene;
        let is_solid = |triangle: u32| self.target.partition.billboard_of(triangle).is_none();
        if let Some(closest) = scene.tracer.closest_where(point, CAGE_DISTANCE, is_solid) {
            let front = scene.mesh.area_normal(closest.triangle as usize).dot(face.normal) >= 0.0;
            let hit = Hit {
                distance: closest.distance,
                triangle: closest.triangle,
                barycentrics: closest.barycentrics,
                front,
            };
            samples.add_hit(self.surface_at(face, &hit));
        }
    }

    /// Adds the nearest surface under a point, whichever way it faces. This is for a texel that no viewer sees.
    fn sample_surface_beneath(&self, face: &Face, point: Vec3, samples: &mut Accumulator) {
        let scene = &self.source.scene;
        let ray = Ray::new(point + face.normal * SHELL_GAP, -face.normal);
        if let Some(hit) = scene.tracer.nearest_where(&ray, |hit| scene.is_solid(hit)) {
            samples.add_hit(self.surface_at(face, &hit));
        }
    }

    #[inline]
    fn surface_at(&self, face: &Face, hit: &Hit) -> Surface {
        self.source.surface(hit, face.texel_size * FILTER_WIDTH_TEXELS)
    }
}
