//! Builds a proxy: a mesh of few triangles that looks like a building from outside.
//!
//! Depth maps of the source are carved into voxels, whose surface is extracted, simplified and fitted to the depth maps
//! again. Lengths are in the source's normalised space, where its diagonal is one.

mod carve;
mod contour;
mod depth_maps;
mod fit;
mod morphology;
mod quadric;
mod rasterize;
mod silhouette;
mod simplify;
mod visibility;

use bakehouse_geometry::Mesh;

use self::depth_maps::DepthMaps;
use self::simplify::Simplifier;
use crate::settings::{DEFAULT_TRIANGLES, DEFAULT_TRIANGLES_WITH_DISTANCE, MAX_TRIANGLES, MIN_TRIANGLES, Settings};
use crate::source::Source;
use crate::topology::{compact_mesh, weld_vertices};

/// Voxels along the diagonal at the default triangle count. More keep finer detail, and their cost grows cubically.
const BASE_RESOLUTION: f32 = 110.0;
/// The resolution grows with the fourth root of the triangle count, up to this factor.
const MAX_RESOLUTION_FACTOR: f32 = 2.0;
/// The search for the lowest triangle count stops within one part in this many, since each step simplifies again.
const SEARCH_PRECISION_DIVISOR: usize = 8;

pub struct Proxy {
    pub mesh: Mesh,
    /// For each triangle, its mean visible area on screen divided by its real area.
    pub visibility: Vec<f32>,
    /// The 95th percentile of the distance between its silhouettes and the source's, in diagonals.
    pub silhouette_error: f32,
}

pub fn build_proxy(source: &Source, settings: &Settings) -> Proxy {
    let max_error = settings.max_error_m().map(|error_m| (error_m / source.diagonal_m()) as f32);
    let default_triangles = if max_error.is_some() { DEFAULT_TRIANGLES_WITH_DISTANCE } else { DEFAULT_TRIANGLES };
    let max_triangles = settings.triangles.unwrap_or(default_triangles);
    let depth_maps = DepthMaps::render(source, voxel_size(max_triangles));

    let existing = match &source.proxy {
        Some(given) => Some(visible_part(given, &depth_maps)),
        None if max_error.is_none() => source_as_proxy(source, max_triangles, &depth_maps),
        None => None,
    };
    let is_within_count = |mesh: &Mesh| mesh.triangles.len() <= settings.triangles.unwrap_or(MAX_TRIANGLES);
    let detailed = match existing {
        Some(mesh) if is_within_count(&mesh) && max_error.is_none() => return measure_proxy(mesh, &depth_maps),
        Some(mesh) => mesh,
        None => contour::extract_surface(&carve::carve_voxels(source, &depth_maps), max_triangles),
    };

    let quadrics = visibility::compute_quadrics(&detailed, &depth_maps);
    let simplifier = Simplifier::new(&detailed, quadrics, depth_maps.pixel_size);
    let simplify_to = |triangles: usize| {
        let simplified = compact_mesh(&simplifier.clone().simplify(triangles));
        let fitted = fit::fit_vertices(simplified, &depth_maps);
        measure_proxy(compact_mesh(&fitted), &depth_maps)
    };
    let finest = simplify_to(max_triangles);
    match max_error {
        Some(max_error) if finest.silhouette_error <= max_error => find_coarsest(finest, max_error, simplify_to),
        _ => finest,
    }
}

fn voxel_size(max_triangles: usize) -> f32 {
    let factor = (max_triangles as f32 / DEFAULT_TRIANGLES as f32).sqrt().sqrt().clamp(1.0, MAX_RESOLUTION_FACTOR);
    1.0 / (BASE_RESOLUTION * factor)
}

fn visible_part(mesh: &Mesh, depth_maps: &DepthMaps) -> Mesh {
    visibility::remove_hidden_triangles(&weld_vertices(mesh), depth_maps)
}

/// The source's own triangles, if it is opaque and already within the count.
fn source_as_proxy(source: &Source, max_triangles: usize, depth_maps: &DepthMaps) -> Option<Mesh> {
    if source.scene.mesh.triangles.len() > max_triangles {
        return None;
    }
    let mesh = visible_part(&source.opaque_mesh()?, depth_maps);
    (1..=max_triangles).contains(&mesh.triangles.len()).then_some(mesh)
}

/// Bisects the triangle count, by geometric means, for the coarsest proxy that is within `max_error`, as `finest` is.
fn find_coarsest(finest: Proxy, max_error: f32, simplify_to: impl Fn(usize) -> Proxy) -> Proxy {
    let mut best = finest;
    let mut too_few = MIN_TRIANGLES - 1;
    let mut enough = best.mesh.triangles.len();
    while enough > too_few + 1 + too_few / SEARCH_PRECISION_DIVISOR {
        let triangles = (too_few * enough).isqrt().max(too_few + 1);
        let proxy = simplify_to(triangles);
        if proxy.silhouette_error <= max_error {
            best = proxy;
            enough = triangles;
        } else {
            too_few = triangles;
        }
    }
    best
}

fn measure_proxy(mesh: Mesh, depth_maps: &DepthMaps) -> Proxy {
    let (visibility, silhouette_error) = visibility::measure_visibility_and_error(&mesh, depth_maps);
    Proxy { mesh, visibility, silhouette_error }
}
