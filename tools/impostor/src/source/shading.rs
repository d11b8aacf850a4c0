//! Works out a source's material where a ray meets it.

use bakehouse_geometry::rays::Hit;
use bakehouse_model::{AlphaMode, Material, Primitive, Reflectance, TextureSlot};
use bakehouse_texture::srgb;
use glam::{Vec2, Vec3, Vec4};

use super::{Part, Source};

/// The light that glass, paint and stone reflect head on.
const DIELECTRIC: f32 = 0.04;

/// How a point looks. Colours are linear.
#[derive(Clone, Copy, Debug, Default)]
pub struct Surface {
    pub colour: Vec3,
    /// Toward the side that is seen.
    pub normal: Vec3,
    /// Occlusion, roughness and metalness.
    pub orm: Vec3,
    /// As a share of the district's brightest.
    pub emission: Vec3,
}

struct Point<'a> {
    source: &'a Source,
    hit: &'a Hit,
    part: &'a Part,
    primitive: &'a Primitive,
    material: &'a Material,
    vertices: [usize; 3],
    /// The share of its triangle that a sample stands for.
    share: f32,
}

/// The images that shading reads, and whether as sRGB.
pub fn images(material: &Material) -> impl Iterator<Item = (usize, bool)> {
    let (specular, metallic, roughness) = match material.reflectance {
        Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } => {
            (None, metallic_texture, roughness_texture)
        }
        Reflectance::SpecularGlossiness { texture, .. } => (texture, None, None),
    };
    let colours = [material.base_colour_texture, material.emissive_texture, specular];
    let numbers = [material.opacity_texture, material.normal_texture, material.occlusion_texture, metallic, roughness];
    let colours = colours.into_iter().flatten().map(|slot| (slot.image, true));
    colours.chain(numbers.into_iter().flatten().map(|slot| (slot.image, false)))
}

impl Source {
    /// The look around a hit, with textures averaged over a square of this side.
    #[inline]
    pub fn surface(&self, hit: &Hit, side: f32) -> Surface {
        let face = self.mesh.area_normal(hit.triangle as usize);
        let twice_area = face.length().max(1e-30);
        let point = self.point(hit, side * side / twice_area);
        let material = point.material;
        let (colour, roughness, metalness) = point.reflectance(point.base_colour().truncate());
        let occlusion = 1.0 + material.occlusion_strength * (point.texture(&material.occlusion_texture, false).x - 1.0);
        Surface {
            colour,
            normal: point.normal(face / twice_area) * if hit.front { 1.0 } else { -1.0 },
            orm: Vec3::new(occlusion, roughness, metalness),
            emission: material.emissive
                * point.texture(&material.emissive_texture, true).truncate()
                * self.emission_scale,
        }
    }

    /// Whether a masked or blended surface is there. An impostor cannot blend, so half opacity decides.
    pub(super) fn is_present(&self, hit: &Hit) -> bool {
        let point = self.point(hit, 0.0);
        let opacity = point.material.opacity_texture.map_or(1.0, |slot| {
            let has_alpha = self.textures[slot.image][0].as_ref().is_some_and(|chain| chain.has_alpha);
            point.texture(&Some(slot), false)[if has_alpha { 3 } else { 1 }]
        });
        let cutoff = if let AlphaMode::Mask { cutoff } = point.material.alpha_mode { cutoff } else { 0.5 };
        point.base_colour().w * opacity >= cutoff
    }

    #[inline]
    fn point<'a>(&'a self, hit: &'a Hit, share: f32) -> Point<'a> {
        let part = self.part(hit);
        let (primitive, material) = self.primitive(part);
        let [a, b, c] = primitive.mesh.triangles[(hit.triangle - part.first_triangle) as usize].map(|it| it as usize);
        let vertices = if part.is_mirrored { [a, c, b] } else { [a, b, c] };
        Point { source: self, hit, part, primitive, material, vertices, share }
    }
}

