//! Small levels to bake, and an exact answer to what is seen in them that shares no code with the product.

use std::collections::BTreeSet;

use bakehouse_tome_query::{Camera, Lens, Scratch, Tome};
use glam::{DQuat, DVec3, Vec3};
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::gltf_file::GltfFile;

/// A box, or a flat quad where it has no thickness.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub low: DVec3,
    pub high: DVec3,
    /// About +Y through the origin, in radians.
    pub turn: f64,
    pub material: Value,
    pub extras: Value,
}

/// Each part is a node, so its index is its id.
#[derive(Clone, Debug, Default)]
pub struct Level {
    pub parts: Vec<Part>,
}

impl Level {
    pub fn add(&mut self, name: &str, low: [f64; 3], high: [f64; 3]) -> &mut Part {
        self.parts.push(Part {
            name: name.into(),
            low: low.into(),
            high: high.into(),
            turn: 0.0,
            material: json!({}),
            extras: json!({}),
        });
        self.parts.last_mut().unwrap()
    }

    /// A shell 12 m along X, 3 m high and 6 m deep, with a small `near` thing at x = -4 and a `far` one at x = 4.
    pub fn hall() -> Self {
        let mut level = Self::default();
        for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let mut corners = [[-6.2, -0.2, -3.2], [6.2, 3.2, 3.2]];
            corners[1 - side][axis] = corners[side][axis] + if side == 0 { 0.2 } else { -0.2 };
            level.add("shell", corners[0], corners[1]);
        }
        level.add("near", [-4.2, 1.3, -0.2], [-3.8, 1.7, 0.2]);
        level.add("far", [3.8, 1.3, -0.2], [4.2, 1.7, 0.2]);
        level
    }

    /// The hall with a wall across its middle, which has a full-height gap from `from` to `to` along Z.
    pub fn two_rooms(from: f64, to: f64) -> Self {
        let mut level = Self::hall();
        level.add("wall", [-0.05, -0.1, -3.1], [0.05, 3.1, from]);
        level.add("wall", [-0.05, -0.1, to], [0.05, 3.1, 3.1]);
        level
    }

    /// Two rooms with a `door` in the gap between them.
    pub fn with_door() -> Self {
        let mut level = Self::two_rooms(-0.5, 0.5);
        level.add("door", [-0.03, -0.1, -0.55], [0.03, 3.1, 0.55]);
        level
    }

    /// Rooms 4 m square with doors, hatches and small things. Walls stand at several angles, so no grid suits all.
    pub fn maze(seed: u64) -> Self {
        let (mut level, mut random) = (Self::default(), fastrand::Rng::with_seed(seed));
        level.add("floor", [-14.0, -0.3, -14.0], [14.0, 0.0, 14.0]);
        level.add("roof", [-10.0, 3.0, -10.0], [4.0, 3.2, 10.0]);
        for (i, j, turn) in (0..50)
            .map(|at| (f64::from(at % 5) * 4.0 - 10.0, f64::from(at / 5 % 5) * 4.0 - 8.0, f64::from(at / 25) * 1.5))
        {
            let (turn, start, width) =
                (turn + 0.3, random.f64() * 2.0 + 0.6, random.choice([0.0, 0.0, 0.65, 1.2]).unwrap());
            level.add("wall", [i, -0.1, j], [i + start, 3.1, j + 0.08]).turn = turn;
            level.add("wall", [i + start + width, -0.1, j], [i + 4.0, 3.1, j + 0.08]).turn = turn;
            for _ in 0..6 {
                let low = [random.f64() * 22.0 - 11.0, random.f64() * 2.8, random.f64() * 22.0 - 11.0];
                level.add("thing", low, low.map(|it| it + 0.12));
            }
        }
        level
    }

    pub fn turned(mut self, radians: f64) -> Self {
        self.parts.iter_mut().for_each(|part| part.turn += radians);
        self
    }

    pub fn id(&self, name: &str) -> u64 {
        self.parts.iter().position(|part| part.name == name).unwrap() as u64
    }

    pub fn glb(&self) -> Vec<u8> {
        const QUADS: [[u32; 4]; 6] =
            [[1, 3, 7, 5], [0, 4, 6, 2], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let mut glb = GltfFile::default();
        let mut node = |Part { name, low, high, turn, material, extras }: &Part| {
            let corners: Vec<Vec3> = (0..8)
                .map(|at| ((*high - *low) * DVec3::from([1, 2, 4].map(|bit| f64::from(at & bit != 0)))).as_vec3())
                .collect();
            // A quad faces +X.
            let quads = &QUADS[..if low.x == high.x { 1 } else { 6 }];
            let triangles: Vec<[u32; 3]> = quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
            let primitive = json!({"attributes": {"POSITION": glb.positions(&corners)}, "indices": glb.indices(&triangles), "material": glb.push("materials", material.clone())});
            let (mesh, turn) = (glb.push("meshes", json!({"primitives": [primitive]})), DQuat::from_rotation_y(*turn));
            glb.push("nodes", json!({"name": name, "mesh": mesh, "translation": (turn * *low).to_array(), "rotation": turn.to_array(), "extras": extras}))
        };
        let nodes: Vec<usize> = self.parts.iter().map(&mut node).collect();
        glb.finish(&nodes)
    }

    /// Bakes `level.glb` into `level.tome`, with a report in `report.json`.
    #[track_caller]
    pub fn bake(&self, project: &Project, options: &str) -> Tome {
        project.write("level.glb", self.glb());
        project.line(&format!("bake-tome level.glb -o level.tome --report report.json {options}")).succeeds();
        Tome::open(&project.read("level.tome")).unwrap()
    }

    /// The first part that each of 160 x 90 rays meets, with the point.
    pub fn seen(&self, camera: &Camera) -> Vec<(u64, DVec3)> {
        let (eye, forward) = (DVec3::from(camera.eye), DVec3::from(camera.forward).normalize());
        let right = forward.cross(camera.up.into()).normalize();
        let turns: Vec<DQuat> = self.parts.iter().map(|part| DQuat::from_rotation_y(-part.turn)).collect();
        let first_hit = |pixel: u32| {
            let (x, y) = ((f64::from(pixel % 160) + 0.5) / 80.0 - 1.0, (f64::from(pixel / 160) + 0.5) / 45.0 - 1.0);
            let offset = right * x * camera.aspect + right.cross(forward) * y;
            let (start, direction) = match camera.lens {
                Lens::Perspective { fov_y } => (eye, forward + offset * (fov_y.to_radians() / 2.0).tan()),
                Lens::Orthographic { height } => (eye + offset * height / 2.0, forward),
                _ => unreachable!(),
            };
            let start = start + direction * camera.near;
            let hit = |(id, (part, turn)): (u64, (&Part, &DQuat))| {
                let (from, along) = (*turn * start, (*turn * direction).recip());
                let (a, b) = ((part.low - from) * along, (part.high - from) * along);
                let (enters, leaves) = (a.min(b).max_element(), a.max(b).min_element());
                (enters <= leaves && leaves >= 0.0).then_some((if enters >= 0.0 { enters } else { leaves }, id))
            };
            let (distance, id) =
                (0..).zip(self.parts.iter().zip(&turns)).filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0))?;
            Some((id, start + direction * distance))
        };
        (0..160 * 90).filter_map(first_hit).collect()
    }
}

