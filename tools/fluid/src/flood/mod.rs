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
use crate::foam::FoamTexture;
use crate::measure::FrameError;
use crate::playback::BakedMesh;
use crate::projection::Projection;
use crate::settings::Settings;
use crate::source::Source;

/// A finished bake.
pub struct Flood<'a> {
    source: Source<'a>,
    settings: &'a Settings,
    mesh: BakedMesh,
    emitters: Vec<Emitter>,
    foam: Option<FoamTexture>,
    report: Report,
}

impl<'a> Flood<'a> {
    pub(crate) fn new(
        source: Source<'a>,
        settings: &'a Settings,
        projection: &Projection,
        mesh: BakedMesh,
        errors: Vec<FrameError>,
        emitters: Vec<Emitter>,
        foam: Option<FoamTexture>,
    ) -> Self {
        let report = Report::new(&mesh, projection, errors, settings, &source);
        Self { source, settings, mesh, emitters, foam, report }
    }

    /// Fails if a frame's error is over `--max-error`.
    pub fn check_error(&self) -> Result<()> {
        let FrameError { frame, error_m, .. } = self.report.worst_frame;
        let Some(limit) = self.settings.max_error.filter(|&limit| error_m > limit) else { return Ok(()) };
        let message = format!(
            "{}: frame {frame} has an error of {error_m:.4} m, over --max-error {limit}; raise --patches or \
             --max-joints, or see where with --preview",
            self.source.name()
        );
        Err(Failed(message).into())
    }
}

impl Baked for Flood<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        self.report.list_warnings(self.settings.max_joints)
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw_preview(self)
    }

    fn summary(&self) -> String {
        self.report.summarise()
    }
}

/// Bounds that are relative to `origin`, as `[min, max]` in world space.
fn world_bounds_json(bounds: Bounds, origin: Vec3) -> Value {
    json!([bounds.min, bounds.max].map(|corner| short_numbers(&(corner + origin).to_array())))
}
