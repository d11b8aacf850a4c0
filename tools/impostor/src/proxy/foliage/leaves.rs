//! Recognises foliage: pieces that stand free, and either are largely cut out by their alpha, or are many, small, open
//! and turned every way.

use std::collections::BTreeMap;

use bakehouse_geometry::{Bounds, Mesh, UnionFind};
use bakehouse_model::AlphaMode;
use foldhash::{HashMap, HashMapExt};
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use crate::source::Source;
use crate::topology::weld_map;

/// A piece with this share of its area cut out is a leaf card, or a fence. A few cut-out windows in a wall take less.
const MIN_CUT_OUT_SHARE: f32 = 0.12;
/// Modelled leaves are at most this long, in diagonals, and there are at least this many.
const MAX_MODELLED_LEAF_SIZE: f32 = 0.1;
const MIN_MODELLED_LEAVES: usize = 100;
/// Normals are rounded to this many steps along each axis, and leaves are turned every way if the commonest few
/// directions have less than a share of their area. Tiles, bricks and panes have few directions.
const DIRECTION_STEPS: f32 = 4.0;
const COMMON_DIRECTIONS: usize = 8;
const MAX_COMMON_DIRECTION_SHARE: f32 = 0.5;
/// A piece is a decal or a tile, and is painted onto the shell, if most of it lies within this many pixels of a solid.
const MAX_DECAL_GAP_PIXELS: f32 = 0.7;
/// The most triangles of a piece at which that gap is measured.
const MAX_GAP_PROBES: usize = 8;
/// The spacing of the points at which a triangle's alpha is tested, in pixels, and the most along one side.
const SAMPLE_SPACING_PIXELS: f32 = 0.7;
const MAX_SAMPLES_PER_SIDE: usize = 96;
/// Neighbouring triangles whose normals are within about a degree are one leaf, which no two cards share.
const MIN_COPLANAR_COSINE: f32 = 0.9998;

/// Connected triangles in one plane.
pub struct Leaf {
    pub triangles: Vec<u32>,
    pub normal: Vec3,
    /// What is left of it after the alpha test, in square diagonals.
    pub area: f32,
    /// Points spread over what is left.
    pub points: Vec<Vec3>,
}

/// Connected triangles.
#[derive(Default)]
struct Piece {
    triangles: Vec<u32>,
    /// Whether some edge has one triangle only.
    is_open: bool,
}

pub fn find_leaves(source: &Source, pixel_size: f32) -> Vec<Leaf> {
    let mesh = &source.scene.mesh;
    let (pieces, leaf_of_triangle) = find_pieces(mesh);
    let spacing = pixel_size * SAMPLE_SPACING_PIXELS;
    let (cut_out, whole): (Vec<&Piece>, Vec<&Piece>) =
        pieces.par_iter().partition(|piece| is_cut_out(source, piece, spacing));
    let modelled: Vec<&Piece> = whole.into_iter().filter(|piece| piece.is_open && is_small(mesh, piece)).collect();

    let mut is_candidate = vec![false; mesh.triangles.len()];
    for &triangle in cut_out.iter().chain(&modelled).flat_map(|piece| &piece.triangles) {
        is_candidate[triangle as usize] = true;
    }
    let is_free = |piece: &&Piece| stands_free(source, piece, &is_candidate, pixel_size * MAX_DECAL_GAP_PIXELS);
    let mut foliage: Vec<&Piece> = cut_out.into_par_iter().filter(is_free).collect();
    let modelled: Vec<&Piece> = modelled.into_par_iter().filter(is_free).collect();
    if modelled.len() >= MIN_MODELLED_LEAVES && is_turned_every_way(mesh, &modelled) {
        foliage.extend(modelled);
    }

    let mut leaves: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for &triangle in foliage.iter().flat_map(|piece| &piece.triangles) {
        leaves.entry(leaf_of_triangle[triangle as usize]).or_default().push(triangle);
    }
    leaves.into_par_iter().map(|(_, triangles)| sample_leaf(source, triangles, spacing)).collect()
}

