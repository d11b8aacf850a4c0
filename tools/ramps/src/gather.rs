//! The true light over each texel: its mean in the column of air where particles fly.

use anyhow::{Result, ensure};
use bakehouse_command::Stages;
use glam::{DVec2, DVec3};

use crate::lit_scene::LitScene;
use crate::mapping::Mapping;
use crate::settings::FitSettings;

/// The points in each texel's column of air. More points soften the edges of shadows, and take longer.
const SAMPLES_PER_TEXEL: usize = 16;
/// The generator of the rank-1 lattice of those points: along, across and up. Each is coprime with the number of
/// points, so that they are evenly spread on every axis.
const LATTICE_STRIDES: [usize; 3] = [3, 7, 1];
/// Bounds the time of a bake.
const MAX_SHADOW_RAYS: u64 = 4_000_000_000;
/// Without `--height-range`, particles are taken to fly up to this far above the floor.
const DEFAULT_HEIGHT_M: f64 = 2.0;

/// The light that ramps are fitted to.
pub struct LightGrid {
    /// In texels, along and across.
    pub size: [usize; 2],
    /// Row by row, each running along the set.
    pub texels: Vec<LightTexel>,
    /// The world's lowest and highest Y at which it was gathered.
    pub heights_m: [f64; 2],
    pub light_count: usize,
}

/// The column of air over one texel.
#[derive(Clone, Copy)]
pub struct LightTexel {
    /// The mean over the part of the column that is open.
    pub lux: DVec3,
    /// The share of the column that is outside solids. No particle is seen inside one, so its darkness must not count.
    pub open_share: f64,
}

impl LightTexel {
    pub fn is_open(&self) -> bool {
        self.open_share > 0.0
    }
}

pub fn gather_light(
    scene: &LitScene,
    mapping: &Mapping,
    size: [usize; 2],
    settings: &FitSettings,
    stages: &Stages,
) -> Result<LightGrid> {
    let [length, width] = size;
    let light_count = scene.lights.len();
    let rays = (length * width * SAMPLES_PER_TEXEL) as u64 * light_count as u64;
    ensure!(
        rays <= MAX_SHADOW_RAYS,
        "{light_count} lights would take {rays} rays, and the limit is {MAX_SHADOW_RAYS}; lower --texels"
    );

    let heights_m @ [low_m, high_m] = settings.height_range.unwrap_or_else(|| {
        let floor_m = scene.find_floor_m();
        [floor_m, floor_m + DEFAULT_HEIGHT_M]
    });
    let ambient_lux = DVec3::from(settings.ambient.unwrap_or_default());

    let gather_texel = |x: usize, y: usize| {
        let mut total_lux = DVec3::ZERO;
        let mut open_samples = 0.0;
        for sample in 0..SAMPLES_PER_TEXEL {
            let [along, across, up] = lattice_point(sample);
            let uv = DVec2::new((x as f64 + along) / length as f64, (y as f64 + across) / width as f64);
            let plan = mapping.uv_to_world(uv);
            let point = (DVec3::new(plan.x, low_m + (high_m - low_m) * up, plan.y) - scene.origin).as_vec3();
            if !scene.is_inside_solid(point) {
                total_lux += scene.lux_at(point);
                open_samples += 1.0;
            }
        }
        LightTexel {
            lux: total_lux / f64::max(open_samples, 1.0) + ambient_lux,
            open_share: open_samples / SAMPLES_PER_TEXEL as f64,
        }
    };
    let gather_row = |y: usize| Ok((0..length).map(|x| gather_texel(x, y)).collect::<Vec<_>>());
    let texels = stages.each("gather", width, gather_row)?.concat();

    ensure!(
        texels.iter().any(LightTexel::is_open),
        "everything from {low_m} to {high_m} m up is inside the set; move --height-range, or turn a room's faces inward"
    );
    ensure!(
        texels.iter().any(|texel| texel.is_open() && texel.lux != DVec3::ZERO),
        "no light reaches the air from {low_m} to {high_m} m up; move --height-range or the lights, or add --ambient"
    );
    Ok(LightGrid { size, texels, heights_m, light_count })
}

/// A sample's position in the unit cube.
fn lattice_point(sample: usize) -> [f64; 3] {
    LATTICE_STRIDES.map(|stride| ((sample * stride % SAMPLES_PER_TEXEL) as f64 + 0.5) / SAMPLES_PER_TEXEL as f64)
}
