//! Holes, dents and patches of another material.

use anyhow::{Result, bail};
use bakehouse_city::plane::{self, Rect, Shape, ShapeIndex};
use bakehouse_city::{Area, AreaKind, Effect, FaceKind, Layout, Problem};
use glam::DVec2;

use crate::batch::Kind;
use crate::style::Styles;

/// A dent's side is so many times as wide as it is deep, or as its size allows.
const DENT_SIDE_PER_DEPTH: f64 = 4.0;
const MIN_DENT_SIDE_M: f64 = 0.25;

pub struct Modifier {
    pub level: i32,
    pub shapes: Vec<Shape>,
    change: Change,
}

enum Change {
    Hole,
    Dent { depth_m: f64, side_m: f64 },
    Material { material: usize, curbs_only: bool, only: Option<FaceKind> },
}

/// What the modifiers at a place do to the ground there.
pub enum Outcome {
    Unchanged,
    Hole,
    Material(usize),
}

pub struct Modifiers {
    pub list: Vec<Modifier>,
    index: ShapeIndex,
}

impl Modifier {
    /// The lines along which it needs edges.
    pub fn creases(&self) -> Vec<[DVec2; 2]> {
        let floor = match self.change {
            Change::Dent { side_m, .. } => plane::offset(&self.shapes, -side_m),
            _ => Vec::new(),
        };
        plane::shape_edges(&self.shapes).chain(plane::shape_edges(&floor)).collect()
    }

    /// Whether it changes ground of some kind.
    pub fn touches(&self, kind: FaceKind) -> bool {
        match self.change {
            Change::Material { only: Some(only), .. } => only == kind || only.is_paved() && kind.is_paved(),
            _ => true,
        }
    }
}

impl Modifiers {
    pub fn new(layout: &Layout, further: &[Area], styles: &Styles, problems: &mut Vec<Problem>) -> Result<Self> {
        let mut list = Vec::new();
        let levels = layout.levels();
        for area in layout.areas.iter().chain(further).filter(|area| area.kind == AreaKind::Modifier) {
            let bounds = Rect::of_shapes(&area.shapes);
            let level = area.level()?;
            if !bounds.touches(layout.bounds()) || !levels.contains(&level) {
                problems.push(Problem::new(
                    &area.id,
                    bounds.centre(),
                    "this modifier lies on no ground; move it, or check its `level`",
                ));
                continue;
            }
            let change = match area.effect()? {
                Effect::Obstacle => continue,
                Effect::Hole => Change::Hole,
                Effect::Dent { depth_m } => {
                    let perimeter_m: f64 = plane::shape_edges(&area.shapes).map(|[a, b]| a.distance(b)).sum();
                    let side_m = (depth_m * DENT_SIDE_PER_DEPTH)
                        .max(MIN_DENT_SIDE_M)
                        .min(plane::area(&area.shapes) / perimeter_m);
                    Change::Dent { depth_m, side_m: side_m.max(1.0 / plane::UNITS_PER_M) }
                }
                Effect::Material { name, curbs_only, only } => match styles.find_material(&name) {
                    Ok(material) => Change::Material { material, curbs_only, only },
                    Err(cause) => {
                        bail!("modifier `{}` at {:.1}, {:.1}: {cause}", area.id, bounds.centre().x, bounds.centre().y)
                    }
                },
            };
            list.push(Modifier { level, shapes: area.shapes.clone(), change });
        }
        Ok(Self { index: ShapeIndex::new(list.iter().map(|modifier| &modifier.shapes[..])), list })
    }

    /// Those whose bounds touch a rectangle.
    pub fn near(&self, rect: Rect, level: i32) -> impl Iterator<Item = &Modifier> {
        self.index
            .near(rect)
            .into_iter()
            .map(|number| &self.list[number])
            .filter(move |modifier| modifier.level == level)
    }

    pub fn has_dent(&self, rect: Rect, level: i32) -> bool {
        self.near(rect, level).any(|modifier| matches!(modifier.change, Change::Dent { .. }))
    }

    /// A hole wins, and else the last material.
    pub fn outcome(&self, place: DVec2, level: i32, face: FaceKind, kind: Kind) -> Outcome {
        let mut last = None;
        for number in
            self.index.at(place).filter(|&number| self.list[number].level == level && self.list[number].touches(face))
        {
            match self.list[number].change {
                Change::Hole => return Outcome::Hole,
                Change::Material { material, curbs_only, .. } if !curbs_only || kind == Kind::Curb => {
                    last = last.max(Some((number, material)))
                }
                _ => {}
            }
        }
        last.map_or(Outcome::Unchanged, |(_, material)| Outcome::Material(material))
    }

    /// How far the deepest dent at a place lowers it.
    pub fn dent_m(&self, place: DVec2, level: i32) -> f64 {
        let depth_m = |modifier: &Modifier| match modifier.change {
            Change::Dent { depth_m, side_m } if modifier.level == level => {
                // The rim is on the grid, a hair inside or outside the outline, and must not sink.
                let inside_m = plane::shape_edges(&modifier.shapes)
                    .map(|edge| plane::distance_to(edge, place))
                    .fold(side_m, f64::min);
                if inside_m * plane::UNITS_PER_M < 1.0 { 0.0 } else { depth_m * inside_m / side_m }
            }
            _ => 0.0,
        };
        self.index.at(place).map(|number| depth_m(&self.list[number])).fold(0.0, f64::max)
    }
}
