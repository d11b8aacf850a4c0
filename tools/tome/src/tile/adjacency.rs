//! Finds the voxel faces that regions share, and covers them with portals.

use std::collections::BTreeMap;
use std::ops::Range;

use bakehouse_tome_query::format::TILE_SIDE;
use glam::IVec3;

use super::regions::{Labels, Regions, SOLID};
use super::voxel_box::{VoxelBox, face_axes};

/// Two portals become one if that is at most this factor larger on screen than both. More gives fewer, looser portals.
const MAX_UNION_GROWTH: f32 = 1.05;

/// The voxel faces between two regions.
#[derive(Clone, Debug, Default)]
pub struct SharedFaces {
    /// How many look along each axis.
    pub areas: IVec3,
    /// Boxes that together hold all of them.
    pub portals: Vec<VoxelBox>,
}

/// The shared faces of each pair of neighbours, by their labels.
pub type Adjacency = BTreeMap<(u16, u16), SharedFaces>;

/// The labels on the two sides of one line of faces.
pub type LinePair = [Vec<u16>; 2];

impl SharedFaces {
    pub fn add_all(&mut self, other: &Self) {
        self.areas += other.areas;
        for &portal in &other.portals {
            self.add_portal(portal);
        }
    }

    fn add_portal(&mut self, mut portal: VoxelBox) {
        // Queries grow portals by a voxel, which covers narrow gaps between them anyway.
        let screen_area = |bounds: VoxelBox| bounds.grown(1).cross_sections().element_sum() as f32;
        let should_join =
            |a: VoxelBox, b: VoxelBox| screen_area(a.union(b)) <= (screen_area(a) + screen_area(b)) * MAX_UNION_GROWTH;
        while let Some(other) = self.portals.iter().rposition(|&other| should_join(portal, other)) {
            portal = portal.union(self.portals.swap_remove(other));
        }
        self.portals.push(portal);
    }
}

/// The shared faces within a tile. Empty regions meet only on the faces of leaves, but a gate's may be anywhere in its box.
pub fn find_adjacency(regions: &Regions, labels: &Labels) -> Adjacency {
    let mut adjacency = Adjacency::new();
    let are_both_empty = |a: u16, b: u16| usize::from(a.max(b)) < regions.of_gates.start;
    for &(leaf, _) in &regions.of_leaves {
        for axis in (0..3).filter(|&axis| leaf.max[axis] < TILE_SIDE) {
            scan_plane(leaf.flattened(axis, leaf.max[axis]), axis, labels, &mut adjacency, are_both_empty);
        }
    }

    for label in regions.of_gates.clone() {
        let bounds = regions.all[label].bounds;
        // The faces between two gates are found once, with the later gate.
        let is_face_of_gate = |a: u16, b: u16| a != b && usize::from(a.max(b)) == label;
        for axis in 0..3 {
            for plane in bounds.min[axis].max(1)..=bounds.max[axis].min(TILE_SIDE - 1) {
                scan_plane(bounds.flattened(axis, plane), axis, labels, &mut adjacency, is_face_of_gate);
            }
        }
    }
    adjacency
}

/// Adds the faces of a flat box inside the tile that lie between regions which `is_wanted` accepts.
fn scan_plane(
    face: VoxelBox,
    axis: usize,
    labels: &Labels,
    adjacency: &mut Adjacency,
    is_wanted: impl Fn(u16, u16) -> bool,
) {
    let plane = face.min[axis] as usize;
    let read_line = |line: usize, [below, above]: &mut LinePair| {
        labels.read_line(face, axis, plane - 1, line, below);
        labels.read_line(face, axis, plane, line, above);
    };
    scan_face(face, axis, adjacency, &read_line, &|a, b| is_wanted(a, b).then_some((a.min(b), a.max(b))));
}

/// Adds the faces of the flat box `face`, which looks along `axis`. `read_line` appends the labels on either side of one
/// line of it, and `key_of` gives the key under which a pair of labels is listed, if it is wanted.
pub fn scan_face(
    face: VoxelBox,
    axis: usize,
    adjacency: &mut Adjacency,
    read_line: &dyn Fn(usize, &mut LinePair),
    key_of: &dyn Fn(u16, u16) -> Option<(u16, u16)>,
) {
    let (inner, outer) = face_axes(axis);
    let mut add_runs = |[near, far]: &LinePair, lines: Range<i32>| {
        let ends_a_run = |&end: &usize| end == near.len() || (near[end], far[end]) != (near[end - 1], far[end - 1]);
        let mut start = 0;
        for end in (1..=near.len()).filter(ends_a_run) {
            if let Some(key) = key_of(near[start], far[start]).filter(|&(a, b)| a != SOLID && b != SOLID) {
                let mut rectangle = face;
                rectangle.min[inner] = face.min[inner] + start as i32;
                rectangle.max[inner] = face.min[inner] + end as i32;
                rectangle.min[outer] = lines.start;
                rectangle.max[outer] = lines.end;

                let faces = adjacency.entry(key).or_default();
                faces.areas[axis] += rectangle.cross_sections()[axis];
                faces.add_portal(rectangle);
            }
            start = end;
        }
    };

    // Most lines repeat the one before, and only make its runs taller.
    let mut current = LinePair::default();
    let mut repeated = LinePair::default();
    let mut repeated_since = face.min[outer];
    for line in face.min[outer]..face.max[outer] {
        current[0].clear();
        current[1].clear();
        read_line(line as usize, &mut current);
        if current != repeated {
            add_runs(&repeated, repeated_since..line);
            std::mem::swap(&mut current, &mut repeated);
            repeated_since = line;
        }
    }
    add_runs(&repeated, repeated_since..face.max[outer]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_doors_in_a_wall_are_two_portals() {
        let wall = VoxelBox { min: IVec3::new(0, 0, 9), max: IVec3::new(100, 30, 9) };
        let read_line = |y: usize, [near, far]: &mut LinePair| {
            near.resize(100, 0);
            far.extend((0..100).map(|x| if x % 80 < 10 && y < 20 { 1 } else { SOLID }));
        };
        let mut adjacency = Adjacency::new();
        scan_face(wall, 2, &mut adjacency, &read_line, &|a, b| Some((a, b)));

        let doors = [0, 80].map(|x| VoxelBox { min: IVec3::new(x, 0, 9), max: IVec3::new(x + 10, 20, 9) });
        assert_eq!(adjacency.len(), 1);
        assert_eq!(adjacency[&(0, 1)].areas, IVec3::Z * 400);
        assert_eq!(adjacency[&(0, 1)].portals, doors);
    }
}
