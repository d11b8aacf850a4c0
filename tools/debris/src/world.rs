//! The rigid bodies: props that wait for the water, and then move in it and collide.

use anyhow::{Result, anyhow};
use bakehouse_geometry::{Bounds, Mesh, local_origin};
use glam::{Quat, Vec3};
use rapier3d::parry::query;
use rapier3d::prelude::{
    ColliderBuilder, PhysicsWorld, RigidBody, RigidBodyBuilder, RigidBodyHandle, RigidBodyType, TriMeshFlags,
};
use rayon::prelude::*;

use crate::Settings;
use crate::flow::Flow;
use crate::forces::{self, GRAVITY};
use crate::props::Prop;
use crate::set::Set;
use crate::water::Interval;

/// The least rate. Each frame has a whole number of steps.
pub const STEPS_A_SECOND: f32 = 240.0;
/// The solver's, within a step.
const SUBSTEPS: usize = 8;
/// Contacts are springs. Those of a game are soft enough for fast water to press a light prop into a wall.
const CONTACT_HERTZ: f32 = 240.0;
/// Props nearer than this, in metres, rest on each other.
const TOUCHING: f32 = 0.01;
/// How far the solver's origin may be from the middle of the props.
const ORIGIN_REACH_M: f64 = 32.0;

/// Where a prop is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Its centre of mass.
    pub centre: Vec3,
    /// Its turn since it was at rest.
    pub turn: Quat,
}

impl Pose {
    /// Where a point of a prop has gone, given where it and the centre were at rest.
    pub fn carry(&self, point: Vec3, centre_at_rest: Vec3) -> Vec3 {
        point + (self.centre - centre_at_rest) + (self.turn * (point - centre_at_rest) - (point - centre_at_rest))
    }
}

/// What became of a prop.
#[derive(Clone, Default)]
pub struct Track {
    /// One a frame.
    pub poses: Vec<Pose>,
    /// The index of the frame by which the water had touched it.
    pub wetted: Option<usize>,
    /// The index of the frame by which its centre had been pressed as far as a surface of the set.
    pub pinned: Option<usize>,
    /// In metres a second.
    pub top_speed: f32,
}

pub struct World<'a> {
    physics: PhysicsWorld,
    /// Where the solver's zero is in the world. Far from zero, 32 bits cannot hold what a prop moves in one substep.
    origin: Vec3,
    props: &'a [Prop],
    settings: &'a Settings,
    bodies: Vec<RigidBodyHandle>,
    pub tracks: Vec<Track>,
}

impl<'a> World<'a> {
    /// The first frame. Every prop is held where the artist put it, however it is balanced.
    pub fn new(props: &'a [Prop], set: &Mesh, settings: &'a Settings) -> Result<Self> {
        let centre = Bounds::around(props.iter().map(|prop| prop.hull.centre)).centre();
        let origin = local_origin([centre.as_dvec3()], ORIGIN_REACH_M).as_vec3();
        let mut physics = PhysicsWorld { gravity: Vec3::NEG_Y * GRAVITY, ..PhysicsWorld::default() };
        let solver = &mut physics.integration_parameters;
        solver.num_solver_iterations = SUBSTEPS;
        solver.contact_softness.natural_frequency = CONTACT_HERTZ;
        solver.static_contact_softness.natural_frequency = CONTACT_HERTZ * 2.0;
        let finish = |collider: ColliderBuilder| collider.friction(settings.friction).restitution(settings.bounce);
        let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
        let corners = set.positions.iter().map(|corner| corner - origin).collect();
        let walls = ColliderBuilder::trimesh_with_flags(corners, set.triangles.clone(), flags)
            .map_err(|error| anyhow!("nothing can collide with the set ({error}); export its floors and walls"))?;
        physics.insert_collider(finish(walls), None);
        let insert = |prop: &Prop| {
            let body = RigidBodyBuilder::fixed().translation(prop.hull.centre - origin).can_sleep(false);
            // Contacts are looked for as far ahead as the prop will move, so that a thin wall is met in time.
            let body = body.soft_ccd_prediction(prop.hull.radius);
            physics.insert(body, finish(ColliderBuilder::new(prop.hull.shape.clone()).density(prop.density))).0
        };
        let bodies = props.iter().map(insert).collect();
        let mut world = Self { physics, origin, props, settings, bodies, tracks: vec![Track::default(); props.len()] };
        world.record();
        Ok(world)
    }

