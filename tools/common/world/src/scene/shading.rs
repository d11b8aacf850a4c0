//! Works out the material where a ray meets it.

use bakehouse_geometry::rays::Hit;
use bakehouse_model::{AlphaMode, Material, Primitive, Reflectance, TextureSlot};
use bakehouse_texture::TextureKind::{self, Colour, Data};
use bakehouse_texture::{Sampler, srgb};
use glam::{Vec2, Vec3, Vec4};

use super::{Draw, Scene};

/// The light that glass, paint and stone reflect head on.
const DIELECTRIC: f32 = 0.04;
/// A ray cannot blend, so a blended surface stops it from this opacity up.
const BLEND_CUTOFF: f32 = 0.5;
/// Rec. 601, as in the conversion that Khronos gives with KHR_materials_pbrSpecularGlossiness.
const LUMA_WEIGHTS: Vec3 = Vec3::new(0.299, 0.587, 0.114);
/// Keep divisions finite.
const MIN_TWICE_AREA: f32 = 1e-30;
const MIN_METALNESS_DIVISOR: f32 = 1e-4;

/// How a point looks. Colours are linear.
#[derive(Clone, Copy, Debug, Default)]
pub struct Surface {
    /// The base colour.
    pub colour: Vec3,
    /// Toward the side that is seen.
    pub normal: Vec3,
    /// Occlusion, roughness and metalness.
    pub orm: Vec3,
    /// With the material's strength, so it may pass 1.
    pub emission: Vec3,
}

/// A point as a path tracer of matte surfaces sees it. Colours are linear.
#[derive(Clone, Copy, Debug)]
pub struct Matte {
    /// The base colour, from 0 to 1.
    pub colour: Vec3,
    /// The radiance toward the side that was hit.
    pub emission: Vec3,
    /// The share of the light that goes straight on, tinted by the colour, as through glass.
    pub transmission: f32,
}

/// What is known at a hit, as a fragment shader would have it.
struct Fragment<'a> {
    scene: &'a Scene,
    hit: &'a Hit,
    draw: &'a Draw,
    primitive: &'a Primitive,
    material: &'a Material,
    vertices: [usize; 3],
    /// The share of its triangle that a sample stands for.
    share: f32,
}

/// The images that shading reads, and as what.
pub fn images(material: &Material) -> impl Iterator<Item = (usize, TextureKind)> + use<> {
    let (specular, metallic, roughness) = match material.reflectance {
        Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } => {
            (None, metallic_texture, roughness_texture)
        }
        Reflectance::SpecularGlossiness { texture, .. } => (texture, None, None),
    };
    let colours = [material.base_colour_texture, material.emissive_texture, specular];
    let numbers = [material.opacity_texture, material.occlusion_texture, metallic, roughness];
    let colours = colours.into_iter().flatten().map(|slot| (slot.image, Colour));
    let numbers = numbers.into_iter().flatten().map(|slot| (slot.image, Data));
    colours.chain(numbers).chain(material.normal_texture.map(|slot| (slot.image, normal_kind(material))))
}

/// The images that [`Scene::matte`] and [`Scene::opacity`] read.
pub fn matte_images(material: &Material) -> impl Iterator<Item = (usize, TextureKind)> + use<> {
    let slots = [
        (material.base_colour_texture, Colour),
        (material.emissive_texture, Colour),
        (material.opacity_texture, Data),
        (material.transmission_texture, Data),
    ];
    slots.into_iter().filter_map(|(slot, kind)| Some((slot?.image, kind)))
}

fn normal_kind(material: &Material) -> TextureKind {
    if material.normal_may_be_bump { TextureKind::NormalsOrBump } else { TextureKind::Normals }
}

impl Scene {
    /// The look around a hit, with textures averaged over a square of this side.
    #[inline]
    pub fn surface(&self, hit: &Hit, side: f32) -> Surface {
        let face = self.mesh.area_normal(hit.triangle as usize);
        let twice_area = face.length().max(MIN_TWICE_AREA);
        let fragment = self.fragment(hit, side * side / twice_area);
        let material = fragment.material;
        let (colour, roughness, metalness) = fragment.reflectance(fragment.base_colour().truncate());
        let occlusion =
            1.0 + material.occlusion_strength * (fragment.texture(&material.occlusion_texture, Data).x - 1.0);
        Surface {
            colour,
            normal: fragment.normal(face / twice_area) * if hit.front { 1.0 } else { -1.0 },
            orm: Vec3::new(occlusion, roughness, metalness),
            emission: material.emissive * fragment.texture(&material.emissive_texture, Colour).truncate(),
        }
    }

