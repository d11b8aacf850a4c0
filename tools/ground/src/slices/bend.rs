//! Fits a slice to its road: its curbs to the road's, and its length to the road's curve and slope.

use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{FaceKind, Road};
use glam::{DVec2, DVec3};

use super::choose::Placed;
use super::{Role, SKIRT_M, sidewalks_m};
use crate::batch::{Kind, Look, Triangle, Vertex};
use crate::modifiers::Outcome;
use crate::site::Site;

/// A corner this near to a slice's end or side, as a share of its size, is on it.
const ON_EDGE: f64 = 1e-4;
/// A slice is cut at least this often where its road leans.
const LEANING_STEP_M: f64 = 3.0;

type Polygon = Vec<Vertex>;

/// The parts of a convex polygon on either side of a plane.
fn split(polygon: Polygon, depth: impl Fn(Vertex) -> f64) -> impl Iterator<Item = Polygon> {
    let is_cut =
        polygon.iter().any(|&corner| depth(corner) > 1e-6) && polygon.iter().any(|&corner| depth(corner) < -1e-6);
    let beyond = is_cut.then(|| plane::clip(&polygon, |corner| -depth(corner), Vertex::lerp));
    [if is_cut { plane::clip(&polygon, depth, Vertex::lerp) } else { polygon }].into_iter().chain(beyond)
}

struct Bender<'a> {
    site: &'a Site<'a>,
    road: &'a Road,
    placed: &'a Placed<'a>,
}

impl Bender<'_> {
    /// The side that a distance to the left is on, and how far it is from the curb to the edge; below zero on the road.
    fn across(&self, left: f64) -> (usize, f64) {
        let section = &self.placed.slice.section;
        let side = usize::from(left < section.curbs[0].midpoint(section.curbs[1]));
        let sidewalk = section.edges[side] - section.curbs[side];
        (side, if sidewalk == 0.0 { -1.0 } else { (left - section.curbs[side]) / sidewalk })
    }

    /// From a station, and the slice's own distances to the left and up, into the world.
    fn bent(&self, corner: Vertex) -> Vertex {
        let Self { site, road, placed } = self;
        let section = &placed.slice.section;
        let DVec3 { x: station, y: left, z: up } = corner.position;
        let half_width_m = road.half_width_m(station);
        let across_scale = 2.0 * half_width_m / (section.curbs[0] - section.curbs[1]);
        let left_m = match self.across(left) {
            (side, share) if share > 0.0 => {
                (half_width_m + share * sidewalks_m(road, section)[side]) * (1.0 - 2.0 * side as f64)
            }
            _ => (left - section.curbs[0].midpoint(section.curbs[1])) * across_scale,
        };
        // The slice's curb becomes as high as the road's. What stands on it keeps its proportions.
        let curb = section.sidewalk - section.road;
        let in_curb = (up - section.road).clamp(0.0, curb);
        let along_scale = (placed.extent[1] - placed.extent[0]) / placed.slice.length;
        let rise_m = if curb > 0.0 { in_curb / curb * road.profile.curb_m } else { 0.0 }
            + (up - section.road - in_curb) * along_scale;

        let place = road.line.beside(station, left_m);
        let upward = site.normal(place, road.profile.level, true);
        let leftward = upward.cross(road.line.tangent(station).extend(0.0)).normalize_or_zero();
        Vertex {
            position: place.extend(site.heights.paved(place, road.profile.level) + rise_m),
            normal: leftward.cross(upward) * corner.normal.x + leftward * corner.normal.y + upward * corner.normal.z,
            ..corner
        }
    }

    /// Whether a polygon is out of sight: the slice's underside, its ends or its sides.
    fn is_hidden(&self, corners: &[Vertex; 3]) -> bool {
        let slice = self.placed.slice;
        let is_on = |axis: usize, limit: f64, size: f64| {
            corners.iter().all(|corner| (corner.position[axis] - limit).abs() < ON_EDGE * size)
        };
        let [a, b, c] = corners.map(|corner| corner.position);
        let is_below =
            corners.iter().all(|corner| corner.position.z <= slice.section.sidewalk + ON_EDGE * slice.length);
        let is_outside = [0.0, slice.length].iter().any(|&end| is_on(0, end, slice.length))
            || slice.section.edges.iter().any(|&edge| is_on(1, edge, edge.abs()));
        slice.role != Role::Overlay && is_below && (is_outside || (b - a).cross(c - a).normalize_or_zero().z < -0.9)
    }

    /// Whether an edge is on the rim of all the road's slices.
    fn is_on_rim(&self, ends: [Vertex; 2]) -> bool {
        let slice = self.placed.slice;
        let is_on = |axis: usize, limit: f64, tolerance: f64| {
            ends.iter().all(|end| (end.position[axis] - limit).abs() < tolerance)
        };
        let is_at_mouth = self.road.mouths().iter().any(|&mouth| is_on(0, mouth, ON_EDGE));
        slice.role != Role::Overlay
            && (is_at_mouth || slice.section.edges.iter().any(|&edge| is_on(1, edge, ON_EDGE * edge.abs())))
    }

    /// A polygon in the world, cut and changed by the modifiers over it.
    fn modified(&self, polygon: Polygon, look: Look, triangles: &mut Vec<Triangle>) {
        let level = self.road.profile.level;
        let modifiers = &self.site.modifiers;
        let bounds = |polygon: &Polygon| Rect::around(polygon.iter().map(|corner| corner.position.truncate()));
        let mut pieces = vec![polygon];
        for [a, b] in modifiers.near(bounds(&pieces[0]), level).flat_map(|modifier| modifier.creases()) {
            let cut = |piece: Polygon| {
                let is_near = bounds(&piece).touches(Rect::around([a, b]));
                split(piece, move |corner| if is_near { (b - a).perp_dot(corner.position.truncate() - a) } else { 0.0 })
            };
            pieces = pieces.into_iter().flat_map(cut).collect();
        }
        for mut piece in pieces {
            let middle = piece.iter().map(|corner| corner.position.truncate()).sum::<DVec2>() / piece.len() as f64;
            piece
                .iter_mut()
                .for_each(|corner| corner.position.z -= modifiers.dent_m(corner.position.truncate(), level));
            let face = if look.kind == Kind::Road { FaceKind::Road } else { FaceKind::Sidewalk };
            let material = match modifiers.outcome(middle, level, face, look.kind) {
                Outcome::Hole => continue,
                Outcome::Unchanged => look.material,
                Outcome::Material(material) => {
                    for corner in &mut piece {
                        let (station, left_m) = self.road.line.locate(corner.position.truncate());
                        corner.uv = -DVec2::new(left_m, station) / self.site.styles.materials[material].size_m;
                    }
                    material
                }
            };
            triangles.extend(Triangle::fan(Look { material, ..look }, &piece));
        }
    }
}