impl Point<'_> {
    #[inline]
    fn blend<T: Copy + std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        let weights = self.hit.barycentrics;
        a * weights.x + b * weights.y + c * weights.z
    }

    #[inline]
    fn of<T: Copy>(&self, values: &[T]) -> [T; 3] {
        [values[self.vertices[0]], values[self.vertices[1]], values[self.vertices[2]]]
    }

    #[inline]
    fn uvs(&self, slot: &TextureSlot) -> [Vec2; 3] {
        let sets = &self.primitive.uv_sets;
        let [a, b, c] = sets.get(slot.uv_set).or(sets.first()).map_or([Vec2::ZERO; 3], |set| self.of(set));
        [slot.transform.transform_point2(a), slot.transform.transform_point2(b), slot.transform.transform_point2(c)]
    }

    #[inline(always)]
    fn texture(&self, slot: &Option<TextureSlot>, is_srgb: bool) -> Vec4 {
        slot.as_ref().map_or(Vec4::ONE, |slot| self.sample(slot, is_srgb))
    }

    fn sample(&self, slot: &TextureSlot, is_srgb: bool) -> Vec4 {
        let Some(chain) = &self.source.textures[slot.image][usize::from(is_srgb)] else { return Vec4::ONE };
        let [a, b, c] = self.uvs(slot);
        chain.sample(slot, self.blend([a, b, c]), (b - a).perp_dot(c - a).abs() * self.share)
    }

    #[inline]
    fn base_colour(&self) -> Vec4 {
        let painted = self.primitive.colour_sets.first().map_or(Vec4::ONE, |set| {
            let colours = self.of(set);
            self.blend(if self.primitive.colours_are_srgb { colours.map(srgb::to_linear) } else { colours })
        });
        self.material.base_colour * painted * self.texture(&self.material.base_colour_texture, true)
    }

    /// Base colour, roughness and metalness.
    #[inline]
    fn reflectance(&self, colour: Vec3) -> (Vec3, f32, f32) {
        match &self.material.reflectance {
            _ if self.material.unlit => (colour, 1.0, 0.0),
            Reflectance::MetallicRoughness { metallic, metallic_texture, roughness, roughness_texture } => {
                let rough = self.texture(roughness_texture, false);
                let metal =
                    if metallic_texture == roughness_texture { rough } else { self.texture(metallic_texture, false) };
                (colour, roughness * rough.y, metallic * metal.z)
            }
            Reflectance::SpecularGlossiness { specular, glossiness, texture } => {
                let texel = self.texture(texture, true);
                let (colour, metalness) = as_metal(colour, *specular * texel.truncate());
                (colour, 1.0 - glossiness * texel.w, metalness)
            }
        }
    }

    /// On the front side.
    #[inline]
    fn normal(&self, face: Vec3) -> Vec3 {
        let smooth =
            self.primitive.normals.as_ref().map(|normals| self.part.turn_normals * self.blend(self.of(normals)));
        let normal = smooth.map_or(face, |normal| normal.normalize_or(face));
        let Some(slot) = &self.material.normal_texture else { return normal };
        let Some((right, up)) = self.tangents(slot, normal) else { return normal };
        let (bent, scale) = (self.sample(slot, false) * 2.0 - 1.0, self.material.normal_scale);
        ((right * bent.x + up * bent.y) * scale + normal * bent.z).normalize_or(normal)
    }

    /// The directions of a normal map's red and green.
    fn tangents(&self, slot: &TextureSlot, normal: Vec3) -> Option<(Vec3, Vec3)> {
        if let Some(tangents) = &self.primitive.tangents {
            let tangent = self.blend(self.of(tangents));
            let right =
                (self.part.turn_tangents * tangent.truncate()).reject_from_normalized(normal).try_normalize()?;
            return Some((
                right,
                normal.cross(right) * if (tangent.w < 0.0) != self.part.is_mirrored { -1.0 } else { 1.0 },
            ));
        }
        let ([a, b, c], [p, q, r]) = (self.uvs(slot), self.source.mesh.corners(self.hit.triangle as usize));
        let (first, second, side) = (b - a, c - a, (b - a).perp_dot(c - a).signum());
        let along_u = ((q - p) * second.y - (r - p) * first.y) * side;
        let along_v = ((r - p) * first.x - (q - p) * second.x) * side;
        let right = along_u.reject_from_normalized(normal).try_normalize()?;
        let up = normal.cross(right);
        Some((right, if up.dot(along_v) > 0.0 { -up } else { up }))
    }
}

/// The base colour and metalness that reflect as much as a diffuse and a specular colour do.
fn as_metal(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    let brightness = |colour: Vec3| (colour * colour).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt();
    let scattered = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
    // scattered = base (1 - m) and specular = DIELECTRIC (1 - m) + base m make a quadratic in m.
    let (b, c) = (brightness(scattered) + brightness(specular) - 2.0 * DIELECTRIC, DIELECTRIC - brightness(specular));
    let root = ((b * b - 4.0 * DIELECTRIC * c).max(0.0).sqrt() - b) / (2.0 * DIELECTRIC);
    let metalness = if c >= 0.0 { 0.0 } else { root.clamp(0.0, 1.0) };
    let from_specular = (specular - DIELECTRIC * (1.0 - metalness)) / metalness.max(1e-4);
    let base = (scattered / (1.0 - metalness).max(1e-4)).lerp(from_specular, metalness * metalness);
    (base.clamp(Vec3::ZERO, Vec3::ONE), metalness)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paint_stays_paint_and_gold_becomes_metal() {
        let (red, gold) = (Vec3::new(0.8, 0.1, 0.1), Vec3::new(1.0, 0.77, 0.34));
        let (paint, metal) = (as_metal(red, Vec3::splat(DIELECTRIC)), as_metal(Vec3::ZERO, gold));
        assert!(paint.0.abs_diff_eq(red, 1e-3) && paint.1 < 1e-3, "{paint:?}");
        assert!(metal.0.abs_diff_eq(gold, 1e-3) && metal.1 > 0.999, "{metal:?}");
    }
}
