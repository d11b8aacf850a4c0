//! Cuts a face into the parts that occluders cover and those that they leave open.

use bakehouse_tome_query::Plane;
use glam::DVec3;
use smallvec::SmallVec;

use super::occluders::{Occluder, Passage};
use crate::polygon::Polygon;

/// What becomes of sight lines that cross a face along its normal, and against it.
pub type Passages = [Passage; 2];

pub const OPEN: Passages = [Passage::Open; 2];

/// Up to this many candidates are sorted out by their boxes alone.
const MAX_LOOSE_CANDIDATES: usize = 12;

/// Indices of occluders.
pub type Candidates = SmallVec<[u32; 12]>;

/// The faces in one plane.
#[derive(Clone, Copy)]
pub struct Cover<'a> {
    pub occluders: &'a [Occluder],
    pub normal: DVec3,
}

impl Cover<'_> {
    /// Visits convex parts that together are the face, each with what the candidates there do to sight lines.
    pub fn split_face(self, face: Polygon, candidates: &[u32], visit: &mut impl FnMut(&Polygon, Passages)) {
        let mut pending = SmallVec::<[_; 4]>::new();
        self.queue_part(face, OPEN, candidates, &mut pending, visit);
        while let Some((part, passages, mut candidates)) = pending.pop() {
            loop {
                if candidates.is_empty() {
                    break visit(&part, passages);
                }
                // One from the middle leaves about half of a grid's others on either side.
                let occluder = &self.occluders[candidates.remove(candidates.len() / 2) as usize];
                let Some((inside, outside)) = cut_out(&part, &occluder.prism) else { continue };
                self.queue_part(inside, self.add(passages, occluder), &candidates, &mut pending, visit);
                for part in outside {
                    self.queue_part(part, passages, &candidates, &mut pending, visit);
                }
                break;
            }
        }
    }

    /// Whether one of the candidates covers a point.
    pub fn covers(self, point: DVec3, candidates: &[u32]) -> bool {
        candidates
            .iter()
            .map(|&index| &self.occluders[index as usize])
            .any(|occluder| occluder.prism.iter().all(|plane| plane.height_of(point) >= 0.0))
    }

    /// Visits a part at once if no candidate could change it.
    fn queue_part(
        self,
        part: Polygon,
        passages: Passages,
        candidates: &[u32],
        pending: &mut SmallVec<[(Polygon, Passages, Candidates); 4]>,
        visit: &mut impl FnMut(&Polygon, Passages),
    ) {
        let bounds = part.bounds();
        let may_change = |&index: &u32| {
            let occluder = &self.occluders[index as usize];
            // Long thin triangles have boxes that overlap those of many others.
            occluder.bounds.overlaps(bounds)
                && self.add(passages, occluder) != passages
                && (candidates.len() <= MAX_LOOSE_CANDIDATES || !is_outside(&part, &occluder.prism))
        };
        let candidates: Candidates = candidates.iter().copied().filter(may_change).collect();
        if candidates.is_empty() { visit(&part, passages) } else { pending.push((part, passages, candidates)) }
    }

    fn add(self, passages: Passages, occluder: &Occluder) -> Passages {
        let own = occluder.passages_across(self.normal);
        [passages[0].max(own[0]), passages[1].max(own[1])]
    }
}

/// Whether a polygon lies wholly below one of some planes.
fn is_outside(polygon: &Polygon, planes: &[Plane]) -> bool {
    planes.iter().any(|plane| plane.heights_of(polygon.corners()).1 <= 0.0)
}

/// A polygon's part above all of some planes, and the rest. `None` if it has no such part.
fn cut_out(polygon: &Polygon, planes: &[Plane]) -> Option<(Polygon, SmallVec<[Polygon; 4]>)> {
    if is_outside(polygon, planes) {
        return None;
    }
    let mut inside = polygon.clone();
    let mut outside = SmallVec::new();
    for &plane in planes {
        match plane.heights_of(inside.corners()) {
            (0.0.., _) => {}
            (_, ..=0.0) => return None,
            _ => {
                let below;
                [below, inside] = inside.split(plane, 0.0);
                outside.push(below);
            }
        }
    }
    Some((inside, outside))
}
