//! The solid that stands for a prop: its convex hull, and the probes in it at which the water is sampled.

use anyhow::{Context, Result};
use bakehouse_geometry::{Bounds, Mesh};
use glam::{Quat, Vec3};
use rapier3d::parry::shape::{ConvexPolyhedron, Shape, SharedShape};

use super::convex_hull::build_convex_hull;

/// Along each side of the hull's box. More give smoother buoyancy, and each is sampled in every step.
const PROBES_PER_SIDE: usize = 6;
/// A thinner prop is taken to be a card, which has no volume to float with.
const MIN_THICKNESS_M: f32 = 1e-3;
/// The box along the principal axes is used only if its volume is below this fraction of the box along the node's
/// axes, since a cube's principal axes point anywhere.
const PRINCIPAL_BOX_RATIO: f32 = 0.9;

/// A convex solid, measured from its centre of mass along the world's axes at rest.
pub struct Hull {
    /// Its centre of mass in world space, at rest.
    pub centre: Vec3,
    pub shape: SharedShape,
    /// In cubic metres.
    pub volume: f32,
    /// From the centre to the farthest vertex, in metres.
    pub radius: f32,
    /// The rotation of its oriented bounding box.
    pub box_axes: Quat,
    /// That box's sides, in metres.
    pub box_size: Vec3,
    /// Points inside it, each of which stands for an equal part of the volume.
    pub probes: Vec<Vec3>,
}

impl Hull {
    /// `node_axes` are those that the prop was modelled along, which usually fit it best.
    pub fn around(points: &[Vec3], node_axes: Quat) -> Result<Self> {
        Self::build(points, node_axes).context(
            "it is flat, so it has no volume to float with; make it thicker, or a child of the prop that it is on",
        )
    }

    /// `None` if the points are flat.
    fn build(points: &[Vec3], node_axes: Quat) -> Option<Self> {
        let middle = Bounds::around(points.iter().copied()).centre();
        let points: Vec<Vec3> = points.iter().map(|point| point - middle).collect();
        let Mesh { positions, triangles } = build_convex_hull(&points)?;

        // At a density of one, the mass is the volume.
        let mass = ConvexPolyhedron::from_convex_mesh(positions.clone(), &triangles)?.mass_properties(1.0);
        let vertices: Vec<Vec3> = positions.iter().map(|position| position - mass.local_com).collect();
        let (box_axes, bounds) = fit_box(&vertices, node_axes, mass.principal_inertia_local_frame);
        let shape = ConvexPolyhedron::from_convex_mesh(vertices, &triangles)?;

        let is_solid = mass.mass() > 0.0 && bounds.size().min_element() >= MIN_THICKNESS_M;
        is_solid.then(|| Self {
            centre: middle + mass.local_com,
            volume: mass.mass(),
            radius: shape.points().iter().map(|vertex| vertex.length()).fold(0.0, f32::max),
            box_axes,
            box_size: bounds.size(),
            probes: place_probes(&shape, box_axes, bounds),
            shape: SharedShape::new(shape),
        })
    }

    /// The sides of the box that one probe stands for, along [`Self::box_axes`].
    pub fn probe_size(&self) -> Vec3 {
        self.box_size / PROBES_PER_SIDE as f32
    }
}

/// The axes that give the tighter box, and the vertices' bounds along them.
fn fit_box(vertices: &[Vec3], node_axes: Quat, principal_axes: Quat) -> (Quat, Bounds) {
    let bounds_along = |axes: Quat| Bounds::around(vertices.iter().map(|&vertex| axes.inverse() * vertex));
    let node_bounds = bounds_along(node_axes);
    let principal_bounds = bounds_along(principal_axes);
    if principal_bounds.size().element_product() < PRINCIPAL_BOX_RATIO * node_bounds.size().element_product() {
        (principal_axes, principal_bounds)
    } else {
        (node_axes, node_bounds)
    }
}

/// The points of a regular lattice over the box that lie inside the hull.
fn place_probes(shape: &ConvexPolyhedron, axes: Quat, bounds: Bounds) -> Vec<Vec3> {
    let side = PROBES_PER_SIDE;
    let lattice = (0..side.pow(3)).map(|index| {
        let cell = Vec3::from([index % side, index / side % side, index / side / side].map(|step| step as f32));
        axes * (bounds.min + bounds.size() * (cell + 0.5) / side as f32)
    });
    let is_inside = |point: &Vec3| {
        shape.faces().iter().all(|face| {
            let vertex = shape.points()[shape.vertices_adj_to_face()[face.first_vertex_or_edge as usize] as usize];
            face.normal.dot(point - vertex) <= 0.0
        })
    };
    let probes: Vec<Vec3> = lattice.filter(is_inside).collect();
    if probes.is_empty() {
        return vec![Vec3::ZERO];
    }

    // Probes whose mean was off the centre of mass would spin a prop that lies deep in still water.
    let mean = probes.iter().sum::<Vec3>() / probes.len() as f32;
    probes.iter().map(|probe| probe - mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hull_of_many_points_in_few_planes_has_the_right_volume_at_any_rotation() {
        let size = Vec3::new(0.5, 0.2, 1.0);
        let lattice_point =
            |index: i32| Vec3::from([index % 6, index / 6 % 6, index / 36].map(|step| step as f32 / 5.0));
        for trial in 0..300 {
            let rotation =
                Quat::from_rotation_y(trial as f32 * 0.37) * Quat::from_rotation_x((trial % 3 * trial) as f32);
            let points: Vec<Vec3> = (0..216).map(|index| rotation * (lattice_point(index) * size) + 7.0).collect();
            let hull = Hull::around(&points, rotation).unwrap();
            assert!((hull.volume - 0.1).abs() < 1e-4, "{rotation}: {}", hull.volume);
            assert_eq!(hull.probes.len(), 216, "{rotation}");
        }
    }

    #[test]
    fn the_hull_of_a_dense_ball_is_nearly_as_large_with_few_vertices() {
        let spiral_point = |index: u16| {
            let height = f32::from(index) / 5000.0 - 1.0;
            let angle = f32::from(index) * 2.4;
            (Vec3::new(libm::cosf(angle), 0.0, libm::sinf(angle)) * (1.0 - height * height).sqrt()).with_y(height)
        };
        let hull = Hull::around(&(0..10_000).map(spiral_point).collect::<Vec<_>>(), Quat::IDENTITY).unwrap();
        assert!((4.05..4.19).contains(&hull.volume), "{}", hull.volume);
        assert!(hull.shape.as_convex_polyhedron().unwrap().points().len() <= 256);
    }
}
