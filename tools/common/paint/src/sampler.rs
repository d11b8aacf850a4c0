//! Evaluates the paint on one triangle: at a point, or by interval arithmetic over all of it.
//!
//! A weight is a [`Vec2`] of its minimum and its maximum. At a point, the two are equal.

use glam::{DVec3, DVec4, Vec2, Vec4, Vec4Swizzles};

use crate::Paint;
use crate::entry::{Effect, PaintEntry, ValueSource};
use crate::min_max::Interval;
use crate::surfaces::{Layer, SurfaceIndex};
use crate::{PaintedTriangle, Part};

/// Weights that differ by less are tied, and the first name in the alphabet wins.
const TIE_EPSILON: f32 = 1e-6;
/// The range of the distance between samples, in tolerances. Finer steps find narrower features, and take longer.
const MIN_STEP_TOLERANCES: f64 = 0.8;
const MAX_STEP_TOLERANCES: f64 = 2.0;
/// Above this tolerance, the minimum step grows only as the tolerance's square root, so that footpaths are still found.
const FOOT_LENGTH_M: f64 = 0.25;

/// One thread's sampler of the paint.
pub struct PaintSampler<'a> {
    paint: &'a Paint,
    parts: &'a [Part],
    corners: [DVec3; 3],
    default: Layer,
    /// The ground's slope and world height at the three corners.
    slopes_degrees: DVec3,
    heights_m: DVec3,
    /// The entries that apply to this triangle, each with its vertex attribute at the corners.
    base: Vec<(&'a PaintEntry, [DVec4; 3])>,
    covers: Vec<(&'a PaintEntry, [DVec4; 3])>,
    /// The weight of each surface, from the last evaluation.
    weights: Vec<Vec2>,
}

/// Where the paint is evaluated.
#[derive(Clone, Copy)]
enum Footprint {
    /// At these barycentric coordinates.
    Point(DVec3),
    Triangle,
}

impl<'a> PaintSampler<'a> {
    /// For the parts that the paint was made with.
    pub fn new(paint: &'a Paint, parts: &'a [Part]) -> Self {
        Self {
            paint,
            parts,
            corners: [DVec3::ZERO; 3],
            default: paint.defaults[0],
            slopes_degrees: DVec3::ZERO,
            heights_m: DVec3::ZERO,
            base: Vec::new(),
            covers: Vec::new(),
            weights: vec![Vec2::ZERO; paint.surfaces.list.len()],
        }
    }

    /// Chooses the triangle to sample. It must lie within `parent`.
    pub fn set_triangle(&mut self, parent: &PaintedTriangle, corners: [DVec3; 3]) {
        let &PaintedTriangle { corners: parent_corners, origin, slopes_degrees: slopes, .. } = parent;
        let in_parent = (corners != parent_corners).then(|| corners.map(|corner| barycentrics(parent_corners, corner)));

        self.corners = corners;
        self.default = self.paint.defaults[parent.part as usize];
        self.slopes_degrees = in_parent.map_or(slopes, |corners| corners.map(|corner| corner.dot(slopes)).into());
        self.heights_m = corners.map(|corner| corner.y + origin.y).into();

        let part = &self.parts[parent.part as usize];
        let with_attributes = |entry: &'a PaintEntry| {
            let attributes = [0, 1, 2].map(|corner| {
                let world_position = parent_corners[corner] + origin;
                entry.source.vertex_attribute(part, parent.vertices[corner] as usize, world_position)
            });
            (entry, in_parent.map_or(attributes, |corners| corners.map(|corner| interpolate(&attributes, corner))))
        };
        for (active, all) in [(&mut self.base, &self.paint.base), (&mut self.covers, &self.paint.covers)] {
            active.clear();
            active.extend(all.iter().filter(|entry| entry.applies_to_part[parent.part as usize]).map(with_attributes));
        }
    }

    /// The surface at a point of the chosen triangle.
    #[inline]
    pub fn surface_at(&mut self, barycentrics: DVec3) -> SurfaceIndex {
        self.evaluate_weights(Footprint::Point(barycentrics));
        self.heaviest_surface()
    }

    /// The surface, if it is certain that the whole triangle has only one.
    pub fn uniform_surface(&mut self) -> Option<SurfaceIndex> {
        self.evaluate_weights(Footprint::Triangle);
        let winner = self.heaviest_surface();
        let index = usize::from(winner);

        // Its minimum must beat the maximum of each earlier surface, and at least tie with each later one.
        let min_weight = self.weights[index].x;
        let wins_everywhere = self.weights[..index].iter().all(|weight| weight.y < min_weight - TIE_EPSILON)
            && self.weights[index + 1..].iter().all(|weight| weight.y <= min_weight + TIE_EPSILON);
        wins_everywhere.then_some(winner)
    }

    /// How far apart samples may be: the finest texel on this triangle, clamped to a range around the tolerance.
    pub fn step_m(&self, tolerance_m: f64) -> f64 {
        let mut step_m = MAX_STEP_TOLERANCES * tolerance_m;
        for (entry, texels) in self.base.iter().chain(&self.covers) {
            if let ValueSource::Image { .. } = entry.source {
                for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                    let texel_m = self.corners[from].distance(self.corners[to]) / texels[from].distance(texels[to]);
                    step_m = step_m.min(texel_m);
                }
            }
        }
        step_m.max(MIN_STEP_TOLERANCES * tolerance_m.min((tolerance_m * FOOT_LENGTH_M).sqrt()))
    }

    /// The first surface that has the largest minimum weight.
    #[inline]
    fn heaviest_surface(&self) -> SurfaceIndex {
        let max = self.weights.iter().fold(0.0, |max, weight| if weight.x > max { weight.x } else { max });
        let first = self.weights.iter().position(|weight| weight.x >= max - TIE_EPSILON);
        // A bias of -1 can leave every weight at zero.
        first.filter(|_| max > 0.0).map_or(self.default.surface, |index| index as SurfaceIndex)
    }

    #[inline(always)]
    fn evaluate_weights(&mut self, footprint: Footprint) {
        self.sum_base_weights(footprint);
        self.apply_covers(footprint);
    }

    /// Sums the weights and ids, and gives the default layer what they leave of one.
    #[inline(always)]
    fn sum_base_weights(&mut self, footprint: Footprint) {
        let weights = &mut self.weights[..];
        weights.fill(Vec2::ZERO);
        let mut total = Vec2::ZERO;
        for (entry, attributes) in &self.base {
            match &entry.effect {
                Effect::Weights(channels) => {
                    let Interval { min, max } = sample_channels(&entry.source, attributes, footprint);
                    let min = min.max(Vec4::ZERO).to_array();
                    let max = max.max(Vec4::ZERO).to_array();
                    for &(channel, layer) in channels {
                        let weight = Vec2::new(min[channel], max[channel]);
                        add_weight(weights, layer, weight);
                        total += weight;
                    }
                }
                Effect::Ids(layers) => sample_ids(&entry.source, attributes, footprint, |index, weight| {
                    add_weight(weights, layers[index], weight);
                    total += weight;
                }),
                Effect::Cover { .. } => {}
            }
        }
        add_weight(weights, self.default, complement(total).max(Vec2::ZERO));
    }

    /// Blends each cover over the weights, by its opacity.
    #[inline(always)]
    fn apply_covers(&mut self, footprint: Footprint) {
        for (entry, attributes) in &self.covers {
            let Effect::Cover { layer, channel, invert, slope_degrees, height_m } = entry.effect else { continue };
            let Interval { min, max } = sample_channels(&entry.source, attributes, footprint);
            let painted = Vec2::new(min[channel], max[channel]).clamp(Vec2::ZERO, Vec2::ONE);
            let painted = if invert { complement(painted) } else { painted };
            let mask = range_mask(self.slopes_degrees, slope_degrees, footprint)
                * range_mask(self.heights_m, height_m, footprint);

            let opacity = painted * mask;
            for weight in &mut self.weights {
                *weight *= complement(opacity);
            }
            add_weight(&mut self.weights, layer, opacity);
        }
    }
}

