//! The borders over the paint, beside the mesh, with a legend.

use anyhow::Result;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::Tracer;
use bakehouse_preview::{Canvas, Colour, shade};
use glam::{DVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::facets::{self, Facing, NONE};
use crate::overhead::Overhead;
use crate::paint::Probe;
use crate::surfaces::Surface;
use crate::{Floor, Ground, Paint, Report};

const SIDE: f64 = 900.0;
const BORDER: Colour = [10, 10, 10];

/// A PNG of the ground from above.
pub fn draw(floor: &Floor, ground: &Ground, paint: &Paint, report: &Report) -> Result<Vec<u8>> {
    let view = Overhead::new(ground, (ground.bounds[1] - ground.bounds[0]).xz().max_element() / SIDE);
    let lit = |surface: Surface, normal: DVec3| match &paint.surfaces {
        surfaces if surfaces.hole == Some(surface) => Canvas::BACKGROUND,
        surfaces => shade(surfaces.list[usize::from(surface)].colour, normal.as_vec3(), Vec3::NEG_Y),
    };
    let source = Tracer::new(&Mesh {
        positions: ground.points.iter().map(|point| point.as_vec3()).collect(),
        triangles: ground.triangles.iter().map(|triangle| triangle.corners).collect(),
    });
    let mut painted = picture(
        &view,
        || Probe::new(paint, ground),
        |probe, cell| {
            let hit = view.look(&source, cell, |_| true)?;
            probe.aim(hit.triangle, ground.corners(hit.triangle));
            Some(lit(probe.at(hit.barycentrics.as_dvec3()), ground.normal(hit.triangle)))
        },
    );
    let (baked, facets) = (floor.tracer(), &floor.facets);
    let mut meshed = picture(
        &view,
        || (),
        |(), cell| {
            let facet = &facets.list[view.look(baked, cell, |_| true)?.triangle as usize];
            Some(lit(facet.region.surface, facets::area_normal(facets.corners(facet))))
        },
    );

    let twins = facets::twins(&facets.list, |facet| facet.corners, facets.points.len());
    for (facet, twins) in facets.list.iter().zip(twins.chunks(3)).filter(|(facet, _)| facet.region.facing == Facing::Up)
    {
        let corners = facets.corners(facet).map(|corner| view.place(corner));
        for (side, &twin) in twins.iter().enumerate() {
            let (from, to, surface) = (corners[side], corners[(side + 1) % 3], facet.region.surface);
            if twin != NONE && facets.list[twin as usize / 3].region.surface != surface {
                painted.line(from, to, BORDER);
            }
            if floor.ships(surface) {
                meshed.line(from, to, paint.surfaces.list[usize::from(surface)].colour.map(|channel| channel / 2));
            }
        }
    }

    let sheet = Canvas::sheet(&[vec![
        (format!("Borders over the paint; {:.2}% sounds wrong", report.wrong_share * 100.0), painted),
        (format!("{} triangles, within {} m", report.triangles, report.tolerance_m), meshed),
    ]]);
    with_legend(&sheet, paint, report).png()
}

fn picture<State>(
    view: &Overhead,
    start: impl Fn() -> State + Sync + Send,
    colour: impl Fn(&mut State, [usize; 2]) -> Option<Colour> + Sync,
) -> Canvas {
    let [width, height] = view.size;
    let pixel = |state: &mut State, at: usize| colour(state, [at % width, at / width]).unwrap_or(Canvas::BACKGROUND);
    let pixels: Vec<Colour> = (0..width * height).into_par_iter().map_init(start, pixel).collect();
    Canvas::from_fn(width, height, |x, y| pixels[y * width + x])
}

fn with_legend(sheet: &Canvas, paint: &Paint, report: &Report) -> Canvas {
    const LINE: usize = Canvas::LETTER * 2;
    let (width, height) = sheet.size();
    let mut whole = Canvas::new(width.max(640), height + LINE * paint.surfaces.solid().count());
    whole.paste(0, 0, sheet);
    for (row, (surface, description)) in paint.surfaces.solid().enumerate() {
        let (y, figures) = (height + row * LINE, &report.surfaces[usize::from(surface)]);
        whole.paste(6, y, &Canvas::from_fn(LINE, LINE - 4, |_, _| description.colour));
        let label = format!("{:<20} {:>10.0} m2 {:>8} triangles", figures.name, figures.area_m2, figures.triangles);
        whole.text(LINE + 14, y + 2, &label, Canvas::INK);
    }
    whole
}
