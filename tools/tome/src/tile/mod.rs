//! Bakes one tile from the triangles near it and nothing else, so that it can be cached by them.

pub mod adjacency;
pub mod hash;
mod input;
mod kd_tree;
mod merge;
mod occluders;
mod regions;
mod targets;
mod view_tree;
pub mod voxel_box;
pub mod voxels;

use bakehouse_tome_query::format::SmallBox;
use serde::{Deserialize, Serialize};

use self::adjacency::Adjacency;
pub use self::input::{DIRECTIONS, TileInput, TileTriangle};
use self::merge::Cells;
use self::occluders::OccluderVoxels;
use self::regions::Labels;
pub use self::regions::SOLID;
use self::voxel_box::VoxelBox;
use self::voxels::{SIDE, Voxels};

#[derive(Deserialize, Serialize)]
pub struct BakedTile {
    pub cells: Vec<BakedCell>,
    pub view_nodes: Vec<u32>,
    pub view_lists: Vec<u16>,
    /// For each face, the cell at each of its voxels, run-length encoded as the cell and the run's length.
    pub faces: [Vec<(u16, u16)>; DIRECTIONS],
}

#[derive(Deserialize, Serialize)]
pub struct BakedCell {
    pub bounds: SmallBox,
    /// Whether so many back faces surround it that it is taken for the inside of a solid.
    pub is_behind: bool,
    /// The tile's number for the gate or sheet whose voxels these are.
    pub gate: Option<u32>,
    /// The portals to other cells of this tile, each with the cell that it leads to.
    pub portals: Vec<(u16, SmallBox)>,
    /// The tile's number for each target, with a box around its part near this cell.
    pub targets: Vec<(u32, SmallBox)>,
}

/// The memory that baking a tile needs, some 7 MB, to be used again for the next.
#[derive(Default)]
pub struct Workspace {
    occluders: OccluderVoxels,
    labels: Labels,
    near_target: Voxels,
}

pub fn bake_tile(input: &TileInput, Workspace { occluders, labels, near_target }: &mut Workspace) -> BakedTile {
    occluders.voxelise(input);
    let tree = kd_tree::split_on_walls(&occluders.blocked);
    let regions = regions::label_regions(&tree.leaves(), occluders, labels);
    let adjacency = adjacency::find_adjacency(&regions, labels);
    let cells = merge::merge_regions(&regions.all, &adjacency);

    let portals = find_portals(&adjacency, &cells);
    let targets = targets::assign_targets(input, &occluders.solid, labels, &cells, near_target);
    let backface_shares = cells.backface_shares(occluders, labels);
    let (view_nodes, view_lists) = view_tree::build_view_tree(&tree, &regions, labels, &cells, &input.view_volumes);

    let baked_cells = portals.into_iter().zip(targets).enumerate().map(|(index, (portals, targets))| BakedCell {
        bounds: cells.all[index].bounds.to_small_box(),
        is_behind: backface_shares[index] > input.backface_threshold,
        gate: cells.all[index].gate,
        portals,
        targets,
    });
    BakedTile {
        cells: baked_cells.collect(),
        view_nodes,
        view_lists,
        faces: std::array::from_fn(|face| encode_face(face, labels, &cells)),
    }
}

/// For each cell, its portals to the tile's other cells.
fn find_portals(regions: &Adjacency, cells: &Cells) -> Vec<Vec<(u16, SmallBox)>> {
    let mut between_cells = Adjacency::new();
    for (&(first, second), faces) in regions {
        let [first, second] = [first, second].map(|label| cells.cell_of(label));
        if first != second {
            between_cells.entry((first.min(second), first.max(second))).or_default().add_all(faces);
        }
    }

    let mut portals = vec![Vec::new(); cells.all.len()];
    for ((first, second), faces) in between_cells {
        for (from, to) in [(first, second), (second, first)] {
            portals[usize::from(from)].extend(faces.portals.iter().map(|portal| (to, portal.to_small_box())));
        }
    }
    portals
}

/// The runs of [`BakedTile::faces`].
fn encode_face(face: usize, labels: &Labels, cells: &Cells) -> Vec<(u16, u16)> {
    let axis = face / 2;
    let layer = face % 2 * (SIDE - 1);
    let mut face_labels = Vec::with_capacity(SIDE * SIDE);
    for line in 0..SIDE {
        labels.read_line(VoxelBox::TILE, axis, layer, line, &mut face_labels);
    }
    let encode_run = |run: &[u16]| (if run[0] == SOLID { SOLID } else { cells.cell_of(run[0]) }, run.len() as u16);
    face_labels.chunk_by(|a, b| a == b).map(encode_run).collect()
}
