//! Lays the grid of tiles over a level.

use anyhow::{Result, bail};
use bakehouse_geometry::{Bounds, extent_of};
use bakehouse_tome_query::format::{MAX_SLOTS, TILE_SIDE};
use bakehouse_tome_query::{Space, TilePlace};
use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::level::{Level, LevelObject, VOXELS_PER_HOLE};

/// Voxels of open space around everything.
const GRID_MARGIN: f64 = 3.0;
/// An object is inside the grid if it is this many voxels from its faces.
const MIN_FACE_DISTANCE: f32 = 1.0;
/// Tiles start this many voxels below round numbers, so that no floor or wall at one lies in the side of a tile.
const TILE_OFFSET: f64 = 16.5;
/// The grid grows for a target up to this many voxels from the occluders, or their own size if that is less. A farther
/// one is culled by the frustum only.
const MAX_TARGET_DISTANCE: f32 = 4.0 * TILE_SIDE as f32;

/// How a level lies in its grid.
pub struct Grid {
    pub space: Space,
    /// For each object, the box in grid coordinates around all that it ever covers.
    pub object_bounds: Vec<Bounds>,
}

impl Grid {
    /// A grid around the occluders and the targets near them. A stray target far away does not stretch it.
    pub fn around(level: &Level, angle_degrees: f64) -> Result<Self> {
        let (sin, cos) = libm::sincos(angle_degrees.to_radians());
        let mut space = Space { voxel: level.voxel_m, turn: [cos, sin], corner: [0.0; 3], slots: [1; 3] };
        let extents = find_object_extents(level, &space);
        // Objects are first measured from a point near the level, where 32 bits are enough.
        space.corner = DVec3::from(space.to_grid(level.origin.into())).round().into();
        let boxes = measure_from(space.corner.into(), &extents);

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
        Ok(Self { object_bounds: measure_from(space.corner.into(), &extents), space })
    }

    /// How far a tile, with all that its bake looks at, extends along the world's X or Z.
    pub fn tile_reach_m(&self) -> f64 {
        let [cos, sin] = self.space.turn;
        (f64::from(TILE_SIDE) + GRID_MARGIN) * self.space.voxel * (cos.abs() + sin.abs())
    }

    /// The lowest and highest X and Z in the world of a box in grid coordinates.
    pub fn extent_in_world(&self, Bounds { min, max }: Bounds) -> [DVec2; 2] {
        self.space
            .world_bounds([min, max].map(|corner| corner.as_dvec3().into()))
            .map(|corner| DVec3::from(corner).xz())
    }

    /// The same for a tile, with all that its bake looks at.
    pub fn tile_extent(&self, place: TilePlace) -> [DVec2; 2] {
        let [min, max] = self.space.tile_corners(place).map(|corner| corner.as_vec3());
        self.extent_in_world(Bounds { min, max }.grown(MIN_FACE_DISTANCE))
    }

    /// Whether a box lies inside the grid.
    pub fn contains(&self, bounds: Bounds) -> bool {
        let size = (self.space.size(0) * TILE_SIDE).as_vec3();
        bounds.min.min_element() >= MIN_FACE_DISTANCE && bounds.max.cmple(size - MIN_FACE_DISTANCE).all()
    }
}

/// The lowest and highest corner of each object in a grid, in full precision.
fn find_object_extents(level: &Level, space: &Space) -> Vec<[DVec3; 2]> {
    let measure = |object: &LevelObject| {
        let points = level.positions_of(object).chain(object.reach.into_iter().flat_map(Bounds::corners));
        extent_of(points.map(|point| to_grid(level, space, point)))
    };
    level.objects.par_iter().map(measure).collect()
}

fn measure_from(corner: DVec3, extents: &[[DVec3; 2]]) -> Vec<Bounds> {
    extents.iter().map(|&[min, max]| Bounds { min: (min - corner).as_vec3(), max: (max - corner).as_vec3() }).collect()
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
