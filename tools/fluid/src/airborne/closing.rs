//! Closes the band round its piece, and joins it to the bulk.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::smoothstep;
use glam::Vec3;

use crate::drape::{Gaps, Sheet};
use crate::meshes::SheetFrame;
use crate::projection::Projection;
use crate::surface::TracedSurface;

/// The band's edge is joined to the bulk within the first of these many cells, and is free beyond the second.
const SEAL_CELLS: [f32; 2] = [0.7, 1.4];
/// How far under the bulk it then lies, in cells.
const SEAL_DEPTH_CELLS: f32 = 0.2;
/// How far the band's back lies inside its front at the outline, in cells.
const INSET_CELLS: f32 = 0.3;
/// That begins where the cosine between the front's normal and the rays is above this.
const INSET_START_COSINE: f32 = -0.6;
/// Where the piece has no far side, the band's back goes to the bulk if that is within this many cells.
const MAX_BULK_DEPTH_CELLS: f32 = 5.0;

/// Makes the whole band from its front, which has half its rows. The other half comes back over the far side of the
/// piece, so that the band is closed and shows no back face from anywhere.
pub fn close_band(
    mut front: Sheet,
    piece: &TracedSurface,
    bulk: Option<&Sheet>,
    [bulk_projection, projection]: [&Projection; 2],
) -> Sheet {
    let bulk = bulk.map(|sheet| SheetFrame::draped(sheet, bulk_projection).traced);
    let cell_side = bulk_projection.cell_side;
    let grid = &projection.grid;
    if let Some(bulk) = &bulk {
        for (_, position) in front.positions.iter_mut().enumerate().filter(|(vertex, _)| grid.is_on_edge(*vertex)) {
            *position = tuck_under(*position, bulk, cell_side);
        }
    }

    let forward = -projection.basis().backward();
    let find_back = |vertex: usize| {
        let position = front.positions[vertex];
        let normal = front.normals[vertex];
        let ray = Ray::new(position - forward * cell_side * SEAL_DEPTH_CELLS, forward);
        let exit = piece
            .tracer
            .nearest_where(&ray, |hit| !hit.front)
            .map(|hit| piece.surface.point(hit.triangle, hit.barycentrics));
        // Where the piece grows out of the bulk, a ray goes into it and finds no far side.
        let in_bulk = || {
            let bulk = bulk.as_ref().filter(|_| piece.tracer.is_blocked(&ray))?;
            let hit = bulk.tracer.nearest(&Ray { far: cell_side * MAX_BULK_DEPTH_CELLS, ..ray })?;
            Some(ray.at(hit.distance + cell_side * SEAL_DEPTH_CELLS))
        };
        // Toward the piece's outline the two halves come together, and the back must stay inside the front.
        let inset = normal * cell_side * INSET_CELLS * smoothstep(INSET_START_COSINE, 0.0, normal.dot(forward));
        match exit {
            _ if grid.is_on_edge(vertex) => (position, normal),
            _ if normal.dot(forward) > 0.0 => (position - inset, normal),
            Some(exit) => (piece.surface.position_at(&exit) - inset, piece.surface.normal_at(&exit)),
            None => (in_bulk().unwrap_or(position - inset), forward),
        }
    };
    let rows = bulk_projection.grid.rows;
    let place = |vertex: usize| {
        let first = vertex / rows * grid.rows;
        match vertex % rows {
            row if row < grid.rows => (front.positions[first + row], front.normals[first + row]),
            row => find_back(first + rows - 1 - row),
        }
    };
    let (positions, normals) = (0..grid.columns * rows).map(place).unzip();
    let gaps = Gaps {
        is_dry: vec![false; 2 * (grid.columns - 1) * (rows - 1)],
        is_pinched: front.gaps.is_pinched,
        ..Gaps::default()
    };
    Sheet { positions, normals, gaps }
}

/// Draws a point of the band's edge under the bulk if it is near, so that no slit shows between them.
fn tuck_under(position: Vec3, bulk: &TracedSurface, cell_side: f32) -> Vec3 {
    let [near, far] = SEAL_CELLS.map(|cells| cells * cell_side);
    let Some((point, distance)) = bulk.closest(position, far) else { return position };
    let under = bulk.surface.position_at(&point) - bulk.surface.normal_at(&point) * cell_side * SEAL_DEPTH_CELLS;
    position.lerp(under, smoothstep(far, near, distance))
}
