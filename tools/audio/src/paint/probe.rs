//! Reads the paint on one triangle: at a point, or for whether it is the same all over.

use glam::{DVec3, DVec4, Vec2, Vec4, Vec4Swizzles};

use super::Paint;
use super::coat::{Coat, Effect, Reading};
use super::map::Range;
use crate::Ground;
use crate::facets::area_normal;
use crate::surfaces::{Layer, Surface};

/// Weights that differ by less are tied, and the first name in the alphabet wins.
const TIE: f32 = 1e-6;
/// At a wider tolerance, samples spread more slowly than it grows, so that a path that a foot fits on is still found.
const FOOT_M: f64 = 0.25;

/// One thread's reader of the paint.
pub struct Probe<'a> {
    paint: &'a Paint,
    ground: &'a Ground,
    corners: [DVec3; 3],
    /// The slopes of the corners, and their heights.
    lie: [DVec3; 2],
    /// The coats on this triangle, with their coordinates at its corners.
    base: Vec<(&'a Coat, [DVec4; 3])>,
    covers: Vec<(&'a Coat, [DVec4; 3])>,
    /// The least and the most that each surface may have.
    weights: Vec<Vec2>,
}

/// A point by its corners' shares, or the whole triangle.
type Extent = Option<DVec3>;

impl<'a> Probe<'a> {
    pub fn new(paint: &'a Paint, ground: &'a Ground) -> Self {
        let weights = vec![Vec2::ZERO; paint.surfaces.list.len()];
        Self {
            paint,
            ground,
            corners: [DVec3::ZERO; 3],
            lie: [DVec3::ZERO; 2],
            base: Vec::new(),
            covers: Vec::new(),
            weights,
        }
    }

    /// Moves to a triangle that lies within `home`, one of the ground's.
    pub fn aim(&mut self, home: u32, corners: [DVec3; 3]) {
        let (ground, triangle) = (self.ground, &self.ground.triangles[home as usize]);
        let (whole, part) = (ground.corners(home), &ground.parts[triangle.part as usize]);
        let normal = area_normal(whole);
        let shares = (corners != whole).then(|| {
            let share = |triangle| area_normal(triangle).dot(normal) / normal.length_squared();
            let [a, b, c] = whole;
            corners.map(|it| DVec3::new(share([it, b, c]), share([a, it, c]), share([a, b, it])))
        });
        let applies = |coat: &&Coat| coat.applies[triangle.part as usize];
        let placed = |coat: &'a Coat| {
            let at = |corner: usize| {
                coat.reading.coordinates(part, triangle.vertices[corner] as usize, whole[corner] + ground.origin)
            };
            let coordinates = [0, 1, 2].map(at);
            (coat, shares.map_or(coordinates, |shares| shares.map(|share| blend(&coordinates, share))))
        };
        let slopes = self.paint.slopes.as_ref().map_or(DVec3::ZERO, |slopes| slopes.at_corners(ground, home));
        let slopes = shares.map_or(slopes, |shares| shares.map(|share| share.dot(slopes)).into());
        (self.corners, self.lie) = (corners, [slopes, corners.map(|corner| corner.y + ground.origin.y).into()]);
        for (active, all) in [(&mut self.base, &self.paint.base), (&mut self.covers, &self.paint.covers)] {
            active.clear();
            active.extend(all.iter().filter(applies).map(placed));
        }
    }

    /// The surface at the point that has these shares of the corners.
    #[inline]
    pub fn at(&mut self, shares: DVec3) -> Surface {
        self.weigh(Some(shares));
        self.heaviest()
    }

    /// The surface, if it is certain that the whole triangle has only one.
    pub fn only_surface(&mut self) -> Option<Surface> {
        self.weigh(None);
        let winner = self.heaviest();
        let (before, after) = self.weights.split_at(winner.into());
        let least = after[0].x;
        let wins = before.iter().all(|it| it.y < least - TIE) && after[1..].iter().all(|it| it.y <= least + TIE);
        wins.then_some(winner)
    }

    /// How far apart samples may be: a texel, unless that is much finer or coarser than the tolerance.
    pub fn step_m(&self, tolerance_m: f64) -> f64 {
        let images =
            self.base.iter().chain(&self.covers).filter(|(coat, _)| matches!(coat.reading, Reading::Image { .. }));
        let texels_m = images.flat_map(|(_, places)| {
            [(0, 1), (1, 2), (2, 0)]
                .map(|(a, b)| self.corners[a].distance(self.corners[b]) / places[a].distance(places[b]))
        });
        texels_m.fold(2.0 * tolerance_m, f64::min).max(0.8 * tolerance_m.min((tolerance_m * FOOT_M).sqrt()))
    }

    #[inline]
    fn heaviest(&self) -> Surface {
        let most = self.weights.iter().fold(0.0, |most, weight| if weight.x > most { weight.x } else { most });
        let first = self.weights.iter().position(|weight| weight.x >= most - TIE);
        // A bias of -1 can leave nothing at all.
        first.filter(|_| most > 0.0).map_or(self.paint.default.surface, |at| at as Surface)
    }

    #[inline(always)]
    fn weigh(&mut self, extent: Extent) {
        let (weights, mut total) = (&mut self.weights[..], Vec2::ZERO);
        weights.fill(Vec2::ZERO);
        let add = |weights: &mut [Vec2], layer: Layer, weight: Vec2| {
            weights[usize::from(layer.surface)] += weight * layer.gain;
            weight
        };
        for (coat, coordinates) in &self.base {
            match &coat.effect {
                Effect::Weights(channels) => {
                    let Range { low, high } = read(&coat.reading, coordinates, extent);
                    let [low, high] = [low, high].map(|it| it.max(Vec4::ZERO).to_array());
                    channels.iter().for_each(|&(at, layer)| total += add(weights, layer, Vec2::new(low[at], high[at])));
                }
                Effect::Ids(layers) => {
                    read_ids(&coat.reading, coordinates, extent, |entry, share| {
                        total += add(weights, layers[entry], share)
                    });
                }
                Effect::Cover { .. } => {}
            }
        }
        add(weights, self.paint.default, complement(total).max(Vec2::ZERO));
        for (coat, coordinates) in &self.covers {
            let Effect::Cover { layer, channel, invert, limits } = coat.effect else { continue };
            let Range { low, high } = read(&coat.reading, coordinates, extent);
            let opacity = Vec2::new(low[channel], high[channel]).clamp(Vec2::ZERO, Vec2::ONE);
            let within = |(values, [least, most]): (DVec3, [f64; 2])| {
                let [low, high] = extent.map_or([values.min_element(), values.max_element()], |at| [values.dot(at); 2]);
                Vec2::from([low >= least && high <= most, high >= least && low <= most].map(f32::from))
            };
            let within: Vec2 = self.lie.into_iter().zip(limits).map(within).product();
            let opacity = if invert { complement(opacity) } else { opacity } * within;
            weights.iter_mut().for_each(|weight| *weight *= complement(opacity));
            add(weights, layer, opacity);
        }
    }
}

