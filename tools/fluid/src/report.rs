//! The figures of a bake.

use anyhow::Result;
use bakehouse_command::{Baked, Failed};
use bakehouse_files::text;
use serde::Serialize;

use crate::animate::Animated;
use crate::choose::Choice;
use crate::pose::Pose;
use crate::{Flood, Settings};

const POOR_SILHOUETTE: f32 = 0.7;
/// Joints are no longer added once the skinning error is within this many tolerances.
const SETTLED_ERROR_TOLERANCES: f32 = 2.0;

/// What was chosen, what it costs, and how far it is from the simulation.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The grid's vertices across.
    pub columns: usize,
    /// The grid's vertices along.
    pub rows: usize,
    /// The joints of each patch's skin, its root included.
    pub joints: Vec<usize>,
    /// Those on seams count once.
    pub vertices: usize,
    /// Where vertices share joints: the root mean square of how far that moves them.
    pub skinning_error_m: Option<f32>,
    /// In all patches together.
    pub triangles: usize,
    /// At the first frame.
    pub heading_degrees: f32,
    /// From straight down.
    pub tilt_degrees: f32,
    /// A cell's length over its width.
    pub elongation: f32,
    /// Smaller bodies of water were left out.
    pub spray_size_m: f32,
    /// How far rounding and dropping keys could move a vertex.
    pub tolerance_m: f32,
    /// Translation and rotation keys that were kept.
    pub keys: usize,
    /// Those that were not.
    pub dropped_keys: usize,
    /// `[min, max]` of the whole clip, in the world.
    pub clip_bounds: serde_json::Value,
    /// The mean over the frames in which water is seen.
    pub silhouette_iou: f32,
    /// Likewise.
    pub depth_error_m: f32,
    /// Likewise.
    pub error_m: f32,
    /// The frame with the largest `error_m`.
    pub worst_frame: FrameError,
    /// Every frame.
    pub frames: Vec<FrameError>,
}

/// How one frame differs from the simulation, spray included, seen from the camera or else from above.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct FrameError {
    /// The frame's number.
    pub frame: i64,
    /// When it plays.
    pub seconds: f64,
    /// Separate pieces of water in the bake.
    pub pieces: usize,
    /// Whether the simulation or the bake shows any water.
    pub in_view: bool,
    /// Pixels with water in both, over those with water in either.
    pub silhouette_iou: f32,
    /// The mean gap along the sight lines, where both show water.
    pub depth_error_m: f32,
    /// The mean over all pixels with water. One with water in only one picture counts its distance to the other.
    pub error_m: f32,
}

impl Report {
    /// All but the errors and the bounds.
    pub(crate) fn new(
        animated: &Animated,
        poses: &[Pose],
        choice: &Choice,
        settings: &Settings,
        spray_size_m: f32,
    ) -> Self {
        let (Animated { skin, clip, tolerance_m }, grid) = (animated, &choice.grid);
        let keys = clip.joints.iter().map(|joint| joint.translation.keys.len() + joint.rotation.keys.len()).sum();
        let skinned = if settings.vertex_animation { &[] } else { &grid.patches[..] };
        Self {
            columns: grid.columns,
            rows: grid.rows,
            joints: skinned.iter().map(|patch| skin.joints_of(&patch.vertices(grid)).len() + 1).collect(),
            vertices: grid.vertex_count(),
            skinning_error_m: skin.is_shared.then(|| skin.error(clip, poses)),
            triangles: 2 * (grid.columns - 1) * (grid.rows - 1),
            heading_degrees: choice.headings[0].to_degrees().rem_euclid(360.0),
            tilt_degrees: choice.tilt_degrees,
            elongation: choice.elongation,
            spray_size_m,
            tolerance_m: *tolerance_m,
            keys,
            dropped_keys: 2 * clip.joints.len() * clip.times.len() - keys,
            ..Self::default()
        }
    }

