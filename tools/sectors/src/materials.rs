//! The level's materials as glTF can hold them. Their images are written once, for all sectors to link to.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bakehouse_files::Inputs;
use bakehouse_model::Material;
use bakehouse_model::writer::{Glb, ImageFormat, Import};
use bakehouse_world::World;

/// Beside the folders of GLBs.
pub const IMAGE_FOLDER: &str = "images";
/// Of the hash that an image is named by.
const NAME_DIGITS: usize = 16;

pub struct Materials {
    /// By model and number. Their slots count in `images`.
    pub converted: BTreeMap<(usize, usize), Material>,
    /// No two are alike.
    pub images: Vec<SharedImage>,
}

pub struct SharedImage {
    /// From its content, so that another image changes no name.
    pub file_name: String,
    pub format: ImageFormat,
    pub bytes: Vec<u8>,
}

impl Materials {
    pub fn new(world: &World, inputs: &Inputs) -> Result<Self> {
        let mut glb = Glb::new("bake-sectors");
        let mut converted = BTreeMap::new();
        for (number, model) in world.models.iter().enumerate() {
            let meshes: BTreeSet<usize> = model.instances.iter().map(|instance| instance.mesh).collect();
            let mut used = BTreeSet::new();
            for mesh in meshes.into_iter().map(|mesh| &model.meshes[mesh]) {
                used.extend(mesh.primitives.iter().map(|primitive| primitive.material));
                used.extend(mesh.lines.iter().filter_map(|lines| lines.material));
            }
            let mut import = Import::new(model, |image| model.image_bytes(image, inputs));
            for material in used {
                converted.insert((number, material), import.material(&mut glb, material)?);
            }
        }

        let mut images: Vec<SharedImage> = Vec::new();
        let mut share = |(format, bytes): (ImageFormat, Vec<u8>)| {
            let file_name = format!("{}.{}", &blake3::hash(&bytes).to_hex()[..NAME_DIGITS], extension(format));
            images.iter().position(|known| known.file_name == file_name).unwrap_or_else(|| {
                images.push(SharedImage { file_name, format, bytes });
                images.len() - 1
            })
        };
        let numbers: Vec<usize> = glb.into_images().into_iter().map(&mut share).collect();
        for material in converted.values_mut() {
            merge_packed_slots(material);
            material.textures_mut().for_each(|slot| slot.image = numbers[slot.image]);
        }
        Ok(Self { converted, images })
    }
}

/// Roughness is in the metalness texture by now, and its own slot still counts in the model's images.
fn merge_packed_slots(material: &mut Material) {
    if let bakehouse_model::Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } =
        &mut material.reflectance
    {
        *roughness_texture = *metallic_texture;
    }
}

fn extension(format: ImageFormat) -> &'static str {
    match format {
        ImageFormat::Png => "png",
        ImageFormat::Jpeg => "jpg",
        ImageFormat::WebP => "webp",
        ImageFormat::Ktx2 => "ktx2",
    }
}
