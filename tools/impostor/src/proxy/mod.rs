//! Finds a few triangles that look like a building from outside.

mod carve;
mod fit;
mod outline;
mod quadric;
mod shell;
mod sight;
mod simplify;
mod survey;
mod weigh;

use bakehouse_geometry::{Mesh, weld};
use glam::Vec3;

use self::simplify::Simplifier;
use self::survey::Survey;
pub use self::survey::{facing, frame_of, view_of};
use crate::Settings;
use crate::source::Source;

/// Voxels along the diagonal, for the usual number of triangles.
const VOXELS: f32 = 110.0;
const FEWEST_TRIANGLES: usize = 12;
/// The most that an error in pixels may ask for, unless the settings say.
const GENEROUS_TRIANGLES: usize = 2400;

pub struct Proxy {
    pub mesh: Mesh,
    /// For each triangle, its mean size on screen over its real size.
    pub exposure: Vec<f32>,
    /// The distance that 95% of its outlines keep within of the source's.
    pub error: f32,
}

impl Proxy {
    pub fn new(source: &Source, settings: &Settings) -> Self {
        let allowed_error = settings
            .distance_m
            .map(|distance| (settings.pixel_error * distance / settings.focal_pixels() / source.diagonal_m()) as f32);
        let usual = if allowed_error.is_some() { GENEROUS_TRIANGLES } else { Settings::USUAL_TRIANGLES };
        let most = settings.triangles.unwrap_or(usual);
        let fineness = (most as f32 / Settings::USUAL_TRIANGLES as f32).sqrt().sqrt().clamp(1.0, 2.0);
        let survey = Survey::new(source, 1.0 / (VOXELS * fineness));

        let outside = |mesh: &Mesh| weigh::outside(&welded(mesh), &survey);
        // A source that is simple enough is its own best proxy.
        let own = || {
            let faces = (source.scene.mesh.triangles.len() <= most && allowed_error.is_none())
                .then(|| source.solid_faces())??;
            Some(outside(&faces)).filter(|mesh| (1..=most).contains(&mesh.triangles.len()))
        };
        let given = source.proxy.as_ref().map(outside).or_else(own);
        let stays = |mesh: &Mesh| mesh.triangles.len() <= settings.triangles.unwrap_or(Settings::MOST_TRIANGLES);
        let detailed = match given {
            Some(mesh) if stays(&mesh) && allowed_error.is_none() => return Self::measured(mesh, &survey),
            Some(mesh) => mesh,
            None => shell::around(&carve::solid(source, &survey), most),
        };
        let simplifier = Simplifier::new(&detailed, weigh::quadrics(&detailed, &survey), survey.pixel);
        let reduced = |triangles: usize| {
            let mut mesh = simplifier.clone().reduce(triangles);
            fit::fit(&mut mesh, &survey);
            Self::measured(compact(&mesh), &survey)
        };
        let mut best = reduced(most);
        let (mut too_few, mut enough) = (FEWEST_TRIANGLES - 1, best.mesh.triangles.len());
        while let Some(allowed) =
            allowed_error.filter(|&allowed| best.error <= allowed && enough > too_few + 1 + too_few / 8)
        {
            let triangles = (too_few * enough).isqrt().max(too_few + 1);
            match reduced(triangles) {
                proxy if proxy.error <= allowed => (best, enough) = (proxy, triangles),
                _ => too_few = triangles,
            }
        }
        best
    }

    fn measured(mesh: Mesh, survey: &Survey) -> Self {
        let (exposure, error) = weigh::exposure_and_error(&mesh, survey);
        Self { mesh, exposure, error }
    }
}

/// A triangle's edges, each from a vertex to the next.
pub fn edges(mesh: &Mesh, triangle: usize) -> [(u32, u32); 3] {
    let [a, b, c] = mesh.triangles[triangle];
    [(a, b), (b, c), (c, a)]
}

/// Positions are rounded to this many steps along the building's diagonal before they are compared.
const WELD_STEPS: f32 = 1e6;

/// With one vertex for each position, so that triangles know their neighbours.
fn welded(mesh: &Mesh) -> Mesh {
    let firsts = weld(&mesh.positions, |&position| (position * WELD_STEPS).round().as_ivec3());
    let triangles = mesh.triangles.iter().map(|corners| corners.map(|vertex| firsts[vertex as usize]));
    compact(&Mesh { positions: mesh.positions.clone(), triangles: triangles.collect() })
}

/// Without triangles that have no area, or vertices that none uses.
fn compact(mesh: &Mesh) -> Mesh {
    let (mut kept, mut numbers) = (Mesh::default(), vec![u32::MAX; mesh.positions.len()]);
    for triangle in (0..mesh.triangles.len()).filter(|&triangle| mesh.area_normal(triangle).length() > 1e-10) {
        kept.triangles.push(mesh.triangles[triangle].map(|vertex| {
            if numbers[vertex as usize] == u32::MAX {
                numbers[vertex as usize] = kept.positions.len() as u32;
                kept.positions.push(mesh.positions[vertex as usize]);
            }
            numbers[vertex as usize]
        }));
    }
    kept
}

/// Whether a triangle faces the ground that the building stands on, where hardly anyone will see it.
fn is_underside([a, b, c]: [Vec3; 3], pixel: f32) -> bool {
    let normal = (b - a).cross(c - a);
    a.y.max(b.y).max(c.y) < pixel && normal.y < -0.9 * normal.length()
}
