//! Compares a tome's answers with rays cast at its level.

mod chain;

use anyhow::{Context, Result, bail};
use bakehouse_command::Stages;
use bakehouse_tome_query::{Camera, Method, Scratch, Tome};
use serde::Serialize;

use self::chain::ChainSearch;
use crate::ground_truth::{GroundTruth, SightLine};
use crate::level::Level;

/// The rays that are cast for each camera.
const PIXELS_PER_VIEW: usize = 320 * 180;
/// A chain is searched for along up to this many sight lines of an unreported object, evenly spread over its pixels.
const MAX_SEARCHED_LINES: usize = 24;

/// The fields of `verify --report`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct VerifyReport {
    /// How many cameras were tried.
    pub views: usize,
    /// The views that were answered by frustum culling alone.
    pub frustum_views: usize,
    /// Objects that rays saw, over all views.
    pub visible: usize,
    /// Objects that the tome reported, over all views.
    pub reported: usize,
    /// `reported` over `visible`.
    pub overdraw: f32,
    /// Visible objects that were not reported, though the guarantee holds for them.
    pub misses: Vec<Miss>,
    /// Visible objects that were not reported, and are seen only through gaps under the smallest hole.
    pub closed_gaps: Vec<Miss>,
}

/// A visible object that a view did not report.
#[derive(Clone, Debug, Serialize)]
pub struct Miss {
    /// The camera's index in the list.
    pub view: usize,
    /// The camera's position.
    pub eye: [f64; 3],
    /// The camera's direction.
    pub forward: [f64; 3],
    /// The object's id.
    pub id: u64,
    /// The object's name.
    pub name: String,
    /// How many rays hit the object.
    pub pixels: usize,
    /// Where voxels block the sight line, in the world.
    pub gap: Option<[f64; 3]>,
}

/// What the tome answered for one camera.
struct Answer {
    method: Method,
    /// Indices into the level's objects, in rising order.
    objects: Vec<u32>,
}

/// What the rays of one camera found.
struct TracedView {
    visible_count: usize,
    unreported: Vec<UnreportedObject>,
}

struct UnreportedObject {
    object: u32,
    pixels: usize,
    sampled_lines: Vec<SightLine>,
}

/// All gates are closed, as the level draws them.
pub fn verify_tome(truth: &GroundTruth, tome: &Tome, cameras: &[Camera], stages: &Stages) -> Result<VerifyReport> {
    let level = truth.level;
    let targets = match_objects(level, tome)?;
    let mut search = ChainSearch::new(level, *tome.space())?;
    let answers = query_cameras(tome, cameras, &targets)?;
    let traced = stages.each("rays", cameras.len(), |view| Ok(trace_view(truth, &cameras[view], &answers[view])))?;

    let mut report = VerifyReport {
        views: cameras.len(),
        frustum_views: answers.iter().filter(|answer| answer.method == Method::Frustum).count(),
        visible: traced.iter().map(|view| view.visible_count).sum(),
        reported: answers.iter().map(|answer| answer.objects.len()).sum(),
        ..VerifyReport::default()
    };
    report.overdraw = report.reported as f32 / report.visible.max(1) as f32;

    for (view, traced) in traced.into_iter().enumerate() {
        let Camera { eye, forward, .. } = cameras[view];
        for UnreportedObject { object, pixels, sampled_lines } in traced.unreported {
            // One sight line that is not blocked makes it a miss.
            let blockages: Option<Vec<_>> = sampled_lines.into_iter().map(|line| search.find_blockage(line)).collect();
            let gap = blockages.map(|points| points[points.len() / 2]);

            let object = &level.objects[object as usize];
            let miss = Miss { view, eye, forward, id: object.id, name: object.name.clone(), pixels, gap };
            if gap.is_some() { report.closed_gaps.push(miss) } else { report.misses.push(miss) }
        }
    }
    Ok(report)
}

/// For each of the tome's objects, its index among the level's.
fn match_objects(level: &Level, tome: &Tome) -> Result<Vec<u32>> {
    let targets = level.target_objects();
    let level_ids = targets.iter().map(|&object| level.objects[object as usize].id);
    let tome_ids = (0..).map_while(|index| tome.object(index)).map(|object| object.id);
    if !level_ids.eq(tome_ids) {
        bail!(
            "the tome has other objects than the level; give the models that it was baked from, in the same order and \
             with the same node, role and cluster options"
        );
    }
    Ok(targets)
}

fn query_cameras(tome: &Tome, cameras: &[Camera], targets: &[u32]) -> Result<Vec<Answer>> {
    let closed_gates = vec![true; tome.gate_count()];
    let mut scratch = Scratch::new(tome, Scratch::DEFAULT_CELLS);
    let mut answers = Vec::with_capacity(cameras.len());
    for (index, camera) in cameras.iter().enumerate() {
        let visibility = tome.query(camera, &closed_gates, &mut scratch).with_context(|| format!("camera {index}"))?;
        let mut objects: Vec<u32> = visibility.objects().iter().map(|object| targets[object.index as usize]).collect();
        objects.sort_unstable();
        answers.push(Answer { method: visibility.method(), objects });
    }
    Ok(answers)
}

fn trace_view(truth: &GroundTruth, camera: &Camera, answer: &Answer) -> TracedView {
    let lines_by_object = truth.trace_sight_lines(camera, PIXELS_PER_VIEW);
    let visible_count = lines_by_object.len();
    let mut unreported = Vec::new();
    for (object, lines) in lines_by_object {
        if answer.objects.binary_search(&object).is_err() {
            let sampled_lines = lines.iter().copied().step_by(lines.len().div_ceil(MAX_SEARCHED_LINES)).collect();
            unreported.push(UnreportedObject { object, pixels: lines.len(), sampled_lines });
        }
    }
    TracedView { visible_count, unreported }
}
