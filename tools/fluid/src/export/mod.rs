//! Writes patches as a GLB: one skin a patch, and one animation.

pub mod vertex_animation;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_scene::writer::{Glb, Unorm8x4, short_numbers};
use glam::{Mat4, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use crate::Flood;
use crate::emitters::KINDS;
use crate::grid::Patch;
use crate::keys::without_flips;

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
            joint_samplers: BTreeMap::new(),
            samplers: Vec::new(),
            channels: Vec::new(),
        };
        let (material, mut roots) = (export.material()?, Vec::new());
        for number in patches.clone() {
            match self.has_vertex_textures {
                true => roots.push(export.still_mesh(material)),
                false => roots.extend(export.patch(&self.grid.patches[number], number + 1, material)),
            }
        }
        roots.extend((patches.start == 0 && !self.emitters.is_empty()).then(|| export.emitters()));
        let Export { mut glb, samplers, channels, .. } = export;
        if !channels.is_empty() {
            let mut animation = json!({"name": "flood"});
            (animation["samplers"], animation["channels"]) = (samplers.into(), channels.into());
            glb.push("animations", animation);
        }
        let vertices = self.grid.patches[patches].iter().flat_map(|patch| patch.vertices(&self.grid));
        glb.scene(&roots, json!({"clip_bounds": self.clip_bounds(vertices)}));
        glb.finish()
    }

    /// The box in the world that these vertices never leave.
    pub(crate) fn clip_bounds(&self, vertices: impl Iterator<Item = usize>) -> Value {
        let Bounds { min, max } = vertices.fold(Bounds::EMPTY, |all, vertex| all.union(self.reaches[vertex]));
        let (min, max) = (min + self.origin, max + self.origin);
        json!([short_numbers(&min.to_array()), short_numbers(&max.to_array())])
    }
}

struct Export<'a> {
    flood: &'a Flood,
    glb: Glb,
    time_accessors: BTreeMap<&'a [u32], usize>,
    /// Joints on a seam share their samplers, so no engine can pull them apart.
    joint_samplers: BTreeMap<usize, [usize; 2]>,
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

impl<'a> Export<'a> {
    fn material(&mut self) -> Result<usize> {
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
        if self.flood.has_vertex_textures {
            material["extras"]["vertex_animation"] = self.vertex_textures()?;
        }
        Ok(self.glb.push("materials", material))
    }

    /// Returns the patch's two root nodes: the mesh and the skeleton.
    fn patch(&mut self, patch: &Patch, number: usize, material: usize) -> [usize; 2] {
        let (flood, name) = (self.flood, format!("patch{number}"));
        let vertices = patch.vertices(&flood.grid);
        let used = flood.skin.joints_of(&vertices);
        let bound: Vec<Vec3> = used.iter().map(|&joint| flood.clip.bind.positions[joint] + flood.origin).collect();

        let mut joints: Vec<usize> = used.iter().map(|&joint| self.joint(joint, number)).collect();
        let place = short_numbers(&flood.origin.to_array());
        let root =
            self.glb.push("nodes", json!({"name": format!("{name}_root"), "translation": place, "children": joints}));
        joints.insert(0, root);
        if flood.skin.is_shared && flood.clip.is_dry.contains(&true) {
            let scales: Vec<Vec3> = flood.clip.is_dry.iter().map(|&is_dry| Vec3::splat(f32::from(!is_dry))).collect();
            let (times, scales) = (self.glb.times(&flood.clip.times), self.glb.data("scales", &scales));
            self.channel(root, "scale", times, scales);
        }
        let unbind: Vec<Mat4> =
            [&flood.origin].into_iter().chain(&bound).map(|&at| Mat4::from_translation(0.0 - at)).collect();
        let unbind = self.glb.data("inverse bind matrices", &unbind);
        let skin = self
            .glb
            .push("skins", json!({"name": name, "skeleton": root, "joints": joints, "inverseBindMatrices": unbind}));

        let mut triangles = patch.triangles(&flood.grid);
        // Cells that are always hidden between pieces would show as threads where vertices share joints.
        let is_shown = |corners: &[u32; 3]| !flood.hidden.contains(&corners.map(|it| vertices[it as usize] as u32));
        if triangles.iter().any(is_shown) {
            triangles.retain(is_shown);
        }
        let (attributes, indices) = (self.attributes(&vertices, Some(&used)), self.glb.indices(&triangles));
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
        let mesh = self.glb.push("meshes", json!({"name": name, "primitives": [primitive]}));
        let extras = json!({"clip_bounds": flood.clip_bounds(vertices.into_iter())});
        [self.glb.push("nodes", json!({"name": name, "mesh": mesh, "skin": skin, "extras": extras})), root]
    }

