//! One agent's navmesh: opening it, streaming its tiles, and what it lists.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::Error;
use crate::error::require;
use crate::format::{LinkEnd, PolygonId, Prefix};
use crate::header::{Agent, AgentTables, Area, Gate, Header, stated_length};
use crate::tile::{Corner, Polygon, Tile, WALL};

const NO_SUCH_TILE: Error = Error::BadArgument("no tile has that index");

/// The navmesh of one agent.
pub struct NavMesh {
    agents: Vec<Agent>,
    agent: usize,
    header_length: usize,
    pub(crate) areas: Vec<Area>,
    pub(crate) gates: Vec<Gate>,
    pub(crate) tables: AgentTables,
    pub(crate) tiles: Vec<Option<Box<Tile>>>,
    /// No other mesh has this number, nor this one with other tiles loaded.
    pub(crate) revision: u64,
}

/// Where a tile lies, in the file and in the level.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct TileInfo {
    /// From the start of the file.
    pub offset: u64,
    /// In bytes.
    pub length: u64,
    /// The lowest and the highest corner of a box round it.
    pub bounds: [[f64; 3]; 2],
}

/// A way off the mesh and back on, in one direction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Link {
    /// Where it starts.
    pub from: [f64; 3],
    /// Where it ends.
    pub to: [f64; 3],
    /// The id of the node that placed it, or [`Self::GENERATED`].
    pub id: u64,
    /// An index into [`NavMesh::areas`]. Those of generated links are named `drop`, `jump` and `climb`.
    pub area: u32,
}

impl Link {
    /// The id of a link that the baker found.
    pub const GENERATED: u64 = u64::MAX;
}

impl NavMesh {
    /// [`Self::header_length`] needs this many bytes.
    pub const PREFIX_LENGTH: usize = size_of::<Prefix>();

    /// Checks a whole file, and loads every tile of the agent of this name, or of the first. The bytes are not kept.
    pub fn open(bytes: &[u8], agent: Option<&str>) -> Result<Self, Error> {
        let mut mesh = Self::open_header(bytes, agent)?;
        for index in 0..mesh.tile_count() {
            let offset = mesh.tile(index).and_then(|tile| usize::try_from(tile.offset).ok());
            mesh.load_tile(index, offset.and_then(|offset| bytes.get(offset..)).ok_or(Error::CutShort)?)?;
        }
        Ok(mesh)
    }

    /// How many of a file's first bytes [`Self::open_header`] needs.
    pub fn header_length(prefix: &[u8]) -> Result<usize, Error> {
        stated_length(prefix)
    }

    /// As [`Self::open`], with no tile loaded.
    pub fn open_header(bytes: &[u8], agent: Option<&str>) -> Result<Self, Error> {
        let Header { length, areas, gates, agents } = Header::read(bytes)?;
        let (agents, mut tables): (Vec<_>, Vec<_>) = agents.into_iter().unzip();
        let agent = agents.iter().position(|known| agent.is_none_or(|name| name == known.name));
        let agent = agent.ok_or(Error::UnknownAgent)?;
        let tables = tables.swap_remove(agent);
        let tiles = tables.tiles.iter().map(|_| None).collect();
        Ok(Self { agents, agent, header_length: length, areas, gates, tables, tiles, revision: next_revision() })
    }

    /// The agent that it was opened for.
    pub fn agent(&self) -> &Agent {
        &self.agents[self.agent]
    }

    /// All of the file's agents.
    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// The kinds of ground and of link. The first is `ground`.
    pub fn areas(&self) -> &[Area] {
        &self.areas
    }

    /// The doors.
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    /// How many pieces of ground there are that no walk joins, with every gate open and every tile loaded.
    pub fn island_count(&self) -> usize {
        self.tables.record.islands as usize
    }

    /// How many links there are. One that leads both ways counts twice.
    pub fn link_count(&self) -> usize {
        self.tables.links.len()
    }

    /// One of the links.
    pub fn link(&self, index: usize) -> Option<Link> {
        let record = self.tables.links.get(index)?;
        let [from, to] = record.ends.map(|end| self.to_world(end.lattice_point(), end.height));
        Some(Link { from, to, id: record.id, area: self.tables.labels[record.label as usize].area })
    }

    /// How many tiles there are, loaded or not.
    pub fn tile_count(&self) -> usize {
        self.tiles.len()
    }

    /// One of the tiles.
    pub fn tile(&self, index: usize) -> Option<TileInfo> {
        let record = self.tables.tiles.get(index)?;
        let corner = |which: usize| {
            let place = DVec2::from(record.place.map(f64::from)) + which as f64;
            self.to_world(place * f64::from(self.tables.record.tile_units), record.heights[which])
        };
        let offset = self.header_length as u64 + record.offset;
        Some(TileInfo { offset, length: record.length.into(), bounds: [corner(0), corner(1)] })
    }

    /// Whether a tile is loaded.
    pub fn is_loaded(&self, index: usize) -> bool {
        matches!(self.tiles.get(index), Some(Some(_)))
    }

