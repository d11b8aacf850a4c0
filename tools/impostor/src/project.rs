//! Paints a chart with what viewers see of the source through each of its texels.
//!
//! Where the proxy lies on the source, every viewer sees the same and the texel is sharp. Where it does not, the texel is
//! the mean of what they see, and a hole if most of them see past the building.

use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use bakehouse_geometry::{Mesh, barycentrics};
use glam::{Mat3, Vec2, Vec3};
use rayon::prelude::*;

use crate::atlas::Placement;
use crate::charts::{Chart, extent};
use crate::draft::Shape;
use crate::patch::{Patch, Texel, bytes, srgb_bytes};
use crate::proxy::facing;
use crate::source::{Source, Surface};

/// Rays for a texel whose first few disagree.
const MOST_RAYS: usize = 12;
const FEWEST_RAYS: usize = 3;
/// Surfaces this near the proxy, as a share of the diagonal, are taken to lie on it.
const NEAR: f32 = 0.012;
/// How far outside the proxy a ray starts, likewise.
const REACH: f32 = 0.08;

pub struct Projector<'a> {
    source: &'a Source,
    shape: &'a Shape,
    proxy: Tracer,
}

/// What the rays of one texel have found.
#[derive(Default)]
struct Tally {
    sum: Surface,
    height: f32,
    /// Rays that found the source.
    hits: f32,
    /// Those that passed it by.
    misses: f32,
    darkest: Vec3,
    lightest: Vec3,
}

/// A triangle, ready for its texels.
struct Face {
    corners: [Vec3; 3],
    texels: [Vec2; 3],
    /// Toward each viewer.
    viewers: [Vec3; MOST_RAYS],
    normal: Vec3,
    texel_side: f32,
}

impl<'a> Projector<'a> {
    pub fn new(source: &'a Source, shape: &'a Shape) -> Self {
        Self { source, shape, proxy: Tracer::new(&shape.mesh) }
    }

    /// A patch of this size, and which of its texels the chart's triangles reach.
    pub fn paint(&self, chart: &Chart, placement: Placement, width: usize, height: usize) -> (Patch, Vec<bool>) {
        let faces: Vec<Face> =
            chart.triangles.iter().map(|&it| Face::new(&self.shape.mesh, it, chart, placement)).collect();
        let (owners, frame) = (owners(&faces, width, height), placement.frame(chart));
        let texel = |(at, owner): (usize, &Option<u32>)| {
            let tally = self.tally(&faces[(*owner)? as usize], Vec2::new((at % width) as f32, (at / width) as f32));
            Some((tally.hits > 0.0, tally.texel(frame)))
        };
        let found: Vec<Option<(bool, Texel)>> = owners.par_iter().enumerate().with_min_len(1024).map(texel).collect();
        let blank = Tally::default().texel(frame);
        let mut patch = Patch { width, height, texels: found.iter().map(|it| it.map_or(blank, |it| it.1)).collect() };
        let known: Vec<bool> = found.iter().map(|it| it.is_some_and(|it| it.0)).collect();
        let beyond = self.shape.octahedral.is_some().then_some(0);
        patch.spread(&known, &found.iter().map(|it| it.map(|it| it.1.colour[3]).or(beyond)).collect::<Vec<_>>());
        (patch, owners.iter().map(Option::is_some).collect())
    }

    fn tally(&self, face: &Face, texel: Vec2) -> Tally {
        let mut tally = Tally { darkest: Vec3::ONE, ..Tally::default() };
        for (ray, &outward) in face.viewers.iter().enumerate() {
            if ray == FEWEST_RAYS && tally.is_settled() {
                break;
            }
            let point = face.point(texel + OFFSETS[ray]);
            match self.shape.octahedral {
                Some(_) => self.photograph(face, point, &mut tally),
                None => self.look(face, point, outward, &mut tally),
            }
        }
        if tally.hits + tally.misses == 0.0 {
            self.grope(face, face.point(texel + 0.5), &mut tally);
        }
        tally
    }

