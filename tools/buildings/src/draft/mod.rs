//! Drafts a kit's file from a folder of models, by their names and their shapes.

mod names;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bakehouse_city::models::Facing;
use bakehouse_command::Baked;
use bakehouse_files::Inputs;
use bakehouse_model::{Format, Library, Prefab};
use glam::{Vec2, Vec3};
use serde::Serialize;

use self::names::Use;
use crate::kit::depth_map::DepthMap;
use crate::kit::{Floor, Role};

/// A wall of another height, in the models' units, is not in metres.
const FLOOR_HEIGHTS_M: std::ops::RangeInclusive<f32> = 2.0..=8.0;
const USUAL_FLOOR_M: f32 = 3.0;
/// Trim may overhang a cell by this share of it.
const MAX_OVERHANG_SHARE: f32 = 0.06;
/// A wall that fills less of its cell has a hole.
const MIN_COVERAGE: f64 = 0.97;
/// A corner that is narrower, as a share of a floor's height, is a post on the joint.
const MAX_POST_SHARE: f32 = 0.25;

struct Piece {
    path: PathBuf,
    words: Vec<String>,
    purpose: Use,
    prefab: Prefab,
}

#[derive(Serialize)]
struct Entry {
    model: PathBuf,
    role: Role,
    floor: Option<Floor>,
    cell: Option<[f32; 2]>,
    inserts: Vec<(PathBuf, [f32; 3])>,
}

/// A kit as it was guessed.
#[derive(Serialize)]
pub struct Draft {
    name: String,
    facing: &'static str,
    scale: f32,
    modules: Vec<Entry>,
    /// Each model, and why.
    left_out: Vec<(PathBuf, String)>,
    #[serde(skip)]
    warnings: Vec<String>,
}

/// The side from which the walls are broadest and show their fronts. Between two such, it is the one that the pivots are on.
fn guess_facing(walls: &[&Piece], library: &Library) -> Facing {
    let score = |facing: Facing| -> f64 {
        let of_wall = |wall: &&Piece| {
            let turned = wall.prefab.transformed(facing.to_front());
            let view = DepthMap::of_whole(&turned, library);
            let size = turned.bounds().size();
            let is_at_pivot = view.face_z().is_some_and(|z| z.abs() < size.y / 100.0);
            f64::from(size.x / size.x.max(size.z)) * (view.front_score() + f64::from(is_at_pivot) / 2.0)
        };
        walls.iter().map(of_wall).sum()
    };
    Facing::ALL
        .into_iter()
        .rev()
        .map(|facing| (score(facing), facing))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(Facing::PlusZ, |(_, facing)| facing)
}

/// Metres to a unit, for walls of some height.
fn guess_scale(height: f32) -> f32 {
    let units = [1.0, 0.01, 0.001, 0.0254].into_iter().find(|scale| FLOOR_HEIGHTS_M.contains(&(height * scale)));
    units.unwrap_or(USUAL_FLOOR_M / height)
}

/// The round size just below one that has trim on it.
fn without_trim(size: f32, scale: f32) -> f32 {
    let size_m = size * scale;
    let round_m = (size_m * 2.0 + 0.01).floor() / 2.0;
    let kept_m = if size_m - round_m <= size_m * MAX_OVERHANG_SHARE { round_m } else { size_m };
    (kept_m / scale * 1000.0).round() / 1000.0
}

/// All that an entry is guessed from.
struct Survey<'a> {
    pieces: &'a [Piece],
    library: &'a Library,
    facing: Facing,
    scale: f32,
    /// Of a floor, in the models' units.
    height: f32,
}

