//! The picture that an artist judges a bake by: simulation, bake, grid and error, for a few frames.

use anyhow::Result;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{DepthImage, Mesh, View};
use bakehouse_preview::{Canvas, Colour, shade};
use glam::Vec3;
use rayon::prelude::*;

use crate::measure::Sight;
use crate::source::Source;
use crate::{Flood, FrameError};

const PIXELS: usize = 480 * 270;
const WATER: Colour = [90, 180, 255];
const EMITTER: Colour = [255, 230, 40];
const SET: Colour = [150, 143, 130];
const PATCHES: [Colour; 6] =
    [[90, 180, 255], [255, 190, 90], [140, 220, 130], [220, 150, 240], [250, 130, 130], [110, 225, 215]];

impl Flood<'_> {
    /// A PNG of the worst frame and three others.
    pub(crate) fn draw_preview(&self) -> Result<Vec<u8>> {
        let errors = &self.report.frames;
        let worst = errors.iter().position(|frame| frame.seconds == self.report.worst_frame.seconds).unwrap_or(0);
        let mut shown = vec![errors.len() / 6, errors.len() / 2, errors.len() * 5 / 6, worst];
        shown.sort();
        shown.dedup();
        let rows: Vec<_> =
            shown.into_par_iter().map(|index| self.preview_row(index, index == worst, &self.source)).collect();
        Canvas::sheet(&rows.into_iter().collect::<Result<Vec<_>>>()?).png()
    }

    fn preview_row(&self, index: usize, worst: bool, source: &Source) -> Result<Vec<(String, Canvas)>> {
        let (surface, baked) = (source.surface(index)?, self.mesh_at(index));
        let sight = Sight::new(source.camera(index), self.bounds, &surface, PIXELS, source);
        let (view, drawn) = (&sight.view, sight.draw(&baked));
        let backdrop = backdrop(view, source);
        let over_set = |colour: &dyn Fn(usize) -> Option<Colour>| {
            Canvas::from_fn(view.width, view.height, |x, y| {
                colour(y * view.width + x).unwrap_or(backdrop[y * view.width + x])
            })
        };
        let FrameError { frame, silhouette_iou, error_m, .. } = self.report.frames[index];
        // One scale for every row, so that they can be compared.
        let full_red = (self.report.error_m * 5.0).max(source.size * 1e-4);
        let errors = sight.errors(&drawn, source.size);
        let heat =
            |error: f32| Vec3::new(20.0, 60.0, 110.0).lerp(Vec3::new(255.0, 60.0, 30.0), (error / full_red).min(1.0));
        let mut bake = over_set(&|pixel| lit(&baked, &drawn, view, pixel, WATER));
        for emitter in &self.emitters {
            let (foot, spray) =
                (emitter.positions[index], emitter.rotations[index] * Vec3::Y * emitter.strengths[index]);
            let [from, to] = [foot, foot + spray * source.size * 0.03].map(|end| view.relative(end));
            if from.z.min(to.z) > 0.0 {
                bake.line(view.pixel(from), view.pixel(to), EMITTER);
            }
        }
        Ok(vec![
            (
                format!("Frame {frame}{}: simulation", if worst { " (worst)" } else { "" }),
                over_set(&|pixel| lit(&surface, &sight.simulation, view, pixel, WATER)),
            ),
            (format!("Bake: silhouette {silhouette_iou:.3}"), bake),
            (
                "Patches and cells".to_owned(),
                over_set(&|pixel| lit(&baked, &drawn, view, pixel, self.cell_colour(drawn.triangles[pixel]))),
            ),
            (
                format!("Error {:.1} mm; red is {:.1} mm", error_m * 1e3, full_red * 1e3),
                over_set(&|pixel| errors[pixel].map(|error| heat(error).to_array().map(|channel| channel as u8))),
            ),
        ])
    }

    /// A chequerboard in the colour of the triangle's patch.
    fn cell_colour(&self, triangle: u32) -> Colour {
        let cell = triangle as usize / 2;
        let (column, row) = (cell / (self.grid.rows - 1), cell % (self.grid.rows - 1));
        let patch =
            self.grid.patches.iter().rposition(|patch| patch.columns.contains(&column) && patch.rows.contains(&row));
        let colour = PATCHES[patch.unwrap_or(0) % PATCHES.len()];
        if (column + row) % 2 == 0 { colour } else { colour.map(|channel| channel / 3 * 2) }
    }
}

fn lit(mesh: &Mesh, image: &DepthImage, view: &View, pixel: usize, colour: Colour) -> Option<Colour> {
    let sight_line = view.ray(pixel % view.width, pixel / view.width).1;
    image.depths[pixel]
        .is_finite()
        .then(|| shade(colour, mesh.area_normal(image.triangles[pixel] as usize), sight_line))
}

fn backdrop(view: &View, source: &Source) -> Vec<Colour> {
    let colour = |pixel: usize| {
        let (start, direction) = view.ray(pixel % view.width, pixel / view.width);
        let hit = source.set_tracer.nearest(&Ray::new(start, direction));
        hit.map_or([0; 3], |hit| shade(SET, source.set.area_normal(hit.triangle as usize), direction))
    };
    (0..view.width * view.height).map(colour).collect()
}
