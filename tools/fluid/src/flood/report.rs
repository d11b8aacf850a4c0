//! The figures of a bake, and the warnings and summary that follow from them.

use bakehouse_files::text;
use serde::Serialize;

use super::world_bounds_json;
use crate::measure::FrameError;
use crate::playback::BakedMesh;
use crate::projection::Projection;
use crate::settings::Settings;
use crate::source::Source;

/// A frame whose silhouettes overlap less than this gets a warning: the axes or the grid are probably wrong.
const POOR_SILHOUETTE_IOU: f32 = 0.7;
/// Joints are no longer added once the skinning error is within this many tolerances.
const SETTLED_ERROR_TOLERANCES: f32 = 2.0;

/// What was chosen, what it costs, and how far it is from the simulation.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The grid's vertices across.
    pub columns: usize,
    /// The grid's vertices along.
    pub rows: usize,
    /// The joints of each patch's skin, its root included.
    pub joints: Vec<usize>,
    /// The grid's vertices, counting those on seams once.
    pub vertices: usize,
    /// Where vertices share joints: the root mean square of how far that moves them.
    pub skinning_error_m: Option<f32>,
    /// The triangles of all patches together.
    pub triangles: usize,
    /// The side that the rays come from in the first frame.
    pub heading_degrees: f32,
    /// The rays' lean from straight down.
    pub tilt_degrees: f32,
    /// A cell's length over its width.
    pub elongation: f32,
    /// Bodies of water with a smaller diagonal were left out.
    pub spray_size_m: f32,
    /// How far rounding and dropping keys could move a vertex.
    pub tolerance_m: f32,
    /// Translation and rotation keys that were kept.
    pub keys: usize,
    /// Translation and rotation keys that were dropped.
    pub dropped_keys: usize,
    /// `[min, max]` of the whole clip, in world space.
    pub clip_bounds: serde_json::Value,
    /// The mean `silhouette_iou` of the frames in which water is seen.
    pub silhouette_iou: f32,
    /// The mean `depth_error_m` of the frames in which water is seen.
    pub depth_error_m: f32,
    /// The mean `error_m` of the frames in which water is seen.
    pub error_m: f32,
    /// The frame with the largest `error_m`.
    pub worst_frame: FrameError,
    /// The errors of every frame.
    pub frames: Vec<FrameError>,
}

impl Report {
    pub fn new(
        mesh: &BakedMesh,
        projection: &Projection,
        frames: Vec<FrameError>,
        settings: &Settings,
        source: &Source,
    ) -> Self {
        let BakedMesh { grid, skin, clip, .. } = mesh;
        let keys = clip.joints.iter().map(|joint| joint.translation.keys.len() + joint.rotation.keys.len()).sum();
        let skinned_patches = if settings.vertex_animation { &[] } else { &grid.patches[..] };
        let worse = |worst: FrameError, &frame: &FrameError| if frame.error_m > worst.error_m { frame } else { worst };
        Self {
            columns: grid.columns,
            rows: grid.rows,
            joints: skinned_patches.iter().map(|patch| skin.used_joints(&patch.vertices(grid)).len() + 1).collect(),
            vertices: grid.vertex_count(),
            skinning_error_m: mesh.skinning_error_m,
            triangles: 2 * (grid.columns - 1) * (grid.rows - 1),
            heading_degrees: projection.headings[0].to_degrees().rem_euclid(360.0),
            tilt_degrees: projection.tilt_degrees,
            elongation: projection.elongation,
            spray_size_m: source.spray_size,
            tolerance_m: mesh.tolerance_m,
            keys,
            dropped_keys: 2 * clip.joints.len() * clip.times.len() - keys,
            clip_bounds: world_bounds_json(mesh.bounds, source.origin),
            silhouette_iou: mean_in_view(&frames, |frame| frame.silhouette_iou),
            depth_error_m: mean_in_view(&frames, |frame| frame.depth_error_m),
            error_m: mean_in_view(&frames, |frame| frame.error_m),
            worst_frame: frames.iter().fold(frames[0], worse),
            frames,
        }
    }

    pub fn list_warnings(&self, max_joints: usize) -> Vec<String> {
        self.quality_warning().into_iter().chain(self.unused_joints_warning(max_joints)).collect()
    }

    /// The gravest sign that the bake was given the wrong axes, units, clock or shot, or too few joints.
    fn quality_warning(&self) -> Option<String> {
        if !self.frames.iter().any(|frame| frame.in_view) {
            return Some(
                "the camera never sees the water, so its error is unknown; check --up, --scale and the shot".into(),
            );
        }

        let poor_frames: Vec<&FrameError> =
            self.frames.iter().filter(|frame| frame.silhouette_iou < POOR_SILHOUETTE_IOU).collect();
        if let Some(FrameError { frame, silhouette_iou, .. }) = poor_frames.first() {
            let count = text::counted(poor_frames.len(), "frame", "frames");
            return Some(format!(
                "the silhouette is poor in {count}, first at frame {frame} ({silhouette_iou:.2}); look at --preview, \
                 and check --up"
            ));
        }

        let error = self.skinning_error_m.filter(|_| self.splits_or_joins())?;
        Some(format!(
            "the water splits or joins, and threads about {error:.3} m wide may show between its pieces; leave out \
             --vertices to avoid that"
        ))
    }

    fn splits_or_joins(&self) -> bool {
        let piece_counts = || self.frames.iter().map(|frame| frame.pieces).filter(|&pieces| pieces > 0);
        piece_counts().min() != piece_counts().max()
    }

    fn unused_joints_warning(&self, max_joints: usize) -> Option<String> {
        let used = self.joints.iter().copied().max().unwrap_or(0);
        let is_settled = self.skinning_error_m? <= self.tolerance_m * SETTLED_ERROR_TOLERANCES;
        (is_settled && used < max_joints)
            .then(|| format!("only {used} joints of a skin are used, since more would gain less than --tolerance"))
    }

    /// The line that a finished bake prints.
    pub fn summarise(&self) -> String {
        let Self { columns, rows, tilt_degrees, silhouette_iou, worst_frame, .. } = self;
        let frames = text::counted(self.frames.len(), "frame", "frames");
        let storage = match self.joints.iter().max() {
            Some(max) => format!("{} of at most {max} joints", text::counted(self.joints.len(), "skin", "skins")),
            None => "textures".to_owned(),
        };
        format!(
            "{frames}, {columns} x {rows} vertices in {storage}, tilt {tilt_degrees}°; silhouette \
             {silhouette_iou:.3}, error {:.1} mm, worst {:.1} mm at frame {}",
            self.error_m * 1e3,
            worst_frame.error_m * 1e3,
            worst_frame.frame,
        )
    }
}

/// The mean of a figure over the frames in which water is seen; the first frame's if there are none.
fn mean_in_view(frames: &[FrameError], figure: fn(&FrameError) -> f32) -> f32 {
    let in_view = || frames.iter().filter(|frame| frame.in_view);
    match in_view().count() {
        0 => figure(&frames[0]),
        count => in_view().map(figure).sum::<f32>() / count as f32,
    }
}
