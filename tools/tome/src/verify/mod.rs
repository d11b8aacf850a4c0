//! Holds a tome's answers against rays cast at its level.

use anyhow::{Context, Result, bail};
use bakehouse_command::Stages;
use bakehouse_tome_query::{Camera, Method, Scratch, Tome};
use rayon::prelude::*;
use serde::Serialize;

use crate::chain::Chains;
use crate::reference::{Reference, Sighting};

/// A missed object's pixels are searched for a chain up to this many, evenly spread.
const SEARCHED_PIXELS: usize = 24;

/// How a tome did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Verdict {
    /// How many cameras were tried.
    pub views: usize,
    /// Those that portals could not answer for.
    pub frustum_views: usize,
    /// Objects that rays saw, over all views.
    pub visible: usize,
    /// Objects that the tome reported, over all views.
    pub reported: usize,
    /// `reported` over `visible`.
    pub overdraw: f32,
    /// Visible objects that were not reported, though the guarantee holds for them.
    pub misses: Vec<Miss>,
    /// Those that were seen only through gaps under the smallest hole.
    pub closed_gaps: Vec<Miss>,
}

/// A visible object that a view did not report.
#[derive(Clone, Debug, Serialize)]
pub struct Miss {
    /// The camera's place in the list.
    pub view: usize,
    /// Where it stood.
    pub eye: [f64; 3],
    /// Where it looked.
    pub forward: [f64; 3],
    /// The object's.
    pub id: u64,
    /// The object's.
    pub name: String,
    /// How much of it showed.
    pub pixels: usize,
    /// Where voxels block the sight line, in the world.
    pub gap: Option<[f64; 3]>,
}

/// Casts `pixels` rays for each camera. All gates are closed, as the level draws them.
pub fn verify(
    reference: &Reference,
    tome: &Tome,
    cameras: &[Camera],
    pixels: usize,
    stages: &Stages,
) -> Result<Verdict> {
    let level = reference.level;
    let targets: Vec<u32> =
        (0..).zip(&level.objects).filter(|(_, object)| object.is_target).map(|(index, _)| index).collect();
    let is_same = |(index, &target): (usize, &u32)| {
        tome.object(index).is_some_and(|it| it.id == level.objects[target as usize].id)
    };
    if targets.len() != tome.object_count() || !targets.iter().enumerate().all(is_same) {
        bail!(
            "the tome has other objects than the level; give the level and the role and cluster options that it was baked with"
        );
    }
    let (closed, mut scratch) = (vec![true; tome.gate_count()], Scratch::new(tome, Scratch::DEFAULT_CELLS));
    let (mut verdict, mut chains) =
        (Verdict { views: cameras.len(), ..Verdict::default() }, Chains::new(level, *tome.space())?);
    let mut reported = Vec::new();
    for (index, camera) in cameras.iter().enumerate() {
        let seen = tome.query(camera, &closed, &mut scratch).with_context(|| format!("camera {index}"))?;
        verdict.frustum_views += usize::from(seen.method() == Method::Frustum);
        verdict.reported += seen.objects().len();
        reported.push(seen.objects().iter().map(|object| targets[object.index as usize]).collect::<Vec<u32>>());
    }
    reported.par_iter_mut().for_each(|objects| objects.sort_unstable());

    let views = stages.each("rays", cameras.len(), |view| {
        let mut sightings = reference.sightings(&cameras[view], pixels);
        let visible = sightings.len();
        sightings.retain(|object, _| reported[view].binary_search(object).is_err());
        let sample = |lines: Vec<Sighting>| {
            (lines.len(), lines.iter().copied().step_by(lines.len().div_ceil(SEARCHED_PIXELS)).collect::<Vec<_>>())
        };
        Ok((visible, sightings.into_iter().map(|(object, lines)| (object, sample(lines))).collect::<Vec<_>>()))
    })?;
    for (view, (visible, missed)) in views.into_iter().enumerate() {
        verdict.visible += visible;
        for (object, (pixels, lines)) in missed {
            let blockages: Option<Vec<[f64; 3]>> = lines.into_iter().map(|line| chains.blockage(line)).collect();
            let (gap, object) = (blockages.map(|all| all[all.len() / 2]), &level.objects[object as usize]);
            let Camera { eye, forward, .. } = cameras[view];
            let miss = Miss { view, eye, forward, id: object.id, name: object.name.clone(), pixels, gap };
            if gap.is_some() { verdict.closed_gaps.push(miss) } else { verdict.misses.push(miss) }
        }
    }
    verdict.overdraw = verdict.reported as f32 / verdict.visible.max(1) as f32;
    Ok(verdict)
}
