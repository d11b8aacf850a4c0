//! A finished bake, with its report, its preview and its files.

mod export;
mod preview;
mod report;

use anyhow::Result;
use bakehouse_command::{Baked, Failed};
use bakehouse_geometry::Bounds;
use bakehouse_model::writer::short_numbers;
use glam::Vec3;
use serde::Serialize;
use serde_json::{Value, json};

use self::report::Report;
use crate::emitters::Emitter;
use crate::flow_map::FlowMap;
use crate::foam::FoamTexture;
use crate::measure::FrameError;
use crate::projection::Projection;
use crate::settings::Settings;
use crate::source::Source;
use crate::water_clip::WaterClip;

/// A finished bake.
pub struct Flood<'a> {
    source: Source<'a>,
    settings: &'a Settings,
    water: WaterClip,
    effects: Effects,
    report: Report,
}

/// What is baked beside the water, on request.
pub(crate) struct Effects {
    pub emitters: Vec<Emitter>,
    pub foam: Option<FoamTexture>,
    pub flow_map: Option<FlowMap>,
}

impl<'a> Flood<'a> {
    pub(crate) fn new(
        source: Source<'a>,
        settings: &'a Settings,
        projection: Option<&Projection>,
        water: WaterClip,
        errors: Vec<FrameError>,
        effects: Effects,
    ) -> Self {
        let report = Report::new(&water, projection, errors, &effects, settings, &source);
        Self { source, settings, water, effects, report }
    }

    /// Fails if a frame is over `--max-error` or another limit.
    pub fn check_limits(&self) -> Result<()> {
        if self.settings.gates.has_limit() && !self.report.sees_water() {
            let cause = "the camera never sees the water, so no limit can be checked; check --up, --scale and the shot";
            return Err(Failed(format!("{}: {cause}", self.source.name())).into());
        }
        let breaches = self.settings.gates.list_breaches(&self.report.frames);
        if breaches.is_empty() {
            return Ok(());
        }
        let more = if self.settings.remesh.is_some() { "--remesh" } else { "--splash, --patches or --max-joints" };
        let breaches = breaches.join("; ");
        Err(Failed(format!("{}: {breaches}; raise {more}, or see where with --preview", self.source.name())).into())
    }
}

impl Baked for Flood<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        self.report.list_warnings(self.settings)
    }

    fn preview(&self) -> Result<Vec<u8>> {
        if self.settings.animate_preview { preview::draw_animation(self) } else { preview::draw_stills(self) }
    }

    fn summary(&self) -> String {
        self.report.summarise()
    }
}

/// Bounds that are relative to `origin`, as `[min, max]` in world space.
fn world_bounds_json(bounds: Bounds, origin: Vec3) -> Value {
    json!([bounds.min, bounds.max].map(|corner| short_numbers(&(corner + origin).to_array())))
}
