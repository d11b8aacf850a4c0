//! The seed points and links that a designer placed, by nodes or by options.

use anyhow::{Context, Result, bail};
use bakehouse_nav_query::Link;
use bakehouse_world::{NodeKey, Role, World};
use glam::Vec3;

use super::areas::LinkKind;
use super::{Level, extras};
use crate::label::Label;
use crate::settings::LevelOptions;

pub struct Seed {
    /// How messages call it.
    pub name: String,
    pub position: Vec3,
}

pub struct PlacedLink {
    /// How messages call it.
    pub name: String,
    pub id: u64,
    pub ends: [Vec3; 2],
    pub is_one_way: bool,
    /// The names of those who may take it. With none, all may.
    pub agents: Vec<String>,
    pub label: Label,
}

pub struct Markers<'a> {
    world: &'a World,
    seed: Role<'a>,
    link: Role<'a>,
    one_way: Role<'a>,
}

impl PlacedLink {
    pub fn is_for(&self, agent: &str) -> bool {
        self.agents.is_empty() || self.agents.iter().any(|name| name.to_lowercase() == agent.to_lowercase())
    }
}

impl<'a> Markers<'a> {
    pub fn new(world: &'a World, options: &LevelOptions) -> Result<Self> {
        Ok(Self {
            world,
            seed: world.role("nav_seed", &options.seed_nodes, &[])?,
            link: world.role("nav_link", &options.link_nodes, &[])?,
            one_way: world.role("one_way", &[], &[])?,
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.seed.warnings.iter().chain(&self.link.warnings).cloned()
    }

    /// Whether a node only marks a place. What it draws is no part of the level.
    pub fn is_marker(&self, key: NodeKey) -> bool {
        self.seed.of(key) == Some(true) || self.link.of(key) == Some(true)
    }

    /// The nodes below a seed, such as its camera, are not seeds themselves.
    pub fn seeds(&self, options: &LevelOptions, level: &Level) -> Vec<Seed> {
        let is_seed = |&&key: &&NodeKey| self.seed.holder(key) == Some(key);
        let of_node = |&key: &NodeKey| Seed {
            name: format!("seed `{}`", self.world.node(key).name),
            position: self.position(key),
        };
        let of_option = |&[x, y, z]: &[f64; 3]| Seed {
            name: format!("--seed-point {x},{y},{z}"),
            position: level.to_local([x, y, z]),
        };
        self.world.nodes().iter().filter(is_seed).map(of_node).chain(options.seed_point.iter().map(of_option)).collect()
    }

    /// `label` gives a node's area and gate.
    pub fn links(
        &self,
        options: &LevelOptions,
        level: &Level,
        mut label: impl FnMut(NodeKey) -> Result<Label>,
    ) -> Result<Vec<PlacedLink>> {
        let mut links = Vec::new();
        for &key in self.world.nodes().iter().filter(|&&key| self.link.of(key) == Some(true)) {
            let node = self.world.node(key);
            let place = || format!("{}: node `{}`", self.world.models[key.model].path.display(), node.name);
            if let Some(ends) = self.ends(key).with_context(place)? {
                links.push(PlacedLink {
                    name: format!("link `{}`", node.name),
                    id: self.world.id(key)?,
                    ends: ends.map(|end| self.position(end)),
                    is_one_way: self.one_way.of(key) == Some(true),
                    agents: extras::agents(&node.extras).with_context(place)?,
                    label: label(key)?,
                });
            }
        }
        links.extend(options.link.iter().map(|&[x0, y0, z0, x1, y1, z1]| PlacedLink {
            name: format!("--link {x0},{y0},{z0},{x1},{y1},{z1}"),
            id: Link::GENERATED,
            ends: [[x0, y0, z0], [x1, y1, z1]].map(|end| level.to_local(end)),
            is_one_way: false,
            agents: Vec::new(),
            label: Label::of_area(LinkKind::Placed.area()),
        }));
        Ok(links)
    }

    /// `None` for a node that groups links, and for one that is the end of a link.
    fn ends(&self, key: NodeKey) -> Result<Option<[NodeKey; 2]>> {
        let node = self.world.node(key);
        let in_model = |node: usize| NodeKey { node, ..key };
        let is_end = node.parent.is_some_and(|parent| self.link.of(in_model(parent)) == Some(true));
        let is_group = node.children.iter().any(|&child| !self.world.node(in_model(child)).children.is_empty());
        match node.children[..] {
            _ if is_group => Ok(None),
            [] if is_end => Ok(None),
            [to] => Ok(Some([key, in_model(to)])),
            [from, to] => Ok(Some([from, to].map(in_model))),
            ref children => {
                bail!("it is a link with {} children; give it one for its end, or one for each end", children.len())
            }
        }
    }

    fn position(&self, key: NodeKey) -> Vec3 {
        (self.world.node(key).world.w_axis.truncate() - self.world.origin).as_vec3()
    }
}
