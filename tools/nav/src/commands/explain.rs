//! `bake-nav explain`: why two points are not joined.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Run, values};
use bakehouse_files::{TileCache, text};
use clap::Parser;
use serde::Serialize;

use crate::agent::{Agent, Limit};
use crate::agent_mesh::{AgentMesh, Baker};
use crate::explain::{Cause, Cut, Explanation, explain};
use crate::{Level, LevelOptions, Settings, preview};

/// Says whether an agent can get from one point to another, and if not, which limit stops it and where.
///
/// Give it the options of the bake. It bakes the level again with each limit eased in turn.
#[derive(Parser)]
#[command(name = "bake-nav explain", version)]
pub struct Options {
    /// The start
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    from: [f64; 3],
    /// The goal
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    to: [f64; 3],
    /// The bake's cache of tiles, which saves time on a large level
    #[arg(long, value_name = "FOLDER")]
    tile_cache: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    level: LevelOptions,
}

struct Explained<'a> {
    options: &'a Options,
    level: &'a Level,
    meshes: Vec<AgentMesh>,
    agents: Vec<Explanation>,
}

/// The fields of `explain --report`.
#[derive(Serialize)]
struct Report<'a> {
    agents: &'a [Explanation],
}

pub fn run(options: &Options, run: &mut Run) -> Result<()> {
    let agents = options.settings.agents()?;
    let level = Level::read(&options.level, &run.inputs, &run.stages)?;
    run.warn(&level.warnings);
    let cache = options.tile_cache.as_deref().map(TileCache::new);
    let baker = Baker { level: &level, settings: &options.settings, cache: cache.as_ref(), stages: &run.stages };
    let mut explained = Explained { options, level: &level, meshes: Vec::new(), agents: Vec::new() };
    let mut lines = String::new();
    for agent in &agents {
        let (mesh, explanation) =
            explain(baker, agent, [options.from, options.to]).with_context(|| level.name.clone())?;
        describe(agent, &explanation, &mut lines)?;
        explained.meshes.push(mesh);
        explained.agents.push(explanation);
    }
    run.warn(cache.and_then(TileCache::into_warning).as_slice());
    run.publish(&explained)?;
    run.write_lines(&lines)
}

fn describe(agent: &Agent, explanation: &Explanation, out: &mut String) -> std::fmt::Result {
    let Explanation { length_m, gates, off_mesh, cuts, needs_all_cuts, .. } = explanation;
    if let Some(length_m) = length_m {
        let gates: Vec<String> = gates.iter().map(|name| format!("`{}`", text::printable(name))).collect();
        let gates = if gates.is_empty() {
            String::new()
        } else {
            format!(", while these gates are open: {}", gates.join(", "))
        };
        return writeln!(out, "joined for {agent}, by a path of {length_m:.1} m{gates}");
    }
    writeln!(out, "not joined for {agent}")?;
    for end in off_mesh {
        writeln!(out, "  there is no mesh within {} m of --{end}", agent.height_m)?;
    }
    match (cuts.len(), needs_all_cuts) {
        (0, _) => {
            writeln!(out, "  no change of its limits that was tried joins them; check the points, or place a --link")?
        }
        (1, _) => {}
        (_, true) => writeln!(out, "  all of these stand in the way:")?,
        (_, false) => writeln!(out, "  a change at any one of these places joins them:")?,
    }
    for &Cut { cause, at: [x, y, z] } in cuts {
        write!(out, "  at {x:.2},{y:.2},{z:.2}: ")?;
        match cause {
            Cause::Limit { limit, value, needed } => {
                let unit = if limit == Limit::Slope { "°" } else { " m" };
                writeln!(
                    out,
                    "{}; its {} is {value}{unit}, and {needed}{unit} gets through",
                    obstacle(limit),
                    limit.name()
                )
            }
            Cause::SmallIsland { area_m2 } => {
                writeln!(out, "an island of {area_m2:.2} m² was dropped; lower --smallest-area")
            }
            Cause::Buried => {
                writeln!(out, "the ground is inside a solid; flip the faces round it, or put a --seed-point on it")
            }
            Cause::Unreached => writeln!(out, "no seed leads there; add a --seed-point"),
        }?;
    }
    Ok(())
}

fn obstacle(limit: Limit) -> &'static str {
    match limit {
        Limit::Radius => "the way is too narrow",
        Limit::Height => "the ceiling is too low",
        Limit::Climb => "a step is too high",
        Limit::Slope => "the ground is too steep",
        Limit::Drop => "a drop is too deep",
        Limit::Jump => "a gap is too wide",
        Limit::Ledge => "a ledge is too high",
    }
}

impl Baked for Explained<'_> {
    fn report(&self) -> impl Serialize {
        Report { agents: &self.agents }
    }

    fn warnings(&self) -> Vec<String> {
        self.meshes
            .iter()
            .flat_map(|mesh| &mesh.warnings)
            .map(|warning| format!("{}: {warning}", self.level.name))
            .collect()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        let marks = |explanation: &Explanation| {
            let cuts = explanation.cuts.iter().map(|cut| (cut.cause.name(), cut.at));
            let marks = [("from", self.options.from), ("to", self.options.to)].into_iter().chain(cuts);
            marks.map(|(name, position)| (name, self.level.to_local(position))).collect()
        };
        preview::draw(self.level, &self.meshes, &self.agents.iter().map(marks).collect::<Vec<_>>())
    }

    /// The lines say it all.
    fn summary(&self) -> String {
        String::new()
    }
}
