//! Every island is closed, and every hole is clear.

use std::collections::BTreeSet;

use bakehouse_files::{Inputs, TomlFile};
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, random_direction};
use fastrand::Rng;
use glam::Vec3;

use super::grid::Grid;
use super::*;
use crate::Spec;

/// Each edge is used once in each direction, and no two vertices lie in one place.
#[track_caller]
fn assert_closed(mesh: &Mesh, case: &str) {
    let edges: BTreeSet<[u32; 2]> = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    assert_eq!(edges.len(), mesh.triangles.len() * 3, "{case}");
    assert!(edges.iter().all(|&[from, to]| edges.contains(&[to, from])), "{case}");
    assert_eq!(mesh.welded().positions.len(), mesh.positions.len(), "{case}");
}

fn volume(mesh: &Mesh) -> f32 {
    (0..mesh.triangles.len()).map(|triangle| mesh.centroid(triangle).dot(mesh.area_normal(triangle)) / 6.0).sum()
}

fn grid_of(mut distance: impl FnMut(Vec3) -> f32) -> Grid {
    let bounds = Bounds { min: Vec3::splat(-12.0), max: Vec3::ZERO };
    let mut grid = Grid::around(bounds, 0.5, 4);
    for (index, value) in grid.values.iter_mut().enumerate() {
        let position = grid.lattice.position(grid.lattice.point(index));
        *value = if bounds.contains(position) { distance(position) } else { 1.0 };
    }
    grid
}

#[test]
fn the_surface_of_white_noise_is_closed() {
    let mut random = Rng::with_seed(1);
    for bias in [0.2, 0.5, 0.8] {
        assert_closed(&surface::extract(grid_of(|_| random.f32() - bias)), "noise");
    }
}

#[test]
fn a_ball_keeps_its_volume_and_loses_its_cavity_and_a_chip() {
    let ball = |point: Vec3, centre: f32, radius: f32| point.distance(Vec3::splat(centre)) - radius;
    let mut mesh = surface::extract(grid_of(|point| {
        ball(point, -5.0, 4.0).max(-ball(point, -5.0, 2.0)).min(ball(point, -10.0, 1.6))
    }));
    assert!((surface::keep_largest_piece(&mut mesh) - 0.06).abs() < 0.01);
    let mesh = simplify::simplify(mesh, 300, 0.0, &[]);
    assert_closed(&mesh, "ball");
    assert_eq!((mesh.triangles.len(), mesh.positions.len()), (300, 152));
    assert!((volume(&mesh) / 268.1 - 1.0).abs() < 0.03);
}

fn random_island(random: &mut Rng) -> String {
    let width = [3.0, 60.0, 900.0][random.usize(..3)];
    let depth = width * (0.3 + 1.2 * random.f32());
    let preset = ["'roots'", "'canyon'", "{ roots = 1, canyon = 2 }"][random.usize(..3)];
    let mut text = format!("preset = {preset}\nseed = {}\nwidth = {width}\ndepth = {depth}\n", random.u32(..));
    if random.bool() {
        let [curl, twist, gather, steps] = [2.0, 2.0, 1.0, 1.0].map(|max| max * random.f32());
        text += &format!("flow = {{ curl = {curl}, twist = {twist}, gather = {gather}, steps = {steps} }}\n");
    }
    for _ in 0..random.usize(1..4) {
        let middle = random_direction(random) * Vec3::new(width, depth, width) * 0.2 - Vec3::Y * depth * 0.3;
        let reach = random_direction(random) * width.max(depth) * (0.7 + random.f32());
        let radius = width * (0.004 + 0.05 * random.f32());
        text += &format!("[[hole]]\nfrom = {}\nto = {}\nradius = {radius}\n", middle - reach, middle + reach);
    }
    text
}

#[test]
fn every_island_is_one_closed_piece_and_every_hole_is_clear() {
    for case in 0..24 {
        let random = &mut Rng::with_seed(case);
        let text = random_island(random);
        let spec = Spec::parse(&TomlFile::new("island.toml", &text), &Inputs::default()).unwrap();
        let budget = [400, 1500, 4000][random.usize(..3)];
        let text = format!("{budget} triangles of\n{text}");
        let shape = Shape::grow(&spec, spec.seed).unwrap();
        let (mut mesh, _) = build(&shape, budget, &Stages::default()).expect(&text);

        assert_closed(&mesh, &text);
        assert!(mesh.triangles.len() <= budget && volume(&mesh) > 0.0 && mesh.bounds().max.y <= 0.0, "{text}");
        assert_eq!(surface::keep_largest_piece(&mut mesh), 0.0, "{text}");
        let tracer = Tracer::new(&mesh);
        check_holes_are_open(&tracer, &spec.holes).expect(&text);
        for hole in &spec.holes {
            // Balls that fit between its ends touch nothing, and so neither does the cylinder that they sweep.
            let end = hole.radius_m / hole.length_m;
            for share in (0..=400).map(|step| step as f32 / 400.0).filter(|share| (end..1.0 - end).contains(share)) {
                assert!(tracer.closest(hole.at(share), hole.radius_m * 0.999).is_none(), "{text}");
            }
        }
        let bounds = mesh.bounds();
        let from_outside = |_| {
            let [from, to] = [2.0, 0.3].map(|reach| bounds.centre() + random_direction(random) * bounds.size() * reach);
            tracer.nearest(&Ray::new(from, to - from))
        };
        let back_faces = (0..2000).filter_map(from_outside).filter(|hit| !hit.front).count();
        assert!(back_faces <= 2, "{back_faces} rays meet back faces at {text}");
    }
}
