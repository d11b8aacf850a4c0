//! Rays against small meshes whose hits are known, and against a brute-force test.

use std::collections::BTreeSet;

use fastrand::Rng;
use glam::{DVec3, Vec3, vec3};

use super::*;

fn random_point(rng: &mut Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

fn triangle_soup(rng: &mut Rng, count: u32, size: f32) -> Mesh {
    let mut mesh = Mesh::default();
    for triangle in 0..count {
        let centre = random_point(rng);
        mesh.positions.extend([(); 3].map(|()| centre + random_point(rng) * size));
        mesh.triangles.push([0, 1, 2].map(|corner| 3 * triangle + corner));
    }
    mesh
}

/// Unit squares from the origin along +X and +Z, facing up.
fn floor(side: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for (x, z) in (0..=side).flat_map(|x| (0..=side).map(move |z| (x, z))) {
        let vertex = mesh.positions.len() as u32;
        mesh.positions.push(vec3(x as f32, 0.0, z as f32));
        if x < side && z < side {
            mesh.triangles
                .extend([[vertex, vertex + 1, vertex + side + 2], [vertex, vertex + side + 2, vertex + side + 1]]);
        }
    }
    mesh
}

/// A closed cube from -1 to 1, its faces cut into squares and every vertex moved by `shape`.
fn closed_cube(side: u32, shape: impl Fn(Vec3) -> Vec3) -> Mesh {
    let mut mesh = Mesh::default();
    for (axis, level) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let mut face = floor(side);
        for position in &mut face.positions {
            let mut coordinates = (*position * 2.0 / side as f32 - 1.0).with_y(level).to_array();
            coordinates.rotate_left(axis);
            *position = shape(coordinates.into());
        }
        mesh.append(&face);
    }
    mesh
}

/// Möller and Trumbore's test on every triangle, in double precision.
fn brute_force_hits(mesh: &Mesh, ray: &Ray) -> Vec<(f64, u32)> {
    let origin = ray.origin.as_dvec3();
    let direction = ray.direction.as_dvec3();
    let distance = |triangle: usize| {
        let [a, b, c]: [DVec3; 3] = mesh.corners(triangle).map(|corner| corner.as_dvec3());
        let p = direction.cross(c - a);
        let q = (origin - a).cross(b - a);
        let [u, v, t] = [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|product| product / (b - a).dot(p));
        let within = (f64::from(ray.near)..=f64::from(ray.far)).contains(&t);
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && within).then_some((t, triangle as u32))
    };
    let mut hits: Vec<_> = (0..mesh.triangles.len()).filter_map(distance).collect();
    hits.sort_by(|a, b| a.0.total_cmp(&b.0));
    hits
}

#[test]
fn a_hit_gives_distance_weights_and_side() {
    let mesh = Mesh { positions: vec![Vec3::ZERO, Vec3::X * 4.0, Vec3::Y * 4.0], triangles: vec![[0, 1, 2]] };
    let tracer = Tracer::new(&mesh);
    let ray = Ray::new(vec3(1.0, 2.0, 6.0), Vec3::Z * -2.0);
    let hit = Hit { distance: 3.0, triangle: 0, barycentrics: vec3(0.25, 0.25, 0.5), front: true };
    assert_eq!(tracer.nearest(&ray), Some(hit));
    assert_eq!(tracer.nearest(&Ray::new(vec3(1.0, 2.0, -3.0), Vec3::Z)), Some(Hit { front: false, ..hit }));
    assert_eq!(tracer.nearest(&Ray { near: 3.0, far: 3.0, ..ray }), Some(hit));
    for missing in [Ray { far: 2.99, ..ray }, Ray { near: 3.01, ..ray }, Ray { direction: Vec3::Z, ..ray }] {
        assert!(tracer.nearest(&missing).is_none() && !tracer.is_blocked(&missing));
    }
}

#[test]
fn hits_agree_with_testing_every_triangle() {
    let mut rng = Rng::with_seed(1);
    for (count, size) in [(1, 1.0), (9, 1.0), (100, 0.5), (3000, 0.08)] {
        let mesh = triangle_soup(&mut rng, count, size);
        let tracer = Tracer::new(&mesh);
        for _ in 0..500 {
            let origin = random_point(&mut rng);
            let direction = random_point(&mut rng);
            let ray = Ray { origin, direction, near: rng.f32() * 0.1, far: rng.f32() * 4.0 };
            let expected = brute_force_hits(&mesh, &ray);
            let hit = tracer.nearest(&ray);
            assert_eq!(hit.map(|hit| hit.triangle), expected.first().map(|hit| hit.1));
            assert_eq!(tracer.is_blocked(&ray), hit.is_some());
            if let Some(Hit { distance, triangle, barycentrics, front }) = hit {
                let [a, b, c] = mesh.corners(triangle as usize);
                assert!((glam::Mat3::from_cols(a, b, c) * barycentrics).distance(ray.at(distance)) < 1e-4);
                assert_eq!(front, mesh.area_normal(triangle as usize).dot(direction) < 0.0);
            }
            let odd = tracer.nearest_where(&ray, |hit| hit.triangle % 2 == 1).map(|hit| hit.triangle);
            assert_eq!(odd, expected.iter().map(|hit| hit.1).find(|triangle| triangle % 2 == 1));
            let mut offered = BTreeSet::new();
            assert!(!tracer.is_blocked_where(&ray, |hit| !offered.insert(hit.triangle)));
            assert_eq!(offered, expected.iter().map(|hit| hit.1).collect());
        }
    }
}

