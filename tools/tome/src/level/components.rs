//! Finds the connected components of the occluders, and keeps small ones from hiding anything: the gaps between slats and
//! props are narrower than any voxel.

use bakehouse_geometry::UnionFind;
use rayon::prelude::*;

use super::{Level, Occlusion};

/// Vertices within about this share of a voxel are welded.
const WELD_VOXELS: f64 = 1.0 / 64.0;
/// In steps of the welding grid. It keeps that grid's planes off the round coordinates at which artists place vertices.
const WELD_OFFSET: f32 = 0.37;
/// A component with fewer holes than this is taken for a wall with windows, and not for a grille.
const MIN_GRILLE_HOLES: i64 = 8;
/// A component with no more triangles for each of those holes is too plain to be a grille, so its edges are not counted.
const MIN_TRIANGLES_PER_HOLE: i64 = 4;
/// A grille has less area for each hole than a square of this many voxels.
const MAX_GRILLE_PITCH_VOXELS: f32 = 12.0;
/// The warning names up to this many grilles.
const MAX_NAMED_GRILLES: usize = 5;
/// Odd multipliers that mix bits well, from the SplitMix64 generator.
const HASH_MULTIPLIERS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xBF58_476D_1CE4_E5B9];

/// Triangles that are connected through welded vertices.
#[derive(Clone, Copy, Default)]
struct Component {
    area_m2: f32,
    /// The sum of the hashes of its directed edges, less those of their reverses. It is zero if the surface is closed.
    boundary_hash: u64,
    vertex_count: u32,
    /// Degenerate triangles do not count.
    triangle_count: u32,
    any_triangle: u32,
}

/// The components of some of a level's triangles.
struct Components {
    /// For each vertex, the first at its position.
    welded: Vec<u32>,
    /// For each vertex, the lowest one of its component.
    roots: Vec<u32>,
    /// Indexed by that lowest vertex.
    by_root: Vec<Component>,
}

impl Components {
    fn find(level: &Level, triangles: &[usize]) -> Self {
        let steps_per_metre = (1.0 / (level.voxel_m * WELD_VOXELS)) as f32;
        let welded = bakehouse_geometry::weld(&level.mesh.positions, |&position| {
            (position * steps_per_metre + WELD_OFFSET).floor().as_ivec3()
        });

        let mut sets = UnionFind::new(welded.len());
        for &triangle in triangles {
            let [a, b, c] = welded_corners(level, &welded, triangle);
            sets.join(a, b);
            sets.join(a, c);
        }
        let roots = sets.into_roots();

        let mut by_root = vec![Component::default(); welded.len()];
        for vertex in (0..welded.len()).filter(|&vertex| welded[vertex] as usize == vertex) {
            by_root[roots[vertex] as usize].vertex_count += 1;
        }
        for &triangle in triangles {
            let [a, b, c] = welded_corners(level, &welded, triangle);
            let component = &mut by_root[roots[a as usize] as usize];
            component.area_m2 += level.mesh.area_normal(triangle).length() / 2.0;
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let difference = hash_edge(from, to).wrapping_sub(hash_edge(to, from));
                component.boundary_hash = component.boundary_hash.wrapping_add(difference);
            }
            component.triangle_count += u32::from(a != b && b != c && c != a);
            component.any_triangle = triangle as u32;
        }
        Self { welded, roots, by_root }
    }
}

/// Stops components with less than `min_area_m2` from occluding, and warns of grilles. Returns the triangles that still
/// occlude and whose component is open, which means that it has a boundary.
pub fn drop_small_occluders(level: &mut Level, min_area_m2: f32) -> Vec<u32> {
    let is_solid = |&triangle: &usize| level.triangle_info[triangle].occlusion == Occlusion::Always;
    let solid_triangles: Vec<usize> = (0..level.triangle_count()).filter(is_solid).collect();
    let components = Components::find(level, &solid_triangles);

    let mut open_triangles = Vec::new();
    let mut edges = Vec::new();
    for triangle in solid_triangles {
        let [a, b, c] = welded_corners(level, &components.welded, triangle);
        let component = &components.by_root[components.roots[a as usize] as usize];
        if component.area_m2 < min_area_m2 && !level.object_of(triangle).always_occludes {
            level.triangle_info[triangle].occlusion = Occlusion::Never;
            continue;
        }
        if component.boundary_hash != 0 {
            open_triangles.push(triangle as u32);
        }
        if i64::from(component.triangle_count) > MIN_TRIANGLES_PER_HOLE * MIN_GRILLE_HOLES {
            let proper_edges = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to);
            edges.extend(proper_edges.map(|(from, to)| (from.min(to), from.max(to))));
        }
    }

    let warning = grille_warning(find_grilles(level, &components, edges));
    level.warnings.extend(warning);
    open_triangles
}

fn welded_corners(level: &Level, welded: &[u32], triangle: usize) -> [u32; 3] {
    level.mesh.triangles[triangle].map(|vertex| welded[vertex as usize])
}

fn hash_edge(from: u32, to: u32) -> u64 {
    let mixed = (u64::from(from) << 32 | u64::from(to)).wrapping_mul(HASH_MULTIPLIERS[0]);
    (mixed ^ mixed >> 32).wrapping_mul(HASH_MULTIPLIERS[1])
}

/// The names of the objects with many small holes, which voxels may close.
///
/// Holes are counted by the Euler characteristic: one for each boundary of an open surface, and two for each tunnel
/// through a closed one.
fn find_grilles<'a>(level: &'a Level, components: &Components, mut edges: Vec<(u32, u32)>) -> Vec<&'a str> {
    edges.par_sort_unstable();
    edges.dedup();
    let mut edge_counts = vec![0u32; components.by_root.len()];
    for (vertex, _) in edges {
        edge_counts[components.roots[vertex as usize] as usize] += 1;
    }

    let pitch_m = MAX_GRILLE_PITCH_VOXELS * level.voxel_m as f32;
    let mut names = Vec::new();
    for (component, edge_count) in components.by_root.iter().zip(edge_counts) {
        let holes = i64::from(edge_count) - i64::from(component.vertex_count) - i64::from(component.triangle_count);
        if holes >= MIN_GRILLE_HOLES && component.area_m2 < holes as f32 * pitch_m * pitch_m {
            names.push(level.object_of(component.any_triangle as usize).name.as_str());
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn grille_warning(mut names: Vec<&str>) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    let unnamed = names.len().saturating_sub(MAX_NAMED_GRILLES);
    let more = if unnamed > 0 { format!(" and {unnamed} more") } else { String::new() };
    names.truncate(MAX_NAMED_GRILLES);
    let names = names.join("`, `");
    Some(format!(
        "`{names}`{more} may have holes under --smallest-hole; if they can be seen through, name them in --non-occluders"
    ))
}
