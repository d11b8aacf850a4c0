//! The picture that an artist judges a bake by: a few frames from the camera, and the props' paths from above.

use anyhow::Result;
use bakehouse_geometry::{Bounds, Camera, DepthImage, Mesh, View};
use bakehouse_preview::{Canvas, Colour, shade};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::Debris;

/// In each panel.
const PIXELS: usize = 480 * 270;
/// Evenly spaced from the first frame to the last.
const SHOWN_FRAMES: usize = 6;
const PANELS_PER_ROW: usize = 3;
/// Half the height of the view from above, as a fraction of the paths' size. Over a half leaves a border.
const TOP_VIEW_HALF_HEIGHT: f32 = 0.55;
/// The water's opacity, in quarters. Sunken props show through the rest.
const WATER_OPACITY_QUARTERS: u8 = 3;

const WATER: Colour = [70, 150, 230];
const SET: Colour = [150, 143, 130];
const WALLS: Colour = [30, 28, 25];
const PROPS: [Colour; 6] =
    [[255, 190, 90], [140, 230, 120], [240, 140, 240], [255, 110, 100], [255, 245, 130], [250, 250, 250]];

impl Debris<'_> {
    /// A PNG with the panels from the camera, if there is one, over those from above.
    pub(crate) fn draw_preview(&self) -> Result<Vec<u8>> {
        let frames = self.water.frames();
        let mut shown: Vec<usize> =
            (0..SHOWN_FRAMES).map(|panel| panel * (frames.len() - 1) / (SHOWN_FRAMES - 1)).collect();
        shown.dedup();

        let cameras = self.track_camera();
        let path_bounds = self.bound_paths();
        let top_view = top_view(path_bounds);
        let unroofed_set = remove_roof(&self.set.mesh, path_bounds.max.y);
        let draw_panels = |frame: usize| {
            let water = self.water.read(frame)?;
            let number = frames[frame].number;
            let from_camera = cameras.get(frame).map(|camera| {
                let view = View::from_camera(camera, PIXELS);
                (format!("Frame {number}"), self.draw_frame(frame, &water, &self.set.mesh, &view))
            });
            let mut from_above = self.draw_frame(frame, &water, &unroofed_set, &top_view);
            outline_walls(&mut from_above, &self.set.mesh, &top_view);
            self.draw_paths(&mut from_above, frame, &top_view);
            Ok((from_camera, (format!("Frame {number}: paths from above"), from_above)))
        };
        let panels: Vec<Result<_>> = shown.into_par_iter().map(draw_panels).collect();

        let (from_camera, from_above): (Vec<_>, Vec<_>) = panels.into_iter().collect::<Result<_>>()?;
        let from_camera: Vec<_> = from_camera.into_iter().flatten().collect();
        let rows = from_camera.chunks(PANELS_PER_ROW).chain(from_above.chunks(PANELS_PER_ROW));
        Canvas::sheet(&rows.map(<[_]>::to_vec).collect::<Vec<_>>()).png()
    }

    /// The shot's first perspective camera in each frame, if it has one.
    fn track_camera(&self) -> Vec<Camera> {
        let camera = self.shot.cameras().into_iter().find(|camera| !camera.orthographic && camera.unread.is_none());
        let seconds = self.water.frames().iter().map(|frame| frame.seconds);
        camera.map_or_else(Vec::new, |camera| self.shot.camera_track(&camera, seconds))
    }

    /// The box that holds every prop in every frame.
    fn bound_paths(&self) -> Bounds {
        Bounds::around(self.props.iter().zip(&self.tracks).flat_map(|(prop, track)| {
            track.poses.iter().flat_map(|pose| [pose.centre - prop.hull.radius, pose.centre + prop.hull.radius])
        }))
    }

    /// Each prop's path as far as a frame.
    fn draw_paths(&self, panel: &mut Canvas, frame: usize, view: &View) {
        for (track, &colour) in self.tracks.iter().zip(PROPS.iter().cycle()) {
            for pair in track.poses[..=frame].array_windows::<2>() {
                let [from, to] = pair.map(|pose| view.pixel(view.relative(pose.centre)));
                panel.line(from, to, colour);
            }
        }
    }

    /// The set and the props, with translucent water over them.
    fn draw_frame(&self, frame: usize, water: &Mesh, set: &Mesh, view: &View) -> Canvas {
        let (solids, colours) = self.place_solids(frame, set);
        let solid_image = DepthImage::draw(&solids, view);
        let water_image = DepthImage::draw(water, view);
        Canvas::from_fn(view.width, view.height, |x, y| {
            let pixel = y * view.width + x;
            let (_, sight_line) = view.ray(x, y);
            let triangle = solid_image.triangles[pixel] as usize;
            let solid = match solid_image.depths[pixel] {
                f32::INFINITY => [0; 3],
                _ => shade(colours[triangle], solids.area_normal(triangle), sight_line),
            };
            if water_image.depths[pixel] >= solid_image.depths[pixel] {
                return solid;
            }
            let surface = shade(WATER, water.area_normal(water_image.triangles[pixel] as usize), sight_line);
            std::array::from_fn(|channel| {
                solid[channel] / 4 * (4 - WATER_OPACITY_QUARTERS) + surface[channel] / 4 * WATER_OPACITY_QUARTERS
            })
        })
    }

    /// The set and the props in one frame as one mesh, and the colour of each triangle.
    fn place_solids(&self, frame: usize, set: &Mesh) -> (Mesh, Vec<Colour>) {
        let mut solids = set.clone();
        let mut colours = vec![SET; set.triangles.len()];
        for ((prop, track), &colour) in self.props.iter().zip(&self.tracks).zip(PROPS.iter().cycle()) {
            let pose = track.poses[frame];
            let positions = prop.mesh.positions.iter().map(|&point| pose.transform_point(point, prop.hull.centre));
            solids.append(&Mesh { positions: positions.collect(), triangles: prop.mesh.triangles.clone() });
            colours.resize(solids.triangles.len(), colour);
        }
        (solids, colours)
    }
}

/// An orthographic view down on a box, with its longer side across the picture.
fn top_view(bounds: Bounds) -> View {
    let size = bounds.size();
    let up = if size.x >= size.z { Vec3::NEG_Z } else { Vec3::NEG_X };
    let fitted_height = size.x.min(size.z).max(size.x.max(size.z) / Camera::DEFAULT_ASPECT);
    let half_extent = Vec2::new(Camera::DEFAULT_ASPECT, 1.0) * (TOP_VIEW_HALF_HEIGHT * fitted_height);
    View::orthographic(bounds.centre(), Vec3::NEG_Y, up, half_extent, PIXELS)
}

/// The set without the triangles that are wholly above a height, which would hide everything from above.
fn remove_roof(set: &Mesh, height: f32) -> Mesh {
    let reaches_below = |triangle: &[u32; 3]| triangle.iter().any(|&corner| set.positions[corner as usize].y < height);
    Mesh { positions: set.positions.clone(), triangles: set.triangles.iter().copied().filter(reaches_below).collect() }
}

/// From above a wall is edge on, so this draws where the view's own plane cuts the set.
fn outline_walls(panel: &mut Canvas, set: &Mesh, view: &View) {
    for triangle in 0..set.triangles.len() {
        let [a, b, c] = set.corners(triangle).map(|corner| view.relative(corner));
        let cut_edges = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from.z < 0.0) != (to.z < 0.0));
        let mut ends = cut_edges.map(|(from, to)| view.pixel(from.lerp(to, from.z / (from.z - to.z))));
        if let Some((from, to)) = ends.next().zip(ends.next()) {
            panel.line(from, to, WALLS);
        }
    }
}
