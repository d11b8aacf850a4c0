//! Raises a tile's triangles to their heights, and adds curbs, undersides and markings.

use bakehouse_city::plane::{BoxIndex, Rect};
use bakehouse_city::{CLEARANCE_M, DECK_DEPTH_M};
use glam::{DVec2, DVec3, Vec4};

use super::cover::Cover;
use super::{Patch, Surface, edge_key};
use crate::batch::{Batches, Kind, Look, Triangle, Vertex};
use crate::markings::{self, Mark};
use crate::site::Site;
use crate::slices::SKIRT_M;
use crate::tiling::Tile;

/// Heights are rounded to this, so that two tiles give a vertex the same one whatever the order of their sums.
const HEIGHT_STEPS_PER_M: f64 = 16_384.0;
/// A triangle of a dropped curb or a dent has its own normal if that is more than three degrees off the smooth one.
const MIN_SMOOTH_COSINE: f64 = 0.9986;

/// The ground behind an edge is looked at from this distance.
const PROBE_M: f64 = 0.02;

/// What has been worked out for a vertex. Pairs are for the raised surface and then the paved one, or for the land and
/// then the street.
#[derive(Clone, Default)]
struct Known {
    heights_m: [Option<f64>; 2],
    normals: [Option<DVec3>; 2],
    /// A road's number, and the vertex's distances to the right of it and back along it.
    beside: Option<(u32, DVec2)>,
}

struct Mesher<'a> {
    site: &'a Site<'a>,
    level: i32,
    patch: &'a Patch,
    origin: DVec2,
    known: Vec<Known>,
}

impl Mesher<'_> {
    fn position(&mut self, vertex: u32, is_paved: bool) -> DVec3 {
        let place = self.patch.mesh.points[vertex as usize];
        let measure =
            || (self.site.height(place, self.level, is_paved) * HEIGHT_STEPS_PER_M).round() / HEIGHT_STEPS_PER_M;
        place.extend(*self.known[vertex as usize].heights_m[usize::from(is_paved)].get_or_insert_with(measure))
    }

    fn vertex(&mut self, vertex: u32, cover: Cover) -> Vertex {
        let position = self.position(vertex, cover.is_paved());
        let place = position.truncate();
        let known = &mut self.known[vertex as usize];
        let is_street = cover.look.kind != Kind::Block;
        let measure = || if self.patch.is_flat { DVec3::Z } else { self.site.normal(place, self.level, is_street) };
        let normal =
            if cover.is_water { DVec3::Z } else { *known.normals[usize::from(is_street)].get_or_insert_with(measure) };
        let size_m = self.site.styles.materials[cover.look.material].size_m;
        let uv = match cover.frame {
            Some(road) => {
                known.beside.take_if(|(other, _)| *other != road);
                let locate = || {
                    let (station, left_m) = self.site.layout.roads[road as usize].line.locate(place);
                    (road, -DVec2::new(left_m, station))
                };
                known.beside.get_or_insert_with(locate).1 / size_m
            }
            // Whole repeats are left out, since far from the origin they would take all of a float's digits.
            None => (place / size_m - (self.origin / size_m).floor()) * DVec2::new(1.0, -1.0),
        };
        let colour =
            if cover.look.kind == Kind::Road { self.site.puddles.colour(place, self.level) } else { Vec4::ONE };
        Vertex { position, normal, uv, colour }
    }

    fn top(&mut self, triangle: usize, cover: Cover) -> Triangle {
        let mut top = Triangle {
            look: cover.look,
            corners: self.patch.mesh.triangles[triangle].map(|vertex| self.vertex(vertex, cover)),
        };
        let [a, b, c] = top.corners.map(|corner| corner.position);
        let normal = (b - a).cross(c - a).normalize_or(DVec3::Z);
        let is_shaped = |place| {
            self.site.heights.curb_drop(place, self.level) > 0.0 && !cover.is_paved()
                || self.site.modifiers.dent_m(place, self.level) > 0.0
        };
        if normal.dot(top.corners[0].normal) < MIN_SMOOTH_COSINE && is_shaped(top.centre()) {
            top.corners.iter_mut().for_each(|corner| corner.normal = normal);
        }
        top
    }

    /// A wall along an edge, facing the triangle that the edge runs anticlockwise round.
    fn wall(&self, look: Look, [from, to]: [[DVec3; 2]; 2], batches: &mut Batches) {
        let size_m = self.site.styles.materials[look.material].size_m;
        Triangle::facet(look, [to[0], from[0], from[1], to[1]], size_m).for_each(|triangle| batches.add(&triangle));
    }

    /// A wall from the rim of a cut in the land: up to a bridge, and down to a tunnel's floor, or to its ceiling over a
    /// portal.
    fn close_cut(&mut self, ends: [u32; 2], cover: Cover, beyond: Cover, level: i32, batches: &mut Batches) {
        let rims = ends.map(|vertex| self.position(vertex, cover.is_paved()));
        let [from, to] = rims.map(DVec3::truncate);
        let behind = from.midpoint(to) + (to - from).normalize_or_zero().perp() * PROBE_M;
        let is_portal = level < 0 && self.site.faces.find(behind, level).is_some();
        let rise_m = if is_portal { CLEARANCE_M } else { -DECK_DEPTH_M / 2.0 };
        let other = |rim: DVec3| {
            let height_m = self.site.heights.gutter(rim.truncate(), level) + rise_m;
            rim.with_z(if level < 0 { height_m.min(rim.z) } else { height_m })
        };
        self.wall(
            Look { kind: Kind::Block, material: beyond.wall as usize },
            rims.map(|rim| [rim, other(rim)]),
            batches,
        );
    }

    /// A bridge's underside, or a tunnel's ceiling.
    fn overhead(&self, triangle: usize, cover: Cover) -> Option<Triangle> {
        let rise_m = if cover.is_roofed { CLEARANCE_M } else { (self.level > 0).then_some(-DECK_DEPTH_M)? };
        let material = cover.wall as usize;
        let size_m = self.site.styles.materials[material].size_m;
        let [a, b, c] = self.patch.mesh.corners(triangle).map(|place| Vertex {
            position: place.extend(self.site.heights.gutter(place, self.level) + rise_m),
            normal: DVec3::NEG_Z,
            uv: place / size_m - (self.origin / size_m).floor(),
            colour: Vec4::ONE,
        });
        Some(Triangle { look: Look { kind: Kind::Block, material }, corners: [a, c, b] })
    }
}

