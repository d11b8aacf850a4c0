//! A set of modules that make whole buildings.

use anyhow::{Result, ensure};
use bakehouse_model::Library;

use super::file::{Exposure, Floor, Role, RoofForm};
use super::generated;
use super::module::Module;
use super::recipe::Traits;

/// The most that a panel is stretched or squeezed, with room for rounding below a tenth.
pub const MAX_STRETCH: f64 = 1.099;
/// Behind the deepest thing that a module shows.
const LINING_GAP_M: f64 = 0.03;
const MAX_LINING_DEPTH_M: f64 = 1.25;
/// A roof module whose face is steeper was made for a pitched roof.
const MIN_PITCHED_RISE: f32 = 0.1;

pub struct Style {
    pub traits: Traits,
    pub modules: Vec<Module>,
    /// By [`Floor`].
    heights_m: [f64; 4],
    /// How far behind the walls the dark inner box stands.
    pub lining_m: f64,
}

/// Whether a size can be stretched to another.
pub fn stretches_to(size_m: f64, wanted_m: f64) -> bool {
    (wanted_m / size_m).max(size_m / wanted_m) <= MAX_STRETCH + 1e-6
}

impl Module {
    /// Whether a roof module was modelled on a slope.
    pub fn is_pitched(&self) -> bool {
        let mesh = self.prefab.mesh();
        let tops = (0..mesh.triangles.len())
            .map(|triangle| mesh.area_normal(triangle))
            .filter(|area| area.normalize_or_zero().y > 0.3);
        let (sideways, upward) =
            tops.fold((0.0, 0.0), |(sideways, upward), area| (sideways + area.with_y(0.0).length(), upward + area.y));
        sideways > upward * MIN_PITCHED_RISE
    }
}

impl Style {
    pub fn new(
        mut traits: Traits,
        mut modules: Vec<Module>,
        library: &mut Library,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let has_wall = modules
            .iter()
            .any(|it| it.role == Role::Wall && it.faces(Exposure::Front) && it.floor != Some(Floor::Basement));
        ensure!(
            has_wall,
            "{}: style `{}` has no wall for its fronts; add a [[module]] with role = \"wall\"",
            traits.place,
            traits.name
        );
        generated::add_slices(&mut modules);
        if traits.roofs.is_empty() {
            let forms = modules.iter().filter(|module| module.role == Role::Roof);
            traits.roofs =
                forms.map(|roof| if roof.is_pitched() { RoofForm::Pitched } else { RoofForm::Flat }).collect();
        }
        let lining_m =
            modules.iter().filter(|it| it.role.is_panel() && it.role != Role::Passage).map(|it| it.visible_depth_m);
        let lining_m = (lining_m.fold(0.0, f64::max) + LINING_GAP_M).min(MAX_LINING_DEPTH_M);
        let mut style = Self { traits, modules, heights_m: [0.0; 4], lining_m };

        style.heights_m = [Floor::Basement, Floor::Ground, Floor::Upper, Floor::Top].map(|floor| {
            let walls = style.walls(floor, Exposure::Front);
            walls.iter().find(|wall| wall.floor == Some(floor)).or(walls.first()).map_or(0.0, |wall| wall.cell_m.y)
        });
        style.warn_of_unused(warnings);
        let ground_m = style.height_m(Floor::Ground);
        if style.fitting(Role::Door, Floor::Ground, Exposure::Front, ground_m).is_empty() {
            let doors =
                generated::doors(style.walls(Floor::Ground, Exposure::Front).into_iter(), &style.modules, library);
            style.modules.extend(doors);
        }
        Ok(style)
    }

    fn warn_of_unused(&self, warnings: &mut Vec<String>) {
        for module in self.modules.iter().filter(|module| module.role.is_panel()) {
            let floors = [Floor::Ground, Floor::Upper, Floor::Top, Floor::Basement];
            let floors = if module.role == Role::Wall { &floors[..] } else { &floors[..1] };
            if !floors.iter().any(|&floor| module.suits(floor) && stretches_to(module.cell_m.y, self.height_m(floor))) {
                warnings.push(format!(
                    "{}: module `{}` is not used, since no floor that it may stand on is near its height of {:.2} m; \
                     check its `cell` and `floor`",
                    self.traits.place, module.name, module.cell_m.y
                ));
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.traits.name
    }

    /// Zero for a basement that it has no walls for.
    pub fn height_m(&self, floor: Floor) -> f64 {
        self.heights_m[floor as usize]
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Module> {
        self.modules.iter().filter(move |module| module.role == role)
    }

    /// The walls for a floor. Any wall serves for a floor above the ground that has none of its own.
    pub fn walls(&self, floor: Floor, exposure: Exposure) -> Vec<&Module> {
        let facing = || self.with_role(Role::Wall).filter(move |wall| wall.faces(exposure));
        let has_own = facing().any(|wall| wall.floor == Some(floor));
        let is_outranked = |wall: &Module| has_own && floor == Floor::Top && wall.floor == Some(Floor::Upper);
        let suited: Vec<&Module> = facing().filter(|wall| wall.suits(floor) && !is_outranked(wall)).collect();
        if suited.is_empty() && floor != Floor::Basement {
            return facing().filter(|wall| wall.floor != Some(Floor::Basement)).collect();
        }
        suited
    }

    /// The modules of a role that may stand in a row of some height.
    pub fn fitting(&self, role: Role, floor: Floor, exposure: Exposure, height_m: f64) -> Vec<&Module> {
        let mut modules = match role {
            Role::Wall => self.walls(floor, exposure),
            _ => self.with_role(role).filter(|module| module.suits(floor) && module.faces(exposure)).collect(),
        };
        modules.retain(|module| !role.is_panel() || stretches_to(module.cell_m.y, height_m));
        modules
    }
}