    /// Moves on to the next frame.
    pub fn advance(&mut self, interval: &Interval, flow: &Flow) {
        let steps = (interval.seconds * STEPS_A_SECOND - 1e-3).ceil().max(1.0);
        let seconds = interval.seconds / steps;
        self.physics.integration_parameters.dt = seconds;
        for step in 0..steps as usize {
            self.apply_water(interval, flow, (step as f32 + 0.5) / steps, seconds);
            self.release_struck(seconds);
            self.step(interval.set);
        }
        self.record();
    }

    fn step(&mut self, set: &Set) {
        let starts: Vec<_> = (0..self.props.len()).map(|prop| *self.body(prop).position()).collect();
        self.physics.step();
        for ((track, &handle), start) in self.tracks.iter_mut().zip(&self.bodies).zip(starts) {
            let body = &mut self.physics.bodies[handle];
            track.top_speed = track.top_speed.max(body.linvel().length());
            // Contacts give a little, and a far heavier prop can crush a light one through a wall.
            if set.separates(start.translation + self.origin, body.translation() + self.origin) {
                body.set_position(start, true);
                body.set_linvel(Vec3::ZERO, true);
                track.pinned.get_or_insert(track.poses.len());
            }
        }
    }

    fn body(&self, prop: usize) -> &RigidBody {
        &self.physics.bodies[self.bodies[prop]]
    }

    fn apply_water(&mut self, interval: &Interval, flow: &Flow, phase: f32, seconds: f32) {
        let (bodies, settings, origin) = (&self.physics.bodies, self.settings, self.origin);
        let water = |point: Vec3, height| interval.immersion(flow, point + origin, height, phase);
        let load = |(prop, &handle)| forces::load(prop, &bodies[handle], settings, seconds, water);
        let loads: Vec<_> = self.props.par_iter().zip(&self.bodies).map(load).collect();
        for ((load, &handle), track) in loads.into_iter().zip(&self.bodies).zip(&mut self.tracks) {
            let body = &mut self.physics.bodies[handle];
            body.reset_forces(false);
            body.reset_torques(false);
            if let Some(load) = load {
                track.wetted.get_or_insert(track.poses.len());
                body.set_body_type(RigidBodyType::Dynamic, true);
                body.add_force(load.force, true);
                body.add_torque(load.torque, true);
            }
        }
    }

    /// Lets go of the held props that a loose one touches or is about to, and of those that they touch in turn.
    fn release_struck(&mut self, seconds: f32) {
        let (mut loose, mut held): (Vec<_>, Vec<_>) = (0..self.props.len()).partition(|&it| self.body(it).is_dynamic());
        while let Some(striker) = loose.pop() {
            let struck: Vec<usize> = held.extract_if(.., |&mut prop| self.reaches(striker, prop, seconds)).collect();
            for prop in struck {
                self.physics.bodies[self.bodies[prop]].set_body_type(RigidBodyType::Dynamic, true);
                loose.push(prop);
            }
        }
    }

    fn reaches(&self, striker: usize, target: usize, seconds: f32) -> bool {
        let [(moving, hull), (still, other)] = [striker, target].map(|prop| (self.body(prop), &self.props[prop].hull));
        let reach = TOUCHING + 2.0 * seconds * (moving.linvel().length() + moving.angvel().length() * hull.radius);
        moving.translation().distance(still.translation()) <= hull.radius + other.radius + reach
            && query::contact(moving.position(), &*hull.shape, still.position(), &*other.shape, reach)
                .is_ok_and(|contact| contact.is_some())
    }

    fn record(&mut self) {
        for (track, &handle) in self.tracks.iter_mut().zip(&self.bodies) {
            let pose = self.physics.bodies[handle].position();
            // A player blends the short way only between keys on the same side.
            let flips = track.poses.last().is_some_and(|last| last.turn.dot(pose.rotation) < 0.0);
            track.poses.push(Pose {
                centre: pose.translation + self.origin,
                turn: if flips { -pose.rotation } else { pose.rotation },
            });
        }
    }
}
