//! Joins the pieces of wall that lie side by side in one plane, as a kit's modules do.

use bakehouse_geometry::{Bounds, UnionFind};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::index::BoxIndex;
use crate::patches::Patch;

/// Two pieces join if they are within 1.5 degrees and this distance of one plane, and no farther apart than a moulding.
const MIN_COSINE: f32 = 0.9997;
const MAX_OFFSET_M: f32 = 0.04;
const MAX_GAP_M: f32 = 0.45;

/// A plane with walls in it.
pub struct Facade {
    pub frame: Frame,
    /// In the frame.
    pub extent: Bounds,
    /// The primitive of its largest piece.
    pub drawn: usize,
}

pub fn join_patches(patches: &[Patch]) -> Vec<Facade> {
    let index = BoxIndex::new(patches.iter().map(|patch| patch.bounds));
    let neighbours = |(own, patch): (usize, &Patch)| {
        let is_coplanar = |other: &Patch| {
            let larger = if other.area_m2 > patch.area_m2 { other } else { patch };
            patch.normal.dot(other.normal) >= MIN_COSINE
                && (other.centre - patch.centre).dot(larger.normal).abs() <= MAX_OFFSET_M
        };
        let near = index.touching(patch.bounds.grown(MAX_GAP_M));
        near.filter(|&other| other < own && is_coplanar(&patches[other]))
            .map(|other| (own as u32, other as u32))
            .collect::<Vec<_>>()
    };
    let pairs: Vec<(u32, u32)> = patches.par_iter().enumerate().flat_map_iter(neighbours).collect();
    let mut sets = UnionFind::new(patches.len());
    pairs.into_iter().for_each(|(one, other)| sets.join(one, other));

    let mut members: Vec<(u32, &Patch)> = sets.into_roots().into_iter().zip(patches).collect();
    members.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.area_m2.total_cmp(&a.1.area_m2)));
    let facade = |members: &[(u32, &Patch)]| {
        let largest = members[0].1;
        let frame = Frame::on_wall(largest.centre, largest.normal);
        // The box of an upright rectangle has corners in its plane, and the others reach no farther along it.
        let corners = members.iter().flat_map(|(_, patch)| patch.bounds.corners());
        Facade { frame, extent: Bounds::around(corners.map(|corner| frame.to_local(corner))), drawn: largest.drawn }
    };
    members.chunk_by(|a, b| a.0 == b.0).map(facade).collect()
}
