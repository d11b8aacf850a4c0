//! Small levels to bake, and an exact answer to what is seen in them that shares no code with the product.

use std::collections::BTreeSet;

use bakehouse_tome_query::{Camera, Lens, Scratch, Tome};
use glam::{DQuat, DVec3, Vec3};
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::gltf_file::GltfFile;

/// The corners of a box's faces, +X first. Bits 0, 1 and 2 of a corner choose the higher plane along X, Y and Z.
pub const BOX_QUADS: [[u32; 4]; 6] =
    [[1, 3, 7, 5], [0, 4, 6, 2], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
/// The rays that [`Level::cast_rays`] casts across and down a picture.
const RAY_COLUMNS: u32 = 160;
const RAY_ROWS: u32 = 90;
/// A scratch for this many cells holds any view of these levels.
pub const SCRATCH_CELLS: usize = 512;

/// A box, or a flat quad where it has no thickness.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub min: DVec3,
    pub max: DVec3,
    /// About +Y through the origin, in radians.
    pub turn: f64,
    /// About +Z through the origin, before the turn.
    pub lean: f64,
    /// Whether its faces look into it.
    pub is_inside_out: bool,
    pub material: Value,
    pub extras: Value,
}

impl Part {
    /// Adds its mesh and node, and returns the node's index.
    pub fn add_to(&self, glb: &mut GltfFile) -> usize {
        let Self { name, min, max, material, extras, .. } = self;
        let corner = |index: u32| (*max - *min) * DVec3::from([1, 2, 4].map(|bit| f64::from(index & bit != 0)));
        let corners: Vec<Vec3> = (0..8).map(|index| corner(index).as_vec3()).collect();
        // A flat part is only the face that looks along +X.
        let quads = if min.x == max.x { &BOX_QUADS[..1] } else { &BOX_QUADS };
        let halves =
            |&[a, b, c, d]: &[u32; 4]| if self.is_inside_out { [[c, b, a], [d, c, a]] } else { [[a, b, c], [a, c, d]] };
        let triangles: Vec<[u32; 3]> = quads.iter().flat_map(halves).collect();

        let primitive = json!({
            "attributes": {"POSITION": glb.positions(&corners)},
            "indices": glb.indices(&triangles),
            "material": glb.push("materials", material.clone()),
        });
        let mesh = glb.push("meshes", json!({"primitives": [primitive]}));
        let rotation = self.rotation();
        let node = json!({
            "name": name,
            "mesh": mesh,
            "translation": (rotation * *min).to_array(),
            "rotation": rotation.to_array(),
            "extras": extras,
        });
        glb.push("nodes", node)
    }

    pub fn rotation(&self) -> DQuat {
        DQuat::from_rotation_y(self.turn) * DQuat::from_rotation_z(self.lean)
    }

    /// How far along a ray, in the part's own axes, it first meets a side of the part that is drawn.
    fn intersect(&self, start: DVec3, direction: DVec3) -> Option<f64> {
        let to_min = (self.min - start) * direction.recip();
        let to_max = (self.max - start) * direction.recip();
        let enters = to_min.min(to_max).max_element();
        let leaves = to_min.max(to_max).min_element();
        let is_flat = self.min.x == self.max.x;
        let meets_front =
            |is_entering: bool| (if is_flat { direction.x < 0.0 } else { is_entering }) != self.is_inside_out;
        let is_drawn = |&(distance, is_entering): &(f64, bool)| {
            enters <= leaves && distance >= 0.0 && (meets_front(is_entering) || self.material["doubleSided"] == true)
        };
        [(enters, true), (leaves, false)].into_iter().find(is_drawn).map(|(distance, _)| distance)
    }
}

/// Each part is a node, so its index is its id.
#[derive(Clone, Debug, Default)]
pub struct Level {
    pub parts: Vec<Part>,
}