#[inline(always)]
fn add_weight(weights: &mut [Vec2], layer: Layer, weight: Vec2) {
    weights[usize::from(layer.surface)] += weight * layer.gain;
}

/// One minus a weight.
#[inline]
fn complement(weight: Vec2) -> Vec2 {
    Vec2::new(1.0 - weight.y, 1.0 - weight.x)
}

/// The weight that is one where a value, given at the corners, is within the limits, and zero elsewhere.
#[inline(always)]
fn range_mask(at_corners: DVec3, [min_limit, max_limit]: [f64; 2], footprint: Footprint) -> Vec2 {
    let [min, max] = match footprint {
        Footprint::Point(barycentrics) => [at_corners.dot(barycentrics); 2],
        Footprint::Triangle => [at_corners.min_element(), at_corners.max_element()],
    };
    let is_all_within = min >= min_limit && max <= max_limit;
    let is_any_within = max >= min_limit && min <= max_limit;
    Vec2::new(is_all_within.into(), is_any_within.into())
}

/// The barycentric coordinates of a point in a triangle's plane.
#[inline]
fn barycentrics(triangle @ [a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
    let area_normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a);
    let normal = area_normal(triangle);
    let area_ratio = |corners| area_normal(corners).dot(normal) / normal.length_squared();
    DVec3::new(area_ratio([point, b, c]), area_ratio([a, point, c]), area_ratio([a, b, point]))
}

