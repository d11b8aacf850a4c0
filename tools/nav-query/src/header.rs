//! Reads and checks everything that comes before the tiles.

use crate::Error;
use crate::error::ensure;
use crate::format::{
    AgentRecord, LinkRecord, MAGIC, MAX_COORDINATE, MAX_HEIGHT_M, Passage, Prefix, TileRecord, VERSION, Zone, checksum,
    take, take_list,
};

/// The lattices that are read, from a miniature's to a giant's.
const UNITS_M: std::ops::RangeInclusive<f64> = 1e-6..=1e3;

/// One of the sizes that a file was baked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agent {
    /// As `--agent` gave it, or `default`.
    pub name: String,
    /// How far the mesh keeps from walls and drops.
    pub radius_m: f32,
    /// The headroom.
    pub height_m: f32,
    /// The highest step.
    pub climb_m: f32,
    /// The steepest ground.
    pub slope_degrees: f32,
}

/// A kind of ground, or of link.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Area {
    /// Such as `ground`, `water` or `jump`.
    pub name: String,
    /// What a metre of it costs, unless a [`crate::Filter`] says otherwise.
    pub cost: f32,
}

/// A door that queries can open and close.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// The id of its node, as in a tome.
    pub id: u64,
    /// The name of its node.
    pub name: String,
}

/// What it takes to use a polygon or a link.
pub struct Label {
    pub area: u32,
    /// All of these must be open.
    pub gates: Vec<u32>,
}

/// What the header holds for one agent.
pub struct AgentTables {
    pub record: AgentRecord,
    pub labels: Vec<Label>,
    pub tiles: Vec<TileRecord>,
    pub zones: Vec<Zone>,
    pub passages: Vec<Passage>,
    pub links: Vec<LinkRecord>,
}

pub struct Header {
    pub length: usize,
    pub areas: Vec<Area>,
    pub gates: Vec<Gate>,
    pub agents: Vec<(Agent, AgentTables)>,
}

/// The length of the header, from the file's first bytes.
pub fn stated_length(mut bytes: &[u8]) -> Result<usize, Error> {
    if !bytes.starts_with(&MAGIC) {
        return Err(if !bytes.is_empty() && MAGIC.starts_with(bytes) { Error::CutShort } else { Error::NotANavMesh });
    }
    let prefix: Prefix = take(&mut bytes)?;
    if prefix.version > VERSION {
        return Err(Error::NewerVersion(prefix.version));
    }
    ensure(prefix.version > 0 && prefix.header_bytes as usize > size_of::<Prefix>(), "its header")?;
    Ok(prefix.header_bytes as usize)
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let length = stated_length(bytes)?;
        let body = &mut bytes.get(size_of::<Prefix>()..length).ok_or(Error::CutShort)?;
        ensure(take::<u32>(body) == Ok(checksum(body)), "its header")?;

        let areas = take_each(body, |body| Ok(Area { cost: take(body)?, name: take_name(body)? }))?;
        ensure(areas.iter().all(|area| area.cost > 0.0), "its areas")?;
        let gates = take_each(body, |body| Ok(Gate { id: take(body)?, name: take_name(body)? }))?;
        let agents = take_each(body, take_agent)?;
        ensure(!agents.is_empty() && body.is_empty(), "its header")?;
        for (_, tables) in &agents {
            tables.check(areas.len(), gates.len())?;
        }
        Ok(Self { length, areas, gates, agents })
    }
}

fn take_each<T>(body: &mut &[u8], take_one: impl Fn(&mut &[u8]) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    (0..take::<u32>(body)?).map(|_| take_one(body)).collect()
}

fn take_name(body: &mut &[u8]) -> Result<String, Error> {
    String::from_utf8(take_list(body)?).map_err(|_| Error::Damaged("its names"))
}

fn take_agent(body: &mut &[u8]) -> Result<(Agent, AgentTables), Error> {
    let name = take_name(body)?;
    let record: AgentRecord = take(body)?;
    let AgentRecord { radius_m, height_m, climb_m, slope_degrees, .. } = record;
    let tables = AgentTables {
        record,
        labels: take_each(body, |body| Ok(Label { area: take(body)?, gates: take_list(body)? }))?,
        tiles: take_list(body)?,
        zones: take_list(body)?,
        passages: take_list(body)?,
        links: take_list(body)?,
    };
    Ok((Agent { name, radius_m, height_m, climb_m, slope_degrees }, tables))
}

impl AgentTables {
    fn check(&self, area_count: usize, gate_count: usize) -> Result<(), Error> {
        let Self { record, labels, tiles, zones, passages, links } = self;
        let is_height = |height: &f32| height.abs() <= MAX_HEIGHT_M;
        let is_label = |label: u32| (label as usize) < labels.len();
        let is_zone = |zone: u32| (zone as usize) < zones.len();

        let sizes = [record.radius_m, record.height_m, record.climb_m, record.slope_degrees];
        ensure(sizes.iter().all(|size| *size >= 0.0 && is_height(size)), "its agents")?;
        ensure(record.origin.iter().all(|part| part.is_finite()) && UNITS_M.contains(&record.unit_m), "its agents")?;
        ensure((1..=u16::MAX.into()).contains(&record.tile_units), "its agents")?;

        for Label { area, gates } in labels {
            let are_gates = gates.iter().all(|&gate| (gate as usize) < gate_count);
            ensure((*area as usize) < area_count && are_gates, "its labels")?;
        }

        let max_place = MAX_COORDINATE / record.tile_units as i32;
        ensure(tiles.is_sorted_by(|one, next| one.place < next.place), "its directory")?;
        for tile in tiles {
            let is_in_range = tile.place.iter().all(|part| (-max_place..max_place).contains(part));
            ensure(is_in_range && tile.heights.iter().all(is_height) && tile.offset < u64::MAX / 2, "its directory")?;
        }

        ensure(zones.iter().all(|zone| is_label(zone.label)) && passages.is_sorted(), "its zones")?;
        ensure(passages.iter().all(|way| is_zone(way.from) && is_zone(way.to) && is_label(way.label)), "its zones")?;

        ensure(links.is_sorted_by_key(|link| link.ends[0].polygon), "its links")?;
        ensure(links.iter().all(|link| is_label(link.label)), "its links")?;
        for end in links.iter().flat_map(|link| &link.ends) {
            let is_in_range = end.point.iter().all(|part| (-MAX_COORDINATE..=MAX_COORDINATE).contains(part));
            ensure(is_in_range && is_height(&end.height) && (end.polygon.tile as usize) < tiles.len(), "its links")?;
        }
        Ok(())
    }
}