/// The mesh's pieces, and for each triangle the first one that it would share a leaf with.
fn find_pieces(mesh: &Mesh) -> (Vec<Piece>, Vec<u32>) {
    let welded = weld_map(mesh);
    let normal = |triangle: u32| mesh.area_normal(triangle as usize).normalize_or_zero();
    let mut pieces = UnionFind::new(mesh.triangles.len());
    let mut leaves = UnionFind::new(mesh.triangles.len());
    // For each edge, its first triangle and whether it has another.
    let mut edges: HashMap<[u32; 2], (u32, bool)> = HashMap::with_capacity(mesh.triangles.len() * 3 / 2);
    for (corners, triangle) in mesh.triangles.iter().zip(0..) {
        let [a, b, c] = corners.map(|vertex| welded[vertex as usize]);
        for [from, to] in [[a, b], [b, c], [c, a]] {
            let (first, is_shared) = edges.entry([from.min(to), from.max(to)]).or_insert((triangle, false));
            if *first != triangle {
                pieces.join(*first, triangle);
                let cosine = normal(*first).dot(normal(triangle));
                // A sheet that is modelled twice, once for each side, is as open as one that is modelled once.
                *is_shared |= cosine > -MIN_COPLANAR_COSINE;
                if cosine.abs() > MIN_COPLANAR_COSINE {
                    leaves.join(*first, triangle);
                }
            }
        }
    }

    let roots = pieces.into_roots();
    let mut pieces: Vec<Piece> = roots.iter().map(|_| Piece::default()).collect();
    for (&root, triangle) in roots.iter().zip(0..) {
        pieces[root as usize].triangles.push(triangle);
    }
    for &(triangle, is_shared) in edges.values() {
        pieces[roots[triangle as usize] as usize].is_open |= !is_shared;
    }
    pieces.retain(|piece| !piece.triangles.is_empty());
    (pieces, leaves.into_roots())
}

fn is_cut_out(source: &Source, piece: &Piece, spacing: f32) -> bool {
    let area = |&triangle: &u32| source.scene.mesh.area_normal(triangle as usize).length() * 0.5;
    let has_alpha = |&&triangle: &&u32| source.scene.material(triangle).alpha_mode != AlphaMode::Opaque;
    let cut_area = |triangle: &u32| area(triangle) - sample_triangle(source, *triangle, spacing, |_| ());
    let cut: f32 = piece.triangles.iter().filter(has_alpha).map(cut_area).sum();
    cut > piece.triangles.iter().map(area).sum::<f32>() * MIN_CUT_OUT_SHARE
}

fn is_small(mesh: &Mesh, piece: &Piece) -> bool {
    let corners = piece.triangles.iter().flat_map(|&triangle| mesh.corners(triangle as usize));
    Bounds::around(corners).size().length() <= MAX_MODELLED_LEAF_SIZE
}

fn stands_free(source: &Source, piece: &Piece, is_candidate: &[bool], max_gap: f32) -> bool {
    let probes = piece.triangles.iter().step_by(piece.triangles.len().div_ceil(MAX_GAP_PROBES));
    let is_backed = |&&triangle: &&u32| {
        let centre = source.scene.mesh.centroid(triangle as usize);
        source.scene.tracer.closest_where(centre, max_gap, |other| !is_candidate[other as usize]).is_some()
    };
    probes.clone().filter(is_backed).count() * 2 <= probes.count()
}

fn is_turned_every_way(mesh: &Mesh, pieces: &[&Piece]) -> bool {
    let mut areas: HashMap<IVec3, f32> = HashMap::new();
    for &triangle in pieces.iter().flat_map(|piece| &piece.triangles) {
        let normal = mesh.area_normal(triangle as usize);
        *areas.entry((normal.normalize_or_zero() * DIRECTION_STEPS).round().as_ivec3()).or_default() += normal.length();
    }
    let mut areas: Vec<f32> = areas.into_values().collect();
    areas.sort_by(|a, b| b.total_cmp(a));
    areas.iter().take(COMMON_DIRECTIONS).sum::<f32>() < areas.iter().sum::<f32>() * MAX_COMMON_DIRECTION_SHARE
}

fn sample_leaf(source: &Source, triangles: Vec<u32>, spacing: f32) -> Leaf {
    let mut points = Vec::new();
    let sample = |&triangle: &u32| sample_triangle(source, triangle, spacing, |point| points.push(point));
    let area = triangles.iter().map(sample).sum();
    let normal = source.scene.mesh.area_normal(triangles[0] as usize).normalize_or(Vec3::Y);
    Leaf { triangles, normal, area, points }
}

/// Visits the points of a triangular grid over a triangle that pass the alpha test, and returns the area that does.
fn sample_triangle(source: &Source, triangle: u32, spacing: f32, mut visit: impl FnMut(Vec3)) -> f32 {
    let [a, b, c] = source.scene.mesh.corners(triangle as usize);
    let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
    let steps = ((longest / spacing).ceil() as usize).clamp(1, MAX_SAMPLES_PER_SIDE);
    let mut passed = 0;
    for (row, column) in (0..steps).flat_map(|row| (0..steps - row).map(move |column| (row, column))) {
        let weights =
            (Vec3::new(row as f32, column as f32, (steps - 1 - row - column) as f32) + 1.0 / 3.0) / steps as f32;
        if source.is_solid_at(triangle, weights) {
            visit(a * weights.x + b * weights.y + c * weights.z);
            passed += 1;
        }
    }
    (b - a).cross(c - a).length() * passed as f32 / (steps * (steps + 1)) as f32
}
