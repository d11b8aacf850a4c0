//! The kinds of ground and of link, and what a metre of each costs.

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_files::text;
use bakehouse_model::{Model, NamePattern};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::extras;
use crate::settings::LevelOptions;

pub const GROUND: u16 = 0;
const DEFAULT_COST: f32 = 1.0;
/// A link is slower than a walk of its length, so it is not taken to save a few steps.
const DEFAULT_LINK_COST: f32 = 2.0;
pub const MAX_AREAS: usize = 1024;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Area {
    pub name: String,
    pub cost: f32,
    /// The node, mesh or material that stated the cost, for messages.
    pub costed_by: Option<String>,
}

/// Each has an area of its name, and these come after `ground`.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Deserialize, Serialize)]
pub enum LinkKind {
    Drop,
    Jump,
    Climb,
    Placed,
}

pub struct Areas<'a> {
    list: Vec<Area>,
    options: &'a LevelOptions,
    /// Each `--area`: its pattern, its area, and whether it has matched.
    patterns: Vec<(NamePattern, u16, bool)>,
}

impl LinkKind {
    pub const ALL: [Self; 4] = [Self::Drop, Self::Jump, Self::Climb, Self::Placed];

    pub fn area(self) -> u16 {
        self as u16 + 1
    }

    pub fn name(self) -> &'static str {
        ["drop", "jump", "climb", "link"][self as usize]
    }
}

impl<'a> Areas<'a> {
    pub fn new(options: &'a LevelOptions) -> Result<Self> {
        let mut areas = Self { list: Vec::new(), options, patterns: Vec::new() };
        areas.number("ground", DEFAULT_COST)?;
        for kind in LinkKind::ALL {
            areas.number(kind.name(), DEFAULT_LINK_COST)?;
        }
        for (name, pattern) in &options.area {
            let area = areas.number(name, DEFAULT_COST)?;
            areas.patterns.push((NamePattern::new(pattern)?, area, false));
        }
        Ok(areas)
    }

    /// The area of each of a model's materials, if it has one.
    pub fn of_materials(&mut self, model: &Model) -> Result<Vec<Option<u16>>> {
        let area = |material: &bakehouse_model::Material| {
            let by_name = self.matching(&material.name);
            self.stated(model, "material", &material.name, &material.extras, by_name)
        };
        model.materials.iter().map(area).collect()
    }

    /// The area of each of a model's nodes: by its extras, its mesh's, its name, or else the node above it.
    pub fn of_nodes(&mut self, model: &Model) -> Result<Vec<Option<u16>>> {
        let mut own: Vec<Option<u16>> = model.nodes.iter().map(|node| self.matching(&node.name)).collect();
        for instance in model.instances.iter().filter(|instance| instance.number == 0) {
            let mesh = &model.meshes[instance.mesh];
            own[instance.node] = self.stated(model, "mesh", &mesh.name, &mesh.extras, own[instance.node])?;
        }
        for (node, area) in model.nodes.iter().zip(&mut own) {
            *area = self.stated(model, "node", &node.name, &node.extras, *area)?;
        }
        Ok((0..own.len()).map(|node| model.ancestry(node).find_map(|above| own[above])).collect())
    }

    /// The areas with the costs of `--cost`, and a warning for each pattern that matched nothing.
    /// In a sector, what those name may lie elsewhere.
    pub fn finish(mut self, is_sector: bool) -> Result<(Vec<Area>, Vec<String>)> {
        for (name, cost) in &self.options.cost {
            if is_sector {
                self.number(name, *cost)?;
            }
            let known = || self.list.iter().map(|area| area.name.as_str());
            let index = self.find(name).ok_or_else(|| anyhow!("--cost: {}", text::unknown("area", name, known())))?;
            self.list[index].cost = *cost;
        }
        let unmatched = self.patterns.iter().zip(&self.options.area).filter(|((_, _, has_matched), _)| !has_matched);
        let warn =
            |(_, (_, pattern)): (_, &(String, String))| format!("no node's or material's name matches `{pattern}`");
        let warnings = unmatched.map(warn).filter(|_| !is_sector).collect();
        Ok((self.list, warnings))
    }

    /// Of several patterns, the last that matches wins.
    fn matching(&mut self, name: &str) -> Option<u16> {
        let mut found = None;
        for (_, area, has_matched) in self.patterns.iter_mut().filter(|(pattern, ..)| pattern.matches(name)) {
            *has_matched = true;
            found = Some(*area);
        }
        found
    }

    /// The area that some extras name, or else `otherwise`. A cost with no area makes one, such as `cost-4`.
    fn stated(
        &mut self,
        model: &Model,
        what: &str,
        name: &str,
        extras: &Value,
        otherwise: Option<u16>,
    ) -> Result<Option<u16>> {
        let owner = || format!("{what} `{name}`");
        let mut read = || {
            let named = extras::area(extras)?.map(|name| self.number(name, DEFAULT_COST)).transpose()?.or(otherwise);
            let Some(cost) = extras::cost(extras)? else { return Ok(named) };
            let number = named.map_or_else(|| self.number(&format!("cost-{cost}"), cost), Ok)?;
            let area = &mut self.list[usize::from(number)];
            let is_overridden =
                self.options.cost.iter().any(|(name, _)| name.to_lowercase() == area.name.to_lowercase());
            if let Some(other) = area.costed_by.as_ref().filter(|_| area.cost != cost && !is_overridden) {
                bail!(
                    "it gives area `{}` a cost of {cost}, and {other} gives it {}; change one, or use --cost",
                    area.name,
                    area.cost
                );
            }
            area.cost = cost;
            area.costed_by = Some(owner());
            Ok(Some(number))
        };
        read().with_context(|| format!("{}: {}", model.path.display(), owner()))
    }

    fn find(&self, name: &str) -> Option<usize> {
        let name = name.to_lowercase();
        self.list.iter().position(|area| area.name.to_lowercase() == name)
    }

    fn number(&mut self, name: &str, cost: f32) -> Result<u16> {
        let index = self.find(name).unwrap_or_else(|| {
            self.list.push(Area { name: name.to_owned(), cost, costed_by: None });
            self.list.len() - 1
        });
        if index >= MAX_AREAS {
            bail!("there are more than {MAX_AREAS} areas; give ground of one kind one name");
        }
        Ok(index as u16)
    }
}
