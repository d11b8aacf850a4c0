//! A piece of a kit, in metres. Its cell stands on the origin, and its wall's surface is the plane Z = 0.

use anyhow::{Context, Result, bail, ensure};
use bakehouse_city::edits::in_range;
use bakehouse_city::models::{self, Facing};
use bakehouse_city::records::Magnet;
use bakehouse_model::{Library, Prefab};
use glam::{DMat4, DVec2, DVec3, Vec2};

use super::depth_map::DepthMap;
use super::file::{Exposure, Floor, ModuleEntry, Role};
use super::swatch::Swatch;

/// What a panel's cell may measure. Outside this, the kit's scale is wrong.
const PANEL_WIDTH_M: std::ops::RangeInclusive<f64> = 0.3..=30.0;
const PANEL_HEIGHT_M: std::ops::RangeInclusive<f64> = 1.5..=15.0;
const MIN_TRIM_M: f64 = 0.02;
/// A deeper panel is a whole block, whose sides would hide its neighbours round a corner.
const MAX_PANEL_DEPTH_M: f32 = 1.2;
const MAX_COLUMN_PROJECTION_M: f32 = 0.15;
/// A wall with more of its middle in relief has a window.
const MIN_OPENING_SHARE: f64 = 0.45;
const MIN_PANEL_COVERAGE: f64 = 0.1;
const FULL_COVERAGE: f64 = 0.995;

#[derive(Clone, Debug)]
pub struct Module {
    /// Its kit or style, and its own name. Modules of one name are alike.
    pub name: String,
    pub role: Role,
    pub floor: Option<Floor>,
    pub side: Option<Exposure>,
    pub weight: f64,
    /// Width and height.
    pub cell_m: DVec2,
    pub prefab: Prefab,
    pub magnets: Vec<Magnet>,
    /// How far it reaches before and behind the wall's surface.
    pub projection_m: f64,
    pub depth_m: f64,
    /// How far behind that surface something of it can be seen.
    pub visible_depth_m: f64,
    pub fills_cell: bool,
    pub has_opening: bool,
    pub swatch: Swatch,
    /// For a wall, slices of plain wall: narrow ones of its height, and low ones.
    pub fillers: Vec<Module>,
    pub bands: Vec<Module>,
}

/// A module's model and inserts, in metres and facing +Z, about the model's own pivot.
pub struct Source<'a> {
    pub entry: &'a ModuleEntry,
    pub prefab: Prefab,
    /// Without its inserts.
    pub body: Prefab,
}

