//! OpenStreetMap's XML.

use std::io::BufRead;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bakehouse_city::plane::Rect;
use glam::DVec2;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Extract, Member, Relation, Tags, Way};

/// A gzipped file may hold far more than its size shows.
const MAX_BYTES: u64 = 4 << 30;

/// The element that is open.
#[derive(Default)]
struct Open {
    id: i64,
    place: DVec2,
    /// JOSM keeps what was deleted in the file.
    is_deleted: bool,
    nodes: Vec<i64>,
    members: Vec<Member>,
    tags: Tags,
}

fn text(element: &BytesStart, name: &str) -> Result<String> {
    let Some(attribute) = element.try_get_attribute(name)? else { return Ok(String::new()) };
    Ok(attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned())
}

fn number<T: FromStr>(element: &BytesStart, name: &str) -> Result<T> {
    text(element, name)?
        .parse()
        .map_err(|_| anyhow!("the `{name}` of a <{}> is missing or not a number", element.name().0))
}

pub fn read(source: impl BufRead) -> Result<Extract> {
    let mut reader = Reader::from_reader(source.take(MAX_BYTES));
    reader.config_mut().expand_empty_elements = true;
    let mut extract = Extract::default();
    let mut open = Open::default();
    let mut buffer = Vec::new();
    let mut has_begun = false;
    loop {
        buffer.clear();
        let position = reader.buffer_position();
        let place = || format!("at byte {position}");
        match reader
            .read_event_into(&mut buffer)
            .map_err(|error| anyhow!("this is not valid XML: {error}"))
            .with_context(place)?
        {
            Event::Start(element) if !has_begun => {
                ensure!(element.name().0 == "osm", "this is not OpenStreetMap XML, which begins with <osm>");
                has_begun = true;
            }
            Event::Start(element) => start(&element, &mut open, &mut extract).with_context(place)?,
            Event::End(element) if element.name().0 == "osm" => return Ok(extract),
            Event::End(element) if matches!(element.name().0, "node" | "way" | "relation") => {
                let Open { id, place, is_deleted, nodes, members, tags } = std::mem::take(&mut open);
                match element.name().0 {
                    _ if is_deleted => {}
                    "node" => extract.add_node(id, place, tags)?,
                    "way" => extract.ways.push(Way { id, nodes, tags }),
                    _ => extract.relations.push(Relation { id, members, tags }),
                }
                extract.check_size()?;
            }
            Event::Eof if position >= MAX_BYTES => bail!("it holds more than 4 GiB of XML; cut out a smaller extract"),
            Event::Eof => bail!("the file ends before </osm>, so it is cut short; download it again"),
            _ => {}
        }
    }
}

fn start(element: &BytesStart, open: &mut Open, extract: &mut Extract) -> Result<()> {
    let place = |longitude, latitude| anyhow::Ok(DVec2::new(number(element, longitude)?, number(element, latitude)?));
    match element.name().0 {
        "bounds" if open.id == 0 => {
            let earlier = extract.bounds.into_iter().flat_map(Rect::ring);
            let corners = [place("minlon", "minlat")?, place("maxlon", "maxlat")?];
            ensure!(
                corners.iter().all(|corner| corner.abs().max_element() <= 180.0),
                "its bounds are not on the Earth"
            );
            extract.bounds = Some(Rect::around(earlier.chain(corners)));
        }
        name @ ("node" | "way" | "relation") => {
            let is_deleted = text(element, "action")? == "delete" || text(element, "visible")? == "false";
            let place = if name == "node" && !is_deleted { place("lon", "lat")? } else { DVec2::ZERO };
            *open = Open { id: number(element, "id")?, place, is_deleted, ..Open::default() };
        }
        "nd" if element.try_get_attribute("ref")?.is_some() => {
            let id = number(element, "ref")?;
            open.nodes.push(id);
            // Overpass can give each place where it is used.
            if element.try_get_attribute("lat")?.is_some() {
                extract.add_node(id, place("lon", "lat")?, Tags::default())?;
            }
        }
        "member" => {
            let is_way = text(element, "type")? == "way";
            open.members.push(Member { is_way, id: number(element, "ref")?, role: text(element, "role")? });
        }
        "tag" => open.tags.add(&text(element, "k")?, &text(element, "v")?),
        _ => {}
    }
    Ok(())
}
