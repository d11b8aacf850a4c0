//! Merges each small connected region of one surface into a neighbour. The test is on area and not on width, so that a
//! narrow path stays.

use std::collections::BTreeMap;

use bakehouse_geometry::UnionFind;
use bakehouse_paint::SurfaceIndex;
use rayon::prelude::*;

use crate::adjacency::NONE;
use crate::mesh::TaggedMesh;

/// Connected triangles of one surface.
struct Region {
    surface: SurfaceIndex,
    area_m2: f64,
    /// The length of the border with each neighbouring region. It is kept only for small regions.
    borders_m: BTreeMap<usize, f64>,
    /// The region that it was merged into, or itself.
    parent: usize,
}

/// Merges the regions under `min_area_m2`, and returns how many it merged. Holes are deliberate, so none is filled and
/// none grows.
pub fn merge(mesh: &mut TaggedMesh, hole: Option<SurfaceIndex>, min_area_m2: f64) -> usize {
    let (twins, areas_m2) = rayon::join(
        || mesh.find_twins(),
        || mesh.triangles.par_iter().map(|triangle| mesh.area_m2(triangle)).collect::<Vec<f64>>(),
    );
    let (components, borders) = find_components(mesh, &twins, hole);
    let (mut regions, region_of) = build_regions(mesh, components, &areas_m2);
    measure_borders(mesh, &borders, &region_of, &mut regions, min_area_m2);
    let merged_count = merge_smallest_first(&mut regions, min_area_m2);

    mesh.triangles.par_iter_mut().zip(region_of).for_each(|(triangle, region)| {
        triangle.tag.surface = regions[find_root(&regions, region as usize)].surface;
    });
    merged_count
}

/// Joins neighbouring triangles of one surface. It also lists the two half-edges of each edge between two surfaces,
/// unless one of them is a hole.
fn find_components(mesh: &TaggedMesh, twins: &[u32], hole: Option<SurfaceIndex>) -> (UnionFind, Vec<[u32; 2]>) {
    let mut components = UnionFind::new(mesh.triangles.len());
    let mut borders = Vec::new();
    for (half_edge, &twin) in (0u32..).zip(twins) {
        if twin == NONE || twin <= half_edge {
            continue;
        }
        let surfaces = [half_edge, twin].map(|side| mesh.triangles[side as usize / 3].tag.surface);
        if surfaces[0] == surfaces[1] {
            components.join(half_edge / 3, twin / 3);
        } else if hole.is_none_or(|hole| !surfaces.contains(&hole)) {
            borders.push([half_edge, twin]);
        }
    }
    (components, borders)
}

/// A region for each component, and the index of each triangle's region.
fn build_regions(mesh: &TaggedMesh, components: UnionFind, areas_m2: &[f64]) -> (Vec<Region>, Vec<u32>) {
    // A root is its component's lowest triangle, so its entry is replaced by a region before any other reads it.
    let mut region_of = components.into_roots();
    let mut regions = Vec::new();
    for (index, triangle) in mesh.triangles.iter().enumerate() {
        let root = region_of[index] as usize;
        if root == index {
            let parent = regions.len();
            region_of[index] = parent as u32;
            regions.push(Region { surface: triangle.tag.surface, area_m2: 0.0, borders_m: BTreeMap::new(), parent });
        } else {
            region_of[index] = region_of[root];
        }
        regions[region_of[index] as usize].area_m2 += areas_m2[index];
    }
    (regions, region_of)
}

/// Fills in [`Region::borders_m`].
fn measure_borders(
    mesh: &TaggedMesh,
    borders: &[[u32; 2]],
    region_of: &[u32],
    regions: &mut [Region],
    min_area_m2: f64,
) {
    for border in borders {
        let half_edge = border[0] as usize;
        let [one, other] = border.map(|side| region_of[side as usize / 3] as usize);
        for (region, neighbour) in [(one, other), (other, one)] {
            if regions[region].area_m2 < min_area_m2 {
                let corners = mesh.corners(&mesh.triangles[half_edge / 3]);
                let length_m = corners[half_edge % 3].distance(corners[(half_edge + 1) % 3]);
                *regions[region].borders_m.entry(neighbour).or_default() += length_m;
            }
        }
    }
}

/// The region that this one is now part of.
fn find_root(regions: &[Region], mut region: usize) -> usize {
    while regions[region].parent != region {
        region = regions[region].parent;
    }
    region
}

/// Merges each small region into the neighbour with which it has the longest border, and returns how many it merged.
fn merge_smallest_first(regions: &mut [Region], min_area_m2: f64) -> usize {
    let mut small: Vec<usize> = (0..regions.len()).filter(|&region| regions[region].area_m2 < min_area_m2).collect();
    small.sort_by(|&a, &b| regions[a].area_m2.total_cmp(&regions[b].area_m2));

    let mut merged_count = 0;
    for region in small {
        // Earlier merges may have made it large enough.
        if regions[region].area_m2 >= min_area_m2 {
            continue;
        }
        let mut borders_m = BTreeMap::<usize, f64>::new();
        for (neighbour, length_m) in std::mem::take(&mut regions[region].borders_m) {
            *borders_m.entry(find_root(regions, neighbour)).or_default() += length_m;
        }
        borders_m.remove(&region);

        // An earlier merge may have left it beside a region of its own surface, which then comes first.
        let best = borders_m.iter().max_by_key(|&(&neighbour, length_m)| {
            (regions[neighbour].surface == regions[region].surface, length_m.to_bits())
        });
        let Some((&target, _)) = best else { continue };

        merged_count += 1;
        regions[region].parent = target;
        regions[target].area_m2 += regions[region].area_m2;
        if regions[target].area_m2 < min_area_m2 {
            for (neighbour, length_m) in borders_m {
                *regions[target].borders_m.entry(neighbour).or_default() += length_m;
            }
        }
    }
    merged_count
}
