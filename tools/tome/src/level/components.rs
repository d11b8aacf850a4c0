//! Finds the connected components of the occluders, and keeps props from hiding anything: they would add much to a bake's
//! time, and cull little.

use bakehouse_geometry::UnionFind;

use super::lone_props::find_lone_props;
use super::{Level, Occlusion};

/// Vertices within about this share of a voxel are welded.
const WELD_VOXELS: f64 = 1.0 / 64.0;
/// In steps of the welding grid. It keeps that grid's planes off the round coordinates at which artists place vertices.
const WELD_OFFSET: f32 = 0.37;
/// A component of up to this many times the smallest occluder's area is a prop too if it is finely modelled:
const MAX_FINE_PROP_AREAS: f32 = 8.0;
/// if it has more triangles than this,
const MAX_PLAIN_TRIANGLES: u32 = 500;
/// and most of its area is in those with less than this many faces of a voxel.
const FINE_TRIANGLE_VOXEL_FACES: f32 = 1.0;

/// Triangles that are connected through welded vertices.
#[derive(Clone, Copy, Default)]
struct Component {
    area_m2: f32,
    fine_area_m2: f32,
    triangle_count: u32,
}

/// Stops the components with less than `min_area_m2`, and other props, from occluding.
pub fn drop_small_occluders(level: &mut Level, min_area_m2: f32) {
    let weld_m = (level.voxel_m * WELD_VOXELS) as f32;
    let is_lone_prop = find_lone_props(level, min_area_m2, weld_m);
    let mut triangles = Vec::new();
    for (object, is_lone_prop) in level.objects.iter().zip(is_lone_prop) {
        for triangle in object.triangles.clone() {
            match &mut level.triangle_info[triangle].occlusion {
                occlusion @ Occlusion::Always if is_lone_prop => *occlusion = Occlusion::Never,
                Occlusion::Always => triangles.push(triangle),
                _ => {}
            }
        }
    }

    let roots = find_components(level, &triangles, weld_m);
    let fine_area_m2 = FINE_TRIANGLE_VOXEL_FACES * (level.voxel_m * level.voxel_m) as f32;
    let mut components = vec![Component::default(); roots.iter().max().map_or(0, |&last| last as usize + 1)];
    for (&triangle, &root) in triangles.iter().zip(&roots) {
        let component = &mut components[root as usize];
        let area_m2 = level.area_of(triangle);
        component.area_m2 += area_m2;
        component.fine_area_m2 += if area_m2 < fine_area_m2 { area_m2 } else { 0.0 };
        component.triangle_count += 1;
    }
    for (triangle, root) in triangles.into_iter().zip(roots) {
        let Component { area_m2, fine_area_m2, triangle_count } = components[root as usize];
        let is_fine = triangle_count > MAX_PLAIN_TRIANGLES && fine_area_m2 > area_m2 / 2.0;
        let is_prop = area_m2 < min_area_m2 * if is_fine { MAX_FINE_PROP_AREAS } else { 1.0 };
        if is_prop && !level.object_of(triangle).always_occludes {
            level.triangle_info[triangle].occlusion = Occlusion::Never;
        }
    }
}

/// For each of some triangles, a number that it shares with those that it is connected to.
fn find_components(level: &Level, triangles: &[usize], weld_m: f32) -> Vec<u32> {
    let mut numbers = vec![u32::MAX; level.mesh.positions.len()];
    let mut positions = Vec::new();
    let mut renumber = |vertex: u32| {
        if numbers[vertex as usize] == u32::MAX {
            numbers[vertex as usize] = positions.len() as u32;
            positions.push(level.mesh.positions[vertex as usize]);
        }
        numbers[vertex as usize] as usize
    };
    let corners: Vec<[usize; 3]> =
        triangles.iter().map(|&triangle| level.mesh.triangles[triangle].map(&mut renumber)).collect();
    let welded = bakehouse_geometry::weld(&positions, |&position| (position / weld_m + WELD_OFFSET).floor().as_ivec3());

    let mut sets = UnionFind::new(welded.len());
    for &[a, b, c] in &corners {
        sets.join(welded[a], welded[b]);
        sets.join(welded[a], welded[c]);
    }
    corners.iter().map(|&[a, ..]| sets.root(welded[a])).collect()
}
