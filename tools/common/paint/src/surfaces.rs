//! The surfaces that the layers stand for, with their ids.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bakehouse_files::text;
use serde_json::{Map, Value};

use crate::spec::{Name, Spec};

/// An index into [`Surfaces::list`].
pub type SurfaceIndex = u16;

/// The built-in surface that has no triangles.
const HOLE: &str = "hole";
/// Every sample of the paint takes time in proportion to the number of surfaces.
const MAX_SURFACES: usize = 1000;
/// The range of a layer's `bias`. The minimum gives the layer no weight.
const MIN_BIAS: f32 = -1.0;
const MAX_BIAS: f32 = 1000.0;
/// Lower ids are left for users to give, so that an id from a name never takes one of theirs.
const MIN_DERIVED_ID: u32 = 256;
/// The constants of the 32-bit FNV-1a hash (Fowler, Noll and Vo).
const FNV_OFFSET_BASIS: u32 = 0x811c_9dc5;
const FNV_PRIME: u32 = 0x0100_0193;
/// The sRGB colours that surfaces without a `color` take in turn.
const DEFAULT_COLOURS: [u32; 12] = [
    0xe6a03c, 0x4f8fd9, 0x62b356, 0xd9574f, 0x9b72c9, 0x4fc2bd, 0xdfd657, 0xdb7fb3, 0x96704b, 0xa9adb3, 0x2f6b4a,
    0x3b4b94,
];

/// The surfaces of one file.
pub struct Surfaces {
    /// In the order of their names.
    pub list: Vec<SurfaceInfo>,
    /// What lies where nothing is painted.
    pub default: SurfaceIndex,
    /// The surface that has no triangles, if it is used.
    pub hole: Option<SurfaceIndex>,
    layers: BTreeMap<String, Layer>,
}

/// One surface.
pub struct SurfaceInfo {
    /// As it is written.
    pub name: String,
    /// The id that games store. It is zero for holes.
    pub id: u16,
    /// In sRGB.
    pub colour: [u8; 3],
    /// The user's own keys, which are carried through to the output.
    pub fields: Map<String, Value>,
}

/// A painted layer: the surface that its weight is added to.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub surface: SurfaceIndex,
    /// The factor on its weight: one plus its bias.
    pub gain: f32,
}

impl Surfaces {
    pub(crate) fn new(spec: &Spec) -> Result<Self> {
        check_layers(spec)?;
        check_surfaces_are_declared(spec)?;
        let list = list_surfaces(spec)?;

        let find = |name: &str| list.iter().position(|surface| surface.name == name).map(|index| index as SurfaceIndex);
        let resolve_layer = |name: &Name| {
            let surface = find(surface_name(spec, name).get_ref())?;
            let gain = 1.0 + spec.document.layer.get(name).map_or(0.0, |layer| layer.bias);
            Some((name.get_ref().clone(), Layer { surface, gain }))
        };
        let layers: BTreeMap<String, Layer> = spec.layer_names().filter_map(resolve_layer).collect();
        Ok(Self { default: layers[spec.document.default.get_ref()].surface, hole: find(HOLE), layers, list })
    }

    /// One of the list.
    #[inline]
    pub fn get(&self, index: SurfaceIndex) -> &SurfaceInfo {
        &self.list[usize::from(index)]
    }

    /// The name must be one of [`Spec::layer_names`].
    pub(crate) fn layer(&self, name: &Name) -> Layer {
        self.layers[name.get_ref()]
    }

    /// Every surface but the hole.
    pub fn solid(&self) -> impl Iterator<Item = (SurfaceIndex, &SurfaceInfo)> {
        (0..).zip(&self.list).filter(|(index, _)| Some(*index) != self.hole)
    }
}

/// The surface that a layer stands for: the one that its `[layer]` table names, or else the one of its own name.
fn surface_name<'a>(spec: &'a Spec, layer: &'a Name) -> &'a Name {
    spec.document.layer.get(layer).and_then(|keys| keys.surface.as_ref()).unwrap_or(layer)
}

fn check_layers(spec: &Spec) -> Result<()> {
    let painted: BTreeSet<&str> = spec.layer_names().map(|name| name.get_ref().as_str()).collect();
    for (name, layer) in &spec.document.layer {
        if !painted.contains(name.get_ref().as_str()) {
            return Err(spec.error(name.span(), text::unknown("layer", name.get_ref(), painted)));
        }
        if !(MIN_BIAS..=MAX_BIAS).contains(&layer.bias) {
            return Err(spec.error(name.span(), format!("the bias of `{name}` must be from {MIN_BIAS} to {MAX_BIAS}")));
        }
    }
    Ok(())
}

