//! The product as an image that carries its mapping, and the ramps as JSON.

use std::io::Cursor;

use anyhow::Result;
use bakehouse_model::writer::short_numbers;
use bakehouse_texture::{Png, PngChannels};
use exr::prelude::{AttributeValue, Encoding, Image, SpecificChannels, Text, Vec2, WritableImage};
use glam::DVec3;
use serde_json::Value;

use crate::ramps::Ramps;
use crate::{Format, LightTexture};

/// The name of the PNG text chunk or EXR attribute that holds the mapping.
const MAPPING_KEY: &str = "bakehouse.ramps";

impl LightTexture {
    /// Encodes the image file.
    pub fn encode(&self) -> Result<Vec<u8>> {
        match self.format {
            Format::Png => self.ramps.png(),
            Format::Exr => self.ramps.exr(),
        }
    }
}

impl Ramps {
    /// An 8-bit sRGB PNG, in which light above white is clamped.
    fn png(&self) -> Result<Vec<u8>> {
        let [width, height] = self.size();
        let header = self.header().to_string();
        let png = Png { srgb: true, text: Some((MAPPING_KEY, &header)), ..Png::new(width, height, PngChannels::Rgb) };
        let bytes: Vec<u8> = self.products().flat_map(|light| self.to_srgb_bytes(light)).collect();
        png.encode_u8(&bytes)
    }

    /// An EXR of linear floats, in which nothing is clamped.
    fn exr(&self) -> Result<Vec<u8>> {
        let [width, height] = self.size();
        let texel = |Vec2(x, y): Vec2<usize>| <(f32, f32, f32)>::from((self.product(x, y) / self.white).as_vec3());
        let mut image =
            Image::from_encoded_channels((width, height), Encoding::SMALL_LOSSLESS, SpecificChannels::rgb(texel));
        let header = AttributeValue::Text(Text::from(self.header().to_string().as_str()));
        image.layer_data.attributes.other.insert(Text::from(MAPPING_KEY), header);

        let mut file = Vec::new();
        image.write().to_buffered(Cursor::new(&mut file))?;
        Ok(file)
    }

    /// The mapping and the two ramps, whose product is the texture in linear light.
    pub fn json(&self) -> String {
        let colours = |ramp: &[DVec3], white: f64| -> Value {
            ramp.iter().map(|colour| short_numbers(&(colour / white).as_vec3().to_array())).collect()
        };
        let mut table = self.header();
        table["along"] = colours(&self.along, self.white);
        table["across"] = colours(&self.across, 1.0);
        table.to_string() + "\n"
    }

    /// What a shader needs beside the texture: the mapping and `white`.
    fn header(&self) -> Value {
        let mut header = self.mapping.json();
        header["white"] = self.white.into();
        header
    }
}
