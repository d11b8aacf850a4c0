//! Paths over a navmesh, from above.

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_nav_query::NavMesh;
use bakehouse_preview::Canvas;
use glam::{DVec3, Vec3};

use super::{ISLANDS, MARK, View};

/// The lowest ground is this bright, and the highest fully.
const MIN_BRIGHTNESS: f32 = 0.6;

pub fn draw_paths(mesh: &NavMesh, paths: &[Vec<DVec3>]) -> Result<Vec<u8>> {
    let origin = mesh.tile(0).map_or(DVec3::ZERO, |tile| tile.bounds[0].into());
    let to_local = |position: DVec3| (position - origin).as_vec3();
    let mut triangles: Vec<[Vec3; 3]> =
        mesh.triangles().map(|corners| corners.map(|corner| to_local(corner.into()))).collect();
    triangles.sort_by(|one, other| one[0].y.total_cmp(&other[0].y));
    let height_m = mesh.agent().height_m;
    let bounds = Bounds::around(triangles.as_flattened().iter().copied());
    anyhow::ensure!(!bounds.is_empty(), "the navmesh has no triangles to draw");
    let view = View::of(bounds.grown(mesh.agent().radius_m));

    let mut canvas = Canvas::new(view.size.x as usize, view.size.y as usize);
    for triangle in triangles {
        view.fill(triangle, |pixel, height| {
            let depth = (bounds.max.y - height) / bounds.size().y.max(height_m);
            let colour = ISLANDS[0].map(|part| (f32::from(part) * (1.0 - depth * (1.0 - MIN_BRIGHTNESS))) as u8);
            canvas.put(pixel.x as usize, pixel.y as usize, colour);
        });
    }
    for leg in paths.iter().flat_map(|path| path.windows(2)) {
        view.line(&mut canvas, [leg[0], leg[1]].map(to_local), MARK);
    }
    canvas.png()
}
