//! The rigid bodies: props that are fixed until the water reaches them, and then move in it and collide.

use anyhow::{Result, anyhow};
use bakehouse_flow::{Flow, Interval, StaticGeometry};
use bakehouse_geometry::{Bounds, Mesh, local_origin};
use glam::Vec3;
use rapier3d::parry::query;
use rapier3d::prelude::{
    ColliderBuilder, PhysicsWorld, RigidBody, RigidBodyBuilder, RigidBodyHandle, RigidBodyType, TriMeshFlags,
};
use rayon::prelude::*;

use super::forces::{self, GRAVITY};
use super::track::{Pose, Track};
use crate::props::Prop;
use crate::settings::Settings;

/// The rate is rounded up from this, so that each frame has a whole number of steps.
pub const MIN_STEPS_PER_SECOND: f32 = 240.0;
/// In steps. It keeps rounding from adding a step to a frame that is a whole number of them long.
const STEP_EPSILON: f32 = 1e-3;
/// The solver's own, within a step. Stiff contacts need more than a game uses.
const SUBSTEPS: usize = 8;
/// Contacts are springs. Those of a game are soft enough for fast water to press a light prop into a wall.
const CONTACT_HERTZ: f32 = 240.0;
/// Contacts with the set are stiffer still, so that a prop between it and another prop is not pushed into it.
const STATIC_CONTACT_HERTZ: f32 = 480.0;
/// Props that are nearer than this rest on each other.
const TOUCHING_DISTANCE_M: f32 = 0.01;
/// A fixed prop is released when a moving one could reach it within this many steps, so that it is free when struck.
const RELEASE_LOOKAHEAD_STEPS: f32 = 2.0;
/// How far the solver's origin may be from the middle of the props.
const MAX_ORIGIN_OFFSET_M: f64 = 32.0;

/// The props and the set in Rapier, and the props' motion so far.
pub struct RigidBodies<'a> {
    world: PhysicsWorld,
    /// The solver's zero in world space. Far from zero, 32 bits cannot hold what a prop moves in one substep.
    origin: Vec3,
    props: &'a [Prop],
    settings: &'a Settings,
    /// One for each prop.
    handles: Vec<RigidBodyHandle>,
    /// One for each prop.
    tracks: Vec<Track>,
}

impl<'a> RigidBodies<'a> {
    /// The first frame. Every prop is fixed where the artist put it, however it is balanced.
    pub fn new(props: &'a [Prop], set: &Mesh, settings: &'a Settings) -> Result<Self> {
        let centre = Bounds::around(props.iter().map(|prop| prop.hull.centre)).centre();
        let origin = local_origin([centre.as_dvec3()], MAX_ORIGIN_OFFSET_M).as_vec3();

        let mut world = PhysicsWorld { gravity: Vec3::NEG_Y * GRAVITY, ..PhysicsWorld::default() };
        let solver = &mut world.integration_parameters;
        solver.num_solver_iterations = SUBSTEPS;
        solver.contact_softness.natural_frequency = CONTACT_HERTZ;
        solver.static_contact_softness.natural_frequency = STATIC_CONTACT_HERTZ;

        let with_material =
            |collider: ColliderBuilder| collider.friction(settings.friction).restitution(settings.bounce);
        world.insert_collider(with_material(build_set_collider(set, origin)?), None);

        let mut handles = Vec::with_capacity(props.len());
        for Prop { hull, density, .. } in props {
            let body = RigidBodyBuilder::fixed().translation(hull.centre - origin).can_sleep(false);
            // Contacts are predicted as far ahead as the prop will move, so that it cannot tunnel through a wall.
            let body = body.soft_ccd_prediction(hull.radius);
            let collider = with_material(ColliderBuilder::new(hull.shape.clone()).density(*density));
            handles.push(world.insert(body, collider).0);
        }

        let mut bodies = Self { world, origin, props, settings, handles, tracks: vec![Track::default(); props.len()] };
        bodies.record_poses();
        Ok(bodies)
    }

    /// Simulates as far as the next frame.
    pub fn advance(&mut self, interval: &Interval, flow: &Flow) {
        let steps = (interval.seconds * MIN_STEPS_PER_SECOND - STEP_EPSILON).ceil().max(1.0);
        let step_seconds = interval.seconds / steps;
        self.world.integration_parameters.dt = step_seconds;
        for step in 0..steps as usize {
            self.apply_water_forces(interval, flow, (step as f32 + 0.5) / steps, step_seconds);
            self.release_struck_props(step_seconds);
            self.step_solver(interval.set);
        }
        self.record_poses();
    }

