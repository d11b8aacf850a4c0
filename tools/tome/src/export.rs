//! A tome's cells and portals as a GLB, to lay over the level in any viewer.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_geometry::Mesh;
use bakehouse_model::writer::{self, Glb, Indices, Node, Primitive, Transform};
use bakehouse_model::{AlphaMode, Material};
use bakehouse_tome_query::format::{Cell, NO_GATE, Portal, SmallBox, TILE_SIDE};
use bakehouse_tome_query::{Space, Tome};
use glam::{DVec3, Vec3, Vec4};
use serde_json::json;

/// What one node of the file shows. The nodes are written in this order.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Layer {
    Cells,
    CellsBehind,
    Gates,
    Portals,
    PortalsBetweenTiles,
}

impl Layer {
    fn of_cell(cell: &Cell) -> Self {
        if cell.gate != NO_GATE {
            Self::Gates
        } else if cell.flags & Cell::BEHIND != 0 {
            Self::CellsBehind
        } else {
            Self::Cells
        }
    }

    /// `None` for a portal that is not drawn. Each is stored in both directions, and is drawn from the lower cell or the
    /// lower tile. One that fills a tile's whole face would only clutter the picture.
    fn of_portal(portal: &Portal, from_cell: usize) -> Option<Self> {
        if portal.side == 0 {
            return (usize::from(portal.cell) > from_cell).then_some(Self::Portals);
        }
        let [min, max] = portal.bounds;
        let is_whole_face = (0..3).filter(|&axis| i32::from(max[axis] - min[axis]) == TILE_SIDE).count() == 2;
        let leads_to_higher_tile = portal.side.is_multiple_of(2);
        (leads_to_higher_tile && !is_whole_face).then_some(Self::PortalsBetweenTiles)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Cells => "cells",
            Self::CellsBehind => "cells behind",
            Self::Gates => "gates",
            Self::Portals => "portals",
            Self::PortalsBetweenTiles => "portals between tiles",
        }
    }

    /// Linear RGBA.
    fn colour(self) -> Vec4 {
        match self {
            Self::Cells => Vec4::new(0.2, 0.8, 0.3, 1.0),
            Self::CellsBehind => Vec4::new(0.5, 0.5, 0.5, 1.0),
            Self::Gates => Vec4::new(1.0, 0.25, 0.2, 1.0),
            Self::Portals => Vec4::new(1.0, 0.7, 0.1, 0.35),
            Self::PortalsBetweenTiles => Vec4::new(0.2, 0.5, 1.0, 0.08),
        }
    }
}

/// A box's corners. Bits 0, 1 and 2 of the index choose the higher plane along X, Y and Z.
type Corners = [Vec3; 8];

/// A node for each layer that has anything in it, in the level's coordinates.
pub fn export_glb(tome: &Tome) -> Result<Vec<u8>> {
    let origin = DVec3::from(tome.space().to_world([0.0; 3]));
    let mut glb = Glb::new("bake-tome");
    let mut children = Vec::new();
    for (layer, Mesh { positions, triangles }) in build_layers(tome, origin) {
        if positions.is_empty() {
            continue;
        }
        let material = glb.material(&Material {
            name: layer.name().to_owned(),
            base_colour: layer.colour(),
            emissive: layer.colour().truncate(),
            alpha_mode: AlphaMode::Blend,
            double_sided: true,
            ..Material::default()
        });
        let indices = match layer {
            Layer::Cells | Layer::CellsBehind | Layer::Gates => {
                Indices::Lines((0..positions.len() as u32).step_by(2).map(|start| [start, start + 1]).collect())
            }
            Layer::Portals | Layer::PortalsBetweenTiles => Indices::Triangles(triangles),
        };
        let primitive = Primitive { positions, indices, material: Some(material), ..Primitive::default() };
        let mesh = glb.mesh(writer::Mesh::new(layer.name(), primitive));
        children.push(glb.node(Node { mesh, ..Node::named(layer.name()) }));
    }
    let root = glb.node(Node { transform: Transform::at(origin), children, ..Node::named("tome") });
    glb.finish(vec![root], json!({"voxel_m": tome.space().voxel}))
}

/// Cells become pairs of line ends, and portals become triangles. Positions are measured from `origin`.
fn build_layers(tome: &Tome, origin: DVec3) -> BTreeMap<Layer, Mesh> {
    let mut layers = BTreeMap::<Layer, Mesh>::new();
    for (info, tile) in (0..tome.tile_count()).filter_map(|index| tome.tile_info(index).zip(tome.tile(index))) {
        let corners = |bounds: SmallBox| box_corners(bounds, info.corner, tome.space(), origin);
        for (index, cell) in tile.cells().iter().enumerate() {
            add_edges(&mut layers.entry(Layer::of_cell(cell)).or_default().positions, corners(cell.bounds));
            for portal in tile.portals(index) {
                if let Some(layer) = Layer::of_portal(portal, index) {
                    add_faces(layers.entry(layer).or_default(), corners(portal.bounds));
                }
            }
        }
    }
    layers
}

fn box_corners(bounds: SmallBox, tile_corner: [i32; 3], space: &Space, origin: DVec3) -> Corners {
    std::array::from_fn(|corner| {
        let in_grid = [0, 1, 2].map(|axis| f64::from(tile_corner[axis] + i32::from(bounds[corner >> axis & 1][axis])));
        (DVec3::from(space.to_world(in_grid)) - origin).as_vec3()
    })
}

fn add_edges(line_ends: &mut Vec<Vec3>, corners: Corners) {
    for corner in 0..corners.len() {
        for axis_bit in [1, 2, 4] {
            if corner & axis_bit == 0 {
                line_ends.extend([corners[corner], corners[corner | axis_bit]]);
            }
        }
    }
}

/// Adds the faces that have an area. A flat box has one.
fn add_faces(mesh: &mut Mesh, corners: Corners) {
    let is_flat_along = |axis_bit: usize| corners[axis_bit] == corners[0];
    for (normal, right, up) in [(1, 2, 4), (2, 4, 1), (4, 1, 2)] {
        if is_flat_along(right) || is_flat_along(up) {
            continue;
        }
        let face_count = if is_flat_along(normal) { 1 } else { 2 };
        for first in [0, normal].into_iter().take(face_count) {
            let positions = [0, right, right | up, up].map(|step| corners[first | step]).to_vec();
            mesh.append(&Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]] });
        }
    }
}
