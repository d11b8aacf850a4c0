//! Places for sounds that always play: a tone for each zone, the outdoors at each way in, and what surfaces give off.

use std::collections::BTreeMap;

use bakehouse_geometry::rays::Hit;
use bakehouse_geometry::{neighbourhood, random_in_triangle};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use crate::Kind;
use crate::acoustics::Acoustics;
use crate::file::{Ambient, Document, rounded};
use crate::mix::Mixer;

/// Smaller openings let in too little of the outdoors.
const MIN_OPENING_M2: f64 = 0.5;
/// How far the outdoors carries, for each metre of an opening's side.
const OPENING_REACH: f64 = 4.0;
/// Samples of a surface for each square of the spacing.
const SAMPLES_PER_SQUARE: f32 = 64.0;
/// Two places for one sound are at least this share of the spacing apart.
const MIN_GAP_SHARE: f32 = 0.6;
/// A sound lies this far off its surface.
const LIFT_M: f32 = 0.3;

pub fn place_ambient(acoustics: &Acoustics, document: &Document, spacing_m: f32) -> Vec<Ambient> {
    let mixer = Mixer::new(document);
    let zones = document.zones.iter().enumerate().filter(|(_, zone)| zone.storey == 0);
    let tones = zones.map(|(index, zone)| {
        let corners = zone.shapes.iter().flat_map(|shape| &shape.outline);
        let radius_m = corners.map(|[x, z]| libm::hypot(x - zone.at[0], z - zone.at[2])).fold(0.0, f64::max);
        Ambient { sound: zone.kind.name().to_owned(), at: zone.at, radius_m: rounded(radius_m), zone: index }
    });
    let is_room = |zone: usize| document.zones[zone].kind == Kind::Room;
    let ways_in = document
        .openings
        .iter()
        .filter(|opening| opening.zones.map(is_room) == [true, false] && opening.area_m2 >= MIN_OPENING_M2);
    let outdoors = ways_in.map(|opening| Ambient {
        sound: "outdoors".to_owned(),
        at: opening.at,
        radius_m: rounded(OPENING_REACH * opening.area_m2.sqrt()),
        zone: opening.zones[0],
    });
    let surfaces = on_surfaces(acoustics, spacing_m).into_iter().map(|(sound, point)| {
        let at = acoustics.level.to_world(point);
        Ambient { sound: sound.to_owned(), at, radius_m: rounded(spacing_m), zone: mixer.zone(DVec3::from(at)) }
    });
    let is_own = |ambient: &Ambient| acoustics.level.world.sector.is_none_or(|sector| sector.holds(ambient.at));
    tones.chain(outdoors).chain(surfaces).filter(is_own).collect()
}

/// For each sound and each cube of the spacing, the sample that is nearest to the mean of them all.
fn on_surfaces(acoustics: &Acoustics, spacing_m: f32) -> Vec<(&str, Vec3)> {
    if acoustics.finishes.iter().all(|finish| finish.ambient.is_none()) {
        return Vec::new();
    }
    let level = &acoustics.level;
    let mut caster = acoustics.caster();
    let mut cubes: BTreeMap<(&str, [i32; 3]), Vec<Vec3>> = BTreeMap::new();
    for drawn in level.scene.drawn() {
        let mut random = Rng::with_seed(0);
        // A small thing, such as a fountain, gets at least one sample.
        let mut due = 1.0;
        for triangle in drawn.triangles.filter(|&triangle| level.scene.normal(triangle).y > -0.5) {
            due += level.scene.mesh.area_normal(triangle as usize).length() / 2.0 * SAMPLES_PER_SQUARE
                / (spacing_m * spacing_m);
            for _ in 0..due as usize {
                let hit = Hit::on(triangle, random_in_triangle(&mut random), true);
                if let Some(sound) = &caster.finish(&hit).ambient {
                    let point = level.scene.point(triangle, hit.barycentrics) + level.scene.normal(triangle) * LIFT_M;
                    cubes.entry((sound, (point / spacing_m).floor().as_ivec3().into())).or_default().push(point);
                }
            }
            due = due.fract();
        }
    }

    let mut cubes = Vec::from_iter(cubes);
    cubes.sort_by_key(|(_, points)| std::cmp::Reverse(points.len()));
    let mut chosen: BTreeMap<(&str, [i32; 3]), Vec3> = BTreeMap::new();
    for ((sound, cube), mut points) in cubes {
        let mean = points.iter().sum::<Vec3>() / points.len() as f32;
        points.sort_by(|a, b| a.distance(mean).total_cmp(&b.distance(mean)));
        let Some(point) = points.into_iter().find(|&point| !level.is_inside_solid(point)) else { continue };
        let is_crowded = neighbourhood(cube.into())
            .filter_map(|near| chosen.get(&(sound, near.into())))
            .any(|other| other.distance(point) < MIN_GAP_SHARE * spacing_m);
        if !is_crowded {
            chosen.insert((sound, cube), point);
        }
    }
    chosen.into_iter().map(|((sound, _), point)| (sound, point)).collect()
}
