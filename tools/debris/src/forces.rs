//! What the water does to one prop: lift and drag, summed over its probes.

use glam::{Mat3, Vec3};
use rapier3d::dynamics::RigidBody;

use crate::Settings;
use crate::props::Prop;
use crate::water::Immersion;

/// In metres a second squared.
pub const GRAVITY: f32 = 9.81;
/// Bobbing makes waves, which take energy at speeds too low for drag. This share of the speed of a wave as long as
/// the prop is added to the speed in the drag's square.
const WAVE_DAMPING: f32 = 0.4;

/// About the centre of mass, in newtons and newton metres.
#[derive(Default)]
pub struct Load {
    pub force: Vec3,
    pub torque: Vec3,
}

/// The load over a step of `seconds`, or `None` for a dry prop. `water` is given a point and a height about it.
pub fn load(
    prop: &Prop,
    body: &RigidBody,
    settings: &Settings,
    seconds: f32,
    water: impl Fn(Vec3, f32) -> Option<Immersion>,
) -> Option<Load> {
    let (hull, pose) = (&prop.hull, body.position());
    let axes = Mat3::from_quat(pose.rotation * hull.axes);
    let height = (axes.row(1) * hull.probe_size()).length();
    let volume = hull.volume / hull.probes.len() as f32;
    let wave_speed = WAVE_DAMPING * (GRAVITY * libm::cbrtf(hull.volume)).sqrt();
    // Along each axis, the volume over the length is the area that faces the flow: a plank is pushed most on its face.
    let resistance = 0.5 * settings.water_density * settings.drag * volume / hull.size;
    let mut load = None;
    for &probe in &hull.probes {
        let arm = pose.rotation * probe;
        let Some(Immersion { share, velocity }) = water(pose.translation + arm, height) else { continue };
        let passing = axes.transpose() * (velocity - body.linvel() - body.angvel().cross(arm));
        let damping = resistance * (share * (passing.length() + wave_speed));
        // Taken at the step's end, drag cannot push a light prop past the water's own speed.
        let drag = passing * damping / (1.0 + damping * (seconds / (prop.density * volume)));
        let force = axes * drag + Vec3::Y * (settings.water_density * GRAVITY * volume * share);
        let total: &mut Load = load.get_or_insert_default();
        total.force += force;
        total.torque += arm.cross(force);
    }
    load
}
