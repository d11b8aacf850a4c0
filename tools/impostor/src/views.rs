//! View directions, and orthographic views of a building in its normalised space.

use bakehouse_geometry::{Bounds, View};
use glam::{Mat3, Vec2, Vec3};

/// The azimuth between consecutive views of a spiral, in radians.
pub const GOLDEN_ANGLE: f32 = 2.399_963;
/// Empty pixels around the box, so that a proxy that is too large still shows its silhouette.
const MARGIN_PIXELS: f32 = 4.0;
/// A direction with a larger Y is too close to vertical for a cross product with +Y.
const MAX_UPRIGHT_Y: f32 = 0.9999;
/// Arbitrary factors that hash a direction's X and Z into a sub-pixel offset.
const JITTER_FREQUENCY: Vec2 = Vec2::new(37.0, 53.0);
/// Gives views along the X axis, whose Z is zero, an offset too.
const JITTER_PHASE: f32 = 0.3;

/// The unit vector at `azimuth` radians from +X whose Y, the sine of its elevation, is `height`.
pub fn direction_from_azimuth(azimuth: f32, height: f32) -> Vec3 {
    let radius = (1.0 - height * height).max(0.0).sqrt();
    Vec3::new(libm::cosf(azimuth) * radius, height, libm::sinf(azimuth) * radius)
}

/// The axes right, up and `outward` of an upright viewer who stands in the direction `outward`.
pub fn upright_frame(outward: Vec3) -> Mat3 {
    let right = if outward.y.abs() > MAX_UPRIGHT_Y { Vec3::X.reject_from(outward) } else { Vec3::Y.cross(outward) };
    let right = right.normalize();
    Mat3::from_cols(right, outward.cross(right), outward)
}

/// A view that holds all of `bounds`, from one unit away in the direction `outward`.
pub fn orthographic_view(bounds: Bounds, outward: Vec3, pixel_size: f32) -> View {
    view_in_frame(bounds, upright_frame(outward), pixel_size)
}

/// The same, for a viewer with the axes right, up and outward of `frame`.
pub fn view_in_frame(bounds: Bounds, frame: Mat3, pixel_size: f32) -> View {
    let Mat3 { x_axis: right, y_axis: up, z_axis: outward } = frame;
    let extent = Vec2::new(right.abs().dot(bounds.size()), up.abs().dot(bounds.size()));
    let size = (extent / pixel_size + 2.0 * MARGIN_PIXELS).ceil();

    // Without jitter, a flat side would fall at the same place between pixels in every view.
    let jitter_right = (outward.x * JITTER_FREQUENCY.x).fract();
    let jitter_up = (outward.z * JITTER_FREQUENCY.y + JITTER_PHASE).fract();
    let jitter = (right * jitter_right + up * jitter_up) * pixel_size * 0.5;
    View {
        origin: bounds.centre() + outward + jitter,
        right,
        up,
        forward: -outward,
        half_extent: size * pixel_size * 0.5,
        perspective: false,
        width: size.x as usize,
        height: size.y as usize,
    }
}
