//! Removes one vertex, if the borders and the heights stay within the allowed error.

use glam::DVec3;

use super::Reference;
use super::fill::{FillTriangle, Hole, HoleFiller};
use super::half_edge::{Face, HalfEdgeMesh};
use super::star::{MAX_RING_POINTS, RingPoint, Sector, Star};
use crate::adjacency::NONE;
use crate::ground::Ground;
use crate::settings::Tolerances;

/// The outline, tiles' edges and creases lose only points that are this near to collinear. It allows for the rounding
/// of a source's 32-bit floats.
const COLLINEAR_EPSILON_M: f64 = 2e-4;
/// The gap to another border must be at least this many times as far as a border moves, so that a narrow path keeps
/// its width.
const MIN_GAP_RATIO: f64 = 2.0;

/// One thread's state for removing vertices.
pub struct VertexRemover<'a> {
    ground: &'a Ground,
    star: Star,
    filler: HoleFiller<'a>,
    /// The triangles that replace the star's faces, sector by sector.
    new_triangles: Vec<FillTriangle>,
}

impl<'a> VertexRemover<'a> {
    pub fn new(reference: Reference<'a>, tolerances: Tolerances) -> Self {
        let filler = HoleFiller::new(reference, tolerances.border_m.min(tolerances.height_m));
        Self { ground: reference.ground, star: Star::default(), filler, new_triangles: Vec::new() }
    }

    /// The neighbours of the vertex that was just removed.
    pub fn last_neighbours(&self) -> impl Iterator<Item = u32> {
        self.star.ring.iter().map(|neighbour| neighbour.point)
    }

    /// Returns whether the vertex was removed. If not, the mesh is unchanged.
    pub fn try_remove(&mut self, mesh: &mut HalfEdgeMesh, vertex: u32, max_errors: Tolerances) -> bool {
        if !mesh.is_removable(vertex) || !self.star.gather(mesh, vertex) {
            return false;
        }
        let chord = self.star.chord();
        if let Some(chord) = chord
            && !(self.keeps_topology(mesh) && self.keeps_border(mesh, vertex, chord, max_errors.border_m))
        {
            return false;
        }

        self.new_triangles.clear();
        let centre = mesh.points[vertex as usize];
        for sector in &self.star.sectors {
            if !self.filler.fill(
                &Hole { star: &self.star, sector, centre, max_error_m: max_errors.height_m },
                &mut self.new_triangles,
            ) {
                return false;
            }
        }

        if let Some(chord) = chord {
            record_border_point(mesh, vertex, chord);
        }
        mesh.outgoing[vertex as usize] = NONE;
        self.replace_faces(mesh);
        true
    }

    /// Whether the star's two sectors have different facings.
    fn is_crease(&self) -> bool {
        matches!(&self.star.sectors[..], [one, other] if one.tag.facing != other.tag.facing)
    }

    /// Whether no region would vanish, and no thin shell would collapse.
    fn keeps_topology(&self, mesh: &HalfEdgeMesh) -> bool {
        let star = &self.star;
        // A sector of one face is removed with the vertex, so its tag must go on beyond its outer edge.
        let survives = |sector: &Sector| match star.sector_ring(sector) {
            [RingPoint { outer_twin, .. }, _] => *outer_twin != NONE && mesh.face(*outer_twin).tag == sector.tag,
            _ => true,
        };
        // The top and the underside of a thin shell must share no point but the chord's ends.
        let sectors_touch = || {
            let one = star.sector_ring(&star.sectors[0]);
            let other = star.sector_ring(&star.sectors[1]);
            one[1..one.len() - 1].iter().any(|inner| other.iter().any(|other| other.point == inner.point))
        };
        star.sectors.iter().all(survives) && !(self.is_crease() && sectors_touch())
    }

