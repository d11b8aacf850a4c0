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
pub fn painted_project(width: u32, height: u32, texel: impl FnMut(u32, u32) -> [u8; 4]) -> Project {
    let project = Project::new();
    write_paint(&project, "paint.png", width, height, texel);
    project.write("surfaces.toml", SURFACES);
    project.write("ground.obj", obj_quad("lawn", [0.0, 10.0], [0.0, 10.0], 0.0, [0.0, 1.0]));
    project
}

pub fn write_paint(project: &Project, name: &str, width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [u8; 4]) {
    RgbaImage::from_fn(width, height, |x, y| texel(x, y).into()).save(project.path(name)).unwrap();
}

/// Writes `heights.png`, in 16 bits.
pub fn write_heights(project: &Project, columns: u32, rows: u32, mut fraction: impl FnMut(u32, u32) -> f64) {
    let image = ImageBuffer::from_fn(columns, rows, |x, y| Luma([(fraction(x, y) * 65535.0).round() as u16]));
    image.save(project.path("heights.png")).unwrap();
}

/// A level rectangle as an OBJ object, with U along X, and the image's top at its lower Z.
pub fn obj_quad(name: &str, [x0, x1]: [f64; 2], [z0, z1]: [f64; 2], y: f64, [u0, u1]: [f64; 2]) -> String {
    format!(
        "o {name}\nv {x0} {y} {z0}\nv {x0} {y} {z1}\nv {x1} {y} {z1}\nv {x1} {y} {z0}\n\
         vt {u0} 1\nvt {u0} 0\nvt {u1} 0\nvt {u1} 1\nf -4/-4 -3/-3 -2/-2 -1/-1\n"
    )
}

/// A finished bake, read back from its files.
pub struct Baked {
    pub triangles: Vec<Triangle>,
    pub document: Value,
    pub report: Value,
}

#[derive(Debug, PartialEq)]
pub struct Triangle {
    pub surface: String,
    /// In world space.
    pub corners: [DVec3; 3],
}

/// Where a vertical line meets the mesh.
#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub height: f64,
    pub surface: &'a str,
}

/// Bakes with `surfaces.toml`.
#[track_caller]
pub fn bake(project: &Project, arguments: &str) -> Baked {
    bake_by_materials(project, &format!("--surfaces surfaces.toml {arguments}"))
}

/// Bakes with no surfaces file.
#[track_caller]
pub fn bake_by_materials(project: &Project, arguments: &str) -> Baked {
    project.line(&format!("bake-audio -o audio.glb --report report.json {arguments}")).succeeds();
    let bytes = project.read("audio.glb");
    let document: Value = serde_json::from_slice(&gltf::Glb::from_slice(&bytes).unwrap().json).unwrap();
    let file = gltf::Gltf::from_slice(&bytes).unwrap();

    let mut triangles = Vec::new();
    for node in file.nodes() {
        let surface = document["nodes"][node.index()]["extras"]["surface"].as_str().unwrap();
        let (translation, _, _) = node.transform().decomposed();
        let to_world = |position| Vec3::from(position).as_dvec3() + Vec3::from(translation).as_dvec3();

        let primitive = node.mesh().unwrap().primitives().next().unwrap();
        let reader = primitive.reader(|_| file.blob.as_deref());
        let points: Vec<DVec3> = reader.read_positions().unwrap().map(to_world).collect();
        let indices: Vec<u32> = reader.read_indices().unwrap().into_u32().collect();
        for corners in indices.as_chunks::<3>().0 {
            let corners = corners.map(|index| points[index as usize]);
            triangles.push(Triangle { surface: surface.to_owned(), corners });
        }
    }
    Baked { triangles, document, report: project.json("report.json") }
}

/// A triangle's area as seen from above. It is negative if the triangle faces down.
fn plan_area([a, b, c]: [DVec3; 3]) -> f64 {
    (b - a).cross(c - a).y / 2.0
}

impl Baked {
    /// Everything at a point of the plan, from the top down.
    pub fn hits_at(&self, x: f64, z: f64) -> Vec<Hit<'_>> {
        let point = DVec3::new(x, 0.0, z);
        let mut hits = Vec::new();
        for Triangle { surface, corners } in &self.triangles {
            let [a, b, c] = *corners;
            let areas = DVec3::from([[point, b, c], [a, point, c], [a, b, point]].map(plan_area));
            let barycentrics = areas / plan_area(*corners);
            if barycentrics.is_finite() && barycentrics.min_element() >= -1e-9 {
                hits.push(Hit { height: barycentrics.dot(DVec3::new(a.y, b.y, c.y)), surface });
            }
        }
        hits.sort_by(|a, b| b.height.total_cmp(&a.height));
        // A point on an edge hits the triangles on both sides.
        hits.dedup_by(|a, b| (a.height - b.height).abs() < 1e-4);
        hits
    }

    /// The highest surface at a point of the plan, or `nothing`.
    pub fn surface_at(&self, x: f64, z: f64) -> &str {
        self.hits_at(x, z).first().map_or("nothing", |hit| hit.surface)
    }

    pub fn height_at(&self, x: f64, z: f64) -> f64 {
        self.hits_at(x, z)[0].height
    }

    /// A surface's area as seen from above.
    pub fn area(&self, surface: &str) -> f64 {
        let triangles = self.triangles.iter().filter(|triangle| triangle.surface == surface);
        triangles.map(|triangle| plan_area(triangle.corners)).sum()
    }

    pub fn node_names(&self) -> Vec<&str> {
        self.document["nodes"].as_array().unwrap().iter().map(|node| node["name"].as_str().unwrap()).collect()
    }

    /// Every triangle faces up, and every edge that is not on the rectangle's outline is also another triangle's,
    /// to the bit. With the area, that leaves no gap, overlap or crack.
    #[track_caller]
    pub fn assert_covers_rectangle(&self, min: DVec2, max: DVec2) {
        // For each inner edge: its uses in one direction, less those in the other.
        let mut edge_balances = HashMap::<_, i32>::new();
        for &Triangle { corners: corners @ [a, b, c], .. } in &self.triangles {
            assert!(plan_area(corners) > 0.0, "{corners:?}");
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let is_in_line_with =
                    |corner: DVec2| (from.xz() - corner).abs().max((to.xz() - corner).abs()).min_element() < 1e-5;
                if !is_in_line_with(min) && !is_in_line_with(max) {
                    let [from, to] = [from, to].map(|end| end.to_array().map(f64::to_bits));
                    *edge_balances.entry([from.min(to), from.max(to)]).or_default() += if from < to { 1 } else { -1 };
                }
            }
        }
        assert_eq!(edge_balances.values().filter(|&&balance| balance != 0).count(), 0);

        let area: f64 = self.triangles.iter().map(|triangle| plan_area(triangle.corners)).sum();
        assert!((area / (max - min).element_product() - 1.0).abs() < 1e-6, "{area}");
    }
}
