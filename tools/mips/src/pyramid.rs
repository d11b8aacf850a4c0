//! Downsamples an image level by level. Each step starts from the last one's floats, so rounding does not build up.

use bakehouse_texture::Image;
use bakehouse_texture::filter::{Kernel, Layout, resample};

use crate::filter_space::{FilterSpace, mean_depth};

pub struct Pyramid<'a> {
    source: &'a Image,
    space: FilterSpace,
    kernel: Kernel,
    layout: Layout,
    /// The last level that was made.
    plane: Option<Image>,
}

impl<'a> Pyramid<'a> {
    pub fn new(source: &'a Image, space: FilterSpace, kernel: Kernel, layout: Layout) -> Self {
        Self { source, space, kernel, layout, plane: None }
    }

    /// Makes the next level, whose size must be no larger than the last.
    pub fn downsample_to(&mut self, size: (usize, usize)) -> &Image {
        let Self { source, space, kernel, layout, .. } = *self;
        let depth = mean_depth(source);
        let plane = match self.plane.take() {
            Some(plane) => resample((plane.width, plane.height), |x, y| plane.get(x, y), size, kernel, layout, depth),
            None => resample(
                (source.width, source.height),
                |x, y| space.load(source.get(x, y)),
                size,
                kernel,
                layout,
                depth,
            ),
        };
        self.plane.insert(plane)
    }

    /// One level as stored texels, made in the place of its averages.
    pub fn into_level(mut self, size: (usize, usize)) -> Image {
        self.downsample_to(size);
        let mut level = self.plane.expect("it was just made");
        level.update(|_, _, mean| self.space.store(mean));
        level
    }
}
