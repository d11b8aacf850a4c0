//! Foam and water depth at each vertex and frame, as a texture.

use anyhow::Result;
use bakehouse_frames::Frame;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::Ray;
use bakehouse_texture::{Png, PngChannels};
use glam::{Vec2, Vec3};
use nalgebra::{SMatrix, SVector};

use crate::aim::Aim;
use crate::caster::Caster;
use crate::source::Source;

/// The radius of the surface that is looked at around a vertex, over the flood's size.
const RADIUS_SHARE: f32 = 0.01;
/// Crossings that are this near to each other, over that radius, differ only by rounding.
const SAME_SURFACE: f32 = 1e-4;
const HALF_LIFE_SECONDS: f64 = 0.3;

/// What one vertex lies on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sounding {
    /// From 0 on calm water to 1 on a breaking crest.
    churn: f32,
    /// Straight down to the ground or the water's underside, in metres.
    depth: f32,
}

/// A texel for each vertex (across) and frame (down): foam in red, depth in green.
pub struct FoamTexture {
    /// 16 bits a channel, linear.
    pub png: Vec<u8>,
    /// The depth that full green stands for, in metres.
    pub depth_range: f32,
}

pub fn sound(positions: &[Vec3], surface: &Mesh, aim: &Aim, source: &Source) -> Vec<Sounding> {
    if surface.triangles.is_empty() {
        return vec![Sounding::default(); positions.len()];
    }
    let (radius, down) = (source.size * RADIUS_SHARE, Aim::new(0.0, 0.0));
    let (aimed, plumb) = (Caster::new(surface, aim), Caster::new(surface, &down));
    let sounding = |&position: &Vec3| {
        let drops: Vec<f32> =
            plumb.crossings(down.aimed(position).truncate()).map(|height| position.y - height).collect();
        // The vertex may lie a little above the surface, whose own crossing is not the bottom.
        let underside = drops.iter().copied().filter(|&drop| drop > radius * 0.2).reduce(f32::min).unwrap_or(0.0);
        // On an edge of a sheet's triangles, the one surface is crossed in each of them.
        let open_bottom =
            !drops.is_empty() && drops.iter().all(|drop| (drop - drops[0]).abs() <= radius * SAME_SURFACE);
        let ray = Ray { far: if open_bottom { f32::MAX } else { underside }, ..Ray::new(position, Vec3::NEG_Y) };
        let depth = source.set_tracer.nearest(&ray).map_or(underside, |ground| ground.distance);
        Sounding { churn: churn(&aimed, aim, position, radius), depth }
    };
    positions.iter().map(sounding).collect()
}

/// Water foams where it is steep, and where it is rougher than the plane that fits it best.
fn churn(caster: &Caster, aim: &Aim, position: Vec3, radius: f32) -> f32 {
    let centre = aim.aimed(position).truncate();
    let offsets = (0..9).map(|index| Vec2::new((index % 3 - 1) as f32, (index / 3 - 1) as f32) * radius * 0.5);
    let hits = offsets.filter_map(|offset| caster.cast(centre + offset));
    let points: Vec<SVector<f32, 3>> =
        hits.map(|hit| ((aim.placed(hit) - position) / radius).to_array().into()).collect();
    if points.len() < 4 {
        return 0.0;
    }
    let mean = points.iter().sum::<SVector<f32, 3>>() / points.len() as f32;
    let scatter: SMatrix<f32, 3, 3> = points.iter().map(|point| (point - mean) * (point - mean).transpose()).sum();
    let Some(fit) = scatter.try_symmetric_eigen(1e-6, 64) else { return 0.0 };
    let (thinnest, spread) = fit.eigenvalues.argmin();
    let roughness = (spread.max(0.0) / points.len() as f32).sqrt();
    let steepness = 1.0 - fit.eigenvectors.column(thinnest).y.abs();
    (roughness * 10.0 + steepness * 0.6 - 0.1).clamp(0.0, 1.0)
}

/// Foam lingers on its vertex after the churn has passed.
pub fn texture(soundings: &[Vec<Sounding>], frames: &[Frame]) -> Result<FoamTexture> {
    let depth_range = soundings.iter().flatten().map(|sounding| sounding.depth).fold(1e-6, f32::max);
    let vertices = soundings[0].len();
    let mut samples = Vec::with_capacity(3 * vertices * soundings.len());
    let mut foam = vec![0.0f32; vertices];
    for (frame, row) in soundings.iter().enumerate() {
        let elapsed = frames[frame].seconds - frames[frame.saturating_sub(1)].seconds;
        let left = libm::exp2(-elapsed / HALF_LIFE_SECONDS) as f32;
        for (foam, sounding) in foam.iter_mut().zip(row) {
            *foam = sounding.churn.max(*foam * left);
            samples.extend([*foam, sounding.depth / depth_range, 0.0].map(|share| (share * 65_535.0).round() as u16));
        }
    }
    let png = Png::new(vertices, soundings.len(), PngChannels::Rgb).encode_u16(&samples)?;
    Ok(FoamTexture { png, depth_range })
}