    pub fn into_tracks(self) -> Vec<Track> {
        self.tracks
    }

    fn body(&self, prop: usize) -> &RigidBody {
        &self.world.bodies[self.handles[prop]]
    }

    /// Sets each prop's force and torque for one step, and releases those that the water touches.
    fn apply_water_forces(&mut self, interval: &Interval, flow: &Flow, phase: f32, step_seconds: f32) {
        let bodies = &self.world.bodies;
        let sample_water = |point: Vec3, height| interval.sample_immersion(flow, point + self.origin, height, phase);
        let sum_forces = |(prop, &handle)| {
            forces::sum_water_forces(prop, &bodies[handle], self.settings, step_seconds, sample_water)
        };
        let wrenches: Vec<_> = self.props.par_iter().zip(&self.handles).map(sum_forces).collect();

        for ((wrench, &handle), track) in wrenches.into_iter().zip(&self.handles).zip(&mut self.tracks) {
            let body = &mut self.world.bodies[handle];
            body.reset_forces(false);
            body.reset_torques(false);
            if let Some(wrench) = wrench {
                track.wet_frame.get_or_insert(track.poses.len());
                body.set_body_type(RigidBodyType::Dynamic, true);
                body.add_force(wrench.force, true);
                body.add_torque(wrench.torque, true);
            }
        }
    }

    /// Releases the fixed props that a moving one touches or is about to, and those that they touch in turn.
    fn release_struck_props(&mut self, step_seconds: f32) {
        let (mut moving, mut fixed): (Vec<_>, Vec<_>) =
            (0..self.props.len()).partition(|&prop| self.body(prop).is_dynamic());
        while let Some(striker) = moving.pop() {
            let is_struck = |&mut prop: &mut usize| self.may_touch(striker, prop, step_seconds);
            let struck: Vec<usize> = fixed.extract_if(.., is_struck).collect();
            for prop in struck {
                self.world.bodies[self.handles[prop]].set_body_type(RigidBodyType::Dynamic, true);
                moving.push(prop);
            }
        }
    }

    fn may_touch(&self, striker: usize, target: usize, step_seconds: f32) -> bool {
        let moving_body = self.body(striker);
        let moving_hull = &self.props[striker].hull;
        let fixed_body = self.body(target);
        let fixed_hull = &self.props[target].hull;

        let max_speed = moving_body.linvel().length() + moving_body.angvel().length() * moving_hull.radius;
        let margin = TOUCHING_DISTANCE_M + RELEASE_LOOKAHEAD_STEPS * step_seconds * max_speed;
        let distance = moving_body.translation().distance(fixed_body.translation());
        let spheres_touch = distance <= moving_hull.radius + fixed_hull.radius + margin;
        let find_contact = || {
            query::contact(
                moving_body.position(),
                &*moving_hull.shape,
                fixed_body.position(),
                &*fixed_hull.shape,
                margin,
            )
        };
        spheres_touch && find_contact().is_ok_and(|contact| contact.is_some())
    }

    /// Runs one step, and takes it back for any prop whose centre passed through the set. Contacts are soft, so a far
    /// heavier prop can crush a light one through a wall.
    fn step_solver(&mut self, set: &StaticGeometry) {
        let starts: Vec<_> = (0..self.props.len()).map(|prop| *self.body(prop).position()).collect();
        self.world.step();
        for ((track, &handle), start) in self.tracks.iter_mut().zip(&self.handles).zip(starts) {
            let body = &mut self.world.bodies[handle];
            track.top_speed = track.top_speed.max(body.linvel().length());
            if set.blocks_segment(start.translation + self.origin, body.translation() + self.origin) {
                body.set_position(start, true);
                body.set_linvel(Vec3::ZERO, true);
                track.pinned_frame.get_or_insert(track.poses.len());
            }
        }
    }

    fn record_poses(&mut self) {
        for (track, &handle) in self.tracks.iter_mut().zip(&self.handles) {
            let position = self.world.bodies[handle].position();
            track.push_pose(Pose { centre: position.translation + self.origin, rotation: position.rotation });
        }
    }
}

/// The set's triangles relative to `origin`, solid from both sides.
fn build_set_collider(set: &Mesh, origin: Vec3) -> Result<ColliderBuilder> {
    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
    let positions = set.positions.iter().map(|position| position - origin).collect();
    ColliderBuilder::trimesh_with_flags(positions, set.triangles.clone(), flags)
        .map_err(|error| anyhow!("nothing can collide with the set ({error}); export its floors and walls"))
}
