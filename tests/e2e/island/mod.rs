//! `bake-island`.

mod complaints;
mod meshes;
mod promises;
mod shapes;

use glam::{DVec3, Vec3, Vec4};

use crate::support::Project;
use crate::support::triangles::crossing;

const HOLE: &str = "[[hole]]\nfrom = [-45, -14, 3]\nto = [45, -14, -3]\nradius = 3\n";

/// One node's mesh, as the `gltf` crate reads it.
struct Drawn {
    name: String,
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    colour_sets: Vec<Vec<Vec4>>,
    triangles: Vec<[usize; 3]>,
}

fn read(project: &Project, file: &str) -> Vec<Drawn> {
    let gltf = gltf::Gltf::from_slice(&project.read(file)).unwrap();
    let drawn = |node: gltf::Node| {
        let primitive = node.mesh()?.primitives().next()?;
        let reader = primitive.reader(|_| gltf.blob.as_deref());
        let indices: Vec<usize> = reader.read_indices()?.into_u32().map(|index| index as usize).collect();
        let colours = (0..).map_while(|set| reader.read_colors(set));
        Some(Drawn {
            name: node.name()?.to_owned(),
            positions: reader.read_positions()?.map(Vec3::from).collect(),
            normals: reader.read_normals().into_iter().flatten().map(Vec3::from).collect(),
            colour_sets: colours.map(|set| set.into_rgba_f32().map(Vec4::from).collect()).collect(),
            triangles: indices.as_chunks().0.to_vec(),
        })
    };
    gltf.nodes().filter_map(drawn).collect()
}

#[track_caller]
fn bake_in(project: &Project, text: &str, options: &str) -> Drawn {
    project.write("island.toml", text);
    project.line(&format!("bake-island island.toml -o island.glb --report report.json {options}")).succeeds();
    read(project, "island.glb").remove(0)
}

#[track_caller]
fn bake(text: &str) -> Drawn {
    bake_in(&Project::new(), text, "--max-triangles 2500")
}

impl Drawn {
    fn corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|vertex| self.positions[vertex].as_dvec3()))
    }

    /// The first point of it on a line.
    fn hit(&self, from: DVec3, to: DVec3) -> Option<DVec3> {
        let shares = self.corners().filter_map(|corners| crossing(corners, from, to));
        shares.min_by(f64::total_cmp).map(|share| from.lerp(to, share))
    }

    fn height_at(&self, x: f64, z: f64) -> Option<f64> {
        self.hit(DVec3::new(x, 1.0, z), DVec3::new(x, -999.0, z)).map(|point| point.y)
    }

    fn has_top_at(&self, x: f64, z: f64) -> bool {
        self.height_at(x, z).is_some_and(|y| y > -0.3)
    }

    /// How deep its underside lies, over a grid of 60 m.
    fn underside(&self) -> Vec<f64> {
        let depth = |index: i32| {
            let below = DVec3::new(f64::from(index % 15 - 7) * 4.0, -999.0, f64::from(index / 15 - 7) * 4.0);
            self.hit(below, below.with_y(1.0)).map_or(0.0, |point| -point.y)
        };
        (0..225).map(depth).collect()
    }
}