    fn photograph(&self, face: &Face, point: Vec3, tally: &mut Tally) {
        match self.source.scene.nearest_visible(&Ray::new(point + face.normal, -face.normal)) {
            Some(hit) => {
                tally.add(self.surface(face, &hit));
                tally.height += (1.0 - hit.distance) / self.shape.radius;
            }
            None => tally.misses += 1.0,
        }
    }

    /// Adds what a viewer sees through a point, unless something else hides the point from them.
    fn look(&self, face: &Face, point: Vec3, outward: Vec3, tally: &mut Tally) {
        let start = point + outward * REACH;
        let hit = self.source.scene.nearest_visible(&Ray::new(start, -outward));
        let behind = hit.map_or(f32::INFINITY, |hit| hit.distance - REACH);
        let leaves_proxy = |direction: Vec3, far: f32| {
            self.proxy.is_blocked_where(&Ray { origin: point + face.normal * 1e-5, direction, near: 0.0, far }, |hit| {
                !hit.front
            })
        };
        if behind.abs() > NEAR * 0.5 && leaves_proxy(outward, REACH) {
            return;
        }
        // Through a hole a viewer sees what lies beyond the proxy's far side, and nothing of its inside.
        match hit.filter(|_| behind < 3.0 * NEAR || !leaves_proxy(-outward, behind - 3.0 * NEAR)) {
            Some(hit) => tally.add(self.surface(face, &hit)),
            None => tally.misses += 1.0,
        }
    }

    /// For a texel that no viewer sees: whatever lies nearest under it.
    fn grope(&self, face: &Face, point: Vec3, tally: &mut Tally) {
        if let Some(hit) = self.source.scene.nearest_two_sided(&Ray::new(point + face.normal * NEAR, -face.normal)) {
            tally.add(self.surface(face, &hit));
        }
    }

    #[inline]
    fn surface(&self, face: &Face, hit: &Hit) -> Surface {
        self.source.surface(hit, face.texel_side * 0.8)
    }
}

/// Where in its texel each ray goes. The first three, and all twelve, are evenly spread about the middle.
const OFFSETS: [Vec2; MOST_RAYS] = {
    const PLACES: [(u8, u8); MOST_RAYS] =
        [(1, 4), (9, 2), (6, 10), (4, 7), (11, 9), (5, 0), (0, 8), (7, 5), (2, 1), (3, 11), (10, 6), (8, 3)];
    let (mut offsets, mut ray) = ([Vec2::ZERO; MOST_RAYS], 0);
    while ray < MOST_RAYS {
        offsets[ray] = Vec2::new((PLACES[ray].0 as f32 + 0.5) / 12.0, (PLACES[ray].1 as f32 + 0.5) / 12.0);
        ray += 1;
    }
    offsets
};

impl Face {
    fn new(mesh: &Mesh, triangle: usize, chart: &Chart, placement: Placement) -> Self {
        let (corners, normal) = (mesh.corners(triangle), mesh.area_normal(triangle).normalize_or(chart.frame.z_axis));
        let right = chart.frame.x_axis.reject_from_normalized(normal).normalize();
        let frame = Mat3::from_cols(right, normal.cross(right), normal);
        let viewer = |ray: usize| {
            // Rings of three, spread evenly over the face's picture, so that each ring alone leans to no side.
            let (ring, third) = (ray / 3, (ray % 3) as f32 / 3.0);
            let lean = [0.375, 0.125, 0.875, 0.625][ring];
            let local =
                facing((third + [0.25, 0.083, 0.167, 0.0][ring]) * std::f32::consts::TAU, f32::sqrt(1.0 - lean));
            let outward = frame * Vec3::new(local.x, local.z, local.y);
            // Viewers stand on the horizon or above it, and only see an underside from below.
            let raised = outward.with_y(outward.y.max(-outward.y * 0.5)).normalize_or(normal);
            if raised.dot(normal) > 0.2 && normal.y > -0.7 { raised } else { outward }
        };
        Self {
            corners,
            texels: corners.map(|corner| placement.texel(chart.shares(corner))),
            viewers: std::array::from_fn(viewer),
            normal,
            texel_side: (chart.size / placement.size).max_element(),
        }
    }

