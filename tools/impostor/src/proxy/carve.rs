//! Space carving: empties the voxels that the depth maps see through. What is left is the building with its rooms
//! filled, whether or not its meshes are closed.

use bakehouse_geometry::{Quadric, View};
use glam::{Affine3A, IVec3, Vec3, Vec3A};

use super::borders::Borders;
use super::depth_maps::{DepthMap, DepthMaps, SeenPoint};
use crate::source::Source;

/// Empty voxels on every side, so that the flood fill gets all round and closing stays inside the grid.
const MARGIN_VOXELS: i32 = 3;
/// A voxel is empty when this many views see it, so that one view through a window does not tunnel into a room.
const MIN_CARVING_VIEWS: usize = 3;
/// A voxel holds a flat sheet if its samples' planes stay this near to it, a voxel away.
const MAX_SHEET_UNEVENNESS_VOXELS: f32 = 0.2;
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
    /// The voxel of each of the samples after the empty entry.
    surface_cells: Vec<IVec3>,
}

/// Sums over the points of the source's surface that the depth maps found in a voxel.
#[derive(Clone, Copy, Default)]
pub struct SurfaceSamples {
    /// The sum of their tangent planes, and of the planes of the borders near them.
    pub quadric: Quadric,
    pub position_sum: Vec3,
    pub count: f32,
    pub exposure_sum: f32,
}

/// `earlier` is the grid of the same views with more in them, if there is one. What is empty there needs no test.
pub fn carve_voxels(
    source: &Source,
    borders: &Borders,
    depth_maps: &DepthMaps,
    earlier: Option<&VoxelGrid>,
) -> VoxelGrid {
    let mut grid = VoxelGrid::solid_around(source, depth_maps.pixel_size);
    if let Some(earlier) = earlier {
        grid.occupancy.copy_from_slice(&earlier.occupancy);
    }
    for map in &depth_maps.maps {
        grid.add_surface_samples(map);
    }
    grid.add_borders(borders, depth_maps);
    grid.carve_from_outside(depth_maps);
    grid
}

