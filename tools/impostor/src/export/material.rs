//! The glTF materials of a page.

use bakehouse_geometry::Wrap;
use bakehouse_model::writer::{Filter, Glb, ImageFormat, MaterialId, Sampler, widen};
use bakehouse_model::{AlphaMode, Material, Reflectance};
use glam::Vec3;
use serde_json::json;

use crate::atlas::ChartId;
use crate::district::District;
use crate::maps::MapKind;
use crate::page::Page;
use crate::settings::PageFormat;
use crate::texels::ALPHA_CUTOFF;

/// The materials of a page's lit buildings, or of its unlit ones. All share its maps.
#[derive(Clone, Copy)]
pub struct PageMaterials {
    pub single_sided: Option<MaterialId>,
    /// For billboards.
    pub double_sided: Option<MaterialId>,
}

/// Adds the materials that a page's charts need, the lit and then the unlit. Its maps go into the GLB if glTF can hold their format, and else into
/// `sidecars`.
pub fn add_materials(
    glb: &mut Glb,
    district: &District,
    page: &Page,
    name: &str,
    sidecars: &mut Vec<(String, Vec<u8>)>,
) -> [PageMaterials; 2] {
    let has_map = |kind: MapKind| page.maps.files.iter().any(|&(other, _)| other == kind);
    let constant = |kind: MapKind| (!has_map(kind)).then_some(page.maps.constants);
    let [_, roughness, metallic] =
        constant(MapKind::Orm).map_or([1.0; 3], |texel| texel.orm.map(|byte| f32::from(byte) / 255.0));
    let strength = district.table.emissive_strength;
    let mut material = Material {
        name: name.to_owned(),
        emissive: constant(MapKind::Emissive).map_or(Vec3::ZERO, |texel| texel.linear_emission() * strength),
        reflectance: Reflectance::untextured(metallic, roughness),
        alpha_mode: if page.maps.has_holes { AlphaMode::Mask { cutoff: ALPHA_CUTOFF } } else { AlphaMode::Opaque },
        ..Material::default()
    };
    match district.settings.texture {
        PageFormat::Png => embed_maps(glb, &mut material, page, ImageFormat::Png, strength),
        PageFormat::Uastc => embed_maps(glb, &mut material, page, ImageFormat::Ktx2, strength),
        PageFormat::Bc7 | PageFormat::Bc1 => link_sidecars(sidecars, &mut material, page, "dds", strength),
        PageFormat::Astc => link_sidecars(sidecars, &mut material, page, "ktx2", strength),
    }

    let ids = || page.layout.allocations.iter().flat_map(|allocation| &allocation.charts);
    let is_unlit = |id: &ChartId| district.prototypes[id.prototype].is_unlit;
    let has_lit = !ids().all(is_unlit);
    [false, true].map(|unlit| {
        let name = if unlit && has_lit { format!("{name}_unlit") } else { name.to_owned() };
        let mut add = |double_sided: bool, name: String| {
            let mut charts = ids().filter(|id| is_unlit(id) == unlit).map(|id| id.chart(&district.prototypes));
            let is_used = charts.any(|chart| chart.kind.is_double_sided() == double_sided);
            is_used.then(|| glb.material(&Material { name, double_sided, unlit, ..material.clone() }))
        };
        PageMaterials { single_sided: add(false, name.clone()), double_sided: add(true, format!("{name}_foliage")) }
    })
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
