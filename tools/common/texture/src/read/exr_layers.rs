//! Finds the picture among an EXR's parts and layers, which may also be depth, normals and other passes of a render.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use bakehouse_files::text;
use exr::meta::header::Header;

/// For red, green, blue and alpha, the index of the part's channel that holds it.
pub type ChannelMap = [Option<usize>; 4];

/// What renderers and compositors call the finished picture.
const PICTURE_NAMES: [&str; 11] =
    ["combined", "beauty", "rgba", "rgb", "color", "colour", "c", "ci", "image", "main", "finalimage"];
/// What they call passes that are not colour, though these may be stored as R, G and B.
const DATA_NAMES: [&str; 19] = [
    "depth",
    "z",
    "zdepth",
    "mist",
    "n",
    "ng",
    "normal",
    "normals",
    "p",
    "pref",
    "position",
    "vector",
    "velocity",
    "motion",
    "motionvector",
    "uv",
    "id",
    "alpha",
    "mask",
];
const CRYPTOMATTE_PREFIX: &str = "crypto";
/// The layer that Blender's compositor makes of its view layers.
const BLENDER_COMPOSITE: &str = "Composite.";
/// What ends a layer's name in a stereo file.
const VIEWS: [&str; 2] = ["left", "right"];
/// How many layers an error lists.
const MAX_LISTED: usize = 8;

struct Layer {
    part: usize,
    /// Its channels' prefix, or else its part's name.
    name: String,
    /// Each channel's index, by its own name in lower case.
    channels: BTreeMap<String, usize>,
}

/// The part and the channels of: the only layer; else the colour without a name; else the first that is named as the
/// finished picture; else the only colour.
pub fn choose_layer(parts: &[Header]) -> Result<(usize, ChannelMap)> {
    let layers = list_layers(parts);
    let colours: Vec<&Layer> = layers.iter().filter(|layer| layer.colour().is_some() && !layer.is_data()).collect();
    let unnamed = colours.iter().find(|layer| layer.name.is_empty());
    let finished = colours.iter().filter(|layer| PICTURE_NAMES.contains(&layer.pass_name().as_str()));
    let finished = finished.min_by_key(|layer| !layer.name.starts_with(BLENDER_COMPOSITE));
    let layer = match (&layers[..], unnamed.or(finished), &colours[..]) {
        ([only], ..) => only,
        (_, Some(&layer), _) | (_, None, &[layer]) => layer,
        _ => {
            let names = Vec::from_iter(layers.iter().take(MAX_LISTED).map(|layer| format!("`{:.60}`", layer.name)));
            let names = text::printable(&names.join(", "));
            let count = layers.len();
            bail!(
                "which of this EXR's {count} layers is the picture is not clear (among them {names}); save that one alone"
            )
        }
    };
    ensure!(!parts[layer.part].deep, "this EXR is deep; save it flat");
    ensure!(!layer.channels.contains_key("ry"), "this EXR holds luminance and chroma; save it as RGB");
    match layer.colour().or_else(|| layer.data()) {
        Some([red, green, blue, alpha]) => {
            // RenderMan and Mantra keep alpha beside the layer.
            let unnamed =
                layers.iter().find(|other| other.part == layer.part && other.name.is_empty() && layers.len() > 1);
            Ok((layer.part, [red, green, blue, alpha.or(unnamed.and_then(|unnamed| unnamed.find(&["a"])))]))
        }
        None => bail!("this EXR has no R, G, B or Y channel; save it as RGB or RGBA"),
    }
}

fn list_layers(parts: &[Header]) -> Vec<Layer> {
    let mut layers = Vec::new();
    for (part, header) in parts.iter().enumerate() {
        let part_name = header.own_attributes.layer_name.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut by_name = BTreeMap::<String, BTreeMap<_, _>>::new();
        for (index, channel) in header.channels.list.iter().enumerate() {
            let full_name = channel.name.to_string();
            let (layer, own_name) = full_name.rsplit_once('.').unwrap_or((&part_name, &full_name));
            by_name.entry(layer.to_owned()).or_default().insert(own_name.to_lowercase(), index);
        }
        layers.extend(by_name.into_iter().map(|(name, channels)| Layer { part, name, channels }));
    }
    layers
}

impl Layer {
    fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|&name| self.channels.get(name).copied())
    }

    /// The last part of its name, such as `combined` of `ViewLayer.Combined.left`.
    fn pass_name(&self) -> String {
        self.name.rsplit('.').find(|part| !VIEWS.contains(part)).unwrap_or_default().to_lowercase()
    }

    fn is_data(&self) -> bool {
        let name = self.pass_name();
        DATA_NAMES.contains(&name.as_str()) || name.starts_with(CRYPTOMATTE_PREFIX)
    }

    fn colour(&self) -> Option<ChannelMap> {
        let rgba = [["r", "red"], ["g", "green"], ["b", "blue"], ["a", "alpha"]].map(|names| self.find(&names));
        let luminance = self.find(&["y"]).filter(|_| self.find(&["x"]).is_none());
        match rgba {
            [Some(red), None, None, None] if self.channels.len() == 1 => Some([Some(red), Some(red), Some(red), None]),
            [None, None, None, alpha] => luminance.map(|_| [luminance, luminance, luminance, alpha]),
            _ => Some(rgba),
        }
    }

    /// A lone channel is grey, and a vector is RGB.
    fn data(&self) -> Option<ChannelMap> {
        let only = self.channels.values().next().copied().filter(|_| self.channels.len() == 1);
        let vector = ["x", "y", "z", "a"].map(|name| self.find(&[name]));
        only.map(|_| [only, only, only, None]).or(Some(vector).filter(|[x, y, ..]| x.and(*y).is_some()))
    }
}
