//! `bake-nav path`: the cheapest way for each of some journeys.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use bakehouse_command::{Baked, Run, values};
use bakehouse_files::text;
use bakehouse_geometry::to_millimetres;
use bakehouse_nav_query::{Error, Filter, Link, NavMesh, Outcome, Path, Request, Scratch};
use bakehouse_world::parse_id;
use clap::Parser;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::preview;

/// A search that overflows the usual scratch is run again with one this many times as large.
const SCRATCH_GROWTH: usize = 8;
const MAX_NODES: usize = Scratch::DEFAULT_NODES * SCRATCH_GROWTH * SCRATCH_GROWTH;

/// Prints a line of JSON for each query, with its path.
#[derive(Parser)]
#[command(name = "bake-nav path", version)]
pub struct Options {
    /// A baked navmesh
    navmesh: PathBuf,
    /// A JSON list of {"from": [x, y, z], "to": [x, y, z]}, with "closed_gates" and "costs" if they are wanted
    #[arg(long, value_name = "FILE")]
    queries: PathBuf,
    /// Who walks [default: the file's first agent]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Round the corners to this radius, where there is room
    #[arg(long, value_name = "METRES", default_value_t = 0.0, value_parser = values::non_negative)]
    turning_radius: f64,
    /// How far from the mesh a start or a goal may lie [default: the agent's height]
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    reach: Option<f64>,
}

#[derive(Deserialize)]
struct Query {
    from: [f64; 3],
    to: [f64; 3],
    /// Ids, or the names of nodes.
    #[serde(default)]
    closed_gates: Vec<Value>,
    /// By the names of areas. Null forbids one.
    #[serde(default)]
    costs: Map<String, Value>,
}

#[derive(Serialize)]
struct Answer {
    reached: bool,
    points: Vec<[f64; 3]>,
    microseconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<TakenLink>,
}

#[derive(Serialize)]
struct TakenLink {
    /// The index of the point at which it starts.
    point: usize,
    area: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
}

struct Answers {
    mesh: NavMesh,
    all: Vec<Answer>,
    are_in_file: bool,
}

/// The fields of `path --report`.
#[derive(Serialize)]
struct Report {
    queries: usize,
    reached: usize,
    median_microseconds: f64,
    p99_microseconds: f64,
}

