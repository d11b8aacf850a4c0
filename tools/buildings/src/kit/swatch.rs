//! A material, and how its texture lies, for surfaces that are generated to match a kit.

use bakehouse_model::{Library, Material, Prefab, Primitive, Reflectance};
use bakehouse_texture::srgb;
use glam::{Affine2, Mat2, Vec2, Vec3, Vec4};

/// A piece of an atlas that is smaller would need too many repeats, and gives only its colour.
const MIN_TILE_M: f32 = 0.9;
const UV_TOLERANCE: f32 = 2e-3;
/// A face whose normal rises less is no part of a roof's top.
const MIN_ROOF_NORMAL_Y: f32 = 0.3;

#[derive(Clone, Copy, Debug)]
pub struct Swatch {
    pub material: usize,
    /// From metres along and up a surface. A material without textures has none.
    pub uvs: Option<Affine2>,
    /// The size after which the UVs start again, as those of an atlas must; infinite if they run on.
    pub tile_m: Vec2,
    pub colour: Option<Vec4>,
}

/// The directions along and up a surface. A level one runs along `level`.
pub fn axes(normal: Vec3, level: Vec3) -> [Vec3; 2] {
    let along = Some(Vec3::Y.cross(normal)).filter(|along| along.length() > 1e-3).map_or(level, Vec3::normalize);
    [along, normal.cross(along)]
}

impl Swatch {
    /// Of a colour such as `#c03020`.
    pub fn plain(name: &str, colour: &str, roughness: f32, library: &mut Library) -> Self {
        let material = library.add_material(Material {
            name: name.to_owned(),
            base_colour: srgb::parse_colour(colour).unwrap_or(Vec3::ONE).extend(1.0),
            reflectance: Reflectance::untextured(0.0, roughness),
            ..Material::default()
        });
        Self { material, uvs: None, tile_m: Vec2::INFINITY, colour: None }
    }

    /// From the largest face of a material that looks at the street.
    pub fn of_wall(prefab: &Prefab, material: Option<usize>, library: &Library) -> Option<Self> {
        Self::of_largest(prefab, library, |primitive, area| (Some(primitive.material) == material, area.z))
    }

    /// From the largest face of the material that covers most from above.
    pub fn of_roof(prefab: &Prefab, library: &Library) -> Option<Self> {
        let cover = |primitive: &&Primitive| -> f32 {
            (0..primitive.mesh.triangles.len()).map(|triangle| primitive.mesh.area_normal(triangle).y.max(0.0)).sum()
        };
        let material = prefab.drawn().max_by(|a, b| cover(a).total_cmp(&cover(b)))?.material;
        Self::of_largest(prefab, library, |primitive, area| {
            (primitive.material == material && area.normalize_or_zero().y > MIN_ROOF_NORMAL_Y, area.length())
        })
    }

    /// `score` says of a face, by its area and normal, whether it is wanted and how much.
    fn of_largest(prefab: &Prefab, library: &Library, score: impl Fn(&Primitive, Vec3) -> (bool, f32)) -> Option<Self> {
        let faces = prefab.drawn().flat_map(|it| (0..it.mesh.triangles.len()).map(move |triangle| (it, triangle)));
        let scored = faces.map(|(it, triangle)| (score(it, it.mesh.area_normal(triangle)), it, triangle));
        let (_, primitive, triangle) = scored.max_by(|(a, ..), (b, ..)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        let first = primitive.mesh.triangles[triangle][0] as usize;
        let colour = primitive.colour_sets.first().map(|colours| colours[first]);
        let colour = colour.map(|colour| if primitive.colours_are_srgb { srgb::to_linear(colour) } else { colour });
        let swatch = Self { material: primitive.material, uvs: None, tile_m: Vec2::INFINITY, colour };
        let slot = library.materials()[primitive.material].textures().next();
        Some(match slot.zip(primitive.uv_sets.first()) {
            Some((slot, uvs)) => swatch.textured(primitive, triangle, uvs, slot.transform.matrix2),
            None => swatch,
        })
    }

    fn textured(self, primitive: &Primitive, triangle: usize, uvs: &[Vec2], to_image: Mat2) -> Self {
        let mesh = &primitive.mesh;
        let [along, up] = axes(mesh.area_normal(triangle).normalize_or(Vec3::Z), Vec3::X);
        let flat = |vertex: u32| {
            Vec2::new(mesh.positions[vertex as usize].dot(along), mesh.positions[vertex as usize].dot(up))
        };
        let [a, b, c] = mesh.triangles[triangle].map(flat);
        let [uv_a, uv_b, uv_c] = mesh.triangles[triangle].map(|vertex| uvs[vertex as usize]);
        let gradient = Mat2::from_cols(uv_b - uv_a, uv_c - uv_a) * Mat2::from_cols(b - a, c - a).inverse();
        let predict = |point: Vec2| uv_a + gradient * (point - a);

        // The texture is known to be this surface's as far as the same mapping reaches.
        let agrees = |&vertex: &u32| predict(flat(vertex)).abs_diff_eq(uvs[vertex as usize], UV_TOLERANCE);
        let alike = mesh.triangles.iter().filter(|corners| corners.iter().all(agrees)).flatten();
        let [low, high] = alike.fold([a, a], |[low, high], &vertex| [low.min(flat(vertex)), high.max(flat(vertex))]);
        let tile = |axis: usize| {
            let span = (to_image * gradient.col(axis) * (high - low)[axis]).abs().max_element();
            if (UV_TOLERANCE..1.0 - UV_TOLERANCE).contains(&span) { (high - low)[axis] } else { f32::INFINITY }
        };
        let tile_m = Vec2::new(tile(0), tile(1));
        if gradient.is_finite() && tile_m.min_element() >= MIN_TILE_M {
            return Self { uvs: Some(Affine2::from_mat2_translation(gradient, predict(low))), tile_m, ..self };
        }
        Self { uvs: Some(Affine2::from_mat2_translation(Mat2::ZERO, (uv_a + uv_b + uv_c) / 3.0)), ..self }
    }
}
