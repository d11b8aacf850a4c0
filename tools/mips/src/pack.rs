//! Makes one image from channels of several.

use anyhow::{Result, ensure};
use bakehouse_texture::filter::{Kernel, nearest, resample};
use bakehouse_texture::{Image, srgb};
use glam::{BVec4A, Vec4};

use crate::settings::{Filter, Role, Settings};

/// Each channel can come from an image of its own.
const MAX_IMAGES: usize = 4;

/// Where red, green, blue and alpha come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pack([ChannelSource; 4]);

#[derive(Clone, Copy, Debug, PartialEq)]
enum ChannelSource {
    Constant(f32),
    /// Images count from zero.
    Channel {
        image: usize,
        channel: usize,
        is_inverted: bool,
    },
}

impl Pack {
    pub fn parse(text: &str) -> Result<Self, String> {
        let sources: Option<Vec<ChannelSource>> = text.split(',').map(ChannelSource::parse).collect();
        let pack = match sources.as_deref() {
            Some(&[red, green]) => Self([red, green, ChannelSource::Constant(0.0), ChannelSource::Constant(1.0)]),
            Some(&[red, green, blue]) => Self([red, green, blue, ChannelSource::Constant(1.0)]),
            Some(&[red, green, blue, alpha]) => Self([red, green, blue, alpha]),
            _ => {
                return Err(format!(
                    "expected 2 to 4 channels, as in r1,r2,0,1-g3: r, g, b or a and the number of an image, up to {MAX_IMAGES}, \
                 after 1- to invert it; or a number from 0 to 1"
                ));
            }
        };
        match (0..pack.image_count()).find(|&image| !pack.images().any(|used| used == image)) {
            Some(unused) => Err(format!("no channel comes from image {}", unused + 1)),
            None => Ok(pack),
        }
    }

    fn images(&self) -> impl Iterator<Item = usize> {
        self.0.into_iter().filter_map(ChannelSource::image)
    }

    /// How many images make one.
    pub fn image_count(&self) -> usize {
        self.images().max().unwrap_or(0) + 1
    }

    /// Takes the values as they are stored. Images that are smaller than the largest, in its proportions, are enlarged.
    pub fn apply(&self, images: Vec<(String, Image)>, settings: &Settings) -> Result<Image> {
        let (largest_name, largest) =
            images.iter().max_by_key(|(_, image)| image.width * image.height).expect("a pack has an image");
        let Image { width, height, .. } = *largest;
        for (name, image) in &images {
            // A side may have been rounded when the image was scaled.
            let is_in_proportion = (image.width * height).abs_diff(image.height * width) < width.max(height);
            ensure!(
                is_in_proportion,
                "{name} is {} x {}, but {largest_name} is {width} x {height}; --pack needs them in one proportion",
                image.width,
                image.height
            );
        }
        let layout = settings.layout();
        let enlarge = |(_, image): (String, Image)| match (image.width, image.height) {
            size if size == (width, height) => image,
            _ if settings.filter == Some(Filter::Nearest) => nearest(&image, width, height, layout),
            size => resample(size, |x, y| image.get(x, y), (width, height), Kernel::Kaiser, layout, image.depth()),
        };
        Ok(self.combine(images.into_iter().map(enlarge).collect(), settings.role.is_some_and(Role::is_colour)))
    }

    /// Packs images of one size in the place of the finest. Colour from integers is sRGB, so among floats it is decoded.
    fn combine(&self, images: Vec<Image>, is_colour: bool) -> Image {
        let finest = (0..images.len()).max_by_key(|&image| images[image].depth()).expect("a pack has an image");
        let is_integer = |source: ChannelSource| source.image().is_some_and(|image| !images[image].depth().is_float());
        let has_float_colour = is_colour && images[finest].depth().is_float();
        let is_decoded = BVec4A::from_array(self.0.map(|source| has_float_colour && is_integer(source)));

        let mut others: Vec<Option<Image>> = images.into_iter().map(Some).collect();
        let mut packed = others[finest].take().expect("all are there");
        packed.update(|x, y, own| {
            let texel_of = |image: usize| others[image].as_ref().map_or(own, |other| other.get(x, y));
            let texel = Vec4::from(self.0.map(|source| source.value(texel_of)));
            if is_decoded.any() { Vec4::select(is_decoded, srgb::to_linear(texel), texel) } else { texel }
        });
        packed
    }
}

impl ChannelSource {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        if let Ok(value) = text.parse::<f32>() {
            return (0.0..=1.0).contains(&value).then_some(Self::Constant(value));
        }
        let (letter, number) = text.strip_prefix("1-").unwrap_or(&text).split_at_checked(1)?;
        let number = if number.is_empty() {
            1
        } else {
            number.parse().ok().filter(|number| (1..=MAX_IMAGES).contains(number))?
        };
        Some(Self::Channel { image: number - 1, channel: "rgba".find(letter)?, is_inverted: text.starts_with("1-") })
    }

    fn image(self) -> Option<usize> {
        match self {
            Self::Channel { image, .. } => Some(image),
            Self::Constant(_) => None,
        }
    }

    #[inline]
    fn value(self, texel_of: impl Fn(usize) -> Vec4) -> f32 {
        match self {
            Self::Constant(value) => value,
            Self::Channel { image, channel, is_inverted: false } => texel_of(image)[channel],
            Self::Channel { image, channel, is_inverted: true } => 1.0 - texel_of(image)[channel],
        }
    }
}

#[cfg(test)]
mod tests {
    use bakehouse_texture::Depth;

    use super::*;

    #[test]
    fn channels_constants_and_inversions_are_read_and_nonsense_is_not() {
        let image = |value: Vec4| (String::new(), Image::from_fn(1, 1, Depth::F32, move |_, _| value));
        let images = vec![image(Vec4::new(1.0, 2.0, 3.0, 4.0)), image(Vec4::splat(0.25))];
        let packed = Pack::parse("B, 1-g2, 0.5").unwrap().apply(images, &bakehouse_command::defaults()).unwrap();
        assert_eq!(packed.get(0, 0), Vec4::new(3.0, 0.75, 0.5, 1.0));
        for text in ["r", "r,g,b,a,r", "r,g,x", "r,g,b0", "r,g,b5", "r,g,2", "r,g,nan", "r1,r3,0", "r,g,é", "r,g,"] {
            assert!(Pack::parse(text).is_err(), "{text}");
        }
    }
}
