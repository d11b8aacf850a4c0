//! The lines that a level's mesh must have edges along, snapped together and dealt to the tiles.

use std::collections::{BTreeMap, BTreeSet};

use bakehouse_city::FaceKind;
use bakehouse_city::plane::{self, Rect};
use glam::{DVec2, I64Vec2};
use rayon::prelude::*;

use super::cover::Overlays;
use crate::site::Site;
use crate::tiling::{Tile, Tiling};

const ALL_KINDS: [FaceKind; 4] = [FaceKind::Road, FaceKind::Junction, FaceKind::Sidewalk, FaceKind::Block];
/// A piece this near to ground that it matters on is kept, since snapping may have moved it off.
const PROBE_M: f64 = 0.004;

/// The kinds of ground that a line matters on, a bit for each.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
struct Kinds(u8);

impl Kinds {
    const ALL: Self = Self(u8::MAX);

    fn of(kinds: impl IntoIterator<Item = FaceKind>) -> Self {
        Self(kinds.into_iter().fold(0, |bits, kind| bits | 1 << kind as u8))
    }

    fn has(self, kind: FaceKind) -> bool {
        self.0 & Self::of([kind]).0 != 0
    }
}

#[derive(Default)]
pub struct Lines(Vec<([[i64; 2]; 2], Kinds)>);

impl Lines {
    fn add(&mut self, kinds: Kinds, segments: impl IntoIterator<Item = [DVec2; 2]>) {
        for ends in segments {
            let mut ends = ends.map(|end| plane::to_grid(end).to_array());
            ends.sort_unstable();
            self.0.push((ends, kinds));
        }
    }
}

/// Those that need no [`Overlays`].
pub fn of_layout(site: &Site, level: i32) -> Lines {
    let layout = site.layout;
    let mut lines = Lines::default();
    let [paved, sidewalks, blocks] =
        [&ALL_KINDS[..2], &ALL_KINDS[2..3], &ALL_KINDS[3..]].map(|kinds| Kinds::of(kinds.iter().copied()));
    for face in layout.faces.iter().filter(|face| face.level == level) {
        lines.add(Kinds::ALL, plane::shape_edges(&face.shapes));
    }
    for road in layout.outer_roads().filter(|road| road.profile.level == level) {
        let crown: Vec<DVec2> =
            road.crown_stations().into_iter().map(|station| road.line.beside(station, 0.0)).collect();
        lines.add(paved, crown.array_windows().copied());
    }
    lines.add(sidewalks, site.heights.ramps.iter().filter(|ramp| ramp.level == level).flat_map(|ramp| ramp.creases()));
    match level {
        0 => lines.add(blocks, plane::shape_edges(&site.openings.cut_away)),
        ..0 => lines.add(Kinds::ALL, site.openings.portals(level)),
        _ => {}
    }
    for puddle in site.puddles.list.iter().filter(|puddle| puddle.level == level) {
        lines.add(Kinds::ALL, puddle.rings.iter().flat_map(|ring| plane::edges(ring)));
    }
    for modifier in site.modifiers.list.iter().filter(|modifier| modifier.level == level) {
        lines.add(Kinds::of(ALL_KINDS.into_iter().filter(|&kind| modifier.touches(kind))), modifier.creases());
    }
    lines
}

pub fn by_tile(
    site: &Site,
    mut lines: Lines,
    overlays: &Overlays,
    level: i32,
    tiling: Tiling,
) -> Vec<(Tile, Vec<[DVec2; 2]>)> {
    let shapes = site.layout.faces.iter().filter(|face| face.level == level).flat_map(|face| face.shapes.chunks(1));
    let tiles: BTreeSet<Tile> = shapes.flat_map(|shape| tiling.tiles_over(Rect::of_shapes(shape))).collect();
    lines.add(Kinds::of([FaceKind::Sidewalk]), plane::shape_edges(&overlays.curbed));
    lines.add(Kinds::ALL, plane::shape_edges(&overlays.sliced));
    for overlay in &overlays.over_blocks {
        lines.add(Kinds::of([FaceKind::Block]), plane::shape_edges(&overlay.shapes));
    }
    tiles.iter().for_each(|&tile| lines.add(Kinds::ALL, plane::edges(&tiling.rect(tile).ring())));
    let bounds = Rect::around(tiles.iter().flat_map(|&tile| tiling.rect(tile).ring()));
    let Lines(mut lines) = lines;
    lines.retain(|(ends, _)| Rect::around(ends.map(|end| plane::from_grid(end.into()))).touches(bounds));
    lines.par_sort_unstable();
    lines.dedup();

    let routes = plane::snap_round(&lines.iter().map(|(ends, _)| ends.map(I64Vec2::from)).collect::<Vec<_>>());
    let matters = |piece: &[I64Vec2; 2], kinds: Kinds| {
        let middle = plane::from_grid(piece[0]).midpoint(plane::from_grid(piece[1]));
        let mut probes = Rect::around([middle]).grown(PROBE_M).ring().into_iter();
        kinds == Kinds::ALL || probes.any(|probe| site.faces.kind(probe, level).is_some_and(|kind| kinds.has(kind)))
    };
    let pieces = routes
        .par_iter()
        .zip(&lines)
        .flat_map_iter(|(route, &(_, kinds))| route.array_windows().filter(move |piece| matters(piece, kinds)));

    let mut dealt: BTreeMap<Tile, Vec<[DVec2; 2]>> = tiles.into_iter().map(|tile| (tile, Vec::new())).collect();
    for &[a, b] in pieces.collect::<Vec<_>>() {
        // A piece along a border belongs to the tiles on both sides.
        let [first, last] =
            [a + b - 1, a + b].map(|twice| twice.div_euclid(I64Vec2::splat(2 * tiling.side)).to_array());
        for tile in [first].into_iter().chain((last != first).then_some(last)) {
            if let Some(segments) = dealt.get_mut(&tile) {
                segments.push([a, b].map(plane::from_grid));
            }
        }
    }
    dealt.into_iter().collect()
}
