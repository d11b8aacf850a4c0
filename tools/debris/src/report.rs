//! What a bake measured.

use anyhow::Result;
use bakehouse_command::Baked;
use bakehouse_files::text;
use bakehouse_frames::Frame;
use serde::Serialize;

use crate::Debris;
use crate::props::Prop;
use crate::set::Set;
use crate::world::Track;

/// The figures of a bake.
#[derive(Debug, Serialize)]
pub struct Report {
    /// How many were baked.
    pub frames: usize,
    /// The side of the cells in which the water was measured.
    pub cell_m: f32,
    /// Where the flow came from: `cache`, `estimated`, or `mixed` if only some frames state it.
    pub flow: &'static str,
    /// In the order of their nodes.
    pub props: Vec<PropReport>,
}

/// What became of one prop. Frames are numbered as in the cache.
#[derive(Debug, Serialize)]
pub struct PropReport {
    /// Its node's.
    pub name: String,
    /// Its own, or the default.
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
    pub(crate) fn new(
        props: &[Prop],
        tracks: &[Track],
        frames: &[Frame],
        set: &Set,
        cell_m: f32,
        stated_flows: usize,
    ) -> Self {
        let number = |index: Option<usize>| index.map(|index| frames[index].number);
        let prop = |(prop, track): (&Prop, &Track)| PropReport {
            name: prop.name.clone(),
            density_kg_m3: prop.density,
            mass_kg: prop.density * prop.hull.volume,
            wet_frame: number(track.wetted),
            moved_frame: number(track.poses.iter().position(|pose| *pose != track.poses[0])),
            path_m: track.poses.array_windows().fold(0.0, |path, [from, to]| path + from.centre.distance(to.centre)),
            top_speed_m_s: track.top_speed,
            pinned_frame: number(track.pinned),
            fell_frame: number(track.poses.iter().position(|it| it.centre.y + prop.hull.radius < set.bounds.min.y)),
        };
        let flow = match stated_flows {
            0 => "estimated",
            _ if stated_flows + 1 == frames.len() => "cache",
            _ => "mixed",
        };
        Self { frames: frames.len(), cell_m, flow, props: props.iter().zip(tracks).map(prop).collect() }
    }
}

impl Baked for Debris<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.report.props.iter().all(|prop| prop.wet_frame.is_none()) {
            warnings.push("the water touches no prop; check --up, --scale and --range with --preview".to_owned());
        }
        for PropReport { name, pinned_frame, fell_frame, .. } in &self.report.props {
            warnings.extend(pinned_frame.map(|frame| {
                format!(
                    "`{name}` is pressed deep into the set at frame {frame}; start it clear of the set, or make it heavier"
                )
            }));
            warnings.extend(fell_frame.map(|frame| {
                format!("`{name}` is below the set from frame {frame}; give the shot a floor or a wall where it falls")
            }));
        }
        warnings
    }

    fn preview(&self) -> Result<Vec<u8>> {
        self.draw_preview()
    }

    fn summary(&self) -> String {
        let report = &self.report;
        format!(
            "{}, {} of {} moved, the farthest {:.1} m; flow: {}",
            text::counted(report.frames, "frame", "frames"),
            report.props.iter().filter(|prop| prop.moved_frame.is_some()).count(),
            text::counted(report.props.len(), "prop", "props"),
            report.props.iter().map(|prop| prop.path_m).fold(0.0, f32::max),
            report.flow,
        )
    }
}
