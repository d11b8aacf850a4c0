//! The surfaces that the layers stand for, with their ids.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bakehouse_files::text;
use bakehouse_preview::Colour;
use serde_json::{Map, Value};

use crate::spec::{Name, Spec, parse_colour};

/// A place in [`Surfaces::list`], which is in the order of their names.
pub type Surface = u16;

/// The built-in surface that has no triangles.
const HOLE: &str = "hole";
const MOST_SURFACES: usize = 1000;
/// Those below are left for users to give, so that an id from a name never takes one of theirs.
const FIRST_DERIVED_ID: u32 = 256;
const COLOURS: [u32; 12] = [
    0xe6a03c, 0x4f8fd9, 0x62b356, 0xd9574f, 0x9b72c9, 0x4fc2bd, 0xdfd657, 0xdb7fb3, 0x96704b, 0xa9adb3, 0x2f6b4a,
    0x3b4b94,
];

pub struct Surfaces {
    pub list: Vec<Description>,
    pub default: Surface,
    pub hole: Option<Surface>,
    layers: BTreeMap<String, Layer>,
}

pub struct Description {
    pub name: String,
    /// Zero for holes.
    pub id: u16,
    pub colour: Colour,
    /// The user's own.
    pub fields: Map<String, Value>,
}

/// What a painted name counts toward.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub surface: Surface,
    /// Multiplies its weight.
    pub gain: f32,
}

impl Surfaces {
    pub fn new<'a>(spec: &'a Spec) -> Result<Self> {
        check_layers(spec)?;
        let (layers, declared) = (&spec.document.layer, &spec.document.surface);
        let surface_of = |name: &'a Name| layers.get(name).and_then(|layer| layer.surface.as_ref()).unwrap_or(name);
        for name in spec.layer_names().map(surface_of) {
            if !declared.is_empty() && !declared.contains_key(name) && name.get_ref() != HOLE {
                let known = declared.keys().map(|known| known.get_ref().as_str());
                let cause = text::unknown("surface", name.get_ref(), known);
                let way_out = format!("declare [surface.{name}], or give [layer.{name}] a `surface`");
                return Err(spec.error(name.span(), format!("{cause} (to keep the name, {way_out})")));
            }
        }
        let names: BTreeSet<&Name> = spec.layer_names().map(surface_of).chain(declared.keys()).collect();
        let mut list: Vec<Description> = Vec::new();
        for name in names {
            let surface = Description::new(name, list.len(), declared.get(name).cloned().unwrap_or_default())
                .map_err(|cause| spec.error(name.span(), format!("surface `{name}`: {cause}")))?;
            if let Some(Description { name: other, id, .. }) = list.iter().find(|other| other.id == surface.id) {
                let cause = format!("`{other}` and `{name}` both have the id {id}; give the newer one another `id`");
                return Err(spec.error(name.span(), cause));
            }
            list.push(surface);
        }
        let find = |name: &str| list.iter().position(|surface| surface.name == name).map(|at| at as Surface);
        let layer = |name: &'a Name| {
            let gain = 1.0 + layers.get(name).map_or(0.0, |layer| layer.bias);
            Some((name.get_ref().clone(), Layer { surface: find(surface_of(name).get_ref())?, gain }))
        };
        let layers: BTreeMap<String, Layer> = spec.layer_names().filter_map(layer).collect();
        Ok(Self { default: layers[spec.document.default.get_ref()].surface, hole: find(HOLE), layers, list })
    }

    /// For a name that the file paints with.
    pub fn layer(&self, name: &Name) -> Layer {
        self.layers[name.get_ref()]
    }

    /// All but holes.
    pub fn solid(&self) -> impl Iterator<Item = (Surface, &Description)> {
        (0..).zip(&self.list).filter(|(surface, _)| Some(*surface) != self.hole)
    }
}

fn check_layers(spec: &Spec) -> Result<()> {
    let painted: BTreeSet<&str> = spec.layer_names().map(|name| name.get_ref().as_str()).collect();
    for (name, layer) in &spec.document.layer {
        if !painted.contains(name.get_ref().as_str()) {
            return Err(spec.error(name.span(), text::unknown("layer", name.get_ref(), painted)));
        }
        if !(-1.0..=1000.0).contains(&layer.bias) {
            return Err(spec.error(name.span(), format!("the bias of `{name}` must be from -1 to 1000")));
        }
    }
    Ok(())
}

impl Description {
    fn new(name: &Name, number: usize, mut table: toml::Table) -> Result<Self, String> {
        let name = name.get_ref().clone();
        if name.trim().is_empty() || number >= MOST_SURFACES {
            return Err(format!("each surface needs a name, and there may be at most {MOST_SURFACES}"));
        }
        let id = match table.remove("id") {
            None if name == HOLE => Some(0),
            None => Some(id_from_name(&name)),
            Some(_) if name == HOLE => return Err("holes always have the id 0; remove this one".into()),
            Some(id) => id.as_integer().and_then(|id| id.try_into().ok()).filter(|&id| id > 0),
        };
        let [_, usual @ ..] = COLOURS[number % COLOURS.len()].to_be_bytes();
        let colour = table.remove("color").map_or(Some(usual), |colour| colour.as_str().and_then(parse_colour));
        Ok(Self {
            id: id.ok_or("`id` must be a whole number from 1 to 65535")?,
            colour: colour.ok_or("write `color` as \"#rrggbb\"")?,
            fields: table.into_iter().map(|(key, value)| Ok((key, to_json(value)?))).collect::<Result<_, String>>()?,
            name,
        })
    }
}

/// FNV-1a. Games store these ids, so this can never change.
fn id_from_name(name: &str) -> u16 {
    let hash = name.bytes().fold(0x811c_9dc5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (FIRST_DERIVED_ID + hash % (65_536 - FIRST_DERIVED_ID)) as u16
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
        Toml::Table(table) => {
            Value::Object(table.into_iter().map(|(key, it)| Ok((key, to_json(it)?))).collect::<Result<_, String>>()?)
        }
    })
}
