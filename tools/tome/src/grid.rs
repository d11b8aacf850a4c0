//! Lays the grid of tiles over a level, and bins the triangles into them.

use anyhow::{Result, bail};
use bakehouse_geometry::Bounds;
use bakehouse_tome_query::Space;
use bakehouse_tome_query::format::{MAX_SLOTS, TILE_SIDE};
use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;

use crate::level::{Level, LevelObject, VOXELS_PER_HOLE};

/// Voxels of open space around everything, so that no chain needs to leave the grid.
const GRID_MARGIN: f64 = 3.0;
/// An object is inside the grid if it is this many voxels from its faces, so that the voxels next to it are too.
const MIN_FACE_DISTANCE: f32 = 1.0;
/// Tiles start this many voxels below round numbers, so that a floor or wall at one lies within a single voxel.
const TILE_OFFSET: f64 = 16.5;
/// The grid grows for a target up to this many voxels from the occluders, or their own size if that is less. A farther
/// one is culled by the frustum only.
const MAX_TARGET_DISTANCE: f32 = 4.0 * TILE_SIDE as f32;
/// The most tiles that may hold triangles, which bounds a bake's time and memory.
const MAX_TILES: usize = 200_000;
/// A tile needs the triangles within one voxel of it. This is that voxel, and a little for rounding.
const BIN_MARGIN: f32 = 1.1;
/// Voxels by which a tile is grown for the overlap test. It is wider, since that test must never reject a needed triangle.
const OVERLAP_MARGIN: f32 = 2.0;

/// A level in grid coordinates.
pub struct Grid {
    pub space: Space,
    /// The level's vertices.
    positions: Vec<Vec3>,
}

/// The triangles that pass in or near one tile.
pub struct TileBin {
    pub slot: u32,
    /// In rising order.
    pub triangles: Vec<u32>,
}

impl Grid {
    /// Puts a level into a given space, such as that of its tome.
    pub fn new(level: &Level, space: Space) -> Self {
        let positions = level.mesh.positions.par_iter().map(|&position| to_grid(level, &space, position).as_vec3());
        Self { positions: positions.collect(), space }
    }

    /// A grid around the occluders and the targets near them. A stray target far away does not stretch it.
    pub fn around(level: &Level, angle_degrees: f64) -> Result<Self> {
        let (sin, cos) = libm::sincos(angle_degrees.to_radians());
        let mut space = Space { voxel: level.voxel_m, turn: [cos, sin], corner: [0.0; 3], slots: [1; 3] };
        // Objects are first measured from a point near the level, where 32 bits are enough.
        space.corner = DVec3::from(space.to_grid(level.origin.into())).round().into();
        let provisional = Self::new(level, space);
        let boxes: Vec<Bounds> =
            level.objects.par_iter().map(|object| provisional.object_bounds(level, object)).collect();

        let has_occluder =
            |&object: &usize| level.objects[object].triangles.clone().any(|triangle| level.is_occluder(triangle));
        let occluders: Vec<usize> = (0..boxes.len()).filter(has_occluder).collect();
        let covered = bounds_to_cover(&boxes, &occluders);

        let tile_at = |point: Vec3, margin: f64| {
            ((point.as_dvec3() + DVec3::from(space.corner) + margin + TILE_OFFSET) / f64::from(TILE_SIDE)).floor()
        };
        let first_tile = tile_at(covered.min, -GRID_MARGIN);
        let size = tile_at(covered.max, GRID_MARGIN) + 1.0 - first_tile;
        let slots = size.element_product();
        if slots > MAX_SLOTS as f64 || !slots.is_finite() {
            let name = &level.objects[find_outlier(&boxes, &occluders)].name;
            let across_m = f64::from(covered.size().max_element()) * level.voxel_m;
            let hole_m = level.voxel_m * VOXELS_PER_HOLE;
            bail!(
                "the level is {across_m:.0} m across, which at --smallest-hole {hole_m:.3} is {slots:.0} tiles, over the limit of {MAX_SLOTS}; \
                 raise that option, check --scale, or if the farthest occluder `{name}` is a stray, name it in --non-occluders"
            );
        }

        space.corner = (first_tile * f64::from(TILE_SIDE) - TILE_OFFSET).into();
        space.slots = size.as_uvec3().into();
        Ok(Self::new(level, space))
    }

