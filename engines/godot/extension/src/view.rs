//! Godot's cameras as those of a query.

use bakehouse_tome_query::Camera;
use godot::builtin::{Projection, Transform3D, Vector3};

/// Temporal anti-aliasing shifts the picture by up to a pixel, after the projection has been read.
const MARGIN: f64 = 1.01;
/// How far the lengths and angles of a level's axes may differ, as a share of their length.
const MAX_DISTORTION: f32 = 1e-3;

pub fn widen(vector: Vector3) -> [f64; 3] {
    vector.to_array().map(f64::from)
}

/// A camera that sees all that the projection does. There is none if the level is stretched, which changes angles.
pub fn camera(placement: Transform3D, projection: Projection) -> Option<Camera> {
    let [right, up, back] = placement.basis.to_cols();
    let scale = back.length();
    let distortions = [right.length() - scale, up.length() - scale].map(|difference| difference / scale);
    let shears = [right.dot(up), up.dot(back), back.dot(right)].map(|product| product / (scale * scale));
    if !distortions.iter().chain(&shears).all(|share| share.abs() < MAX_DISTORTION) {
        return None;
    }

    let [x, y, z, w] = projection.cols.map(|column| column.to_array().map(f64::from));
    let is_orthographic = z[3] == 0.0;
    // An off-centre view gets the centred one around it.
    let shift = if is_orthographic { w } else { z };
    let half_width = MARGIN * (1.0 + shift[0].abs()) / x[0].abs();
    let half_height = MARGIN * (1.0 + shift[1].abs()) / y[1].abs();
    let aspect = half_width / half_height;
    let scale = f64::from(scale);
    let [eye, forward, up] = [placement.origin, -back, up].map(widen);
    Some(if is_orthographic {
        Camera::orthographic(eye, forward, up, 2.0 * half_height * scale, aspect, (w[2] + 1.0) / z[2] * scale)
    } else {
        let fov_y = 2.0 * half_height.atan().to_degrees();
        Camera::perspective(eye, forward, up, fov_y, aspect, w[2] / (z[2] - 1.0) * scale)
    })
}