    /// The matte look at a hit.
    #[inline]
    pub fn matte(&self, hit: &Hit) -> Matte {
        let fragment = self.fragment(hit, 0.0);
        let material = fragment.material;
        let emissive = if hit.front || material.double_sided { material.emissive } else { Vec3::ZERO };
        Matte {
            colour: fragment.base_colour().truncate().clamp(Vec3::ZERO, Vec3::ONE),
            emission: emissive * fragment.texture(&material.emissive_texture, Colour).truncate(),
            transmission: material.transmission * fragment.texture(&material.transmission_texture, Data).x,
        }
    }

    /// How much of a surface is there at a hit: 0 or 1 for a cut-out, and anything between if it is blended.
    #[inline]
    pub fn opacity(&self, hit: &Hit) -> f32 {
        if self.is_all_opaque || self.draw(hit.triangle).ignores_alpha {
            return 1.0;
        }
        let fragment = self.fragment(hit, 0.0);
        match fragment.material.alpha_mode {
            AlphaMode::Mask { cutoff } => f32::from(fragment.alpha() >= cutoff),
            _ => fragment.alpha().clamp(0.0, 1.0),
        }
    }

    /// The share of each colour that goes straight through a hit.
    pub fn transmittance(&self, hit: &Hit) -> Vec3 {
        let matte = self.matte(hit);
        Vec3::ONE.lerp(matte.colour * matte.transmission, self.opacity(hit))
    }

    /// Whether a masked or blended surface is there.
    pub(super) fn passes_alpha_test(&self, hit: &Hit) -> bool {
        let fragment = self.fragment(hit, 0.0);
        let factor = fragment.material.blended_opacity();
        let cutoff = match fragment.material.alpha_mode {
            AlphaMode::Mask { cutoff } => cutoff,
            _ if factor >= self.min_glass_opacity => BLEND_CUTOFF * factor,
            _ => BLEND_CUTOFF,
        };
        fragment.alpha() >= cutoff
    }

    #[inline]
    fn fragment<'a>(&'a self, hit: &'a Hit, share: f32) -> Fragment<'a> {
        let draw = self.draw(hit.triangle);
        let (primitive, material) = self.primitive(draw);
        let vertices = self.vertices(hit.triangle).map(|vertex| vertex as usize);
        Fragment { scene: self, hit, draw, primitive, material, vertices, share }
    }
}

