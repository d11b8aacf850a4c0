//! A tile in memory: triangles that give heights, and convex polygons over the same ground that paths are found on.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use glam::{DVec2, Vec2, Vec3};

use crate::box_tree::{self, BoxNode};
use crate::error::ensure;
use crate::format::{MAX_CORNERS, MAX_SHORT_INDEXED, PolygonId, Vertex, checksum, take_list};
use crate::header::{AgentTables, Label};
use crate::plan::{Plane, side};
use crate::{Error, dead_ends};

const PART: &str = "a tile";
/// Across an edge: nothing, or a tile that is not loaded.
pub const WALL: PolygonId = PolygonId { tile: u32::MAX, index: u32::MAX };

/// Whether a shortest path can bend at a vertex.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Bend {
    Never,
    /// The boundary turns away from the mesh there.
    RoundWall,
    /// Areas meet there, so that depends on their costs.
    BetweenAreas,
    /// That depends on a gate or on another tile, or ground only touches there.
    Maybe,
}

/// A corner of a polygon, and the edge from it to the next. The polygon lies to that edge's left.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub point: DVec2,
    pub across: PolygonId,
    pub vertex: u32,
    /// The index of this edge in the polygon across it.
    pub twin: u8,
    pub bend: Bend,
    /// Whether the polygon across it has the same tile and label.
    pub is_inner: bool,
    /// Whether this edge is the only way out of what lies across it.
    pub enters_dead_end: bool,
}

#[derive(Clone, Debug)]
pub struct Polygon {
    pub corners: Range<u32>,
    /// Those that start in it.
    pub links: Range<u32>,
    pub zone: u32,
    pub label: u32,
    /// The ranks of this polygon, which comes first, and of the dead ends that only it leads to.
    pub branch: Range<u32>,
    /// It is near enough to the ground to tell storeys apart.
    pub plane: Plane,
    /// The area of this polygon and those before it, in square lattice units.
    pub area_so_far: f64,
}

/// The ends of an edge on a tile's border, each as X, Z and the bits of its height.
pub type SeamKey = [(i32, i32, u32); 2];

pub struct Tile {
    /// Its lowest corner, in lattice units.
    pub start: DVec2,
    pub vertices: Vec<Vertex>,
    /// For each vertex, the way to its two neighbours along the boundary.
    pub walls: Vec<[Vec2; 2]>,
    pub triangles: Vec<[u32; 3]>,
    pub polygons: Vec<Polygon>,
    pub corners: Vec<Corner>,
    /// The boxes of both trees are in metres from `start`.
    pub triangle_tree: Vec<BoxNode>,
    pub polygon_tree: Vec<BoxNode>,
    /// The polygon and edge of each edge that lies on the border.
    pub seams: HashMap<SeamKey, (u32, u8)>,
    /// The polygon and index of each corner there.
    pub border_corners: Vec<(u32, u8)>,
}

impl Tile {
    /// Reads and checks the tile that has this index in the directory.
    pub fn read(mut bytes: &[u8], index: usize, tables: &AgentTables) -> Result<Self, Error> {
        let record = &tables.tiles[index];
        bytes = bytes.get(..record.length as usize).ok_or(Error::CutShort)?;
        ensure(checksum(bytes) == record.checksum, PART)?;
        let vertices: Vec<Vertex> = take_list(&mut bytes)?;
        let triangle_corners = take_indices(&mut bytes, vertices.len())?;
        let zones: Vec<u32> = take_list(&mut bytes)?;
        let corner_counts: Vec<u8> = take_list(&mut bytes)?;
        let polygon_corners = take_indices(&mut bytes, vertices.len())?;

        let tile_units = tables.record.tile_units;
        let is_inside = |vertex: &Vertex| {
            vertex.point.iter().all(|&part| u32::from(part) <= tile_units)
                && (record.heights[0]..=record.heights[1]).contains(&vertex.height)
        };
        let (triangles, odd_corners) = triangle_corners.as_chunks();
        let corner_count: usize = corner_counts.iter().copied().map(usize::from).sum();
        ensure(bytes.is_empty() && odd_corners.is_empty() && vertices.iter().all(is_inside), PART)?;
        ensure(zones.len() == corner_counts.len() && corner_count == polygon_corners.len(), PART)?;

        let mut tile = Self {
            start: DVec2::from(record.place.map(f64::from)) * f64::from(tile_units),
            walls: vec![[Vec2::ZERO; 2]; vertices.len()],
            vertices,
            triangles: triangles.to_vec(),
            polygons: Vec::with_capacity(zones.len()),
            corners: Vec::with_capacity(corner_count),
            triangle_tree: Vec::new(),
            polygon_tree: Vec::new(),
            seams: HashMap::new(),
            border_corners: Vec::new(),
        };
        for (zone, count) in zones.into_iter().zip(corner_counts) {
            let id = PolygonId { tile: index as u32, index: tile.polygons.len() as u32 };
            tile.add_polygon(id, zone, &polygon_corners[tile.corners.len()..][..count.into()], tables)?;
        }
        tile.join_polygons(index as u32)?;
        tile.find_seams_and_bends(tile_units as u16, &tables.labels);
        dead_ends::mark(&mut tile);
        tile.build_trees(tables.record.unit_m as f32);
        Ok(tile)
    }

