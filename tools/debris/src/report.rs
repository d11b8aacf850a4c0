//! The figures of a bake, and the warnings and summary that follow from them.

use bakehouse_files::text;
use bakehouse_flow::StaticGeometry;
use bakehouse_frames::Frame;
use serde::Serialize;

use crate::physics::{PropMotion, Track};
use crate::props::Prop;

/// The figures of a bake.
#[derive(Debug, Serialize)]
pub struct Report {
    /// How many frames were baked.
    pub frames: usize,
    /// The side of the cells in which the water was measured.
    pub cell_m: f32,
    /// Where the flow came from: `cache`, `estimated`, or `mixed` if only some frames state it.
    pub flow: &'static str,
    /// In the order of their nodes.
    pub props: Vec<PropReport>,
}

/// The figures of one prop. Frames are numbered as in the cache.
#[derive(Debug, Serialize)]
pub struct PropReport {
    /// The name of its top node.
    pub name: String,
    /// The density in its extras, or else `--density`.
    pub density_kg_m3: f32,
    /// Its hull's volume times its density.
    pub mass_kg: f32,
    /// The frame by which the water had touched it.
    pub wet_frame: Option<i64>,
    /// The first frame in which it is not at rest.
    pub moved_frame: Option<i64>,
    /// The length of its centre's path from frame to frame.
    pub path_m: f32,
    /// Its centre's greatest speed.
    pub top_speed_m_s: f32,
    /// The frame by which its centre had been pressed as far as a surface of the set, and was stopped there.
    pub pinned_frame: Option<i64>,
    /// The first frame in which it is below the whole set.
    pub fell_frame: Option<i64>,
}

impl Report {
    pub fn new(props: &[Prop], motion: &PropMotion, frames: &[Frame], set: &StaticGeometry, cell_m: f32) -> Self {
        let flow = match motion.cached_flows {
            0 => "estimated",
            count if count + 1 == frames.len() => "cache",
            _ => "mixed",
        };
        let props = props.iter().zip(&motion.tracks).map(|(prop, track)| PropReport::new(prop, track, frames, set));
        Self { frames: frames.len(), cell_m, flow, props: props.collect() }
    }

    pub fn list_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.props.iter().all(|prop| prop.wet_frame.is_none()) {
            warnings.push("the water touches no prop; check --up, --scale and --range with --preview".to_owned());
        }
        for PropReport { name, pinned_frame, fell_frame, .. } in &self.props {
            if let Some(frame) = pinned_frame {
                warnings.push(format!(
                    "`{name}` is pressed deep into the set at frame {frame}; start it clear of the set, or make it \
                     heavier"
                ));
            }
            if let Some(frame) = fell_frame {
                warnings.push(format!(
                    "`{name}` is below the set from frame {frame}; give the shot a floor or a wall where it falls"
                ));
            }
        }
        warnings
    }

    /// The line that a finished bake prints.
    pub fn summarise(&self) -> String {
        format!(
            "{}, {} of {} moved, the farthest {:.1} m; flow: {}",
            text::counted(self.frames, "frame", "frames"),
            self.props.iter().filter(|prop| prop.moved_frame.is_some()).count(),
            text::counted(self.props.len(), "prop", "props"),
            self.props.iter().map(|prop| prop.path_m).fold(0.0, f32::max),
            self.flow,
        )
    }
}

impl PropReport {
    fn new(prop: &Prop, track: &Track, frames: &[Frame], set: &StaticGeometry) -> Self {
        let poses = &track.poses;
        let moved_frame = poses.iter().position(|pose| *pose != poses[0]);
        let fell_frame = poses.iter().position(|pose| pose.centre.y + prop.hull.radius < set.bounds.min.y);
        let frame_number = |index: Option<usize>| index.map(|index| frames[index].number);
        Self {
            name: prop.name.clone(),
            density_kg_m3: prop.density,
            mass_kg: prop.density * prop.hull.volume,
            wet_frame: frame_number(track.wet_frame),
            moved_frame: frame_number(moved_frame),
            path_m: poses.array_windows().fold(0.0, |path, [from, to]| path + from.centre.distance(to.centre)),
            top_speed_m_s: track.top_speed,
            pinned_frame: frame_number(track.pinned_frame),
            fell_frame: frame_number(fell_frame),
        }
    }
}
