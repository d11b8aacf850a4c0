//! The distance field: strands merged under the turf, cut flat on top, with holes and cracks carved out.

use bakehouse_geometry::{Bounds, cube_of_cells, smoothstep};
use glam::{IVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::grid::Grid;
use super::sweep::{Solid, sweep};
use crate::shape::{Hole, Noise, Shape, Stage, Wedge, smooth_min};

/// The side of the cubes of voxels that share a list of what is near them.
const BRICK: i32 = 4;
/// Bricks take their lists from those of blocks, which are this many bricks a side.
const BLOCK: i32 = 4;
/// Distances are right to this far from the surface, in voxels.
const BAND_VOXELS: f32 = 2.0;
const MIN_TURF_VOXELS: f32 = 2.0;
/// The wavelength of the turf's uneven lower edge, over the top's size.
const TURF_WAVELENGTH: f32 = 0.11;
/// How much thicker and thinner that makes it, and the rounding of its rim, over its thickness.
const TURF_SPREAD: f32 = 0.35;
const RIM_ROUNDING: f32 = 1.2;
/// Under the turf, the ground falls inward at this slope, to this share of the depth.
const SOIL_SLOPE: f32 = 0.6;
const MAX_SOIL_DEPTH: f32 = 0.12;
/// A hole's wall lies up to this share of its radius farther out.
const WALL_ROUGHNESS: f32 = 0.5;
/// And no more than this share of the top's size.
const MAX_WALL_DEPTH: f32 = 0.05;
/// The wall's mean roughness, and the weights of its grooves and its bumps.
const WALL_MIX: Vec3 = Vec3::new(0.4, 0.6, 0.35);
/// The frequencies of the wall's noise, around the hole and in space, for a radius of one.
const WALL_GROOVES: f32 = 0.75;
const WALL_BUMPS: Vec3 = Vec3::new(0.3, 0.6, 0.3);
/// Holes are carved this much wider, in voxels, since triangles cut across the curve of their walls.
const HOLE_MARGIN_VOXELS: f32 = 1.0;
const MIN_CRACK_HALF_WIDTH_VOXELS: f32 = 0.75;

pub struct Field<'a> {
    shape: &'a Shape<'a>,
    pub voxel_m: f32,
    solids: Vec<Solid>,
    pub turf_m: f32,
    /// The width of the rim's rounding, which a coarse grid does not widen.
    rounding_m: f32,
    noise: Noise,
}

/// What can change the field within some box.
struct Near<'a> {
    solids: Vec<&'a Solid>,
    holes: Vec<&'a Hole>,
    wedges: Vec<&'a Wedge>,
}

impl<'a> Field<'a> {
    /// With about `voxels` cubed in the box around the island.
    pub fn new(shape: &'a Shape<'a>, voxels: f32) -> Self {
        let voxel_m = libm::cbrtf(shape.limits.size().element_product()) / voxels;
        let turf_m = shape.spec.blend.mean(|style| style.top.turf.0) * shape.size_m.min(shape.spec.depth_m * 2.0);
        Self {
            shape,
            voxel_m,
            solids: sweep(shape, voxel_m),
            turf_m: turf_m.max(voxel_m * MIN_TURF_VOXELS),
            rounding_m: turf_m * RIM_ROUNDING,
            noise: shape.seed.noise(Stage::Carving),
        }
    }

    pub fn sample(&self) -> Grid {
        let mut grid = Grid::around(self.shape.limits, self.voxel_m, BRICK * BLOCK);
        let everything = Near {
            solids: self.solids.iter().collect(),
            holes: self.shape.spec.holes.iter().collect(),
            wedges: self.shape.wedges.iter().collect(),
        };
        let lattice = grid.lattice;
        let blocks = lattice.size / (BRICK * BLOCK);
        let slab_length = grid.values.len() / blocks.y as usize;
        grid.values.par_chunks_mut(slab_length).enumerate().for_each(|(y, slab)| {
            for block in (0..blocks.x * blocks.z).map(|index| IVec3::new(index % blocks.x, y as i32, index / blocks.x))
            {
                let around_block = self.near(&everything, lattice.cube(block * BRICK * BLOCK, BRICK * BLOCK));
                for first in cube_of_cells(BLOCK).map(|brick| (block * BLOCK + brick) * BRICK) {
                    let cube = lattice.cube(first, BRICK);
                    let near = self.near(&around_block, cube);
                    let at_centre = self.distance(cube.centre(), &near);
                    let is_far = at_centre.abs() > cube.size().length() * 0.75 + self.voxel_m * BAND_VOXELS;
                    for voxel in cube_of_cells(BRICK).map(|voxel| first + voxel) {
                        slab[lattice.index(voxel) % slab_length] =
                            if is_far { at_centre } else { self.distance(lattice.position(voxel), &near) };
                    }
                }
            }
        });
        grid
    }

