//! What is painted where: the entries of a surfaces file, with their images.

mod coat;
mod ids;
mod map;
mod probe;
mod slopes;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rayon::prelude::*;

use self::coat::{Coat, Effect, Reading};
use self::ids::Legend;
use self::map::Map;
pub(crate) use self::probe::Probe;
use self::slopes::Slopes;
use crate::spec::{Cover, Ids, Source, Spec, Weights};
use crate::surfaces::{Layer, Surfaces};
use crate::{Ground, Part};

/// Gives the bytes of an image file.
type Files<'a> = &'a (dyn Fn(&Path) -> Result<Vec<u8>> + Sync);

/// The surface at every point of a ground.
pub struct Paint {
    /// What an artist should know.
    pub warnings: Vec<String>,
    pub(crate) surfaces: Surfaces,
    default: Layer,
    /// Weights and ids, which add up.
    base: Vec<Coat>,
    /// From the lowest to the highest.
    covers: Vec<Coat>,
    /// Only if a cover asks.
    slopes: Option<Slopes>,
}

impl Paint {
    /// Reads the images, and makes sure that the ground has what places them.
    pub fn new(spec: &Spec, ground: &Ground, files: Files) -> Result<Self> {
        let (surfaces, document) = (Surfaces::new(spec)?, &spec.document);
        let weight_sources = document.weights.iter().map(Weights::source);
        let maps = read_maps(spec, weight_sources.chain(document.cover.iter().map(Cover::source)), files)?;
        let mut painter = Painter { spec, parts: &ground.parts, surfaces: &surfaces, maps, warnings: Vec::new() };
        let mut base = document.weights.iter().map(|it| painter.weights(it)).collect::<Result<Vec<_>>>()?;
        for entry in &document.ids {
            base.push(painter.ids(entry, files)?);
        }
        let covers = document.cover.iter().map(|entry| painter.cover(entry)).collect::<Result<_>>()?;
        let slopes = document.cover.iter().any(|it| it.get_ref().slope.is_some()).then(|| Slopes::new(ground));
        Ok(Self {
            warnings: painter.warnings,
            default: surfaces.layer(&document.default),
            surfaces,
            base,
            covers,
            slopes,
        })
    }
}

fn read_maps<'a>(
    spec: &Spec,
    sources: impl Iterator<Item = Source<'a>>,
    files: Files,
) -> Result<BTreeMap<PathBuf, Arc<Map>>> {
    let named: BTreeMap<_, _> = sources.filter_map(|it| Some((spec.image_path(it.image?), it.span))).collect();
    let read = |(path, span): (PathBuf, _)| {
        let image =
            files(&path).and_then(|file| bakehouse_texture::decode(&file).with_context(|| path.display().to_string()));
        Ok((path, Arc::new(Map::new(image.with_context(|| spec.place(span))?))))
    };
    named.into_par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
}

/// Turns entries into coats.
struct Painter<'a> {
    spec: &'a Spec,
    parts: &'a [Part],
    surfaces: &'a Surfaces,
    maps: BTreeMap<PathBuf, Arc<Map>>,
    warnings: Vec<String>,
}

impl Painter<'_> {
    fn weights(&mut self, entry: &toml::Spanned<Weights>) -> Result<Coat> {
        let channels: Vec<_> = entry.get_ref().channels().map(|(at, name)| (at, self.surfaces.layer(name))).collect();
        let reads_alpha = entry.get_ref().a.is_some();
        let coat = self.coat(&Weights::source(entry), reads_alpha, Effect::Weights(channels))?;
        if matches!(coat.reading, Reading::Everywhere) || entry.get_ref().channels().next().is_none() {
            let cause = "weights need an `image` or `vertex-colors`, and a surface for some of `r`, `g`, `b` and `a`";
            return Err(self.spec.error(entry.span(), cause));
        }
        Ok(coat)
    }

    fn ids(&mut self, entry: &toml::Spanned<Ids>, files: Files) -> Result<Coat> {
        let (source, legend) = (Ids::source(entry), Legend::new(entry, self.spec)?);
        let path =
            self.spec.image_path(source.image.ok_or_else(|| self.spec.error(entry.span(), "ids need an `image`"))?);
        let image = files(&path).and_then(|file| legend.read(&file).with_context(|| path.display().to_string()));
        let map = Arc::new(Map::new(image.with_context(|| self.spec.place(entry.span()))?));
        let layers = legend.names.iter().map(|name| self.surfaces.layer(name)).collect();
        Coat::new(&source, Some(map), Effect::Ids(layers), self.spec, self.parts)
    }

    fn cover(&mut self, entry: &toml::Spanned<Cover>) -> Result<Coat> {
        let (&Cover { ref surface, channel, invert, slope, height, .. }, source) =
            (entry.get_ref(), Cover::source(entry));
        let is_ordered = |range: Option<[f64; 2]>| range.is_none_or(|[low, high]| low <= high);
        if !is_ordered(slope) || !is_ordered(height) {
            return Err(self.spec.error(entry.span(), "write `slope` and `height` as [least, most]"));
        }
        if (channel.is_some() || invert) && source.image.is_none() && source.vertex_colors.is_none() {
            return Err(self.spec.error(entry.span(), "`channel` and `invert` need an `image` or `vertex-colors`"));
        }
        // The margin lets flat ground pass a limit of 0 degrees, and a level lawn one of its own height.
        let widened =
            |range: Option<[f64; 2]>| range.map_or([f64::MIN, f64::MAX], |[least, most]| [least - 1e-4, most + 1e-4]);
        let channel = channel.unwrap_or_default() as usize;
        let effect = Effect::Cover {
            layer: self.surfaces.layer(surface),
            channel,
            invert,
            limits: [slope, height].map(widened),
        };
        self.coat(&source, channel == 3, effect)
    }

    fn coat(&mut self, source: &Source, reads_alpha: bool, effect: Effect) -> Result<Coat> {
        let map = source.image.map(|image| self.maps[&self.spec.image_path(image)].clone());
        if reads_alpha
            && let (Some(image), Some(map)) = (source.image, &map)
            && map.image.is_opaque()
        {
            let place = self.spec.place(source.span.clone());
            self.warnings.push(format!("{place}: the alpha of {image} is 1 everywhere; was it saved without one?"));
        }
        Coat::new(source, map, effect, self.spec, self.parts)
    }
}
