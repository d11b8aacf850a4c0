//! The water's forces on one prop: buoyancy and drag, summed over its probes.

use bakehouse_flow::Immersion;
use glam::{Mat3, Vec3};
use rapier3d::dynamics::RigidBody;

use crate::props::Prop;
use crate::settings::Settings;

/// In metres a second squared.
pub const GRAVITY: f32 = 9.81;
/// Bobbing makes waves, which take energy at speeds too low for drag. This fraction of the speed of a wave as long as
/// the prop is added to one factor of the squared speed in the drag.
const WAVE_DAMPING: f32 = 0.4;

/// A force in newtons, and a torque about the centre of mass in newton metres.
#[derive(Default)]
pub struct Wrench {
    pub force: Vec3,
    pub torque: Vec3,
}

/// The wrench over one step, or `None` for a dry prop. `sample_water` is given a point and a height about it.
pub fn sum_water_forces(
    prop: &Prop,
    body: &RigidBody,
    settings: &Settings,
    step_seconds: f32,
    sample_water: impl Fn(Vec3, f32) -> Option<Immersion>,
) -> Option<Wrench> {
    let hull = &prop.hull;
    let pose = body.position();
    let box_axes = Mat3::from_quat(pose.rotation * hull.box_axes);
    let probe_height = (box_axes.row(1) * hull.probe_size()).length();
    let probe_volume = hull.volume / hull.probes.len() as f32;
    let probe_mass = prop.density * probe_volume;
    let wave_speed = WAVE_DAMPING * (GRAVITY * libm::cbrtf(hull.volume)).sqrt();
    // Along each axis, the volume over the length is the area that faces the flow: a plank is pushed most on its face.
    let resistance = 0.5 * settings.water_density * settings.drag * probe_volume / hull.box_size;

    let mut wrench = None;
    for &probe in &hull.probes {
        let arm = pose.rotation * probe;
        let Some(Immersion { fraction, velocity }) = sample_water(pose.translation + arm, probe_height) else {
            continue;
        };

        let relative_velocity = box_axes.transpose() * (velocity - body.linvel() - body.angvel().cross(arm));
        let damping = resistance * (fraction * (relative_velocity.length() + wave_speed));
        // Drag is integrated implicitly, so that it cannot push a light prop past the water's own speed.
        let drag = relative_velocity * damping / (1.0 + damping * (step_seconds / probe_mass));
        let buoyancy = Vec3::Y * (settings.water_density * GRAVITY * probe_volume * fraction);
        let force = box_axes * drag + buoyancy;

        let total: &mut Wrench = wrench.get_or_insert_default();
        total.force += force;
        total.torque += arm.cross(force);
    }
    wrench
}