pub fn looking(eye: [f64; 3], forward: [f64; 3]) -> Camera {
    Camera::perspective(eye, forward, [0.0, 1.0, 0.0], 60.0, 16.0 / 9.0, 0.05)
}

/// From the hall's near end toward its far one.
pub fn down_the_hall(turn: f64) -> Camera {
    let turn = DQuat::from_rotation_y(turn);
    looking((turn * DVec3::new(-3.0, 1.5, 0.0)).into(), (turn * DVec3::X).into())
}

/// In rooms, in walls, and outside; every fourth is orthographic, and some have a near plane that cuts walls.
pub fn random_cameras(count: usize, seed: u64) -> Vec<Camera> {
    let mut random = fastrand::Rng::with_seed(seed);
    let camera = |number: usize| {
        let mut within = |reach: f64| (random.f64() * 2.0 - 1.0) * reach;
        let mut camera =
            looking([within(11.0), 1.5 + within(1.4), within(11.0)], [within(1.0), within(0.4), within(1.0)]);
        camera.near = if number.is_multiple_of(3) { 0.8 } else { 0.05 };
        if number % 7 == 6 {
            camera.eye = [0, 1, 2].map(|axis| camera.eye[axis] - camera.forward[axis] * 90.0);
        }
        if number % 4 == 3 {
            camera.lens = Lens::Orthographic { height: 2.0 + within(1.5) };
        }
        camera
    };
    (0..count).map(camera).collect()
}

pub fn reported(tome: &Tome, camera: &Camera, closed_gates: &[bool]) -> BTreeSet<u64> {
    let mut scratch = Scratch::new(tome, 512);
    tome.query(camera, closed_gates, &mut scratch).unwrap().objects().iter().map(|object| object.id).collect()
}
