//! Compares a tome's answers with what an engine would draw of its level.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use bakehouse_command::Stages;
use bakehouse_model::Pose;
use bakehouse_tome_query::{Camera, Method, Scratch, Tome};
use foldhash::HashSet;
use serde::Serialize;

use crate::ground_truth::GroundTruth;
use crate::level::Level;

/// The fields of `verify --report`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct VerifyReport {
    /// Cameras, once for each pose of a level with animations.
    pub views: usize,
    /// Those that the tome answered by the frustum alone.
    pub frustum_views: usize,
    /// Objects that rays saw, over all views.
    pub visible: usize,
    /// Objects that the tome reported, over all views.
    pub reported: usize,
    /// `reported` over `visible`.
    pub overdraw: f32,
    /// Visible objects that were not reported.
    pub misses: Vec<Miss>,
    /// Objects that were not reported, and that rays reached only by slipping through a seam.
    pub closed_gaps: Vec<Miss>,
}

/// An object that rays reached, and that a view did not report.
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
    /// Where the seam is, in the world.
    pub gap: Option<[f64; 3]>,
}

impl VerifyReport {
    /// The first of those with the most pixels.
    pub fn worst_miss(&self) -> Option<&Miss> {
        self.misses.iter().rev().max_by_key(|miss| miss.pixels)
    }
}

pub struct Verifier<'a> {
    pub tome: &'a Tome,
    pub cameras: &'a [Camera],
    /// For each camera.
    pub rays: usize,
    pub stages: &'a Stages,
}

/// What one camera found.
struct CheckedView {
    method: Method,
    visible_count: usize,
    reported_count: usize,
    unreported: Vec<Miss>,
}

impl Verifier<'_> {
    /// Adds the views of a level that was read in this pose to a report.
    pub fn verify_pose(&self, truth: &GroundTruth, pose: Pose, report: &mut VerifyReport) -> Result<()> {
        let targets = match_objects(truth.level, self.tome)?;
        let closed_gates = closed_gates(truth.level, self.tome, pose);
        let idle_scratches = Mutex::new(Vec::new());
        let idle = || idle_scratches.lock().unwrap_or_else(PoisonError::into_inner);
        let check = |view: usize| {
            let taken = idle().pop();
            let mut scratch = taken.unwrap_or_else(|| Scratch::new(self.tome, Scratch::DEFAULT_CELLS));
            let visibility = self.tome.query(&self.cameras[view], &closed_gates, &mut scratch);
            let visibility = visibility.with_context(|| format!("camera {view}"))?;
            let mut reported: Vec<u32> =
                visibility.objects().iter().map(|object| targets[object.index as usize]).collect();
            let method = visibility.method();
            idle().push(scratch);
            reported.sort_unstable();
            Ok(self.check_view(truth, view, method, &reported))
        };

        for checked in self.stages.each("rays", self.cameras.len(), check)? {
            report.views += 1;
            report.frustum_views += usize::from(checked.method == Method::Frustum);
            report.visible += checked.visible_count;
            report.reported += checked.reported_count;
            for miss in checked.unreported {
                if miss.gap.is_some() { report.closed_gaps.push(miss) } else { report.misses.push(miss) }
            }
        }
        report.overdraw = report.reported as f32 / report.visible.max(1) as f32;
        Ok(())
    }

    /// `reported` has indices into the level's objects, in rising order.
    fn check_view(&self, truth: &GroundTruth, view: usize, method: Method, reported: &[u32]) -> CheckedView {
        let camera @ Camera { eye, forward, .. } = &self.cameras[view];
        let seen = truth.draw(camera, self.rays);
        let mut unreported = Vec::new();
        for lines in seen.chunk_by(|a, b| a.object == b.object) {
            if reported.binary_search(&lines[0].object).is_err() {
                // One sight line with room around it makes it a miss.
                let seams: Option<Vec<_>> = lines.iter().map(|line| truth.find_seam(line)).collect();
                let gap = seams.map(|points| points[points.len() / 2].into());
                let object = &truth.level.objects[lines[0].object as usize];
                let name = object.name.clone();
                unreported.push(Miss {
                    view,
                    eye: *eye,
                    forward: *forward,
                    id: object.id,
                    name,
                    pixels: lines.len(),
                    gap,
                });
            }
        }
        let visible_count = seen.chunk_by(|a, b| a.object == b.object).count();
        CheckedView { method, visible_count, reported_count: reported.len(), unreported }
    }
}

/// For each of the tome's gates. They are closed where they are drawn as they were modelled.
pub fn closed_gates(level: &Level, tome: &Tome, pose: Pose) -> Vec<bool> {
    let moved: HashSet<u64> =
        level.gates.iter().filter(|gate| gate.moves && pose != Pose::Rest).map(|gate| gate.id).collect();
    (0..).map_while(|index| tome.gate(index)).map(|gate| !moved.contains(&gate.id)).collect()
}

/// For each of the tome's objects, its index among the level's. One that is joined from sectors has them in another order.
pub fn match_objects(level: &Level, tome: &Tome) -> Result<Vec<u32>> {
    let mut targets = level.target_objects();
    let ids = Vec::from_iter((0..).map_while(|index| tome.object(index)).map(|object| (object.id, object.part)));
    let mut order: Vec<usize> = (0..ids.len()).collect();
    order.sort_by_key(|&index| ids[index]);
    targets.sort_by_key(|&object| (level.objects[object as usize].id, level.objects[object as usize].part));
    if !targets.iter().map(|&object| level.objects[object as usize].id).eq(order.iter().map(|&index| ids[index].0)) {
        let options = if tome.options().is_empty() { " and with the same node, role and cluster options" } else { "" };
        bail!(
            "the tome has other objects than the level; give the models that it was baked from, in the same order{options}"
        );
    }
    let mut matches = vec![0; ids.len()];
    order.into_iter().zip(targets).for_each(|(index, object)| matches[index] = object);
    Ok(matches)
}
