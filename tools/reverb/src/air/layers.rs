//! What the air under the sky is like at each height: an alley, a street or open.

use bakehouse_geometry::compass;
use bakehouse_geometry::rays::Ray;
use glam::Vec3;

use super::columns::{EAR_HEIGHT_M, Span};
use crate::Kind;
use crate::acoustics::Caster;

/// Lines through the listener, each of which is two rays.
const AXES: usize = 8;
const MAX_ALLEY_WIDTH_M: f32 = 6.0;
/// The lines beside an alley's shortest must be no longer than this many times its width, as they are between walls and
/// not between posts.
const MAX_SLANT: f32 = 1.7;
/// The walls of an alley are at most 45 degrees from parallel.
const MAX_FACING_COSINE: f32 = -0.7;
/// A street has so many lines that are closed at both ends within this length.
const MIN_STREET_AXES: usize = 3;
pub const MAX_STREET_WIDTH_M: f32 = 50.0;
/// A wall that is farther off encloses nothing.
const MAX_WALL_DISTANCE_M: f32 = 100.0;
/// A slope that is gentler than 60 degrees sends sound to the sky, and is no wall.
const MAX_WALL_NORMAL_Y: f32 = 0.5;
/// The first storey of zones is this high over the floor, and each further one twice as high as the last.
const FIRST_STOREY_M: f32 = 6.0;
const SAMPLES_PER_STOREY: usize = 2;

/// The air between two heights.
#[derive(Clone, Copy)]
pub struct Layer {
    pub span: Span,
    pub storey: u8,
    pub surroundings: Surroundings,
}

#[derive(Clone, Copy)]
pub struct Surroundings {
    pub kind: Kind,
    /// From wall to wall.
    pub width_m: f32,
    /// The share of level directions that meet a wall.
    pub enclosure: f32,
}

/// The layers over a point of floor, from the bottom up. The last is open, and has no top.
pub fn find_layers(floor: Vec3, caster: &mut Caster) -> Vec<Layer> {
    let mut layers: Vec<Layer> = Vec::new();
    let mut low = floor.y;
    for sample in 0.. {
        let storey = (sample / SAMPLES_PER_STOREY) as u8;
        let step_m = FIRST_STOREY_M * (1 << storey) as f32 / SAMPLES_PER_STOREY as f32;
        let mut surroundings =
            look_around(floor.with_y(low + if sample == 0 { EAR_HEIGHT_M } else { step_m / 2.0 }), caster);
        if layers.last().is_some_and(|below| below.surroundings.kind == Kind::Street)
            && surroundings.kind == Kind::Alley
        {
            surroundings.kind = Kind::Street;
        }
        let high = if surroundings.kind == Kind::Open { f32::INFINITY } else { low + step_m };
        match layers.last_mut() {
            Some(below) if below.storey == storey && below.surroundings.kind == surroundings.kind => {
                below.span.high = high
            }
            _ => layers.push(Layer { span: Span { low, high }, storey, surroundings }),
        }
        if surroundings.kind == Kind::Open {
            break;
        }
        low = high;
    }
    layers
}

fn look_around(ear: Vec3, caster: &mut Caster) -> Surroundings {
    let scene = &caster.acoustics.level.scene;
    let walls = compass::<{ 2 * AXES }>().map(|direction| {
        let hit = caster.nearest(&Ray::new(ear, direction).within(MAX_WALL_DISTANCE_M))?;
        let (_, normal) = scene.leave(&hit, direction);
        (normal.y < MAX_WALL_NORMAL_Y).then_some((hit.distance, normal))
    });
    let ends = |axis: usize| walls[axis % AXES].zip(walls[axis % AXES + AXES]);
    let length_m = |axis: usize| ends(axis).map_or(f32::INFINITY, |(ahead, behind)| ahead.0 + behind.0);
    let alley_width_m = |axis: usize| {
        let ((ahead_m, ahead), (behind_m, behind)) = ends(axis)?;
        let width_m = (ahead_m + behind_m) * ahead.dot(compass::<{ 2 * AXES }>()[axis]).abs();
        let is_between_walls = ahead.dot(behind) < MAX_FACING_COSINE
            && length_m(axis + 1).max(length_m(axis + AXES - 1)) <= MAX_SLANT * width_m;
        (width_m < MAX_ALLEY_WIDTH_M && is_between_walls).then_some(width_m)
    };

    let mut lengths_m: [f32; AXES] = std::array::from_fn(length_m);
    lengths_m.sort_by(f32::total_cmp);
    let enclosure = walls.iter().flatten().count() as f32 / walls.len() as f32;
    let short = (0..AXES).filter(|&axis| length_m(axis) < MAX_SLANT * MAX_ALLEY_WIDTH_M);
    match short.filter_map(alley_width_m).reduce(f32::min) {
        Some(width_m) => Surroundings { kind: Kind::Alley, width_m, enclosure },
        None if lengths_m[MIN_STREET_AXES - 1] <= MAX_STREET_WIDTH_M => {
            Surroundings { kind: Kind::Street, width_m: lengths_m[MIN_STREET_AXES / 2], enclosure }
        }
        None => Surroundings { kind: Kind::Open, width_m: 0.0, enclosure },
    }
}