pub fn bent(site: &Site, road: &Road, placed: &Placed) -> Vec<Triangle> {
    let bender = Bender { site, road, placed };
    let Placed { slice, extent: [start, end], shown: [from, to] } = *placed;
    let mut stations = road.crown_stations();
    if road.tilt(from) != 0.0 || road.tilt(to) != 0.0 {
        stations.extend(plane::steps(from, to, LEANING_STEP_M));
    }
    stations.retain(|&station| station > from && station < to);
    let crown = slice.section.curbs[0].midpoint(slice.section.curbs[1]);

    let mut triangles = Vec::new();
    for (material, corners) in slice.triangles.iter().filter(|(_, corners)| !bender.is_hidden(corners)) {
        let [a, b, c] = corners.map(|corner| corner.position);
        let upward = (b - a).cross(c - a).normalize_or_zero().z;
        let along = corners.map(|corner| Vertex {
            position: corner.position.with_x(start + (end - start) * corner.position.x / slice.length),
            ..corner
        });
        let shown = plane::clip(
            &plane::clip(&along, |corner| corner.position.x - from + 1e-9, Vertex::lerp),
            |corner| to - corner.position.x + 1e-9,
            Vertex::lerp,
        );
        let mut pieces: Vec<Polygon> =
            split(shown, |corner| corner.position.y - crown).filter(|piece| piece.len() >= 3).collect();
        for &station in &stations {
            pieces = pieces.into_iter().flat_map(|piece| split(piece, |corner| corner.position.x - station)).collect();
        }
        let middle = (a + b + c) / 3.0;
        let is_low = middle.z < slice.section.sidewalk - ON_EDGE * slice.length;
        let kind = match bender.across(middle.y).1 {
            _ if slice.role == Role::Overlay => Kind::Sidewalk,
            share if upward < 0.9 && is_low && share > -0.5 && share < 0.5 => Kind::Curb,
            share if share > 0.0 => Kind::Sidewalk,
            _ => Kind::Road,
        };
        let look = Look { kind, material: *material };
        for piece in pieces {
            let world: Polygon = piece.iter().map(|&corner| bender.bent(corner)).collect();
            for [first, second] in (0..piece.len()).map(|corner| [corner, (corner + 1) % piece.len()]) {
                if upward > 0.1 && bender.is_on_rim([piece[first], piece[second]]) {
                    let normal = (world[second].position - world[first].position).cross(DVec3::Z);
                    let lowered = |corner: usize, depth_m: f64| Vertex {
                        position: world[corner].position - DVec3::Z * depth_m,
                        normal,
                        ..world[corner]
                    };
                    bender.modified(
                        vec![
                            lowered(first, 0.0),
                            lowered(first, SKIRT_M),
                            lowered(second, SKIRT_M),
                            lowered(second, 0.0),
                        ],
                        look,
                        &mut triangles,
                    );
                }
            }
            bender.modified(world, look, &mut triangles);
        }
    }
    triangles
}
