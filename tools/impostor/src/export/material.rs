//! The glTF material of a page.

use bakehouse_geometry::Wrap;
use bakehouse_model::writer::{Filter, Glb, ImageFormat, MaterialId, Sampler, widen};
use bakehouse_model::{AlphaMode, Material, Reflectance};
use glam::Vec3;
use serde_json::json;

use crate::district::District;
use crate::maps::MapKind;
use crate::page::Page;
use crate::settings::PageFormat;
use crate::texels::ALPHA_CUTOFF;

/// Adds a page's material. Its maps go into the GLB if glTF can hold their format, and else into `sidecars`.
pub fn add_material(
    glb: &mut Glb,
    district: &District,
    page: &Page,
    name: &str,
    sidecars: &mut Vec<(String, Vec<u8>)>,
) -> MaterialId {
    let [roughness, metallic] = page.maps.uniform_roughness_metalness.unwrap_or([1.0; 2]);
    let mut material = Material {
        name: name.to_owned(),
        reflectance: Reflectance::untextured(metallic, roughness),
        alpha_mode: if page.maps.has_holes { AlphaMode::Mask { cutoff: ALPHA_CUTOFF } } else { AlphaMode::Opaque },
        unlit: page.layout.prototypes.iter().all(|&prototype| district.prototypes[prototype].is_unlit),
        ..Material::default()
    };
    let strength = district.table.emissive_strength;
    match district.settings.texture {
        PageFormat::Png => embed_maps(glb, &mut material, page, ImageFormat::Png, strength),
        PageFormat::Uastc => embed_maps(glb, &mut material, page, ImageFormat::Ktx2, strength),
        PageFormat::Bc7 | PageFormat::Bc1 => link_sidecars(sidecars, &mut material, page, "dds", strength),
        PageFormat::Astc => link_sidecars(sidecars, &mut material, page, "ktx2", strength),
    }
    glb.material(&material)
}

/// Adds a page's maps to the GLB, as the material's textures.
fn embed_maps(glb: &mut Glb, material: &mut Material, page: &Page, format: ImageFormat, emissive_strength: f32) {
    for (kind, file) in &page.maps.files {
        let image = glb.image(&format!("{}_{}", material.name, kind.name()), format, file.clone());
        let slot = Some(image.slot(Wrap::Clamp));
        match kind {
            MapKind::Colour => material.base_colour_texture = slot,
            MapKind::Normal => material.normal_texture = slot,
            MapKind::Orm => {
                material.occlusion_texture = slot;
                material.reflectance = Reflectance::MetallicRoughness {
                    metallic: 1.0,
                    metallic_texture: slot,
                    roughness: 1.0,
                    roughness_texture: slot,
                };
            }
            MapKind::Emissive => {
                material.emissive_texture = slot;
                material.emissive = Vec3::splat(emissive_strength);
            }
            MapKind::Depth => {
                let texture = glb.texture(image, Sampler { filter: Filter::Trilinear, wrap: [Wrap::Clamp; 2] });
                material.extras["depthTexture"] = json!({"index": texture});
            }
        }
    }
}

/// Adds a page's maps to `sidecars`, and names them in the material's extras.
fn link_sidecars(
    sidecars: &mut Vec<(String, Vec<u8>)>,
    material: &mut Material,
    page: &Page,
    extension: &str,
    emissive_strength: f32,
) {
    for (kind, file) in &page.maps.files {
        let file_name = format!("{}_{}.{extension}", material.name, kind.name());
        material.extras["pages"][kind.name()] = json!(file_name);
        if *kind == MapKind::Emissive {
            material.extras["emissive_strength"] = json!(widen(emissive_strength));
        }
        sidecars.push((file_name, file.clone()));
    }
}
