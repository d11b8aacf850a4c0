//! One level of detail before it has texels: its geometry, and the density that its switch distance needs.

use anyhow::{Result, ensure};

use crate::charted_mesh::ChartedMesh;
use crate::outline::Silhouettes;
use crate::probe::{ChartRequest, probe_charts};
use crate::proxy::ProxyBuilder;
use crate::screen::density_for;
use crate::settings::{DEFAULT_PIXELS, DEFAULT_TRIANGLES, LodGoal, MIN_TRIANGLES, Settings};
use crate::source::Source;
use crate::textured_mesh::TexturedMesh;

/// The bounds of the density that follows from an outline's error. An exact outline would ask for any number of texels.
const MIN_NEEDED_DENSITY: f32 = 32.0;
const MAX_NEEDED_DENSITY: f32 = 256.0;
/// A probe's density as a fraction of its chart's. A probe texel averages several rays, so small details still show.
const PROBE_DENSITY: f32 = 0.5;
/// Only every so many views go into the error that chooses the density. Missing the worst only adds texels.
const ESTIMATE_VIEW_STRIDE: usize = 3;
/// With `--distance`, probes must keep within this share of the error, since the page's texels fall differently.
const PROBE_ERROR_SHARE: f32 = 0.85;
/// The search for the lowest triangle count stops within one part in this many, since each step builds a proxy.
const SEARCH_PRECISION_DIVISOR: usize = 8;

pub struct Lod {
    pub geometry: ChartedMesh,
    /// One for each chart.
    pub chart_requests: Vec<ChartRequest>,
    /// The texels along the diagonal that pages are added for.
    pub min_density: f32,
    /// The density that is used if there is room, and not exceeded.
    pub max_density: f32,
}

/// Geometry with its probes made.
struct Draft {
    geometry: ChartedMesh,
    chart_requests: Vec<ChartRequest>,
    /// As the probes show it, in diagonals.
    outline_error: f32,
    /// Whether any texel is not a hole.
    is_drawn: bool,
}

/// Probes geometry, and measures it against one source.
struct Prober<'a> {
    source: &'a Source,
    silhouettes: Silhouettes,
    density: f32,
    card_density: f32,
}

pub fn build_lods(source: &Source, max_scale: f64, settings: &Settings) -> Result<Vec<Lod>> {
    let goals = settings.lod_goals(source.proxy.is_some());
    let finest = goals[0].generated_triangles();
    let builder = settings.octahedral_grid().is_none().then(|| ProxyBuilder::new(source, finest));
    let build = |(index, goal): (usize, &LodGoal)| {
        let given_density = settings.given_density(source.diagonal_m() * max_scale).filter(|_| index == 0);
        let max_error = goal.distance_m.map(|distance_m| settings.screen().max_error(distance_m / max_scale, source));
        let distance_density =
            max_error.map(|error| settings.limit_density(density_for(error).max(MIN_NEEDED_DENSITY)));

        // One part that is badly off should not blur all the rest, for those who switch sooner than the report says.
        let count_share = (goal.max_triangles as f32 / DEFAULT_TRIANGLES as f32).min(1.0);
        let usual_density = (DEFAULT_PIXELS * count_share.sqrt()).max(MIN_NEEDED_DENSITY);

        let prober = match distance_density {
            Some(density) => Prober::new(source, Silhouettes::draw(source, density, 1), density, density),
            None => {
                let density = given_density.unwrap_or(usual_density);
                Prober::new(
                    source,
                    Silhouettes::draw(source, density, ESTIMATE_VIEW_STRIDE),
                    density * PROBE_DENSITY,
                    density,
                )
            }
        };
        let draft = match (&builder, settings.octahedral_grid()) {
            (Some(builder), _) => draft_proxy(builder, &prober, goal.max_triangles, max_error),
            (None, grid) => prober.draft(ChartedMesh::from_grid(source, grid.expect("there is no proxy")), &[]),
        };

        ensure!(
            draft.is_drawn,
            "nothing of it is large enough to see, or all of it is transparent; leave out stray pieces far from it, or --ignore it"
        );

        let needed = density_for(draft.outline_error).clamp(usual_density, MAX_NEEDED_DENSITY);
        let min_density = match distance_density {
            Some(density) => density.max(given_density.unwrap_or(0.0)),
            None => given_density.unwrap_or(usual_density),
        };
        let max_density = match settings.max_bytes {
            Some(_) => f32::INFINITY,
            None => distance_density.unwrap_or(needed).max(min_density),
        };
        Ok(Lod { geometry: draft.geometry, chart_requests: draft.chart_requests, min_density, max_density })
    };
    goals.iter().enumerate().map(build).collect()
}

/// The name of a level's node. In a chain, levels count from one, since the building itself is level zero.
pub fn lod_name(building: &str, lod: usize, lod_count: usize) -> String {
    if lod_count == 1 { building.to_owned() } else { format!("{building}_LOD{}", lod + 1) }
}

/// The proxy of `max_triangles`; or, if that is within `max_error`, the coarsest one that is.
fn draft_proxy(builder: &ProxyBuilder, prober: &Prober, max_triangles: usize, max_error: Option<f32>) -> Draft {
    let draft_with = |triangles: usize| {
        let proxy = builder.build(triangles);
        prober.draft(ChartedMesh::from_proxy(prober.source, &proxy), &proxy.visibility)
    };
    let mut best = draft_with(max_triangles);
    let mut enough = best.geometry.triangle_count();

    // Bisection, by geometric means.
    let Some(max_error) = max_error.map(|error| error * PROBE_ERROR_SHARE) else { return best };
    let mut too_few = MIN_TRIANGLES - 1;
    while best.outline_error <= max_error && enough > too_few + 1 + too_few / SEARCH_PRECISION_DIVISOR {
        let triangles = (too_few * enough).isqrt().max(too_few + 1);
        let draft = draft_with(triangles);
        if draft.outline_error <= max_error && draft.is_drawn {
            best = draft;
            enough = triangles;
        } else {
            too_few = triangles;
        }
    }
    best
}

impl<'a> Prober<'a> {
    fn new(source: &'a Source, silhouettes: Silhouettes, density: f32, card_density: f32) -> Self {
        Self { source, silhouettes, density, card_density }
    }

    fn draft(&self, geometry: ChartedMesh, visibility: &[f32]) -> Draft {
        let probes = probe_charts(self.source, &geometry, visibility, self.density, self.card_density);
        let textures = probes.iter().map(|probe| (&probe.image.grid, probe.transform)).collect();
        let textured = TexturedMesh::new(&geometry, textures);
        let outline_error = self.silhouettes.outline_error(|view| textured.draw_mask(view));
        let is_drawn = probes.iter().flat_map(|probe| &probe.image.grid.texels).any(|texel| !texel.is_hole());
        let chart_requests =
            probes.into_iter().zip(&geometry.charts).map(|(probe, chart)| probe.into_request(chart.kind)).collect();
        Draft { geometry, chart_requests, outline_error, is_drawn }
    }
}

impl Lod {
    /// Its density on a page of this density scale.
    pub fn density_at(&self, density_scale: f32) -> f32 {
        (self.min_density * density_scale).min(self.max_density)
    }
}
