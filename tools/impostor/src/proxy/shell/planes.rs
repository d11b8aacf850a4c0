//! Finds the source's large planes, and holds the shell's vertices on those that they are near. A wall then stays
//! flat, with its shallow relief in the maps, and where walls meet, their corner is the source's.

use arrayvec::ArrayVec;
use bakehouse_geometry::Mesh;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use glam::{IVec3, IVec4, Vec3};

use crate::proxy::depth_maps::{DepthMap, DepthMaps, SeenPoint};
use crate::source::Source;
use crate::topology::compact_mesh;

/// Triangles are gathered by their normals and offsets, rounded to these steps, and those groups are then merged.
const NORMAL_STEP: f32 = 0.02;
const OFFSET_STEP_PIXELS: f32 = 0.2;
/// Groups are in one plane if their normals are within about two degrees, and their centres this near to it.
const MIN_COPLANAR_COSINE: f32 = 0.9994;
const MAX_COPLANAR_PIXELS: f32 = 0.15;
/// A plane shows in at least this share of all pixels, and a group is tried only with this share of that.
const MIN_PLANE_SHARE: f32 = 0.01;
const MIN_GROUP_SHARE: f32 = 0.1;
/// A plane holds the vertices in the cubes of this side, in pixels, where it was seen or comes within half of one.
const CELL_PIXELS: f32 = 4.0;
/// Only every so many of the views are searched for planes.
const VIEW_STRIDE: usize = 3;
/// A vertex is held by a further plane only if that turns at least about 20 degrees from the others.
const MIN_INDEPENDENT_SINE: f32 = 0.34;

#[derive(Clone, Copy)]
struct Plane {
    normal: Vec3,
    offset: f32,
}

/// The planes that hold one vertex, made perpendicular to one another.
#[derive(Default)]
struct VertexPlanes(ArrayVec<Plane, 3>);

/// Sides of triangles in nearly one plane, weighted by their pixels.
#[derive(Default)]
struct Group {
    normal_sum: Vec3,
    centre_sum: Vec3,
    pixels: f32,
    sides: Vec<usize>,
}

pub struct SourcePlanes {
    /// From the largest.
    planes: Vec<Plane>,
    /// The planes in each cube, sorted.
    cells: HashMap<IVec3, Vec<u16>>,
    pixel_size: f32,
}

impl SourcePlanes {
    pub fn find(source: &Source, depth_maps: &DepthMaps) -> Self {
        let mesh = &source.scene.mesh;
        let side_of = |point: &SeenPoint, map: &DepthMap| {
            point.triangle as usize * 2 + usize::from(point.normal.dot(map.view.forward) > 0.0)
        };
        let maps = depth_maps.maps.iter().step_by(VIEW_STRIDE);
        let seen: Vec<(Vec3, usize)> =
            maps.flat_map(|map| map.points.iter().map(move |point| (point.position, side_of(point, map)))).collect();
        let mut pixels = vec![0.0; mesh.triangles.len() * 2];
        seen.iter().for_each(|&(_, side)| pixels[side] += 1.0);
        let (planes, plane_of_side) = find_large_planes(mesh, &pixels, depth_maps.pixel_size);

        let cell_size = CELL_PIXELS * depth_maps.pixel_size;
        let mut corners = HashSet::new();
        for (position, side) in seen {
            corners.extend(plane_of_side[side].map(|plane| (plane, (position / cell_size).round().as_ivec3())));
        }
        let mut cells: HashMap<IVec3, Vec<u16>> = HashMap::new();
        for (plane, corner) in corners {
            for offset in (0..8).map(|bits| IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2)) {
                cells.entry(corner - offset).or_default().push(plane);
            }
        }
        for planes in cells.values_mut() {
            planes.sort_unstable();
            planes.dedup();
        }
        Self { planes, cells, pixel_size: depth_maps.pixel_size }
    }

    /// Moves each vertex onto the largest planes that it is near.
    pub fn flatten(&self, mut mesh: Mesh, max_move_pixels: f32) -> Mesh {
        let max_move = max_move_pixels * self.pixel_size;
        let mut normals = vec![Vec3::ZERO; mesh.positions.len()];
        for (triangle, corners) in mesh.triangles.iter().enumerate() {
            let normal = mesh.area_normal(triangle).normalize_or_zero();
            corners.iter().for_each(|&vertex| normals[vertex as usize] += normal);
        }
        for (position, normal) in mesh.positions.iter_mut().zip(normals) {
            let cell = (*position / (CELL_PIXELS * self.pixel_size)).floor().as_ivec3();
            let mut held = VertexPlanes::default();
            // A plane that faces away from a vertex is the far side of a thin plate, which must keep its thickness.
            let near = self.cells.get(&cell).into_iter().flatten().map(|&plane| self.planes[usize::from(plane)]);
            let is_just_below_ground = (-max_move..0.0).contains(&position.y);
            let ground = is_just_below_ground.then_some(Plane { normal: Vec3::NEG_Y, offset: 0.0 });
            for plane in ground.into_iter().chain(near.filter(|plane| plane.normal.dot(normal) > 0.0)) {
                held.try_add(plane, *position, max_move);
            }
            *position = held.project(*position);
        }
        compact_mesh(&mesh)
    }
}

