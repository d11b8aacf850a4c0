//! Reads the files of one texture as its layers.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_files::Inputs;
use bakehouse_texture::{CUBE_FACES, Depth, Description, Image, ImageFile, MAX_LAYERS, MAX_SIDE, Shape};
use clap::Args;

use crate::cube;
use crate::pack::Pack;
use crate::settings::Settings;

/// All the files of one texture together have no more texels than the largest image.
const MAX_TEXELS: usize = MAX_SIDE * MAX_SIDE;

/// How several images become one texture.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Several images in one texture")]
pub struct Layering {
    /// Where red, green, blue and alpha come from, such as r1,r2,0,1-g3: a channel and the number of an image, perhaps inverted; or a constant
    #[arg(long, value_name = "R,G[,B[,A]]", value_parser = Pack::parse)]
    pub(crate) pack: Option<Pack>,
    /// Make a cube map of six images, +X -X +Y -Y +Z -Z unless their names say otherwise; or of a cross or a strip
    #[arg(long)]
    pub(crate) cube: bool,
    /// Make an array, with a layer for each image; with --cube, an array of cubes
    #[arg(long)]
    pub(crate) array: bool,
}

/// Level 0 of each layer of a texture, as it was read.
pub struct Layers {
    /// Each with the name of its file.
    pub images: Vec<(String, Image)>,
    pub shape: Shape,
    /// The floats that so many texels can afford.
    pub floats: Depth,
    /// Whether every file says that it is not sRGB.
    pub is_tagged_linear: bool,
}

impl Layering {
    /// How many files make one layer.
    pub(crate) fn files_per_layer(&self) -> usize {
        self.pack.map_or(1, |pack| pack.image_count())
    }

    /// Whether all the images go into one texture.
    pub(crate) fn joins_images(&self) -> bool {
        self.cube || self.array || self.files_per_layer() > 1
    }

    pub(crate) fn read(&self, paths: &[PathBuf], settings: &Settings, inputs: &Inputs) -> Result<Layers> {
        let describe = |path: &PathBuf| Ok(ImageFile::open(path, inputs)?.description);
        let descriptions: Vec<Description> = paths.iter().map(describe).collect::<Result<_>>()?;
        let name = || paths[0].display().to_string();
        let floats = check_totals(&descriptions).with_context(name)?;
        let shape = Shape {
            is_array: self.array || descriptions.iter().any(|file| file.shape.is_array),
            is_cube: self.cube || descriptions.iter().any(|file| file.shape.is_cube),
        };
        if shape.is_cube {
            cube::check_settings(settings).with_context(name)?;
        }
        if let Some(flat) = descriptions.iter().position(|file| shape.is_cube && !self.cube && !file.shape.is_cube) {
            bail!("{} is no cube map, but another source is; an array holds only one kind", paths[flat].display());
        }

        let mut images = Vec::new();
        for files in paths.chunks(self.files_per_layer()) {
            for image in self.read_packed(files, floats, settings, inputs)? {
                let name = files[0].display().to_string();
                let faces = if self.cube { cube::split_into_faces(image).context(name.clone())? } else { vec![image] };
                images.extend(faces.into_iter().map(|face| (name.clone(), face)));
            }
        }
        check_count(images.len(), shape).with_context(name)?;
        Ok(Layers { images, shape, floats, is_tagged_linear: descriptions.iter().all(|file| file.srgb == Some(false)) })
    }

    /// The layers of one file; or, with `--pack`, those that these files make together.
    fn read_packed(
        &self,
        paths: &[PathBuf],
        floats: Depth,
        settings: &Settings,
        inputs: &Inputs,
    ) -> Result<Vec<Image>> {
        let decode =
            |path: &PathBuf| ImageFile::open(path, inputs)?.decode(floats).with_context(|| path.display().to_string());
        let Some(pack) = self.pack else { return decode(&paths[0]) };
        let mut files: Vec<_> = paths.iter().map(|path| Ok(decode(path)?.into_iter())).collect::<Result<_>>()?;
        let layers = files[0].len();
        ensure!(
            files.iter().all(|file| file.len() == layers),
            "{}: --pack needs as many layers in each file",
            paths[0].display()
        );
        let pack_next = |_| {
            let names = paths.iter().map(|path| path.display().to_string());
            pack.apply(names.zip(files.iter_mut().filter_map(Iterator::next)).collect(), settings)
        };
        (0..layers).map(pack_next).collect()
    }
}

/// Refuses files that are too much together, and returns the floats that they can afford.
fn check_totals(files: &[Description]) -> Result<Depth> {
    let texels =
        files.iter().map(|file| (file.width * file.height).saturating_mul(file.layers)).fold(0, usize::saturating_add);
    ensure!(
        texels <= MAX_TEXELS,
        "its images have {texels} texels in all, over the limit of {MAX_TEXELS}; use fewer, or smaller ones"
    );
    Ok(Depth::floats_for(texels))
}

fn check_count(layers: usize, shape: Shape) -> Result<()> {
    ensure!(
        layers <= MAX_LAYERS,
        "it would have {layers} layers, and Direct3D takes at most {MAX_LAYERS}; make several arrays"
    );
    if shape.is_cube {
        ensure!(layers.is_multiple_of(CUBE_FACES), "a cube map has {CUBE_FACES} faces, but its images make {layers}");
        ensure!(shape.is_array || layers == CUBE_FACES, "its {layers} faces are several cubes; add --array");
    }
    Ok(())
}
