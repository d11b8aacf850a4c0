//! Follows a rod from a seed: a straight run of thin voxels with empty space all round it.

use std::ops::Range;

use glam::Vec3;

use super::prism::{Axis, CrossSections};
use super::voxels::SurfaceVoxels;
use super::{Candidate, SEED_RADIUS, Shape};
use crate::proxy::moments::Moments;

/// A seed's neighbourhood is a rod's if it spreads no more than this across, and this many times as far along.
const MAX_SEED_SPREAD: f32 = 1.15;
const MIN_SEED_ELONGATION: f32 = 1.35;
/// The axis is fitted again this often, each time to a longer run.
const FITS: usize = 4;
/// A rod's voxels lie within this multiple of their mean distance from the axis, plus a margin, and within a limit.
const RADIUS_FACTOR: f32 = 1.4;
const RADIUS_MARGIN: f32 = 0.55;
const MAX_RADIUS: f32 = 2.2;
/// The width of the ring round those voxels that must be empty.
const CLEARANCE: f32 = 1.1;
/// The longest runs of slices that a rod crosses: those where the depth maps missed it, and those of a junction.
const MAX_EMPTY_SLICES: usize = 2;
const MAX_CROWDED_SLICES: usize = 7;
/// A rod has at least this many clear slices, and this share of all that it runs through.
const MIN_CLEAR_SLICES: usize = 3;
const MIN_CLEAR_SHARE: f32 = 0.4;
/// A loose rod reaches this multiple of its length, since nothing else is there to cover its place in the outline.
const LOOSE_REACH: f32 = 2.0;
/// A prism runs on into what holds it, so that it stays attached when the shell recedes: by up to this many steps of
/// this length, but not out of the other side.
const ROOT_STEPS: u8 = 6;
const ROOT_STEP: f32 = 0.5;

/// The voxels near the axis over one voxel of its length.
#[derive(Clone, Default)]
struct Slice {
    /// The thin ones within the rod's radius.
    members: Vec<usize>,
    /// Whether there are others, within the radius or the clearance.
    is_crowded: bool,
}

/// How a rod ends in one direction, in slices from its seed.
struct End {
    last_clear: usize,
    /// The last slice with a thin voxel.
    last_thin: usize,
    is_free: bool,
}

/// The rod through a seed. Without one, there is no voxel that need not be tried as a seed.
pub fn grow_rod(voxels: &SurfaceVoxels, seed: usize) -> Result<Candidate, Vec<usize>> {
    follow_rod(voxels, seed).ok_or_else(Vec::new)
}

fn follow_rod(voxels: &SurfaceVoxels, seed: usize) -> Option<Candidate> {
    let mean_of = |voxel: usize| voxels.all[voxel].mean;
    let start = Moments::of(voxels.near(seed, SEED_RADIUS).map(mean_of)).principal_axes();
    let [_, across, along] = start.spreads;
    if across > MAX_SEED_SPREAD || along <= across * MIN_SEED_ELONGATION {
        return None;
    }

    let mut axis = Axis { origin: start.mean, direction: start.axes[2] };
    let mut radius = radius_for(across * std::f32::consts::SQRT_2);
    for _ in 0..FITS {
        let clear = Run::follow(voxels, axis, radius)?.clear_slices().concat();
        let fitted = Moments::of(clear.iter().copied().map(mean_of)).principal_axes();
        let direction = fitted.axes[2];
        axis =
            Axis { origin: fitted.mean + (mean_of(seed) - fitted.mean).project_onto_normalized(direction), direction };
        radius = radius_for(clear.iter().map(|&voxel| axis.locate(mean_of(voxel)).1).sum::<f32>() / clear.len() as f32);
    }
    Run::follow(voxels, axis, radius)?.into_candidate(voxels, axis, radius)
}

fn radius_for(mean_distance: f32) -> f32 {
    (mean_distance * RADIUS_FACTOR + RADIUS_MARGIN).min(MAX_RADIUS)
}

/// The slices of a rod: those behind its axis's origin, and those ahead, each from the origin outward.
struct Run {
    halves: [(End, Vec<Slice>); 2],
}

