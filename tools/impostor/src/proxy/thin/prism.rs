//! Fits a tapering prism to the points of a rod's surface.

use std::f32::consts::FRAC_PI_4;
use std::ops::Range;

use bakehouse_geometry::Mesh;
use glam::{Mat3, Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::oriented_box::OrientedBox;
use crate::planar::bounding_box;
use crate::views::upright_frame;

/// A rod that is narrower than this on average gets three sides in place of four, and no caps.
const MIN_FOUR_SIDED_WIDTH: f32 = 0.6;
/// The corners of a triangle with the perimeter of the square from -1 to 1, which makes it as wide on average.
const TRIANGLE_CORNERS: [Vec2; 3] = [Vec2::new(1.54, 0.0), Vec2::new(-0.77, 1.33), Vec2::new(-0.77, -1.33)];
const SQUARE_CORNERS: [Vec2; 4] = [Vec2::new(1.0, -1.0), Vec2::ONE, Vec2::new(-1.0, 1.0), Vec2::NEG_ONE];
/// An end is at least this wide, and at most this multiple of the widest slice.
const MIN_WIDTH: f32 = 0.1;
const MAX_WIDENING: f32 = 1.2;
/// A second taper has this many slices or more, and must lower the error to this share, and by this many square voxels.
const MIN_TAPER_SLICES: usize = 3;
const MAX_TAPER_ERROR_SHARE: f32 = 0.65;
const MIN_TAPER_GAIN: f32 = 0.8;

#[derive(Clone, Copy)]
pub struct Axis {
    pub origin: Vec3,
    /// Of unit length.
    pub direction: Vec3,
}

/// The rectangle round a rod, along its axis.
pub struct CrossSections {
    origin: Vec3,
    /// The rectangle's axes, and the rod's.
    frame: Mat3,
    /// From the start of the axis: one, or two for a rod whose taper changes, such as a spire with a needle.
    tapers: Vec<Taper>,
    max_half_size: Vec2,
}

/// A distance along the axis, and there the rectangle's centre in X and Y and its half size in Z and W.
type Section = (f32, Vec4);

/// A line through some sections.
struct Taper {
    /// The distances of the first and the last.
    span: Range<f32>,
    intercept: Vec4,
    slope: Vec4,
    /// How far their sizes are from it, in all.
    error: f32,
}

impl Axis {
    /// How far along the axis a point is, and how far from it.
    #[inline]
    pub fn locate(&self, point: Vec3) -> (f32, f32) {
        let offset = point - self.origin;
        let along = offset.dot(self.direction);
        (along, (offset - self.direction * along).length())
    }
}

impl CrossSections {
    /// Fits the points and normals of at least two slices.
    pub fn fit(axis: Axis, slices: &[Vec<(Vec3, Vec3)>]) -> Self {
        // The four faces of a beam agree once their angles are multiplied by four. Those of a round rod cancel out.
        let upright = upright_frame(axis.direction);
        let mut fourfold = Vec2::ZERO;
        let mut weight = f32::MIN_POSITIVE;
        for &(_, normal) in slices.iter().flatten() {
            let across = upright.mul_transpose_vec3(normal).truncate();
            let twofold = across.rotate(across);
            fourfold += twofold.rotate(twofold);
            weight += twofold.length_squared();
        }
        let frame = upright * Mat3::from_rotation_z(libm::atan2f(fourfold.y, fourfold.x) / 4.0);
        // A square with the perimeter of a circle is as wide on average.
        let shrinkage = FRAC_PI_4 + (1.0 - FRAC_PI_4) * fourfold.length() / weight;

        let measure = |points: &Vec<(Vec3, Vec3)>| {
            let local = || points.iter().map(|&(point, _)| frame.mul_transpose_vec3(point - axis.origin));
            let (min, max) = bounding_box(local().map(Vec3::truncate));
            let along = local().map(|point| point.z).sum::<f32>() / points.len() as f32;
            (along, Vec4::from((min.midpoint(max), (max - min) * 0.5 * shrinkage)))
        };
        let mut sections: Vec<Section> = slices.iter().map(measure).collect();
        sections.sort_by(|a, b| a.0.total_cmp(&b.0));
        let widest = sections.iter().fold(Vec4::ZERO, |max, &(_, section)| max.max(section));
        let max_half_size = Vec2::new(widest.z, widest.w) * MAX_WIDENING;
        Self { origin: axis.origin, frame, tapers: fit_tapers(&sections), max_half_size }
    }

    /// The centre and the half size.
    fn at(&self, along: f32) -> (Vec2, Vec2) {
        let [first, last] = [0, self.tapers.len() - 1].map(|taper| &self.tapers[taper]);
        let section = match along {
            _ if along <= first.span.end => first.at(along),
            _ if along >= last.span.start => last.at(along),
            _ => first.at(along).midpoint(last.at(along)),
        };
        (section.xy(), section.zw().min(self.max_half_size).max(Vec2::splat(MIN_WIDTH * 0.5)))
    }

    /// The prism over a span of the axis, with a cap on each end that is free and wide enough to show.
    pub fn prism(&self, span: Range<f32>, is_free: [bool; 2]) -> Mesh {
        let width_at = |along: f32| self.at(along).1.element_sum();
        let is_four_sided = width_at(span.start.midpoint(span.end)) >= MIN_FOUR_SIDED_WIDTH;
        let corners: &[Vec2] = if is_four_sided { &SQUARE_CORNERS } else { &TRIANGLE_CORNERS };
        let mut mesh = Mesh::default();
        let bends = self.tapers.windows(2).map(|pair| pair[0].span.end.midpoint(pair[1].span.start));
        for along in [span.start].into_iter().chain(bends).chain([span.end]) {
            let (centre, half_size) = self.at(along);
            let place = |&corner: &Vec2| self.origin + self.frame * (centre + corner * half_size).extend(along);
            mesh.positions.extend(corners.iter().map(place));
        }

        let sides = corners.len() as u32;
        let last_ring = sides * self.tapers.len() as u32;
        for (a, b) in (0..last_ring).map(|corner| (corner, corner / sides * sides + (corner + 1) % sides)) {
            mesh.triangles.extend([[a, b, b + sides], [a, b + sides, a + sides]]);
        }
        let end_cap = [[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|corner| corner + last_ring));
        let caps = [(span.start, [[0, 2, 1], [0, 3, 2]]), (span.end, end_cap)];
        for ((along, cap), is_free) in caps.into_iter().zip(is_free) {
            if is_four_sided && is_free && width_at(along) >= MIN_FOUR_SIDED_WIDTH {
                mesh.triangles.extend(cap);
            }
        }
        mesh
    }

    /// The box that reaches `radius` from a span of the axis.
    pub fn volume(&self, span: Range<f32>, radius: f32) -> OrientedBox {
        let centre = self.origin + self.frame.z_axis * span.start.midpoint(span.end);
        OrientedBox { centre, frame: self.frame, half_size: Vec3::new(radius, radius, (span.end - span.start) * 0.5) }
    }
}

fn fit_tapers(sections: &[Section]) -> Vec<Taper> {
    let whole = Taper::fit(sections);
    let split_at = |slice: usize| vec![Taper::fit(&sections[..slice]), Taper::fit(&sections[slice..])];
    let error = |tapers: &[Taper]| tapers.iter().map(|taper| taper.error).sum::<f32>();
    let splits = (MIN_TAPER_SLICES..=sections.len().saturating_sub(MIN_TAPER_SLICES)).map(split_at);
    let best = splits.min_by(|a, b| error(a).total_cmp(&error(b)));
    best.filter(|best| error(best) < (whole.error * MAX_TAPER_ERROR_SHARE).min(whole.error - MIN_TAPER_GAIN))
        .unwrap_or(vec![whole])
}

impl Taper {
    /// By least squares, of sorted sections.
    fn fit(sections: &[Section]) -> Self {
        let mean_along = sections.iter().map(|&(along, _)| along).sum::<f32>() / sections.len() as f32;
        let mean = sections.iter().map(|&(_, section)| section).sum::<Vec4>() / sections.len() as f32;
        let covariance: Vec4 = sections.iter().map(|&(along, section)| (section - mean) * (along - mean_along)).sum();
        let variance: f32 = sections.iter().map(|&(along, _)| (along - mean_along).powi(2)).sum();
        // One is added so that a stub, whose few slices say little about its taper, gets less of it.
        let slope = covariance / (variance + 1.0);
        let intercept = mean - slope * mean_along;
        let error =
            sections.iter().map(|&(along, section)| section.zw().distance((intercept + slope * along).zw())).sum();
        Self { span: sections[0].0..sections[sections.len() - 1].0, intercept, slope, error }
    }

    fn at(&self, along: f32) -> Vec4 {
        self.intercept + self.slope * along
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_beam_gets_its_own_corners_and_faces_that_look_out() {
        let turn = Mat3::from_rotation_y(0.4);
        let faces = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];
        let slice = |height: u8| {
            faces
                .map(|normal| (turn * (normal * Vec3::new(1.0, 0.0, 0.5)) + Vec3::Y * f32::from(height), turn * normal))
        };
        let slices: Vec<Vec<(Vec3, Vec3)>> = (0..6).map(|height| slice(height).to_vec()).collect();
        let prism =
            CrossSections::fit(Axis { origin: Vec3::ZERO, direction: Vec3::Y }, &slices).prism(-3.0..3.0, [true; 2]);
        assert_eq!(prism.triangles.len(), 12);
        for position in &prism.positions {
            assert!(turn.mul_transpose_vec3(*position).abs().abs_diff_eq(Vec3::new(1.0, 3.0, 0.5), 1e-4), "{position}");
        }
        assert!((0..12).all(|triangle| prism.area_normal(triangle).dot(prism.corners(triangle)[0]) > 0.0));
    }
}
