//! Small buildings to bake, and a viewer of the result that shares no code with the product.

use std::io::Cursor;

use glam::{Mat4, Vec2, Vec3, Vec4};
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

use crate::support::gltf_file::GltfFile;

/// Outward, and the right of someone who looks at that face.
pub const FACES: [(Vec3, Vec3); 6] = [
    (Vec3::X, Vec3::NEG_Z),
    (Vec3::NEG_X, Vec3::Z),
    (Vec3::Y, Vec3::X),
    (Vec3::NEG_Y, Vec3::X),
    (Vec3::Z, Vec3::X),
    (Vec3::NEG_Z, Vec3::NEG_X),
];

pub struct Source {
    pub glb: GltfFile,
    roots: Vec<usize>,
}

impl Source {
    pub fn new() -> Self {
        Self { glb: GltfFile::default(), roots: Vec::new() }
    }

    pub fn paint(&mut self, [r, g, b]: [f32; 3]) -> usize {
        self.glb
            .push("materials", json!({"pbrMetallicRoughness": {"baseColorFactor": [r, g, b, 1], "metallicFactor": 0}}))
    }

    /// A texture of 32 x 32, from its top left.
    pub fn texture(&mut self, texel: impl Fn(u32, u32) -> [u8; 4]) -> usize {
        let mut png = Cursor::new(Vec::new());
        RgbaImage::from_fn(32, 32, |x, y| texel(x, y).into()).write_to(&mut png, ImageFormat::Png).unwrap();
        let image = self.glb.png("picture", png.get_ref());
        self.glb.push("textures", json!({"source": image}))
    }

    /// A double-sided cut-out.
    pub fn picture(&mut self, texel: impl Fn(u32, u32) -> [u8; 4]) -> usize {
        let finish = json!({"baseColorTexture": {"index": self.texture(texel)}, "metallicFactor": 0});
        self.glb.push("materials", json!({"pbrMetallicRoughness": finish, "alphaMode": "MASK", "doubleSided": true}))
    }

    /// A primitive that reaches `right` and `up` from its centre each way.
    pub fn quad(&mut self, centre: Vec3, right: Vec3, up: Vec3, material: usize) -> Value {
        let uvs = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE];
        let corners = uvs.map(|uv| centre + right * (uv.x * 2.0 - 1.0) + up * (1.0 - uv.y * 2.0));
        let attributes = json!({"POSITION": self.glb.positions(&corners), "TEXCOORD_0": self.glb.attribute(&uvs)});
        json!({"attributes": attributes, "indices": self.glb.indices(&[[0, 2, 1], [1, 2, 3]]), "material": material})
    }

    /// A mesh with a material for each of [`FACES`].
    pub fn block(&mut self, low: [f32; 3], high: [f32; 3], materials: [usize; 6]) -> usize {
        let (centre, half) = (Vec3::from(low).midpoint(high.into()), (Vec3::from(high) - Vec3::from(low)) / 2.0);
        let face = |((out, right), material): ((Vec3, Vec3), usize)| {
            self.quad(centre + out * half, right * half, out.cross(right) * half, material)
        };
        let primitives: Vec<Value> = FACES.into_iter().zip(materials).map(face).collect();
        self.glb.push("meshes", json!({"primitives": primitives}))
    }

    /// Draws a box of one colour.
    pub fn solid(&mut self, low: [f32; 3], high: [f32; 3], colour: [f32; 3]) {
        let material = self.paint(colour);
        let mesh = self.block(low, high, [material; 6]);
        self.place(json!({"mesh": mesh}));
    }

    pub fn place(&mut self, node: Value) {
        self.roots.push(self.glb.push("nodes", node));
    }

    pub fn finish(self) -> Vec<u8> {
        self.glb.finish(&self.roots)
    }
}

pub struct Viewer {
    pub file: gltf::Gltf,
    pub triangles: Vec<Triangle>,
    images: Vec<RgbaImage>,
}

pub struct Triangle {
    pub node: String,
    pub corners: [Vec3; 3],
    pub uvs: [Vec2; 3],
    material: usize,
    normal: Vec3,
    tangent: Vec4,
}

#[derive(Debug)]
pub struct Seen {
    pub point: Vec3,
    pub colour: [u8; 3],
    pub normal: Vec3,
    pub emission: [u8; 3],
    pub roughness: f32,
    pub metalness: f32,
}

