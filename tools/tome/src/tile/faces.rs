//! Finds the faces between the leaves of a BSP tree, and which way sight lines may pass each.

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::Plane;
use glam::{DVec3, Vec3};

use super::TILE;
use super::bsp::{Bsp, Node};
use super::cover::{Cover, OPEN, Passages};
use super::occluders::{Occluder, Passage};
use crate::graph::Cell;
use crate::polygon::Polygon;

/// A face is cut this many voxels outside its node, so that rounding does not lose one that lies in a side of that.
const ROUNDING: f64 = 1e-10;
/// Seams stay open in a face that more occluders touch than this, as at the hub of a fan.
const MAX_SEAM_OCCLUDERS: usize = 1024;

/// The leaves of a tile, and how they meet.
pub struct Faces {
    pub leaves: Vec<Cell>,
    /// The faces that some sight line may pass.
    pub inner: Vec<InnerFace>,
    /// For each leaf, its area on the tile's sides.
    pub side_areas: Vec<f32>,
}

pub struct InnerFace {
    /// Below and above it.
    pub leaves: [u32; 2],
    pub passages: Passages,
    pub bounds: Bounds,
    pub normal: Vec3,
    pub area: f32,
}

pub fn find_faces(bsp: &Bsp, occluders: &[Occluder], tolerance: f64) -> Faces {
    let mut faces = Faces {
        leaves: vec![Cell::EMPTY; bsp.blocks.len()],
        inner: Vec::new(),
        side_areas: vec![0.0; bsp.blocks.len()],
    };
    for plane in Plane::around(TILE) {
        bsp.distribute(0, &Polygon::across(plane, TILE), &mut |leaf, part| {
            add_boundary(&mut faces.leaves[leaf as usize], plane.flipped(), part.area(), part.bounds(), OPEN);
            faces.side_areas[leaf as usize] += part.area() as f32;
        });
    }
    let mut finder = FaceFinder { bsp, occluders, tolerance, slanted_planes: Vec::new(), faces };
    finder.visit_subtree(0, TILE, &Vec::from_iter(0..occluders.len() as u32));
    finder.faces
}

struct FaceFinder<'a> {
    bsp: &'a Bsp,
    occluders: &'a [Occluder],
    tolerance: f64,
    /// The planes above the current node that its box does not stand for. It lies above each.
    slanted_planes: Vec<Plane>,
    faces: Faces,
}

impl FaceFinder<'_> {
    /// `nearby` has every occluder that comes within the tolerance of the node.
    fn visit_subtree(&mut self, node: usize, extent: [DVec3; 2], nearby: &[u32]) {
        let Node::Split { plane, upper, ref coplanar } = self.bsp.nodes[node] else { return };
        let children = [node + 1, upper as usize];
        let [below, above, touching] = self.sort_by_side(nearby, plane, extent);
        let sides = Plane::around(extent).into_iter().chain(self.slanted_planes.iter().copied());
        let is_slanted = plane.normal.abs().max_element() < 1.0 || plane.normal.abs().element_sum() > 1.0;
        let across = Polygon::across(plane, extent);
        if let Some(face) = across.above_all(sides.map(|side| side.lowered(ROUNDING))) {
            let coplanar = &self.bsp.coplanar[coplanar.start as usize..coplanar.end as usize];
            self.add_face(face, plane, children, coplanar, &touching);
        }

        for (child, side, nearby) in [(children[0], plane.flipped(), below), (children[1], plane, above)] {
            let depth = self.slanted_planes.len();
            self.slanted_planes.extend(is_slanted.then_some(side));
            self.visit_subtree(child, side.trim(extent), &nearby);
            self.slanted_planes.truncate(depth);
        }
    }

    /// The occluders in a box that reach below a plane, those that reach above it, and those that do both.
    fn sort_by_side(&self, nearby: &[u32], plane: Plane, [min, max]: [DVec3; 2]) -> [Vec<u32>; 3] {
        let bounds = Bounds { min: min.as_vec3(), max: max.as_vec3() };
        let mut sides = [(); 3].map(|()| Vec::with_capacity(nearby.len()));
        for &index in nearby {
            let occluder = &self.occluders[index as usize];
            if !occluder.bounds.overlaps(bounds) {
                continue;
            }
            let (lowest, highest) = plane.heights_of(&occluder.corners);
            let is_below = lowest <= self.tolerance;
            let is_above = highest >= -self.tolerance;
            for (side, belongs) in sides.iter_mut().zip([is_below, is_above, is_below && is_above]) {
                if belongs {
                    side.push(index);
                }
            }
        }
        sides
    }

    fn add_face(
        &mut self,
        face: Polygon,
        plane: Plane,
        [lower, upper]: [usize; 2],
        coplanar: &[u32],
        touching: &[u32],
    ) {
        let Self { bsp, occluders, .. } = *self;
        let cover = Cover { occluders, normal: plane.normal };
        cover.split_face(face, coplanar, &mut |part, passages| {
            bsp.distribute(lower, part, &mut |below, part| {
                bsp.distribute(upper, part, &mut |above, part| {
                    let mut add =
                        |part: &Polygon, passages| self.faces.add_inner([below, above], plane, part, passages);
                    // Moving occluders into planes opens seams along them, which other planes cut as slivers.
                    if passages == OPEN && touching.len() <= MAX_SEAM_OCCLUDERS && cover.covers(part.centre(), touching)
                    {
                        cover.split_face(part.clone(), touching, &mut add);
                    } else {
                        add(part, passages);
                    }
                });
            });
        });
    }
}

impl Faces {
    fn add_inner(&mut self, leaves: [u32; 2], plane: Plane, face: &Polygon, passages @ [upward, downward]: Passages) {
        let area = face.area();
        let bounds = face.bounds();
        add_boundary(&mut self.leaves[leaves[0] as usize], plane, area, bounds, passages);
        add_boundary(&mut self.leaves[leaves[1] as usize], plane.flipped(), area, bounds, [downward, upward]);
        if passages != [Passage::Blocked; 2] {
            self.inner.push(InnerFace { leaves, passages, bounds, normal: plane.normal.as_vec3(), area: area as f32 });
        }
    }
}

/// Adds a face to a leaf that lies below its plane. The volume follows by the divergence theorem.
fn add_boundary(leaf: &mut Cell, plane: Plane, area: f64, bounds: Bounds, passages: Passages) {
    let areas = (plane.normal.abs() * area).as_vec3();
    leaf.bounds = leaf.bounds.union(bounds);
    leaf.volume += (area * plane.offset / 3.0) as f32;
    leaf.boundary_areas += areas;
    match passages {
        OPEN => {}
        [Passage::Open, _] => leaf.back_areas += areas,
        _ => leaf.front_areas += areas,
    }
}
