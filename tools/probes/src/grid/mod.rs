//! Where the probes go: a sparse grid for each level, with a probe at each corner of its cells.

mod cells;
mod extras;
mod floors;
mod place;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::{Bounds, neighbourhood};
use bakehouse_irradiance::{DepthMap, LEVELS, cell_corners};
use bakehouse_world::Level;
use foldhash::{HashMap, HashSet};
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use self::place::Placer;

/// The places of the nodes. They lie half a spacing off the origin, since floors and walls often lie on whole metres.
#[derive(Clone, Copy)]
pub struct Lattice {
    pub spacing_m: f32,
}

/// The place of one probe.
pub struct Site {
    pub point: Vec3,
    /// From its node, in cells.
    pub offset: Vec3,
    pub depth_map: Option<Box<DepthMap>>,
}

/// A corner of a cell.
pub struct Node {
    pub at: IVec3,
    pub site: Option<Site>,
    /// The further probes of the cell whose lowest corner it is.
    pub extras: Vec<Site>,
}

/// One level.
pub struct Grid {
    pub cells: Vec<IVec3>,
    pub nodes: Vec<Node>,
}

impl Lattice {
    pub fn cell_m(self, grade: usize) -> f32 {
        self.spacing_m * (1 << grade) as f32
    }

    pub fn position(self, grade: usize, node: IVec3) -> Vec3 {
        ((node << grade as u32).as_vec3() + 0.5) * self.spacing_m
    }

    pub fn bounds(self, grade: usize, cell: IVec3) -> Bounds {
        Bounds { min: self.position(grade, cell), max: self.position(grade, cell + 1) }
    }

    fn in_cells(self, grade: usize, point: Vec3) -> Vec3 {
        (point - self.spacing_m / 2.0) / self.cell_m(grade)
    }

    pub fn cell_at(self, grade: usize, point: Vec3) -> IVec3 {
        self.in_cells(grade, point).floor().as_ivec3()
    }
}

impl Site {
    fn new(node: Vec3, offset: Vec3, cell_m: f32) -> Self {
        Self { point: node + offset * cell_m, offset, depth_map: None }
    }
}

impl Grid {
    /// In the order of the file.
    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        self.nodes.iter().flat_map(|node| node.site.iter().chain(&node.extras))
    }

    pub fn sites_mut(&mut self) -> impl Iterator<Item = &mut Site> {
        self.nodes.iter_mut().flat_map(|node| node.site.iter_mut().chain(&mut node.extras))
    }
}

/// The grids, from the finest to the coarsest.
pub fn lay_out(level: &Level, lattice: Lattice, lamps: &[Vec3], height_m: f32, stages: &Stages) -> Result<Vec<Grid>> {
    let cells = stages.run("cells", || cells::choose_cells(level, lattice, height_m, lamps))?;
    let build = |grade: usize| {
        let placer = Placer { level, cell_m: lattice.cell_m(grade) };
        let finer = grade.checked_sub(1).map(|finer| &cells[finer]);
        let mut builder = stages.run("place", || GridBuilder::new(placer, lattice, grade, &cells[grade]));
        stages.run("depths", || builder.map_parted_probes());
        stages.run("extras", || builder.add_extras(finer));
        builder.grid
    };
    let grids: Vec<Grid> = (0..LEVELS).map(build).collect();
    cells::check_count(grids.iter().map(|grid| grid.sites().count()).sum())?;
    Ok(grids)
}

/// In small blocks, so that neighbours are traced one after the other.
fn sorted(mut places: Vec<IVec3>) -> Vec<IVec3> {
    places.par_sort_unstable_by_key(|&IVec3 { x, y, z }| (z >> 3, x >> 3, y, z, x));
    places.dedup();
    places
}

struct GridBuilder<'a> {
    placer: Placer<'a>,
    lattice: Lattice,
    grade: usize,
    grid: Grid,
    indices: HashMap<IVec3, usize>,
}

impl<'a> GridBuilder<'a> {
    fn new(placer: Placer<'a>, lattice: Lattice, grade: usize, cells: &HashSet<IVec3>) -> Self {
        let corners: HashSet<IVec3> = cells.iter().flat_map(|cell| cell_corners().map(|step| cell + step)).collect();
        let place = |at: IVec3| {
            let position = lattice.position(grade, at);
            let site = placer.place(position).map(|offset| Site::new(position, offset, placer.cell_m));
            Node { at, site, extras: Vec::new() }
        };
        let nodes: Vec<Node> = sorted(Vec::from_iter(corners)).into_par_iter().map(place).collect();
        let indices = nodes.iter().enumerate().map(|(index, node)| (node.at, index)).collect();
        Self { placer, lattice, grade, indices, grid: Grid { cells: sorted(cells.iter().copied().collect()), nodes } }
    }

    /// A probe needs a depth map only if some air that it could light is hidden from it.
    fn map_parted_probes(&mut self) {
        let is_parted = |node: &Node, site: &Site| {
            neighbourhood(node.at).any(|at| {
                let neighbour = match self.indices.get(&at) {
                    Some(&index) => self.grid.nodes[index].site.as_ref().map(|other| other.point),
                    None => Some(self.lattice.position(self.grade, at)),
                };
                neighbour.is_some_and(|point| !self.placer.is_clear(site.point, point))
            })
        };
        let parted =
            self.grid.nodes.par_iter().map(|node| node.site.as_ref().is_some_and(|site| is_parted(node, site)));
        self.add_depth_maps(parted.collect());
    }

    fn add_extras(&mut self, finer: Option<&HashSet<IVec3>>) {
        let find = |&cell: &IVec3| {
            let is_refined = cell_corners().map(|step| finer.is_some_and(|finer| finer.contains(&(cell * 2 + step))));
            let is_wanted = |within: Vec3| !is_refined[within.cmpgt(Vec3::splat(0.5)).bitmask() as usize];
            let corners: Vec<&Site> = self.corners(cell).map(|(_, site)| site).collect();
            extras::find_extras(self.placer, self.lattice.bounds(self.grade, cell), &corners, is_wanted)
        };
        let found: Vec<Vec<Site>> = self.grid.cells.par_iter().map(find).collect();

        let mut is_parted = vec![false; self.grid.nodes.len()];
        for (&cell, _) in self.grid.cells.iter().zip(&found).filter(|(_, extras)| !extras.is_empty()) {
            self.corners(cell).for_each(|(index, _)| is_parted[index] = true);
        }
        for (cell, extras) in self.grid.cells.iter().zip(found) {
            self.grid.nodes[self.indices[cell]].extras = extras;
        }
        self.add_depth_maps(is_parted);
    }

    /// The probes at a cell's corners, with their nodes' indices.
    fn corners(&self, cell: IVec3) -> impl Iterator<Item = (usize, &Site)> {
        let indices = cell_corners().into_iter().map(move |step| self.indices[&(cell + step)]);
        indices.filter_map(|index| Some((index, self.grid.nodes[index].site.as_ref()?)))
    }

    fn add_depth_maps(&mut self, is_wanted: Vec<bool>) {
        let sites = self
            .grid
            .nodes
            .par_iter_mut()
            .zip(is_wanted)
            .filter_map(|(node, wanted)| node.site.as_mut().filter(|_| wanted));
        sites.for_each(|site| {
            site.depth_map.get_or_insert_with(|| Box::new(self.placer.depth_map(site.point)));
        });
    }
}