impl Source<'_> {
    fn scale(&self) -> f64 {
        self.entry.scale.unwrap_or(1.0)
    }

    fn foot(&self) -> Vec2 {
        let bounds = self.body.bounds();
        Vec2::new(bounds.centre().x, bounds.min.y)
    }

    fn cell_m(&self) -> DVec2 {
        self.entry.cell.map_or(self.body.bounds().size().truncate().as_dvec2(), |cell| DVec2::from(cell) * self.scale())
    }

    fn depth_map(&self, library: &Library) -> DepthMap {
        match self.entry.role {
            role if role.is_panel() => DepthMap::of(&self.prefab, self.foot(), self.cell_m().as_vec2(), library),
            _ => DepthMap::of_whole(&self.prefab, library),
        }
    }

    /// Where a panel's wall is, along Z.
    pub fn wall_z(&self, library: &Library) -> Option<f32> {
        self.entry.face.map(|face| (face * self.scale()) as f32).or_else(|| self.depth_map(library).face_z())
    }

    /// The facing that would turn `side` of the prefab to the street.
    fn facing_of(&self, side: Facing) -> &'static str {
        Facing::ALL[(self.entry.facing.unwrap_or_default() as usize + side as usize) % 4].name()
    }

    fn check_facing(&self, library: &Library) -> Result<()> {
        let given = self.facing_of(Facing::PlusZ);
        let view = |side: Facing| DepthMap::of_whole(&self.body.transformed(side.to_front()), library);
        let size = self.body.bounds().size();
        if size.x < size.z / 2.0 {
            let is_left = view(Facing::MinusX).front_score() > view(Facing::PlusX).front_score();
            let best = if is_left { Facing::MinusX } else { Facing::PlusX };
            bail!("seen from {given} it is edge on; try facing = \"{}\"", self.facing_of(best));
        }
        let [front, back] = [Facing::PlusZ, Facing::MinusZ].map(view);
        let other = self.facing_of(Facing::MinusZ);
        ensure!(
            front.back_share() <= 0.5 || back.back_share() >= front.back_share(),
            "from {given} only the backs of its faces are seen; set facing = \"{other}\", or flip its normals"
        );
        ensure!(
            self.entry.face.is_some()
                || front.opening_share() > 0.0
                || back.opening_share() < MIN_OPENING_SHARE
                || back.back_share() > 0.5,
            "its {given} side is blank and its details are on the other; set facing = \"{other}\", or give its `face` \
             to keep it so"
        );
        Ok(())
    }

    fn check(&self, library: &Library) -> Result<()> {
        let cell_m = self.cell_m();
        let role = self.entry.role;
        let measures = format!("its cell is {:.2} by {:.2} m", cell_m.x, cell_m.y);
        if role.is_panel() {
            self.check_facing(library)?;
            ensure!(
                PANEL_WIDTH_M.contains(&cell_m.x) && PANEL_HEIGHT_M.contains(&cell_m.y),
                "{measures}, and a floor is {} to {} m high; check the kit's `scale` and this `cell`",
                PANEL_HEIGHT_M.start(),
                PANEL_HEIGHT_M.end()
            );
            let is_there = role == Role::Passage || self.depth_map(library).coverage() >= MIN_PANEL_COVERAGE;
            ensure!(is_there, "{measures}, and the model fills almost none of it; check `cell` and `role`");
        } else if role != Role::Roof {
            let is_joint = cell_m.x == 0.0 && matches!(role, Role::Corner | Role::InnerCorner);
            let fits = |metres| (MIN_TRIM_M..=*PANEL_WIDTH_M.end()).contains(&metres);
            ensure!(
                (is_joint || fits(cell_m.x)) && fits(cell_m.y),
                "{measures}; check the kit's `scale` and this `cell`"
            );
        }
        Ok(())
    }

    /// Takes a corner to where its two walls meet at the origin, with the first of them along -X.
    fn corner_origin(&self, library: &Library) -> DMat4 {
        let bounds = self.body.bounds();
        if self.cell_m().x == 0.0 {
            return DMat4::from_translation(-bounds.centre().with_y(bounds.min.y).as_dvec3());
        }
        // Seen from the end where the second wall is, that wall is near; from the other end it is far.
        let face = |side: Facing| {
            let turned = self.body.transformed(side.to_front());
            let face_z = DepthMap::of_whole(&turned, library).median_z().unwrap_or(0.0);
            (face_z, turned.bounds().max.z - face_z)
        };
        let [(front_z, _), (right_x, right_gap), (left_x, left_gap)] =
            [Facing::PlusZ, Facing::PlusX, Facing::MinusX].map(face);
        let is_outer = self.entry.role == Role::Corner;
        let ends_right = right_gap <= left_gap;
        let corner_x = if ends_right == is_outer { right_x } else { -left_x };
        let turn = match (ends_right, is_outer) {
            (true, _) => Facing::PlusZ,
            (false, true) => Facing::MinusX,
            (false, false) => Facing::PlusX,
        };
        turn.to_front() * DMat4::from_translation(-glam::Vec3::new(corner_x, bounds.min.y, front_z).as_dvec3())
    }

    /// `kit_z` is where the kit's walls have their surface, which trim is usually modelled against.
    fn origin(&self, kit_z: Option<f32>, library: &Library) -> DMat4 {
        let bounds = self.body.bounds();
        let shared_z =
            kit_z.filter(|z| (bounds.min.z - MIN_TRIM_M as f32..=bounds.max.z + MIN_TRIM_M as f32).contains(z));
        let face_z = match self.entry.role {
            Role::Corner | Role::InnerCorner => return self.corner_origin(library),
            role if role.is_panel() || self.entry.face.is_some() => self.wall_z(library).unwrap_or(bounds.max.z),
            Role::Column => shared_z.unwrap_or(bounds.min.z).max(bounds.max.z - MAX_COLUMN_PROJECTION_M),
            Role::Cornice => shared_z.unwrap_or(bounds.min.z),
            _ => bounds.max.z,
        };
        DMat4::from_translation(-self.foot().extend(face_z).as_dvec3())
    }

    pub fn into_module(self, name: String, kit_z: Option<f32>, library: &Library) -> Result<Module> {
        self.check(library)?;
        let entry = self.entry;
        let origin = self.origin(kit_z, library);
        let mut prefab = self.prefab.transformed(origin);
        let view = DepthMap::of(&prefab, Vec2::ZERO, self.cell_m().as_vec2(), library);
        if entry.role.is_panel() && entry.role != Role::Passage && prefab.bounds().min.z < -MAX_PANEL_DEPTH_M {
            let back_z = view.deepest_z().unwrap_or(f32::MIN).clamp(-MAX_PANEL_DEPTH_M, 0.0) - MIN_TRIM_M as f32;
            prefab = prefab.clipped(|point| point.z - back_z);
        }

        let to_module = origin * models::to_metres(entry.facing, entry.scale)?;
        let written = entry.magnets.iter().map(|magnet| {
            Magnet::new(&magnet.tag.to_lowercase(), to_module.transform_point3(magnet.at.into()), DVec3::Z)
        });
        // An empty that was never turned has the axes of its file, and is meant to face as its module does.
        let unturned = entry.facing.unwrap_or_default().to_front().inverse();
        let modelled = prefab.markers.iter().filter_map(|marker| {
            let facing = (marker.transform * unturned).transform_vector3(DVec3::Z);
            Some(Magnet::new(&marker.tag("magnet")?, marker.transform.w_axis.truncate(), facing))
        });
        let magnets: Vec<Magnet> = modelled.chain(written).collect();
        ensure!(magnets.iter().flat_map(|magnet| magnet.at).all(f64::is_finite), "a magnet's `at` is not a number");

        let swatch = match entry.role {
            Role::Roof => Swatch::of_roof(&prefab, library),
            _ => Swatch::of_wall(&prefab, view.material(), library),
        };
        let bounds = prefab.bounds();
        Ok(Module {
            name,
            role: entry.role,
            floor: entry.floor,
            side: entry.side,
            weight: in_range("weight", entry.weight, 1e-3..=1e3)?.unwrap_or(1.0),
            cell_m: self.cell_m(),
            magnets,
            projection_m: f64::from(bounds.max.z).max(0.0),
            depth_m: f64::from(-bounds.min.z).max(0.0),
            visible_depth_m: f64::from(-view.deepest_z().unwrap_or(bounds.min.z)).max(0.0),
            fills_cell: view.coverage() >= FULL_COVERAGE,
            has_opening: view.opening_share() >= MIN_OPENING_SHARE,
            swatch: swatch.context("it has nothing that is drawn")?,
            prefab,
            fillers: Vec::new(),
            bands: Vec::new(),
        })
    }
}

impl Module {
    /// Whether it may stand on a floor. Those for upper floors serve for the top one too.
    pub fn suits(&self, floor: Floor) -> bool {
        match (self.floor, floor) {
            (None, floor) => floor != Floor::Basement || !self.role.is_panel(),
            (Some(own), floor) => own == floor || (own, floor) == (Floor::Upper, Floor::Top),
        }
    }

    /// Whether it may stand on a side. Only those that are made for an interior line one.
    pub fn faces(&self, exposure: Exposure) -> bool {
        self.side.map_or(exposure != Exposure::Interior, |own| own == exposure)
    }
}