/// A file that declares any surface must declare all that it paints, so that a misspelt name is caught.
fn check_surfaces_are_declared(spec: &Spec) -> Result<()> {
    let declared = &spec.document.surface;
    for name in spec.layer_names().map(|layer| surface_name(spec, layer)) {
        if !declared.is_empty() && !declared.contains_key(name) && name.get_ref() != HOLE {
            let known = declared.keys().map(|known| known.get_ref().as_str());
            let cause = text::unknown("surface", name.get_ref(), known);
            let cause =
                if name.span().is_empty() { format!("a material of the ground names it: {cause}") } else { cause };
            let way_out = format!("declare [surface.{name}], or give [layer.{name}] a `surface`");
            return Err(spec.error(name.span(), format!("{cause} (to keep the name, {way_out})")));
        }
    }
    Ok(())
}

/// Every surface that is painted or declared, in the order of their names.
fn list_surfaces(spec: &Spec) -> Result<Vec<SurfaceInfo>> {
    let declared = &spec.document.surface;
    let painted = spec.layer_names().map(|layer| surface_name(spec, layer));
    let names: BTreeSet<&Name> = painted.chain(declared.keys()).collect();

    let mut list: Vec<SurfaceInfo> = Vec::new();
    for name in names {
        let surface = SurfaceInfo::new(name, list.len(), declared.get(name).cloned().unwrap_or_default())
            .map_err(|cause| spec.error(name.span(), format!("surface `{name}`: {cause}")))?;
        if let Some(SurfaceInfo { name: other, id, .. }) = list.iter().find(|other| other.id == surface.id) {
            let cause = format!("`{other}` and `{name}` both have the id {id}; give the newer one another `id`");
            return Err(spec.error(name.span(), cause));
        }
        list.push(surface);
    }
    Ok(list)
}

impl SurfaceInfo {
    fn new(name: &Name, index: usize, mut table: toml::Table) -> Result<Self, String> {
        let name = name.get_ref().clone();
        if name.trim().is_empty() || index >= MAX_SURFACES {
            return Err(format!("each surface needs a name, and there may be at most {MAX_SURFACES}"));
        }
        let id = match table.remove("id") {
            None if name == HOLE => Some(0),
            None => Some(derive_id(&name)),
            Some(_) if name == HOLE => return Err("holes always have the id 0; remove this one".into()),
            Some(id) => id.as_integer().and_then(|id| id.try_into().ok()).filter(|&id| id > 0),
        };
        let [_, default_colour @ ..] = DEFAULT_COLOURS[index % DEFAULT_COLOURS.len()].to_be_bytes();
        let colour = match table.remove("color") {
            Some(written) => written.as_str().and_then(bakehouse_texture::srgb::parse_hex),
            None => Some(default_colour),
        };
        Ok(Self {
            id: id.ok_or("`id` must be a whole number from 1 to 65535")?,
            colour: colour.ok_or("write `color` as \"#rrggbb\"")?,
            fields: table_to_json(table)?,
            name,
        })
    }
}

/// The id of a surface that is given none: a hash of its name. Games store these ids, so this can never change.
fn derive_id(name: &str) -> u16 {
    let hash = name.bytes().fold(FNV_OFFSET_BASIS, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME));
    let id_count = u32::from(u16::MAX) + 1 - MIN_DERIVED_ID;
    (MIN_DERIVED_ID + hash % id_count) as u16
}

fn table_to_json(table: toml::Table) -> Result<Map<String, Value>, String> {
    table.into_iter().map(|(key, value)| Ok((key, to_json(value)?))).collect()
}

fn to_json(value: toml::Value) -> Result<Value, String> {
    use toml::Value as Toml;
    Ok(match value {
        Toml::String(text) => text.into(),
        Toml::Integer(number) => number.into(),
        Toml::Float(number) if !number.is_finite() => {
            return Err(format!("JSON cannot hold {number}; put it in quotes"));
        }
        Toml::Float(number) => number.into(),
        Toml::Boolean(switch) => switch.into(),
        Toml::Datetime(time) => time.to_string().into(),
        Toml::Array(items) => items.into_iter().map(to_json).collect::<Result<_, _>>()?,
        Toml::Table(table) => Value::Object(table_to_json(table)?),
    })
}
