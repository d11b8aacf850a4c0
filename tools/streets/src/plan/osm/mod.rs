//! Plans from OpenStreetMap.

mod pbf;
mod tags;
mod xml;

use std::io::BufRead;

use anyhow::{Result, ensure};
use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{Rect, Ring};
use bakehouse_files::text;
use foldhash::HashMap;
use glam::DVec2;

use self::tags::Tags;
use super::{Feature, Figure, Layer, OSM_CREDIT, nesting, unraised};

/// About a gigabyte of memory, and a large city with all its buildings.
const MAX_ELEMENTS: usize = 20_000_000;

/// What a file holds, in either encoding.
#[derive(Default)]
struct Extract {
    bounds: Option<Rect>,
    places: HashMap<i64, DVec2>,
    tagged_nodes: Vec<(i64, Tags)>,
    ways: Vec<Way>,
    relations: Vec<Relation>,
}

struct Way {
    id: i64,
    nodes: Vec<i64>,
    tags: Tags,
}

struct Relation {
    id: i64,
    members: Vec<Member>,
    tags: Tags,
}

struct Member {
    is_way: bool,
    id: i64,
    role: String,
}

pub fn read_xml(source: impl BufRead) -> Result<Layer> {
    Ok(xml::read(source)?.into_layer())
}

pub fn read_pbf(bytes: &[u8]) -> Result<Layer> {
    Ok(pbf::read(bytes)?.into_layer())
}

impl Extract {
    fn add_node(&mut self, id: i64, place: DVec2, tags: Tags) -> Result<()> {
        ensure!(place.x.abs() <= 180.0 && place.y.abs() <= 90.0, "node {id} is not on the Earth");
        self.places.insert(id, place);
        self.tagged_nodes.extend(tags.has("highway").then_some((id, tags)));
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        let count = self.places.len() + self.ways.len() + self.relations.len();
        ensure!(count <= MAX_ELEMENTS, "it has more than {MAX_ELEMENTS} elements; cut out a smaller extract");
        Ok(())
    }

    /// The runs of a way's nodes that are in the file. An extract may leave out those beyond its bounds.
    fn runs(&self, nodes: &[i64]) -> Vec<Ring> {
        let runs = nodes.split(|node| !self.places.contains_key(node)).filter(|run| run.len() > 1);
        runs.map(|run| run.iter().map(|node| self.places[node]).collect()).collect()
    }

    /// A closed ring, if all of it is in the file.
    fn ring(&self, nodes: &[i64]) -> Option<Ring> {
        let is_closed = nodes.len() > 3 && nodes.first() == nodes.last();
        nodes.iter().map(|node| self.places.get(node).copied()).collect::<Option<Ring>>().filter(|_| is_closed)
    }

    fn into_layer(self) -> Layer {
        let mut layer =
            Layer { in_degrees: true, bounds: self.bounds, credit: Some(OSM_CREDIT.into()), ..Layer::default() };
        let mut add = |element: &str, id: i64, figure, mut properties: Properties| {
            properties.insert("id".into(), format!("{element}/{id}").into());
            layer.features.push(Feature { place: element.to_owned(), figure, properties, is_imported: true });
        };
        let mut incomplete = 0;
        for Way { id, nodes, tags } in &self.ways {
            if let Some(properties) = tags.line() {
                incomplete += usize::from(tags.is_street() && nodes.iter().any(|node| !self.places.contains_key(node)));
                let lines = self.runs(nodes).into_iter().map(|run| run.into_iter().map(unraised).collect());
                add("way", *id, Figure::Lines(lines.collect()), properties);
            } else if let Some((properties, ring)) = tags.area().zip(self.ring(nodes)) {
                add("way", *id, Figure::Polygons(nesting::nest(vec![ring])), properties);
            }
        }
        for (id, tags) in &self.tagged_nodes {
            if let Some(properties) = tags.note() {
                add("node", *id, Figure::Points(vec![unraised(self.places[id])]), properties);
            }
        }
        let ways: HashMap<i64, &[i64]> = self.ways.iter().map(|way| (way.id, &way.nodes[..])).collect();
        for relation in &self.relations {
            if let Some((figure, properties)) =
                self.restriction(relation, &ways).or_else(|| self.multipolygon(relation, &ways))
            {
                add("relation", relation.id, figure, properties);
            }
        }
        if incomplete > 0 {
            let ways = text::counted(incomplete, "street names", "streets name");
            layer.warnings.push(format!("{ways} nodes that are not in the file; the parts that are there were kept"));
        }
        layer
    }

    fn restriction(&self, relation: &Relation, ways: &HashMap<i64, &[i64]>) -> Option<(Figure, Properties)> {
        let mut properties = relation.tags.restriction()?;
        let member = |role: &str| relation.members.iter().find(|member| member.role == role);
        for role in ["from", "to"] {
            properties.insert(role.into(), format!("way/{}", member(role)?.id).into());
        }
        let via = member("via")?;
        let node = if via.is_way { *ways.get(&via.id)?.first()? } else { via.id };
        Some((Figure::Points(vec![unraised(*self.places.get(&node)?)]), properties))
    }

    fn multipolygon(&self, relation: &Relation, ways: &HashMap<i64, &[i64]>) -> Option<(Figure, Properties)> {
        let properties = relation.tags.area().filter(|_| relation.tags.get("type") == "multipolygon")?;
        let members = relation.members.iter().filter(|member| member.is_way);
        let mut loose: Vec<&[i64]> = members.filter_map(|member| ways.get(&member.id).copied()).collect();
        let mut rings = Vec::new();
        while let Some(first) = loose.pop() {
            let mut nodes = first.to_vec();
            while let Some(&end) = nodes.last().filter(|&end| *end != nodes[0])
                && let Some(next) = loose.iter().position(|way| way.first() == Some(&end) || way.last() == Some(&end))
            {
                let mut way = loose.swap_remove(next).to_vec();
                if way[0] != end {
                    way.reverse();
                }
                nodes.extend(&way[1..]);
            }
            // With part of it missing, a hole could be taken for the whole.
            rings.push(self.ring(&nodes)?);
        }
        let is_whole = relation.members.iter().all(|member| member.role != "outer" || ways.contains_key(&member.id));
        is_whole.then(|| (Figure::Polygons(nesting::nest(rings)), properties))
    }
}
