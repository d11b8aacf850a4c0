//! A level's tiles, each baked on its own, and the stages that make one tome of them.

use anyhow::{Context, Result};
use bakehouse_command::Stages;
use bakehouse_files::TileCache;
use bakehouse_geometry::Bounds;
use bakehouse_tome_query::format;

use crate::bins::{self, Listing};
use crate::graph::{PlacedTile, coarsen, link, prune};
use crate::grid::{self, Grid};
use crate::level::Level;
use crate::report::Report;
use crate::settings::{LevelOptions, Settings};
use crate::tile::BakedTile;
use crate::tile_baker::{self, TileBaker, Tiles};
use crate::write::TomeWriter;

pub struct Unlinked {
    pub grid: Grid,
    pub grid_angle_degrees: f64,
    pub listings: Vec<Listing>,
    /// In grid coordinates.
    pub view_volumes: Vec<Bounds>,
    pub backface_threshold: f32,
    /// As the tome keeps them.
    pub options: Vec<u8>,
    pub tiles: Tiles,
}

impl Unlinked {
    /// Of a sector, only the tiles that reach into its square are baked.
    pub fn bake(
        level: &mut Level,
        options: &LevelOptions,
        settings: &Settings,
        store: Option<&TileCache>,
        stages: &Stages,
    ) -> Result<Self> {
        level.add_view_boxes(&settings.view_box);
        let level = &*level;
        let name = || level.name.clone();
        // All sectors must share one grid.
        let angle = settings.grid_angle.or(level.sector.map(|_| 0.0));
        let angle = angle.unwrap_or_else(|| stages.run("grid", || grid::find_wall_angle(level)));
        let grid = stages.run("grid", || Grid::around(level, angle)).with_context(name)?;
        let listings = bins::choose_listings(level, &grid);
        let mut bins = stages.run("sort", || bins::fill_bins(level, &grid, &listings)).with_context(name)?;
        if let Some(sector) = level.sector {
            sector.need_margin(grid.tile_reach_m(), "the tiles of this --smallest-hole").with_context(name)?;
            bins.retain(|bin| sector.touches(grid.tile_extent(bin.place)));
        }

        let view_volumes = tile_baker::find_view_volumes(level, &grid);
        let backface_threshold = settings.backface_threshold;
        let baker = TileBaker {
            level,
            grid: &grid,
            listings: &listings,
            view_volumes: &view_volumes,
            backface_threshold,
            store,
        };
        let tiles = baker.bake_tiles(&bins, stages)?;
        let options = options.to_stored();
        Ok(Self { grid, grid_angle_degrees: angle, listings, view_volumes, backface_threshold, options, tiles })
    }

    /// Gives the file.
    pub fn link(self, level: &Level, stages: &Stages) -> Result<(Vec<u8>, Report)> {
        let Self { ref grid, ref listings, ref options, backface_threshold, .. } = self;
        let place = |(place, BakedTile { graph, view_tree, sides })| {
            (PlacedTile { place, graph, view_tree, doubtful_cells: Vec::new() }, sides)
        };
        let (mut tiles, sides): (Vec<_>, Vec<_>) = self.tiles.baked.into_iter().map(place).unzip();
        let neighbours = link::find_neighbours(&tiles, &grid.space);
        stages
            .run("link", || link::link_tiles(&mut tiles, &sides, &neighbours, format::tolerance(level.voxel_m) as f32));
        drop(sides);
        let cells_left_out =
            stages.run("prune", || prune::prune_cells(&mut tiles, &neighbours, &self.view_volumes, backface_threshold));
        let far_tiles = stages.run("coarsen", || coarsen::coarsen_tiles(&tiles, &grid.space));

        let mut report = Report {
            grid_angle_degrees: self.grid_angle_degrees,
            far_tiles: far_tiles.len(),
            cached_tiles: self.tiles.cached_count,
            cells_left_out,
            ..Report::count(level, listings, &tiles, backface_threshold)
        };
        tiles.extend(far_tiles);
        let writer = TomeWriter { level, grid, listings, options, backface_threshold };
        let file = stages.run("write", || writer.write(&tiles)).with_context(|| level.name.clone())?;
        report.largest_tile_bytes = file.largest_tile_bytes;
        Ok((file.bytes, report))
    }
}
