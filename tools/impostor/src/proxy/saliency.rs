//! Estimates where an error in depth would show. On a plain slope it does not; among windows, beams or towers, every
//! edge shifts as the viewer moves.

use bakehouse_geometry::View;
use bakehouse_geometry::rays::Hit;
use bakehouse_world::Surface;
use glam::Vec3;

use crate::source::Source;

/// The saliency of a plain surface, and the most of any.
const PLAIN_SALIENCY: f32 = 0.3;
const MAX_SALIENCY: f32 = 8.0;
/// What a squared difference between neighbouring pixels adds: of colour, on a scale near sRGB's, and of the normal.
const COLOUR_SALIENCY: f32 = 30.0;
const NORMAL_SALIENCY: f32 = 0.3;

/// For each pixel of a view, from the hits at some of them. Their contrast counts `weight` times.
pub fn measure_saliency(source: &Source, view: &View, hits: &[(usize, Hit)], weight: f32) -> Vec<f32> {
    let mut saliency = vec![PLAIN_SALIENCY; view.width * view.height];
    let mut looks: Vec<Option<(Vec3, Vec3)>> = vec![None; hits.last().map_or(0, |&(pixel, _)| pixel + 1)];
    for &(pixel, hit) in hits {
        let Surface { colour, normal, .. } = source.surface(&hit, view.pixel_size(0.0));
        let colour = colour.max(Vec3::ZERO).map(f32::sqrt);
        looks[pixel] = Some((colour, normal));
        // Views have a margin, so the pixel has these neighbours.
        for other in [pixel - 1, pixel - view.width] {
            let Some((other_colour, other_normal)) = looks[other] else { continue };
            let contrast = colour.distance_squared(other_colour) * COLOUR_SALIENCY
                + normal.distance_squared(other_normal) * NORMAL_SALIENCY;
            for pixel in [pixel, other] {
                saliency[pixel] = (saliency[pixel] + contrast * 0.5 * weight).min(MAX_SALIENCY * weight);
            }
        }
    }
    saliency
}
