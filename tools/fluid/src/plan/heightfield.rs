//! A body of water as a heightfield in ray space, several times finer than the grid.

use bakehouse_geometry::{Bounds, HeightMap, Mesh, View};
use glam::{Vec2, Vec3};

use crate::projection::RayBasis;

/// Water whose shorter side in ray space is at most this fraction of its longer is seen edge on.
const EDGE_ON_ASPECT: f32 = 1e-5;

/// Heights in slices that run as the grid's columns do. A dry sample's height is not finite.
pub struct Heightfield {
    /// A row for each slice.
    map: HeightMap,
    /// The x and y of the first sample, in ray space.
    pub origin: Vec2,
    /// Metres from slice to slice, and from sample to sample.
    pub step: Vec2,
}

impl Heightfield {
    /// Rasterises a mesh. `None` for water that the rays see edge on.
    pub fn draw(mesh: &Mesh, basis: &RayBasis, slice_count: usize, slice_length: usize) -> Option<Self> {
        let bounds = Bounds::around(mesh.positions.iter().map(|&position| basis.project(position)));
        let size = bounds.size().truncate();
        if size.min_element() <= size.max_element() * EDGE_ON_ASPECT {
            return None;
        }
        // A row of this picture is a slice.
        let view = View {
            origin: basis.unproject(bounds.centre().with_z(0.0)),
            right: basis.along,
            up: -basis.across,
            forward: -basis.height,
            half_extent: Vec2::new(size.y, size.x) * 0.5,
            perspective: false,
            width: slice_length,
            height: slice_count,
        };
        let step = size / Vec2::new(slice_count as f32, slice_length as f32);
        Some(Self { map: HeightMap::draw(mesh, &view), origin: bounds.min.truncate() + step * 0.5, step })
    }

    pub fn slice_count(&self) -> usize {
        self.map.rows()
    }

    /// The samples in one slice.
    #[inline]
    pub fn slice_length(&self) -> usize {
        self.map.columns
    }

    /// The heights of one slice.
    #[inline]
    pub fn slice(&self, slice: usize) -> &[f32] {
        self.map.row(slice)
    }

    /// A sample in ray space, if it is wet.
    #[inline]
    pub fn point(&self, slice: usize, sample: usize) -> Option<Vec3> {
        let height = self.map.get(sample, slice);
        height.is_finite().then(|| (self.origin + self.step * Vec2::new(slice as f32, sample as f32)).extend(height))
    }
}
