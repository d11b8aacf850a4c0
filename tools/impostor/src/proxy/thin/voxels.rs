//! The voxels that hold some of the source's surface, and which of them are thin.

use bakehouse_geometry::Bounds;
use glam::{IVec3, Vec3};

use crate::proxy::carve::{SurfaceSamples, VoxelGrid};
use crate::proxy::depth_maps::{DepthMaps, SeenPoint};
use crate::proxy::morphology::open;
use crate::source::Source;

/// A voxel is thin unless a solid cube that reaches this many voxels each way from its middle holds it.
const BULK_RADIUS: usize = 2;

pub struct SurfaceVoxels<'a> {
    grid: &'a VoxelGrid,
    /// The source's, in diagonals.
    bounds: Bounds,
    /// In the order of the grid's samples.
    pub all: Vec<SurfaceVoxel>,
}

pub struct SurfaceVoxel {
    cell: IVec3,
    /// The mean of the points that the depth maps found in it.
    pub mean: Vec3,
    /// Weighted by their exposure.
    pub pixels: f32,
    pub is_thin: bool,
    /// If it is thin, those points with their normals.
    pub points: Vec<(Vec3, Vec3)>,
}

impl<'a> SurfaceVoxels<'a> {
    pub fn new(source: &Source, grid: &'a VoxelGrid, depth_maps: &DepthMaps) -> Self {
        let mut bulk = grid.occupancy.clone();
        open(&mut bulk, &grid.strides(), BULK_RADIUS);
        let surface_voxel = |(cell, samples): (IVec3, &SurfaceSamples)| SurfaceVoxel {
            cell,
            mean: samples.position_sum / samples.count / grid.voxel_size,
            pixels: samples.exposure_sum,
            is_thin: bulk[grid.index(cell)] == 0,
            points: Vec::new(),
        };
        let mut all: Vec<SurfaceVoxel> = grid.surface_voxels().map(surface_voxel).collect();
        for &SeenPoint { position: point, normal, .. } in depth_maps.maps.iter().flat_map(|map| &map.points) {
            if let Some(voxel) = grid.surface_index(grid.voxel_at(point)).filter(|&voxel| all[voxel].is_thin) {
                all[voxel].points.push((point / grid.voxel_size, normal));
            }
        }
        Self { grid, bounds: source.bounds, all }
    }

    /// In diagonals.
    pub fn voxel_size(&self) -> f32 {
        self.grid.voxel_size
    }

    pub fn is_solid(&self, point: Vec3) -> bool {
        let point = point * self.grid.voxel_size;
        point.clamp(self.bounds.min, self.bounds.max) == point
            && self.grid.occupancy[self.grid.index(self.grid.voxel_at(point))] != 0
    }

    /// The voxels whose means are within `radius` of this one's, which is among them.
    pub fn near(&self, voxel: usize, radius: f32) -> impl Iterator<Item = usize> {
        let SurfaceVoxel { cell, mean, .. } = self.all[voxel];
        let reach = radius.ceil() as i32;
        let min = (cell - reach).max(IVec3::ZERO);
        let max = (cell + reach).min(self.grid.size - 1);
        let rows = (min.z..=max.z).flat_map(move |z| (min.y..=max.y).map(move |y| (y, z)));
        let cells = rows.flat_map(move |(y, z)| (min.x..=max.x).map(move |x| IVec3::new(x, y, z)));
        let found = cells.filter_map(|cell| self.grid.surface_index(cell));
        found.filter(move |&other| self.all[other].mean.distance_squared(mean) <= radius * radius)
    }
}