/// The least and most of one minus a number.
#[inline]
fn complement(range: Vec2) -> Vec2 {
    Vec2::new(1.0 - range.y, 1.0 - range.x)
}

#[inline]
fn blend([a, b, c]: &[DVec4; 3], shares: DVec3) -> DVec4 {
    // In this form, a value that all corners have comes out exactly.
    a + (b - a) * shares.y + (c - a) * shares.z
}

#[inline]
fn bounds([a, b, c]: &[DVec4; 3]) -> [DVec4; 2] {
    [a.min(*b).min(*c), a.max(*b).max(*c)]
}

#[inline(always)]
fn read(reading: &Reading, coordinates: &[DVec4; 3], extent: Extent) -> Range {
    match (reading, extent) {
        (Reading::Image { map, wrap, .. }, Some(at)) => Range::at(map.bilinear(blend(coordinates, at).xy(), *wrap)),
        (Reading::Image { map, wrap, .. }, None) => map.bilinear_range(bounds(coordinates).map(|it| it.xy()), *wrap),
        (_, Some(at)) => Range::at(blend(coordinates, at).as_vec4()),
        (_, None) => {
            let [low, high] = bounds(coordinates).map(|it| it.as_vec4());
            Range { low, high }
        }
    }
}

/// Each entry of an id map counts as a weight map of its own, so that borders run between texels and not in steps.
#[inline(always)]
fn read_ids(reading: &Reading, coordinates: &[DVec4; 3], extent: Extent, mut found: impl FnMut(usize, Vec2)) {
    let Reading::Image { map, wrap, .. } = reading else { return };
    let number = |texel: Vec4| (texel.x * 255.0 + 0.5) as usize;
    let mut add = |number: usize, share: Vec2| number.checked_sub(1).map_or((), |entry| found(entry, share));
    if let Some(at) = extent {
        let taps = map.taps(blend(coordinates, at).xy(), *wrap);
        return taps.into_iter().for_each(|(texel, share)| add(number(texel), Vec2::splat(share)));
    }
    let Range { low, high } = map.texel_range(bounds(coordinates).map(|it| it.xy()), *wrap);
    (number(low)..=number(high)).for_each(|it| add(it, if low == high { Vec2::ONE } else { Vec2::Y }));
}
