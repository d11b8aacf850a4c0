//! The preview: the borders over the paint, beside the mesh, with a legend.

use anyhow::Result;
use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::Tracer;
use bakehouse_paint::{Paint, PaintSampler, SurfaceIndex, Surfaces};
use bakehouse_preview::{Canvas, Colour, shade};
use glam::{DVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::adjacency::NONE;
use crate::collision_mesh::CollisionMesh;
use crate::ground::Ground;
use crate::mesh::{Facing, area_normal};
use crate::plan_grid::PlanGrid;
use crate::report::Report;

/// The longer side of each of the two pictures.
const PICTURE_SIDE_PIXELS: f64 = 900.0;
const BORDER_COLOUR: Colour = [10, 10, 10];
/// Wide enough for a line of the legend.
const MIN_WIDTH_PIXELS: usize = 640;
/// The layout of a line of the legend: a swatch of the surface's colour, then its figures.
const LINE_PIXELS: usize = Canvas::GLYPH_SIZE * 2;
const SWATCH_LEFT_PIXELS: usize = 6;
const SWATCH_HEIGHT_PIXELS: usize = LINE_PIXELS - 4;
const LABEL_LEFT_PIXELS: usize = SWATCH_LEFT_PIXELS + LINE_PIXELS + Canvas::GLYPH_SIZE;
const LABEL_TOP_PIXELS: usize = (SWATCH_HEIGHT_PIXELS - Canvas::GLYPH_SIZE) / 2;

/// A PNG of the ground from above.
pub fn draw(mesh: &CollisionMesh, ground: &Ground, paint: &Paint, report: &Report) -> Result<Vec<u8>> {
    let [min, max] = ground.bounds;
    let grid = PlanGrid::new(ground, (max - min).xz().max_element() / PICTURE_SIDE_PIXELS);
    let mut paint_picture = draw_paint(&grid, ground, paint);
    let mut mesh_picture = draw_mesh(&grid, mesh, &paint.surfaces);
    draw_edges(&grid, mesh, &paint.surfaces, &mut paint_picture, &mut mesh_picture);

    let pictures = Canvas::sheet(&[vec![
        (format!("Borders over the paint; {:.2}% sounds wrong", report.wrong_share * 100.0), paint_picture),
        (format!("{} triangles, within {} m", report.triangles, report.tolerance_m), mesh_picture),
    ]]);
    add_legend(&pictures, &paint.surfaces, report).png()
}

fn draw_paint(grid: &PlanGrid, ground: &Ground, paint: &Paint) -> Canvas {
    let tracer = Tracer::new(&Mesh {
        positions: ground.points.iter().map(|point| point.as_vec3()).collect(),
        triangles: ground.triangles.iter().map(|triangle| triangle.corners).collect(),
    });
    let cell_colour = |sampler: &mut PaintSampler, cell| {
        let hit = grid.cast_down(&tracer, cell, |_| true)?;
        sampler.set_triangle(&ground.painted(hit.triangle), ground.corners(hit.triangle));
        let surface = sampler.surface_at(hit.barycentrics.as_dvec3());
        Some(shade_surface(&paint.surfaces, surface, ground.normal(hit.triangle)))
    };
    draw_cells(grid, || PaintSampler::new(paint, &ground.parts), cell_colour)
}

fn draw_mesh(grid: &PlanGrid, mesh: &CollisionMesh, surfaces: &Surfaces) -> Canvas {
    let tracer = mesh.tracer();
    let cell_colour = |_: &mut (), cell| {
        let triangle = mesh.hit_triangle(&grid.cast_down(tracer, cell, |_| true)?);
        Some(shade_surface(surfaces, triangle.tag.surface, area_normal(mesh.tagged.corners(triangle))))
    };
    draw_cells(grid, || (), cell_colour)
}

fn shade_surface(surfaces: &Surfaces, surface: SurfaceIndex, normal: DVec3) -> Colour {
    if surfaces.hole == Some(surface) {
        return Canvas::BACKGROUND;
    }
    shade(surfaces.get(surface).colour, normal.as_vec3(), Vec3::NEG_Y)
}

/// A pixel for each cell, on all threads. `new_state` makes a thread's scratch value.
fn draw_cells<State>(
    grid: &PlanGrid,
    new_state: impl Fn() -> State + Sync + Send,
    cell_colour: impl Fn(&mut State, [usize; 2]) -> Option<Colour> + Sync,
) -> Canvas {
    let [width, height] = grid.size;
    let pixel = |state: &mut State, index: usize| {
        cell_colour(state, [index % width, index / width]).unwrap_or(Canvas::BACKGROUND)
    };
    let pixels: Vec<Colour> = (0..width * height).into_par_iter().map_init(new_state, pixel).collect();
    Canvas::from_fn(width, height, |x, y| pixels[y * width + x])
}

/// Draws the edges between surfaces on `borders`, and every exported edge on `wireframe`, for triangles that face up.
fn draw_edges(
    grid: &PlanGrid,
    mesh: &CollisionMesh,
    surfaces: &Surfaces,
    borders: &mut Canvas,
    wireframe: &mut Canvas,
) {
    let triangles = &mesh.tagged.triangles;
    let twins = mesh.tagged.find_twins();
    for (triangle, twins) in triangles.iter().zip(twins.chunks(3)) {
        if triangle.tag.facing != Facing::Up {
            continue;
        }
        let surface = triangle.tag.surface;
        let corners = mesh.tagged.corners(triangle).map(|corner| grid.project(corner));
        for (side, &twin) in twins.iter().enumerate() {
            let from = corners[side];
            let to = corners[(side + 1) % 3];
            if twin != NONE && triangles[twin as usize / 3].tag.surface != surface {
                borders.line(from, to, BORDER_COLOUR);
            }
            if mesh.is_exported(surface) {
                wireframe.line(from, to, surfaces.get(surface).colour.map(|channel| channel / 2));
            }
        }
    }
}

fn add_legend(pictures: &Canvas, surfaces: &Surfaces, report: &Report) -> Canvas {
    let (width, height) = pictures.size();
    let mut canvas = Canvas::new(width.max(MIN_WIDTH_PIXELS), height + LINE_PIXELS * surfaces.solid().count());
    canvas.paste(0, 0, pictures);
    for (line, (index, surface)) in surfaces.solid().enumerate() {
        let top = height + line * LINE_PIXELS;
        let swatch = Canvas::from_fn(LINE_PIXELS, SWATCH_HEIGHT_PIXELS, |_, _| surface.colour);
        canvas.paste(SWATCH_LEFT_PIXELS, top, &swatch);

        let figures = &report.surfaces[usize::from(index)];
        let label = format!("{:<20} {:>10.0} m2 {:>8} triangles", figures.name, figures.area_m2, figures.triangles);
        canvas.text(LABEL_LEFT_PIXELS, top + LABEL_TOP_PIXELS, &label, Canvas::TEXT_COLOUR);
    }
    canvas
}
