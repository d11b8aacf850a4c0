//! Small levels, and ways to ask about their navmeshes.

use std::collections::BTreeMap;

use bakehouse_nav_query::{Filter, NavMesh, Outcome, Request, Scratch, Waypoint};
use glam::{DVec3, Vec3, Vec3Swizzles};
use serde_json::Value;

use crate::support::Project;
use crate::support::levels::Level;
pub use crate::support::levels::floor;

/// An outline is within this distance of its true place.
pub const OUTLINE_M: f64 = 0.05;
pub const NODES: usize = 4096;

pub struct Baked {
    pub project: Project,
    pub mesh: NavMesh,
    pub warnings: String,
}

/// A floor of 12 by 8 m, and a wall across it at x = 0 with a gap of some width round z = 0.
pub fn doorway(width: f64) -> Level {
    let mut level = floor(6.0, 4.0);
    level.add("wall", [-0.1, 0.0, -4.0], [0.1, 3.0, -width / 2.0]);
    level.add("wall", [-0.1, 0.0, width / 2.0], [0.1, 3.0, 4.0]);
    level
}

/// The same floor, with its half beyond x = 0 raised.
pub fn ledge(height: f64) -> Level {
    let mut level = floor(6.0, 4.0);
    level.add("ledge", [0.0, 0.0, -4.0], [6.0, height, 4.0]);
    level
}

/// Thin treads 2 m wide that rise by 0.2 m in each 0.3 m along X from `start`, and a landing 3 m long.
pub fn add_stairs(level: &mut Level, start: f64, steps: u32) {
    for step in (1..=steps).map(f64::from) {
        let length = if step == f64::from(steps) { 3.0 } else { 0.3 };
        let x = start + 0.3 * (step - 1.0);
        level.add("step", [x, 0.2 * step - 0.2, -1.0], [x + length, 0.2 * step, 1.0]);
    }
}

/// A grid of quads from the origin, as an OBJ.
pub fn terrain(cells: u32, cell_m: f64, height: impl Fn(f64, f64) -> f64) -> String {
    let places = |count: u32| (0..count).flat_map(move |z| (0..count).map(move |x| [x, z]));
    let vertices = places(cells + 1).map(|place| place.map(|index| f64::from(index) * cell_m));
    let quads = places(cells).map(|[x, z]| [0, cells + 1, cells + 2, 1].map(|offset| z * (cells + 1) + x + 1 + offset));
    let vertices = vertices.map(|[x, z]| format!("v {x} {} {z}\n", height(x, z)));
    vertices.chain(quads.map(|[a, b, c, d]| format!("f {a} {b} {c} {d}\n"))).collect()
}

#[track_caller]
pub fn bake(level: &Level, options: &str) -> Baked {
    bake_file("level.glb", &level.glb(), options)
}

/// Into `level.nav`, `mesh.glb` and `report.json`.
#[track_caller]
pub fn bake_file(name: &str, contents: &[u8], options: &str) -> Baked {
    let project = Project::new();
    project.write(name, contents);
    let line = format!("bake-nav {name} -o level.nav --mesh-output mesh.glb --report report.json {options}");
    let warnings = project.line(&line).succeeds().stderr;
    Baked { mesh: NavMesh::open(&project.read("level.nav"), None).unwrap(), project, warnings }
}

#[track_caller]
pub fn refuse(level: &Level, options: &str, words: &[&str]) {
    let project = Project::new();
    project.write("level.glb", level.glb());
    project.line(&format!("bake-nav level.glb -o level.nav {options}")).fails(2, words);
    assert!(!project.exists("level.nav"));
}

/// As seen from above.
pub fn length(points: &[Waypoint]) -> f64 {
    points.windows(2).map(|leg| (DVec3::from(leg[1].position) - DVec3::from(leg[0].position)).xz().length()).sum()
}

impl Baked {
    /// Of the first agent.
    pub fn report(&self) -> Value {
        self.project.json("report.json")["agents"][0].take()
    }

    /// The height of the mesh, to a tenth of a millimetre, at a point that is within half a metre of it.
    pub fn height_at(&self, point: [f64; 3]) -> Option<f64> {
        let place = self.mesh.nearest(point, 0.1, &Filter::default()).unwrap()?;
        ((DVec3::from(place.position) - DVec3::from(point)).xz().length() < 0.01)
            .then_some((place.position[1] * 1e4).round() / 1e4)
    }

    pub fn area_at(&self, point: [f64; 3]) -> &str {
        let place = self.mesh.nearest(point, 0.01, &Filter::default()).unwrap().unwrap();
        &self.mesh.areas()[place.area as usize].name
    }

    pub fn path(&self, from: [f64; 3], to: [f64; 3]) -> Option<Vec<Waypoint>> {
        self.path_with(from, to, &Filter::default())
    }

    /// Both ends must be on the mesh.
    pub fn path_with(&self, from: [f64; 3], to: [f64; 3], filter: &Filter) -> Option<Vec<Waypoint>> {
        let mut scratch = Scratch::new(&self.mesh, NODES);
        let path = self
            .mesh
            .find_path(&Request { reach_m: 0.1, ..Request::new(from, to) }, filter, None, &mut scratch)
            .unwrap();
        assert!(matches!(path.outcome, Outcome::Reached | Outcome::Unreachable), "{:?}: {from:?} {to:?}", path.outcome);
        (path.outcome == Outcome::Reached).then(|| path.points.to_vec())
    }

    /// The areas of the links that a path takes.
    pub fn links_taken(&self, from: [f64; 3], to: [f64; 3]) -> Option<Vec<&str>> {
        let links = self.path(from, to)?.into_iter().filter_map(|point| self.mesh.link(point.link as usize));
        Some(links.map(|link| self.mesh.areas()[link.area as usize].name.as_str()).collect())
    }

    /// Those of `mesh.glb`, as the gltf crate reads them.
    pub fn triangles(&self) -> Vec<[Vec3; 3]> {
        let file = gltf::Gltf::from_slice(&self.project.read("mesh.glb")).unwrap();
        let mut triangles = Vec::new();
        for primitive in file.meshes().flat_map(|mesh| mesh.primitives()) {
            let reader = primitive.reader(|_| file.blob.as_deref());
            let positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
            let corners: Vec<Vec3> =
                reader.read_indices().unwrap().into_u32().map(|index| positions[index as usize]).collect();
            triangles.extend_from_slice(corners.as_chunks().0);
        }
        triangles
    }

    /// The edges with one triangle. No edge may have two on one side, and every triangle must face up.
    pub fn outline(&self) -> Vec<[Vec3; 2]> {
        let mut edges = BTreeMap::new();
        let key = |ends: [Vec3; 2]| ends.map(|end| end.to_array().map(f32::to_bits));
        for [a, b, c] in self.triangles() {
            assert!((b - a).as_dvec3().cross((c - a).as_dvec3()).y > -1e-5, "{a} {b} {c}");
            for ends in [[a, b], [b, c], [c, a]] {
                assert!(edges.insert(key(ends), ends).is_none(), "{ends:?}");
            }
        }
        edges.values().copied().filter(|&[from, to]| !edges.contains_key(&key([to, from]))).collect()
    }
}
