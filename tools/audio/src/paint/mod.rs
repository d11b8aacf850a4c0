//! What is painted where: the entries of a surfaces file, with their images.

mod coat;
mod ids;
mod images;
mod map;
mod probe;
mod slopes;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use self::coat::{Coat, Effect, Reading};
pub(crate) use self::images::{Files, Images};
use self::map::Map;
pub(crate) use self::probe::Probe;
use self::slopes::Slopes;
use crate::ground::{Ground, Part};
use crate::spec::{Cover, Ids, Source, Spec, Weights};
use crate::surfaces::{Layer, Surfaces};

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
    /// Lays the images on the ground, and makes sure that it has what places them.
    pub(crate) fn new(spec: &Spec, surfaces: Surfaces, images: Images, ground: &Ground) -> Result<Self> {
        let (document, maps) = (&spec.document, images.by_path);
        let mut painter = Painter { spec, parts: &ground.parts, surfaces: &surfaces, maps, warnings: Vec::new() };
        let mut base = document.weights.iter().map(|it| painter.weights(it)).collect::<Result<Vec<_>>>()?;
        for (entry, map) in document.ids.iter().zip(images.ids) {
            base.push(painter.ids(entry, map)?);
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

    fn ids(&self, entry: &toml::Spanned<Ids>, map: Arc<Map>) -> Result<Coat> {
        let layers = entry.get_ref().names().map(|name| self.surfaces.layer(name)).collect();
        Coat::new(&Ids::source(entry), Some(map), Effect::Ids(layers), self.spec, self.parts)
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