/// The large planes, from the largest, and the one that each side of each triangle lies in. `pixels` counts those that
/// show the front and the back of each triangle in turn.
fn find_large_planes(mesh: &Mesh, pixels: &[f32], pixel_size: f32) -> (Vec<Plane>, Vec<Option<u16>>) {
    let min_pixels = pixels.iter().sum::<f32>() * MIN_PLANE_SHARE;
    let mut groups: HashMap<IVec4, Group> = HashMap::new();
    for (side, &pixels) in pixels.iter().enumerate().filter(|&(_, &pixels)| pixels > 0.0) {
        let normal = mesh.area_normal(side / 2).normalize_or_zero() * if side % 2 == 0 { 1.0 } else { -1.0 };
        let centre = mesh.centroid(side / 2);
        let key = (normal / NORMAL_STEP).extend(normal.dot(centre) / (OFFSET_STEP_PIXELS * pixel_size));
        let group = groups.entry(key.round().as_ivec4()).or_default();
        group.normal_sum += normal * pixels;
        group.centre_sum += centre * pixels;
        group.pixels += pixels;
        group.sides.push(side);
    }
    let mut groups: Vec<Group> =
        groups.into_values().filter(|group| group.pixels > min_pixels * MIN_GROUP_SHARE).collect();
    groups.sort_by(|a, b| b.pixels.total_cmp(&a.pixels).then(a.sides[0].cmp(&b.sides[0])));

    let mut merged: Vec<(Plane, Group)> = Vec::new();
    for mut group in groups {
        let normal = group.normal_sum.normalize_or_zero();
        let centre = group.centre_sum / group.pixels;
        let is_coplanar = |plane: &Plane| {
            plane.normal.dot(normal) >= MIN_COPLANAR_COSINE
                && plane.distance(centre).abs() <= MAX_COPLANAR_PIXELS * pixel_size
        };
        match merged.iter_mut().find(|(plane, _)| is_coplanar(plane)) {
            Some((_, larger)) => {
                larger.pixels += group.pixels;
                larger.sides.append(&mut group.sides);
            }
            None => merged.push((Plane { normal, offset: normal.dot(centre) }, group)),
        }
    }

    merged.retain(|(_, group)| group.pixels >= min_pixels);
    let mut plane_of_side = vec![None; pixels.len()];
    for ((_, group), index) in merged.iter().zip(0..) {
        group.sides.iter().for_each(|&side| plane_of_side[side] = Some(index));
    }
    (merged.into_iter().map(|(plane, _)| plane).collect(), plane_of_side)
}

impl Plane {
    fn distance(&self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.offset
    }
}

impl VertexPlanes {
    /// The closest point that lies on them all.
    fn project(&self, point: Vec3) -> Vec3 {
        self.0.iter().fold(point, |point, plane| point - plane.normal * plane.distance(point))
    }

    /// Adds a plane, unless the others already decide the vertex's distance from it, or it would move too far.
    fn try_add(&mut self, plane: Plane, position: Vec3, max_move: f32) {
        let remove_overlap = |rest: Plane, held: &Plane| {
            let overlap = rest.normal.dot(held.normal);
            Plane { normal: rest.normal - held.normal * overlap, offset: rest.offset - held.offset * overlap }
        };
        let rest = self.0.iter().fold(plane, remove_overlap);
        let sine = rest.normal.length();
        if sine >= MIN_INDEPENDENT_SINE && rest.distance(position).abs() <= max_move * sine {
            self.0.push(Plane { normal: rest.normal / sine, offset: rest.offset / sine });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vertex_goes_to_the_crease_of_two_planes_and_refuses_a_parallel_one_and_a_far_one() {
        let through = |normal: Vec3, point: Vec3| Plane { normal, offset: normal.dot(point) };
        let start = Vec3::new(1.2, 0.9, 7.0);
        let mut planes = VertexPlanes::default();
        planes.try_add(through(Vec3::X, Vec3::ONE), start, 1.0);
        planes.try_add(through(Vec3::X, start), start, 1.0);
        planes.try_add(through(Vec3::Z, Vec3::ONE), start, 1.0);
        planes.try_add(through(Vec3::new(0.6, 0.8, 0.0), Vec3::ONE), start, 1.0);
        assert!(planes.project(start).abs_diff_eq(Vec3::new(1.0, 1.0, 7.0), 1e-5));
    }
}
