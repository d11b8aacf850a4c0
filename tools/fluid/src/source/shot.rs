//! Reads the shot: the set, and the camera that the flood is seen from.

use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_command::values;
use bakehouse_files::{Inputs, text};
use bakehouse_frames::Frame;
use bakehouse_geometry::{Camera, Mesh, Placement};
use bakehouse_model::{Model, ModelCamera};
use clap::{Args, ValueHint};
use glam::{DVec3, Vec3};

const DEFAULT_FOV_Y_DEGREES: f64 = 45.0;

/// The set, and the camera that moves through it.
#[derive(Clone, Debug, Default)]
pub struct Shot {
    /// The opaque triangles, which can hide water.
    pub set: Mesh,
    /// The camera at each frame, or none at all.
    pub cameras: Vec<Camera>,
    /// What had to be assumed while reading the shot.
    pub warnings: Vec<String>,
}

/// Where the shot comes from.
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
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, requires = "look_at", allow_hyphen_values = true)]
    eye: Option<Vec3>,
    /// The point that it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, requires = "eye", allow_hyphen_values = true)]
    look_at: Option<Vec3>,
    /// Its vertical field of view, 1 to 170 [default: 45]
    #[arg(long, value_name = "DEGREES", value_parser = values::between(1.0, 170.0), requires = "eye")]
    fov_y: Option<f64>,
}

impl ShotOptions {
    /// Reads the shot, with its camera at each of these frames.
    pub fn read(&self, frames: &[Frame], inputs: &Inputs) -> Result<Shot> {
        let model =
            self.shot.as_ref().map(|path| bakehouse_model::read(path, Placement::default(), inputs)).transpose()?;
        let mut warnings = model.as_ref().map(|model| model.warnings.clone()).unwrap_or_default();
        let cameras = match (self.eye.zip(self.look_at), &model) {
            (Some((eye, target)), _) if eye == target => bail!("--eye and --look-at are the same point; move one"),
            (Some((eye, target)), _) => {
                let fov_y = self.fov_y.unwrap_or(DEFAULT_FOV_Y_DEGREES).to_radians() as f32;
                vec![Camera::looking_at(eye, target, fov_y, Camera::DEFAULT_ASPECT); frames.len()]
            }
            (None, Some(model)) => match self.choose_camera(model, &mut warnings)? {
                Some(ModelCamera { name, unread: Some(unread), .. }) => bail!(
                    "{}: camera `{name}`: {unread} is not read; bake its animation before exporting",
                    model.path.display()
                ),
                Some(camera) => model.camera_track(&camera, frames.iter().map(|frame| frame.seconds)),
                None => Vec::new(),
            },
            (None, None) => Vec::new(),
        };
        let set = model.map(|model| model.opaque_mesh()).unwrap_or_default();
        Ok(Shot { set, cameras, warnings })
    }

    /// The perspective camera that `--camera` names, or else the first.
    fn choose_camera(&self, model: &Model, warnings: &mut Vec<String>) -> Result<Option<ModelCamera>> {
        let file = model.path.display();
        let mut cameras = model.cameras();
        cameras.retain(|camera| !camera.orthographic);
        let names: Vec<&str> = cameras.iter().map(|camera| camera.name.as_str()).collect();
        match (&self.camera, names.len()) {
            (Some(_), 0) => bail!("{file}: there is no perspective camera; export one, or give --eye and --look-at"),
            (Some(name), _) => match names.iter().position(|known| known == name) {
                Some(index) => return Ok(Some(cameras[index].clone())),
                None => bail!("{file}: {}", text::unknown("camera", name, names)),
            },
            (None, 0) => warnings.push(format!("{file} has no perspective camera, so rays go straight down")),
            (None, 1) => {}
            (None, _) => warnings.push(format!(
                "{file} has several cameras ({}); using the first. Choose with --camera",
                names.join(", ")
            )),
        }
        Ok(cameras.first().cloned())
    }
}

fn parse_point(text: &str) -> Result<Vec3, String> {
    Ok(DVec3::from(values::coordinates::<3>(text)?).as_vec3())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAMES: [Frame; 2] = [Frame { number: 0, seconds: 0.0 }, Frame { number: 1, seconds: 0.1 }];

    fn still_shot(eye: Vec3, target: Vec3) -> Result<Shot> {
        let options = ShotOptions { eye: Some(eye), look_at: Some(target), ..bakehouse_command::defaults() };
        options.read(&FRAMES, &Inputs::default())
    }

    #[test]
    fn a_still_camera_stands_in_every_frame_and_must_look_somewhere() {
        let cameras = still_shot(Vec3::X, Vec3::ZERO).unwrap().cameras;
        assert_eq!(cameras.iter().map(|camera| camera.forward).collect::<Vec<_>>(), [Vec3::NEG_X; 2]);
        assert!(still_shot(Vec3::X, Vec3::X).unwrap_err().to_string().contains("the same point"));
    }

    #[test]
    fn a_shot_without_a_camera_warns_unless_one_was_named() {
        let mut options: ShotOptions = bakehouse_command::defaults();
        let mut warnings = Vec::new();
        assert_eq!(options.choose_camera(&Model::default(), &mut warnings).unwrap(), None);
        assert!(warnings[0].contains("rays go straight down"));
        options.camera = Some("main".to_owned());
        assert!(options.choose_camera(&Model::default(), &mut warnings).is_err());
    }
}