    /// Checks and loads a tile from the bytes that [`Self::tile`] points to. They are not kept.
    pub fn load_tile(&mut self, index: usize, bytes: &[u8]) -> Result<(), Error> {
        self.tiles.get(index).ok_or(NO_SUCH_TILE)?;
        let mut tile = Box::new(Tile::read(bytes, index, &self.tables)?);
        self.drop_tile(index)?;

        let [x, z] = self.tables.tiles[index].place;
        let seams: Vec<_> = tile.seams.iter().map(|(&key, &edge)| (key, edge)).collect();
        for place in [[x - 1, z], [x + 1, z], [x, z - 1], [x, z + 1]] {
            let Some(other_index) = self.tile_at(place) else { continue };
            let Some(other) = &mut self.tiles[other_index] else { continue };
            for &([from, to], (polygon, edge)) in &seams {
                let Some(&(other_polygon, other_edge)) = other.seams.get(&[to, from]) else { continue };
                join(tile.corner_mut(polygon, edge), other_index, other_polygon, other_edge);
                join(other.corner_mut(other_polygon, other_edge), index, polygon, edge);
            }
        }
        self.tiles[index] = Some(tile);
        self.review_borders(index);
        Ok(())
    }

    /// Frees a tile. Until it is loaded again, its border is a wall.
    pub fn drop_tile(&mut self, index: usize) -> Result<(), Error> {
        let dropped = self.tiles.get_mut(index).ok_or(NO_SUCH_TILE)?.take();
        for corner in dropped.iter().flat_map(|tile| &tile.corners) {
            if let Some(Some(other)) = self.tiles.get_mut(corner.across.tile as usize) {
                other.corner_mut(corner.across.index, corner.twin).across = WALL;
            }
        }
        if dropped.is_some() {
            self.review_borders(index);
        }
        self.revision = next_revision();
        Ok(())
    }

    /// The triangles of the loaded tiles, anticlockwise from above, for drawing.
    pub fn triangles(&self) -> impl Iterator<Item = [[f64; 3]; 3]> {
        self.tiles.iter().flatten().flat_map(move |tile| {
            let position = move |vertex| self.to_world(tile.point(vertex), tile.height(vertex));
            tile.triangles.iter().map(move |&[a, b, c]| [a, c, b].map(position))
        })
    }

    pub(crate) fn tile_at(&self, place: [i32; 2]) -> Option<usize> {
        self.tables.tiles.binary_search_by_key(&place, |tile| tile.place).ok()
    }

    /// `None` for a wall, and for a polygon that is not loaded.
    #[inline]
    pub(crate) fn polygon(&self, id: PolygonId) -> Option<PolygonView<'_>> {
        let tile = self.tiles.get(id.tile as usize)?.as_deref()?;
        Some(PolygonView { id, tile, polygon: tile.polygons.get(id.index as usize)? })
    }

    #[inline]
    pub(crate) fn unit_m(&self) -> f64 {
        self.tables.record.unit_m
    }

    #[inline]
    pub(crate) fn to_world(&self, point: DVec2, height: f32) -> [f64; 3] {
        let point = point * self.unit_m();
        (DVec3::from(self.tables.record.origin) + DVec3::new(point.x, height.into(), point.y)).into()
    }

    /// A point of the level in lattice units, not rounded, and its height.
    pub(crate) fn to_lattice(&self, position: [f64; 3]) -> Result<(DVec2, f32), Error> {
        require(position.iter().all(|part| part.is_finite()), "a coordinate is not a finite number")?;
        let local = DVec3::from(position) - DVec3::from(self.tables.record.origin);
        Ok((local.xz() / self.unit_m(), local.y as f32))
    }
}

fn join(corner: &mut Corner, tile: usize, index: u32, twin: u8) {
    corner.across = PolygonId { tile: tile as u32, index };
    corner.twin = twin;
}

fn next_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// A polygon that is loaded.
#[derive(Clone, Copy)]
pub(crate) struct PolygonView<'a> {
    pub id: PolygonId,
    pub tile: &'a Tile,
    pub polygon: &'a Polygon,
}

impl<'a> PolygonView<'a> {
    #[inline]
    pub fn corners(&self) -> &'a [Corner] {
        self.tile.corners_of(self.polygon)
    }

    /// The directions from a corner to the next and to the one before, between which the polygon lies.
    #[inline]
    pub fn wedge(&self, corner: usize) -> [DVec2; 2] {
        let corners = self.corners();
        [self.after(corner), self.before(corner)].map(|other| corners[other].point - corners[corner].point)
    }

    #[inline]
    pub fn after(&self, corner: usize) -> usize {
        if corner + 1 == self.polygon.corners.len() { 0 } else { corner + 1 }
    }

    #[inline]
    pub fn before(&self, corner: usize) -> usize {
        corner.checked_sub(1).unwrap_or(self.polygon.corners.len() - 1)
    }
}

impl LinkEnd {
    pub(crate) fn lattice_point(&self) -> DVec2 {
        self.point.map(f64::from).into()
    }
}