    #[inline]
    pub fn corners_of(&self, polygon: &Polygon) -> &[Corner] {
        &self.corners[polygon.corners.start as usize..polygon.corners.end as usize]
    }

    #[inline]
    pub fn point(&self, vertex: u32) -> DVec2 {
        self.start + DVec2::from(self.vertices[vertex as usize].point.map(f64::from))
    }

    #[inline]
    pub fn height(&self, vertex: u32) -> f32 {
        self.vertices[vertex as usize].height
    }

    pub fn corner_mut(&mut self, polygon: u32, edge: u8) -> &mut Corner {
        &mut self.corners[self.polygons[polygon as usize].corners.start as usize + usize::from(edge)]
    }

    fn add_polygon(&mut self, id: PolygonId, zone: u32, vertices: &[u32], tables: &AgentTables) -> Result<(), Error> {
        ensure((3..=MAX_CORNERS).contains(&vertices.len()), PART)?;
        let first = self.corners.len();
        for &vertex in vertices {
            self.corners.push(Corner {
                point: self.point(vertex),
                across: WALL,
                vertex,
                twin: 0,
                bend: Bend::Never,
                is_inner: false,
                enters_dead_end: false,
            });
        }
        let corners = &self.corners[first..];
        let plane = Plane::fit(corners.iter().map(|corner| (corner.point, self.height(corner.vertex).into())));
        ensure(is_convex(corners), PART)?;

        let links_before = |id| tables.links.partition_point(|link| link.ends[0].polygon < id) as u32;
        self.polygons.push(Polygon {
            corners: first as u32..self.corners.len() as u32,
            links: links_before(id)..links_before(PolygonId { index: id.index + 1, ..id }),
            zone,
            label: tables.zones.get(zone as usize).ok_or(Error::Damaged(PART))?.label,
            branch: 0..1,
            plane,
            area_so_far: self.polygons.last().map_or(0.0, |last| last.area_so_far) + plane.area,
        });
        Ok(())
    }

    /// Each edge as its polygon, its index there, and its two vertices.
    fn edges(&self) -> Vec<(u32, u8, [u32; 2])> {
        let mut edges = Vec::with_capacity(self.corners.len());
        for (index, polygon) in self.polygons.iter().enumerate() {
            let ends = edges_of(self.corners_of(polygon)).map(|(from, to)| [from.vertex, to.vertex]);
            edges.extend(ends.enumerate().map(|(edge, ends)| (index as u32, edge as u8, ends)));
        }
        edges
    }

    fn join_polygons(&mut self, tile: u32) -> Result<(), Error> {
        let mut owners = HashMap::with_capacity(self.corners.len());
        for (polygon, edge, [from, to]) in self.edges() {
            ensure(owners.insert([from, to], (polygon, edge)).is_none(), PART)?;
            if let Some(&other) = owners.get(&[to, from]) {
                for ((own_polygon, own_edge), (index, twin)) in [((polygon, edge), other), (other, (polygon, edge))] {
                    let corner = self.corner_mut(own_polygon, own_edge);
                    corner.across = PolygonId { tile, index };
                    corner.twin = twin;
                }
            }
        }
        Ok(())
    }

