//! One square of a level that `bake-sectors` has cut up, and the files that are baked from it to be joined.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bakehouse_command::Stages;
use bakehouse_files::Inputs;
use bakehouse_geometry::Bounds;
use bakehouse_model::Model;
use glam::{DVec2, DVec3, Vec3Swizzles};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::World;

/// A square of the world's grid. Its model also holds the margin round it.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Sector {
    /// Along X and Z, counted from the world's origin.
    pub place: [i32; 2],
    /// The square's side.
    pub size_m: f64,
    /// How far its model reaches beyond it.
    pub margin_m: f64,
    /// For each of [`Self::STEPS`], whether the level has a sector there.
    pub neighbours: [bool; 4],
}

impl Sector {
    /// The key in the extras of the top-level node that makes a model a sector's.
    pub const KEY: &str = "bakehouse_sector";

    /// From its place to those beside it.
    pub const STEPS: [[i32; 2]; 4] = [[-1, 0], [1, 0], [0, -1], [0, 1]];

    /// The places beside it.
    pub fn places_beside(self) -> [[i32; 2]; 4] {
        Self::STEPS.map(|step| [0, 1].map(|axis| self.place[axis].saturating_add(step[axis])))
    }

    /// As in `x-1_z2`.
    pub fn name(self) -> String {
        format!("x{}_z{}", self.place[0], self.place[1])
    }

    /// Its lowest and highest X and Z in the world, so many metres farther out.
    pub fn corners(self, grown_m: f64) -> [DVec2; 2] {
        let min = DVec2::from(self.place.map(f64::from)) * self.size_m;
        [min - grown_m, min + self.size_m + grown_m]
    }

    /// The same as an endlessly high box, measured from `origin`.
    pub fn bounds(self, origin: DVec3, grown_m: f64) -> Bounds {
        let [min, max] = self.corners(grown_m).map(|corner| (corner - origin.xz()).as_vec2());
        Bounds { min: min.extend(f32::MIN).xzy(), max: max.extend(f32::MAX).xzy() }
    }

    /// Whether a point of the world lies in it. One on a border lies in just one sector.
    pub fn holds(self, point: [f64; 3]) -> bool {
        (DVec3::from(point).xz() / self.size_m).floor().as_ivec2().to_array() == self.place
    }

    /// Whether a box of the world, as seen from above, reaches into it.
    pub fn touches(self, [low, high]: [DVec2; 2]) -> bool {
        let [min, max] = self.corners(0.0);
        low.cmplt(max).all() && high.cmpge(min).all()
    }

    /// Refuses a margin that is too narrow for something, which `what` names along with the option that sets it.
    pub fn need_margin(self, needed_m: f64, what: &str) -> Result<()> {
        ensure!(
            self.margin_m >= needed_m,
            "its margin of {} m is too narrow for {what}; give bake-sectors --margin {}",
            self.margin_m,
            needed_m.ceil()
        );
        Ok(())
    }

    /// The sector that one of these models is, if one is.
    pub(crate) fn of(models: &[Model]) -> Result<Option<Self>> {
        let mut marks = models.iter().filter_map(|model| {
            let mut extras = model.roots.iter().map(|&root| &model.nodes[root].extras[Self::KEY]);
            Some((model.path.display(), extras.find(|mark| !mark.is_null())?))
        });
        let Some((path, mark)) = marks.next() else { return Ok(None) };
        if let Some((other, _)) = marks.next() {
            bail!("{path} and {other} are sectors, whose margins overlap; bake each on its own");
        }
        let sector = Self::deserialize(mark).ok().filter(|sector| sector.size_m > 0.0 && sector.margin_m >= 0.0);
        sector.map(Some).with_context(|| format!("{path}: extras.{} is damaged; run bake-sectors again", Self::KEY))
    }
}

impl World {
    /// For a command that bakes nothing else.
    pub fn expect_sector(&self) -> Result<Sector> {
        self.sector.with_context(|| format!("{}: this is no sector; cut the level with bake-sectors", self.name()))
    }
}