impl Level {
    pub fn add(&mut self, name: &str, min: [f64; 3], max: [f64; 3]) -> &mut Part {
        self.parts.push(Part {
            name: name.into(),
            min: min.into(),
            max: max.into(),
            turn: 0.0,
            lean: 0.0,
            is_inside_out: false,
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
        let mut level = Self::default();
        let mut random = fastrand::Rng::with_seed(seed);
        level.add("floor", [-14.0, -0.3, -14.0], [14.0, 0.0, 14.0]);
        level.add("roof", [-10.0, 3.0, -10.0], [4.0, 3.2, 10.0]);
        // Two sets of five by five walls, the second turned by 1.5 radians against the first.
        for index in 0..50 {
            let x = f64::from(index % 5) * 4.0 - 10.0;
            let z = f64::from(index / 5 % 5) * 4.0 - 8.0;
            let turn = f64::from(index / 25) * 1.5 + 0.3;
            let gap_start = x + (random.f64() * 2.0 + 0.6);
            let gap_width = random.choice([0.0, 0.0, 0.65, 1.2]).unwrap();
            level.add("wall", [x, -0.1, z], [gap_start, 3.1, z + 0.08]).turn = turn;
            level.add("wall", [gap_start + gap_width, -0.1, z], [x + 4.0, 3.1, z + 0.08]).turn = turn;
            for _ in 0..6 {
                let min = [random.f64() * 22.0 - 11.0, random.f64() * 2.8, random.f64() * 22.0 - 11.0];
                level.add("thing", min, min.map(|plane| plane + 0.12));
            }
        }
        level
    }

    pub fn turned(mut self, radians: f64) -> Self {
        for part in &mut self.parts {
            part.turn += radians;
        }
        self
    }

    pub fn id(&self, name: &str) -> u64 {
        self.parts.iter().position(|part| part.name == name).unwrap() as u64
    }

    pub fn glb(&self) -> Vec<u8> {
        self.glb_with(|_| {})
    }

    /// With more added to the file. Each part's node and mesh have its index.
    pub fn glb_with(&self, add: impl FnOnce(&mut GltfFile)) -> Vec<u8> {
        let mut glb = GltfFile::default();
        let nodes: Vec<usize> = self.parts.iter().map(|part| part.add_to(&mut glb)).collect();
        add(&mut glb);
        glb.finish(&nodes)
    }

    /// Bakes `level.glb` into `level.tome`, with a report in `report.json`.
    #[track_caller]
    pub fn bake(&self, project: &Project, options: &str) -> Tome {
        project.write("level.glb", self.glb());
        project.line(&format!("bake-tome level.glb -o level.tome --report report.json {options}")).succeeds();
        Tome::open(&project.read("level.tome")).unwrap()
    }

    /// For each of a camera's rays that hits something, the id of the nearest part and the point on it.
    pub fn cast_rays(&self, camera: &Camera) -> Vec<(u64, DVec3)> {
        self.cast_grid(camera, [RAY_COLUMNS, RAY_ROWS])
    }

    /// As [`Self::cast_rays`], with so many across and down.
    pub fn cast_grid(&self, camera: &Camera, [columns, rows]: [u32; 2]) -> Vec<(u64, DVec3)> {
        let to_parts: Vec<DQuat> = self.parts.iter().map(|part| part.rotation().inverse()).collect();
        let nearest_hit = |pixel: u32| {
            let place = |index: u32, count: u32| (f64::from(index) + 0.5) / f64::from(count) * 2.0 - 1.0;
            let (start, direction) = pixel_ray(camera, place(pixel % columns, columns), place(pixel / columns, rows));
            let hits =
                self.parts.iter().zip(&to_parts).zip(0..).filter_map(|((part, &to_part), id)| {
                    Some((id, part.intersect(to_part * start, to_part * direction)?))
                });
            let (id, distance) = hits.min_by(|a, b| a.1.total_cmp(&b.1))?;
            let point = start + direction * distance;
            (height_above_clip_plane(camera, point) >= 0.0).then_some((id, point))
        };
        (0..columns * rows).filter_map(nearest_hit).collect()
    }
}

/// A slab with its top at y = 0, and reaching this far from the origin along X and Z.
pub fn floor(x: f64, z: f64) -> Level {
    let mut level = Level::default();
    level.add("floor", [-x, -0.5, -z], [x, 0.0, z]);
    level
}

fn height_above_clip_plane(camera: &Camera, point: DVec3) -> f64 {
    camera.clip_plane.map_or(0.0, |plane| (point - DVec3::from(plane.point)).dot(plane.normal.into()))
}

/// The start, where clipping ends, and the direction of the ray through a point of the picture, from -1 to 1 each way.
fn pixel_ray(camera: &Camera, x: f64, y: f64) -> (DVec3, DVec3) {
    let eye = DVec3::from(camera.eye);
    let forward = DVec3::from(camera.forward).normalize();
    let right = forward.cross(camera.up.into()).normalize();
    let offset = right * x * camera.aspect + right.cross(forward) * y;
    let (start, direction) = match camera.lens {
        Lens::Perspective { fov_y } => (eye, forward + offset * (fov_y.to_radians() / 2.0).tan()),
        Lens::Orthographic { height } => (eye + offset * height / 2.0, forward),
        _ => unreachable!(),
    };
    let [at_eye, ahead] = [start, start + direction].map(|point| height_above_clip_plane(camera, point));
    let clipped = if ahead > at_eye { at_eye / (at_eye - ahead) } else { f64::NEG_INFINITY };
    (start + direction * camera.near.max(clipped), direction)
}

pub fn upright_camera(eye: [f64; 3], forward: [f64; 3]) -> Camera {
    Camera::perspective(eye, forward, [0.0, 1.0, 0.0], 60.0, 16.0 / 9.0, 0.05)
}

/// From the hall's near end toward its far one.
pub fn hall_camera(turn: f64) -> Camera {
    let turn = DQuat::from_rotation_y(turn);
    upright_camera((turn * DVec3::new(-3.0, 1.5, 0.0)).into(), (turn * DVec3::X).into())
}

/// In rooms, in walls, and outside; every fourth is orthographic, and some have a near plane that cuts walls.
pub fn random_cameras(count: usize, seed: u64) -> Vec<Camera> {
    let mut random = fastrand::Rng::with_seed(seed);
    let camera = |number: usize| {
        let mut within = |limit: f64| (random.f64() * 2.0 - 1.0) * limit;
        let mut camera =
            upright_camera([within(11.0), 1.5 + within(1.4), within(11.0)], [within(1.0), within(0.4), within(1.0)]);
        camera.near = if number.is_multiple_of(3) { 0.8 } else { 0.05 };
        // Every seventh stands far outside the level.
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

/// The ids that a tome reports for a camera.
pub fn query_ids(tome: &Tome, camera: &Camera, closed_gates: &[bool]) -> BTreeSet<u64> {
    let mut scratch = Scratch::new(tome, SCRATCH_CELLS);
    tome.query(camera, closed_gates, &mut scratch).unwrap().objects().iter().map(|object| object.id).collect()
}
