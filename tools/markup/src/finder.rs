//! Runs the search for each kind of markup, in the order in which they need each other.

use anyhow::{Result, ensure};
use bakehouse_command::Stages;
use bakehouse_geometry::rays::Tracer;
use bakehouse_world::{Level, NodeKey};
use rayon::prelude::*;

use crate::border::Border;
use crate::lines::{self, Segment};
use crate::marks::Mark;
use crate::patches::{Patch, Patches};
use crate::perches::Perch;
use crate::wishes::{Kind, Wishes};
use crate::{Settings, perches, swings, walls};

/// A ledge goes round any corner, and a vault only bends by up to 30 degrees at a time.
const MIN_LEDGE_TURN_COSINE: f32 = -0.95;
const MIN_VAULT_TURN_COSINE: f32 = 0.87;
/// In widths of the body.
const MIN_LEDGE_WIDTHS: f32 = 1.0;
const MIN_VAULT_WIDTHS: f32 = 1.5;
/// Walls are sampled every half metre, so this bounds the time of a bake.
const MAX_WALL_KM2: f64 = 100.0;
const RIMS_PER_TASK: usize = 256;

/// What every search reads.
pub struct Finder<'a> {
    pub level: &'a Level,
    pub settings: &'a Settings,
    pub wishes: &'a Wishes,
    min_top_normal_y: f32,
}

/// What single primitives give.
#[derive(Default)]
struct Pieces {
    ledges: Vec<Segment>,
    vaults: Vec<Segment>,
    perches: Vec<Perch>,
    walls: Vec<Patch>,
}

impl<'a> Finder<'a> {
    pub fn new(level: &'a Level, settings: &'a Settings, wishes: &'a Wishes) -> Result<Self> {
        let mesh = &level.scene.mesh;
        let wall_km2 = (0..mesh.triangles.len())
            .map(|triangle| f64::from(mesh.area_normal(triangle).with_y(0.0).length()))
            .sum::<f64>()
            / 2e6;
        ensure!(
            wall_km2 <= MAX_WALL_KM2,
            "{}: it has {wall_km2:.0} km² of walls, and the most is {MAX_WALL_KM2}; check --scale",
            level.world.name()
        );
        Ok(Self { level, settings, wishes, min_top_normal_y: settings.min_top_normal_y() })
    }

    pub fn tracer(&self) -> &Tracer {
        &self.level.scene.tracer
    }

    pub fn node_of(&self, drawn: usize) -> NodeKey {
        self.level.scene.drawn_at(drawn).key
    }

    pub fn is_top(&self, triangle: u32) -> bool {
        let up = self.level.scene.normal(triangle).y;
        if self.level.scene.is_sheet(triangle) {
            up.abs() >= self.min_top_normal_y
        } else {
            up >= self.min_top_normal_y
        }
    }

    pub fn find_all(&self, stages: &Stages) -> Vec<Mark> {
        let level = self.level;
        let mut pieces = stages.run("edges", || self.find_pieces());
        let width_m = 2.0 * self.settings.radius;
        let ledges =
            stages.run("lines", || lines::join(pieces.ledges, MIN_LEDGE_TURN_COSINE, MIN_LEDGE_WIDTHS * width_m));
        let vaults =
            stages.run("lines", || lines::join(pieces.vaults, MIN_VAULT_TURN_COSINE, MIN_VAULT_WIDTHS * width_m));
        let perches = stages.run("perches", || {
            pieces.perches.par_extend(ledges.par_iter().flat_map_iter(|ledge| self.corner_perches(ledge)));
            pieces.perches.extend(self.forced_perches());
            perches::thin_out(pieces.perches)
        });
        let facades = stages.run("facades", || walls::join_patches(&pieces.walls));
        let [climbs, runs] = stages.run("walls", || {
            let found: Vec<_> = facades.par_iter().map(|facade| self.find_walls(facade)).collect();
            [0, 1].map(|list| walls::without_twins(found.iter().flat_map(|lists| &lists[list]).copied().collect()))
        });
        let swings = stages.run("swings", || {
            swings::without_twins(facades.par_iter().flat_map_iter(|facade| self.find_swings(facade)).collect())
        });

        let border = Border::of(level);
        let mut marks = Vec::new();
        for (kind, lines) in [(Kind::Ledge, ledges), (Kind::Vault, vaults)] {
            let own = lines.into_iter().flat_map(|line| border.clip_line(line));
            marks.extend(own.map(|line| Mark::of_line(kind, &line, level)));
        }
        marks.extend(perches.iter().filter(|perch| border.holds(perch.at)).map(|perch| Mark::of_perch(perch, level)));
        for (kind, walls) in [(Kind::Climb, climbs), (Kind::Run, runs)] {
            let own = walls.into_iter().filter_map(|wall| border.clip_wall(wall));
            marks.extend(own.map(|wall| Mark::of_wall(kind, &wall, level)));
        }
        marks.extend(swings.iter().map(|swing| Mark::of_swing(swing, level)));
        marks
    }

    /// Rims are tried as they are found, since a city has many millions.
    fn find_pieces(&self) -> Pieces {
        let of_drawn = |drawn: usize| {
            let Patches { rims, small_tops, walls } = Patches::of(&self.level.scene, drawn, self.min_top_normal_y);
            let rims = rims.par_iter().with_min_len(RIMS_PER_TASK);
            Pieces {
                ledges: rims.clone().flat_map_iter(|rim| self.find_ledges(rim)).collect(),
                vaults: rims.flat_map_iter(|rim| self.find_vaults(rim)).collect(),
                perches: small_tops.iter().filter_map(|top| self.perch_on(top)).collect(),
                walls,
            }
        };
        (0..self.level.scene.drawn().len()).into_par_iter().map(of_drawn).reduce(
            Pieces::default,
            |mut all, mut more| {
                all.ledges.append(&mut more.ledges);
                all.vaults.append(&mut more.vaults);
                all.perches.append(&mut more.perches);
                all.walls.append(&mut more.walls);
                all
            },
        )
    }
}