#[test]
fn no_ray_escapes_through_an_edge_or_a_vertex_and_both_paths_agree() {
    let mut rng = Rng::with_seed(2);
    for (scale, offset) in [(1.0, 0.0), (1e-3, 0.0), (1e4, 0.0), (30.0, 1e5)] {
        let place = move |point: Vec3| point * scale + offset;
        for mesh in [closed_cube(16, place), closed_cube(16, |point| place(point.normalize() * vec3(1.0, 0.7, 3.0)))] {
            let detected = Tracer::with_instruction_set(&mesh, false);
            let portable = Tracer::with_instruction_set(&mesh, true);
            for triangle in 0..mesh.triangles.len() {
                let [a, b, c] = mesh.corners(triangle);
                for target in [a, a.lerp(b, rng.f32()), b.midpoint(c), c.lerp(a, rng.f32())] {
                    for origin in [place(Vec3::ZERO), place(random_point(&mut rng) * 0.4)] {
                        let ray = Ray::new(origin, target - origin);
                        let hit = detected.nearest(&ray).expect("a ray escaped");
                        let bits = |hit: Hit| hit.barycentrics.extend(hit.distance).to_array().map(f32::to_bits);
                        assert_eq!(portable.nearest(&ray).map(|other| (other, bits(other))), Some((hit, bits(hit))));
                        assert!(detected.is_blocked(&ray) && portable.is_blocked(&ray));
                    }
                }
            }
        }
    }
}

#[test]
fn rays_along_an_axis_hit_edges_and_vertices_with_either_zero_and_take_the_lowest_triangle() {
    let mesh = floor(12);
    let tracer = Tracer::new(&mesh);
    for (x, z) in (0..=24).flat_map(|x| (0..=24).map(move |z| (x as f32 / 2.0, z as f32 / 2.0))) {
        for direction in [Vec3::NEG_Y, -Vec3::Y, vec3(0.0, -1.0, -0.0)] {
            let ray = Ray::new(vec3(x, 2.0, z), direction);
            let lowest = brute_force_hits(&mesh, &ray).iter().map(|hit| hit.1).min();
            let hit = tracer.nearest(&ray).unwrap();
            assert_eq!((hit.distance, Some(hit.triangle), hit.front), (2.0, lowest, true));
        }
    }
    assert_eq!(tracer.nearest(&Ray::new(vec3(-1.0, 0.0, 0.5), Vec3::X)), None, "a ray within the plane");
}

#[test]
fn empty_meshes_degenerate_triangles_and_invalid_rays_hit_nothing() {
    let down = Ray::new(vec3(0.5, 1.0, 0.0), Vec3::NEG_Y);
    assert_eq!(Tracer::new(&Mesh::default()).nearest(&down), None);
    let positions = vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.0];
    let flat = Mesh { positions, triangles: [[0, 0, 0], [0, 1, 1], [0, 1, 2]].repeat(100) };
    assert_eq!(Tracer::new(&flat).nearest(&down), None);
    let tracer = Tracer::new(&floor(4));
    for bad in [Vec3::ZERO, Vec3::NAN, Vec3::NEG_INFINITY] {
        assert_eq!(tracer.nearest(&Ray { direction: bad, ..down }), None);
    }
    assert_eq!(tracer.nearest(&Ray { origin: Vec3::NAN, ..down }), None);
    assert_eq!(tracer.nearest(&Ray { far: f32::NAN, ..down }), None);
}

#[test]
fn coincident_triangles_and_every_scale_at_once_are_traced() {
    let mut mesh = floor(1);
    mesh.triangles = mesh.triangles.repeat(3000);
    for power in -300..300 {
        let mut square = floor(3);
        for position in &mut square.positions {
            *position = (*position - Vec3::Y) * libm::powf(1.1, power as f32);
        }
        mesh.append(&square);
    }
    let tracer = Tracer::new(&mesh);
    let mut hits = 0;
    let ray = Ray::new(vec3(0.7, 1.0, 0.2), Vec3::NEG_Y);
    assert_eq!(tracer.nearest(&ray).map(|hit| hit.triangle), Some(1));
    tracer.nearest_where(&ray, |_| {
        hits += 1;
        false
    });
    assert_eq!(hits, brute_force_hits(&mesh, &ray).len());
}

#[test]
fn a_far_triangle_does_not_coarsen_the_leaves() {
    let mut mesh = triangle_soup(&mut Rng::with_seed(3), 5000, 0.01);
    let area = |mesh: &Mesh| leaves::build_leaves(mesh).boxes.iter().map(|bounds| bounds.half_area()).sum::<f32>();
    let before = area(&mesh);
    mesh.append(&Mesh { positions: vec![Vec3::splat(1e5); 3], triangles: vec![[0, 1, 2]] });
    assert!(area(&mesh) < before * 1.2);
}

#[test]
fn a_large_tree_is_whole_and_the_same_at_any_thread_count() {
    let mesh = floor(400);
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| Tracer::new(&mesh))
    });
    assert!(one.tree.nodes == three.tree.nodes);
    for triangle in (0..mesh.triangles.len()).step_by(37) {
        let centre = mesh.centroid(triangle);
        assert_eq!(three.nearest(&Ray::new(centre + Vec3::Y, Vec3::NEG_Y)).unwrap().triangle, triangle as u32);
    }
}
