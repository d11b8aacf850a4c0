//! A tome's cells and portals as a GLB, to lay over the level in any viewer.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_geometry::Mesh;
use bakehouse_model::writer::{self, Glb, Indices, Node, Primitive, Transform};
use bakehouse_model::{AlphaMode, Material};
use bakehouse_tome_query::format::{Cell, NO_GATE, Portal, STEPS_PER_VOXEL, SmallBox, TILE_SIDE};
use bakehouse_tome_query::{LoadedCell, Space, Tile, TilePlace, Tome};
use glam::{DVec3, Vec3, Vec4};
use serde_json::json;

/// A box that is no thicker than this many steps is drawn flat.
const MAX_FLAT_STEPS: u16 = 16;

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
    fn of_cell(cell: &LoadedCell) -> Self {
        if cell.gate != NO_GATE {
            Self::Gates
        } else if cell.flags & Cell::BEHIND != 0 {
            Self::CellsBehind
        } else {
            Self::Cells
        }
    }

    /// `None` for a portal that is not drawn. One that leads both ways is drawn from the lower cell or the lower tile. One
    /// that fills a tile's whole face would only clutter the picture.
    fn of_portal(portal: &Portal, tile: &Tile, from_cell: usize) -> Option<Self> {
        if portal.side == 0 {
            let is_way_back = |other: Portal| {
                other.side == 0 && usize::from(other.cell) == from_cell && other.bounds == portal.bounds
            };
            let is_drawn = usize::from(portal.cell) > from_cell || !tile.portals(portal.cell.into()).any(is_way_back);
            return is_drawn.then_some(Self::Portals);
        }
        let [min, max] = portal.bounds;
        let spans_tile =
            |&axis: &usize| f32::from(max[axis]) - f32::from(min[axis]) >= TILE_SIDE as f32 * STEPS_PER_VOXEL;
        let is_whole_face = (0..3).filter(spans_tile).count() == 2;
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
    for (place, tile) in finest_tiles(tome) {
        let corners = |bounds| box_corners(bounds, place, tome.space()).map(|corner| (corner - origin).as_vec3());
        for (index, cell) in tile.cells().iter().enumerate() {
            add_edges(&mut layers.entry(Layer::of_cell(cell)).or_default().positions, corners(cell.bounds));
            for portal in tile.portals(index) {
                if let Some(layer) = Layer::of_portal(&portal, tile, index) {
                    add_faces(layers.entry(layer).or_default(), corners(flattened(portal.bounds)));
                }
            }
        }
    }
    layers
}

/// The tiles of level 0.
pub fn finest_tiles(tome: &Tome) -> impl Iterator<Item = (TilePlace, &Tile)> {
    let tiles = (0..tome.tile_count()).filter_map(|index| Some((tome.tile_info(index)?.place, tome.tile(index)?)));
    tiles.filter(|(place, _)| place.level == 0)
}

/// In the world, and in the order of [`Corners`].
pub fn box_corners(bounds: SmallBox, place: TilePlace, space: &Space) -> [DVec3; 8] {
    std::array::from_fn(|corner| {
        let steps = DVec3::from([0, 1, 2].map(|axis| f64::from(bounds[corner >> axis & 1][axis])));
        space.to_world((place.corner().as_dvec3() + steps * f64::from(place.step())).into()).into()
    })
}

/// A flat portal's box has a margin on both sides, which would double its faces.
fn flattened([mut min, mut max]: SmallBox) -> SmallBox {
    let thickness = |axis: usize| max[axis].abs_diff(min[axis]);
    if let Some(axis) = (0..3).min_by_key(|&axis| thickness(axis)).filter(|&axis| thickness(axis) <= MAX_FLAT_STEPS) {
        min[axis] = min[axis].midpoint(max[axis]);
        max[axis] = min[axis];
    }
    [min, max]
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
