//! Gives patches that are too small to hear to their neighbours. A narrow path is long, so it stays.

use std::collections::BTreeMap;

use bakehouse_geometry::UnionFind;
use rayon::prelude::*;

use crate::facets::{self, Facets, NONE};
use crate::surfaces::Surface;

struct Patch {
    surface: Surface,
    area_m2: f64,
    /// Only for specks: the length of the border with each neighbour.
    borders_m: BTreeMap<usize, f64>,
    /// The patch that it has joined, or itself.
    joined: usize,
}

/// Gives the number of specks that went. Holes are meant, so none is filled and none grows.
pub fn absorb(facets: &mut Facets, hole: Option<Surface>, smallest_m2: f64) -> usize {
    let (twins, areas_m2) = rayon::join(
        || facets::twins(&facets.list, |facet| facet.corners, facets.points.len()),
        || facets.list.par_iter().map(|facet| facets.area_m2(facet)).collect::<Vec<f64>>(),
    );
    let pairs =
        || (0u32..).zip(&twins).filter(|&(own, &twin)| own < twin && twin != NONE).map(|(own, twin)| (own, twin / 3));
    let surface = |facet: u32| facets.list[facet as usize].region.surface;
    let (mut sets, mut borders) = (UnionFind::new(facets.list.len()), Vec::new());
    for (half_edge, other) in pairs() {
        match [surface(half_edge / 3), surface(other)] {
            [one, same] if one == same => sets.join(half_edge / 3, other),
            both if hole.is_none_or(|hole| !both.contains(&hole)) => borders.push((half_edge as usize, other as usize)),
            _ => {}
        }
    }

    let (mut patch_of, mut patches) = (sets.into_roots(), Vec::<Patch>::new());
    for (at, facet) in facets.list.iter().enumerate() {
        let root = patch_of[at] as usize;
        patch_of[at] = if root == at { patches.len() as u32 } else { patch_of[root] };
        if root == at {
            patches.push(Patch {
                surface: facet.region.surface,
                area_m2: 0.0,
                borders_m: BTreeMap::new(),
                joined: patches.len(),
            });
        }
        patches[patch_of[at] as usize].area_m2 += areas_m2[at];
    }
    for (half_edge, other) in borders {
        let [one, other] = [half_edge / 3, other].map(|facet| patch_of[facet] as usize);
        for (speck, neighbour) in [(one, other), (other, one)] {
            if patches[speck].area_m2 < smallest_m2 {
                let corners = facets.corners(&facets.list[half_edge / 3]);
                *patches[speck].borders_m.entry(neighbour).or_default() +=
                    corners[half_edge % 3].distance(corners[(half_edge + 1) % 3]);
            }
        }
    }

    let count = join_specks(&mut patches, smallest_m2);
    facets.list.par_iter_mut().zip(patch_of).for_each(|(facet, patch)| {
        facet.region.surface = patches[whole(&patches, patch as usize)].surface;
    });
    count
}

fn whole(patches: &[Patch], mut patch: usize) -> usize {
    while patches[patch].joined != patch {
        patch = patches[patch].joined;
    }
    patch
}

/// From the smallest up, each joins the neighbour with which it has the longest border.
fn join_specks(patches: &mut [Patch], smallest_m2: f64) -> usize {
    let mut specks: Vec<usize> = (0..patches.len()).filter(|&at| patches[at].area_m2 < smallest_m2).collect();
    specks.sort_by(|&a, &b| patches[a].area_m2.total_cmp(&patches[b].area_m2));
    let mut count = 0;
    for speck in specks {
        let mut borders_m = BTreeMap::<usize, f64>::new();
        for (neighbour, length) in std::mem::take(&mut patches[speck].borders_m) {
            *borders_m.entry(whole(patches, neighbour)).or_default() += length;
        }
        borders_m.remove(&speck);
        // One that was absorbed between them may have left it beside its own surface.
        let rank =
            |&(&other, &length): &(&usize, &f64)| (patches[other].surface == patches[speck].surface, length.to_bits());
        let Some((&into, _)) = borders_m.iter().max_by_key(rank).filter(|_| patches[speck].area_m2 < smallest_m2)
        else {
            continue;
        };
        (patches[speck].joined, count) = (into, count + 1);
        patches[into].area_m2 += patches[speck].area_m2;
        if patches[into].area_m2 < smallest_m2 {
            borders_m
                .into_iter()
                .for_each(|(other, length)| *patches[into].borders_m.entry(other).or_default() += length);
        }
    }
    count
}
