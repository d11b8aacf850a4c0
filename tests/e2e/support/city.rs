//! Plans to bake, and layouts as plain JSON.

use glam::{DVec2, DVec3};
use serde_json::{Value, json};

use super::Project;

pub fn feature(shape: &str, coordinates: Value, id: &str, mut properties: Value) -> Value {
    properties["id"] = id.into();
    json!({"type": "Feature", "properties": properties, "geometry": {"type": shape, "coordinates": coordinates}})
}

pub fn street(id: &str, points: Value, properties: Value) -> Value {
    feature("LineString", points, id, properties)
}

pub fn point(id: &str, at: [f64; 2], properties: Value) -> Value {
    feature("Point", json!(at), id, properties)
}

/// From its west, south, east and north.
pub fn rectangle(id: &str, [west, south, east, north]: [f64; 4], properties: Value) -> Value {
    feature(
        "Polygon",
        json!([[[west, south], [east, south], [east, north], [west, north], [west, south]]]),
        id,
        properties,
    )
}

pub fn plan(features: &[Value]) -> String {
    json!({"type": "FeatureCollection", "units": "metres", "features": features}).to_string()
}

/// `high` from the west and `mill` from the south, which cross at the origin.
pub fn crossroads(properties: Value) -> Vec<Value> {
    vec![
        street("high", json!([[-80, 0], [80, 0]]), properties.clone()),
        street("mill", json!([[0, -80], [0, 80]]), properties),
    ]
}

/// A project with `layout.geojson`.
pub struct City {
    pub project: Project,
    pub layout: Value,
}

impl City {
    #[track_caller]
    pub fn new(features: &[Value]) -> Self {
        Self::with(Project::new(), features, "")
    }

    #[track_caller]
    pub fn with(project: Project, features: &[Value], options: &str) -> Self {
        project.write("plan.geojson", plan(features));
        Self::bake(project, &format!("plan.geojson {options}"))
    }

    #[track_caller]
    pub fn bake(project: Project, arguments: &str) -> Self {
        project.line(format!("bake-streets -o layout.geojson {arguments}").trim()).succeeds();
        Self { layout: project.json("layout.geojson"), project }
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        list(&self.layout["features"]).filter(|feature| feature["properties"]["kind"] == kind).collect()
    }

    /// The properties of the nodes of one form.
    pub fn nodes(&self, form: &str) -> Vec<&Value> {
        self.all("node").into_iter().map(|node| &node["properties"]).filter(|node| node["form"] == form).collect()
    }

    pub fn problems(&self) -> Vec<&str> {
        self.all("problem").into_iter().map(|problem| text(&problem["properties"]["message"])).collect()
    }

    pub fn faces(&self, level: i64) -> Vec<&Value> {
        let faces = ["road", "junction", "sidewalk", "block"].into_iter().flat_map(|kind| self.all(kind));
        faces.filter(|face| face["properties"]["level"] == level).collect()
    }

    /// The properties of the face at a place.
    #[track_caller]
    pub fn at(&self, east: f64, north: f64) -> &Value {
        &self.faces(0).into_iter().find(|face| contains(face, DVec2::new(east, north))).unwrap()["properties"]
    }

    /// How much of a line from south to north is paved.
    pub fn paved_across(&self, east: f64, [south, north]: [f64; 2]) -> f64 {
        let paved = [self.all("road"), self.all("junction")].concat();
        let places =
            (0..((north - south) * 50.0) as usize).map(|step| DVec2::new(east, south + (step as f64 + 0.5) / 50.0));
        places.filter(|&place| paved.iter().any(|face| contains(face, place))).count() as f64 / 50.0
    }

    /// Every side of a face at level 0 is a side of one other, or lies on the boundary, and the areas add up.
    #[track_caller]
    pub fn assert_tiles(&self, context: &str) {
        let boundary: Vec<Vec<DVec2>> = self.all("boundary").into_iter().flat_map(rings).collect();
        let faces: Vec<Vec<DVec2>> = self.faces(0).into_iter().flat_map(rings).collect();
        let key = |ends: [DVec2; 2]| ends.map(|end| (end * 1000.0).round().as_i64vec2().to_array());
        let mut seen = std::collections::HashSet::new();
        assert!(sides(&faces).all(|side| seen.insert(key(side))), "two faces overlap along a side: {context}");
        for [from, to] in sides(&faces).filter(|&[from, to]| !seen.contains(&key([to, from]))) {
            let is_on = |[a, b]: [DVec2; 2]| distance([a, b], from.midpoint(to)) < 0.005;
            assert!(sides(&boundary).any(is_on), "the side from {from} to {to} has no neighbour: {context}");
        }
        let area = |rings: &[Vec<DVec2>]| {
            sides(rings).map(|[a, b]| (a - boundary[0][0]).perp_dot(b - boundary[0][0]) / 2.0).sum::<f64>()
        };
        // Where a street meets a slanting boundary, the corner is rounded to a millimetre.
        let perimeter_m: f64 = sides(&boundary).map(|[a, b]| a.distance(b)).sum();
        assert!((area(&faces) - area(&boundary)).abs() < perimeter_m * 0.0005, "{context}");
    }

