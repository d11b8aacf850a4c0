//! Grounds and paint to bake, and the result as the `gltf` crate reads it.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use image::{ImageBuffer, Luma, RgbaImage};
use serde_json::Value;

use crate::support::Project;

/// Dirt in red, rock in green and sand in blue, on grass.
pub const SURFACES: &str = "default = 'grass'\n[[weights]]\nimage = 'paint.png'\nr = 'dirt'\ng = 'rock'\nb = 'sand'\n";
pub const GRASS: [u8; 4] = [0, 0, 0, 255];
pub const DIRT: [u8; 4] = [255, 0, 0, 255];
pub const ROCK: [u8; 4] = [0, 255, 0, 255];
pub const SAND: [u8; 4] = [0, 0, 255, 255];

/// A project with `paint.png`, `surfaces.toml`, and `ground.obj`: a flat square of 10 m from the origin.
pub fn painted(width: u32, height: u32, texel: impl FnMut(u32, u32) -> [u8; 4]) -> Project {
    let project = Project::new();
    paint(&project, "paint.png", width, height, texel);
    project.write("surfaces.toml", SURFACES);
    project.write("ground.obj", quad("lawn", [0.0, 10.0], [0.0, 10.0], 0.0, [0.0, 1.0]));
    project
}

pub fn paint(project: &Project, name: &str, width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [u8; 4]) {
    RgbaImage::from_fn(width, height, |x, y| texel(x, y).into()).save(project.path(name)).unwrap();
}

/// Writes `heights.png`, in 16 bits.
pub fn heights(project: &Project, columns: u32, rows: u32, mut fraction: impl FnMut(u32, u32) -> f64) {
    let image = ImageBuffer::from_fn(columns, rows, |x, y| Luma([(fraction(x, y) * 65535.0).round() as u16]));
    image.save(project.path("heights.png")).unwrap();
}

/// A level rectangle as an OBJ object, with U along X, and the image's top at its lower Z.
pub fn quad(name: &str, [x0, x1]: [f64; 2], [z0, z1]: [f64; 2], y: f64, [u0, u1]: [f64; 2]) -> String {
    format!(
        "o {name}\nv {x0} {y} {z0}\nv {x0} {y} {z1}\nv {x1} {y} {z1}\nv {x1} {y} {z0}\n\
         vt {u0} 1\nvt {u0} 0\nvt {u1} 0\nvt {u1} 1\nf -4/-4 -3/-3 -2/-2 -1/-1\n"
    )
}

pub struct Baked {
    /// Each with its surface.
    pub triangles: Vec<(String, [DVec3; 3])>,
    pub document: Value,
    pub report: Value,
}

/// Bakes with `surfaces.toml`.
#[track_caller]
pub fn bake(project: &Project, arguments: &str) -> Baked {
    project
        .line(&format!("bake-audio --surfaces surfaces.toml -o audio.glb --report report.json {arguments}"))
        .succeeds();
    let bytes = project.read("audio.glb");
    let document: Value = serde_json::from_slice(&gltf::Glb::from_slice(&bytes).unwrap().json).unwrap();
    let (file, mut triangles) = (gltf::Gltf::from_slice(&bytes).unwrap(), Vec::new());
    for node in file.nodes() {
        let surface = document["nodes"][node.index()]["extras"]["surface"].as_str().unwrap();
        let primitive = node.mesh().unwrap().primitives().next().unwrap();
        let (reader, origin) =
            (primitive.reader(|_| file.blob.as_deref()), Vec3::from(node.transform().decomposed().0));
        let points: Vec<DVec3> =
            reader.read_positions().unwrap().map(|it| Vec3::from(it).as_dvec3() + origin.as_dvec3()).collect();
        let corners: Vec<DVec3> = reader.read_indices().unwrap().into_u32().map(|it| points[it as usize]).collect();
        triangles.extend(corners.as_chunks().0.iter().map(|&corners| (surface.to_owned(), corners)));
    }
    Baked { triangles, document, report: project.json("report.json") }
}

/// Seen from above; negative if it faces down.
pub fn plan_area([a, b, c]: [DVec3; 3]) -> f64 {
    (b - a).cross(c - a).y / 2.0
}

impl Baked {
    /// The height and surface of everything over a place, from the top down.
    pub fn under(&self, x: f64, z: f64) -> Vec<(f64, &str)> {
        let mut found: Vec<(f64, &str)> = Vec::new();
        for (surface, [a, b, c]) in &self.triangles {
            let point = DVec3::new(x, 0.0, z);
            let shares = DVec3::from([[point, *b, *c], [*a, point, *c], [*a, *b, point]].map(plan_area))
                / plan_area([*a, *b, *c]);
            if shares.is_finite() && shares.min_element() >= -1e-9 {
                found.push((shares.dot(DVec3::new(a.y, b.y, c.y)), surface));
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.dedup_by(|a, b| (a.0 - b.0).abs() < 1e-4);
        found
    }

    /// What a foot meets first, or `nothing`.
    pub fn at(&self, x: f64, z: f64) -> &str {
        self.under(x, z).first().map_or("nothing", |found| found.1)
    }

    pub fn area(&self, surface: &str) -> f64 {
        self.triangles.iter().filter(|it| it.0 == surface).map(|it| plan_area(it.1)).sum()
    }

    pub fn node_names(&self) -> Vec<&str> {
        self.document["nodes"].as_array().unwrap().iter().map(|node| node["name"].as_str().unwrap()).collect()
    }

    /// Every triangle faces up, and every edge that is not on the rectangle's outline is also another triangle's,
    /// to the bit. With the area, that leaves no gap, overlap or crack.
    #[track_caller]
    pub fn assert_tiles(&self, low: DVec2, high: DVec2) {
        let mut unmatched = HashMap::<_, i32>::new();
        for &(_, corners @ [a, b, c]) in &self.triangles {
            assert!(plan_area(corners) > 0.0, "{corners:?}");
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let is_along =
                    |side: DVec2| ((from.xz() - side).abs().max((to.xz() - side).abs())).min_element() < 1e-5;
                if !is_along(low) && !is_along(high) {
                    let [from, to] = [from, to].map(|end| end.to_array().map(f64::to_bits));
                    *unmatched.entry([from.min(to), from.max(to)]).or_default() += if from < to { 1 } else { -1 };
                }
            }
        }
        assert_eq!(unmatched.values().filter(|&&count| count != 0).count(), 0);
        let area: f64 = self.triangles.iter().map(|it| plan_area(it.1)).sum();
        assert!((area / (high - low).element_product() - 1.0).abs() < 1e-6, "{area}");
    }
}