impl Surface {
    pub fn mesh_tile(&self, site: &Site, tile: Tile, marks: &[Mark], batches: &mut Batches) {
        let Some(patch) = self.tiles.get(&tile) else { return };
        let known = vec![Known::default(); patch.mesh.points.len()];
        let mut mesher = Mesher { site, level: self.level, patch, origin: batches.origin, known };
        let mut paved: Vec<[Vertex; 3]> = Vec::new();
        for (triangle, cover) in
            (0..patch.mesh.triangles.len()).filter_map(|triangle| Some((triangle, patch.cover(triangle)?)))
        {
            if cover.cut_for.is_some() {
                continue;
            }
            let top = mesher.top(triangle, cover);
            paved.extend(cover.is_paved().then_some(top.corners));
            let drawn = [(!cover.is_sliced).then_some(top), mesher.overhead(triangle, cover)];
            drawn.iter().flatten().for_each(|triangle| batches.add(triangle));

            for (ends, beyond) in patch.mesh.sides(triangle) {
                let across_border = || {
                    *self.borders.get(&edge_key([ends[1], ends[0]].map(|vertex| patch.mesh.points[vertex as usize])))?
                };
                let Some(beyond) =
                    beyond.map_or_else(across_border, |beyond| patch.cover(beyond)).filter(|beyond| !beyond.is_sliced)
                else {
                    continue;
                };
                let look = Look { kind: Kind::Curb, material: beyond.curb as usize };
                if let Some(level) = beyond.cut_for {
                    mesher.close_cut(ends, cover, beyond, level, batches);
                } else if cover.is_sliced {
                    let tops = ends.map(|vertex| mesher.position(vertex, beyond.is_paved()));
                    mesher.wall(look, tops.map(|top| [top - DVec3::Z * SKIRT_M, top]), batches);
                } else if cover.is_paved() && !beyond.is_paved() {
                    let corners = ends.map(|vertex| [true, false].map(|is_paved| mesher.position(vertex, is_paved)));
                    mesher.wall(look, corners, batches);
                }
            }
        }
        if !marks.is_empty() {
            let index = BoxIndex::new(
                paved.iter().map(|corners| Rect::around(corners.map(|corner| corner.position.truncate()))),
            );
            for mark in marks {
                let under =
                    index.sorted(Rect::around(mark.ring.iter().copied())).into_iter().map(|triangle| &paved[triangle]);
                markings::drape(mark, under, batches);
            }
        }
    }
}
