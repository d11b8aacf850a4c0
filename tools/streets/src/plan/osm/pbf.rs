//! OpenStreetMap's binary format.

use anyhow::{Result, anyhow, bail, ensure};
use bakehouse_city::plane::Rect;
use glam::DVec2;
use osmpbf::{BlobDecode, BlobReader, Element, RelMemberType};

use super::{Extract, Member, Relation, Tags, Way};

const KNOWN_FEATURES: [&str; 2] = ["OsmSchema-V0.6", "DenseNodes"];

fn tags<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Tags {
    let mut tags = Tags::default();
    pairs.for_each(|(key, value)| tags.add(key, value));
    tags
}

/// Divided as XML's decimals are parsed, so that both encodings give one layout.
fn degrees(longitude: i64, latitude: i64) -> DVec2 {
    DVec2::new(longitude as f64, latitude as f64) / 1e9
}

pub fn read(bytes: &[u8]) -> Result<Extract> {
    let damaged = |error: osmpbf::Error| anyhow!("this PBF is damaged or cut short: {error}; download it again");
    let mut extract = Extract::default();
    for blob in BlobReader::new(bytes) {
        match blob.map_err(damaged)?.decode().map_err(damaged)? {
            BlobDecode::OsmHeader(header) => {
                if let Some(feature) =
                    header.required_features().iter().find(|it| !KNOWN_FEATURES.contains(&it.as_str()))
                {
                    bail!("it needs `{feature}`, which is not read; save the extract without it");
                }
                let corners = header.bbox().map(|it| [DVec2::new(it.left, it.bottom), DVec2::new(it.right, it.top)]);
                ensure!(
                    corners.iter().flatten().all(|corner| corner.abs().max_element() <= 180.0),
                    "its bounds are not on the Earth"
                );
                extract.bounds =
                    corners.map(|corners| Rect::around(corners.map(|corner| (corner * 1e9).round() / 1e9)));
            }
            BlobDecode::OsmData(block) => block.elements().try_for_each(|element| add(&mut extract, element))?,
            BlobDecode::Unknown(_) => {}
        }
    }
    Ok(extract)
}

fn add(extract: &mut Extract, element: Element) -> Result<()> {
    match element {
        Element::Node(node) => {
            extract.add_node(node.id(), degrees(node.nano_lon(), node.nano_lat()), tags(node.tags()))?
        }
        Element::DenseNode(node) => {
            extract.add_node(node.id(), degrees(node.nano_lon(), node.nano_lat()), tags(node.tags()))?
        }
        Element::Way(way) => {
            extract.ways.push(Way { id: way.id(), nodes: way.refs().collect(), tags: tags(way.tags()) })
        }
        Element::Relation(relation) => {
            let member = |member: osmpbf::RelMember| Member {
                is_way: member.member_type == RelMemberType::Way,
                id: member.member_id,
                role: member.role().unwrap_or_default().to_owned(),
            };
            let members = relation.members().map(member).collect();
            extract.relations.push(Relation { id: relation.id(), members, tags: tags(relation.tags()) });
        }
    }
    extract.check_size()
}