    /// Whether the chord passes near enough to the vertex, and to every point that its two edges have replaced.
    fn keeps_border(&self, mesh: &HalfEdgeMesh, vertex: u32, [from, to]: [RingPoint; 2], max_error_m: f64) -> bool {
        let sectors = &self.star.sectors;
        let centre = mesh.points[vertex as usize];
        let facing = sectors[0].tag.facing;
        let chord = to.position - from.position;
        let inverse_length_squared = chord.truncate().length_squared().recip();
        let fraction_along =
            |position: DVec3| (position - from.position).truncate().dot(chord.truncate()) * inverse_length_squared;

        let removed_toward = |end: RingPoint| mesh.removed_border_points.get(&mesh.global_edge_key(vertex, end.point));
        let removed = [from, to].into_iter().filter_map(removed_toward).flatten();
        let positions = std::iter::once(DVec3::ZERO).chain(removed.map(|&point| facing.to_local(point - centre)));
        let mut offsets =
            positions.map(|position| position - from.position - chord * fraction_along(position).clamp(0.0, 1.0));

        if self.is_crease() {
            return offsets.all(|offset| offset.length() <= COLLINEAR_EPSILON_M);
        }
        let is_outline_or_tile_edge = sectors.len() == 1 || sectors[0].tag.tile != sectors[1].tag.tile;
        if is_outline_or_tile_edge {
            return offsets.all(|offset| offset.truncate().length() <= COLLINEAR_EPSILON_M);
        }

        // A border moves along the ground, which on a slope is farther than in plan.
        let normal = facing.to_local(self.ground.normal(mesh.ground_triangle(self.star.spokes[0])));
        let gradient = normal.truncate() / normal.z;
        let mut max_offset_squared = 0.0f64;
        let is_near = offsets.all(|offset| {
            let plan_squared = offset.truncate().length_squared();
            let rise = offset.truncate().dot(gradient);
            max_offset_squared = max_offset_squared.max(plan_squared);
            plan_squared + rise * rise <= max_error_m * max_error_m
        });

        let is_close_border = |other: &RingPoint| {
            let double_area = chord.truncate().perp_dot((other.position - from.position).truncate());
            let gap_squared = double_area * double_area * inverse_length_squared;
            mesh.is_on_border[other.point as usize]
                && ![from.point, to.point].contains(&other.point)
                && (0.0..=1.0).contains(&fraction_along(other.position))
                && gap_squared < MIN_GAP_RATIO * MIN_GAP_RATIO * max_offset_squared
        };
        is_near && !self.star.ring.iter().any(is_close_border)
    }

    /// Writes the new triangles into the slots of the star's faces, and links them to their neighbours.
    fn replace_faces(&self, mesh: &mut HalfEdgeMesh) {
        let star = &self.star;
        for &spoke in &star.spokes {
            mesh.faces[spoke as usize / 3].corners = [NONE; 3];
        }

        let mut triangles_and_slots = self.new_triangles.iter().zip(&star.spokes);
        // For each sector, the half-edge from its last ring point to its first.
        let mut closing_edges = [NONE; 2];
        for (sector, closing_edge) in star.sectors.iter().zip(&mut closing_edges) {
            // For each ring point: the half-edge that ends there, on the outside of what is still to be filled.
            let mut outer_twins = [NONE; MAX_RING_POINTS];
            for index in sector.ring.clone() {
                outer_twins[index] = star.ring[index].outer_twin;
            }
            for (triangle, spoke) in triangles_and_slots.by_ref().take(sector.ring.len() - 2) {
                let first_edge = spoke - spoke % 3;
                self.write_face(mesh, first_edge, triangle, sector);
                let [first, apex, _] = triangle.corners;
                mesh.link_twins(first_edge, outer_twins[first]);
                mesh.link_twins(first_edge + 1, outer_twins[apex]);
                outer_twins[first] = first_edge + 2;
            }
            *closing_edge = outer_twins[sector.ring.start];
        }

        // Without a chord, the one sector closes against the face outside the ring's last edge.
        if star.chord().is_none()
            && let Some(last) = star.ring.last()
        {
            closing_edges[1] = last.outer_twin;
        }
        mesh.link_twins(closing_edges[0], closing_edges[1]);
    }

    /// Stores a triangle in the face that starts at `first_edge`, and makes its corners refer to that face.
    #[inline]
    fn write_face(&self, mesh: &mut HalfEdgeMesh, first_edge: u32, triangle: &FillTriangle, sector: &Sector) {
        let corners = triangle.corners.map(|index| self.star.ring[index]);
        mesh.faces[first_edge as usize / 3] = Face {
            corners: corners.map(|corner| corner.point),
            ground_triangles: corners.map(|corner| corner.ground_triangle),
            tag: sector.tag,
            error_m: triangle.error_m as f32,
        };
        for (half_edge, corner) in (first_edge..).zip(corners) {
            if mesh.is_removable(corner.point) {
                mesh.outgoing[corner.point as usize] = half_edge;
            }
        }
    }
}

/// Gives the chord the vertex, and all the points that the vertex's two border edges had replaced.
fn record_border_point(mesh: &mut HalfEdgeMesh, vertex: u32, [from, to]: [RingPoint; 2]) {
    let [mut longer, mut shorter] = [to, from]
        .map(|end| mesh.removed_border_points.remove(&mesh.global_edge_key(vertex, end.point)).unwrap_or_default());
    // Appending to the longer list keeps a long straight border from taking quadratic time.
    if longer.len() < shorter.len() {
        std::mem::swap(&mut longer, &mut shorter);
    }
    longer.extend(shorter);
    longer.push(mesh.points[vertex as usize]);
    mesh.removed_border_points.insert(mesh.global_edge_key(from.point, to.point), longer);
}
