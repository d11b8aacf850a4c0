//! The options that say where a flood is seen from.

use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_command::{Run, values};
use bakehouse_files::text;
use bakehouse_fluid::Shot;
use bakehouse_frames::Frame;
use bakehouse_geometry::Camera;
use bakehouse_geometry::Placement;
use bakehouse_model::Model;
use clap::{Args, ValueHint};
use glam::{DVec3, Vec3};

use crate::shared::cameras::{self, DEFAULT_ASPECT};
use crate::shared::simulation::coordinates;

#[derive(Args)]
#[command(next_help_heading = "Camera", about = None, long_about = None)]
pub struct ShotOptions {
    /// A model with the camera and the set, in metres with +Y up if it does not say [default: look straight down]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    shot: Option<PathBuf>,
    /// Which of the shot's cameras to use [default: the first]
    #[arg(long, value_name = "NAME", requires = "shot", conflicts_with = "eye")]
    camera: Option<String>,
    /// Where a still camera stands, in metres with +Y up; replaces the shot's
    #[arg(long, value_name = "X,Y,Z", value_parser = place, requires = "look_at", allow_hyphen_values = true)]
    eye: Option<Vec3>,
    /// The point that it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = place, requires = "eye", allow_hyphen_values = true)]
    look_at: Option<Vec3>,
    /// Its vertical field of view, 1 to 170 [default: 45]
    #[arg(long, value_name = "DEGREES", value_parser = values::between(1.0, 170.0), requires = "eye")]
    fov_y: Option<f64>,
}

impl ShotOptions {
    pub fn read(&self, frames: &[Frame], run: &mut Run) -> Result<Shot> {
        let model = self
            .shot
            .as_ref()
            .map(|path| bakehouse_model::read(path, Placement::default(), &run.inputs))
            .transpose()?;
        model.iter().flat_map(|model| &model.warnings).for_each(|warning| run.warn(warning));
        let cameras = match (self.eye.zip(self.look_at), &model) {
            (Some((eye, target)), _) if eye == target => bail!("--eye and --look-at are the same point; move one"),
            (Some((eye, target)), _) => {
                let fov_y = self.fov_y.unwrap_or(45.0).to_radians() as f32;
                vec![Camera::looking_at(eye, target, fov_y, DEFAULT_ASPECT); frames.len()]
            }
            (None, Some(model)) => self.cameras_of(model, frames, run)?,
            (None, None) => Vec::new(),
        };
        Ok(Shot { set: model.map(|model| model.opaque_mesh()).unwrap_or_default(), cameras })
    }

    fn cameras_of(&self, model: &Model, frames: &[Frame], run: &mut Run) -> Result<Vec<Camera>> {
        let (shown, mut cameras) = (model.path.display(), model.cameras());
        cameras.retain(|camera| !camera.orthographic);
        let names = || cameras.iter().map(|camera| camera.name.as_str());
        let camera = match (&self.camera, &cameras[..]) {
            (Some(_), []) => bail!("{shown}: there is no perspective camera; export one, or give --eye and --look-at"),
            (Some(name), _) => match cameras.iter().find(|camera| camera.name == *name) {
                Some(camera) => camera,
                None => bail!("{shown}: {}", text::unknown("camera", name, names())),
            },
            (None, []) => {
                run.warn(format!("{shown} has no perspective camera, so rays go straight down"));
                return Ok(Vec::new());
            }
            (None, [only]) => only,
            (None, [first, ..]) => {
                let all = names().collect::<Vec<_>>().join(", ");
                run.warn(format!("{shown} has several cameras ({all}); using the first. Choose with --camera"));
                first
            }
        };
        Ok(cameras::in_frames(model, camera, frames))
    }
}

fn place(text: &str) -> Result<Vec3, String> {
    match coordinates(text)?[..] {
        [x, y, z] => Ok(DVec3::new(x, y, z).as_vec3()),
        _ => Err("expected three numbers: X,Y,Z".to_owned()),
    }
}
