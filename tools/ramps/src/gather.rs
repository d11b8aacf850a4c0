//! The true light over each texel: its mean in the column of air where particles fly.

use anyhow::{Result, ensure};
use bakehouse_command::Stages;
use glam::{DVec2, DVec3};

use crate::set::Set;
use crate::{FitSettings, Mapping};

/// Points in each column.
const SAMPLES: usize = 16;
const MOST_RAYS: u64 = 4_000_000_000;
const DEFAULT_HEIGHT_M: f64 = 2.0;

/// The light that ramps are fitted to.
pub struct Gathered {
    pub(crate) size: [usize; 2],
    /// Row by row, each running along the set.
    pub(crate) columns: Vec<Column>,
    pub(crate) heights_m: [f64; 2],
    pub(crate) lights: usize,
}

/// The air over one texel.
#[derive(Clone, Copy)]
pub struct Column {
    pub lux: DVec3,
    /// The share of it that is not inside the set. No particle is drawn there, so that darkness must not count.
    pub open: f64,
}

pub fn gather(
    set: &Set,
    mapping: &Mapping,
    size: [usize; 2],
    settings: &FitSettings,
    stages: &Stages,
) -> Result<Gathered> {
    let (rays, lights) = ((size[0] * size[1] * SAMPLES) as u64 * set.lights.len() as u64, set.lights.len());
    ensure!(rays <= MOST_RAYS, "{lights} lights would take {rays} rays, and the limit is {MOST_RAYS}; lower --texels");
    let above_floor = || {
        let floor_m = set.floor_m();
        [floor_m, floor_m + DEFAULT_HEIGHT_M]
    };
    let heights_m @ [low, high] = settings.height_range.unwrap_or_else(above_floor);
    let ambient_lux = DVec3::from(settings.ambient.unwrap_or_default());

    let column = |x: usize, y: usize| {
        let (mut lux, mut open) = (DVec3::ZERO, 0.0);
        for sample in 0..SAMPLES {
            // A lattice: the samples are evenly spread along each of the three axes.
            let [along, across, up] =
                [3, 7, 1].map(|stride| ((sample * stride % SAMPLES) as f64 + 0.5) / SAMPLES as f64);
            let ground =
                mapping.point(DVec2::new((x as f64 + along) / size[0] as f64, (y as f64 + across) / size[1] as f64));
            let point = (DVec3::new(ground.x, low + (high - low) * up, ground.y) - set.origin).as_vec3();
            if !set.buries(point) {
                lux += set.lights.iter().map(|light| light.lux_at(point, &set.scene.tracer).as_dvec3()).sum::<DVec3>();
                open += 1.0;
            }
        }
        Column { lux: lux / f64::max(open, 1.0) + ambient_lux, open: open / SAMPLES as f64 }
    };
    let columns =
        stages.each("gather", size[1], |y| Ok((0..size[0]).map(|x| column(x, y)).collect::<Vec<_>>()))?.concat();

    ensure!(
        columns.iter().any(|column| column.open > 0.0),
        "everything from {low} to {high} m up is inside the set; move --height-range, or turn a room's faces inward"
    );
    ensure!(
        columns.iter().any(|column| column.open > 0.0 && column.lux != DVec3::ZERO),
        "no light reaches the air from {low} to {high} m up; move --height-range or the lights, or add --ambient"
    );
    Ok(Gathered { size, columns, heights_m, lights })
}
