//! Stage "measure": reads the simulation a last time, to compare the bake with it and to sample its spray and foam.

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::{Bounds, Mesh};
use serde::Serialize;

use crate::camera::ReferenceView;
use crate::emitters::{self, SpraySite};
use crate::foam::{self, FoamSample};
use crate::playback::BakedMesh;
use crate::pose::PosedSurface;
use crate::settings::Settings;

/// The size of the images that errors are measured in. It is fixed, so that reports can be compared.
const PIXELS: usize = 320 * 180;

/// What was found in each frame.
pub struct Measurements {
    pub errors: Vec<FrameError>,
    /// Only with `--emitters`.
    pub spray_sites: Option<Vec<Vec<SpraySite>>>,
    /// Only with `--foam-texture`: one for each vertex.
    pub foam_samples: Option<Vec<Vec<FoamSample>>>,
}

/// How one frame differs from the simulation, spray included, seen from the camera or else from above.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FrameError {
    /// The frame's number.
    pub frame: i64,
    /// When it plays.
    pub seconds: f64,
    /// Separate pieces of water in the bake.
    pub pieces: usize,
    /// Whether the simulation or the bake shows any water.
    pub in_view: bool,
    /// Pixels with water in both, over those with water in either.
    pub silhouette_iou: f32,
    /// The mean distance between the two along the sight lines, where both show water.
    pub depth_error_m: f32,
    /// The mean over all pixels with water. One with water in only one picture counts its distance to the other.
    pub error_m: f32,
}

/// Does all that needs the simulation again, so that each frame is read only once for it.
pub fn measure_frames(
    mesh: &BakedMesh,
    surface: &PosedSurface,
    settings: &Settings,
    stages: &Stages,
) -> Result<Measurements> {
    let source = &surface.source;
    let measured = stages.each("measure", source.frames().len(), |frame| {
        let simulated = source.read_surface(frame)?;
        let baked = mesh.play_frame(frame);
        let basis = surface.projection.basis(frame);

        let error = measure_error(frame, &simulated, &baked, mesh.bounds, surface);
        let sites = settings.emitters.map(|_| emitters::find_sites(frame, &simulated, surface));
        let foam = settings.foam_texture.then(|| foam::sample_vertices(&baked.positions, &simulated, &basis, source));
        Ok((error, sites, foam))
    })?;

    let (errors, sites, foam): (Vec<_>, Vec<_>, Vec<_>) = measured.into_iter().collect();
    Ok(Measurements { errors, spray_sites: sites.into_iter().collect(), foam_samples: foam.into_iter().collect() })
}

/// `clip_bounds` holds the bake in every frame, which keeps a view from above steady.
fn measure_error(
    frame: usize,
    simulated: &Mesh,
    baked: &Mesh,
    clip_bounds: Bounds,
    surface: &PosedSurface,
) -> FrameError {
    let source = &surface.source;
    let water = clip_bounds.union(simulated.bounds());
    let reference = ReferenceView::new(source.camera(frame), water, simulated, PIXELS, source);
    let image = reference.draw(baked);
    let difference = reference.compare(&image);
    let error_sum: f64 = reference.pixel_errors(&image, source.size).into_iter().flatten().map(f64::from).sum();
    FrameError {
        frame: source.frames()[frame].number,
        seconds: source.frames()[frame].seconds,
        pieces: surface.layouts[frame].bands.len(),
        in_view: difference.covered_pixels > 0,
        silhouette_iou: difference.silhouette_iou(),
        depth_error_m: difference.depth_error_m,
        error_m: (error_sum / difference.covered_pixels.max(1) as f64) as f32,
    }
}
