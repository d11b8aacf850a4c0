//! Who walks: an agent's size, and what it can get over.

use anyhow::{Result, ensure};
use bakehouse_command::values;
use bakehouse_files::text;
use serde::{Deserialize, Serialize};

/// The name of the one agent of a bake without `--agent`.
pub const DEFAULT_NAME: &str = "default";
const MAX_SIZE_M: f64 = 100.0;
const MIN_SIZE_M: f64 = 0.01;
/// Steeper ground rises too far within one cell to tell it from a wall.
const MAX_SLOPE_DEGREES: f64 = 80.0;
/// So that a ramp modelled at just the limit is walked, whatever its corners were rounded to.
const SLOPE_SLACK_DEGREES: f64 = 0.01;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Agent {
    pub name: String,
    pub radius_m: f32,
    pub height_m: f32,
    pub climb_m: f32,
    pub slope_degrees: f32,
    pub drop_m: f32,
    pub jump_m: f32,
    pub ledge_m: f32,
}

/// One of an agent's numbers.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    Radius,
    Height,
    Climb,
    Slope,
    Drop,
    Jump,
    Ledge,
}

/// One `--agent`: a name, and the limits that differ from the options'.
#[derive(Clone, Debug)]
pub struct AgentOption {
    pub name: String,
    pub limits: Vec<(Limit, f32)>,
}

impl Limit {
    pub const ALL: [Self; 7] =
        [Self::Radius, Self::Height, Self::Climb, Self::Slope, Self::Drop, Self::Jump, Self::Ledge];

    /// As its option is spelled.
    pub fn name(self) -> &'static str {
        ["radius", "height", "climb", "slope", "drop", "jump", "ledge"][self as usize]
    }

    /// The least and the greatest value that is accepted.
    pub fn range(self) -> [f64; 2] {
        match self {
            Self::Radius | Self::Height => [MIN_SIZE_M, MAX_SIZE_M],
            Self::Slope => [0.0, MAX_SLOPE_DEGREES],
            Self::Climb | Self::Drop | Self::Jump | Self::Ledge => [0.0, MAX_SIZE_M],
        }
    }

    pub fn parser(self) -> impl Fn(&str) -> Result<f32, String> + Clone {
        let [low, high] = self.range();
        values::between_f32(low, high)
    }
}

impl Agent {
    /// The cosine of the steepest slope.
    pub fn min_up(&self) -> f64 {
        libm::cos((f64::from(self.slope_degrees) + SLOPE_SLACK_DEGREES).to_radians())
    }

    pub fn limit(&self, limit: Limit) -> f32 {
        *self.clone().limit_mut(limit)
    }

    pub fn with(mut self, limit: Limit, value: f32) -> Self {
        *self.limit_mut(limit) = value;
        self
    }

    pub fn check(&self) -> Result<()> {
        let Self { height_m, climb_m, .. } = self;
        ensure!(
            climb_m < height_m,
            "{self} has a climb of {climb_m} m and a height of {height_m} m; make the climb the smaller"
        );
        Ok(())
    }

    pub fn takes_generated_links(&self) -> bool {
        self.drop_m > self.climb_m || self.ledge_m > self.climb_m || self.jump_m > 0.0
    }

    fn limit_mut(&mut self, limit: Limit) -> &mut f32 {
        match limit {
            Limit::Radius => &mut self.radius_m,
            Limit::Height => &mut self.height_m,
            Limit::Climb => &mut self.climb_m,
            Limit::Slope => &mut self.slope_degrees,
            Limit::Drop => &mut self.drop_m,
            Limit::Jump => &mut self.jump_m,
            Limit::Ledge => &mut self.ledge_m,
        }
    }
}

impl std::fmt::Display for Agent {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.name == DEFAULT_NAME { write!(out, "the agent") } else { write!(out, "agent `{}`", self.name) }
    }
}

impl AgentOption {
    /// From `NAME` or `NAME:radius=0.25,height=0.8`.
    pub fn parse(written: &str) -> Result<Self, String> {
        let (name, limits) = written.split_once(':').unwrap_or((written, ""));
        let name = name.trim();
        // It becomes part of files' and nodes' names.
        if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter)) {
            return Err("expected a name of letters, digits, _ and -, as in dog:radius=0.25,height=0.8".to_owned());
        }
        let parse_limit = |pair: &str| {
            let (key, value) =
                pair.split_once('=').ok_or_else(|| format!("`{pair}` is not LIMIT=NUMBER, such as radius=0.25"))?;
            let limit = Limit::ALL.into_iter().find(|limit| limit.name() == key.trim());
            let limit = limit.ok_or_else(|| text::unknown("limit", key.trim(), Limit::ALL.map(Limit::name)))?;
            Ok((limit, limit.parser()(value.trim()).map_err(|cause| format!("{}: {cause}", limit.name()))?))
        };
        let pairs = limits.split(',').filter(|pair| !pair.trim().is_empty());
        Ok(Self { name: name.to_owned(), limits: pairs.map(parse_limit).collect::<Result<_, String>>()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_a_name_and_any_limits() {
        let dog = AgentOption::parse("dog: radius = 0.25, jump=2").unwrap();
        assert_eq!((&*dog.name, &dog.limits[..]), ("dog", &[(Limit::Radius, 0.25), (Limit::Jump, 2.0)][..]));
        assert!(AgentOption::parse("person").unwrap().limits.is_empty());
        assert!(AgentOption::parse("dog:raduis=1").unwrap_err().contains("did you mean `radius`"));
        for refused in ["radius=1", "../dog", "dog:slope=90", "dog:1"] {
            assert!(AgentOption::parse(refused).is_err(), "{refused}");
        }
    }
}
