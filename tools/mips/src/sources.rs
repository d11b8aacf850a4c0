//! All that one texture is made from, and the choices that hold for all its layers.

use anyhow::{Result, bail, ensure};
use bakehouse_command::Stages;
use bakehouse_texture::{Depth, Format, Image};

use crate::chain::{self, Companions};
use crate::container::Container;
use crate::encode::Chains;
use crate::layers::Layers;
use crate::normal_map::is_normal_map;
use crate::settings::{Role, Settings};

/// That encoder holds up to 80 bytes for each texel.
const MAX_ETC1S_TEXELS: usize = 8192 * 4096;

pub struct Sources {
    pub layers: Layers,
    /// Only a texture of one layer has any.
    pub companions: Companions,
    /// Whether its channels were put together by `--pack`, and so are unrelated.
    pub is_packed: bool,
}

impl Sources {
    fn images(&self) -> impl Iterator<Item = &Image> {
        self.layers.images.iter().map(|(_, image)| image)
    }

    fn has_floats(&self) -> bool {
        self.images().any(|image| image.depth().is_float())
    }

    /// The role that these settings give the images, if they are to be stored in `format`.
    pub fn choose_role(&self, settings: &Settings, format: Option<Format>) -> Role {
        // These options are errors for a normal map, so they show that the image is not one.
        let rules_out_normal = settings.premultiply || self.companions.normal_map.is_some();
        match settings.role {
            Some(role) => role,
            None if self.is_packed => Role::Data,
            None if !rules_out_normal && self.images().all(is_normal_map) => Role::Normal,
            None if matches!(format, Some(Format::Bc4 | Format::Bc5)) => Role::Data,
            None if self.has_floats() => Role::Hdr,
            None if self.layers.is_tagged_linear && !settings.premultiply => Role::Data,
            None => Role::Color,
        }
    }

    /// Half floats for light, and for floats that were found to be normals or were packed; else 8 bits.
    pub fn default_format(&self, role: Role, settings: &Settings, container: Container) -> Format {
        let has_unasked_floats = settings.role.is_none() && self.has_floats();
        let keeps_floats = container != Container::Png && (role == Role::Hdr || has_unasked_floats);
        if keeps_floats { Format::Rgba16f } else { Format::Rgba8 }
    }

    pub fn build_chains(self, role: Role, format: Format, settings: &Settings, stages: &Stages) -> Result<Chains> {
        let Self { layers: Layers { images, shape, floats, .. }, mut companions, .. } = self;
        ensure!(
            images.len() == 1 || companions.is_empty(),
            "--alpha, --normal-map and --level-image are for one image, not a cube map or an array"
        );
        let size_of = |image: &Image| settings.resize.final_size([image.width, image.height], format, settings.cells);
        let (first_name, first) = &images[0];
        let size = size_of(first);
        if let Some((name, other)) = images.iter().find(|(_, image)| size_of(image) != size) {
            let is_in_proportion = other.width * first.height == other.height * first.width;
            let advice = if is_in_proportion { ", or give a --max-size that shrinks both to one" } else { "" };
            bail!(
                "{name} is {} x {}, but {first_name} is {} x {}; make them one size{advice}",
                other.width,
                other.height,
                first.width,
                first.height
            );
        }
        ensure!(!shape.is_cube || size[0] == size[1], "its faces are {} x {}; make them square", size[0], size[1]);
        let texels = size[0] * size[1] * images.len();
        ensure!(
            format != Format::Etc1s || texels <= MAX_ETC1S_TEXELS,
            "etc1s takes at most {MAX_ETC1S_TEXELS} texels, not {texels}; give --max-size, or use uastc"
        );

        let asked_size = settings.resize.asked_size([first.width, first.height], format, settings.cells);
        let depth = if format.is_float() { floats } else { Depth::U8 };
        let build =
            |(_, image)| chain::build(image, std::mem::take(&mut companions), size, role, settings, depth, stages);
        Ok(Chains { layers: images.into_iter().map(build).collect::<Result<_>>()?, shape, asked_size })
    }
}
