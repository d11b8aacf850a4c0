//! Copies materials and their images, converting those that glTF cannot hold as they are.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bakehouse_geometry::{Bilinear, Wrap};
use bakehouse_texture::{Depth, Image, png};
use glam::{Vec2, Vec4};

use super::ReadImage;
use crate::writer::{Glb, ImageFormat, ImageId, MaterialId};
use crate::{Material, Model, Reflectance, TextureSlot};

/// A model's materials and images that are in the file so far.
pub struct Materials<'a> {
    model: &'a Model,
    read_image: ReadImage<'a>,
    materials: BTreeMap<usize, MaterialId>,
    images: BTreeMap<ImageRecipe, ImageId>,
}

/// What an image of the file is made from: indices of the model's images. A missing one counts as white.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum ImageRecipe {
    Plain(usize),
    NormalsOrBump(usize),
    ColourAndOpacity(Option<usize>, usize),
    MetalnessAndRoughness(Option<usize>, Option<usize>),
}

impl<'a> Materials<'a> {
    pub fn new(model: &'a Model, read_image: ReadImage<'a>) -> Self {
        Self { model, read_image, materials: BTreeMap::new(), images: BTreeMap::new() }
    }

    pub fn get(&mut self, glb: &mut Glb, index: usize) -> Result<MaterialId> {
        if let Some(&known) = self.materials.get(&index) {
            return Ok(known);
        }
        let material = self.converted(glb, index)?;
        let id = glb.material(&material);
        self.materials.insert(index, id);
        Ok(id)
    }

    pub fn converted(&mut self, glb: &mut Glb, index: usize) -> Result<Material> {
        self.model.check_material(index)?;
        self.store_images(glb, self.model.materials[index].clone())
    }

    /// Stores a material's images, and points its slots at them. Images that are packed into one take the first's UVs.
    fn store_images(&mut self, glb: &mut Glb, mut material: Material) -> Result<Material> {
        let image = |slot: Option<TextureSlot>| slot.map(|slot| slot.image);
        let mut plain =
            vec![&mut material.occlusion_texture, &mut material.emissive_texture, &mut material.transmission_texture];
        match &mut material.normal_texture {
            Some(slot) if material.normal_may_be_bump => {
                slot.image = self.store_image(glb, ImageRecipe::NormalsOrBump(slot.image))?.0;
            }
            slot => plain.push(slot),
        }
        match material.opacity_texture.take() {
            Some(opacity) => {
                let source = ImageRecipe::ColourAndOpacity(image(material.base_colour_texture), opacity.image);
                material.base_colour_texture.get_or_insert(opacity).image = self.store_image(glb, source)?.0;
            }
            None => plain.push(&mut material.base_colour_texture),
        }
        match &mut material.reflectance {
            Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } => {
                match metallic_texture.or(*roughness_texture).filter(|_| metallic_texture != roughness_texture) {
                    Some(slot) => {
                        let source =
                            ImageRecipe::MetalnessAndRoughness(image(*metallic_texture), image(*roughness_texture));
                        *metallic_texture = Some(TextureSlot { image: self.store_image(glb, source)?.0, ..slot });
                    }
                    None => plain.push(metallic_texture),
                }
            }
            Reflectance::SpecularGlossiness { texture, .. } => plain.push(texture),
        }
        for slot in plain.into_iter().flatten() {
            slot.image = self.store_image(glb, ImageRecipe::Plain(slot.image))?.0;
        }
        Ok(material)
    }

    fn store_image(&mut self, glb: &mut Glb, source: ImageRecipe) -> Result<ImageId> {
        if let Some(&known) = self.images.get(&source) {
            return Ok(known);
        }
        let (name, format, file) = match source {
            ImageRecipe::Plain(image) => {
                let (format, file) = self.storable_file(image)?;
                (self.model.images[image].name.as_str(), format, file)
            }
            ImageRecipe::NormalsOrBump(image) => match self.decode(Some(image))? {
                heights if heights.holds_heights() => {
                    ("", ImageFormat::Png, png(&heights.heights_to_normals(), false)?)
                }
                _ => return self.store_image(glb, ImageRecipe::Plain(image)),
            },
            ImageRecipe::ColourAndOpacity(colour, opacity) => {
                let images = [self.decode(colour)?, self.decode(Some(opacity))?];
                // An image without alpha holds the opacity as grey, which is read from green.
                let channel = if images[1].is_opaque() { 1 } else { 3 };
                (
                    "",
                    ImageFormat::Png,
                    pack_channels(images, |[colour, opacity]| colour.with_w(colour.w * opacity[channel]))?,
                )
            }
            ImageRecipe::MetalnessAndRoughness(metalness, roughness) => {
                let images = [self.decode(metalness)?, self.decode(roughness)?];
                ("", ImageFormat::Png, pack_channels(images, |[metal, rough]| Vec4::new(1.0, rough.y, metal.z, 1.0))?)
            }
        };
        let id = glb.image(name, format, file);
        self.images.insert(source, id);
        Ok(id)
    }

    /// An image's own file if glTF can hold it, and else a PNG.
    fn storable_file(&self, image: usize) -> Result<(ImageFormat, Vec<u8>)> {
        let file = (self.read_image)(image)?;
        let format = match &*file {
            [0x89, b'P', b'N', b'G', ..] => ImageFormat::Png,
            [0xFF, 0xD8, ..] => ImageFormat::Jpeg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ImageFormat::WebP,
            [0xAB, b'K', b'T', b'X', b' ', b'2', b'0', ..] => ImageFormat::Ktx2,
            _ => return Ok((ImageFormat::Png, png(&self.decode(Some(image))?, false)?)),
        };
        Ok((format, file.into_owned()))
    }

    fn decode(&self, image: Option<usize>) -> Result<Image> {
        let Some(index) = image else { return Ok(Image::from_fn(1, 1, Depth::U8, |_, _| Vec4::ONE)) };
        let place = || format!("{}: {}", self.model.path.display(), self.model.describe_image(index));
        bakehouse_texture::decode_texture(&(self.read_image)(index)?).with_context(place)
    }
}

/// A PNG as large as the larger image, from what both hold at each texel.
fn pack_channels(images: [Image; 2], texel: impl Fn([Vec4; 2]) -> Vec4 + Sync) -> Result<Vec<u8>> {
    let width = images[0].width.max(images[1].width);
    let height = images[0].height.max(images[1].height);
    let combined = Image::from_fn(width, height, Depth::U8, |x, y| {
        texel(images.each_ref().map(|image| {
            let scale = Vec2::new(image.width as f32 / width as f32, image.height as f32 / height as f32);
            let bilinear = Bilinear::at((Vec2::new(x as f32, y as f32) + 0.5) * scale - 0.5);
            bilinear.sample([image.width, image.height], [Wrap::Clamp; 2], |x, y| image.get(x, y))
        }))
    });
    png(&combined, false)
}
