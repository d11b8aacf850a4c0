//! An island's file.

mod drawing;
mod outline;
mod style;
mod values;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_files::{Inputs, TomlFile};
use glam::{Vec2, Vec3};
use serde::Deserialize;
use toml::Spanned;

pub use self::outline::{Outline, Region};
pub use self::style::{Blend, Style};
pub use self::values::{Between, Count, Share};
use self::values::{Metres, Point};
use crate::shape::{Crack, Hole, LSystem};

const DEFAULT_WIDTH_M: f32 = 60.0;
/// Over the width.
const DEFAULT_DEPTH: f32 = 5.0 / 6.0;
const DEPTH_RANGE: [f32; 2] = [0.1, 5.0];
const MAX_HOLES: usize = 32;
const MAX_CRACKS: usize = 32;
const MAX_CRACK_POINTS: usize = 64;

/// The style's tables are here to be checked. [`Blend`] reads them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    preset: Option<Spanned<style::Choice>>,
    seed: Option<Count<0, { u32::MAX as i64 }>>,
    width: Option<Metres>,
    depth: Option<Spanned<Metres>>,
    outline: Option<Spanned<outline::Drawn>>,
    #[serde(default)]
    hole: Vec<Spanned<WrittenHole>>,
    #[serde(default)]
    crack: Vec<Spanned<WrittenCrack>>,
    #[serde(rename = "lsystem")]
    _lsystem: Option<LSystem>,
    #[serde(rename = "top")]
    _top: Option<style::Top>,
    #[serde(rename = "spires")]
    _spires: Option<style::Spires>,
    #[serde(rename = "strands")]
    _strands: Option<style::Strands>,
    #[serde(rename = "flow")]
    _flow: Option<style::Flow>,
    #[serde(rename = "colors")]
    _colours: Option<style::Colours>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenHole {
    from: Point<3>,
    to: Point<3>,
    radius: Metres,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCrack {
    points: Vec<Point<2>>,
    width: Metres,
    depth: Metres,
}

/// What a designer asks for.
#[derive(Clone, Debug)]
pub struct Spec {
    pub(crate) path: PathBuf,
    pub(crate) seed: u32,
    pub(crate) width_m: f32,
    pub(crate) depth_m: f32,
    pub(crate) blend: Blend,
    pub(crate) outline: Option<Outline>,
    pub(crate) holes: Vec<Hole>,
    pub(crate) cracks: Vec<Crack>,
}

impl Spec {
    /// Reads an island's file, with the presets and the drawing that it names.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        Self::parse(&TomlFile::read(path, inputs)?, inputs)
    }

    pub(crate) fn parse(file: &TomlFile, inputs: &Inputs) -> Result<Self> {
        let document: Document = file.parse()?;
        let stated_width_m = document.width.map(|width| width.0);
        let outline = document.outline.map(|drawn| Outline::read(&drawn, stated_width_m, file, inputs)).transpose()?;
        let own_width_m = outline.as_ref().filter(|outline| outline.is_placed).map(Outline::width);
        let width_m = own_width_m.or(stated_width_m).unwrap_or(DEFAULT_WIDTH_M);
        let depth_m = document.depth.as_ref().map_or(width_m * DEFAULT_DEPTH, |depth| depth.get_ref().0);
        let [min_m, max_m] = DEPTH_RANGE.map(|ratio| (width_m * ratio * 1e3).round() / 1e3);
        if let Some(depth) = document.depth.filter(|_| !(min_m..=max_m).contains(&depth_m)) {
            bail!(file.error_at(depth.span(), format!("an island {width_m} m wide may be {min_m} to {max_m} m deep")));
        }
        if let Some(hole) = document.hole.get(MAX_HOLES) {
            bail!(file.error_at(hole.span(), format!("there may be {MAX_HOLES} holes")));
        }
        if let Some(crack) = document.crack.get(MAX_CRACKS) {
            bail!(file.error_at(crack.span(), format!("there may be {MAX_CRACKS} cracks")));
        }
        Ok(Self {
            path: file.path.clone(),
            seed: document.seed.map_or(1, |seed| seed.0 as u32),
            width_m,
            depth_m,
            blend: Blend::read(document.preset.as_ref(), file, inputs)?,
            outline,
            holes: document.hole.iter().map(|hole| check_hole(hole, file)).collect::<Result<_>>()?,
            cracks: document.crack.iter().map(|crack| check_crack(crack, file)).collect::<Result<_>>()?,
        })
    }

    /// What its nodes are named after.
    pub(crate) fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

fn check_hole(written: &Spanned<WrittenHole>, file: &TomlFile) -> Result<Hole> {
    let WrittenHole { from, to, radius } = written.get_ref();
    let hole = Hole::new(Vec3::from(from.0), Vec3::from(to.0), radius.0);
    hole.ok_or_else(|| file.error_at(written.span(), "a hole's `from` and `to` must differ"))
}

fn check_crack(written: &Spanned<WrittenCrack>, file: &TomlFile) -> Result<Crack> {
    let WrittenCrack { points, width, depth } = written.get_ref();
    let mut points: Vec<Vec2> = points.iter().map(|point| point.0.into()).collect();
    points.dedup();
    if !(2..=MAX_CRACK_POINTS).contains(&points.len()) {
        bail!(file.error_at(written.span(), format!("a crack needs 2 to {MAX_CRACK_POINTS} different points")));
    }
    Ok(Crack { points, width_m: width.0, depth_m: depth.0 })
}
