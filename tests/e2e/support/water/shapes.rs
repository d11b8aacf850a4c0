//! Surfaces whose right answer is known.

use std::f32::consts::{PI, TAU};

use bakehouse_geometry::Mesh;
use glam::{Vec2, Vec3};

/// A grid of `steps` by `steps` cells over `point(0..=1, 0..=1)`.
pub fn sheet(steps: u32, point: impl Fn(f32, f32) -> Vec3) -> Mesh {
    let (side, share) = (steps + 1, |at: u32| at as f32 / steps as f32);
    let corners = (0..steps * steps).map(|cell| cell / steps * side + cell % steps);
    Mesh {
        positions: (0..side * side).map(|at| point(share(at / side), share(at % side))).collect(),
        triangles: corners.flat_map(|at| [[at, at + 1, at + side], [at + 1, at + side + 1, at + side]]).collect(),
    }
}

/// Level water between two corners.
pub fn pool(low: Vec2, high: Vec2, level: f32) -> Mesh {
    sheet(4, |x, z| Vec3::new(low.x + (high.x - low.x) * x, level, low.y + (high.y - low.y) * z))
}

pub fn ball(centre: Vec3, radius: f32, steps: u32) -> Mesh {
    let direction = |down: f32, round: f32| {
        let ring = (down * PI).sin().max(0.0);
        Vec3::new(ring * (round.fract() * TAU).cos(), (down * PI).cos(), ring * (round.fract() * TAU).sin())
    };
    sheet(steps, |down, round| centre + direction(down, round) * radius)
}

/// The height of a swell that runs toward +Z.
pub fn swell_height(x: f32, z: f32, frame: usize) -> f32 {
    0.5 + 0.2 * (z * 1.5 - frame as f32 * 0.3).sin() + 0.05 * x.cos()
}

/// The swell, 4 m by 8 m about the origin.
pub fn swell(frame: usize) -> Mesh {
    sheet(36, |x, z| {
        let (x, z) = (x * 4.0 - 2.0, z * 8.0 - 4.0);
        Vec3::new(x, swell_height(x, z, frame), z)
    })
}

pub fn together(meshes: impl IntoIterator<Item = Mesh>) -> Mesh {
    let mut all = Mesh::default();
    meshes.into_iter().for_each(|mesh| all.append(&mesh));
    all
}

pub fn mapped(mut mesh: Mesh, map: impl Fn(Vec3) -> Vec3) -> Mesh {
    mesh.positions.iter_mut().for_each(|position| *position = map(*position));
    mesh
}
