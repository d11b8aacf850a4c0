//! The figures of a bake.

use anyhow::Result;
use bakehouse_command::Baked;
use bakehouse_files::text;
use bakehouse_tome_query::{Camera, Tome};
use serde::Serialize;

use crate::reference::{self, Reference};
use crate::{BakedTome, preview};

/// The figures of a bake.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// In the level.
    pub triangles: usize,
    /// Those that hide something.
    pub occluder_triangles: usize,
    /// Targets, counting each cluster and instance.
    pub objects: usize,
    /// Those that only the frustum culls.
    pub loose_objects: usize,
    /// Doors.
    pub gates: usize,
    /// Flat surfaces that hide from one side.
    pub sheets: usize,
    /// A voxel's side.
    pub voxel_m: f64,
    /// As given or chosen.
    pub grid_angle_degrees: f64,
    /// In the tome.
    pub tiles: usize,
    /// Those that came from the cache.
    pub cached_tiles: usize,
    /// In the file.
    pub largest_tile_bytes: usize,
    /// In all tiles.
    pub cells: usize,
    /// Those that lie behind single-sided surfaces.
    pub cells_behind: usize,
    /// Counting each way.
    pub portals: usize,
}

impl Baked for BakedTome {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        let name = &self.level.name;
        let whole =
            || format!("{name}: the level is one object, so no part of it can be skipped; cut it with --cluster-size");
        Vec::from_iter((self.report.objects == 1).then(whole))
    }

    fn preview(&self) -> Result<Vec<u8>> {
        let reference = Reference::new(&self.level);
        let camera = self.preview_line.map_or_else(|| reference.random_cameras(1, 1)[0], looking_along);
        preview::draw(&reference, &Tome::open(&self.bytes)?, &camera)
    }

    fn summary(&self) -> String {
        let Report { objects, tiles, cached_tiles, cells, portals, .. } = self.report;
        let objects = text::counted(objects, "object", "objects");
        let tiles = text::counted(tiles, "tile", "tiles");
        let cached = if cached_tiles > 0 { format!(" ({cached_tiles} from the cache)") } else { String::new() };
        format!("{objects}, {cells} cells and {portals} portals in {tiles}{cached}")
    }
}

fn looking_along((eye, target): ([f64; 3], [f64; 3])) -> Camera {
    let forward = [0, 1, 2].map(|axis| target[axis] - eye[axis]);
    let up = if forward[0] == 0.0 && forward[2] == 0.0 { [0.0, 0.0, -1.0] } else { [0.0, 1.0, 0.0] };
    reference::game_camera(eye, forward, up)
}
