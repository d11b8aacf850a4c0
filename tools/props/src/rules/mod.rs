//! What is to be placed, where, and how often.

mod file;
mod variant;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_city::edits::in_range;
use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{Rect, Ring};
use bakehouse_city::{Area, AreaKind, Class, is_same_name, models};
use bakehouse_files::{Inputs, TomlFile, text};
use bakehouse_model::{Library, Prefab};
use glam::{DMat4, DVec2, DVec3};
use serde_json::json;

use self::file::{CompanionEntry, GroupEntry, ModifierEntry, RuleEntry, RulesEntry};
pub use self::file::{Per, Surface};
use self::variant::Slot;
pub use self::variant::{VEHICLE_HEIGHT_M, Variant, WALKER_HEIGHT_M};

const MAX_COUNT: usize = 1_000_000;
const DEFAULT_GROUP_WITHIN_M: f64 = 30.0;
const DEFAULT_GROUP_ROOM_M: f64 = 1.5;
const DEFAULT_COMPANIONS_WITHIN_M: f64 = 4.0;

/// How a rule finds its places.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    /// Along lines, so many metres apart.
    Spacing(f64),
    /// Over areas, so many for each 100 m².
    Density(f64),
    /// At places that are given: magnets, parking places, or one in each alley.
    Each,
}

/// Spawn points or throwables, round each member of a group.
pub struct Companions {
    pub role: &'static str,
    pub count: usize,
    pub within_m: f64,
    pub variant: Variant,
}

pub struct Group {
    pub size: usize,
    pub within_m: f64,
    pub height_within_m: f64,
    pub area_m2: f64,
    /// The radius round each member that other props keep out of.
    pub room_m: f64,
    pub has_route: bool,
    pub companions: Vec<Companions>,
}

pub struct Modifier {
    pub properties: Properties,
    /// In the prop's frame; by default its room.
    pub outline: Option<Ring>,
}

impl Modifier {
    pub fn is_hole(&self) -> bool {
        self.properties["effect"] == "hole"
    }
}

/// An empty list lets everything pass.
pub struct Filter {
    pub districts: Vec<String>,
    pub streets: Vec<String>,
    pub classes: Vec<Class>,
    /// Empty leaves out only tunnels.
    pub levels: Vec<i32>,
}

pub struct Rule {
    pub name: String,
    /// The file and line.
    pub source: String,
    pub on: Surface,
    pub variants: Vec<Variant>,
    /// Whether they come in turn, and not at random.
    pub is_pattern: bool,
    pub spread: Spread,
    pub count: Option<(usize, Per)>,
    pub chance: f64,
    /// Whether its props lean with the ground; by default the squat ones do.
    pub lean: Option<bool>,
    pub apart_m: f64,
    pub offset_m: Option<f64>,
    pub wall_height_m: Option<f64>,
    pub tag: Option<String>,
    pub priority: i32,
    pub filter: Filter,
    /// Ground that other props keep off, in the prop's frame.
    pub clear: Vec<Ring>,
    pub modifiers: Vec<Modifier>,
    pub group: Option<Group>,
    pub extras: Properties,
}

/// A rules file, and its models.
pub struct Rules {
    pub(crate) list: Vec<Rule>,
    pub(crate) library: Library,
}

fn patch(size: [f64; 2], [x, z]: [f64; 2]) -> Result<Ring> {
    size.into_iter().try_for_each(|side_m| in_range("size", Some(side_m), 0.01..=100.0).map(drop))?;
    [x, z].into_iter().try_for_each(|along_m| in_range("at", Some(along_m), -100.0..=100.0).map(drop))?;
    Ok(Rect::around([-0.5, 0.5].map(|share| DVec2::new(x, -z) + DVec2::from(size) * share)).ring())
}

fn read_modifier(entry: &ModifierEntry) -> Result<Modifier> {
    let given = json!({"effect": entry.effect.to_lowercase(), "material": entry.material, "on": entry.on, "depth": entry.depth});
    let mut properties = given.as_object().cloned().unwrap_or_default();
    properties.retain(|_, value| !value.is_null());
    Area { kind: AreaKind::Modifier, id: String::new(), properties: properties.clone(), shapes: Vec::new() }.check()?;
    ensure!(entry.size.is_some() || entry.at.is_none(), "`at` needs a `size`");
    Ok(Modifier { properties, outline: entry.size.map(|size| patch(size, entry.at.unwrap_or_default())).transpose()? })
}

