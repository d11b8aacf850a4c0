//! Writes patches as a GLB: one skin a patch, and one animation.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_scene::writer::{Glb, Unorm8x4, short_numbers};
use glam::{Mat4, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use crate::Flood;
use crate::grid::Patch;

impl Flood {
    /// How many patches there are.
    pub fn patch_count(&self) -> usize {
        self.grid.patches.len()
    }

    /// A GLB of some of the patches. With `compress` it needs EXT_meshopt_compression.
    pub fn glb(&self, patches: Range<usize>, compress: bool) -> Result<Vec<u8>> {
        let mut export = Export {
            flood: self,
            glb: Glb::new("Bakehouse bake-fluid", compress),
            time_accessors: BTreeMap::new(),
            vertex_samplers: BTreeMap::new(),
            samplers: Vec::new(),
            channels: Vec::new(),
        };
        let material = export.material();
        let mut roots = Vec::new();
        for number in patches.clone() {
            roots.extend(export.patch(&self.grid.patches[number], number + 1, material));
        }
        let Export { mut glb, samplers, channels, .. } = export;
        let mut animation = json!({"name": "flood"});
        (animation["samplers"], animation["channels"]) = (samplers.into(), channels.into());
        glb.push("animations", animation);
        let vertices = self.grid.patches[patches].iter().flat_map(|patch| patch.vertices(&self.grid));
        glb.scene(&roots, json!({"clip_bounds": self.clip_bounds(vertices)}));
        glb.finish()
    }

    /// The box in the world that these vertices never leave. Keys are joined by straight lines, so theirs is enough.
    pub(crate) fn clip_bounds(&self, vertices: impl Iterator<Item = usize>) -> Value {
        let keys = vertices.flat_map(|vertex| &self.clip.joints[vertex].translation.values);
        let Bounds { min, max } = Bounds::around(keys.map(|&position| position + self.origin));
        json!([short_numbers(&min.to_array()), short_numbers(&max.to_array())])
    }
}

struct Export<'a> {
    flood: &'a Flood,
    glb: Glb,
    time_accessors: BTreeMap<&'a [u32], usize>,
    /// Joints on a seam share their samplers, so no engine can pull them apart.
    vertex_samplers: BTreeMap<usize, [usize; 2]>,
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

impl<'a> Export<'a> {
    fn material(&mut self) -> usize {
        // Opaque: a blended sheet that overlaps itself sorts wrongly in a stock renderer.
        let mut material = json!({
            "name": "water",
            "doubleSided": true,
            "pbrMetallicRoughness": {"baseColorFactor": [0.05, 0.22, 0.32, 1], "metallicFactor": 0, "roughnessFactor": 0.12},
        });
        if let Some(foam) = &self.flood.foam {
            const LINEAR: u32 = 9729;
            const CLAMP: u32 = 33071;
            let sampler = json!({"magFilter": LINEAR, "minFilter": LINEAR, "wrapS": CLAMP, "wrapT": CLAMP});
            let (sampler, image) =
                (self.glb.push("samplers", sampler), self.glb.image("foam", "image/png", foam.png.clone()));
            let frames = &self.flood.report.frames;
            material["extras"] = json!({"foam": {
                "texture": self.glb.push("textures", json!({"sampler": sampler, "source": image})),
                "depth_range_m": short_numbers(&[foam.depth_range])[0],
                "row_seconds": frames.iter().map(|frame| frame.seconds).collect::<Vec<_>>(),
            }});
        }
        self.glb.push("materials", material)
    }

    /// Returns the patch's two root nodes: the mesh and the skeleton.
    fn patch(&mut self, patch: &Patch, number: usize, material: usize) -> [usize; 2] {
        let (flood, name) = (self.flood, format!("patch{number}"));
        let vertices = patch.vertices(&flood.grid);
        let bound: Vec<Vec3> =
            vertices.iter().map(|&vertex| flood.clip.bind.positions[vertex] + flood.origin).collect();

        let mut joints: Vec<usize> = vertices.iter().map(|&vertex| self.joint(vertex, number)).collect();
        let place = short_numbers(&flood.origin.to_array());
        let root =
            self.glb.push("nodes", json!({"name": format!("{name}_root"), "translation": place, "children": joints}));
        joints.insert(0, root);
        let unbind: Vec<Mat4> =
            [&flood.origin].into_iter().chain(&bound).map(|&at| Mat4::from_translation(0.0 - at)).collect();
        let unbind = self.glb.data("inverse bind matrices", &unbind);
        let skin = self
            .glb
            .push("skins", json!({"name": name, "skeleton": root, "joints": joints, "inverseBindMatrices": unbind}));

        let (attributes, indices) =
            (self.attributes(&vertices, &bound), self.glb.indices(&patch.triangles(&flood.grid)));
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
        let mesh = self.glb.push("meshes", json!({"name": name, "primitives": [primitive]}));
        let extras = json!({"clip_bounds": flood.clip_bounds(vertices.into_iter())});
        [self.glb.push("nodes", json!({"name": name, "mesh": mesh, "skin": skin, "extras": extras})), root]
    }

    fn attributes(&mut self, vertices: &[usize], bound: &[Vec3]) -> Value {
        let (Flood { grid, clip, foam, .. }, glb) = (self.flood, &mut self.glb);
        let turned =
            |axis: Vec3| vertices.iter().map(move |&vertex| (clip.bind.orientations[vertex] * axis).normalize());
        let uv = |&vertex: &usize| {
            let (column, row) = ((vertex / grid.rows) as f32, (vertex % grid.rows) as f32);
            Vec2::new(column / (grid.columns - 1) as f32, 1.0 - row / (grid.rows - 1) as f32)
        };
        // Joint 0 is the root.
        let joints = 1..=vertices.len();
        let joints = match u8::try_from(vertices.len()) {
            Ok(_) => glb.attribute("JOINTS_0", &joints.map(|joint| [joint as u8, 0, 0, 0]).collect::<Vec<_>>()),
            Err(_) => glb.attribute("JOINTS_0", &joints.map(|joint| [joint as u16, 0, 0, 0]).collect::<Vec<_>>()),
        };
        let mut attributes = json!({
            "POSITION": glb.positions(bound),
            "NORMAL": glb.attribute("NORMAL", &turned(Vec3::Z).collect::<Vec<_>>()),
            "TANGENT": glb.attribute("TANGENT", &turned(Vec3::X).map(|tangent| tangent.extend(1.0)).collect::<Vec<Vec4>>()),
            "TEXCOORD_0": glb.attribute("TEXCOORD_0", &vertices.iter().map(uv).collect::<Vec<_>>()),
            "JOINTS_0": joints,
            "WEIGHTS_0": glb.attribute("WEIGHTS_0", &vec![Unorm8x4([255, 0, 0, 0]); vertices.len()]),
        });
        if foam.is_some() {
            let texel = |&vertex: &usize| Vec2::new((vertex as f32 + 0.5) / grid.vertex_count() as f32, 0.0);
            attributes["TEXCOORD_1"] =
                json!(glb.attribute("TEXCOORD_1", &vertices.iter().map(texel).collect::<Vec<_>>()));
        }
        attributes
    }

    /// A node for a vertex, with its channels.
    fn joint(&mut self, vertex: usize, patch_number: usize) -> usize {
        let clip = &self.flood.clip;
        let place = short_numbers(&clip.bind.positions[vertex].to_array());
        let node = self.glb.push("nodes", json!({"name": format!("p{patch_number}v{vertex}"), "translation": place}));
        if !self.vertex_samplers.contains_key(&vertex) {
            let (translation, rotation) = (&clip.joints[vertex].translation, &clip.joints[vertex].rotation);
            let moves = self.glb.translations(&translation.values, clip.position_exponent);
            let turns = self.glb.rotations(&rotation.values, clip.rotation_bits);
            let samplers = [self.sampler(&translation.keys, moves), self.sampler(&rotation.keys, turns)];
            self.vertex_samplers.insert(vertex, samplers);
        }
        for (sampler, path) in self.vertex_samplers[&vertex].into_iter().zip(["translation", "rotation"]) {
            self.channels.push(json!({"sampler": sampler, "target": {"node": node, "path": path}}));
        }
        node
    }

    fn sampler(&mut self, keys: &'a [u32], output: usize) -> usize {
        let times = || self.glb.times(&keys.iter().map(|&key| self.flood.clip.times[key as usize]).collect::<Vec<_>>());
        let input = *self.time_accessors.entry(keys).or_insert_with(times);
        self.samplers.push(json!({"input": input, "output": output}));
        self.samplers.len() - 1
    }
}