    fn find_seams_and_bends(&mut self, tile_units: u16, labels: &[Label]) {
        let is_border = |part: u16| part == 0 || part == tile_units;
        let mut is_unsure: Vec<bool> =
            self.vertices.iter().map(|vertex| vertex.point.into_iter().any(is_border)).collect();
        let mut is_between_areas = vec![false; self.vertices.len()];
        let mut wall_counts = vec![0_u32; self.vertices.len()];
        for (corner, (polygon, edge, ends)) in self.edges().into_iter().enumerate() {
            let across = self.corners[corner].across;
            let [from, to] = ends.map(|vertex| self.vertices[vertex as usize].point);
            self.border_corners.extend(from.into_iter().any(is_border).then_some((polygon, edge)));
            if across != WALL {
                let [own, other] = [polygon, across.index].map(|index| self.polygons[index as usize].label as usize);
                self.corners[corner].is_inner = own == other;
                is_between_areas[ends[0] as usize] |= own != other;
                is_unsure[ends[0] as usize] |= labels[own].gates != labels[other].gates;
            } else if (0..2).any(|axis| from[axis] == to[axis] && is_border(from[axis])) {
                let key = |end| (self.point(end).x as i32, self.point(end).y as i32, self.height(end).to_bits());
                self.seams.insert(ends.map(key), (polygon, edge));
            } else {
                let along = (self.point(ends[1]) - self.point(ends[0])).as_vec2();
                self.walls[ends[0] as usize][1] = along;
                self.walls[ends[1] as usize][0] = -along;
                wall_counts[ends[0] as usize] += 1;
            }
        }

        for corner in &mut self.corners {
            let vertex = corner.vertex as usize;
            let [back, on] = self.walls[vertex];
            if is_unsure[vertex] || wall_counts[vertex] > 1 {
                corner.bend = Bend::Maybe;
            } else if is_between_areas[vertex] {
                corner.bend = Bend::BetweenAreas;
            } else if back.as_dvec2().perp_dot(on.as_dvec2()) >= 0.0 && wall_counts[vertex] == 1 {
                corner.bend = Bend::RoundWall;
            }
        }
    }

    fn build_trees(&mut self, unit_m: f32) {
        let position = |vertex: u32| {
            let Vertex { point: [x, z], height } = self.vertices[vertex as usize];
            Vec3::new(f32::from(x) * unit_m, height, f32::from(z) * unit_m)
        };
        let positions = |polygon| self.corners_of(polygon).iter().map(|corner| position(corner.vertex));
        self.polygon_tree = box_tree::build(self.polygons.iter().map(positions));
        self.triangle_tree = box_tree::build(self.triangles.iter().map(|triangle| triangle.map(position)));
    }
}

/// Each corner of a polygon, with the next.
#[inline]
pub fn edges_of(corners: &[Corner]) -> impl Iterator<Item = (&Corner, &Corner)> {
    corners.iter().zip(corners[1..].iter().chain(&corners[..1]))
}

/// Whether a point lies in a polygon or on its outline.
#[inline]
pub fn contains(corners: &[Corner], point: DVec2) -> bool {
    edges_of(corners).all(|(from, to)| side(from.point, to.point, point) >= 0.0)
}

/// Corners may lie in a line, but not on each other.
fn is_convex(corners: &[Corner]) -> bool {
    let is_sound = |(index, corner): (usize, &Corner)| {
        contains(corners, corner.point) && corners[..index].iter().all(|earlier| earlier.point != corner.point)
    };
    let has_area = edges_of(corners).any(|(from, to)| side(from.point, to.point, corners[0].point) > 0.0);
    has_area && corners.iter().enumerate().all(is_sound)
}

fn take_indices(bytes: &mut &[u8], vertex_count: usize) -> Result<Vec<u32>, Error> {
    let indices = if vertex_count <= MAX_SHORT_INDEXED {
        take_list::<u16>(bytes)?.into_iter().map(u32::from).collect()
    } else {
        take_list(bytes)?
    };
    ensure(indices.iter().all(|&index| (index as usize) < vertex_count), PART)?;
    Ok(indices)
}
