//! The surface on which a level set is zero, by marching cubes over the blocks that it can cross.
//!
//! Lorensen and Cline, "Marching Cubes: A High Resolution 3D Surface Construction Algorithm", 1987.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use bakehouse_geometry::Mesh;
use glam::{IVec3, ivec3};
use splashsurf_lib::marching_cubes::marching_cubes_lut::marching_cubes_triangulation_iter;

use super::tree::{LEAF_SIDE, Tree, cube_offsets};

/// A cell's corners, and its edges from the lower corner to the higher, as the table of cases numbers them.
const CORNERS: [IVec3; 8] = [
    ivec3(0, 0, 0),
    ivec3(1, 0, 0),
    ivec3(1, 1, 0),
    ivec3(0, 1, 0),
    ivec3(0, 0, 1),
    ivec3(1, 0, 1),
    ivec3(1, 1, 1),
    ivec3(0, 1, 1),
];
const EDGES: [[usize; 2]; 12] =
    [[0, 1], [1, 2], [3, 2], [0, 3], [4, 5], [5, 6], [7, 6], [4, 7], [0, 4], [1, 5], [2, 6], [3, 7]];
/// Keeps vertices off the corners, where triangles would have no area. A fraction of an edge.
const CORNER_CLEARANCE: f32 = 1e-3;
/// A surface lies in leaves, except along a domain's walls. A tile is one stored value, yet makes up to 768 triangles.
const MAX_SURFACE_TILES: usize = 1 << 15;
/// Raises that limit for a large grid, whose walls are large too.
const EXTRA_TILES_PER_LEAF: usize = 8;

/// Distances from a surface, below zero inside it.
pub struct LevelSet {
    pub tree: Tree<1>,
    /// The size of Blender's domain. Its outermost cells are wall, into which the solver extends the liquid.
    pub domain_cells: Option<IVec3>,
}

impl LevelSet {
    pub fn contains(&self, voxel: IVec3) -> bool {
        self.clip_to_walls(voxel, self.tree.value(voxel)[0]) < 0.0
    }

    fn clip_to_walls(&self, voxel: IVec3, distance: f32) -> f32 {
        let Some(cells) = self.domain_cells else { return distance };
        let cells_from_border = voxel.min((cells - 1).saturating_sub(voxel)).min_element();
        distance.max(0.5 - cells_from_border as f32)
    }
}

/// The mesh, in voxels.
pub fn extract_surface(level_set: &LevelSet) -> Result<Mesh> {
    let tree = &level_set.tree;
    let mut mesh = Mesh::default();
    let mut vertex_on_edge = HashMap::new();
    for origin in find_crossed_blocks(tree)?.into_iter().map(IVec3::from) {
        let blocks: Vec<_> = cube_offsets(2).map(|step| tree.block(origin + step * LEAF_SIDE)).collect();
        let distance = |voxel: IVec3| {
            let [stored] = blocks[(voxel / LEAF_SIDE).dot(ivec3(4, 2, 1)) as usize].value(voxel);
            level_set.clip_to_walls(origin + voxel, stored)
        };
        let distances: Vec<f32> = cube_offsets(LEAF_SIDE + 1).map(distance).collect();
        let value =
            |voxel: IVec3| distances[((voxel.x * (LEAF_SIDE + 1) + voxel.y) * (LEAF_SIDE + 1) + voxel.z) as usize];
        for cell in cube_offsets(LEAF_SIDE) {
            let values = CORNERS.map(|corner| value(cell + corner));
            let mut vertex = |edge: i32| {
                let [from, to] = EDGES[edge as usize];
                let ends = [from, to].map(|corner| origin + cell + CORNERS[corner]);
                *vertex_on_edge.entry(ends).or_insert_with(|| {
                    let fraction = values[from] / (values[from] - values[to]);
                    // Halves overflow to infinity, which leaves the crossing unknown.
                    let fraction = if fraction.is_nan() { 0.5 } else { fraction };
                    let fraction = fraction.clamp(CORNER_CLEARANCE, 1.0 - CORNER_CLEARANCE);
                    mesh.positions.push(ends[0].as_vec3().lerp(ends[1].as_vec3(), fraction));
                    mesh.positions.len() as u32 - 1
                })
            };
            for edges in marching_cubes_triangulation_iter(&values.map(|value| value < 0.0)) {
                mesh.triangles.push(edges.map(&mut vertex));
            }
        }
    }
    Ok(mesh)
}

/// A cell belongs to the block of its lowest corner, so the blocks below a leaf reach into it.
fn find_crossed_blocks(tree: &Tree<1>) -> Result<BTreeSet<[i32; 3]>> {
    let meets_air = |&(corner, [value]): &(IVec3, [f32; 1])| {
        let mut steps = IVec3::AXES.into_iter().flat_map(|axis| [axis * LEAF_SIDE, -axis]);
        value < 0.0 && steps.any(|step| tree.value(corner + step)[0] >= 0.0)
    };
    let max_tiles = MAX_SURFACE_TILES + EXTRA_TILES_PER_LEAF * tree.leaf_origins().count();
    let tiles: Vec<IVec3> =
        tree.small_tiles().filter(meets_air).map(|(corner, _)| corner).take(max_tiles + 1).collect();
    if tiles.len() > max_tiles {
        bail!(
            "the surface runs between over {max_tiles} tiles that have no voxels; rebuild the level set's narrow band"
        );
    }
    let origins = tree.leaf_origins().chain(tiles);
    Ok(origins.flat_map(|origin| cube_offsets(2).map(move |step| (origin - step * LEAF_SIDE).to_array())).collect())
}