impl Viewer {
    pub fn open(bytes: &[u8]) -> Self {
        let file = gltf::Gltf::from_slice(bytes).unwrap();
        let (blob, mut triangles) = (file.blob.as_deref().unwrap(), Vec::new());
        for node in file.nodes() {
            let (world, primitive) = (
                Mat4::from_cols_array_2d(&node.transform().matrix()),
                node.mesh().unwrap().primitives().next().unwrap(),
            );
            let reader = primitive.reader(|_| Some(blob));
            let points: Vec<Vec3> =
                reader.read_positions().unwrap().map(|it| world.transform_point3(it.into())).collect();
            let uvs: Vec<Vec2> = reader.read_tex_coords(0).unwrap().into_f32().map(Vec2::from).collect();
            let (normals, tangents): (Vec<_>, Vec<_>) =
                reader.read_normals().unwrap().zip(reader.read_tangents().unwrap().map(Vec4::from)).unzip();
            let indices: Vec<usize> = reader.read_indices().unwrap().into_u32().map(|it| it as usize).collect();
            triangles.extend(indices.as_chunks::<3>().0.iter().map(|&at| Triangle {
                node: node.name().unwrap().to_owned(),
                corners: at.map(|it| points[it]),
                uvs: at.map(|it| uvs[it]),
                material: primitive.material().index().unwrap(),
                normal: world.transform_vector3(normals[at[0]].into()).normalize(),
                tangent: world.transform_vector3(tangents[at[0]].truncate()).normalize().extend(tangents[at[0]].w),
            }));
        }
        let image = |image: gltf::Image| {
            let gltf::image::Source::View { view, .. } = image.source() else { panic!("an image is outside") };
            image::load_from_memory(&blob[view.offset()..][..view.length()]).unwrap().to_rgba8()
        };
        Self { images: file.images().map(image).collect(), file, triangles }
    }

    /// What is seen from far out along `outward`, looking at `target`, with back faces culled.
    pub fn look(&self, target: impl Into<Vec3>, outward: Vec3) -> Option<Seen> {
        let target = target.into();
        let seen = self.triangles.iter().filter_map(|triangle| {
            let [a, b, c] = triangle.corners.map(|corner| corner - target);
            let areas = Vec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|it| it.dot(outward)));
            let shares =
                (areas.min_element() >= 0.0 && areas.element_sum() > 0.0).then(|| areas / areas.element_sum())?;
            self.shade(triangle, shares)
        });
        seen.max_by(|a, b| a.point.dot(outward).total_cmp(&b.point.dot(outward)))
    }

    #[track_caller]
    pub fn sees(&self, target: impl Into<Vec3>, outward: Vec3, colour: [u8; 3]) -> Seen {
        let target = target.into();
        let seen = self.look(target, outward).unwrap_or_else(|| panic!("nothing at {target} from {outward}"));
        let is_close = seen.colour.iter().zip(colour).all(|(found, meant)| found.abs_diff(meant) <= 12);
        assert!(is_close, "{seen:?} at {target} from {outward}, not {colour:?}");
        seen
    }

    fn shade(&self, triangle: &Triangle, shares: Vec3) -> Option<Seen> {
        let material = self.file.materials().nth(triangle.material).unwrap();
        let uv: Vec2 = (0..3).map(|at| triangle.uvs[at] * shares[at]).sum();
        let texel = |texture: gltf::Texture| {
            let image = &self.images[texture.source().index()];
            image.get_pixel((uv.x * image.width() as f32) as u32, (uv.y * image.height() as f32) as u32).0
        };
        let finish = material.pbr_metallic_roughness();
        let [r, g, b, alpha] = texel(finish.base_color_texture().unwrap().texture());
        let [x, y, z, _] = texel(material.normal_texture().unwrap().texture()).map(|it| f32::from(it) / 127.5 - 1.0);
        let orm = finish.metallic_roughness_texture().map_or([255; 4], |it| texel(it.texture()));
        let [glow @ .., _] = material.emissive_texture().map_or([0; 4], |it| texel(it.texture()));
        let (normal, tangent) = (triangle.normal, triangle.tangent.truncate());
        (alpha >= 128 || material.alpha_mode() == gltf::material::AlphaMode::Opaque).then(|| Seen {
            point: (0..3).map(|at| triangle.corners[at] * shares[at]).sum(),
            colour: [r, g, b],
            normal: (tangent * x + normal.cross(tangent) * triangle.tangent.w * y + normal * z).normalize(),
            emission: glow,
            roughness: finish.roughness_factor() * f32::from(orm[1]) / 255.0,
            metalness: finish.metallic_factor() * f32::from(orm[2]) / 255.0,
        })
    }
}
