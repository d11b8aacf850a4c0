//! Small buildings to bake, and a viewer of the result that shares no code with the product.

use std::io::Cursor;

use glam::{Mat4, Vec2, Vec3, Vec4};
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

use crate::support::gltf_file::GltfFile;

/// The side of a test texture, in texels.
const TEXTURE_SIZE: u32 = 32;
/// How far a baked channel may be from the expected one, in steps of 255, since texels are filtered.
const COLOUR_TOLERANCE: u8 = 12;

/// For each face of a box: its outward normal, and the direction to the right for someone who looks at it.
pub const BOX_FACES: [(Vec3, Vec3); 6] = [
    (Vec3::X, Vec3::NEG_Z),
    (Vec3::NEG_X, Vec3::Z),
    (Vec3::Y, Vec3::X),
    (Vec3::NEG_Y, Vec3::X),
    (Vec3::Z, Vec3::X),
    (Vec3::NEG_Z, Vec3::NEG_X),
];

/// Builds the GLB of a building.
#[derive(Default)]
pub struct TestBuilding {
    pub glb: GltfFile,
    roots: Vec<usize>,
}

impl TestBuilding {
    pub fn add_colour_material(&mut self, colour: [f32; 3]) -> usize {
        self.glb.push("materials", colour_material(colour))
    }

    /// `texel` gives the RGBA at a column and a row, counted from the top left.
    pub fn add_texture(&mut self, texel: impl Fn(u32, u32) -> [u8; 4]) -> usize {
        let mut png = Cursor::new(Vec::new());
        let image = RgbaImage::from_fn(TEXTURE_SIZE, TEXTURE_SIZE, |x, y| texel(x, y).into());
        image.write_to(&mut png, ImageFormat::Png).unwrap();
        let image = self.glb.png("picture", png.get_ref());
        self.glb.push("textures", json!({"source": image}))
    }

    /// Adds a double-sided, alpha-tested material with a texture.
    pub fn add_cutout_material(&mut self, texel: impl Fn(u32, u32) -> [u8; 4]) -> usize {
        let pbr = json!({"baseColorTexture": {"index": self.add_texture(texel)}, "metallicFactor": 0});
        self.glb.push("materials", json!({"pbrMetallicRoughness": pbr, "alphaMode": "MASK", "doubleSided": true}))
    }

    /// Adds the accessors of a quad with the half extents `right` and `up`, and returns its primitive.
    pub fn add_quad(&mut self, centre: Vec3, right: Vec3, up: Vec3, material: usize) -> Value {
        let uvs = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE];
        let corners = uvs.map(|uv| centre + right * (uv.x * 2.0 - 1.0) + up * (1.0 - uv.y * 2.0));
        let attributes = json!({"POSITION": self.glb.positions(&corners), "TEXCOORD_0": self.glb.attribute(&uvs)});
        json!({"attributes": attributes, "indices": self.glb.indices(&[[0, 2, 1], [1, 2, 3]]), "material": material})
    }

    /// Adds a box with a material for each of [`BOX_FACES`].
    pub fn add_box_mesh(&mut self, low: [f32; 3], high: [f32; 3], materials: [usize; 6]) -> usize {
        let centre = Vec3::from(low).midpoint(high.into());
        let half = (Vec3::from(high) - Vec3::from(low)) / 2.0;
        let face = |((outward, right), material): ((Vec3, Vec3), usize)| {
            self.add_quad(centre + outward * half, right * half, outward.cross(right) * half, material)
        };
        let primitives: Vec<Value> = BOX_FACES.into_iter().zip(materials).map(face).collect();
        self.glb.push("meshes", json!({"primitives": primitives}))
    }

    /// Adds a root node with a box of one colour.
    pub fn add_box(&mut self, low: [f32; 3], high: [f32; 3], colour: [f32; 3]) {
        self.add_box_of(low, high, colour_material(colour));
    }

    /// The same with any material.
    pub fn add_box_of(&mut self, low: [f32; 3], high: [f32; 3], material: Value) {
        let material = self.glb.push("materials", material);
        let mesh = self.add_box_mesh(low, high, [material; 6]);
        self.add_root(json!({"mesh": mesh}));
    }

    pub fn add_root(&mut self, node: Value) {
        self.roots.push(self.glb.push("nodes", node));
    }

    pub fn finish(self) -> Vec<u8> {
        self.glb.finish(&self.roots)
    }
}

fn colour_material([r, g, b]: [f32; 3]) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": [r, g, b, 1], "metallicFactor": 0}})
}

/// Ray-traces a baked GLB.
pub struct Viewer {
    pub file: gltf::Gltf,
    pub triangles: Vec<Triangle>,
    images: Vec<RgbaImage>,
}

/// A triangle in world space.
pub struct Triangle {
    pub node: String,
    pub corners: [Vec3; 3],
    pub uvs: [Vec2; 3],
    material: usize,
    is_double_sided: bool,
    normal: Vec3,
    tangent: Vec4,
}