impl Fragment<'_> {
    #[inline]
    fn interpolate<T: Copy + std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>(
        &self,
        [a, b, c]: [T; 3],
    ) -> T {
        let weights = self.hit.barycentrics;
        a * weights.x + b * weights.y + c * weights.z
    }

    #[inline]
    fn corners<T: Copy>(&self, values: &[T]) -> [T; 3] {
        [values[self.vertices[0]], values[self.vertices[1]], values[self.vertices[2]]]
    }

    #[inline]
    fn uvs(&self, slot: &TextureSlot) -> [Vec2; 3] {
        let sets = &self.primitive.uv_sets;
        let [a, b, c] = sets.get(slot.uv_set).or(sets.first()).map_or([Vec2::ZERO; 3], |set| self.corners(set));
        [slot.transform.transform_point2(a), slot.transform.transform_point2(b), slot.transform.transform_point2(c)]
    }

    #[inline(always)]
    fn texture(&self, slot: &Option<TextureSlot>, kind: TextureKind) -> Vec4 {
        slot.as_ref().map_or(Vec4::ONE, |slot| self.sample(slot, kind))
    }

    #[inline]
    fn sampler(&self, slot: &TextureSlot, kind: TextureKind) -> Option<&Sampler> {
        self.scene.samplers[self.draw.model][slot.image][kind as usize].as_deref()
    }

    fn sample(&self, slot: &TextureSlot, kind: TextureKind) -> Vec4 {
        let Some(sampler) = self.sampler(slot, kind) else { return Vec4::ONE };
        let [a, b, c] = self.uvs(slot);
        let uv_area = (b - a).perp_dot(c - a).abs() * self.share;
        sampler.sample(self.interpolate([a, b, c]), uv_area, slot.wrap, slot.nearest)
    }

    #[inline]
    fn base_colour(&self) -> Vec4 {
        let painted = self.primitive.colour_sets.first().map_or(Vec4::ONE, |set| {
            let colours = self.corners(set);
            self.interpolate(if self.primitive.colours_are_srgb { colours.map(srgb::to_linear) } else { colours })
        });
        self.material.base_colour * painted * self.texture(&self.material.base_colour_texture, Colour)
    }

    fn alpha(&self) -> f32 {
        let opacity = self.material.opacity_texture.map_or(1.0, |slot| {
            let has_alpha = self.sampler(&slot, Data).is_some_and(Sampler::has_alpha);
            self.texture(&Some(slot), Data)[if has_alpha { 3 } else { 1 }]
        });
        self.base_colour().w * opacity
    }

    /// Base colour, roughness and metalness.
    #[inline]
    fn reflectance(&self, colour: Vec3) -> (Vec3, f32, f32) {
        match &self.material.reflectance {
            _ if self.material.unlit => (colour, 1.0, 0.0),
            Reflectance::MetallicRoughness { metallic, metallic_texture, roughness, roughness_texture } => {
                let rough = self.texture(roughness_texture, Data);
                let metal =
                    if metallic_texture == roughness_texture { rough } else { self.texture(metallic_texture, Data) };
                (colour, roughness * rough.y, metallic * metal.z)
            }
            Reflectance::SpecularGlossiness { specular, glossiness, texture } => {
                let texel = self.texture(texture, Colour);
                let (colour, metalness) = as_metal(colour, *specular * texel.truncate());
                (colour, 1.0 - glossiness * texel.w, metalness)
            }
        }
    }

    /// On the front side.
    #[inline]
    fn normal(&self, face: Vec3) -> Vec3 {
        let smooth = self
            .primitive
            .normals
            .as_ref()
            .map(|normals| self.draw.normal_matrix * self.interpolate(self.corners(normals)));
        let normal = smooth.map_or(face, |normal| normal.normalize_or(face));
        let Some(slot) = &self.material.normal_texture else { return normal };
        let Some((right, up)) = self.tangents(slot, normal) else { return normal };
        let bent = self.sample(slot, normal_kind(self.material)) * 2.0 - 1.0;
        ((right * bent.x + up * bent.y) * self.material.normal_scale + normal * bent.z).normalize_or(normal)
    }

    /// The directions of a normal map's red and green.
    fn tangents(&self, slot: &TextureSlot, normal: Vec3) -> Option<(Vec3, Vec3)> {
        if let Some(tangents) = &self.primitive.tangents {
            let tangent = self.interpolate(self.corners(tangents));
            let right =
                (self.draw.tangent_matrix * tangent.truncate()).reject_from_normalized(normal).try_normalize()?;
            return Some((
                right,
                normal.cross(right) * if (tangent.w < 0.0) != self.draw.is_mirrored { -1.0 } else { 1.0 },
            ));
        }
        let [a, b, c] = self.uvs(slot);
        let [p, q, r] = self.scene.mesh.corners(self.hit.triangle as usize);
        let first = b - a;
        let second = c - a;
        let side = first.perp_dot(second).signum();
        let along_u = ((q - p) * second.y - (r - p) * first.y) * side;
        let along_v = ((r - p) * first.x - (q - p) * second.x) * side;
        let right = along_u.reject_from_normalized(normal).try_normalize()?;
        let up = normal.cross(right);
        Some((right, if up.dot(along_v) > 0.0 { -up } else { up }))
    }
}

/// The base colour and metalness that reflect as much as a diffuse and a specular colour do.
fn as_metal(diffuse: Vec3, specular: Vec3) -> (Vec3, f32) {
    let brightness = |colour: Vec3| (colour * colour).dot(LUMA_WEIGHTS).sqrt();
    let scattered = diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
    // scattered = base (1 - m) and specular = DIELECTRIC (1 - m) + base m make a quadratic in m.
    let b = brightness(scattered) + brightness(specular) - 2.0 * DIELECTRIC;
    let c = DIELECTRIC - brightness(specular);
    let root = ((b * b - 4.0 * DIELECTRIC * c).max(0.0).sqrt() - b) / (2.0 * DIELECTRIC);
    let metalness = if c >= 0.0 { 0.0 } else { root.clamp(0.0, 1.0) };
    let from_specular = (specular - DIELECTRIC * (1.0 - metalness)) / metalness.max(MIN_METALNESS_DIVISOR);
    let base = (scattered / (1.0 - metalness).max(MIN_METALNESS_DIVISOR)).lerp(from_specular, metalness * metalness);
    (base.clamp(Vec3::ZERO, Vec3::ONE), metalness)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paint_stays_paint_and_gold_becomes_metal() {
        let red = Vec3::new(0.8, 0.1, 0.1);
        let gold = Vec3::new(1.0, 0.77, 0.34);
        let paint = as_metal(red, Vec3::splat(DIELECTRIC));
        let metal = as_metal(Vec3::ZERO, gold);
        assert!(paint.0.abs_diff_eq(red, 1e-3) && paint.1 < 1e-3, "{paint:?}");
        assert!(metal.0.abs_diff_eq(gold, 1e-3) && metal.1 > 0.999, "{metal:?}");
    }
}
