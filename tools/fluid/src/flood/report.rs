//! The figures of a bake, and the warnings and summary that follow from them.

use bakehouse_files::text;
use serde::Serialize;

use super::{Effects, world_bounds_json};
use crate::measure::{Flaws, FrameError};
use crate::playback::BakedSheet;
use crate::projection::Projection;
use crate::settings::Settings;
use crate::source::Source;
use crate::water_clip::WaterClip;

/// A frame whose silhouettes overlap less than this gets a warning: the axes or the grid are probably wrong.
const POOR_SILHOUETTE_IOU: f32 = 0.7;
/// Joints are no longer added once the skinning error is within this many tolerances.
const SETTLED_ERROR_TOLERANCES: f32 = 2.0;
/// A frame with more wrong pixels than this gets a warning, if its mesh has used the next fraction of its triangles.
const MANY_WRONG_PIXELS: f32 = 0.1;
const FULL_MESH_FRACTION: f32 = 0.9;
/// A frame with more than this gets one in any case.
const VERY_MANY_WRONG_PIXELS: f32 = 0.25;
/// The sheet gets a warning if it lies across more dry ground than this many cells.
const MAX_EXPOSED_CELLS: f32 = 10.0;

/// What was chosen, what it costs, and how far it is from the simulation.
#[derive(Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub sheet: SheetReport,
    /// The triangles of the heaviest frame's own mesh.
    pub mesh_triangles: usize,
    /// Bodies of water with a smaller diagonal were left out.
    pub spray_size_m: f32,
    /// `[min, max]` of the whole clip, in world space.
    pub clip_bounds: serde_json::Value,
    /// With a flow map: `cache`, `surface` or `mixed`, for where its velocities come from.
    pub flow: Option<&'static str>,
    /// This and the next four are means over the frames in which water is seen.
    pub silhouette_iou: f32,
    pub depth_error_m: f32,
    pub error_m: f32,
    pub wrong_pixels: f32,
    pub wrong_pixels_aside: f32,
    /// The largest of each figure in any frame.
    pub worst: Flaws,
    pub worst_aside: Flaws,
    /// The frame with the largest `error_m`.
    pub worst_frame: FrameError,
    /// The errors of every frame.
    pub frames: Vec<FrameError>,
}

/// The grid and its animation. Without a sheet the counts are zero, and the rest is null.
#[derive(Debug, Default, Serialize)]
pub struct SheetReport {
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
    /// The side that the rays come from.
    pub heading_degrees: Option<f32>,
    /// The rays' lean from straight down.
    pub tilt_degrees: Option<f32>,
    /// A cell's length over its width.
    pub elongation: Option<f32>,
    /// How far rounding and dropping keys could move a vertex.
    pub tolerance_m: Option<f32>,
    /// Translation and rotation keys that were kept.
    pub keys: usize,
    /// Translation and rotation keys that were dropped.
    pub dropped_keys: usize,
    /// The first frame in which the sheet shows across a gap in the water.
    #[serde(skip)]
    first_exposed_frame: Option<usize>,
    /// Whether it collapses some columns in some frames and not in others.
    #[serde(skip)]
    pinches_at_times: bool,
}

impl SheetReport {
    fn new(sheet: &BakedSheet, projection: &Projection, settings: &Settings) -> Self {
        let BakedSheet { grid, skin, clip, gaps, .. } = sheet;
        let keys = clip.joints.iter().map(|joint| joint.translation.keys.len() + joint.rotation.keys.len()).sum();
        let skinned_patches = if settings.vertex_animation { &[] } else { &grid.patches[..] };
        let wet_gaps = || gaps.iter().filter(|gaps| !gaps.is_dry.is_empty());
        Self {
            columns: grid.columns,
            rows: grid.rows,
            joints: skinned_patches.iter().map(|patch| skin.used_joints(&patch.vertices(grid)).len() + 1).collect(),
            vertices: grid.vertex_count(),
            skinning_error_m: sheet.skinning_error_m,
            triangles: grid.triangle_count() - sheet.hidden_triangles.len(),
            heading_degrees: Some(projection.heading.to_degrees().rem_euclid(360.0)),
            tilt_degrees: Some(projection.tilt_degrees),
            elongation: Some(projection.elongation),
            tolerance_m: Some(sheet.tolerance_m),
            keys,
            dropped_keys: 2 * clip.joints.len() * clip.times.len() - keys,
            first_exposed_frame: (0..gaps.len())
                .find(|&frame| sheet.exposed_area(frame) > projection.cell_side.powi(2) * MAX_EXPOSED_CELLS),
            pinches_at_times: wet_gaps().any(|gaps| gaps.is_pinched) && !wet_gaps().all(|gaps| gaps.is_pinched),
        }
    }
}