/// The queries are answered one after the other on one thread, so that each one's time is its own.
pub fn run(options: &Options, run: &mut Run) -> Result<()> {
    let bytes = run.inputs.read(&options.navmesh)?;
    let mesh = open(&bytes, options.agent.as_deref()).with_context(|| options.navmesh.display().to_string())?;
    let file = options.queries.display();
    let queries: Vec<Query> = run.inputs.read_list(&options.queries, r#"{"from": [x, y, z], "to": [x, y, z]}"#)?;

    let mut nodes = Scratch::DEFAULT_NODES;
    let mut scratch = Scratch::new(&mesh, nodes);
    let mut answer = |query: &Query| {
        let filter = Filter { area_costs: &query.area_costs(&mesh)?, closed_gates: &query.closed_gates(&mesh)? };
        let request = Request {
            reach_m: options.reach.unwrap_or_default(),
            turning_radius_m: options.turning_radius,
            ..Request::new(query.from, query.to)
        };
        loop {
            let started = Instant::now();
            let path = mesh.find_path(&request, &filter, None, &mut scratch)?;
            let microseconds = started.elapsed().as_nanos() as f64 / 1e3;
            if path.outcome != Outcome::ScratchFull || nodes == MAX_NODES {
                return anyhow::Ok(Answer::new(&mesh, path, microseconds));
            }
            nodes *= SCRATCH_GROWTH;
            scratch = Scratch::new(&mesh, nodes);
        }
    };
    let all = queries
        .iter()
        .enumerate()
        .map(|(index, query)| answer(query).with_context(|| format!("{file}: query {index}")));
    let all = all.collect::<Result<Vec<_>>>()?;
    let lines = all.iter().map(|answer| Ok(serde_json::to_string(answer)? + "\n")).collect::<Result<String>>()?;
    run.publish(&Answers { mesh, all, are_in_file: run.writes_file() })?;
    run.write_lines(&lines)
}

fn open(bytes: &[u8], agent: Option<&str>) -> Result<NavMesh> {
    match (NavMesh::open(bytes, agent), agent) {
        (Err(Error::UnknownAgent), Some(name)) => {
            bail!(text::unknown(
                "agent",
                name,
                NavMesh::open_header(bytes, None)?.agents().iter().map(|agent| agent.name.as_str())
            ))
        }
        (opened, _) => Ok(opened?),
    }
}

impl Query {
    fn area_costs(&self, mesh: &NavMesh) -> Result<Vec<f32>> {
        let names = || mesh.areas().iter().map(|area| area.name.as_str());
        let mut costs: Vec<f32> = mesh.areas().iter().map(|area| area.cost).collect();
        for (name, cost) in &self.costs {
            let area = names().position(|known| known.to_lowercase() == name.to_lowercase());
            costs[area.with_context(|| text::unknown("area", name, names()))?] = match cost.as_f64() {
                Some(cost) if cost > 0.0 => cost as f32,
                _ if cost.is_null() => f32::INFINITY,
                _ => bail!("the cost of `{name}` is {cost}; make it a number above zero, or null to forbid the area"),
            };
        }
        Ok(costs)
    }

    fn closed_gates(&self, mesh: &NavMesh) -> Result<Vec<bool>> {
        let gates = mesh.gates();
        let mut is_closed = vec![false; gates.len()];
        for written in &self.closed_gates {
            let id = parse_id(written).filter(|&id| gates.iter().any(|gate| gate.id == id));
            let is_meant =
                |index: &usize| id.map_or(written.as_str() == Some(&gates[*index].name), |id| gates[*index].id == id);
            let meant: Vec<usize> = (0..gates.len()).filter(is_meant).collect();
            if meant.is_empty() {
                let name = written.as_str().map_or_else(|| written.to_string(), str::to_owned);
                bail!(text::unknown("gate", &name, gates.iter().map(|gate| gate.name.as_str())));
            }
            meant.into_iter().for_each(|index| is_closed[index] = true);
        }
        Ok(is_closed)
    }
}

impl Answer {
    fn new(mesh: &NavMesh, path: Path, microseconds: f64) -> Self {
        let taken = |(point, waypoint): (usize, &bakehouse_nav_query::Waypoint)| {
            let link = mesh.link(waypoint.link as usize)?;
            Some(TakenLink {
                point,
                area: mesh.areas()[link.area as usize].name.clone(),
                id: (link.id != Link::GENERATED).then_some(link.id),
            })
        };
        let reached = path.outcome == Outcome::Reached;
        Self {
            reached,
            points: path.points.iter().map(|point| to_millimetres(point.position)).collect(),
            microseconds,
            reason: (!reached).then_some(match path.outcome {
                Outcome::StartOffMesh => "start-off-mesh",
                Outcome::GoalOffMesh => "goal-off-mesh",
                Outcome::ScratchFull => "scratch-full",
                _ => "unreachable",
            }),
            cost: reached.then(|| (path.cost * 1e3).round() / 1e3),
            links: path.points.iter().enumerate().filter_map(taken).collect(),
        }
    }
}

impl Baked for Answers {
    fn report(&self) -> impl Serialize {
        let mut times: Vec<f64> = self.all.iter().map(|answer| answer.microseconds).collect();
        times.sort_unstable_by(f64::total_cmp);
        let percentile = |rank: usize| times.get(times.len() * rank / 100).copied().unwrap_or_default();
        Report {
            queries: self.all.len(),
            reached: self.all.iter().filter(|answer| answer.reached).count(),
            median_microseconds: percentile(50),
            p99_microseconds: percentile(99),
        }
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        let paths = self.all.iter().map(|answer| answer.points.iter().copied().map(DVec3::from).collect());
        preview::draw_paths(&self.mesh, &paths.collect::<Vec<_>>())
    }

    /// Standard output has nothing but the lines.
    fn summary(&self) -> String {
        if self.are_in_file { text::counted(self.all.len(), "query", "queries") } else { String::new() }
    }
}
