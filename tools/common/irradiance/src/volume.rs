//! Nested sparse grids of probes, and the light between them.

use anyhow::{Result, ensure};
use glam::{BVec3, DVec3, IVec3, Vec3, Vec3A};

use crate::records::{MAX_TEXTURE_SIDE, ProbeRecord, Texel, pack_index, unpack_index};
use crate::{DepthMap, Harmonics, Header, MAX_RECORDS, Node, Probe};

/// Each level's cells are twice as large as the last one's.
pub const LEVELS: usize = 4;
/// Nodes along each side of a brick.
pub const BRICK_SIDE: i32 = 4;
/// The most texels in the table of pages: 256 MiB.
const MAX_PAGES: usize = 1 << 26;
/// The least weight of a corner, and that of an extra probe beside the point, before visibility. So an extra probe
/// counts only where no corner sees the point.
const MIN_WEIGHT: f32 = 1e-4;
/// An extra probe's weight is halved at a quarter of a cell.
const EXTRA_FALLOFF: f32 = 16.0;

pub(crate) type Brick = [[Texel; 16]; 4];

/// What a `.probes` file holds.
pub struct Volume {
    /// All but the textures.
    pub header: Header,
    pub(crate) pages: Vec<Texel>,
    pub(crate) bricks: Vec<Brick>,
    pub(crate) probes: Vec<ProbeRecord>,
    pub(crate) depth_maps: Vec<DepthMap>,
}

/// The steps from a cell's lowest corner to each of its eight.
pub fn cell_corners() -> [IVec3; 8] {
    std::array::from_fn(|bits| IVec3::new(bits as i32, bits as i32 >> 1, bits as i32 >> 2) & 1)
}

impl Volume {
    /// A volume without nodes, which has room for so many cells of the coarsest level.
    pub fn new(origin: DVec3, spacing_m: f32, coarsest_cells: IVec3, sky: Harmonics) -> Result<Self> {
        let pages =
            std::array::from_fn(|level| ((coarsest_cells << (LEVELS - 1 - level) as u32) / BRICK_SIDE + 1).to_array());
        let header =
            Header { origin: origin.into(), spacing_m, pages, sky: sky.0.map(Into::into), ..Header::default() };
        let pages = vec![Texel::default(); header.page_texture_size()?.iter().product()];
        Ok(Self { header, pages, bricks: Vec::new(), probes: Vec::new(), depth_maps: Vec::new() })
    }

    /// Adds the next probe.
    pub fn push_probe(&mut self, light: Harmonics, offset: Vec3, depth_map: Option<&DepthMap>) {
        self.probes.push(Probe { light, offset, depth_map: depth_map.map(|_| self.depth_maps.len()) }.pack());
        self.depth_maps.extend(depth_map);
        self.header.probes = self.probes.len();
        self.header.depth_maps = self.depth_maps.len();
    }

    /// Adds a node, at a place in its level's grid for which there is room.
    pub fn insert_node(&mut self, level: usize, at: IVec3, node: Node) {
        let page = self.page(level, at).expect("the node is within the volume");
        if unpack_index(self.pages[page]) == 0 {
            self.bricks.push(Brick::default());
            self.pages[page] = pack_index(self.bricks.len(), 0);
            self.header.bricks = self.bricks.len();
        }
        self.bricks[unpack_index(self.pages[page]) - 1].as_flattened_mut()[place_in_brick(at)] = node.pack();
    }

    /// The irradiance at a point of the world, on a surface with this unit normal.
    pub fn irradiance(&self, point: DVec3, normal: Vec3) -> Vec3 {
        self.light((point - DVec3::from(self.header.origin)).as_vec3()).irradiance(normal)
    }

    /// A corner that a level lacks hands its weight to the next level, and the last level to the sky. So the light has
    /// no step where the grid grows coarser, or where it ends.
    fn light(&self, point: Vec3) -> Harmonics {
        let mut light = Harmonics::default();
        let mut remaining = 1.0;
        for level in 0..LEVELS {
            let (sum, weight, lacking) = self.gather(level, point);
            if weight > 0.0 {
                light.add_scaled(&sum, remaining / (weight + lacking));
                remaining *= lacking / (weight + lacking);
            }
            if remaining == 0.0 {
                return light;
            }
        }
        light.add_scaled(&Harmonics(self.header.sky.map(Vec3A::from)), remaining);
        light
    }

