//! The picture that an artist judges a bake by: a few frames from the camera, and the props' paths from above.

use anyhow::Result;
use bakehouse_geometry::{Bounds, Camera, DepthImage, Mesh, View};
use bakehouse_preview::{Canvas, Colour, shade};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::Debris;

const PIXELS: usize = 480 * 270;
const ASPECT: f32 = 16.0 / 9.0;
const SHOWN_FRAMES: usize = 6;
const COLUMNS: usize = 3;
const WATER: Colour = [70, 150, 230];
const SET: Colour = [150, 143, 130];
const WALLS: Colour = [30, 28, 25];
const PROPS: [Colour; 6] =
    [[255, 190, 90], [140, 230, 120], [240, 140, 240], [255, 110, 100], [255, 245, 130], [250, 250, 250]];

impl Debris<'_> {
    pub(crate) fn draw_preview(&self) -> Result<Vec<u8>> {
        let set = &self.set;
        let frames = self.water.frames();
        let cameras = self.cameras();
        let mut shown: Vec<usize> = (0..SHOWN_FRAMES).map(|at| at * (frames.len() - 1) / (SHOWN_FRAMES - 1)).collect();
        shown.dedup();
        let (plan, roof) = self.plan();
        // A ceiling would hide everything from above.
        let is_low = |triangle: &[u32; 3]| triangle.iter().any(|&corner| set.positions[corner as usize].y < roof);
        let unroofed = Mesh { triangles: set.triangles.iter().copied().filter(is_low).collect(), ..set.clone() };
        let pictures = |index: usize| {
            let water = self.water.read(index)?;
            let number = frames[index].number;
            let view = cameras.get(index).map(|camera| View::from_camera(camera, PIXELS));
            let seen = view.map(|view| (format!("Frame {number}"), self.draw(index, &water, set, &view)));
            let mut picture = self.draw(index, &water, &unroofed, &plan);
            outline_walls(&mut picture, set, &plan);
            for (prop, track) in self.tracks.iter().enumerate() {
                for pair in track.poses[..=index].array_windows::<2>() {
                    let [from, to] = pair.map(|pose| plan.pixel(plan.relative(pose.centre)));
                    picture.line(from, to, PROPS[prop % PROPS.len()]);
                }
            }
            Ok((seen, (format!("Frame {number}: paths from above"), picture)))
        };
        let pictures: Vec<Result<_>> = shown.into_par_iter().map(pictures).collect();
        let (seen, from_above): (Vec<_>, Vec<_>) = pictures.into_iter().collect::<Result<_>>()?;
        let seen: Vec<_> = seen.into_iter().flatten().collect();
        let rows: Vec<_> = seen.chunks(COLUMNS).chain(from_above.chunks(COLUMNS)).map(<[_]>::to_vec).collect();
        Canvas::sheet(&rows).png()
    }

    /// The shot's first perspective camera in each frame, if it has one.
    fn cameras(&self) -> Vec<Camera> {
        let camera = self.shot.cameras().into_iter().find(|camera| !camera.orthographic);
        let seconds = self.water.frames().iter().map(|frame| frame.seconds);
        camera.map_or_else(Vec::new, |camera| self.shot.camera_track(&camera, seconds))
    }

    /// A view from above that holds every path, and the greatest height that a prop reaches.
    fn plan(&self) -> (View, f32) {
        let reach = self.props.iter().zip(&self.tracks).flat_map(|(prop, track)| {
            track.poses.iter().flat_map(|pose| [pose.centre - prop.hull.radius, pose.centre + prop.hull.radius])
        });
        let bounds = Bounds::around(reach);
        let size = bounds.size();
        let up = if size.x >= size.z { Vec3::NEG_Z } else { Vec3::NEG_X };
        let half_height = 0.55 * size.x.min(size.z).max(size.x.max(size.z) / ASPECT);
        let half_extent = Vec2::new(ASPECT, 1.0) * half_height;
        (View::orthographic(bounds.centre(), Vec3::NEG_Y, up, half_extent, PIXELS), bounds.max.y)
    }

    /// The water lets what is in it show through.
    fn draw(&self, index: usize, water: &Mesh, set: &Mesh, view: &View) -> Canvas {
        let (mut solids, mut colours) = (set.clone(), vec![SET; set.triangles.len()]);
        for (number, (prop, track)) in self.props.iter().zip(&self.tracks).enumerate() {
            let positions = prop.mesh.positions.iter().map(|&it| track.poses[index].carry(it, prop.hull.centre));
            solids.append(&Mesh { positions: positions.collect(), triangles: prop.mesh.triangles.clone() });
            colours.resize(solids.triangles.len(), PROPS[number % PROPS.len()]);
        }
        let (behind, surface) = (DepthImage::draw(&solids, view), DepthImage::draw(water, view));
        Canvas::from_fn(view.width, view.height, |x, y| {
            let (pixel, sight_line) = (y * view.width + x, view.ray(x, y).1);
            let triangle = behind.triangles[pixel] as usize;
            let solid = match behind.depths[pixel] {
                f32::INFINITY => [0; 3],
                _ => shade(colours[triangle], solids.area_normal(triangle), sight_line),
            };
            if surface.depths[pixel] >= behind.depths[pixel] {
                return solid;
            }
            let wet = shade(WATER, water.area_normal(surface.triangles[pixel] as usize), sight_line);
            std::array::from_fn(|channel| solid[channel] / 4 + wet[channel] / 4 * 3)
        })
    }
}

/// From above a wall is edge on, so this draws where the view's own plane cuts the set.
fn outline_walls(picture: &mut Canvas, set: &Mesh, plan: &View) {
    for triangle in 0..set.triangles.len() {
        let [a, b, c] = set.corners(triangle).map(|corner| plan.relative(corner));
        let cut = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from.z < 0.0) != (to.z < 0.0));
        let mut ends = cut.map(|(from, to)| plan.pixel(from.lerp(to, from.z / (from.z - to.z))));
        if let Some((from, to)) = ends.next().zip(ends.next()) {
            picture.line(from, to, WALLS);
        }
    }
}
