//! What `--report` says of the ground.

use std::collections::{BTreeMap, BTreeSet};

use bakehouse_city::{Problem, rounded};
use serde::Serialize;

use crate::BakedGround;
use crate::batch::Kind;
use crate::puddles::Puddle;
use crate::slices::Fit;

#[derive(Serialize)]
pub struct Report<'a> {
    tiles: usize,
    triangles: usize,
    vertices: usize,
    most_triangles_in_a_tile: usize,
    triangles_by_kind: BTreeMap<Kind, usize>,
    materials: usize,
    crack_length_m: f64,
    slices: &'a Fit,
    credit: Option<&'a str>,
    problems: &'a [Problem],
    puddles: &'a [Puddle],
}

impl<'a> Report<'a> {
    pub fn new(ground: &'a BakedGround) -> Self {
        let batches = || ground.tiles.iter().flat_map(|(_, batches)| batches.iter());
        let mut triangles_by_kind = BTreeMap::new();
        batches().for_each(|(look, batch)| *triangles_by_kind.entry(look.kind).or_default() += batch.triangles.len());
        let by_tile =
            ground.tiles.iter().map(|(_, batches)| batches.iter().map(|(_, batch)| batch.triangles.len()).sum());
        Self {
            tiles: ground.tiles.len(),
            triangles: triangles_by_kind.values().sum(),
            vertices: batches().map(|(_, batch)| batch.positions.len()).sum(),
            most_triangles_in_a_tile: by_tile.max().unwrap_or(0),
            triangles_by_kind,
            materials: batches().map(|(look, _)| look).collect::<BTreeSet<_>>().len(),
            crack_length_m: rounded(ground.crack_length_m),
            slices: &ground.slices,
            credit: ground.layout.credit.as_deref(),
            problems: &ground.problems,
            puddles: &ground.puddles,
        }
    }
}
