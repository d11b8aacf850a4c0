//! One model of a rule, and the room that it takes. Outlines are on the map, with the prop at the origin facing south.

use anyhow::{Result, ensure};
use bakehouse_city::edits::in_range;
use bakehouse_city::on_map;
use bakehouse_city::plane::{self, Rect, Ring};
use bakehouse_model::Prefab;
use glam::{DQuat, DVec2, DVec3};

use super::file::SlotEntry;

/// A walker passes under what is higher.
pub const WALKER_HEIGHT_M: f64 = 2.0;
/// A lorry does.
pub const VEHICLE_HEIGHT_M: f64 = 4.2;
/// What is lower is a decal, which is walked and driven over.
const MAX_DECAL_HEIGHT_M: f64 = 0.05;
/// The radius that a person takes.
const DEFAULT_SLOT_ROOM_M: f64 = 0.35;
/// A model that is larger is not in metres.
const MAX_SIZE_M: f32 = 100.0;

/// A place for a person.
#[derive(Clone, Debug)]
pub struct Slot {
    pub tag: String,
    pub at: DVec3,
    pub rotation: DQuat,
    pub room_m: f64,
}

#[derive(Clone, Debug)]
pub struct Variant {
    /// As the rule spells it.
    pub name: String,
    /// Empty for a mere marker.
    pub prefab: Prefab,
    pub slots: Vec<Slot>,
    /// The outline of its lowest two metres, with its slots and its holes.
    pub room: Ring,
    /// That of all that a vehicle could hit.
    pub reach: Ring,
    /// That of what is above its room, such as a tree's crown. It may be empty.
    pub crown: Ring,
    /// That of all of it.
    pub whole: Ring,
    /// Whether it is longer than it is tall, and so would stand on one end of itself on a slope.
    pub is_squat: bool,
    /// Its lowest and its highest point.
    pub heights_m: [f64; 2],
}

impl Slot {
    pub fn read(entry: &SlotEntry) -> Result<Self> {
        ensure!(
            DVec3::from(entry.at).length() <= f64::from(MAX_SIZE_M),
            "a slot must be within {MAX_SIZE_M} m of its prop"
        );
        Ok(Self {
            tag: entry.tag.clone().unwrap_or_default(),
            at: entry.at.into(),
            rotation: DQuat::from_rotation_y(in_range("turn", entry.turn, -360.0..=360.0)?.unwrap_or(0.0).to_radians()),
            room_m: in_range("room", entry.room, 0.05..=20.0)?.unwrap_or(DEFAULT_SLOT_ROOM_M),
        })
    }
}

/// A hull with few corners, which holds the points. Every test against a prop tries each corner.
fn outline(points: Vec<DVec2>) -> Ring {
    const MAX_CORNERS: usize = 12;
    let hull = plane::convex_hull(points);
    if hull.len() <= MAX_CORNERS {
        return hull;
    }
    let normal = |side: usize| plane::direction(std::f64::consts::TAU * side as f64 / MAX_CORNERS as f64);
    let extent_m = |side: usize| hull.iter().map(|point| point.dot(normal(side))).fold(f64::MIN, f64::max);
    let corner = |side: usize| plane::velocity([side, side + 1].map(normal), [side, side + 1].map(extent_m), 0.0);
    plane::convex_hull((0..MAX_CORNERS).filter_map(corner).collect())
}

impl Variant {
    pub fn new(name: &str, prefab: Prefab, slots: &[Slot], holes: &[DVec2]) -> Result<Self> {
        let modelled = prefab.markers.iter().filter_map(|marker| {
            let facing = on_map(marker.transform.z_axis.truncate()).normalize_or(DVec2::NEG_Y);
            let room_m = marker.extras["room"].as_f64().filter(|room_m| (0.05..=20.0).contains(room_m));
            Some(Slot {
                tag: marker.tag("slot")?,
                at: marker.transform.w_axis.truncate(),
                rotation: bakehouse_city::models::turned_to(facing),
                room_m: room_m.unwrap_or(DEFAULT_SLOT_ROOM_M),
            })
        });
        let slots: Vec<Slot> = modelled.chain(slots.iter().cloned()).collect();
        let mut beside: Vec<DVec2> =
            slots.iter().flat_map(|slot| plane::circle(on_map(slot.at), slot.room_m)).collect();
        beside.extend(holes);

        let bounds = prefab.bounds();
        let mut heights_m = [bounds.min.y, bounds.max.y].map(f64::from);
        if bounds.is_empty() {
            heights_m = [0.0, WALKER_HEIGHT_M];
            beside.extend(
                beside.is_empty().then(|| plane::circle(DVec2::ZERO, DEFAULT_SLOT_ROOM_M)).into_iter().flatten(),
            );
        } else {
            let size_m = bounds.min.abs().max(bounds.max.abs()).max_element();
            ensure!(
                size_m <= MAX_SIZE_M,
                "{name} reaches {size_m:.0} m from its origin, and the limit is {MAX_SIZE_M}; check `scale`"
            );
        }
        let below = |height_m: f64| {
            let low = prefab.clipped(|point| height_m as f32 - point.y).mesh().positions;
            let points = low.into_iter().map(|point| on_map(point.as_dvec3())).chain(beside.iter().copied());
            // A card has no depth, and would have no inside.
            outline(points.flat_map(|point| Rect::around([point]).grown(1e-4).ring()).collect())
        };
        let room_top_m = heights_m[0].max(0.0) + WALKER_HEIGHT_M;
        let [room, reach, whole] = [room_top_m, VEHICLE_HEIGHT_M, f64::from(MAX_SIZE_M)].map(below);
        let high = prefab.clipped(|point| point.y - room_top_m as f32).mesh().positions;
        let crown = outline(high.into_iter().map(|point| on_map(point.as_dvec3())).collect());
        let is_squat = heights_m[1] < WALKER_HEIGHT_M && f64::from(bounds.size().x.max(bounds.size().z)) > heights_m[1];
        Ok(Self { name: name.to_owned(), slots, room, reach, crown, whole, is_squat, heights_m, prefab })
    }

    pub fn is_decal(&self) -> bool {
        self.heights_m[1] <= MAX_DECAL_HEIGHT_M && self.heights_m[0] >= -MAX_DECAL_HEIGHT_M && self.slots.is_empty()
    }

    /// The rectangle round its room.
    pub fn extent(&self) -> Rect {
        Rect::around(self.room.iter().copied())
    }
}
