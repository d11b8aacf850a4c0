//! Plans that are drawn from a tome alone.

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_preview::{Canvas, Colour};
use bakehouse_tome_query::{Camera, DepthBuffer, Scratch, Tome};
use glam::{DVec3, Vec3};

use super::{BACKGROUND, CULLED, FRUSTUM, REPORTED, draw_depths, lay_out, plan_view};
use crate::export::{box_corners, finest_tiles};

/// The corners of a box's floor, as [`Bounds::corners`] numbers them, in their order around it.
const FLOOR_CORNERS: [usize; 4] = [0, 1, 5, 4];
/// The line for a camera's direction is this share of the plan's diagonal.
const HEADING_LENGTH: f32 = 0.1;

/// A closed line around some points, in the world.
type Outline = ([DVec3; 4], Colour);

/// The box of each object from above, beside the camera's depth buffer, as a PNG.
pub fn draw_answer(tome: &Tome, camera: &Camera, closed_gates: &[bool]) -> Result<Vec<u8>> {
    let mut scratch = Scratch::new(tome, Scratch::DEFAULT_CELLS);
    let visibility = tome.query(camera, closed_gates, &mut scratch)?;
    let mut depth = DepthBuffer::new();
    visibility.draw_depth(&mut depth);

    let outline = |index: usize, colour: Colour| {
        let [low, high] = tome.object(index)?.bounds.map(DVec3::from);
        Some(([low, low.with_x(high.x), high, low.with_z(high.z)], colour))
    };
    let mut outlines: Vec<Outline> = (0..).map_while(|index| outline(index, CULLED)).collect();
    outlines.extend(visibility.objects().iter().filter_map(|object| outline(object.index as usize, REPORTED)));
    let eye = DVec3::from(camera.eye);
    let length = bounds_of(&outlines, eye).size().length() * HEADING_LENGTH;
    let ahead = eye + DVec3::from(camera.forward).normalize() * f64::from(length);
    outlines.push(([eye, ahead, ahead, eye], FRUSTUM));

    let reported = visibility.objects().len();
    let title = format!("The first camera: {reported} of {} objects reported, in green", tome.object_count());
    lay_out((title, draw_outlines(&outlines, eye)), vec![draw_depths(&depth)])
}

/// The box of each cell from above, as a PNG.
pub fn draw_cells(tome: &Tome) -> Result<Vec<u8>> {
    let mut outlines = Vec::new();
    for (place, tile) in finest_tiles(tome) {
        for cell in tile.cells() {
            let corners = box_corners(cell.bounds, place, tome.space());
            outlines
                .push((FLOOR_CORNERS.map(|corner| corners[corner]), if cell.flags == 0 { REPORTED } else { CULLED }));
        }
    }
    outlines.sort_by_key(|&(_, colour)| colour == REPORTED);
    let title = format!("Plan of {} cells; grey ones are behind single-sided surfaces", outlines.len());
    Canvas::sheet(&[vec![(title, draw_outlines(&outlines, tome.space().to_world([0.0; 3]).into()))]]).png()
}

/// Measured from `origin`, which it holds.
fn bounds_of(outlines: &[Outline], origin: DVec3) -> Bounds {
    let points = outlines.iter().flat_map(|(points, _)| points).map(|&point| (point - origin).as_vec3());
    Bounds::around(points.chain([Vec3::ZERO]))
}

fn draw_outlines(outlines: &[Outline], origin: DVec3) -> Canvas {
    let bounds = bounds_of(outlines, origin);
    let view = plan_view(bounds, bounds.max.y);
    let mut plan = Canvas::from_fn(view.width, view.height, |_, _| BACKGROUND);
    for (points, colour) in outlines {
        let pixels = points.map(|point| view.pixel(view.relative((point - origin).as_vec3())));
        for corner in 0..pixels.len() {
            plan.line(pixels[corner], pixels[(corner + 1) % pixels.len()], *colour);
        }
    }
    plan
}
