//! Surfaces whose right answer is known.

use std::f32::consts::{PI, TAU};

use bakehouse_geometry::Mesh;
use glam::{Vec2, Vec3};

/// A grid of `steps` by `steps` cells over `point(0..=1, 0..=1)`.
pub fn sheet(steps: u32, point: impl Fn(f32, f32) -> Vec3) -> Mesh {
    let side = steps + 1;
    let fraction = |step: u32| step as f32 / steps as f32;
    let cell_triangles = |cell: u32| {
        let first = cell / steps * side + cell % steps;
        [[first, first + 1, first + side], [first + 1, first + side + 1, first + side]]
    };
    Mesh {
        positions: (0..side * side).map(|vertex| point(fraction(vertex / side), fraction(vertex % side))).collect(),
        triangles: (0..steps * steps).flat_map(cell_triangles).collect(),
    }
}

/// Level water between two corners.
pub fn pool(min: Vec2, max: Vec2, level: f32) -> Mesh {
    sheet(4, |x, z| Vec3::new(min.x + (max.x - min.x) * x, level, min.y + (max.y - min.y) * z))
}

/// A closed UV sphere.
pub fn ball(centre: Vec3, radius: f32, steps: u32) -> Mesh {
    let direction = |down: f32, round: f32| {
        let ring = (down * PI).sin().max(0.0);
        Vec3::new(ring * (round.fract() * TAU).cos(), (down * PI).cos(), ring * (round.fract() * TAU).sin())
    };
    sheet(steps, |down, round| centre + direction(down, round) * radius)
}

/// A closed box with rounded edges, as a solver leaves water in a tank.
pub fn slab(min: Vec3, max: Vec3) -> Mesh {
    let half_size = (max - min) / 2.0;
    let radius = half_size.min_element() * 0.8;
    let round = |point: Vec3| {
        let core = (point * half_size).clamp(radius - half_size, half_size - radius);
        min + half_size + core + (point * half_size - core).normalize() * radius
    };
    // Steps are closer together toward the edges.
    let spread = |fraction: f32| {
        [-1.0, -0.97, -0.94, -0.9, -0.8, -0.5, 0.0, 0.5, 0.8, 0.9, 0.94, 0.97, 1.0][(fraction * 12.0).round() as usize]
    };
    let face = |side: usize| {
        sheet(12, move |u, v| {
            let sign = if side < 3 { 1.0 } else { -1.0 };
            let mut point = [sign, spread(v), spread(u) * sign];
            point.rotate_right(side % 3);
            round(point.into())
        })
    };
    merge((0..6).map(face))
}

/// An upright column with round ends.
pub fn jet(foot: Vec3, height: f32, radius: f32) -> Mesh {
    let profile = |down: f32| ((down * PI).sin().max(0.0) * 4.0).min(1.0).sqrt();
    sheet(24, |down, round| {
        let (sin, cos) = (round.fract() * TAU).sin_cos();
        foot + Vec3::new(cos, 0.0, sin) * radius * profile(down) + Vec3::Y * height * (1.0 - down)
    })
}

/// The height of a swell that runs toward +Z.
pub fn swell_height(x: f32, z: f32, frame: usize) -> f32 {
    0.5 + 0.2 * (z * 1.5 - frame as f32 * 0.3).sin() + 0.05 * x.cos()
}

/// The swell, 4 m by 8 m about the origin.
pub fn swell(frame: usize) -> Mesh {
    sheet(36, |u, v| {
        let x = u * 4.0 - 2.0;
        let z = v * 8.0 - 4.0;
        Vec3::new(x, swell_height(x, z, frame), z)
    })
}

/// Several meshes as one.
pub fn merge(meshes: impl IntoIterator<Item = Mesh>) -> Mesh {
    let mut all = Mesh::default();
    for mesh in meshes {
        all.append(&mesh);
    }
    all
}

pub fn map_positions(mut mesh: Mesh, map: impl Fn(Vec3) -> Vec3) -> Mesh {
    for position in &mut mesh.positions {
        *position = map(*position);
    }
    mesh
}
