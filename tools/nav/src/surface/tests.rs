//! The operations on a surface, with a few squares.

use glam::IVec2;

use super::{DecimationLimits, Face, MergeLimits, NO_FACE, Surface, Vertex};

const SIDE: i32 = 64;
const LIMITS: DecimationLimits = DecimationLimits {
    outline_units: 1.0,
    inward_units: 1.0,
    height_m: 0.02,
    tile_units: 1 << 14,
    keeps_border_vertices: false,
};

/// Squares that share no vertices, each by its lowest corner, side and label. Units are sides of a grid's cell.
fn squares(list: &[([i32; 2], i32, u8)], height: impl Fn(IVec2) -> f32) -> Surface<u8> {
    let mut surface = Surface::default();
    for &(start, side, label) in list {
        let vertex = |corner: IVec2| {
            let place = IVec2::from(start) + corner * side;
            Vertex { point: (place + 1) * SIDE, height: height(place), tolerance: 0.0 }
        };
        surface.append(Surface {
            vertices: [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y].map(vertex).into(),
            faces: [[0, 1, 2], [0, 2, 3]].map(|corners| Face { corners, label }).into(),
        });
    }
    surface
}

fn grid(label: impl Fn(i32) -> u8, height: impl Fn(IVec2) -> f32) -> Surface<u8> {
    let list: Vec<_> = (0..16).map(|cell| ([cell % 4, cell / 4], 1, label(cell % 4))).collect();
    let mut surface = squares(&list, height);
    surface.stitch(SIDE, 0.5);
    surface
}

fn area(surface: &Surface<u8>) -> f64 {
    surface.faces.iter().map(|face| surface.area(face)).sum::<f64>() / f64::from(SIDE * SIDE)
}

#[test]
fn stitching_splits_a_long_edge_and_leaves_another_storey_apart() {
    let mut surface = squares(&[([0, 0], 2, 0), ([2, 0], 1, 0), ([2, 1], 1, 0)], |_| 0.0);
    surface.append(squares(&[([2, 0], 2, 0)], |_| 3.0));
    surface.stitch(SIDE, 0.5);
    let neighbours = surface.neighbours();
    assert_eq!((surface.faces.len(), area(&surface)), (9, 10.0));
    assert_eq!(surface.components(&neighbours, |_, _| true).1, 2);
    assert_eq!(neighbours.as_flattened().iter().filter(|&&face| face == NO_FACE).count(), 7 + 4);
}

#[test]
fn decimation_keeps_just_the_corners_borders_and_bumps() {
    let decimated = |mut surface: Surface<u8>| {
        surface.decimate(&LIMITS);
        surface.drop_unused_vertices();
        assert_eq!(area(&surface), 16.0);
        surface
    };
    assert_eq!(decimated(grid(|_| 0, |place| 0.1 * place.x as f32)).vertices.len(), 4);
    assert_eq!(decimated(grid(|x| u8::from(x < 1), |_| 0.0)).vertices.len(), 6);
    for (bump, is_kept) in [(0.01, false), (0.1, true)] {
        let surface = decimated(grid(|_| 0, |place| if place == IVec2::splat(2) { bump } else { 0.0 }));
        assert_eq!(surface.vertices.iter().any(|vertex| vertex.height == bump), is_kept);
    }
}

#[test]
fn polygons_are_convex_flat_and_of_one_label() {
    let count = |list: &[([i32; 2], i32, u8)], height: fn(IVec2) -> f32| {
        let mut surface = squares(list, height);
        surface.stitch(SIDE, 0.5);
        surface.convex_polygons(&MergeLimits { max_corners: 8, max_warp_m: 0.1 }).len()
    };
    let pair = [([0, 0], 1, 0), ([1, 0], 1, 0)];
    assert_eq!(count(&pair, |_| 0.0), 1);
    assert_eq!(count(&pair, |place| (place.x % 2) as f32), 2);
    assert_eq!(count(&[pair[0], ([1, 0], 1, 1)], |_| 0.0), 2);
    assert_eq!(count(&[pair[0], pair[1], ([0, 1], 1, 0)], |_| 0.0), 2);
}
