//! Plans from OpenStreetMap.

use std::io::Write;

use serde_json::json;

use crate::support::Project;
use crate::support::city::*;
use crate::support::ground::Ground;

/// Of a ten-millionth of a degree in a metre, at the equator.
const UNITS_PER_M: [f64; 2] = [89.831_528, 90.436_948];

/// A map about longitude and latitude 0. Ways that have a point in common share its node.
#[derive(Clone, Default)]
pub struct Map {
    nodes: Vec<[i32; 2]>,
    ways: Vec<(Vec<usize>, String)>,
    more_xml: String,
}

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value > 127 {
        bytes.push(value as u8 | 128);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

fn field(number: u64, bytes: &[u8]) -> Vec<u8> {
    [varint(number << 3 | 2), varint(bytes.len() as u64), bytes.to_vec()].concat()
}

fn deltas(values: impl Iterator<Item = i64>) -> Vec<u8> {
    let differences = values.scan(0, |last, value| Some(value - std::mem::replace(last, value)));
    differences.flat_map(|difference| varint((difference << 1 ^ difference >> 63) as u64)).collect()
}

impl Map {
    /// Points are in metres, and tags as in `highway=primary,lanes=4`.
    pub fn way(mut self, points: &[[i32; 2]], tags: &str) -> Self {
        let mut id = |point: &[i32; 2]| {
            self.nodes.extend(Some(*point).filter(|point| !self.nodes.contains(point)));
            self.nodes.iter().position(|node| node == point).unwrap() + 1
        };
        let ids = points.iter().map(&mut id).collect();
        self.ways.push((ids, tags.to_owned()));
        self
    }

    fn units(&self, axis: usize) -> impl Iterator<Item = i64> {
        self.nodes.iter().map(move |node| (f64::from(node[axis]) * UNITS_PER_M[axis]).round() as i64)
    }

    fn xml(&self) -> String {
        let mut xml = String::from("<?xml version='1.0'?>\n<osm version='0.6'>\n");
        for (id, (east, north)) in (1..).zip(self.units(0).zip(self.units(1))) {
            xml += &format!("<node id='{id}' lon='{:.7}' lat='{:.7}'/>\n", east as f64 / 1e7, north as f64 / 1e7);
        }
        for (id, (nodes, tags)) in (1..).zip(&self.ways) {
            xml += &format!("<way id='{id}'>");
            xml.extend(nodes.iter().map(|node| format!("<nd ref='{node}'/>")));
            xml.extend(tags.split(',').map(|tag| format!("<tag k='{}'/>", tag.replace('=', "' v='"))));
            xml += "</way>\n";
        }
        xml + &self.more_xml + "</osm>\n"
    }

    fn pbf(&self) -> Vec<u8> {
        let mut strings = vec![""];
        let mut ways = Vec::new();
        for (id, (nodes, tags)) in (1..).zip(&self.ways) {
            let first = strings.len() as u64;
            strings.extend(tags.split([',', '=']));
            let numbers =
                |offset: u64| (first + offset..strings.len() as u64).step_by(2).flat_map(varint).collect::<Vec<u8>>();
            let refs = deltas(nodes.iter().map(|&node| node as i64));
            ways.extend(field(
                3,
                &[vec![8, id], field(2, &numbers(0)), field(3, &numbers(1)), field(8, &refs)].concat(),
            ));
        }
        let dense = [
            field(1, &deltas(1..=self.nodes.len() as i64)),
            field(8, &deltas(self.units(1))),
            field(9, &deltas(self.units(0))),
        ];
        let table: Vec<u8> = strings.iter().flat_map(|text| field(1, text.as_bytes())).collect();
        let block = [field(1, &table), field(2, &field(2, &dense.concat())), field(2, &ways)].concat();
        let blob = |kind: &str, contents: &[u8]| {
            let blob = field(1, contents);
            let header = [field(1, kind.as_bytes()), vec![24], varint(blob.len() as u64)].concat();
            [(header.len() as u32).to_be_bytes().to_vec(), header, blob].concat()
        };
        [blob("OSMHeader", &field(4, b"DenseNodes")), blob("OSMData", &block)].concat()
    }

    pub fn bake(self) -> City {
        let project = Project::new();
        project.write("map.osm", self.xml());
        City::bake(project, "map.osm --origin 0,0")
    }
}

fn tee() -> Map {
    let map = Map::default().way(&[[-90, 0], [0, 0]], "highway=primary,lanes=2,name=High Street");
    map.way(&[[0, 0], [90, 0]], "highway=primary,lanes=2").way(&[[0, 0], [0, 90]], "highway=residential")
}

#[test]
fn xml_gzip_and_pbf_give_one_layout() {
    let city = tee().bake();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(tee().xml().as_bytes()).unwrap();
    for (name, bytes) in [("map.osm.gz", gzip.finish().unwrap()), ("map.osm.pbf", tee().pbf())] {
        city.project.write(name, &bytes);
        city.project.line(&format!("bake-streets {name} --origin 0,0 -o other.geojson")).succeeds();
        assert_eq!(city.project.json("other.geojson"), city.layout, "{name}");
        city.project.write(name, &bytes[..bytes.len() - 40]);
        city.project.line(&format!("bake-streets {name} -o other.geojson")).fails(2, &[name]);
    }
    assert_eq!((city.paved_across(50.0, [-20.0, 20.0]), &city.at(-50.0, 0.0)["name"]), (6.6, &json!("High Street")));
}

#[test]
fn xml_that_is_cut_between_elements_is_refused() {
    let project = Project::new();
    project.write("map.osm", tee().xml().replace("</osm>", ""));
    project.line("bake-streets map.osm -o layout.geojson").fails(2, &["map.osm", "cut short"]);
}

#[test]
fn tags_give_lanes_levels_and_polygons() {
    let tags = [
        "oneway=-1,lanes=3",
        "bridge=yes,maxspeed=30 mph",
        "tunnel=yes,layer=-2",
        "tunnel=building_passage,lanes=banana,sidewalk=left",
    ];
    let add = |map: Map, (tags, north): (&str, i32)| {
        map.way(&[[0, north], [100, north]], &format!("highway=secondary,{tags}"))
    };
    let map =
        tags.into_iter().zip((0..).step_by(50)).fold(Map::default(), add).way(&[[0, 300], [100, 300]], "highway=track");
    let city =
        map.way(&[[0, -60], [20, -60], [20, -40], [0, -60]], "building=yes,height=30 ft,building:levels=3").bake();
    let of = |key: &str| json!(city.all("centre_line").iter().map(|road| &road["properties"][key]).collect::<Vec<_>>());
    assert_eq!(
        (of("level"), of("lanes_backward"), of("speed")),
        (json!([0, 1, -2, 0]), json!([3, 1, 1, 1]), json!([50.0, 48.0, 50.0, 50.0]))
    );
    assert_eq!(of("sidewalks")[3], json!([3.0, 0.0]));
    assert_eq!(
        city.all("building")[0]["properties"],
        json!({"kind": "building", "id": "way/6", "height": 9.144, "floors": 3.0})
    );
}

#[test]
fn a_maps_restriction_is_kept() {
    let members = "<member type='way' ref='1' role='from'/><member type='node' ref='2' role='via'/><member type='way' ref='3' role='to'/>";
    let more_xml = format!(
        "<relation id='1'>{members}<tag k='type' v='restriction'/><tag k='restriction' v='no_left_turn'/></relation>"
    );
    let counts = [tee(), Map { more_xml, ..tee() }].map(|map| list(&map.bake().nodes("junction")[0]["turns"]).count());
    assert_eq!(counts, [6, 5]);
}

#[test]
fn every_baked_file_carries_the_maps_credit() {
    let city = tee().bake();
    let ground = Ground::of(&city, "--puddles-output puddles.json");
    let credits = [
        &city.layout["credit"],
        &ground.document["asset"]["copyright"],
        &city.traffic()["credit"],
        &city.project.json("puddles.json")["credit"],
    ];
    assert!(credits.iter().all(|credit| text(credit).contains("© OpenStreetMap contributors")));
    assert!(city.project.text("roads.xodr").contains("© OpenStreetMap contributors"));
    assert!(City::new(&crossroads(json!({}))).layout["credit"].is_null());
}

#[test]
fn a_map_shows_which_side_its_traffic_keeps_to() {
    let side = |map: Map| map.bake().layout["drive_on"].take();
    let carriageway = "highway=primary,oneway=yes,name=Broad Street";
    for (north_m, expected) in [(14, "right"), (-14, "left")] {
        let eastward = Map::default().way(&[[-90, 0], [90, 0]], carriageway);
        assert_eq!(side(eastward.way(&[[90, north_m], [-90, north_m]], carriageway)), expected);
        let ring = [[14, 0], [10, north_m * 5 / 7], [0, north_m], [-14, 0], [0, -north_m], [14, 0]];
        assert_eq!(side(Map::default().way(&ring, "highway=primary,junction=roundabout")), expected);
    }
    assert_eq!(side(tee()), "right");
}
