//! The ground of each building: the plan's footprints, and lots that are cut from the blocks.

mod alleys;
mod cuts;
mod drawn;
mod editor;
mod edits;
mod gardens;
pub mod land;
mod parcels;

use anyhow::Result;
use bakehouse_city::edits::Outcome;
use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{self, Shape};
use bakehouse_city::{FaceKind, Problem, Volume, make_unique};
use bakehouse_command::Stages;
use glam::DVec2;

pub use self::alleys::{ALLEY_WIDTH_M, Alley};
pub use self::edits::{Edits, OwnModel};
pub use self::gardens::Garden;
use self::land::Barriers;
use crate::kit::RoofForm;
use crate::site::Site;

/// A part of a lot that is narrower holds no room.
const MIN_WING_M: f64 = 1.8;
/// Neighbours whose shared side was rounded twice still count as touching.
const TOUCH_M: f64 = 0.02;

/// What an artist has settled for a lot. The rest is chosen at random.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    /// Numbers of styles.
    pub style: Option<usize>,
    pub back: Option<usize>,
    pub floors: Option<u32>,
    pub roof: Option<RoofForm>,
    pub shop: Option<bool>,
    pub garden: Option<bool>,
    pub passage: Option<bool>,
    /// Its number among the edits' models.
    pub model: Option<usize>,
}

impl Choices {
    fn over(&self, older: &Self) -> Self {
        Self {
            style: self.style.or(older.style),
            back: self.back.or(older.back),
            floors: self.floors.or(older.floors),
            roof: self.roof.or(older.roof),
            shop: self.shop.or(older.shop),
            garden: self.garden.or(older.garden),
            passage: self.passage.or(older.passage),
            model: self.model.or(older.model),
        }
    }

    /// Whether any would be lost under an artist's model. The style still gives its plinth and its fence.
    fn is_for_a_kit(&self) -> bool {
        Self { style: None, garden: None, model: None, ..self.clone() } != Self::default()
    }

    fn clashes_with(&self, other: &Self) -> bool {
        let both = self.over(other);
        both != other.over(self) || both.model.is_some() && both.is_for_a_kit()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Lot {
    pub id: String,
    pub shape: Shape,
    /// If the plan has drawn it.
    pub volume: Option<Volume>,
    /// The plan's, to be carried through.
    pub properties: Properties,
    pub choices: Choices,
    pub garden: Option<Garden>,
    /// The file and line of the last edit that changed it.
    pub edit: Option<String>,
}

impl Lot {
    pub fn centre(&self) -> DVec2 {
        plane::centroid(&self.shape[0])
    }

    pub fn shapes(&self) -> &[Shape] {
        std::slice::from_ref(&self.shape)
    }

    /// Whether it starts above the ground.
    pub fn is_raised(&self) -> bool {
        self.volume.is_some_and(|volume| volume.base_m > 0.0)
    }

    /// Whether its ground may be given to a garden, an alley or a passage that nobody has asked for.
    fn is_free(&self) -> bool {
        self.volume.is_none() && self.choices.model.is_none()
    }
}

/// Two shapes as one, if they touch.
fn joined(a: &Shape, b: &Shape) -> Option<Shape> {
    let closed = plane::offset(&plane::offset(&[a.clone(), b.clone()], TOUCH_M), -TOUCH_M);
    <[Shape; 1]>::try_from(plane::straightened(&closed, TOUCH_M / 4.0)).ok().map(|[shape]| shape)
}

/// The rectangle from a point, so far along a direction and so far to its left.
pub fn rectangle(origin: DVec2, along: DVec2, [from_m, to_m]: [f64; 2], [right_m, left_m]: [f64; 2]) -> Shape {
    let corners = [[from_m, right_m], [to_m, right_m], [to_m, left_m], [from_m, left_m]];
    vec![corners.map(|corner| origin + along.rotate(corner.into())).to_vec()]
}

/// All that is to be built on.
#[derive(Default)]
pub struct Lots {
    pub list: Vec<Lot>,
    pub alleys: Vec<Alley>,
    /// The parts of the blocks that were there to be cut into lots.
    pub land: Vec<Shape>,
    pub edits: Vec<Outcome>,
    pub problems: Vec<Problem>,
}

pub fn lay_out(site: &Site, edits: &Edits, stages: &Stages) -> Result<Lots> {
    let mut lots = Lots::default();
    lots.list = stages.run("footprints", || drawn::lots(site, &mut lots.problems))?;
    let barriers = Barriers::new(site.layout, &lots.list);
    let blocks: Vec<_> =
        site.layout.faces.iter().filter(|face| face.kind == FaceKind::Block && face.level == 0).collect();
    let cut = stages.each("lots", blocks.len(), |block| {
        let land = barriers.buildable(site, blocks[block]);
        let lots: Vec<Lot> =
            land.iter().flat_map(|shape| parcels::cut(site, &land::with_straight_sides(shape))).collect();
        Ok((land, lots))
    })?;
    for (land, own) in cut {
        lots.land.extend(land);
        lots.list.extend(own);
    }
    make_unique(lots.list.iter_mut().map(|lot| &mut lot.id));
    stages.run("lots", || {
        editor::apply(site, edits, &mut lots);
        alleys::open(site, &mut lots);
        gardens::set_back(site, &mut lots);
    });
    Ok(lots)
}
