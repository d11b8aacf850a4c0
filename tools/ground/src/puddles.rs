//! Puddles in the gutters.

use std::f64::consts::TAU;

use bakehouse_city::plane::{self, BoxIndex, Rect, Ring};
use bakehouse_city::{FaceIndex, FaceKind, Heights, Layout, Random, Road, Side, in_world, rounded};
use glam::{DVec2, Vec4};
use serde::Serialize;

use crate::Settings;
use crate::modifiers::Modifiers;
use crate::style::Styles;

/// Half its length along the gutter, and half its width.
const HALF_LENGTH_M: [f64; 2] = [0.9, 2.2];
const HALF_WIDTH_M: [f64; 2] = [0.35, 0.7];
const CORNERS: usize = 9;
/// As shares of its ellipse: water within the first, dry beyond the second, and the rim's corners out to the third.
const WATER_SHARE: f64 = 0.7;
const DRY_SHARE: f64 = 0.92;
const RIM_SHARE: f64 = 1.3;
/// Wet ground reflects about half as much (Lekner and Dorf 1988).
const WET_BRIGHTNESS: f32 = 0.5;

#[derive(Serialize)]
pub struct Puddle {
    pub id: String,
    /// Its middle, in the world.
    pub at: [f64; 3],
    /// From there to its far end.
    #[serde(rename = "radius")]
    pub radius_m: f64,
    #[serde(skip)]
    pub level: i32,
    #[serde(skip)]
    pub centre: DVec2,
    /// Its ellipse's two half-axes.
    #[serde(skip)]
    axes: [DVec2; 2],
    /// Round the water, and round the damp ground.
    #[serde(skip)]
    pub rings: [Ring; 2],
}

pub struct Puddles {
    pub list: Vec<Puddle>,
    index: BoxIndex,
}

impl Puddle {
    /// One in the stretch of a road that has this number.
    fn in_stretch(road: &Road, number: usize, stretch_m: f64, heights: &Heights, seed: u64) -> Self {
        let id = format!("{}/puddle-{number}", road.id);
        let mut random = Random::new(seed, &id, "puddle");
        let station = road.mouths()[0] + (number as f64 + random.between(0.0, 1.0)) * stretch_m;
        let [half_length_m, half_width_m] = [HALF_LENGTH_M, HALF_WIDTH_M].map(|[low, high]| random.between(low, high));
        let side = Side::BOTH[random.index(2)];
        let centre =
            road.line.beside(station, side.sign() * (road.half_width_m(station) - RIM_SHARE * half_width_m - 0.05));
        let along = road.line.tangent(station);
        let axes = [along * half_length_m, along.perp() * half_width_m];
        let spokes: Vec<(DVec2, f64)> = (0..CORNERS)
            .map(|corner| plane::direction(TAU * corner as f64 / CORNERS as f64))
            .map(|spoke| (axes[0] * spoke.x + axes[1] * spoke.y, random.between(1.0, RIM_SHARE)))
            .collect();
        let rings = [WATER_SHARE / RIM_SHARE, 1.0]
            .map(|share| spokes.iter().map(|&(spoke, reach)| centre + spoke * reach * share).collect());
        let level = road.profile.level;
        let at = in_world(centre, heights.paved(centre, level)).to_array().map(rounded);
        Self { id, at, radius_m: rounded(half_length_m), level, centre, axes, rings }
    }
}

impl Puddles {
    pub fn scatter(
        layout: &Layout,
        styles: &Styles,
        heights: &Heights,
        faces: &FaceIndex,
        modifiers: &Modifiers,
        settings: &Settings,
    ) -> Self {
        let stretch_m = 100.0 / settings.puddles;
        let crossings = layout.crossings_by_road();
        let mut list = Vec::new();
        for road in layout.outer_roads().filter(|road| settings.puddles > 0.0 && styles.of_road(road).slices.is_empty())
        {
            let [start, end] = road.mouths();
            let fits = |puddle: &Puddle| {
                let station = road.line.nearest(puddle.centre).0;
                let mut crossings = crossings.get(road.id.as_str()).into_iter().flatten();
                station < end - puddle.radius_m
                    && puddle.rings[1].iter().all(|&corner| faces.kind(corner, puddle.level) == Some(FaceKind::Road))
                    && crossings.all(|crossing| {
                        (crossing.station - station).abs() > crossing.width_m / 2.0 + RIM_SHARE * puddle.radius_m
                    })
                    && modifiers.near(Rect::around(puddle.rings[1].iter().copied()), puddle.level).next().is_none()
            };
            let numbers = 0..((end - start) / stretch_m).ceil() as usize;
            list.extend(
                numbers.map(|number| Puddle::in_stretch(road, number, stretch_m, heights, settings.seed)).filter(fits),
            );
        }
        Self { index: BoxIndex::new(list.iter().map(|puddle| Rect::around(puddle.rings[1].iter().copied()))), list }
    }

    /// The road's vertex colour: darker where it is wet, with one minus the wetness as alpha.
    pub fn colour(&self, place: DVec2, level: i32) -> Vec4 {
        let wetness = |puddle: &Puddle| {
            let share =
                DVec2::from(puddle.axes.map(|axis| (place - puddle.centre).dot(axis) / axis.length_squared())).length();
            ((DRY_SHARE - share) / (DRY_SHARE - WATER_SHARE)).clamp(0.0, 1.0) as f32
        };
        let near = self.index.at(place).map(|number| &self.list[number]).filter(|puddle| puddle.level == level);
        let wetness = near.map(wetness).fold(0.0, f32::max);
        Vec4::splat(1.0 + (WET_BRIGHTNESS - 1.0) * wetness).with_w(1.0 - wetness)
    }
}