    /// The weighted sum of the probes of the point's cell, their weight, and that of the corners that are lacking.
    fn gather(&self, level: usize, point: Vec3) -> (Harmonics, f32, f32) {
        let cell_m = self.header.spacing_m * (1 << level) as f32;
        let far_outside = (MAX_TEXTURE_SIDE as i32 * BRICK_SIDE + 2) as f32;
        let in_cells = (point / cell_m).clamp(Vec3::splat(-2.0), Vec3::splat(far_outside));
        let cell = in_cells.floor().as_ivec3();
        let within = in_cells - in_cells.floor();

        let mut sum = Harmonics::default();
        let mut total = 0.0;
        let mut lacking = 0.0;
        let mut add = |index: usize, from_node: Vec3, weight: &dyn Fn(Vec3) -> f32| {
            let probe = Probe::unpack(&self.probes[index]);
            let offset = from_node - probe.offset;
            let weight =
                weight(offset) * probe.depth_map.map_or(1.0, |map| self.depth_maps[map].visibility(offset, cell_m));
            sum.add_scaled(&probe.light, weight);
            total += weight;
        };
        for step in cell_corners() {
            let is_high: BVec3 = step.cmpeq(IVec3::ONE);
            let trilinear = Vec3::select(is_high, within, 1.0 - within).element_product();
            let Some(node) = self.node(level, cell + step) else {
                lacking += trilinear;
                continue;
            };
            if node.has_probe {
                add(node.first_probe, within - step.as_vec3(), &|_| trilinear.max(MIN_WEIGHT));
            }
            for index in node.extra_probes().filter(|_| step == IVec3::ZERO) {
                add(index, within, &|offset| MIN_WEIGHT / (1.0 + EXTRA_FALLOFF * offset.length_squared()));
            }
        }
        (sum, total, lacking)
    }

    fn node(&self, level: usize, at: IVec3) -> Option<Node> {
        let brick = unpack_index(self.pages[self.page(level, at)?]).checked_sub(1)?;
        Node::unpack(self.bricks[brick].as_flattened()[place_in_brick(at)])
    }

    /// The levels' tables lie one above the other.
    fn page(&self, level: usize, node: IVec3) -> Option<usize> {
        let sizes = &self.header.pages;
        let page = node.div_euclid(IVec3::splat(BRICK_SIDE));
        let rows = |levels: usize| sizes[..levels].iter().map(|size| size[1]).sum::<i32>();
        let is_inside = page.min_element() >= 0 && page.cmplt(sizes[level].into()).all();
        is_inside.then(|| ((page.z * rows(LEVELS) + rows(level) + page.y) * sizes[0][0] + page.x) as usize)
    }

    /// Whether every index points at a record.
    pub(crate) fn is_consistent(&self) -> bool {
        let mut nodes = self.bricks.as_flattened().as_flattened().iter().filter_map(|&texel| Node::unpack(texel));
        self.pages.iter().all(|&page| unpack_index(page) <= self.bricks.len())
            && nodes.all(|node| node.extra_probes().end <= self.probes.len())
            && self.probes.iter().all(|probe| unpack_index(probe[8]) <= self.depth_maps.len())
    }
}

fn place_in_brick(node: IVec3) -> usize {
    let IVec3 { x, y, z } = node % BRICK_SIDE;
    ((z * BRICK_SIDE + y) * BRICK_SIDE + x) as usize
}

impl Header {
    /// The size of the table of pages, which every graphics card must be able to hold.
    pub(crate) fn page_texture_size(&self) -> Result<[usize; 3]> {
        let finest = IVec3::from(self.pages[0]);
        let fits = |&size: &[i32; 3]| IVec3::from(size).min_element() > 0 && IVec3::from(size).cmple(finest).all();
        let size = [finest.x as usize, self.pages.iter().map(|size| size[1] as u32 as usize).sum(), finest.z as usize];
        ensure!(
            self.pages.iter().all(fits)
                && size.iter().all(|&side| side <= MAX_TEXTURE_SIDE)
                && size.iter().product::<usize>() <= MAX_PAGES
                && self.bricks.max(self.probes).max(self.depth_maps) <= MAX_RECORDS,
            "its grid is too large for a texture"
        );
        Ok(size)
    }
}