    #[track_caller]
    pub fn traffic(&self) -> Value {
        self.project.line("bake-traffic layout.geojson -o traffic.json --opendrive-output roads.xodr --report traffic-report.json").succeeds();
        self.project.json("traffic.json")
    }
}

#[track_caller]
pub fn list(value: &Value) -> impl Iterator<Item = &Value> + Clone {
    value.as_array().map_or(&[][..], Vec::as_slice).iter()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

pub fn place(position: &Value) -> DVec2 {
    DVec2::new(number(&position[0]), number(&position[1]))
}

/// A lane's or a walkway's points, as east, north and height.
pub fn points(entry: &Value) -> Vec<DVec3> {
    list(&entry["points"]).map(|point| DVec3::new(number(&point[0]), -number(&point[2]), number(&point[1]))).collect()
}

/// With their first points repeated.
pub fn rings(feature: &Value) -> Vec<Vec<DVec2>> {
    let coordinates = &feature["geometry"]["coordinates"];
    let polygons =
        if feature["geometry"]["type"] == "Polygon" { vec![coordinates] } else { list(coordinates).collect() };
    polygons.into_iter().flat_map(list).map(|ring| list(ring).map(place).collect()).collect()
}

fn sides(rings: &[Vec<DVec2>]) -> impl Iterator<Item = [DVec2; 2]> {
    rings.iter().flat_map(|ring| ring.array_windows().copied())
}

pub fn contains(feature: &Value, place: DVec2) -> bool {
    let is_passed = |[a, b]: &[DVec2; 2]| {
        (a.y > place.y) != (b.y > place.y) && place.x < a.x + (b.x - a.x) * (place.y - a.y) / (b.y - a.y)
    };
    sides(&rings(feature)).filter(is_passed).count() % 2 == 1
}

pub fn distance([a, b]: [DVec2; 2], place: DVec2) -> f64 {
    a.lerp(b, ((place - a).dot(b - a) / a.distance_squared(b).max(1e-12)).clamp(0.0, 1.0)).distance(place)
}

/// A height map as a 16-bit PNG over 400 m square about the origin, and the options that place it.
pub fn terrain(project: &Project, height_m: impl Fn(f64, f64) -> f64) -> &'static str {
    let level = |x: u32, y: u32| {
        (height_m(f64::from(x) * 2.0 - 200.0, 200.0 - f64::from(y) * 2.0) / 100.0 * 65535.0).round() as u16
    };
    image::ImageBuffer::from_fn(201, 201, |x, y| image::Luma([level(x, y)])).save(project.path("terrain.png")).unwrap();
    "--terrain terrain.png --height-range 0,100 --terrain-size 400 --terrain-origin -200,0,-200"
}

/// Streets of every sort, thrown down anywhere.
pub fn random_plan(seed: u64, has_levels: bool) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(seed);
    let reach_m = [25, 70, 150][seed as usize % 3];
    // On a coarse grid, lines meet at each other's ends, run along each other, and lie on tiles' borders.
    let step_m = if seed.is_multiple_of(2) { 0.01 } else { 8.0 };
    let mut features = Vec::new();
    for number in 0..random.usize(1..9) {
        let mut coordinate = || ((random.f64() * 2.0 - 1.0) * f64::from(reach_m) / step_m).round() * step_m;
        let mut line: Vec<[f64; 2]> = (0..5).map(|_| [coordinate(), coordinate()]).collect();
        line.truncate(random.usize(2..6));
        line[1][0] += if line[0] == line[1] { 30.0 } else { 0.0 };
        let properties = json!({
            "class": random.choice(["alley", "residential", "residential", "primary", "motorway"]),
            "oneway": random.u8(..4) == 0,
            "curve": random.u8(..4) == 0,
            "parking": random.choice(["none", "none", "left", "both"]),
            "sidewalk": random.choice([0.0, 1.5, 2.5, 4.0]),
            "level": if has_levels { random.choice([0, 0, 0, 1, 2, -1]) } else { Some(0) },
        });
        features.push(street(&format!("street-{number}"), json!(line), properties));
    }
    if seed % 5 == 3 {
        let reach_m = f64::from(reach_m);
        let corners = json!([[
            [-1.2 * reach_m, -reach_m],
            [reach_m, -0.9 * reach_m],
            [0.8 * reach_m, reach_m],
            [-0.7 * reach_m, 0.8 * reach_m]
        ]]);
        features.push(feature("Polygon", corners, "edge", json!({"kind": "boundary"})));
        features.push(street("middle", json!([[-400, 1], [400, 2]]), json!({})));
    }
    features
}
