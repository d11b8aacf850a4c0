//! Sorts the triangles of each drawn primitive into tops with their rims, and flat pieces of wall.

use bakehouse_geometry::{Bounds, weld};
use bakehouse_world::Scene;
use foldhash::HashMap;
use glam::Vec3;

/// Vertices that round to the same multiple of this are one.
const WELD_M: f32 = 1.0 / 1024.0;
/// A wall leans by at most 15 degrees.
const MAX_WALL_NORMAL_Y: f32 = 0.26;
/// A triangle belongs to a piece of wall if it is within 3 degrees of the first one.
const MIN_FLAT_COSINE: f32 = 0.9986;
const MIN_WALL_PATCH_M2: f32 = 0.2;
/// A top that is wider than this is a floor, and no perch.
const MAX_SMALL_TOP_M: f32 = 1.3;
const MIN_EDGE_M: f32 = 0.005;

/// An edge of a top with no more top beyond it in the same primitive. The top is on its left, as seen from above.
#[derive(Clone, Copy)]
pub struct Rim {
    pub ends: [Vec3; 2],
    pub top_normal: Vec3,
    pub drawn: usize,
}

/// Connected triangles: a whole top, or a flat piece of wall.
#[derive(Clone, Copy)]
pub struct Patch {
    pub centre: Vec3,
    pub normal: Vec3,
    pub area_m2: f32,
    pub bounds: Bounds,
    pub drawn: usize,
}

#[derive(Default)]
pub struct Patches {
    pub rims: Vec<Rim>,
    pub small_tops: Vec<Patch>,
    pub walls: Vec<Patch>,
}

struct Face {
    corners: [Vec3; 3],
    vertices: [u32; 3],
    normal: Vec3,
    area_m2: f32,
}

impl Patches {
    pub fn of(scene: &Scene, drawn: usize, min_top_normal_y: f32) -> Self {
        let [tops, walls] = sort_faces(scene, drawn, min_top_normal_y);
        let mut patches = Self::default();
        let beyond = find_neighbours(&tops);
        for (face, beyond) in tops.iter().zip(&beyond) {
            let open_sides = (0..3)
                .filter(|&side| beyond[side].is_none())
                .map(|side| [side, (side + 1) % 3].map(|it| face.corners[it]));
            let rims = open_sides.filter(|[from, to]| (to - from).with_y(0.0).length() >= MIN_EDGE_M);
            patches.rims.extend(rims.map(|ends| Rim { ends, top_normal: face.normal, drawn }));
        }
        let is_small = |top: &Patch| top.bounds.size().max_element() <= MAX_SMALL_TOP_M;
        patches.small_tops = flood(&tops, &beyond, drawn, |_, _| true).filter(is_small).collect();
        let is_flat = |first: &Face, other: &Face| first.normal.dot(other.normal) >= MIN_FLAT_COSINE;
        patches.walls = flood(&walls, &find_neighbours(&walls), drawn, is_flat)
            .filter(|wall| wall.area_m2 >= MIN_WALL_PATCH_M2)
            .collect();
        patches
    }
}

/// Tops and walls. The underside of a sheet is turned over, since its other side may be stood on.
fn sort_faces(scene: &Scene, drawn: usize, min_top_normal_y: f32) -> [Vec<Face>; 2] {
    let triangles = scene.drawn_at(drawn).triangles;
    let indices = &scene.mesh.triangles[triangles.start as usize..triangles.end as usize];
    let first = indices.as_flattened().iter().min().map_or(0, |&first| first as usize);
    let end = indices.as_flattened().iter().max().map_or(0, |&last| last as usize + 1);
    let welded = weld(&scene.mesh.positions[first..end], |&position| (position / WELD_M).round().as_ivec3());

    let mut faces = [Vec::new(), Vec::new()];
    for (triangle, indices) in triangles.zip(indices) {
        let (normal, twice_area_m2) = scene.mesh.area_normal(triangle as usize).normalize_and_length();
        let vertices = indices.map(|index| welded[index as usize - first]);
        let face =
            Face { corners: scene.mesh.corners(triangle as usize), vertices, normal, area_m2: twice_area_m2 / 2.0 };
        match normal.y {
            _ if twice_area_m2 == 0.0 => {}
            up if up >= min_top_normal_y => faces[0].push(face),
            up if up.abs() <= MAX_WALL_NORMAL_Y => {
                faces[1].extend(scene.is_sheet(triangle).then(|| face.turned_over()));
                faces[1].push(face);
            }
            up if -up >= min_top_normal_y && scene.is_sheet(triangle) => faces[0].push(face.turned_over()),
            _ => {}
        }
    }
    faces
}

impl Face {
    /// Its vertices get other numbers, so that it joins only faces that were turned too.
    fn turned_over(&self) -> Self {
        let order = [0, 2, 1];
        Self {
            corners: order.map(|it| self.corners[it]),
            vertices: order.map(|it| !self.vertices[it]),
            normal: -self.normal,
            area_m2: self.area_m2,
        }
    }
}

/// The face beyond each side of each face.
fn find_neighbours(faces: &[Face]) -> Vec<[Option<u32>; 3]> {
    let side = |face: &Face, side: usize| [face.vertices[side], face.vertices[(side + 1) % 3]];
    let owners: HashMap<[u32; 2], u32> =
        (0..).zip(faces).flat_map(|(index, face)| [0, 1, 2].map(|it| (side(face, it), index))).collect();
    let beyond = |[from, to]: [u32; 2]| owners.get(&[to, from]).copied();
    faces.iter().map(|face| [0, 1, 2].map(|it| beyond(side(face, it)))).collect()
}

fn flood<'a>(
    faces: &'a [Face],
    neighbours: &'a [[Option<u32>; 3]],
    drawn: usize,
    joins: impl Fn(&Face, &Face) -> bool + 'a,
) -> impl Iterator<Item = Patch> + 'a {
    let mut is_taken = vec![false; faces.len()];
    let mut pending = Vec::new();
    (0..faces.len()).filter_map(move |first| {
        if std::mem::replace(&mut is_taken[first], true) {
            return None;
        }
        let start = faces[first].corners[0];
        let mut sum = Patch { centre: Vec3::ZERO, normal: Vec3::ZERO, area_m2: 0.0, bounds: Bounds::EMPTY, drawn };
        pending.push(first);
        while let Some(index) = pending.pop() {
            let Face { corners, normal, area_m2, .. } = faces[index];
            sum.centre += corners.into_iter().map(|corner| corner - start).sum::<Vec3>() / 3.0 * area_m2;
            sum.normal += normal * area_m2;
            sum.area_m2 += area_m2;
            sum.bounds = sum.bounds.union(Bounds::around(corners));
            let beyond = neighbours[index].into_iter().flatten().map(|other| other as usize);
            pending.extend(beyond.filter(|&other| {
                joins(&faces[first], &faces[other]) && !std::mem::replace(&mut is_taken[other], true)
            }));
        }
        Some(Patch { centre: start + sum.centre / sum.area_m2, normal: sum.normal.normalize_or(Vec3::Y), ..sum })
    })
}
