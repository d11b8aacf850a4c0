//! The materials that need no files.

use glam::Vec3;

use super::{Marking, Material, PART_COUNT, Pattern, Style, Styles, Texture};
use bakehouse_texture::srgb;

/// Name, colour, pattern, its size in metres, roughness and surface.
type Row = (&'static str, &'static str, Option<Pattern>, f64, f32, &'static str);

const MATERIALS: [Row; 12] = [
    ("asphalt", "#4b4c50", Some(Pattern::Grit), 4.0, 0.9, "asphalt"),
    ("paving", "#a5a29b", Some(Pattern::Slabs), 3.0, 0.85, "concrete"),
    ("setts", "#77736e", Some(Pattern::Setts), 2.0, 0.75, "stone"),
    ("bricks", "#9a6a56", Some(Pattern::Bricks), 2.0, 0.85, "brick"),
    ("concrete", "#b4b2ac", Some(Pattern::Mottle), 4.0, 0.9, "concrete"),
    ("granite", "#c2c0bc", Some(Pattern::Grit), 2.0, 0.7, "stone"),
    ("grass", "#5d8043", Some(Pattern::Tufts), 8.0, 1.0, "grass"),
    ("earth", "#857f5e", Some(Pattern::Tufts), 12.0, 1.0, "dirt"),
    ("gravel", "#b3a487", Some(Pattern::Grit), 3.0, 1.0, "gravel"),
    ("water", "#35606f", None, 4.0, 0.08, "water"),
    ("white-paint", "#e4e3dc", None, 4.0, 0.7, "paint"),
    ("yellow-paint", "#ddb43a", None, 4.0, 0.7, "paint"),
];

/// In the order of [`super::Part`].
const DEFAULTS: [&str; PART_COUNT] = [
    "asphalt",
    "asphalt",
    "paving",
    "granite",
    "earth",
    "grass",
    "bricks",
    "water",
    "gravel",
    "white-paint",
    "white-paint",
    "concrete",
];

pub fn styles() -> Styles {
    let materials = MATERIALS.map(|(name, colour, pattern, size_m, roughness, surface)| Material {
        name: name.to_owned(),
        colour: srgb::parse_colour(colour).unwrap_or_default(),
        texture: pattern.map_or(Texture::None, Texture::Pattern),
        size_m,
        roughness,
        surface: Some(surface.to_owned()),
    });
    let default = Style {
        materials: DEFAULTS.map(|name| MATERIALS.iter().take_while(|material| material.0 != name).count()),
        markings: vec![Marking::Lanes, Marking::Crossings, Marking::Stops, Marking::Arrows],
        slices: Vec::new(),
    };
    Styles { materials: materials.into(), models: Vec::new(), slices: Vec::new(), default, named: Default::default() }
}

/// A plain colour, which sounds like whatever it is on.
pub fn paint(name: &str, colour: Vec3) -> Material {
    Material { name: name.to_owned(), colour, texture: Texture::None, size_m: 4.0, roughness: 0.7, surface: None }
}
