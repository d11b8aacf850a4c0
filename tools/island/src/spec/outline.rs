//! The top's outline, as a designer draws it.

use anyhow::{Context, Result, bail};
use bakehouse_files::{Inputs, TomlFile};
use bakehouse_geometry::Bounds;
use glam::Vec2;
use serde::Deserialize;
use toml::Spanned;

use super::drawing::read_svg;
use super::values::Point;

/// The value of `outline`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected the name of an SVG file, or points such as [[0, 0], [40, 0], [20, 30]]")]
pub enum Drawn {
    File(String),
    Points(Vec<Point<2>>),
}

/// A closed line of X and Z, whose first point need not be repeated.
pub type Ring = Vec<Vec2>;

/// A part of the top.
#[derive(Clone, Debug)]
pub enum Region {
    /// What the rings wind round: at all, or an odd number of times.
    Filled { rings: Vec<Ring>, is_even_odd: bool },
    /// What lies in one of the first regions and in one of the second.
    Clipped([Vec<Region>; 2]),
}

impl Region {
    /// A box that holds it, with X and Z as X and Y.
    fn bounds(&self) -> Bounds {
        match self {
            Self::Filled { rings, .. } => Bounds::around(rings.iter().flatten().map(|point| point.extend(0.0))),
            Self::Clipped([content, clip]) => bounds_of(content).intersection(bounds_of(clip)),
        }
    }
}

fn bounds_of(regions: &[Region]) -> Bounds {
    regions.iter().map(Region::bounds).filter(|bounds| !bounds.is_empty()).fold(Bounds::EMPTY, Bounds::union)
}

#[derive(Clone, Debug)]
pub struct Outline {
    /// The top is their union.
    pub regions: Vec<Region>,
    /// Whether it is in metres and stays where it is. If not, it is scaled to the width, and centred.
    pub is_placed: bool,
}

impl Outline {
    pub fn read(drawn: &Spanned<Drawn>, width_m: Option<f32>, file: &TomlFile, inputs: &Inputs) -> Result<Self> {
        let outline = match drawn.get_ref() {
            Drawn::Points(points) => Self {
                regions: vec![Region::Filled {
                    rings: vec![points.iter().map(|point| point.0.into()).collect()],
                    is_even_odd: false,
                }],
                is_placed: width_m.is_none(),
            },
            Drawn::File(name) => {
                let path = file.locate(name, inputs);
                let regions = read_svg(&inputs.read_text(&path)?).with_context(|| path.display().to_string())?;
                Self { regions, is_placed: false }
            }
        };
        if outline.bounds().is_empty() || outline.bounds().size().truncate().min_element() <= 0.0 {
            bail!(
                file.error_at(drawn.span(), "the outline encloses nothing; it needs three points that are not in line")
            );
        }
        Ok(outline)
    }

    /// With the outline's X and Z as X and Y.
    pub fn bounds(&self) -> Bounds {
        bounds_of(&self.regions)
    }

    pub fn width(&self) -> f32 {
        self.bounds().size().max_element()
    }
}
