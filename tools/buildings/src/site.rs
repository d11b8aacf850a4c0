//! A layout and its kits, ready for questions about places.

use bakehouse_city::plane::{self, Shape};
use bakehouse_city::{Class, Districts, Face, FaceIndex, FaceKind, Heights, Layout, Random};
use glam::DVec2;

use crate::kit::{Catalogue, Zoning};
use crate::settings::Settings;

/// A wall is on a street that is this near. It spans what straightening a curve leaves open.
pub const FRONTAGE_M: f64 = 0.6;
/// The ground along a wall is sampled this often.
const GROUND_STEP_M: f64 = 3.0;

pub struct Site<'a> {
    pub layout: &'a Layout,
    pub catalogue: &'a Catalogue,
    pub settings: &'a Settings,
    pub districts: Districts<'a>,
    pub faces: FaceIndex<'a>,
    heights: Heights<'a>,
}

impl<'a> Site<'a> {
    pub fn new(layout: &'a Layout, catalogue: &'a Catalogue, settings: &'a Settings) -> Self {
        let (heights, faces) = rayon::join(|| Heights::new(layout), || FaceIndex::new(&layout.faces));
        Self { layout, catalogue, settings, districts: Districts::new(&layout.areas), faces, heights }
    }

    pub fn random(&self, id: &str, purpose: &str) -> Random {
        Random::new(self.settings.seed, id, purpose)
    }

    pub fn ground_m(&self, place: DVec2) -> f64 {
        self.heights.undropped(place, 0)
    }

    /// The lowest and the highest ground along some edges.
    pub fn ground_range_m(&self, edges: impl IntoIterator<Item = [DVec2; 2]>) -> [f64; 2] {
        let heights_m =
            edges.into_iter().flat_map(|edge| plane::points_along(edge, GROUND_STEP_M)).map(|at| self.ground_m(at));
        heights_m
            .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], height_m| [low.min(height_m), high.max(height_m)])
    }

    /// The street's ground at a place.
    pub fn street(&self, place: DVec2) -> Option<&'a Face> {
        self.faces.find(place, 0).map(|face| &self.layout.faces[face]).filter(|face| face.kind != FaceKind::Block)
    }

    /// The street before the middle of a shape's side, if houses may open onto it.
    pub fn street_before(&self, side: [DVec2; 2]) -> Option<&'a Face> {
        let face = self.street(side[0].midpoint(side[1]) + plane::outward(side) * FRONTAGE_M)?;
        let is_closed = face.road.as_ref().is_some_and(|road| {
            let profile = &self.layout.road(road).profile;
            profile.class >= Class::Trunk && profile.sidewalks_m == [0.0; 2]
        });
        (!is_closed).then_some(face)
    }

    /// The longest side of a shape that is on a street, or else the longest.
    pub fn front_of(&self, shape: &Shape) -> [DVec2; 2] {
        let rank =
            |side: &[DVec2; 2]| (self.street_before(*side).is_some(), (side[0].distance(side[1]) * 100.0) as i64);
        plane::edges(&shape[0]).max_by_key(rank).unwrap_or_default()
    }

    pub fn district(&self, place: DVec2) -> Option<&'a str> {
        self.districts.at(place).map(|area| area.name())
    }

    pub fn zoning(&self, place: DVec2) -> &'a Zoning {
        self.catalogue.zoning(self.district(place))
    }
}
