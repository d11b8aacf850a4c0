//! The pictures of `--preview`.

mod camera;
mod level;
mod tome;

use anyhow::Result;
use bakehouse_geometry::{Bounds, View};
use bakehouse_preview::{Canvas, Colour};
use bakehouse_tome_query::DepthBuffer;
use glam::{Vec2, Vec3};

pub use self::camera::given_camera;
pub use self::level::draw_level;
pub use self::tome::{draw_answer, draw_cells};

/// A plan's side, in pixels.
const PLAN_SIDE: usize = 792;
/// Half the plan's side, as a share of the extent of what it shows. The part over one half is a border.
const PLAN_HALF_EXTENT: f32 = 0.52;
/// Pixels of the preview along one pixel of the depth buffer.
const ZOOM: usize = 5;
const PICTURE_WIDTH: usize = DepthBuffer::WIDTH * ZOOM;
const PICTURE_HEIGHT: usize = DepthBuffer::HEIGHT * ZOOM;

const REPORTED: Colour = [110, 220, 120];
const CULLED: Colour = [120, 124, 135];
const FRUSTUM: Colour = [255, 200, 80];
const BACKGROUND: Colour = [0; 3];
const INFINITE_DEPTH: Colour = [40, 70, 150];

/// Looks straight down on a box from a height.
fn plan_view(bounds: Bounds, height: f32) -> View {
    let half_extent = Vec2::splat((bounds.size().x.max(bounds.size().z) * PLAN_HALF_EXTENT).max(f32::EPSILON));
    View::orthographic(bounds.centre().with_y(height), Vec3::NEG_Y, Vec3::NEG_Z, half_extent, PLAN_SIDE * PLAN_SIDE)
}

/// With its title.
fn draw_depths(buffer: &DepthBuffer) -> (String, Canvas) {
    let max_depth_m = buffer.depths().iter().copied().filter(|depth| depth.is_finite()).fold(0.0, f32::max);
    let colour = |x: usize, y: usize| match buffer.depths()[y / ZOOM * DepthBuffer::WIDTH + x / ZOOM] {
        f32::INFINITY => INFINITE_DEPTH,
        depth => [((1.0 - (depth / max_depth_m).sqrt()) * 255.0) as u8; 3],
    };
    let title = format!("Its depth buffer: white is near, black {max_depth_m:.0} m, blue has no end");
    (title, Canvas::from_fn(PICTURE_WIDTH, PICTURE_HEIGHT, colour))
}

/// A plan beside a column of pictures, each with its title, as a PNG.
fn lay_out(plan: (String, Canvas), column: Vec<(String, Canvas)>) -> Result<Vec<u8>> {
    let left = Canvas::sheet(&[vec![plan]]);
    let right = Canvas::sheet(&Vec::from_iter(column.into_iter().map(|picture| vec![picture])));
    let mut whole = Canvas::new(left.size().0 + right.size().0, left.size().1.max(right.size().1));
    whole.paste(0, 0, &left);
    whole.paste(left.size().0, 0, &right);
    whole.png()
}