impl Run {
    fn follow(voxels: &SurfaceVoxels, axis: Axis, radius: f32) -> Option<Self> {
        let mut halves = [Vec::new(), Vec::new()];
        for (index, voxel) in voxels.all.iter().enumerate() {
            if (voxel.mean - axis.origin).cross(axis.direction).length_squared() > (radius + CLEARANCE).powi(2) {
                continue;
            }
            let (along, distance) = axis.locate(voxel.mean);
            let slices = &mut halves[usize::from(along >= 0.0)];
            let slice = along.abs() as usize;
            slices.resize(slices.len().max(slice + 1), Slice::default());
            if voxel.is_thin && distance <= radius {
                slices[slice].members.push(index);
            } else {
                slices[slice].is_crowded = true;
            }
        }
        let run = Self { halves: halves.map(|slices| (find_end(&slices), slices)) };
        (run.clear_slices().len() >= MIN_CLEAR_SLICES).then_some(run)
    }

    fn clear_slices(&self) -> Vec<&[usize]> {
        let slices = self.halves.iter().flat_map(|(end, slices)| &slices[..end.last_clear]);
        slices.filter(|slice| slice.is_clear()).map(|slice| &slice.members[..]).collect()
    }

    fn into_candidate(self, voxels: &SurfaceVoxels, axis: Axis, radius: f32) -> Option<Candidate> {
        // What lies at an attached end is left to the shell, which must not get a hole there.
        let owned = |end: &End| if end.is_free { end.last_thin } else { end.last_clear };
        let clear = self.clear_slices();
        let length: usize = self.halves.iter().map(|(end, _)| owned(end)).sum();
        if (clear.len() as f32) < length as f32 * MIN_CLEAR_SHARE {
            return None;
        }
        let members_of = |(end, slices): &(End, Vec<Slice>)| -> Vec<usize> {
            slices[..owned(end)].iter().flat_map(|slice| &slice.members).copied().collect()
        };
        let members: Vec<usize> = self.halves.iter().flat_map(members_of).collect();
        let points_of = |members: &[usize]| -> Vec<(Vec3, Vec3)> {
            members.iter().flat_map(|&voxel| &voxels.all[voxel].points).copied().collect()
        };
        let along = points_of(&members).into_iter().map(|(point, _)| axis.locate(point).0);
        let (first, last) = along.fold((f32::INFINITY, f32::NEG_INFINITY), |(min, max), at| (min.min(at), max.max(at)));

        let [(behind, _), (ahead, _)] = &self.halves;
        let root = |end: &End, sign: f32| {
            let is_solid = |&along: &f32| voxels.is_solid(axis.origin + axis.direction * along * sign);
            let steps = (0..=ROOT_STEPS).map(|step| end.last_thin as f32 - 1.0 + f32::from(step) * ROOT_STEP);
            steps.take_while(is_solid).last().map_or(end.last_thin as f32 - 1.0, |along| along - ROOT_STEP) * sign
        };
        let span: Range<f32> = if behind.is_free { first } else { root(behind, -1.0).min(first) }..if ahead.is_free {
            last
        } else {
            root(ahead, 1.0).max(last)
        };
        let sections = CrossSections::fit(axis, &clear.into_iter().map(points_of).collect::<Vec<_>>());
        let volume_start = if behind.is_free { first - RADIUS_MARGIN } else { -(behind.last_clear as f32) };
        let volume_end = if ahead.is_free { last + RADIUS_MARGIN } else { ahead.last_clear as f32 };
        Some(Candidate {
            shape: Shape::Prism(sections.prism(span, [behind.is_free, ahead.is_free])),
            volume: sections.volume(volume_start..volume_end, radius + RADIUS_MARGIN),
            reach: (last - first) * if behind.is_free && ahead.is_free { LOOSE_REACH } else { 1.0 },
            members,
        })
    }
}

impl Slice {
    fn is_clear(&self) -> bool {
        !self.is_crowded && !self.members.is_empty()
    }
}

/// Counts are of slices, so each is one past the slice that it names.
fn find_end(slices: &[Slice]) -> End {
    let mut end = End { last_clear: 0, last_thin: 0, is_free: true };
    for (slice, count) in slices.iter().zip(1..) {
        if count - end.last_thin > MAX_EMPTY_SLICES + 1 {
            break;
        }
        let is_blocked = slice.is_crowded && slice.members.is_empty() && count - end.last_thin > 1;
        if is_blocked || count - end.last_clear > MAX_CROWDED_SLICES + 1 {
            end.is_free = false;
            break;
        }
        if !slice.members.is_empty() {
            end.last_thin = count;
        }
        if slice.is_clear() {
            end.last_clear = count;
        }
        end.is_free = !slice.is_crowded || (end.is_free && end.last_thin == count && count - end.last_clear <= 2);
        if slice.members.is_empty() && !slice.is_crowded {
            end.is_free = end.last_thin - end.last_clear <= MAX_EMPTY_SLICES;
        }
    }
    end
}