impl Survey<'_> {
    fn size(&self, piece: &Piece) -> Vec3 {
        piece.prefab.transformed(self.facing.to_front()).bounds().size()
    }

    /// The best window or door for a wall, and the best frame, each in the middle of its width.
    fn inserts(&self, wall: &Piece) -> Vec<(&Piece, Vec3)> {
        let across = self.facing.to_front().inverse().x_axis.truncate().as_vec3();
        let best = |is_frame: bool| {
            let loose = self
                .pieces
                .iter()
                .filter(|it| it.purpose == Use::Insert && it.words.iter().any(|word| word == "frame") == is_frame);
            let fits = loose.map(|insert| (names::fit(&insert.words, &wall.words), insert)).filter(|&(fit, _)| fit > 0);
            let (_, insert) = fits.rev().max_by_key(|&(fit, _)| fit)?;
            let aside = (wall.prefab.bounds().centre() - insert.prefab.bounds().centre()).dot(across);
            Some((insert, across * (aside * 1000.0).round() / 1000.0 + 0.0))
        };
        [false, true].into_iter().filter_map(best).collect()
    }

    fn panel(&self, piece: &Piece, entry: &mut Entry) -> Result<(), &'static str> {
        let size = self.size(piece);
        if size.y < self.height * 0.75 || size.x < size.z / 2.0 {
            return Err("it is not the shape of a wall");
        }
        let cell = [size.x, size.y].map(|size| without_trim(size, self.scale));
        let turned = piece.prefab.transformed(self.facing.to_front());
        let foot = Vec2::new(turned.bounds().centre().x, turned.bounds().min.y);
        if entry.role != Role::Passage
            && DepthMap::of(&turned, foot, cell.into(), self.library).coverage() < MIN_COVERAGE
        {
            entry.inserts =
                self.inserts(piece).into_iter().map(|(insert, at)| (insert.path.clone(), at.into())).collect();
            if entry.inserts.is_empty() {
                return Err("it has a hole, and no model's name says that it fills it");
            }
        }
        entry.cell = Some(cell);
        Ok(())
    }

    fn entry(&self, piece: &Piece) -> Result<Entry, &'static str> {
        let size = self.size(piece);
        let role = match piece.purpose {
            Use::Module(role) => role,
            Use::Insert if size.y >= self.height * 0.9 && piece.words.iter().any(|word| word.starts_with("window")) => {
                Role::Wall
            }
            Use::Insert if size.y >= self.height * 0.9 => Role::Door,
            Use::Insert => return Err("no wall has a hole for it; it may be one of a wall's `inserts`"),
            Use::Unknown => return Err("its name gives no role, or is that of an add-on or a shaped piece of roof"),
        };
        let mut entry = Entry {
            model: piece.path.clone(),
            role,
            floor: names::floor_of(&piece.words),
            cell: None,
            inserts: Vec::new(),
        };
        match role {
            _ if role.is_panel() => self.panel(piece, &mut entry)?,
            Role::Corner | Role::InnerCorner if size.x.max(size.z) > self.height * 0.7 => {
                return Err("it is a whole block");
            }
            Role::Corner | Role::InnerCorner if size.x < self.height * MAX_POST_SHARE => {
                entry.cell = Some([0.0, without_trim(size.y, self.scale)])
            }
            _ => {}
        }
        Ok(entry)
    }
}

impl Draft {
    /// Reads every model in a folder.
    pub fn new(folder: &Path, inputs: &Inputs) -> Result<Self> {
        let mut library = Library::default();
        let mut left_out = Vec::new();
        let mut pieces = Vec::<Piece>::new();
        let mut paths: Vec<(Format, PathBuf)> =
            inputs.list(folder)?.into_iter().filter_map(|path| Some((Format::of(&path)?, path))).collect();
        paths.sort_by_key(|(format, _)| *format != Format::Gltf);
        for (_, path) in paths {
            let words = names::words(&path.file_stem().unwrap_or_default().to_string_lossy());
            if pieces.iter().any(|piece| piece.path.file_stem() == path.file_stem()) {
                left_out.push((path, "it is there in another format too".into()));
                continue;
            }
            match library.read(&path, inputs) {
                Ok(prefab) if prefab.bounds().is_empty() => {
                    left_out.push((path, "it has nothing that is drawn".into()))
                }
                Ok(prefab) => {
                    pieces.push(Piece { path, purpose: names::use_of(&words), words, prefab: prefab.clone() })
                }
                Err(error) => left_out.push((path, format!("{error:#}"))),
            }
        }

        let walls: Vec<&Piece> = pieces
            .iter()
            .filter(|piece| piece.purpose == Use::Module(Role::Wall) && piece.prefab.bounds().size().y > 0.0)
            .collect();
        ensure!(
            !walls.is_empty(),
            "{}: no model in it that can be read has `wall` in its name; rename one, or write the kit by hand",
            folder.display()
        );
        let mut heights: Vec<f32> = walls.iter().map(|wall| wall.prefab.bounds().size().y).collect();
        heights.sort_by(f32::total_cmp);
        let height = heights[heights.len() / 2];
        let survey = Survey {
            pieces: &pieces,
            library: &library,
            facing: guess_facing(&walls, &library),
            scale: guess_scale(height),
            height,
        };

        let entries: Vec<_> = pieces.iter().map(|piece| survey.entry(piece)).collect();
        let is_inserted = |path: &PathBuf| {
            entries.iter().flatten().flat_map(|entry| &entry.inserts).any(|(insert, _)| insert == path)
        };
        for (piece, entry) in pieces.iter().zip(&entries).filter(|(piece, _)| !is_inserted(&piece.path)) {
            left_out.extend(entry.as_ref().err().map(|&reason| (piece.path.clone(), reason.to_owned())));
        }
        let name =
            std::fs::canonicalize(folder)?.file_name().map_or("kit".into(), |name| name.to_string_lossy().into_owned());
        let modules = entries.into_iter().flatten().collect();
        Ok(Self {
            name,
            facing: survey.facing.name(),
            scale: survey.scale,
            modules,
            left_out,
            warnings: library.warnings().to_vec(),
        })
    }
}

impl Baked for Draft {
    fn report(&self) -> impl Serialize {
        self
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        anyhow::bail!("a draft has no preview; bake with the kit to see it")
    }

    fn summary(&self) -> String {
        let modules = bakehouse_files::text::counted(self.modules.len(), "module", "modules");
        format!("{modules} facing {} at scale {}, and {} left out", self.facing, self.scale, self.left_out.len())
    }
}