    /// The weights of the corners at the point of the triangle that is nearest to a place, and how far that is.
    #[inline]
    fn nearest(&self, place: Vec2) -> (Vec3, f32) {
        if let Some(weights) = barycentrics(self.texels, place) {
            return (weights, 0.0);
        }
        let on_side = |side: usize| {
            let (from, edge) = (self.texels[side], self.texels[(side + 1) % 3] - self.texels[side]);
            let share = ((place - from).dot(edge) / edge.length_squared().max(1e-20)).clamp(0.0, 1.0);
            (Vec3::AXES[side].lerp(Vec3::AXES[(side + 1) % 3], share), place.distance(from + edge * share))
        };
        [1, 2].map(on_side).into_iter().fold(on_side(0), |best, next| if next.1 < best.1 { next } else { best })
    }

    /// Kept a little inside the triangle, since a ray at its very edge may miss a source that ends there too.
    #[inline]
    fn point(&self, place: Vec2) -> Vec3 {
        let weights = self.nearest(place).0 * 0.997 + 0.001;
        self.corners[0] * weights.x + self.corners[1] * weights.y + self.corners[2] * weights.z
    }
}

/// The nearest face of each texel that one touches.
fn owners(faces: &[Face], width: usize, height: usize) -> Vec<Option<u32>> {
    let (mut owners, mut distances) = (vec![None; width * height], vec![0.71; width * height]);
    for (face, number) in faces.iter().zip(0..) {
        let (low, high) = extent(face.texels.into_iter());
        for y in (low.y - 0.5) as usize..((high.y + 1.5) as usize).min(height) {
            let Some((left, right)) = crate::atlas::span_between(face.texels, y as f32 - 0.25, y as f32 + 1.25) else {
                continue;
            };
            for x in (left - 0.5) as usize..((right + 1.5) as usize).min(width) {
                let distance = face.nearest(Vec2::new(x as f32, y as f32) + 0.5).1;
                if distance < distances[y * width + x] {
                    (owners[y * width + x], distances[y * width + x]) = (Some(number), distance);
                }
            }
        }
    }
    owners
}

impl Tally {
    #[inline]
    fn add(&mut self, surface: Surface) {
        self.sum.colour += surface.colour;
        self.sum.normal += surface.normal;
        self.sum.orm += surface.orm;
        self.sum.emission += surface.emission;
        self.hits += 1.0;
        (self.darkest, self.lightest) = (self.darkest.min(surface.colour), self.lightest.max(surface.colour));
    }

    /// Whether more rays would change little.
    #[inline]
    fn is_settled(&self) -> bool {
        let agree = (self.lightest - self.darkest).cmple(self.lightest * 0.2 + 0.01).all()
            && self.sum.normal.length() > 0.9 * self.hits;
        self.misses == FEWEST_RAYS as f32 || (self.hits == FEWEST_RAYS as f32 && agree)
    }

    fn texel(&self, frame: Mat3) -> Texel {
        let mean = |sum: Vec3| sum / self.hits.max(1e-9);
        let normal = (frame.transpose() * self.sum.normal).normalize_or(Vec3::Z);
        let share = if self.misses == 0.0 { 1.0 } else { self.hits / (self.hits + self.misses) };
        // Steeper than the share, so that a stray ray leaves a wall opaque.
        let alpha = ((share - 0.5) * 2.0 + 0.505).clamp(0.0, 1.0);
        let ([r, g, b], [alpha, depth, _]) = (
            srgb_bytes(mean(self.sum.colour)),
            bytes(Vec3::new(alpha, self.height / self.hits.max(1.0) * 0.5 + 0.5, 0.0)),
        );
        Texel {
            colour: [r, g, b, alpha],
            normal: bytes(normal.with_z(normal.z.max(0.05)).normalize() * 0.5 + 0.5),
            orm: if self.hits > 0.0 { bytes(mean(self.sum.orm)) } else { [255, 255, 0] },
            emission: srgb_bytes(mean(self.sum.emission)),
            depth,
        }
    }
}
