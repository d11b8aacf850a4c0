//! What is painted where: the entries of a surfaces file, with their images.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use toml::Spanned;

use crate::Part;
use crate::entry::{Effect, PaintEntry, ValueSource};
use crate::images::Images;
use crate::min_max::MinMaxImage;
use crate::spec::{Channel, Cover, Ids, SourceKeys, Spec, Weights};
use crate::surfaces::{Layer, Surfaces};

/// A cover's limits are widened by this many degrees or metres, so that rounding cannot exclude ground that lies
/// exactly at a limit, such as flat ground at a slope of 0.
const COVER_LIMIT_MARGIN: f64 = 1e-4;

/// The surface at every point of a ground.
pub struct Paint {
    /// Warnings about its images.
    pub warnings: Vec<String>,
    /// Every surface that is painted or declared.
    pub surfaces: Surfaces,
    /// For each part of the ground, the layer that has the weight which the paint leaves.
    pub(crate) defaults: Vec<Layer>,
    /// The weights and ids, which are summed.
    pub(crate) base: Vec<PaintEntry>,
    /// The covers, from the lowest to the highest.
    pub(crate) covers: Vec<PaintEntry>,
    /// Whether a cover limits the slope.
    pub needs_slopes: bool,
}

impl Paint {
    /// Resolves the file's entries, and checks that the ground has the UVs and vertex colours that they need.
    /// `spec` must have the layers of these parts' materials.
    pub fn new(spec: &Spec, images: Images, parts: &[Part]) -> Result<Self> {
        let surfaces = Surfaces::new(spec)?;
        let document = &spec.document;
        let mut builder =
            EntryBuilder { spec, parts, surfaces: &surfaces, images: images.by_path, warnings: Vec::new() };

        let mut base = Vec::new();
        for entry in &document.weights {
            base.push(builder.build_weights(entry)?);
        }
        for (entry, image) in document.ids.iter().zip(images.id_maps) {
            base.push(builder.build_ids(entry, image)?);
        }
        let covers = document.cover.iter().map(|entry| builder.build_cover(entry)).collect::<Result<_>>()?;

        let needs_slopes = document.cover.iter().any(|entry| entry.get_ref().slope.is_some());
        Ok(Self {
            warnings: builder.warnings,
            defaults: spec
                .part_layers
                .iter()
                .map(|layer| surfaces.layer(layer.as_ref().unwrap_or(&document.default)))
                .collect(),
            surfaces,
            base,
            covers,
            needs_slopes,
        })
    }
}

/// Checks the entries as they are written, and resolves their layers and images.
struct EntryBuilder<'a> {
    spec: &'a Spec,
    parts: &'a [Part],
    surfaces: &'a Surfaces,
    images: BTreeMap<PathBuf, Arc<MinMaxImage>>,
    warnings: Vec<String>,
}

impl EntryBuilder<'_> {
    fn build_weights(&mut self, written: &Spanned<Weights>) -> Result<PaintEntry> {
        let weights = written.get_ref();
        let channels = weights.channels().map(|(channel, name)| (channel, self.surfaces.layer(name))).collect();
        let entry = self.build_entry(&Weights::source(written), weights.a.is_some(), Effect::Weights(channels))?;
        if matches!(entry.source, ValueSource::Constant) || weights.channels().next().is_none() {
            let cause = "weights need an `image` or `vertex-colors`, and a surface for some of `r`, `g`, `b` and `a`";
            return Err(self.spec.error(written.span(), cause));
        }
        Ok(entry)
    }

    fn build_ids(&self, written: &Spanned<Ids>, image: Arc<MinMaxImage>) -> Result<PaintEntry> {
        let layers = written.get_ref().names().map(|name| self.surfaces.layer(name)).collect();
        PaintEntry::new(&Ids::source(written), Some(image), Effect::Ids(layers), self.spec, self.parts)
    }

    fn build_cover(&mut self, written: &Spanned<Cover>) -> Result<PaintEntry> {
        let &Cover { ref surface, channel, invert, slope, height, .. } = written.get_ref();
        let keys = Cover::source(written);
        let is_ordered = |limits: Option<[f64; 2]>| limits.is_none_or(|[min, max]| min <= max);
        if !is_ordered(slope) || !is_ordered(height) {
            return Err(self.spec.error(written.span(), "write `slope` and `height` as [least, most]"));
        }
        if (channel.is_some() || invert) && keys.image.is_none() && keys.vertex_colors.is_none() {
            return Err(self.spec.error(written.span(), "`channel` and `invert` need an `image` or `vertex-colors`"));
        }

        let widen = |limits: Option<[f64; 2]>| match limits {
            Some([min, max]) => [min - COVER_LIMIT_MARGIN, max + COVER_LIMIT_MARGIN],
            None => [f64::MIN, f64::MAX],
        };
        let effect = Effect::Cover {
            layer: self.surfaces.layer(surface),
            channel: channel.unwrap_or_default() as usize,
            invert,
            slope_degrees: widen(slope),
            height_m: widen(height),
        };
        self.build_entry(&keys, channel == Some(Channel::A), effect)
    }

    fn build_entry(&mut self, keys: &SourceKeys, reads_alpha: bool, effect: Effect) -> Result<PaintEntry> {
        let image = keys.image.map(|path| self.images[&self.spec.image_path(path)].clone());
        if reads_alpha
            && let Some(path) = keys.image
            && image.as_ref().is_some_and(|image| image.is_opaque())
        {
            let place = self.spec.place(keys.span.clone());
            self.warnings.push(format!("{place}: the alpha of {path} is 1 everywhere; was it saved without one?"));
        }
        PaintEntry::new(keys, image, effect, self.spec, self.parts)
    }
}