    #[inline]
    pub fn corners(&self, level: &Level, triangle: usize) -> [Vec3; 3] {
        let [a, b, c] = level.mesh.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    pub fn object_bounds(&self, level: &Level, object: &LevelObject) -> Bounds {
        Bounds::around(object.triangles.clone().flat_map(|triangle| self.corners(level, triangle)))
    }

    /// Whether a box, and the voxels next to it, lie inside the grid.
    pub fn contains(&self, bounds: Bounds) -> bool {
        let size = (self.space.size() * TILE_SIDE).as_vec3();
        bounds.min.min_element() >= MIN_FACE_DISTANCE && bounds.max.cmple(size - MIN_FACE_DISTANCE).all()
    }

    /// Bins the triangles that a bake needs.
    pub fn bin_occluders_and_targets(&self, level: &Level) -> Result<Vec<TileBin>> {
        let is_needed = |&triangle: &usize| level.is_occluder(triangle) || level.object_of(triangle).is_target;
        self.bin_triangles(level, (0..level.triangle_count()).filter(is_needed))
    }

    /// The tiles that any of these triangles pass in or near, in the order of their slots.
    pub fn bin_triangles(&self, level: &Level, triangles: impl Iterator<Item = usize>) -> Result<Vec<TileBin>> {
        let mut by_slot = vec![Vec::new(); self.space.size().element_product() as usize];
        let mut tile_count = 0;
        for triangle in triangles {
            self.visit_slots(self.corners(level, triangle), |slot| {
                tile_count += usize::from(by_slot[slot as usize].is_empty());
                by_slot[slot as usize].push(triangle as u32);
            });
            if tile_count > MAX_TILES {
                let name = &level.object_of(triangle).name;
                bail!(
                    "with `{name}` the level fills over {MAX_TILES} tiles, which is the limit; raise --smallest-hole, or check --scale"
                );
            }
        }
        let bins = (0..).zip(by_slot).map(|(slot, triangles)| TileBin { slot, triangles });
        Ok(bins.filter(|bin| !bin.triangles.is_empty()).collect())
    }

    /// Visits the slot of each tile that a triangle passes in or near.
    #[inline]
    fn visit_slots(&self, corners: [Vec3; 3], mut visit: impl FnMut(u32)) {
        let side = TILE_SIDE as f32;
        let [a, b, c] = corners;
        let first = ((a.min(b).min(c) - BIN_MARGIN) / side).as_ivec3().max(IVec3::ZERO);
        let last = ((a.max(b).max(c) + BIN_MARGIN) / side).as_ivec3().min(self.space.size() - 1);
        for z in first.z..=last.z {
            for y in first.y..=last.y {
                for x in first.x..=last.x {
                    let coords = IVec3::new(x, y, z);
                    let Some(slot) = self.space.slot_at(coords) else { continue };
                    let centre = (coords.as_vec3() + 0.5) * side;
                    if first == last
                        || may_overlap_cube(corners.map(|corner| corner - centre), side / 2.0 + OVERLAP_MARGIN)
                    {
                        visit(slot);
                    }
                }
            }
        }
    }
}

/// A position of the level in grid coordinates.
pub fn to_grid(level: &Level, space: &Space, position: Vec3) -> DVec3 {
    space.to_grid((level.origin + position.as_dvec3()).into()).into()
}

/// The turn in degrees that lines the grid up with most walls. A slanted wall takes far more cells, and hides less.
pub fn find_wall_angle(level: &Level) -> f64 {
    bakehouse_geometry::wall_angle(level.occluder_triangles().map(|triangle| level.mesh.area_normal(triangle)))
}

/// The box around the occluders, and around the other objects that are near them.
fn bounds_to_cover(boxes: &[Bounds], occluders: &[usize]) -> Bounds {
    let occluder_boxes = occluders.iter().map(|&object| boxes[object]);
    let core = occluder_boxes.reduce(Bounds::union).unwrap_or(Bounds::around([Vec3::ZERO]));
    let distance = core.size().max_element().min(MAX_TARGET_DISTANCE);
    let limits = Bounds { min: core.min - distance, max: core.max + distance };
    boxes.iter().copied().filter(|&bounds| limits.union(bounds) == limits).fold(core, Bounds::union)
}

/// The separating axis test of a triangle and a cube about the origin, without the cube's own three axes.
fn may_overlap_cube(corners: [Vec3; 3], half_side: f32) -> bool {
    let [a, b, c] = corners.map(Vec3::as_dvec3);
    let edges = [b - a, c - b, a - c];
    let edge_axes = edges.into_iter().flat_map(|edge| DVec3::AXES.map(|axis| edge.cross(axis)));
    edge_axes.chain([edges[0].cross(edges[1])]).all(|axis| {
        let projected = DVec3::new(axis.dot(a), axis.dot(b), axis.dot(c));
        let radius = axis.abs().element_sum() * f64::from(half_side);
        projected.min_element() <= radius && projected.max_element() >= -radius
    })
}

/// Of some objects, the one that reaches farthest from the median one.
fn find_outlier(boxes: &[Bounds], objects: &[usize]) -> usize {
    let position = |object: usize| boxes[object].centre().element_sum();
    let mut sorted = objects.to_vec();
    sorted.sort_by(|&a, &b| position(a).total_cmp(&position(b)));
    let Some(&median) = sorted.get(sorted.len().saturating_sub(1) / 2) else { return 0 };

    let centre = boxes[median].centre();
    let reach =
        |object: usize| (boxes[object].max - centre).abs().max((boxes[object].min - centre).abs()).max_element();
    sorted.into_iter().max_by(|&a, &b| reach(a).total_cmp(&reach(b))).unwrap_or(0)
}
