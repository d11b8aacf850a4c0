//! Bakes a fluid simulation for an engine. A grid of rays lays a sheet on the water in each frame, whose vertices get
//! joints. What the sheet cannot hold becomes a small mesh for each frame.
//!
//! `run_stages` lists the stages in order, and each has a module. `source`, `surface`, `projection`, `camera` and
//! `smoothing` hold what several stages use.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod airborne;
mod animate;
mod camera;
mod choose;
mod drape;
mod emitters;
mod error;
mod flood;
mod flow_map;
mod foam;
mod gates;
mod layout;
mod limits;
mod looping;
mod measure;
mod meshes;
mod plan;
mod playback;
mod pose;
mod projection;
mod settings;
mod smoothing;
mod source;
mod surface;
mod survey;
mod uvs;
mod water_clip;

use anyhow::{Result, bail};
use bakehouse_command::{Stages, Wanted};
use bakehouse_frames::Frames;

use crate::choose::Choice;
use crate::drape::Sheet;
use crate::error::refuse;
use crate::flood::Effects;
pub use crate::flood::Flood;
use crate::layout::ReadWater;
use crate::looping::CrossFade;
use crate::measure::Measurer;
use crate::meshes::{FrameMeshes, Mesher};
use crate::playback::BakedSheet;
use crate::pose::PosedSurface;
use crate::projection::Projection;
pub use crate::settings::Settings;
use crate::source::Source;
pub use crate::source::{Shot, ShotOptions};
use crate::survey::SampleFrame;
use crate::water_clip::WaterClip;

/// Rises whenever the same simulation, shot and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 5;

/// Bakes a simulation. Each thread holds one frame at a time, so frames are read several times.
pub fn bake<'a>(
    frames: &'a dyn Frames,
    shot: &'a Shot,
    settings: &'a Settings,
    wanted: Wanted,
    stages: &Stages,
) -> Result<Flood<'a>> {
    if settings.animate_preview && !wanted.preview {
        bail!("--animate-preview needs a file to write; give --preview too");
    }
    settings.check_engine()?;
    run_stages(frames, shot, settings, wanted, stages).map_err(|error| error::name_simulation(error, frames))
}

fn run_stages<'a>(
    frames: &'a dyn Frames,
    shot: &'a Shot,
    settings: &'a Settings,
    wanted: Wanted,
    stages: &Stages,
) -> Result<Flood<'a>> {
    limits::check_output_size(frames.frames().len(), settings)?;
    let cross_fade = settings.loop_seconds.map(|seconds| CrossFade::new(frames.frames(), seconds)).transpose()?;
    let (mut source, samples) = stages.run("survey", || survey::sample_frames(frames, shot, settings))?;

    let draped = settings.remesh.is_none().then(|| drape_sheets(samples, settings, &source, stages)).transpose()?;
    let (projection, mut sheets) = draped.unzip();
    let mut faded_sheets = Vec::new();
    if let Some(cross_fade) = cross_fade {
        faded_sheets = sheets.as_mut().map_or(Ok(faded_sheets), |sheets| cross_fade.close_loop(sheets))?;
        source = source.into_loop(cross_fade.overlap);
    }
    let skinned = sheets
        .zip(projection.as_ref())
        .map(|(sheets, projection)| skin_sheets(sheets, projection, settings, &source, stages));
    let (posed, sheet) = skinned.transpose()?.unzip();

    let mesher = Mesher {
        source: &source,
        max_triangles: settings.mesh_triangles(),
        sheet: sheet.as_ref().zip(projection.as_ref()),
        cross_fade: cross_fade.map(|cross_fade| (cross_fade, &faded_sheets[..])),
    };
    let meshes = if mesher.max_triangles > 0 { mesher.mesh_frames(stages)? } else { FrameMeshes::default() };
    let water = WaterClip::new(sheet, meshes);
    if water.bounds.is_empty() {
        refuse!("no triangle is left; raise --remesh, and check that the water does not lie inside the set");
    }

    let looks_aside = wanted.report || settings.gates.needs_views_aside();
    let measured = Measurer { water: &water, posed: posed.as_ref(), source: &source, settings, looks_aside }
        .measure_frames(stages)?;
    drop(posed);
    let effects = Effects {
        emitters: emitters::track_emitters(measured.spray_sites, settings.emitters, &source, stages),
        foam: foam::bake_texture(measured.foam_samples, source.frames(), stages)?,
        flow_map: settings
            .flow_map
            .then(|| flow_map::bake_flow_map(&water, cross_fade, &source, stages))
            .transpose()?,
    };
    Ok(Flood::new(source, settings, projection.as_ref(), water, measured.errors, effects))
}

/// Lays the grid on the water in every frame.
fn drape_sheets(
    samples: Vec<SampleFrame>,
    settings: &Settings,
    source: &Source,
    stages: &Stages,
) -> Result<(Projection, Vec<Option<Sheet>>)> {
    let Choice { mut projection, airborne } =
        stages.run("choose", || choose::choose_projection(samples, settings, source))?;
    let drape = |read_water: &ReadWater, projection: &mut Projection| {
        let layouts = layout::lay_out_frames(read_water, projection, source, stages)?;
        drape::drape_frames(layouts, read_water, projection, source, stages)
    };
    let sheets = drape(&|frame| Ok(source.read_water(frame)?.main_bodies()), &mut projection)?;
    let Some((mut airborne, whole_grid)) = airborne else { return Ok((projection, sheets)) };

    let pieces = airborne::find_pieces(&sheets, &projection, source, stages)?;
    let fronts = drape(&|frame| Ok(pieces[frame].clone()), &mut airborne)?;
    let (grid, sheets) =
        stages.run("airborne", || airborne::add_band(sheets, fronts, pieces, [&projection, &airborne], whole_grid));
    Ok((Projection { grid, ..projection }, sheets))
}

/// Gives the grid's vertices joints, and those keys.
fn skin_sheets<'a>(
    sheets: Vec<Option<Sheet>>,
    projection: &'a Projection,
    settings: &Settings,
    source: &'a Source<'a>,
    stages: &Stages,
) -> Result<(PosedSurface<'a>, BakedSheet)> {
    let Some(posed) = stages.run("normals", || pose::pose_frames(sheets, projection, source)) else {
        refuse!("the rays see the water only edge on; give another --tilt, or bake it with --remesh")
    };
    let animation = animate::animate_poses(&posed, settings, stages)?;
    let sheet = stages.run("bounds", || playback::play_animation(animation, &posed));
    Ok((posed, sheet))
}