/// What `COMMAND sector` writes and `COMMAND join` reads. It only passes between the two, so both must be of one version.
pub struct SectorFormat {
    /// Such as `bake-tome`.
    pub command: &'static str,
    /// The command's.
    pub output_version: u32,
}

impl SectorFormat {
    fn title(&self) -> String {
        format!("{} sector ", self.command)
    }

    fn first_line(&self) -> String {
        format!("{}{}\n", self.title(), self.output_version)
    }

    /// A line that names the format, a checksum, and the content.
    pub fn encode(&self, sector: Sector, content: &impl Serialize) -> Vec<u8> {
        let body = postcard::to_stdvec(&(sector, content)).expect("it is plain data");
        [self.first_line().as_bytes(), blake3::hash(&body).as_bytes(), &body].concat()
    }

    /// The files' contents, in the order of their sectors' places.
    pub fn read_all<Content: DeserializeOwned + Send>(
        &self,
        paths: &[PathBuf],
        inputs: &Inputs,
        stages: &Stages,
    ) -> Result<Vec<SectorFile<Content>>> {
        let mut files = stages.each("read", paths.len(), |index| self.read(&paths[index], inputs))?;
        files.sort_by_key(|file| file.sector.place);
        for [one, other] in files.array_windows() {
            let names = format!("{} and {}", one.path.display(), other.path.display());
            ensure!(one.sector.size_m == other.sector.size_m, "{names} differ in --sector-size; bake both again");
            ensure!(one.sector.place != other.sector.place, "{names} are both {}; give it once", one.sector.name());
        }
        SectorFile::expect_all(&files)?;
        Ok(files)
    }

    fn read<Content: DeserializeOwned>(&self, path: &Path, inputs: &Inputs) -> Result<SectorFile<Content>> {
        let bytes = inputs.read(path)?;
        let title = self.title();
        ensure!(bytes.starts_with(title.as_bytes()), "{}: `{}` did not write this", path.display(), title.trim_end());
        let rest = bytes.strip_prefix(self.first_line().as_bytes());
        let rest = rest.with_context(|| format!("{}: another version wrote it; bake it again", path.display()))?;
        let body = rest.split_first_chunk().filter(|(sum, body)| blake3::hash(body) == **sum).map(|(_, body)| body);
        let decoded = body.and_then(|body| postcard::from_bytes(body).ok());
        let (sector, content) = decoded.with_context(|| format!("{}: it is damaged; bake it again", path.display()))?;
        Ok(SectorFile { path: path.to_owned(), sector, content })
    }
}

/// One file of a [`SectorFormat`].
pub struct SectorFile<Content> {
    /// For messages.
    pub path: PathBuf,
    /// The one that it was baked from.
    pub sector: Sector,
    /// What was baked.
    pub content: Content,
}

impl<Content> SectorFile<Content> {
    /// Refuses files, in the order of their places, that would leave a hole in the level.
    fn expect_all(files: &[Self]) -> Result<()> {
        for Self { path, sector, .. } in files {
            let is_missing = |place: &[i32; 2]| files.binary_search_by_key(place, |file| file.sector.place).is_err();
            let mut beside = sector.places_beside().into_iter().zip(sector.neighbours);
            if let Some((place, _)) = beside.find(|(place, is_sector)| *is_sector && is_missing(place)) {
                bail!(
                    "{}: the sector {} beside it is missing; give them all",
                    path.display(),
                    Sector { place, ..*sector }.name()
                );
            }
        }
        Ok(())
    }

    /// Refuses files whose `settings` differ, and names the options that those come from.
    pub fn expect_alike<Settings: PartialEq>(
        files: &[Self],
        options: &str,
        settings: impl Fn(&Content) -> Settings,
    ) -> Result<()> {
        match files.array_windows().find(|[one, other]| settings(&one.content) != settings(&other.content)) {
            Some([one, other]) => {
                bail!("{} and {} differ in {options}; bake all sectors alike", one.path.display(), other.path.display())
            }
            None => Ok(()),
        }
    }
}
