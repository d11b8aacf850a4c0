//! Reads the images that a surfaces file names.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use bakehouse_files::Inputs;
use bakehouse_texture::Image;
use rayon::prelude::*;
use toml::Spanned;

use crate::ids::Legend;
use crate::min_max::MinMaxImage;
use crate::spec::{Cover, Ids, Spec, Weights};

/// The decoded images of a surfaces file.
pub struct Images {
    /// The images of weights and covers. Entries that name the same file share one.
    pub(crate) by_path: BTreeMap<PathBuf, Arc<MinMaxImage>>,
    /// An image for each `[[ids]]` entry. They are not shared, since each is decoded with its own legend.
    pub(crate) id_maps: Vec<Arc<MinMaxImage>>,
}

impl Images {
    /// Reads them side by side.
    pub fn read(spec: &Spec, inputs: &Inputs) -> Result<Self> {
        let read_file = |path: &Path| inputs.read(inputs.find(Path::new(""), path).as_deref().unwrap_or(path));
        let read_image = |path: &Path, span: Range<usize>, decode: &dyn Fn(&[u8]) -> Result<Image>| {
            let image = read_file(path).and_then(|file| decode(&file).with_context(|| path.display().to_string()));
            anyhow::Ok(Arc::new(MinMaxImage::new(image.with_context(|| spec.place(span))?)))
        };
        let read_weight_map = |(path, span): (PathBuf, Range<usize>)| {
            read_image(&path, span, &bakehouse_texture::decode).map(|image| (path, image))
        };
        let read_id_map = |entry: &Spanned<Ids>| {
            let legend = Legend::new(entry, spec)?;
            let path = Ids::source(entry).image.ok_or_else(|| spec.error(entry.span(), "ids need an `image`"))?;
            read_image(&spec.image_path(path), entry.span(), &|file| legend.decode(file))
        };

        let document = &spec.document;
        let sources = document.weights.iter().map(Weights::source).chain(document.cover.iter().map(Cover::source));
        let spans_by_path: BTreeMap<_, _> =
            sources.filter_map(|keys| Some((spec.image_path(keys.image?), keys.span))).collect();

        // All results are gathered first, so that the error is the same at any thread count.
        let weight_maps: Vec<_> = spans_by_path.into_par_iter().map(read_weight_map).collect();
        Ok(Self {
            by_path: weight_maps.into_iter().collect::<Result<_>>()?,
            id_maps: document.ids.iter().map(read_id_map).collect::<Result<_>>()?,
        })
    }
}