fn spread_of(entry: &RuleEntry) -> Result<Spread> {
    /// Where only a count is given, it is drawn from places as close as these.
    const CANDIDATE_SPACING_M: f64 = 6.0;
    const CANDIDATE_DENSITY: f64 = 2.0;
    let spacing_m = in_range("spacing", entry.spacing, 0.2..=10_000.0)?;
    let density = in_range("density", entry.density, 1e-6..=400.0)?;
    let is_given = matches!(entry.on, Surface::Magnet | Surface::Parking);
    let is_line = matches!(entry.on, Surface::Curb | Surface::Frontage) || entry.wall_height.is_some();
    Ok(match (spacing_m, density) {
        (Some(_), Some(_)) => bail!("give `spacing` or `density`, not both"),
        (None, None) if is_given || entry.wall_height.is_some() => Spread::Each,
        _ if is_given => {
            bail!("its places are given, so `spacing` and `density` do not apply; thin them with `chance` or `count`")
        }
        (Some(spacing_m), _) if is_line || matches!(entry.on, Surface::Road | Surface::Alley) => {
            Spread::Spacing(spacing_m)
        }
        // An area has no line to follow, so each prop gets a square of that side.
        (Some(spacing_m), _) => Spread::Density(100.0 / (spacing_m * spacing_m)),
        // A line is taken to be a metre wide.
        (_, Some(density)) if is_line => Spread::Spacing(100.0 / density),
        (_, Some(density)) => Spread::Density(density),
        _ if entry.count.is_none() => bail!("say how many, with `spacing`, `density` or `count`"),
        _ if is_line => Spread::Spacing(CANDIDATE_SPACING_M),
        _ => Spread::Density(CANDIDATE_DENSITY),
    })
}

/// Refuses a key that would do nothing.
fn check_keys(entry: &RuleEntry, spread: Spread) -> Result<()> {
    let ways = [entry.model.is_some(), !entry.models.is_empty(), !entry.pattern.is_empty()]
        .into_iter()
        .filter(|&it| it)
        .count();
    let has_other_use = !entry.slots.is_empty() || entry.group.is_some() || !entry.modifiers.is_empty();
    ensure!(ways == 1 || ways == 0 && has_other_use, "give one of `model`, `models` and `pattern`");
    let is_line = matches!(spread, Spread::Spacing(_));
    ensure!(
        entry.pattern.is_empty() || is_line,
        "a `pattern` follows a line; give a `spacing` on curb, frontage, road or alley"
    );
    ensure!(
        entry.offset.is_none() || is_line && entry.wall_height.is_none(),
        "`offset` is from a line; give a `spacing` on curb, frontage, road or alley"
    );
    ensure!(entry.per.is_none() || entry.count.is_some(), "`per` needs a `count`");
    ensure!(entry.tag.is_none() || entry.on == Surface::Magnet, "`tag` needs on = \"magnet\"");
    ensure!(entry.wall_height.is_none() || entry.on == Surface::Alley, "`wall-height` needs on = \"alley\"");
    ensure!(entry.group.is_none() || entry.count.is_some(), "a `group` needs a `count` of groups");
    let is_aloft = matches!(entry.on, Surface::Roof | Surface::Magnet) || entry.wall_height.is_some();
    ensure!(
        entry.modifiers.is_empty() || !is_aloft,
        "`modifiers` change the ground, and this rule's props are not on it"
    );
    ensure!(entry.lean.is_none() || !is_aloft, "`lean` is with the ground, and this rule's props are not on it");
    let has_street = entry.on.is_sidewalk() || entry.on.is_road();
    ensure!(
        has_street || entry.streets.is_empty() && entry.classes.is_empty(),
        "`streets` and `classes` are for rules on a sidewalk or a road"
    );
    let roof_keys = entry.group.as_ref().is_some_and(|group| group.area.is_some() || group.route == Some(true));
    ensure!(!roof_keys || entry.on == Surface::Roof, "a group's `area` and `route` need on = \"roof\"");
    Ok(())
}

struct Reader<'a> {
    file: &'a TomlFile,
    library: &'a mut Library,
    inputs: &'a Inputs,
}

