//! What an artist can choose.

use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_command::values;
use bakehouse_world::WorldOptions;
use clap::Args;

use crate::agent::{Agent, AgentOption, DEFAULT_NAME, Limit};

pub const MIN_COST: f64 = 1e-3;
pub const MAX_COST: f64 = 1e6;

/// Who walks, and what is kept of where they can.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Agents")]
pub struct Settings {
    /// How far an agent's middle keeps from walls and drops
    #[arg(long, value_name = "METRES", default_value_t = 0.4, value_parser = Limit::Radius.parser())]
    pub(crate) radius: f32,
    /// The headroom that it needs
    #[arg(long, value_name = "METRES", default_value_t = 1.8, value_parser = Limit::Height.parser())]
    pub(crate) height: f32,
    /// The highest step that it walks up or down
    #[arg(long, value_name = "METRES", default_value_t = 0.4, value_parser = Limit::Climb.parser())]
    pub(crate) climb: f32,
    /// The steepest ground that it walks on, up to 80
    #[arg(long, value_name = "DEGREES", default_value_t = 45.0, value_parser = Limit::Slope.parser())]
    pub(crate) slope: f32,
    /// Add links that drop down as far as this
    #[arg(long, value_name = "METRES", default_value_t = 0.0, value_parser = Limit::Drop.parser())]
    pub(crate) drop: f32,
    /// Add links that jump gaps as wide as this
    #[arg(long, value_name = "METRES", default_value_t = 0.0, value_parser = Limit::Jump.parser())]
    pub(crate) jump: f32,
    /// Add links that climb ledges as high as this
    #[arg(long, value_name = "METRES", default_value_t = 0.0, value_parser = Limit::Ledge.parser())]
    pub(crate) ledge: f32,
    /// One of several agents, as in dog:radius=0.25,height=0.8. What it does not state comes from the options above
    #[arg(long, value_name = "NAME:LIMIT=N,...", value_parser = AgentOption::parse)]
    pub(crate) agent: Vec<AgentOption>,
    /// The distance between generated links along an edge
    #[arg(long, value_name = "METRES", default_value_t = 2.0, value_parser = values::between_f32(0.01, 1e4))]
    pub(crate) link_spacing: f32,
    /// Drop smaller islands [default: 2.5, or 16 times the radius squared if that is less]
    #[arg(long, value_name = "SQUARE_METRES", value_parser = values::non_negative)]
    pub(crate) smallest_area: Option<f64>,
    /// The side of the tiles that are cached and streamed, to the nearest 20.48 for a person's size [default: 81.92]
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    pub(crate) tile_size: Option<f64>,
}

/// Which models are the level, and what their nodes are for.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Level")]
pub struct LevelOptions {
    /// The level, in one model or several: glTF, GLB, FBX, OBJ or PLY
    #[arg(value_name = "LEVEL", required = true)]
    pub(crate) models: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) world: WorldOptions,
    /// Nodes that are in the way, but are never walked on
    #[arg(long, value_name = "PATTERN")]
    pub(crate) obstacles: Vec<String>,
    /// Doors, modelled shut, that queries can open and close
    #[arg(long, value_name = "PATTERN")]
    pub(crate) gates: Vec<String>,
    /// Give an area to the materials and nodes that match, as in water='river*'
    #[arg(long, value_name = "NAME=PATTERN", value_parser = parse_area)]
    pub(crate) area: Vec<(String, String)>,
    /// Nodes that are not solid, and give their area to the ground inside them
    #[arg(long, value_name = "PATTERN")]
    pub(crate) area_volumes: Vec<String>,
    /// What a metre of an area costs, as in water=4 [default: 1, and 2 for links]
    #[arg(long, value_name = "NAME=N", value_parser = parse_cost)]
    pub(crate) cost: Vec<(String, f32)>,
    /// Keep only what can be reached from this point; may be repeated
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    pub(crate) seed_point: Vec<[f64; 3]>,
    /// Nodes that are such points
    #[arg(long, value_name = "PATTERN")]
    pub(crate) seed_nodes: Vec<String>,
    /// A link both ways between two points; may be repeated
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = values::coordinates::<6>, allow_hyphen_values = true)]
    pub(crate) link: Vec<[f64; 6]>,
    /// Nodes that are links: to their one child, or between their two
    #[arg(long, value_name = "PATTERN")]
    pub(crate) link_nodes: Vec<String>,
    /// Nodes whose boxes a tome's cameras stay in; they are not part of the level
    #[arg(long, value_name = "PATTERN")]
    pub(crate) view_volumes: Vec<String>,
}

impl Settings {
    pub(crate) fn agents(&self) -> Result<Vec<Agent>> {
        let only = [AgentOption { name: DEFAULT_NAME.to_owned(), limits: Vec::new() }];
        let mut agents: Vec<Agent> = Vec::new();
        for AgentOption { name, limits } in if self.agent.is_empty() { &only[..] } else { &self.agent } {
            // Names become those of files, which may not tell letter cases apart.
            if agents.iter().any(|earlier| earlier.name.to_lowercase() == name.to_lowercase()) {
                bail!("two agents are named `{name}`; give each its own name");
            }
            let common = Agent {
                name: name.clone(),
                radius_m: self.radius,
                height_m: self.height,
                climb_m: self.climb,
                slope_degrees: self.slope,
                drop_m: self.drop,
                jump_m: self.jump,
                ledge_m: self.ledge,
            };
            let agent = limits.iter().fold(common, |agent, &(limit, value)| agent.with(limit, value));
            agent.check()?;
            agents.push(agent);
        }
        Ok(agents)
    }
}

fn parse_area(written: &str) -> Result<(String, String), String> {
    let parts = written.split_once('=').map(|(name, pattern)| (name.trim().to_owned(), pattern.to_owned()));
    let is_whole = |(name, pattern): &(String, String)| !name.is_empty() && !pattern.is_empty();
    parts.filter(is_whole).ok_or_else(|| "expected NAME=PATTERN, as in water='river*'".to_owned())
}

fn parse_cost(written: &str) -> Result<(String, f32), String> {
    let (name, cost) = written.split_once('=').ok_or("expected NAME=N, as in water=4")?;
    Ok((name.trim().to_owned(), values::between_f32(MIN_COST, MAX_COST)(cost.trim())?))
}