/// The surface that a ray hit.
#[derive(Debug)]
pub struct Fragment {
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
        let blob = file.blob.as_deref().unwrap();
        let triangles =
            file.default_scene().unwrap().nodes().flat_map(|node| read_node(&node, Mat4::IDENTITY, blob)).collect();
        let decode = |image: gltf::Image| {
            let gltf::image::Source::View { view, .. } = image.source() else { panic!("an image is not in the GLB") };
            image::load_from_memory(&blob[view.offset()..][..view.length()]).unwrap().to_rgba8()
        };
        Self { images: file.images().map(decode).collect(), file, triangles }
    }

    /// What is seen from far out along `outward`, looking at `target`, with back faces culled unless their material is
    /// double-sided.
    pub fn trace(&self, target: impl Into<Vec3>, outward: Vec3) -> Option<Fragment> {
        let target = target.into();
        let fragments = self.triangles.iter().filter_map(|triangle| {
            let [a, b, c] = triangle.corners.map(|corner| corner - target);
            let areas = Vec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|normal| normal.dot(outward)));
            let areas = if triangle.is_double_sided { areas * areas.element_sum().signum() } else { areas };
            let is_hit = areas.min_element() >= 0.0 && areas.element_sum() > 0.0;
            if is_hit { self.shade(triangle, areas / areas.element_sum()) } else { None }
        });
        fragments.max_by(|a, b| a.point.dot(outward).total_cmp(&b.point.dot(outward)))
    }

    /// As [`Self::trace`], and asserts that the ray hits a surface of this colour.
    #[track_caller]
    pub fn assert_colour(&self, target: impl Into<Vec3>, outward: Vec3, colour: [u8; 3]) -> Fragment {
        let target = target.into();
        let hit = self.trace(target, outward).unwrap_or_else(|| panic!("nothing at {target} from {outward}"));
        let is_close =
            hit.colour.iter().zip(colour).all(|(found, expected)| found.abs_diff(expected) <= COLOUR_TOLERANCE);
        assert!(is_close, "{hit:?} at {target} from {outward}, not {colour:?}");
        hit
    }

    /// The surface at these barycentric weights, or `None` if the alpha test discards it.
    fn shade(&self, triangle: &Triangle, weights: Vec3) -> Option<Fragment> {
        let material = self.file.materials().nth(triangle.material).unwrap();
        let pbr = material.pbr_metallic_roughness();
        let uv: Vec2 = (0..3).map(|corner| triangle.uvs[corner] * weights[corner]).sum();
        let sample = |texture: gltf::Texture| {
            let image = &self.images[texture.source().index()];
            image.get_pixel((uv.x * image.width() as f32) as u32, (uv.y * image.height() as f32) as u32).0
        };

        let [colour @ .., alpha] =
            pbr.base_color_texture().map_or(encode_srgb(&pbr.base_color_factor()), |slot| sample(slot.texture()));
        if alpha < 128 && material.alpha_mode() != gltf::material::AlphaMode::Opaque {
            return None;
        }
        let normal_texel = material.normal_texture().map(|slot| sample(slot.texture()));
        let [x, y, z, _] =
            normal_texel.map_or([0.0, 0.0, 1.0, 0.0], |texel| texel.map(|byte| f32::from(byte) / 127.5 - 1.0));
        let orm = pbr.metallic_roughness_texture().map_or([255; 4], |slot| sample(slot.texture()));
        let [emission @ .., _] =
            material.emissive_texture().map_or(encode_srgb(&material.emissive_factor()), |slot| sample(slot.texture()));
        let tangent = triangle.tangent.truncate();
        let bitangent = triangle.normal.cross(tangent) * triangle.tangent.w;
        Some(Fragment {
            point: (0..3).map(|corner| triangle.corners[corner] * weights[corner]).sum(),
            colour,
            normal: (tangent * x + bitangent * y + triangle.normal * z).normalize(),
            emission,
            roughness: pbr.roughness_factor() * f32::from(orm[1]) / 255.0,
            metalness: pbr.metallic_factor() * f32::from(orm[2]) / 255.0,
        })
    }
}

/// A material's linear factor as an opaque texel.
fn encode_srgb(linear: &[f32]) -> [u8; 4] {
    let encode = |value: f32| if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    [encode(linear[0]), encode(linear[1]), encode(linear[2]), 1.0].map(|value| (value * 255.0).round() as u8)
}

/// The triangles of a node and of those below it.
fn read_node(node: &gltf::Node, parent: Mat4, blob: &[u8]) -> Vec<Triangle> {
    let world = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
    let primitives = node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
    let own = primitives.flat_map(|primitive| read_primitive(node, &primitive, world, blob));
    own.chain(node.children().flat_map(|child| read_node(&child, world, blob))).collect()
}

/// Each triangle takes the normal and tangent of its first vertex.
fn read_primitive(node: &gltf::Node, primitive: &gltf::Primitive, world: Mat4, blob: &[u8]) -> Vec<Triangle> {
    let reader = primitive.reader(|_| Some(blob));
    let positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
    let uvs: Vec<Vec2> = reader.read_tex_coords(0).unwrap().into_f32().map(Vec2::from).collect();
    let normals: Vec<Vec3> = reader.read_normals().unwrap().map(Vec3::from).collect();
    let tangents: Vec<Vec4> = reader.read_tangents().unwrap().map(Vec4::from).collect();
    let indices: Vec<usize> = reader.read_indices().unwrap().into_u32().map(|index| index as usize).collect();

    let to_triangle = |&vertices: &[usize; 3]| {
        let tangent = tangents[vertices[0]];
        Triangle {
            node: node.name().unwrap().to_owned(),
            corners: vertices.map(|vertex| world.transform_point3(positions[vertex])),
            uvs: vertices.map(|vertex| uvs[vertex]),
            material: primitive.material().index().unwrap(),
            is_double_sided: primitive.material().double_sided(),
            normal: world.transform_vector3(normals[vertices[0]]).normalize(),
            tangent: world.transform_vector3(tangent.truncate()).normalize().extend(tangent.w),
        }
    };
    indices.as_chunks::<3>().0.iter().map(to_triangle).collect()
}