impl Reader<'_> {
    fn prefab(&mut self, written: Option<&String>, transform: DMat4) -> Result<Prefab> {
        let Some(written) = written else { return Ok(Prefab::default()) };
        Ok(models::read(self.file, written, self.library, self.inputs)?.transformed(transform))
    }

    fn companions(&mut self, role: &'static str, entry: &CompanionEntry) -> Result<Companions> {
        in_range("count", Some(entry.count), 0..=100)?;
        let prefab = self.prefab(entry.model.as_ref(), models::to_metres(entry.facing, entry.scale)?)?;
        Ok(Companions {
            role,
            count: entry.count,
            within_m: in_range("within", entry.within, 1.0..=100.0)?.unwrap_or(DEFAULT_COMPANIONS_WITHIN_M),
            variant: Variant::new(entry.model.as_deref().unwrap_or(role), prefab, &[], &[])?,
        })
    }

    fn group(&mut self, entry: &GroupEntry, on: Surface) -> Result<Group> {
        let lists = [("spawn", &entry.spawns), ("throwable", &entry.throwables)];
        let companions = lists.into_iter().filter_map(|(role, entry)| Some(self.companions(role, entry.as_ref()?)));
        Ok(Group {
            companions: companions.collect::<Result<_>>()?,
            size: in_range("size", entry.size, 1..=100)?.unwrap_or(1),
            within_m: in_range("within", entry.within, 1.0..=2000.0)?.unwrap_or(DEFAULT_GROUP_WITHIN_M),
            height_within_m: in_range("height-within", entry.height_within, 0.0..=1000.0)?.unwrap_or(f64::INFINITY),
            area_m2: in_range("area", entry.area, 0.0..=1e6)?.unwrap_or(0.0),
            room_m: in_range("room", entry.room, 0.0..=50.0)?.unwrap_or(DEFAULT_GROUP_ROOM_M),
            has_route: entry.route.unwrap_or(on == Surface::Roof),
        })
    }

    fn variants(&mut self, entry: &RuleEntry, modifiers: &[Modifier]) -> Result<Vec<Variant>> {
        let turn = DMat4::from_rotation_y(in_range("turn", entry.turn, -360.0..=360.0)?.unwrap_or(0.0).to_radians());
        let lift = DMat4::from_translation(DVec3::Y * in_range("lift", entry.lift, -50.0..=50.0)?.unwrap_or(0.0));
        let transform = lift * turn * models::to_metres(entry.facing, entry.scale)?;
        let slots = entry.slots.iter().map(Slot::read).collect::<Result<Vec<_>>>()?;
        let holes = modifiers.iter().filter(|modifier| modifier.is_hole());
        let holes: Vec<DVec2> = holes.flat_map(|hole| hole.outline.iter().flatten().copied()).collect();
        let mut written: Vec<Option<&String>> =
            entry.model.iter().chain(&entry.models).chain(&entry.pattern).map(Some).collect();
        written.resize(written.len().max(1), None);
        let variant = |written: Option<&String>| {
            let mut prefab = self.prefab(written, transform)?;
            // A car's origin is often at its axles.
            if entry.on == Surface::Parking && entry.lift.is_none() && !prefab.bounds().is_empty() {
                prefab = prefab.transformed(DMat4::from_translation(DVec3::NEG_Y * f64::from(prefab.bounds().min.y)));
            }
            Variant::new(written.unwrap_or(&entry.name), prefab, &slots, &holes)
        };
        written.into_iter().map(variant).collect()
    }

    fn rule(&mut self, entry: RuleEntry, source: String) -> Result<Rule> {
        let spread = spread_of(&entry)?;
        check_keys(&entry, spread)?;
        let modifiers = entry.modifiers.iter().map(read_modifier).collect::<Result<Vec<_>>>().context("a modifier")?;
        let cuts_a_hole = modifiers.iter().any(Modifier::is_hole);
        Ok(Rule {
            source,
            on: entry.on,
            variants: self.variants(&entry, &modifiers)?,
            is_pattern: !entry.pattern.is_empty(),
            spread,
            count: in_range("count", entry.count, 0..=MAX_COUNT)?.map(|count| (count, entry.per.unwrap_or_default())),
            chance: in_range("chance", entry.chance, 0.0..=1.0)?.unwrap_or(1.0),
            apart_m: in_range("apart", entry.apart, 0.0..=10_000.0)?.unwrap_or(0.0),
            offset_m: in_range("offset", entry.offset, if entry.on == Surface::Road { -50.0 } else { 0.0 }..=50.0)?,
            wall_height_m: in_range("wall-height", entry.wall_height, 0.0..=100.0)?,
            tag: entry.tag.map(|tag| tag.to_lowercase()),
            lean: entry.lean,
            priority: entry.priority,
            clear: entry.clear.iter().map(|zone| patch(zone.size, zone.at)).collect::<Result<_>>()?,
            modifiers,
            group: entry.group.as_ref().map(|group| self.group(group, entry.on)).transpose()?,
            filter: Filter {
                districts: entry.districts,
                streets: entry.streets,
                classes: entry.classes,
                // Stairs through a bridge's deck would lead nowhere.
                levels: if entry.levels.is_empty() && cuts_a_hole { vec![0] } else { entry.levels },
            },
            extras: entry.extras,
            name: entry.name,
        })
    }
}

impl Rules {
    /// Reads a file, and the models that it names.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        let file = TomlFile::read(path, inputs)?;
        let mut rules = Self { list: Vec::new(), library: Library::default() };
        for spanned in file.parse::<RulesEntry>()?.rule {
            let source = file.place(spanned.span());
            let place = format!("{source}: rule `{}`", spanned.get_ref().name);
            ensure!(rules.find(&spanned.get_ref().name).is_err(), "{place}: there is another rule of this name");
            let mut reader = Reader { file: &file, library: &mut rules.library, inputs };
            rules.list.push(reader.rule(spanned.into_inner(), source).context(place)?);
        }
        ensure!(!rules.list.is_empty(), "{}: it has no [[rule]]", path.display());
        Ok(rules)
    }

    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        let names = || self.list.iter().map(|rule| rule.name.as_str());
        names().position(|own| is_same_name(own, name)).with_context(|| text::unknown("rule", name, names()))
    }
}