    /// What suggests that the bake was given the wrong axes, units, clock or shot, or too few joints.
    fn warnings(&self) -> Vec<String> {
        let poor: Vec<&FrameError> =
            self.frames.iter().filter(|frame| frame.silhouette_iou < POOR_SILHOUETTE).collect();
        if !self.frames.iter().any(|frame| frame.in_view) {
            vec!["the camera never sees the water, so its error is unknown; check --up, --scale and the shot".into()]
        } else if let Some(FrameError { frame, silhouette_iou, .. }) = poor.first() {
            let count = text::counted(poor.len(), "frame", "frames");
            vec![format!(
                "the silhouette is poor in {count}, first at frame {frame} ({silhouette_iou:.2}); look at --preview, and check --up"
            )]
        } else if let Some(error) = self.skinning_error_m.filter(|_| self.has_threads()) {
            vec![format!(
                "the water splits or joins, and threads about {error:.3} m wide may show between its pieces; leave out --vertices to avoid that"
            )]
        } else {
            Vec::new()
        }
    }

    fn has_threads(&self) -> bool {
        let pieces = || self.frames.iter().map(|frame| frame.pieces).filter(|&pieces| pieces > 0);
        pieces().min() != pieces().max()
    }

    /// Fills in the errors.
    pub(crate) fn with_errors(self, frames: Vec<FrameError>) -> Self {
        let seen: Vec<&FrameError> = frames.iter().filter(|frame| frame.in_view).collect();
        let mean = |figure: fn(&FrameError) -> f32| match seen.len() {
            0 => figure(&frames[0]),
            count => seen.iter().map(|frame| figure(frame)).sum::<f32>() / count as f32,
        };
        Self {
            silhouette_iou: mean(|frame| frame.silhouette_iou),
            depth_error_m: mean(|frame| frame.depth_error_m),
            error_m: mean(|frame| frame.error_m),
            worst_frame: frames
                .iter()
                .fold(frames[0], |worst, &it| if it.error_m > worst.error_m { it } else { worst }),
            frames,
            ..self
        }
    }
}

impl Flood<'_> {
    /// Fails if a frame's error is over `--max-error`.
    pub fn check_error(&self) -> Result<()> {
        let FrameError { frame, error_m, .. } = self.report.worst_frame;
        match self.settings.max_error {
            Some(limit) if error_m > limit => Err(Failed(format!(
                "{}: frame {frame} has an error of {error_m:.4} m, over --max-error {limit}; raise --patches or \
                 --max-joints, or see where with --preview",
                self.source.name()
            ))
            .into()),
            _ => Ok(()),
        }
    }
}

impl Baked for Flood<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        let report = &self.report;
        let mut warnings = report.warnings();
        let used = report.joints.iter().copied().max().unwrap_or(0);
        let is_settled = |error| error <= report.tolerance_m * SETTLED_ERROR_TOLERANCES;
        if report.skinning_error_m.is_some_and(is_settled) && used < self.settings.max_joints {
            warnings
                .push(format!("only {used} joints of a skin are used, since more would gain less than --tolerance"));
        }
        warnings
    }

    fn preview(&self) -> Result<Vec<u8>> {
        self.draw_preview()
    }

    fn summary(&self) -> String {
        let report = &self.report;
        let Report { columns, rows, tilt_degrees, silhouette_iou, worst_frame, .. } = report;
        let skins = text::counted(report.joints.len(), "skin", "skins");
        let carrier = report
            .joints
            .iter()
            .max()
            .map_or("textures".to_owned(), |most| format!("{skins} of at most {most} joints"));
        format!(
            "{}, {columns} x {rows} vertices in {carrier}, tilt {tilt_degrees}°; silhouette \
         {silhouette_iou:.3}, error {:.1} mm, worst {:.1} mm at frame {}",
            text::counted(report.frames.len(), "frame", "frames"),
            report.error_m * 1e3,
            worst_frame.error_m * 1e3,
            worst_frame.frame,
        )
    }
}