#[inline]
fn interpolate([a, b, c]: &[DVec4; 3], barycentrics: DVec3) -> DVec4 {
    // In this form, a value that all corners have comes out exactly.
    a + (b - a) * barycentrics.y + (c - a) * barycentrics.z
}

#[inline]
fn attribute_bounds([a, b, c]: &[DVec4; 3]) -> [DVec4; 2] {
    [a.min(*b).min(*c), a.max(*b).max(*c)]
}

#[inline(always)]
fn sample_channels(source: &ValueSource, attributes: &[DVec4; 3], footprint: Footprint) -> Interval {
    match (source, footprint) {
        (ValueSource::Image { image, wrap, .. }, Footprint::Point(point)) => {
            Interval::point(image.sample_bilinear(interpolate(attributes, point).xy(), *wrap))
        }
        (ValueSource::Image { image, wrap, .. }, Footprint::Triangle) => {
            image.bound_bilinear(attribute_bounds(attributes).map(|bound| bound.xy()), *wrap)
        }
        (_, Footprint::Point(point)) => Interval::point(interpolate(attributes, point).as_vec4()),
        (_, Footprint::Triangle) => {
            let [min, max] = attribute_bounds(attributes).map(|bound| bound.as_vec4());
            Interval { min, max }
        }
    }
}

/// Calls `visit` with the index and weight of each of an id map's layers in the footprint. Each layer is filtered as a
/// weight map of its own, so that a diagonal border is a line and not a staircase.
#[inline(always)]
fn sample_ids(source: &ValueSource, attributes: &[DVec4; 3], footprint: Footprint, mut visit: impl FnMut(usize, Vec2)) {
    let ValueSource::Image { image, wrap, .. } = source else { return };
    let red_byte = |texel: Vec4| (texel.x * 255.0 + 0.5) as usize;
    let mut visit_byte = |byte: usize, weight: Vec2| {
        if byte > 0 {
            visit(byte - 1, weight);
        }
    };
    match footprint {
        Footprint::Point(point) => {
            for (texel, weight) in image.taps(interpolate(attributes, point).xy(), *wrap) {
                visit_byte(red_byte(texel), Vec2::splat(weight));
            }
        }
        Footprint::Triangle => {
            let Interval { min, max } = image.bound_texels(attribute_bounds(attributes).map(|bound| bound.xy()), *wrap);
            // If the texels differ, any layer between them may have any weight from zero to one.
            let weight = if min == max { Vec2::ONE } else { Vec2::new(0.0, 1.0) };
            for byte in red_byte(min)..=red_byte(max) {
                visit_byte(byte, weight);
            }
        }
    }
}
