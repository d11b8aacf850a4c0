//! A body of water as a height map against the rays, several times finer than the grid.

use bakehouse_geometry::{Bounds, HeightMap, Mesh, View};
use glam::{Vec2, Vec3};

use crate::aim::Aim;

/// Heights in slices that run as the grid's columns do.
pub struct Relief {
    /// A row for each slice.
    pub map: HeightMap,
    /// The aimed coordinates of the first sample.
    pub first: Vec2,
    /// Metres from slice to slice, and from sample to sample.
    pub step: Vec2,
}

impl Relief {
    /// `None` for water that the rays see edge on.
    pub fn draw(mesh: &Mesh, aim: &Aim, slices: usize, length: usize) -> Option<Self> {
        let bounds = Bounds::around(mesh.positions.iter().map(|&position| aim.aimed(position)));
        let size = bounds.size().truncate();
        if size.min_element() <= size.max_element() * 1e-5 {
            return None;
        }
        // A row of this picture is a slice.
        let view = View {
            origin: aim.placed(bounds.centre().with_z(0.0)),
            right: aim.along,
            up: -aim.across,
            forward: -aim.height,
            half_extent: Vec2::new(size.y, size.x) * 0.5,
            perspective: false,
            width: length,
            height: slices,
        };
        let step = size / Vec2::new(slices as f32, length as f32);
        Some(Self { map: HeightMap::draw(mesh, &view), first: bounds.min.truncate() + step * 0.5, step })
    }

    /// A sample in aimed coordinates, if it is wet.
    #[inline]
    pub fn point(&self, slice: usize, sample: usize) -> Option<Vec3> {
        let height = self.map.get(sample, slice);
        height.is_finite().then(|| (self.first + self.step * Vec2::new(slice as f32, sample as f32)).extend(height))
    }
}