    fn near<'b>(&self, among: &Near<'b>, cube: Bounds) -> Near<'b> {
        let centre = cube.centre();
        let band_m = self.voxel_m * BAND_VOXELS;
        let reach_m = cube.size().length() / 2.0 + band_m;
        let is_solid_near = |solid: &&Solid| {
            solid.bounds.grown(band_m + solid.merge_m).overlaps(cube)
                && solid.distance(centre) < reach_m + solid.merge_m
        };
        let is_hole_near = |hole: &&Hole| {
            hole.offset(centre).length()
                < reach_m + hole.radius_m * (1.0 + WALL_ROUGHNESS) + self.voxel_m * HOLE_MARGIN_VOXELS
        };
        let is_wedge_near = |wedge: &&Wedge| self.distance_to_crack(wedge, centre) < reach_m * 2.0;
        // Deep inside one solid, the others make no difference to the surface.
        let holds_cube = |solid: &&Solid| solid.bounds.contains(centre) && solid.distance(centre) < -reach_m;
        let holder = among.solids.iter().copied().find(holds_cube);
        Near {
            solids: holder
                .map_or_else(|| among.solids.iter().copied().filter(is_solid_near).collect(), |solid| vec![solid]),
            holes: among.holes.iter().copied().filter(is_hole_near).collect(),
            wedges: among.wedges.iter().copied().filter(is_wedge_near).collect(),
        }
    }

    fn distance(&self, point: Vec3, near: &Near) -> f32 {
        let inset_m = self.shape.plan.inset(point.xz());
        let mut hanging = merged_distance(point, &near.solids).max(point.y + self.turf_m / 2.0);
        if self.shape.spec.outline.is_some() {
            // A drawn outline is kept, so strands stay under it until they are well below.
            hanging = hanging.max(-inset_m + (point.y + self.turf_m * 2.0).min(0.0) / 4.0);
        }
        let in_limits = (self.shape.limits.min - point).max(point - self.shape.limits.max).max_element();
        let mut distance = smooth_min(self.distance_to_turf(point, inset_m), hanging, self.voxel_m).max(in_limits);
        for wedge in &near.wedges {
            distance = distance.max(-self.distance_to_crack(wedge, point));
        }
        for hole in &near.holes {
            let radius_m = hole.radius_m + self.wall_depth(hole, point) + self.voxel_m * HOLE_MARGIN_VOXELS;
            distance = distance.max(radius_m - hole.offset(point).length());
        }
        distance
    }

    /// How far a hole's wall lies beyond its radius. That falls to nothing under the turf, so as not to break through it.
    fn wall_depth(&self, hole: &Hole, point: Vec3) -> f32 {
        // Noise that varied only along the hole would leave it looking drilled to someone who looks through.
        let grooves = self.noise.at(hole.offset(point).normalize_or_zero() * WALL_GROOVES + hole.from);
        let bumps = self.noise.at(point * WALL_BUMPS / hole.radius_m);
        let roughness = WALL_MIX.dot(Vec3::new(1.0, grooves, bumps)).clamp(0.0, 1.0);
        let reach_m = (hole.radius_m * WALL_ROUGHNESS).min(self.shape.size_m * MAX_WALL_DEPTH);
        roughness * reach_m * smoothstep(self.turf_m, self.turf_m + reach_m * 2.0, -point.y)
    }

    /// The narrowest crack that its grid holds.
    pub fn min_crack_width_m(&self) -> f32 {
        self.voxel_m * MIN_CRACK_HALF_WIDTH_VOXELS * 2.0
    }

    fn distance_to_crack(&self, wedge: &Wedge, point: Vec3) -> f32 {
        wedge.distance(point, self.voxel_m * MIN_CRACK_HALF_WIDTH_VOXELS)
    }

    /// How thick the turf is over a point.
    pub fn turf_at(&self, point: Vec3) -> f32 {
        self.turf_m * (1.0 + TURF_SPREAD * self.noise.on_plane(point.xz() / (self.shape.size_m * TURF_WAVELENGTH)))
    }

    /// The slab that has the top's outline, with a rounded rim and soil under it.
    fn distance_to_turf(&self, point: Vec3, inset_m: f32) -> f32 {
        let soil_m = ((inset_m - self.turf_m) * SOIL_SLOPE).clamp(0.0, self.shape.spec.depth_m * MAX_SOIL_DEPTH);
        let under_soil_m = -point.y - soil_m;
        // Far from the turf's lower face, its noise makes no difference.
        let turf_m = if under_soil_m > self.turf_m * 4.0 || inset_m < -self.turf_m * 4.0 {
            self.turf_m
        } else {
            self.turf_at(point)
        };
        let slab = -smooth_min(inset_m, -point.y, self.rounding_m);
        slab.max((under_soil_m - turf_m) / (1.0 + SOIL_SLOPE * SOIL_SLOPE).sqrt())
    }

    /// The solid that a point of the surface lies on.
    pub fn solid_at(&self, point: Vec3) -> Option<&Solid> {
        let reach_m = self.voxel_m * BAND_VOXELS;
        let near = self.solids.iter().filter(|solid| solid.bounds.grown(reach_m).contains(point));
        let distances = near.map(|solid| (solid, solid.distance(point))).filter(|(_, distance)| *distance < reach_m);
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(solid, _)| solid)
    }
}

/// The solids of one strand join without a bulge. Strands blend with each other.
fn merged_distance(point: Vec3, solids: &[&Solid]) -> f32 {
    solids.chunk_by(|a, b| a.strand == b.strand).fold(f32::MAX, |merged, strand| {
        let distance = strand.iter().map(|solid| solid.distance(point)).fold(f32::MAX, f32::min);
        smooth_min(merged, distance, strand[0].merge_m)
    })
}
