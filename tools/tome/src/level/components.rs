//! Welds triangles into patches, and keeps small ones from hiding anything: the gaps between slats and props are
//! narrower than any voxel.

use rayon::prelude::*;

use super::{Blocks, Level};

/// Vertices within about this share of a voxel are one.
const WELD_VOXELS: f64 = 1.0 / 64.0;
/// In steps of that grid. It keeps the grid's planes off the round coordinates at which artists place vertices.
const WELD_OFFSET: f32 = 0.37;
/// A patch is perforated if it has this many holes, each with less surface than a square of so many voxels.
const FEWEST_HOLES: i64 = 8;
const VOXELS_A_PERFORATION: f32 = 12.0;

#[derive(Clone, Copy, Default)]
struct Patch {
    area: f32,
    /// Zero if every edge is also run the other way, which closes the surface.
    unmatched_edges: u64,
    vertices: u32,
    triangles: u32,
    first_triangle: u32,
}

/// Returns the triangles that still hide and belong to a patch with a border.
pub fn drop_small(level: &mut Level, least_area: f32) -> Vec<u32> {
    let welded = weld(level);
    let corners = |level: &Level, triangle: usize| level.mesh.triangles[triangle].map(|corner| welded[corner as usize]);
    let hiding: Vec<usize> =
        (0..level.surfaces.len()).filter(|&at| level.surfaces[at].blocks == Blocks::Always).collect();
    let roots = connect(welded.len(), hiding.iter().map(|&triangle| corners(level, triangle)));

    let mut patches = vec![Patch::default(); welded.len()];
    (0..welded.len()).filter(|&at| welded[at] as usize == at).for_each(|at| patches[roots[at] as usize].vertices += 1);
    for &triangle in &hiding {
        let [a, b, c] = corners(level, triangle);
        let patch = &mut patches[roots[a as usize] as usize];
        patch.area += level.mesh.area_normal(triangle).length() / 2.0;
        for (from, to) in [(a, b), (b, c), (c, a)] {
            patch.unmatched_edges = patch.unmatched_edges.wrapping_add(mark(from, to)).wrapping_sub(mark(to, from));
        }
        patch.triangles += u32::from(a != b && b != c && c != a);
        patch.first_triangle = triangle as u32;
    }

    let (mut open, mut edges) = (Vec::new(), Vec::new());
    for triangle in hiding {
        let [a, b, c] = corners(level, triangle);
        let patch = &patches[roots[a as usize] as usize];
        if patch.area < least_area && !level.object_of(triangle).always_occludes {
            level.surfaces[triangle].blocks = Blocks::Never;
            continue;
        }
        if patch.unmatched_edges != 0 {
            open.push(triangle as u32);
        }
        if i64::from(patch.triangles) > 4 * FEWEST_HOLES {
            edges.extend(
                [(a, b), (b, c), (c, a)].into_iter().filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))),
            );
        }
    }
    let warning = perforated(level, &patches, &roots, edges);
    level.warnings.extend(warning);
    open
}

/// For each vertex, the first at its place.
fn weld(level: &Level) -> Vec<u32> {
    let steps_per_metre = (1.0 / (level.voxel * WELD_VOXELS)) as f32;
    bakehouse_geometry::weld(&level.mesh.positions, |&position| {
        (position * steps_per_metre + WELD_OFFSET).floor().as_ivec3()
    })
}

/// For each vertex, the lowest that triangles join it to.
fn connect(vertices: usize, triangles: impl Iterator<Item = [u32; 3]>) -> Vec<u32> {
    let mut sets = bakehouse_geometry::UnionFind::new(vertices);
    for [a, b, c] in triangles {
        sets.join(a, b);
        sets.join(a, c);
    }
    sets.into_roots()
}

fn mark(from: u32, to: u32) -> u64 {
    let mixed = (u64::from(from) << 32 | u64::from(to)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ mixed >> 32).wrapping_mul(0xBF58_476D_1CE4_E5B9)
}

/// Counts holes by Euler's formula: one for each border of an open surface, two for each tunnel through a closed one.
fn perforated(level: &Level, patches: &[Patch], roots: &[u32], mut edges: Vec<(u32, u32)>) -> Option<String> {
    edges.par_sort_unstable();
    edges.dedup();
    let mut edge_counts = vec![0u32; patches.len()];
    edges.iter().for_each(|&(vertex, _)| edge_counts[roots[vertex as usize] as usize] += 1);
    let side = VOXELS_A_PERFORATION * level.voxel as f32;
    let is_perforated = |(patch, edges): &(&Patch, u32)| {
        let holes = i64::from(*edges) - i64::from(patch.vertices) - i64::from(patch.triangles);
        holes >= FEWEST_HOLES && patch.area < holes as f32 * side * side
    };
    let found = patches.iter().zip(edge_counts).filter(is_perforated);
    let mut names: Vec<&str> = found.map(|(patch, _)| &*level.object_of(patch.first_triangle as usize).name).collect();
    names.sort_unstable();
    names.dedup();
    let more = if names.len() > 5 { format!(" and {} more", names.len() - 5) } else { String::new() };
    names.truncate(5);
    (!names.is_empty()).then(|| {
        format!("`{}`{more} may have holes under --smallest-hole; if they can be seen through, name them in --non-occluders", names.join("`, `"))
    })
}