impl Report {
    pub fn new(
        water: &WaterClip,
        projection: Option<&Projection>,
        frames: Vec<FrameError>,
        effects: &Effects,
        settings: &Settings,
        source: &Source,
    ) -> Self {
        let counted: Vec<FrameError> = frames.iter().map(|frame| frame.counted()).collect();
        let sheet = water.sheet.as_ref().zip(projection);
        let worse = |worst: FrameError, &frame: &FrameError| if frame.error_m > worst.error_m { frame } else { worst };
        let name_flow = |cached_count: usize| match cached_count {
            0 => "surface",
            _ if cached_count + 1 == source.simulation().frames().len() => "cache",
            _ => "mixed",
        };
        Self {
            sheet: sheet.map(|(sheet, projection)| SheetReport::new(sheet, projection, settings)).unwrap_or_default(),
            mesh_triangles: water.meshes.max_triangles(),
            spray_size_m: source.spray_size,
            clip_bounds: world_bounds_json(water.bounds, source.origin),
            flow: effects.flow_map.as_ref().map(|map| name_flow(map.cached_count)),
            silhouette_iou: mean_in_view(&counted, |frame| frame.silhouette_iou),
            depth_error_m: mean_in_view(&counted, |frame| frame.depth_error_m),
            error_m: mean_in_view(&counted, |frame| frame.error_m),
            wrong_pixels: mean_in_view(&counted, |frame| frame.flaws.wrong_pixels),
            wrong_pixels_aside: mean_in_view(&counted, |frame| frame.aside.unwrap_or_default().wrong_pixels),
            worst: counted.iter().map(|frame| frame.flaws).fold(Flaws::default(), Flaws::max),
            worst_aside: counted.iter().filter_map(|frame| frame.aside).fold(Flaws::default(), Flaws::max),
            worst_frame: counted.iter().fold(frames[0], worse),
            frames,
        }
    }

    pub fn sees_water(&self) -> bool {
        self.frames.iter().any(|frame| frame.in_view)
    }

    pub fn list_warnings(&self, settings: &Settings) -> Vec<String> {
        [
            self.view_warning(),
            self.gap_warning(),
            self.wrong_pixels_warning(settings),
            self.unused_joints_warning(settings.joints_per_skin()),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// The gravest sign that the bake was given the wrong axes, units, clock or shot, or too few joints.
    fn view_warning(&self) -> Option<String> {
        if !self.sees_water() {
            return Some(
                "the camera never sees the water, so its error is unknown; check --up, --scale and the shot".into(),
            );
        }

        let poor_frames: Vec<&FrameError> =
            self.frames.iter().filter(|frame| frame.counted().silhouette_iou < POOR_SILHOUETTE_IOU).collect();
        let FrameError { frame, silhouette_iou, .. } = poor_frames.first()?;
        let count = text::counted(poor_frames.len(), "frame", "frames");
        Some(format!(
            "the silhouette is poor in {count}, first at frame {frame} ({silhouette_iou:.2}); look at --preview, and \
             check --up"
        ))
    }

    fn gap_warning(&self) -> Option<String> {
        if let Some(frame) = self.sheet.first_exposed_frame {
            return Some(format!(
                "from frame {} the sheet lies across dry ground, level with the water's foot; put the ground in --shot to \
                 hide it there, or bake with --remesh",
                self.frames[frame].frame
            ));
        }
        let error = self.sheet.skinning_error_m.filter(|_| self.sheet.pinches_at_times)?;
        Some(format!(
            "the water splits or joins, and threads about {error:.3} m wide may show between its pieces; put the ground in \
             --shot, or leave out --vertices"
        ))
    }

    fn wrong_pixels_warning(&self, settings: &Settings) -> Option<String> {
        let is_full =
            |frame: &FrameError| frame.mesh_triangles as f32 > settings.mesh_triangles() as f32 * FULL_MESH_FRACTION;
        let is_poor = |frame: &FrameError| {
            frame.flaws.wrong_pixels > if is_full(frame) { MANY_WRONG_PIXELS } else { VERY_MANY_WRONG_PIXELS }
        };
        let frame = self.frames.iter().map(|frame| frame.counted()).find(is_poor)?;
        let way_out = match settings.remesh {
            _ if !is_full(&frame) => "see where with --preview",
            Some(_) => "its mesh is full, so raise --remesh, or leave small drops out with --spray-size",
            None => "its mesh is full, so raise --splash, or leave small drops out with --spray-size",
        };
        Some(format!(
            "in frame {}, {:.0}% of the water's pixels are wrong; {way_out}",
            frame.frame,
            frame.flaws.wrong_pixels * 100.0
        ))
    }

    fn unused_joints_warning(&self, max_joints: usize) -> Option<String> {
        let used = self.sheet.joints.iter().copied().max().unwrap_or(0);
        let is_settled = self.sheet.skinning_error_m? <= self.sheet.tolerance_m? * SETTLED_ERROR_TOLERANCES;
        (is_settled && used < max_joints)
            .then(|| format!("only {used} joints of a skin are used, since more would gain less than --tolerance"))
    }

    /// The line that a finished bake prints.
    pub fn summarise(&self) -> String {
        let SheetReport { columns, rows, joints, tilt_degrees, .. } = &self.sheet;
        let storage = match joints.iter().max() {
            Some(max) => format!("{} of at most {max} joints", text::counted(joints.len(), "skin", "skins")),
            None => "textures".to_owned(),
        };
        let sheet = tilt_degrees.map(|tilt| format!("{columns} x {rows} vertices in {storage}, tilt {tilt}°"));
        let triangles = text::counted(self.mesh_triangles, "triangle", "triangles");
        let meshes = (self.mesh_triangles > 0).then(|| format!("meshes of up to {triangles}"));
        let frames = text::counted(self.frames.len(), "frame", "frames");
        let parts = [Some(frames), sheet, meshes].into_iter().flatten().collect::<Vec<_>>().join(", ");
        if !self.sees_water() {
            return parts;
        }
        format!(
            "{parts}; {:.1}% of pixels wrong, error {:.1} mm, worst {:.1} mm at frame {}",
            self.wrong_pixels * 100.0,
            self.error_m * 1e3,
            self.worst_frame.error_m * 1e3,
            self.worst_frame.frame,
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
