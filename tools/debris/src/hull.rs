//! The solid that stands for a prop: its convex hull, and points through it at which the water is felt.

use anyhow::{Result, bail};
use bakehouse_geometry::{Bounds, Mesh};
use glam::{Quat, Vec3};
use rapier3d::parry::shape::{ConvexPolyhedron, Shape, SharedShape};

use crate::wrap::wrap;

/// Along each side of the hull's box.
const PROBES_A_SIDE: usize = 6;
/// In metres.
const THINNEST: f32 = 1e-3;

/// A convex solid, measured from its centre of mass along the world's axes at rest.
pub struct Hull {
    /// In world space, at rest.
    pub centre: Vec3,
    pub shape: SharedShape,
    /// In cubic metres.
    pub volume: f32,
    /// From the centre to the farthest corner, in metres.
    pub radius: f32,
    /// The turn of the box that fits it.
    pub axes: Quat,
    /// That box's sides, in metres.
    pub size: Vec3,
    /// Each stands for an equal share of the volume.
    pub probes: Vec<Vec3>,
}

impl Hull {
    /// `node_axes` are those that the prop was modelled along, which usually fit it best.
    pub fn around(points: &[Vec3], node_axes: Quat) -> Result<Self> {
        let middle = Bounds::around(points.iter().copied()).centre();
        let points: Vec<Vec3> = points.iter().map(|point| point - middle).collect();
        let solid = wrap(&points).and_then(|Mesh { positions: corners, triangles: faces }| {
            let mass = ConvexPolyhedron::from_convex_mesh(corners.clone(), &faces)?.mass_properties(1.0);
            let corners: Vec<Vec3> = corners.iter().map(|corner| corner - mass.local_com).collect();
            let boxes = [node_axes, mass.principal_inertia_local_frame]
                .map(|axes| (axes, Bounds::around(corners.iter().map(|&corner| axes.inverse() * corner))));
            // The node's axes win a near tie, since a cube's principal axes point anywhere.
            let volumes = boxes.map(|(_, bounds)| bounds.size().element_product());
            let (axes, bounds) = boxes[usize::from(volumes[1] < 0.9 * volumes[0])];
            let shape = ConvexPolyhedron::from_convex_mesh(corners, &faces)?;
            (mass.mass() > 0.0 && bounds.size().min_element() >= THINNEST).then_some((shape, mass, axes, bounds))
        });
        let Some((shape, mass, axes, bounds)) = solid else {
            bail!(
                "it is flat, so it has no volume to float with; make it thicker, or a child of the prop that it is on"
            );
        };
        Ok(Self {
            centre: middle + mass.local_com,
            volume: mass.mass(),
            radius: shape.points().iter().map(|corner| corner.length()).fold(0.0, f32::max),
            axes,
            size: bounds.size(),
            probes: probes(&shape, axes, bounds),
            shape: SharedShape::new(shape),
        })
    }

    /// The sides of the box that one probe stands for, along [`Self::axes`].
    pub fn probe_size(&self) -> Vec3 {
        self.size / PROBES_A_SIDE as f32
    }
}

fn probes(shape: &ConvexPolyhedron, axes: Quat, bounds: Bounds) -> Vec<Vec3> {
    let side = PROBES_A_SIDE;
    let lattice = (0..side.pow(3)).map(|index| {
        let steps = Vec3::from([index % side, index / side % side, index / side / side].map(|step| step as f32));
        axes * (bounds.min + bounds.size() * (steps + 0.5) / side as f32)
    });
    let is_inside = |point: &Vec3| {
        shape.faces().iter().all(|face| {
            let corner = shape.points()[shape.vertices_adj_to_face()[face.first_vertex_or_edge as usize] as usize];
            face.normal.dot(point - corner) <= 0.0
        })
    };
    let inside: Vec<Vec3> = lattice.filter(is_inside).collect();
    if inside.is_empty() {
        return vec![Vec3::ZERO];
    }
    // Probes that were off the centre of mass would turn a prop that lies deep in still water.
    let mean = inside.iter().sum::<Vec3>() / inside.len() as f32;
    inside.iter().map(|probe| probe - mean).collect()
}
