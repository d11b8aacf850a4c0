//! The zone that a point is in, and how much of each zone is heard there. The Godot add-on does the same.

use foldhash::HashMap;
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use crate::Kind;
use crate::file::{Document, Opening};
use crate::shapes::depth_inside;

/// The side of the squares in which shapes are looked up.
const BIN_M: f64 = 32.0;
/// A larger shape is tried for every point.
const MAX_BINS_ALONG_SIDE: i32 = 16;
/// The border between two shapes may lie this far from the opening that it stands for.
const OPENING_SLACK_M: f64 = 0.6;

/// A file, prepared for many points.
pub struct Mixer<'a> {
    document: &'a Document,
    prisms: Vec<Prism>,
    bins: HashMap<IVec2, Vec<usize>>,
    unbinned: Vec<usize>,
}

struct Prism {
    zone: usize,
    outline: Vec<DVec2>,
    heights: [f64; 2],
}

impl Prism {
    /// Zero inside.
    fn distance_m(&self, point: DVec3) -> f64 {
        (-depth_inside(&self.outline, point.xz()))
            .max(self.heights[0] - point.y)
            .max(point.y - self.heights[1])
            .max(0.0)
    }
}

fn bin(point: DVec2) -> IVec2 {
    (point / BIN_M).floor().clamp(DVec2::splat(-1e9), DVec2::splat(1e9)).as_ivec2()
}

impl<'a> Mixer<'a> {
    pub fn new(document: &'a Document) -> Self {
        let mut mixer = Self { document, prisms: Vec::new(), bins: HashMap::default(), unbinned: Vec::new() };
        for (zone, shape) in document
            .zones
            .iter()
            .enumerate()
            .flat_map(|(index, zone)| zone.shapes.iter().map(move |shape| (index, shape)))
        {
            let outline: Vec<DVec2> = shape.outline.iter().copied().map(DVec2::from).collect();
            // Beyond a sharp corner, the fade reaches farther than beyond a side.
            let reach_m = 3.0 * document.fade_m;
            let first = bin(outline.iter().fold(DVec2::MAX, |min, &corner| min.min(corner)) - reach_m);
            let last = bin(outline.iter().fold(DVec2::MIN, |max, &corner| max.max(corner)) + reach_m);
            if (last - first).max_element() > MAX_BINS_ALONG_SIDE {
                mixer.unbinned.push(mixer.prisms.len());
            } else {
                let bins = (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
                bins.for_each(|bin| mixer.bins.entry(bin).or_default().push(mixer.prisms.len()));
            }
            mixer.prisms.push(Prism { zone, outline, heights: [shape.bottom, shape.top] });
        }
        mixer
    }

    /// The first zone that holds a point.
    pub fn holder(&self, point: DVec3) -> Option<usize> {
        self.near(point).into_iter().find(|&(_, distance_m)| distance_m == 0.0).map(|(zone, _)| zone)
    }

    /// The first zone that holds a point, or else the nearest.
    pub fn zone(&self, point: DVec3) -> usize {
        self.holder(point).or_else(|| self.nearest(point, |_| true)).unwrap_or(0)
    }

    /// Zones with their weights, which sum to one, the heaviest first.
    pub fn mix(&self, point: DVec3) -> Vec<(usize, f64)> {
        let is_room = |zone: usize| self.document.zones[zone].kind == Kind::Room;
        // All the outdoors is one place, which rooms open onto.
        let place = |zone: usize| is_room(zone).then_some(zone);
        let own = place(self.zone(point));
        let mut places = vec![(own, 1.0)];
        for opening in &self.document.openings {
            let [a, b] = opening.zones.map(place);
            if a != b && (a == own || b == own) {
                let weight = 1.0 - (distance_m(opening, point) - OPENING_SLACK_M).max(0.0) / self.document.fade_m;
                let other = if a == own { b } else { a };
                match places.iter_mut().find(|(known, _)| *known == other) {
                    Some((_, known)) => *known = weight.max(*known),
                    None => places.extend((weight > 0.0).then_some((other, weight))),
                }
            }
        }

        let total: f64 = places.iter().map(|(_, weight)| weight).sum();
        let mut mix = Vec::new();
        for (place, weight) in places {
            let parts = place.map_or_else(|| self.outdoor_mix(point), |room| vec![(room, 1.0)]);
            mix.extend(parts.into_iter().map(|(zone, share)| (zone, share * weight / total)));
        }
        mix.sort_by(|a, b| b.1.total_cmp(&a.1));
        mix
    }

    /// Each zone covers those after it, wholly inside its shapes and less and less around them.
    fn outdoor_mix(&self, point: DVec3) -> Vec<(usize, f64)> {
        let is_outdoors = |zone: usize| self.document.zones[zone].kind != Kind::Room;
        let mut mix = Vec::new();
        let mut remaining = 1.0;
        for (zone, distance_m) in self.near(point).into_iter().filter(|&(zone, _)| is_outdoors(zone)) {
            let weight = remaining * (1.0 - distance_m / self.document.fade_m);
            mix.extend((weight > 0.0).then_some((zone, weight)));
            remaining -= weight;
        }
        if remaining > 0.0 {
            let last = self
                .nearest(point, |zone| self.document.zones[zone].kind == Kind::Open)
                .or_else(|| self.nearest(point, is_outdoors));
            match mix.iter_mut().find(|(zone, _)| Some(*zone) == last) {
                Some((_, weight)) => *weight += remaining,
                None => mix.extend(last.map(|zone| (zone, remaining))),
            }
        }
        mix
    }

    /// The zones within the fade, in their order, with their distances.
    fn near(&self, point: DVec3) -> Vec<(usize, f64)> {
        let prisms = self
            .bins
            .get(&bin(point.xz()))
            .into_iter()
            .flatten()
            .chain(&self.unbinned)
            .map(|&index| &self.prisms[index]);
        let mut near: Vec<_> = prisms
            .map(|prism| (prism.zone, prism.distance_m(point)))
            .filter(|it| it.1 < self.document.fade_m)
            .collect();
        near.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        near.dedup_by_key(|(zone, _)| *zone);
        near
    }

    fn nearest(&self, point: DVec3, keep: impl Fn(usize) -> bool) -> Option<usize> {
        let distances =
            self.prisms.iter().filter(|prism| keep(prism.zone)).map(|prism| (prism.zone, prism.distance_m(point)));
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(zone, _)| zone)
    }
}

/// The two directions in an opening's plane that its size is measured along.
pub fn plane_axes(normal: DVec3) -> [DVec3; 2] {
    let level = DVec3::Y.cross(normal).normalize_or(DVec3::X);
    [level, normal.cross(level)]
}

/// From an opening's rectangle.
fn distance_m(opening: &Opening, point: DVec3) -> f64 {
    let offset = point - DVec3::from(opening.at);
    let axes = plane_axes(opening.normal.into());
    let [across, up] = [0, 1].map(|side| (offset.dot(axes[side]).abs() - opening.size_m[side] / 2.0).max(0.0));
    DVec3::new(across, up, offset.dot(opening.normal.into())).length()
}
