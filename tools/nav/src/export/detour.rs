//! The tile set that Recast's demo saves: `MSET` version 1, with tiles of Detour's version 7 and 32-bit references.

use anyhow::{Result, ensure};
use bakehouse_files::text;
use bakehouse_nav_query::box_tree;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use foldhash::HashMap;
use glam::{IVec2, Vec3};
use rayon::prelude::*;

use crate::agent_mesh::AgentMesh;
use crate::label::Label;
use crate::lattice::DIRECTIONS;
use crate::layout::Tile;
use crate::level::Level;
use crate::links::Link;
use crate::surface::{MergeLimits, Polygon};

const SET_MAGIC: u32 = u32::from_be_bytes(*b"MSET");
const SET_VERSION: u32 = 1;
const TILE_MAGIC: u32 = u32::from_be_bytes(*b"DNAV");
const TILE_VERSION: u32 = 7;
const MAX_CORNERS: usize = 6;
const MAX_AREAS: u16 = 64;
/// A reference has this many bits for its tile and polygon together.
const REFERENCE_BITS: u32 = 22;
/// In place of a neighbour: the edge is on the tile's border, on the side in the low bits.
const PORTAL: u16 = 0x8000;
/// The side of a link's end that lies in the tile of its start.
const INSIDE: u8 = 0xff;
/// Of the tile that lies at each offset along Z and X, from -1 to 1.
const SIDES: [[u8; 3]; 3] = [[5, 6, 7], [4, INSIDE, 0], [3, 2, 1]];
const OFF_MESH_TYPE: u8 = 1 << 6;
/// Detour fills these in as it loads a tile.
const BYTES_PER_LINK: usize = 12;
/// The demo's flags.
const WALK: u16 = 0x01;
const DOOR: u16 = 0x04;
const JUMP: u16 = 0x08;
/// Boxes have 16 bits, and queries add a little.
const MAX_BOX_STEPS: f32 = 65_000.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: u32,
    version: u32,
    place: [i32; 2],
    layer: u32,
    user_id: u32,
    polygons: u32,
    vertices: u32,
    max_links: u32,
    details: u32,
    detail_vertices: u32,
    detail_triangles: u32,
    box_nodes: u32,
    connections: u32,
    first_connection: u32,
    height: f32,
    radius: f32,
    climb: f32,
    bounds: [[f32; 3]; 2],
    box_steps_per_m: f32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Poly {
    first_link: u32,
    vertices: [u16; MAX_CORNERS],
    neighbours: [u16; MAX_CORNERS],
    flags: u16,
    corner_count: u8,
    area_and_type: u8,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Detail {
    first_vertex: u32,
    first_triangle: u32,
    vertex_count: u8,
    triangle_count: u8,
    padding: [u8; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BoxNode {
    bounds: [[u16; 3]; 2],
    item: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Connection {
    ends: [Vec3; 2],
    radius: f32,
    polygon: u16,
    /// Zero is one way.
    flags: u8,
    side: u8,
    user_id: u32,
}

struct Encoder<'a> {
    level: &'a Level,
    mesh: &'a AgentMesh,
    /// Detour counts tiles from this one.
    first_place: IVec2,
}

/// With a warning if some links could not be kept.
pub fn encode(level: &Level, mesh: &AgentMesh) -> Result<(Vec<u8>, Option<String>)> {
    let tiles = &mesh.layout.tiles;
    let labels = mesh.layout.zone_labels.iter().chain(mesh.links.iter().map(|link| &link.label));
    ensure!(
        labels.into_iter().all(|label| label.area < MAX_AREAS),
        "Detour has {MAX_AREAS} areas, and the level has {}; merge some",
        level.areas.len()
    );
    let encoder = Encoder { level, mesh, first_place: tiles.iter().fold(IVec2::MAX, |low, tile| low.min(tile.place)) };
    let mut links = vec![Vec::new(); tiles.len()];
    for link in &mesh.links {
        links[link.ends[0].polygon.tile as usize].extend(encoder.side_of(link).map(|side| (link, side)));
    }
    let lost = mesh.links.len() - links.iter().map(Vec::len).sum::<usize>();
    let encoded = tiles.par_iter().zip(&links).map(|(tile, links)| encoder.tile(tile, links)).collect::<Vec<_>>();
    let encoded = encoded.into_iter().collect::<Result<Vec<_>>>()?;

    let max_tiles = tiles.len().next_power_of_two();
    let max_polygons = encoded.iter().map(|&(count, _)| count).max().unwrap_or_default().next_power_of_two();
    let bits = max_tiles.ilog2() + max_polygons.ilog2();
    ensure!(
        bits <= REFERENCE_BITS,
        "Detour's references have {REFERENCE_BITS} bits, and {} tiles of up to {max_polygons} polygons need {bits}; \
         bake the level in parts",
        tiles.len()
    );
    let side_m = (f64::from(mesh.layout.lattice.tile_units()) * mesh.layout.lattice.unit_m) as f32;
    let mut bytes = bytes_of(&[SET_MAGIC, SET_VERSION, tiles.len() as u32]).to_vec();
    bytes.extend(bytes_of(&encoder.corner(encoder.first_place, 0.0)));
    bytes.extend(bytes_of(&[side_m; 2]));
    // Detour fails with under ten bits of salt, and shifts by 32 with no bits for polygons.
    let polygon_bits = REFERENCE_BITS - max_tiles.ilog2();
    bytes.extend(bytes_of(&[max_tiles as u32, 1 << polygon_bits]));
    for (index, (_, tile)) in (0_u32..).zip(encoded) {
        bytes.extend(bytes_of(&[1 << REFERENCE_BITS | index << polygon_bits, tile.len() as u32]));
        bytes.extend(tile);
    }
    let warning = format!(
        "{} left out, since Detour's reach only into the next tile",
        text::counted(lost, "link is", "links are")
    );
    Ok((bytes, (lost > 0).then_some(warning)))
}

impl Encoder<'_> {
    fn to_world(&self, position: Vec3) -> Vec3 {
        (self.level.origin + position.as_dvec3()).as_vec3()
    }

    fn corner(&self, place: IVec2, height: f32) -> Vec3 {
        let lattice = self.mesh.layout.lattice;
        self.to_world(lattice.to_level((place * lattice.tile_units()).as_dvec2(), height))
    }

    fn side_of(&self, link: &Link) -> Option<u8> {
        let [from, to] = link.ends.map(|end| self.mesh.layout.tiles[end.polygon.tile as usize].place);
        let offset = to - from + 1;
        SIDES.get(offset.y as usize)?.get(offset.x as usize).copied()
    }

    /// Its count of polygons, and its bytes.
    fn tile(&self, tile: &Tile, links: &[(&Link, u8)]) -> Result<(usize, Vec<u8>)> {
        let AgentMesh { agent, layout, .. } = self.mesh;
        let mut polygons = tile
            .surface
            .convex_polygons(&MergeLimits { max_corners: MAX_CORNERS, max_warp_m: f64::from(agent.climb_m) / 2.0 });
        polygons.iter_mut().for_each(|polygon| polygon.corners.reverse());
        let position = |vertex| self.to_world(tile.surface.position(vertex, layout.lattice));
        let mut vertices: Vec<Vec3> = (0..tile.surface.vertices.len() as u32).map(position).collect();
        let polygon_count = polygons.len() + links.len();
        ensure!(
            polygon_count < PORTAL.into() && vertices.len() + 2 * links.len() <= u16::MAX.into(),
            "a tile has {polygon_count} polygons, which is more than Detour's can hold; lower --tile-size"
        );
        let mut polys = self.polys(tile, &polygons);
        let (details, detail_triangles) = details(tile, &polygons);

        let [low, high] = tile.heights();
        let bounds = [self.corner(tile.place, low), self.corner(tile.place + 1, high)];
        let box_steps_per_m = MAX_BOX_STEPS / (bounds[1] - bounds[0]).max_element();
        let steps = |polygon: &Polygon<u32>| {
            polygon
                .corners
                .iter()
                .map(|&corner| (vertices[corner as usize] - bounds[0]) * box_steps_per_m)
                .collect::<Vec<_>>()
        };
        let quantise = |node: box_tree::BoxNode| BoxNode {
            bounds: [node.min.floor(), node.max.ceil()].map(|corner| corner.as_u16vec3().into()),
            item: node.item,
        };
        let box_nodes: Vec<BoxNode> = box_tree::build(polygons.iter().map(steps)).into_iter().map(quantise).collect();

        let mut connections = Vec::new();
        for &(link, side) in links {
            let ends = link.positions(layout.lattice).map(|end| self.to_world(end));
            connections.push(Connection {
                ends,
                radius: agent.radius_m,
                polygon: polys.len() as u16,
                flags: 0,
                side,
                user_id: link.id as u32,
            });
            let mut poly = Poly { corner_count: 2, ..labelled(link.label, JUMP, OFF_MESH_TYPE) };
            poly.vertices[..2].copy_from_slice(&[0, 1].map(|end| (vertices.len() + end) as u16));
            polys.push(poly);
            vertices.extend(ends);
        }

        // One for each edge, another for each portal in case it overlaps two, and three for each connection.
        let portals = polys.iter().flat_map(|poly| poly.neighbours).filter(|neighbour| neighbour & PORTAL != 0).count();
        let max_links = polygons.iter().map(|polygon| polygon.corners.len()).sum::<usize>() + portals + 3 * links.len();
        let header = Header {
            magic: TILE_MAGIC,
            version: TILE_VERSION,
            place: (tile.place - self.first_place).into(),
            layer: 0,
            user_id: 0,
            polygons: polys.len() as u32,
            vertices: vertices.len() as u32,
            max_links: max_links as u32,
            details: details.len() as u32,
            detail_vertices: 0,
            detail_triangles: detail_triangles.len() as u32,
            box_nodes: box_nodes.len() as u32,
            connections: connections.len() as u32,
            first_connection: polygons.len() as u32,
            height: agent.height_m,
            radius: agent.radius_m,
            climb: agent.climb_m,
            bounds: bounds.map(Vec3::into),
            box_steps_per_m,
        };
        let parts: [&[u8]; _] = [
            bytes_of(&header),
            cast_slice(&vertices),
            cast_slice(&polys),
            &vec![0; max_links * BYTES_PER_LINK],
            cast_slice(&details),
            cast_slice(&detail_triangles),
            cast_slice(&box_nodes),
            cast_slice(&connections),
        ];
        Ok((polygon_count, parts.concat()))
    }

    fn polys(&self, tile: &Tile, polygons: &[Polygon<u32>]) -> Vec<Poly> {
        let layout = &self.mesh.layout;
        let tile_units = layout.lattice.tile_units();
        let owners: HashMap<[u32; 2], u16> = (polygons.iter().zip(1..))
            .flat_map(|(polygon, number)| polygon.edges().map(move |ends| (ends, number)))
            .collect();
        let portal = |ends: [u32; 2]| {
            let is_on = |way: &IVec2| {
                let border = (tile.place + way.max(IVec2::ZERO)) * tile_units;
                ends.iter().all(|&end| (tile.surface.point(end) - border).dot(*way) == 0)
            };
            DIRECTIONS.iter().position(is_on).map_or(0, |direction| PORTAL | (2 * direction as u16))
        };
        let poly = |polygon: &Polygon<u32>| {
            let mut poly = Poly {
                corner_count: polygon.corners.len() as u8,
                ..labelled(layout.zone_labels[polygon.label as usize], WALK, 0)
            };
            for (corner, [from, to]) in polygon.edges().enumerate() {
                poly.vertices[corner] = from as u16;
                poly.neighbours[corner] = owners.get(&[to, from]).copied().unwrap_or_else(|| portal([from, to]));
            }
            poly
        };
        polygons.iter().map(poly).collect()
    }
}

fn labelled(label: Label, flags: u16, type_bits: u8) -> Poly {
    let door = if label.gates().next().is_some() { DOOR } else { 0 };
    Poly { flags: flags | door, area_and_type: label.area as u8 | type_bits, ..Poly::default() }
}

/// A polygon's heights are those of the faces that it was made from. A triangle's fourth byte marks its outer edges.
fn details(tile: &Tile, polygons: &[Polygon<u32>]) -> (Vec<Detail>, Vec<[u8; 4]>) {
    let mut details = Vec::with_capacity(polygons.len());
    let mut triangles = Vec::with_capacity(tile.surface.faces.len());
    for Polygon { corners, faces, .. } in polygons {
        details.push(Detail {
            first_triangle: triangles.len() as u32,
            triangle_count: faces.len() as u8,
            ..Detail::default()
        });
        for &face in faces {
            let index = |vertex: u32| corners.iter().take_while(|&&corner| corner != vertex).count() as u8;
            let [a, c, b] = tile.surface.faces[face as usize].corners.map(index);
            let is_outer = |from: u8, to: u8| u8::from((from + 1) % corners.len() as u8 == to);
            triangles.push([a, b, c, is_outer(a, b) | is_outer(b, c) << 2 | is_outer(c, a) << 4]);
        }
    }
    (details, triangles)
}
