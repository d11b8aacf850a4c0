//! Land from a height map or a model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bakehouse_city::plane::Rect;
use bakehouse_city::{HeightGrid, in_world, on_map};
use bakehouse_files::Inputs;
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{HeightMap, Placement};
use bakehouse_texture::{HeightNotes, HeightUnit, Heights, ImageFile, RawLayout};
use glam::{DVec2, DVec3, Vec3};
use rayon::prelude::*;

use super::land;
use crate::TerrainOptions;
use crate::settings::MAX_HEIGHT_M;

const DEFAULT_SPACING_M: f64 = 2.0;
/// About 100 MB of a layout's file.
const MAX_HEIGHTS: usize = 1 << 24;
/// A terrain that leaves more than this share of the city uncovered gets a warning.
const MAX_QUIET_UNCOVERED_SHARE: f64 = 0.02;

/// The land that streets are laid on.
pub struct Terrain {
    path: PathBuf,
    options: TerrainOptions,
    source: Source,
}

enum Source {
    Map(HeightMap),
    /// Measured from a point above its middle.
    Model(Box<Tracer>, DVec3),
}

impl Terrain {
    /// Reads the terrain that the options name, if any.
    pub fn read(options: &TerrainOptions, placement: Placement, inputs: &Inputs) -> Result<Option<Self>> {
        let Some(path) = &options.terrain else { return Ok(None) };
        let source = if bakehouse_model::Format::of(path).is_some() {
            let is_placed = options.height_range.is_some() || options.terrain_size.is_some();
            ensure!(
                !is_placed,
                "{}: a model has a size of its own; leave out --height-range and --terrain-size",
                path.display()
            );
            let model = bakehouse_model::read(path, placement, inputs)?;
            let Some([min, max]) = model.bounds() else { bail!("{}: the terrain has no triangles", path.display()) };
            let above = min.midpoint(max).with_y(max.y + 1.0);
            Source::Model(Box::new(Tracer::new(&model.merged(above, |_, _| true))), above)
        } else {
            Source::Map(read_map(path, &inputs.read(path)?, options).with_context(|| path.display().to_string())?)
        };
        Ok(Some(Self { path: path.clone(), options: options.clone(), source }))
    }

    fn height_m(&self, place: DVec2, bounds: Rect) -> Option<f64> {
        match &self.source {
            Source::Model(tracer, above) => {
                let ray = Ray::new((in_world(place, above.y) - above).as_vec3(), Vec3::NEG_Y);
                Some(above.y - f64::from(tracer.nearest(&ray)?.distance))
            }
            Source::Map(map) => {
                let size = self.options.terrain_size.map_or(bounds.size(), DVec2::from);
                let origin = self.options.terrain_origin.map(DVec3::from);
                let north_west = origin.map_or(bounds.centre() + size * DVec2::new(-0.5, 0.5), on_map);
                let share = (place - north_west) * DVec2::new(1.0, -1.0) / size;
                let last = DVec2::new(map.columns as f64, map.rows() as f64) - 1.0;
                let position = share.clamp(DVec2::ZERO, DVec2::ONE) * last;
                let cell = position.floor().min(last - 1.0);
                let at =
                    |column: usize, row: usize| f64::from(map.get(cell.x as usize + column, cell.y as usize + row));
                let along = |row: usize| at(0, row) + (at(1, row) - at(0, row)) * (position.x - cell.x);
                let value = along(0) + (along(1) - along(0)) * (position.y - cell.y);
                let [low, high] = self.options.height_range.unwrap_or([0.0, 1.0]);
                let is_covered = Rect { min: DVec2::ZERO, max: DVec2::ONE }.grown(1e-9).contains(share);
                (is_covered && value.is_finite()).then(|| origin.unwrap_or_default().y + low + value * (high - low))
            }
        }
    }

    /// Its heights over a city. Where it has none, the nearest go on level.
    pub(crate) fn sample(&self, bounds: Rect, warnings: &mut Vec<String>) -> Result<HeightGrid> {
        let name = self.path.display();
        let spacing_m =
            self.options.terrain_spacing_m.unwrap_or_else(|| land::default_spacing_m(bounds, DEFAULT_SPACING_M));
        let (mut grid, rows) = land::grid_over(bounds, spacing_m);
        let count = rows * grid.columns;
        ensure!(
            count <= MAX_HEIGHTS,
            "{name}: the layout would keep {count} heights, and the limit is {MAX_HEIGHTS}; raise --terrain-spacing"
        );
        let of_row =
            |row: usize| land::row(&grid, row).map(|place| self.height_m(place.clamp(bounds.min, bounds.max), bounds));
        let mut heights_m: Vec<Option<f64>> = (0..rows).into_par_iter().flat_map_iter(of_row).collect();
        ensure!(
            heights_m.iter().flatten().all(|height_m| height_m.abs() <= MAX_HEIGHT_M),
            "{name}: a height is beyond {MAX_HEIGHT_M} m"
        );

        let mut reached: std::collections::VecDeque<usize> =
            (0..count).filter(|&index| heights_m[index].is_some()).collect();
        let Rect { min, max } = bounds;
        ensure!(
            !reached.is_empty(),
            "{name}: no part of it lies under the city, which is at X {:.0} to {:.0} and Z {:.0} to {:.0}; move one of them",
            min.x,
            max.x,
            -max.y,
            -min.y
        );
        let uncovered = 1.0 - reached.len() as f64 / count as f64;
        if uncovered > MAX_QUIET_UNCOVERED_SHARE {
            warnings.push(format!(
                "{name}: it has no height under {:.0}% of the city; the nearest were taken there",
                100.0 * uncovered
            ));
        }
        while let Some(index) = reached.pop_front() {
            let column = index % grid.columns;
            let beside = [(column > 0).then(|| index - 1), (column + 1 < grid.columns).then_some(index + 1)];
            for other in
                beside.into_iter().chain([index.checked_sub(grid.columns), Some(index + grid.columns)]).flatten()
            {
                if heights_m.get(other) == Some(&None) {
                    heights_m[other] = heights_m[index];
                    reached.push_back(other);
                }
            }
        }
        grid.centimetres = heights_m.into_iter().flatten().map(HeightGrid::quantize).collect();
        Ok(grid)
    }
}

fn read_map(path: &Path, bytes: &[u8], options: &TerrainOptions) -> Result<HeightMap> {
    let has_range = options.height_range.is_some();
    let Heights { map, unit } = match RawLayout::of(path) {
        Some(layout) => {
            ensure!(
                layout.resolve(bytes.len()).is_ok(),
                "it is not a square of heights of one known size; save it as a 16-bit PNG, or a TIFF"
            );
            Heights::from_raw(bytes, layout)?
        }
        None => Heights::from_image(
            &mut ImageFile::from_bytes(bytes)?,
            HeightNotes { ignores_unit: has_range, side_file: None },
        )?,
    };
    ensure!(map.columns >= 2 && map.rows() >= 2, "a terrain needs at least 2x2 heights");
    ensure!(
        has_range || unit != HeightUnit::Fraction,
        "unsigned integers do not say how high they are; give the metres of black and white with --height-range LOW,HIGH"
    );
    ensure!(
        !has_range || unit != HeightUnit::Metres,
        "signed integers are metres, and have no black and white; leave out --height-range"
    );
    Ok(map)
}
