//! Space carving: empties the voxels that the depth maps see through. What is left is the building with its rooms
//! filled, whether or not its meshes are closed.

use glam::{IVec3, Vec3};

use super::depth_maps::{DepthMap, DepthMaps};
use super::morphology::close_gaps;
use super::quadric::Quadric;
use crate::source::Source;

/// Empty voxels on every side, so that the flood fill gets all round and closing stays inside the grid.
const MARGIN_VOXELS: i32 = 3;
/// A voxel is empty when this many views see it, so that one view through a window does not tunnel into a room.
const MIN_CARVING_VIEWS: usize = 3;
/// The index in `VoxelGrid::samples` of the empty entry that voxels without a surface share.
const NO_SAMPLES: u32 = 0;

pub struct VoxelGrid {
    /// In voxels.
    pub size: IVec3,
    pub voxel_size: f32,
    /// The lowest corner of the first voxel.
    origin: Vec3,
    /// One for solid and zero for empty, with X running fastest.
    pub occupancy: Vec<u8>,
    /// For each voxel, an index into `samples`.
    sample_indices: Vec<u32>,
    samples: Vec<SurfaceSamples>,
}

/// Sums over the points of the source's surface that the depth maps found in a voxel.
#[derive(Clone, Copy, Default)]
pub struct SurfaceSamples {
    /// The sum of their tangent planes.
    pub quadric: Quadric,
    pub position_sum: Vec3,
    pub count: f32,
}

pub fn carve_voxels(source: &Source, depth_maps: &DepthMaps) -> VoxelGrid {
    let mut grid = VoxelGrid::solid_around(source, depth_maps.pixel_size);
    for map in &depth_maps.maps {
        grid.add_surface_samples(source, map);
    }
    grid.carve_from_outside(depth_maps);
    let strides = grid.strides();
    close_gaps(&mut grid.occupancy, &strides);
    grid
}

impl VoxelGrid {
    fn solid_around(source: &Source, voxel_size: f32) -> Self {
        let size = (source.bounds.size() / voxel_size).as_ivec3() + 1 + 2 * MARGIN_VOXELS;
        let count = size.element_product() as usize;
        Self {
            size,
            voxel_size,
            origin: source.bounds.min - MARGIN_VOXELS as f32 * voxel_size,
            occupancy: vec![1; count],
            sample_indices: vec![NO_SAMPLES; count],
            samples: vec![SurfaceSamples::default()],
        }
    }

    #[inline]
    pub fn index(&self, voxel: IVec3) -> usize {
        ((voxel.z * self.size.y + voxel.y) * self.size.x + voxel.x) as usize
    }

    /// The inverse of [`Self::index`].
    #[inline]
    pub fn voxel(&self, index: usize) -> IVec3 {
        let row = index as i32 / self.size.x;
        IVec3::new(index as i32 % self.size.x, row % self.size.y, row / self.size.y)
    }

    /// The index step along each axis.
    pub fn strides(&self) -> [usize; 3] {
        IVec3::AXES.map(|axis| self.index(axis))
    }

    /// The position of a voxel's lowest corner.
    #[inline]
    pub fn corner_position(&self, voxel: IVec3) -> Vec3 {
        self.origin + voxel.as_vec3() * self.voxel_size
    }

    #[inline]
    pub fn samples_in(&self, voxel: IVec3) -> &SurfaceSamples {
        &self.samples[self.sample_indices[self.index(voxel)] as usize]
    }

    fn add_surface_samples(&mut self, source: &Source, map: &DepthMap) {
        for (pixel, &depth) in map.depths.iter().enumerate().filter(|(_, depth)| depth.is_finite()) {
            let (origin, direction) = map.view.ray(pixel % map.view.width, pixel / map.view.width);
            let point = origin + direction * depth;
            let normal = source.scene.mesh.area_normal(map.triangles[pixel] as usize).normalize_or_zero();

            let voxel = ((point - self.origin) / self.voxel_size).as_ivec3();
            let index = self.index(voxel.clamp(IVec3::splat(MARGIN_VOXELS), self.size - MARGIN_VOXELS - 1));
            if self.sample_indices[index] == NO_SAMPLES {
                self.sample_indices[index] = self.samples.len() as u32;
                self.samples.push(SurfaceSamples::default());
            }

            let samples = &mut self.samples[self.sample_indices[index] as usize];
            samples.quadric += Quadric::from_plane(normal, point, 1.0);
            samples.position_sum += point;
            samples.count += 1.0;
        }
    }

    /// Flood-fills empty space from the margin, so voxels inside the building are never tested.
    fn carve_from_outside(&mut self, depth_maps: &DepthMaps) {
        let mut is_visited = vec![false; self.occupancy.len()];
        let mut stack = vec![IVec3::ZERO];
        let mut maps: Vec<&DepthMap> = depth_maps.maps.iter().collect();
        while let Some(voxel) = stack.pop() {
            let index = self.index(voxel);
            let centre = self.origin + (voxel.as_vec3() + 0.5) * self.voxel_size;
            let is_margin = voxel.min_element() < MARGIN_VOXELS || (self.size - voxel).min_element() <= MARGIN_VOXELS;
            let is_empty = is_margin || (self.sample_indices[index] == NO_SAMPLES && is_free_space(centre, &mut maps));
            if !is_empty {
                continue;
            }

            self.occupancy[index] = 0;
            for neighbour in IVec3::AXES.into_iter().rev().flat_map(|axis| [voxel + axis, voxel - axis]) {
                let is_in_grid = neighbour.min_element() >= 0 && neighbour.cmplt(self.size).all();
                if is_in_grid && !std::mem::replace(&mut is_visited[self.index(neighbour)], true) {
                    stack.push(neighbour);
                }
            }
        }
    }
}

/// Whether enough depth maps see a point. Those that do move to the front, since they likely see the next point too.
#[inline]
fn is_free_space(point: Vec3, maps: &mut [&DepthMap]) -> bool {
    let mut seen_by = 0;
    for index in 0..maps.len() {
        let DepthMap { view, depths, .. } = maps[index];
        let relative = view.relative(point);
        let pixel = (view.pixel(relative) + 0.5).as_uvec2();
        let x = (pixel.x as usize).min(view.width - 1);
        let y = (pixel.y as usize).min(view.height - 1);
        if relative.z < depths[y * view.width + x] {
            maps.swap(seen_by, index);
            seen_by += 1;
            if seen_by == MIN_CARVING_VIEWS {
                return true;
            }
        }
    }
    false
}