    /// With the weights of a skin that has these joints after its root, if it is given.
    fn attributes(&mut self, vertices: &[usize], used: Option<&[usize]>) -> Value {
        let (Flood { grid, skin, foam, origin, .. }, glb) = (self.flood, &mut self.glb);
        let bound: Vec<Vec3> = vertices.iter().map(|&vertex| skin.rest.positions[vertex] + origin).collect();
        let turned =
            |axis: Vec3| vertices.iter().map(move |&vertex| (skin.rest.orientations[vertex] * axis).normalize());
        let uv = |&vertex: &usize| {
            let (column, row) = ((vertex / grid.rows) as f32, (vertex % grid.rows) as f32);
            Vec2::new(column / (grid.columns - 1) as f32, 1.0 - row / (grid.rows - 1) as f32)
        };
        let influences = || vertices.iter().map(|&vertex| skin.influences[vertex]);
        let joints = used.map(|used| {
            let places: BTreeMap<usize, u16> = used.iter().copied().zip(1..=u16::MAX).collect();
            let joints = influences().map(|it| {
                [0, 1, 2, 3].map(|at| if it.weights[at] > 0 { places[&(it.joints[at] as usize)] } else { 0 })
            });
            match u8::try_from(used.len()) {
                Ok(_) => glb.attribute("JOINTS_0", &joints.map(|it| it.map(|joint| joint as u8)).collect::<Vec<_>>()),
                Err(_) => glb.attribute("JOINTS_0", &joints.collect::<Vec<_>>()),
            }
        });
        let mut attributes = json!({
            "POSITION": glb.positions(&bound),
            "NORMAL": glb.attribute("NORMAL", &turned(Vec3::Z).collect::<Vec<_>>()),
            "TANGENT": glb.attribute("TANGENT", &turned(Vec3::X).map(|tangent| tangent.extend(1.0)).collect::<Vec<Vec4>>()),
            "TEXCOORD_0": glb.attribute("TEXCOORD_0", &vertices.iter().map(uv).collect::<Vec<_>>()),
        });
        if let Some(joints) = joints {
            attributes["JOINTS_0"] = json!(joints);
            attributes["WEIGHTS_0"] =
                json!(glb.attribute("WEIGHTS_0", &influences().map(|it| Unorm8x4(it.weights)).collect::<Vec<_>>()));
        }
        if foam.is_some() {
            let texel = |&vertex: &usize| Vec2::new((vertex as f32 + 0.5) / grid.vertex_count() as f32, 0.0);
            attributes["TEXCOORD_1"] =
                json!(glb.attribute("TEXCOORD_1", &vertices.iter().map(texel).collect::<Vec<_>>()));
        }
        attributes
    }

    /// A node for a joint, with its channels.
    fn joint(&mut self, joint: usize, patch_number: usize) -> usize {
        let clip = &self.flood.clip;
        let place = short_numbers(&clip.bind.positions[joint].to_array());
        let node = self.glb.push("nodes", json!({"name": format!("p{patch_number}j{joint}"), "translation": place}));
        if !self.joint_samplers.contains_key(&joint) {
            let (translation, rotation) = (&clip.joints[joint].translation, &clip.joints[joint].rotation);
            let moves = self.glb.translations(&translation.values, clip.position_exponent);
            let turns = self.glb.rotations(&rotation.values, clip.rotation_bits);
            let samplers = [self.sampler(&translation.keys, moves), self.sampler(&rotation.keys, turns)];
            self.joint_samplers.insert(joint, samplers);
        }
        for (sampler, path) in self.joint_samplers[&joint].into_iter().zip(["translation", "rotation"]) {
            self.channels.push(json!({"sampler": sampler, "target": {"node": node, "path": path}}));
        }
        node
    }

    /// A node with one for each emitter under it. Strength is scale, which is never quite zero, so that it can be inverted.
    fn emitters(&mut self) -> usize {
        let flood = self.flood;
        let times = self.glb.times(&flood.report.frames.iter().map(|frame| frame.seconds as f32).collect::<Vec<_>>());
        let mut children = Vec::new();
        for (number, emitter) in (1..).zip(&flood.emitters) {
            let place = short_numbers(&emitter.positions[0].to_array());
            let node = self.glb.push("nodes", json!({"name": format!("emitter{number}"), "translation": place, "extras": {"emitter": KINDS[emitter.kind]}}));
            let scales: Vec<Vec3> = emitter.strengths.iter().map(|strength| Vec3::splat(strength.max(1e-3))).collect();
            let outputs = [
                ("translation", self.glb.data("emitters", &emitter.positions)),
                ("rotation", self.glb.rotations(&without_flips(emitter.rotations.iter().copied()), 12)),
                ("scale", self.glb.data("scales", &scales)),
            ];
            outputs.into_iter().for_each(|(path, output)| self.channel(node, path, times, output));
            children.push(node);
        }
        self.glb.push(
            "nodes",
            json!({"name": "emitters", "translation": short_numbers(&flood.origin.to_array()), "children": children}),
        )
    }

    fn channel(&mut self, node: usize, path: &str, input: usize, output: usize) {
        self.channels.push(json!({"sampler": self.samplers.len(), "target": {"node": node, "path": path}}));
        self.samplers.push(json!({"input": input, "output": output}));
    }

    fn sampler(&mut self, keys: &'a [u32], output: usize) -> usize {
        let times = || self.glb.times(&keys.iter().map(|&key| self.flood.clip.times[key as usize]).collect::<Vec<_>>());
        let input = *self.time_accessors.entry(keys).or_insert_with(times);
        self.samplers.push(json!({"input": input, "output": output}));
        self.samplers.len() - 1
    }
}
