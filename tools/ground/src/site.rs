//! All that the stages ask about a place.

use anyhow::Result;
use bakehouse_city::plane::Rect;
use bakehouse_city::{Area, FaceIndex, Heights, Layout, Problem, Road};
use glam::{DVec2, DVec3};

use crate::Settings;
use crate::modifiers::Modifiers;
use crate::puddles::Puddles;
use crate::spans::Openings;
use crate::style::{Style, Styles};

/// Slopes are measured over this distance.
const SLOPE_STEP_M: f64 = 0.3;

pub struct Site<'a> {
    pub layout: &'a Layout,
    pub bounds: Rect,
    pub styles: &'a Styles,
    pub settings: Settings,
    pub heights: Heights<'a>,
    pub faces: FaceIndex<'a>,
    pub modifiers: Modifiers,
    pub puddles: Puddles,
    pub openings: Openings,
}

impl<'a> Site<'a> {
    pub fn new(
        layout: &'a Layout,
        modifiers: &[Area],
        styles: &'a Styles,
        settings: &Settings,
        problems: &mut Vec<Problem>,
    ) -> Result<Self> {
        let (heights, faces) = rayon::join(|| Heights::new(layout), || FaceIndex::new(&layout.faces));
        let modifiers = Modifiers::new(layout, modifiers, styles, problems)?;
        let puddles = Puddles::scatter(layout, styles, &heights, &faces, &modifiers, settings);
        let openings = Openings::find(layout, &heights);
        Ok(Self {
            layout,
            bounds: layout.bounds(),
            styles,
            settings: settings.clone(),
            heights,
            faces,
            modifiers,
            puddles,
            openings,
        })
    }

    pub fn style_of(&self, road: &Road) -> &'a Style {
        self.styles.of_road(road)
    }

    /// The height of the paved surface, or of the raised one.
    pub fn height(&self, place: DVec2, level: i32, is_paved: bool) -> f64 {
        let height_m = if is_paved { self.heights.paved(place, level) } else { self.heights.raised(place, level) };
        height_m - self.modifiers.dent_m(place, level)
    }

    /// The same without crowns and dropped curbs, whose creases are edges of the mesh.
    pub fn smooth_height(&self, place: DVec2, level: i32) -> f64 {
        self.heights.undropped(place, level) - self.modifiers.dent_m(place, level)
    }

    /// The normal of a street's surface, or of the land's.
    pub fn normal(&self, place: DVec2, level: i32, is_street: bool) -> DVec3 {
        let height_m =
            |place| if is_street { self.heights.gutter(place, level) } else { self.heights.undropped(place, level) };
        let rise_m = |axis: DVec2| height_m(place + axis * SLOPE_STEP_M) - height_m(place - axis * SLOPE_STEP_M);
        // Rounded, so that what is level in all but its last bits shares its vertices.
        let slope = DVec2::new(rise_m(DVec2::X), rise_m(DVec2::Y)) / (2.0 * SLOPE_STEP_M);
        (-slope.map(bakehouse_city::rounded)).extend(1.0).normalize()
    }
}