impl VoxelGrid {
    fn solid_around(source: &Source, voxel_size: f32) -> Self {
        let size = (source.bounds.size() / voxel_size).as_ivec3() + 1 + 2 * MARGIN_VOXELS;
        let count = size.element_product() as usize;
        let mut grid = Self {
            size,
            voxel_size,
            origin: source.bounds.min - MARGIN_VOXELS as f32 * voxel_size,
            occupancy: vec![0; count],
            sample_indices: vec![NO_SAMPLES; count],
            samples: vec![SurfaceSamples::default()],
            surface_cells: Vec::new(),
        };
        let end = size - MARGIN_VOXELS;
        for (y, z) in (MARGIN_VOXELS..end.z).flat_map(|z| (MARGIN_VOXELS..end.y).map(move |y| (y, z))) {
            let row = grid.index(IVec3::new(MARGIN_VOXELS, y, z))..grid.index(IVec3::new(end.x, y, z));
            grid.occupancy[row].fill(1);
        }
        grid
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

    /// The voxels that have samples, with those.
    pub fn surface_voxels(&self) -> impl Iterator<Item = (IVec3, &SurfaceSamples)> {
        self.surface_cells.iter().copied().zip(&self.samples[1..])
    }

    /// A voxel's place among [`Self::surface_voxels`].
    #[inline]
    pub fn surface_index(&self, voxel: IVec3) -> Option<usize> {
        (self.sample_indices[self.index(voxel)] as usize).checked_sub(1)
    }

    /// The voxel that holds a point of the source.
    #[inline]
    pub fn voxel_at(&self, point: Vec3) -> IVec3 {
        let voxel = ((point - self.origin) / self.voxel_size).as_ivec3();
        voxel.clamp(IVec3::splat(MARGIN_VOXELS), self.size - MARGIN_VOXELS - 1)
    }

    fn add_surface_samples(&mut self, map: &DepthMap) {
        for &SeenPoint { pixel, position: point, normal, .. } in &map.points {
            let voxel = self.voxel_at(point);
            let index = self.index(voxel);
            if self.sample_indices[index] == NO_SAMPLES {
                self.sample_indices[index] = self.samples.len() as u32;
                self.samples.push(SurfaceSamples::default());
                self.surface_cells.push(voxel);
                self.occupancy[index] = 1;
            }

            let samples = &mut self.samples[self.sample_indices[index] as usize];
            samples.quadric += Quadric::from_plane(normal, point, 1.0);
            samples.position_sum += point;
            samples.count += 1.0;
            samples.exposure_sum += map.exposure[pixel as usize];
        }
    }

    /// Adds the planes of open edges to the voxels that hold nothing but a flat sheet.
    fn add_borders(&mut self, borders: &Borders, depth_maps: &DepthMaps) {
        let planes_at = |point: &SeenPoint| {
            let planes = borders.planes_near(point, self.voxel_size)?;
            let index = self.sample_indices[self.index(self.voxel_at(point.position))] as usize;
            let SurfaceSamples { quadric, count, .. } = self.samples[index];
            let max_error = f64::from(count * (MAX_SHEET_UNEVENNESS_VOXELS * self.voxel_size).powi(2));
            let is_level = |along: Vec3| quadric.error(point.position + along * self.voxel_size) <= max_error;
            let (across, along) = point.normal.try_normalize()?.any_orthonormal_pair();
            (is_level(across) && is_level(along)).then_some((index, planes))
        };
        let found: Vec<_> = depth_maps.maps.iter().flat_map(DepthMap::outline_points).filter_map(planes_at).collect();
        for (index, planes) in found {
            self.samples[index].quadric += planes;
        }
    }

    /// Flood-fills from the empty space, so voxels inside the building are never tested.
    fn carve_from_outside(&mut self, depth_maps: &DepthMaps) {
        let strides = self.strides();
        let neighbours =
            |index: usize| strides.into_iter().rev().flat_map(move |stride| [index + stride, index - stride]);
        let mut is_untested: Vec<bool> = self
            .occupancy
            .iter()
            .zip(&self.sample_indices)
            .map(|(&solid, &samples)| solid != 0 && samples == NO_SAMPLES)
            .collect();
        let mut maps: Vec<(Affine3A, &DepthMap)> =
            depth_maps.maps.iter().map(|map| (self.to_pixels(&map.view), map)).collect();
        let mut stack = Vec::new();
        for start in 0..self.occupancy.len() {
            if is_untested[start] && neighbours(start).any(|neighbour| self.occupancy[neighbour] == 0) {
                is_untested[start] = false;
                stack.push(start);
            }
            while let Some(index) = stack.pop() {
                if is_free_space(self.voxel(index).as_vec3a(), &mut maps) {
                    self.occupancy[index] = 0;
                    stack.extend(neighbours(index).filter(|&neighbour| std::mem::take(&mut is_untested[neighbour])));
                }
            }
        }
    }

    /// Takes a voxel to its centre's depth in a view, and its distance in pixels from the picture's top left corner.
    fn to_pixels(&self, view: &View) -> Affine3A {
        let place = |voxel: Vec3| {
            let relative = view.relative(self.origin + (voxel + 0.5) * self.voxel_size);
            Vec3A::from((view.pixel(relative) + 0.5).extend(relative.z))
        };
        let first = place(Vec3::ZERO);
        let [x, y, z] = Vec3::AXES.map(|axis| place(axis) - first);
        Affine3A::from_cols(x, y, z, first)
    }
}

/// Whether enough depth maps see a voxel. Those that do move to the front, since they likely see the next one too.
#[inline]
fn is_free_space(voxel: Vec3A, maps: &mut [(Affine3A, &DepthMap)]) -> bool {
    let mut seen_by = 0;
    for index in 0..maps.len() {
        let (to_pixels, DepthMap { view, depths, .. }) = &maps[index];
        let placed = to_pixels.transform_point3a(voxel);
        let x = (placed.x as u32 as usize).min(view.width - 1);
        let y = (placed.y as u32 as usize).min(view.height - 1);
        if placed.z < depths[y * view.width + x] {
            maps.swap(seen_by, index);
            seen_by += 1;
            if seen_by == MIN_CARVING_VIEWS {
                return true;
            }
        }
    }
    false
}
