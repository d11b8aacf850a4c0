//! The spans of air in each column of one tile, and how far two of them are open to each other.

use std::ops::Range;

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{UnionFind, compass};
use glam::{IVec2, Vec3};

use super::{Grid, TILE_COLUMNS};
use crate::acoustics::Caster;

/// Lower gaps are left out.
const MIN_SPAN_M: f32 = 0.3;
const MIN_OVERLAP_M: f32 = 0.15;
/// The distance between the rays that try the side of a span, and the most under a roof.
const RAY_STEP_M: f32 = 0.4;
const MAX_SIDE_RAYS: usize = 12;
/// Under the sky, a wall has ended once this many rays in a row pass over it.
const CLEAR_RAYS: usize = 4;
/// How many spans of a doubtful hollow are asked whether they are inside a solid.
const VOTES: usize = 5;
pub const EAR_HEIGHT_M: f32 = 1.5;
/// The slope of the rays that find a ceiling round a skylight.
const SKYLIGHT_SLOPE: f32 = 0.7;
const MAX_CEILING_DISTANCE_M: f32 = 20.0;

/// The air from a floor up to a ceiling, which is infinite under the sky.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: f32,
    pub high: f32,
}

/// Columns row by row, and the spans of each from the top down.
pub struct Columns {
    pub first: IVec2,
    starts: Vec<u32>,
    pub spans: Vec<Span>,
    /// The columns in which a roofed span ends at a hole, and the height of that.
    pub skylights: Vec<(IVec2, f32)>,
}

/// The side between two spans of neighbouring columns.
pub struct Side {
    pub open: Span,
    /// How much of that is open.
    pub share: f32,
}

impl Span {
    pub fn height(self) -> f32 {
        self.high - self.low
    }

    pub fn is_roofed(self) -> bool {
        self.high.is_finite()
    }

    pub fn overlap(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Where someone would listen.
    pub fn ear(self) -> f32 {
        self.low + EAR_HEIGHT_M.min(self.height() / 2.0)
    }
}

impl Columns {
    pub fn new(grid: Grid, first: IVec2, caster: &mut Caster) -> Self {
        let mut columns = Self::empty(first);
        let mut is_doubtful = Vec::new();
        for column in tile_columns(first) {
            for (span, doubt) in find_spans(grid, column, caster) {
                columns.spans.push(span);
                is_doubtful.push(doubt);
            }
            columns.starts.push(columns.spans.len() as u32);
        }
        let is_solid = columns.settle(grid, &is_doubtful, caster);

        let mut settled = Self::empty(first);
        for column in tile_columns(first) {
            for span in columns.range(column).filter(|&index| !is_solid[index]).map(|index| columns.spans[index]) {
                match (!span.is_roofed()).then(|| find_skylight(grid.point(column, span.ear()), caster)).flatten() {
                    Some(ceiling) => {
                        settled.spans.extend([Span { low: ceiling, ..span }, Span { high: ceiling, ..span }]);
                        settled.skylights.push((column, ceiling));
                    }
                    None => settled.spans.push(span),
                }
            }
            settled.starts.push(settled.spans.len() as u32);
        }
        settled
    }

    fn empty(first: IVec2) -> Self {
        Self { first, starts: vec![0], spans: Vec::new(), skylights: Vec::new() }
    }

    /// The indices of a column's spans; none if it is in another tile.
    pub fn range(&self, column: IVec2) -> Range<usize> {
        let within = column - self.first;
        if within.min_element() < 0 || within.max_element() >= TILE_COLUMNS {
            return 0..0;
        }
        let index = (within.y * TILE_COLUMNS + within.x) as usize;
        self.starts[index] as usize..self.starts[index + 1] as usize
    }

    /// Which spans are inside solids. Doubtful spans that are open to each other share one answer.
    fn settle(&self, grid: Grid, is_doubtful: &[bool], caster: &mut Caster) -> Vec<bool> {
        let doubtful = |column: IVec2| self.range(column).filter(|&index| is_doubtful[index]);
        let mut hollows = UnionFind::new(self.spans.len());
        for (column, next) in
            tile_columns(self.first).flat_map(|column| IVec2::AXES.map(|step| (column, column + step)))
        {
            for (one, other) in doubtful(column).flat_map(|one| doubtful(next).map(move |other| (one, other))) {
                let overlap = self.spans[one].overlap(self.spans[other]);
                let ray = Ray::between(grid.point(column, overlap.ear()), grid.point(next, overlap.ear()));
                if overlap.height() >= MIN_SPAN_M && !caster.is_blocked(&ray) {
                    hollows.join(one as u32, other as u32);
                }
            }
        }
        let roots = hollows.into_roots();
        let points = tile_columns(self.first).flat_map(|column| doubtful(column).map(move |index| (index, column)));
        let mut points: Vec<_> =
            points.map(|(index, column)| (roots[index], grid.point(column, self.spans[index].ear()))).collect();
        points.sort_by_key(|&(root, _)| root);

        let mut is_solid = vec![false; self.spans.len()];
        for hollow in points.chunk_by(|a, b| a.0 == b.0) {
            let votes = VOTES.min(hollow.len());
            let voters = (0..votes).map(|vote| hollow[(2 * vote + 1) * hollow.len() / (2 * votes)].1);
            is_solid[hollow[0].0 as usize] =
                2 * voters.filter(|&point| caster.acoustics.level.is_inside_solid(point)).count() >= votes;
        }
        roots.into_iter().map(|root| is_solid[root as usize]).collect()
    }
}

pub fn tile_columns(first: IVec2) -> impl Iterator<Item = IVec2> {
    (0..TILE_COLUMNS * TILE_COLUMNS).map(move |index| first + IVec2::new(index % TILE_COLUMNS, index / TILE_COLUMNS))
}

/// Each gap over a floor, and whether it is doubtful: under the top of something whose underside was not met, which may
/// be a closed building or only an awning.
fn find_spans(grid: Grid, column: IVec2, caster: &mut Caster) -> Vec<(Span, bool)> {
    let level = &caster.acoustics.level;
    let ray = Ray::new(grid.point(column, level.bounds.max.y + 1.0), Vec3::NEG_Y);
    let mut spans = Vec::new();
    let mut high = f32::INFINITY;
    let mut depth = 0u32;
    for hit in level.all_hits(&ray).into_iter().filter(|hit| caster.is_there(hit)) {
        let low = ray.at(hit.distance).y;
        if high - low >= MIN_SPAN_M && !level.is_inner_side(&hit) {
            spans.push((Span { low, high }, depth > 0));
        }
        if !level.scene.is_sheet(hit.triangle) {
            depth = if hit.front { depth + 1 } else { depth.saturating_sub(1) };
        }
        high = low;
    }
    spans
}

/// The height of the ceiling, if the sky over a point is only a hole in it.
fn find_skylight(ear: Vec3, caster: &mut Caster) -> Option<f32> {
    let mut ceilings = Vec::new();
    let directions = compass::<8>();
    for direction in directions {
        let ray = Ray::new(ear, direction + Vec3::Y * SKYLIGHT_SLOPE).within(MAX_CEILING_DISTANCE_M);
        let hit = caster.nearest(&ray)?;
        let (point, normal) = caster.acoustics.level.scene.leave(&hit, ray.direction);
        ceilings.extend((normal.y < -0.5).then_some(point.y));
    }
    ceilings.sort_by(f32::total_cmp);
    let ceiling = *ceilings.get(ceilings.len() / 2).filter(|_| 2 * ceilings.len() >= directions.len())?;
    (ceiling - ear.y >= MIN_SPAN_M).then_some(ceiling)
}

impl Side {
    /// None if nothing gets through.
    pub fn between(grid: Grid, columns: [IVec2; 2], spans: [Span; 2], caster: &mut Caster) -> Option<Self> {
        let overlap = spans[0].overlap(spans[1]);
        if overlap.height() < MIN_OVERLAP_M {
            return None;
        }
        let mut is_clear =
            |y: f32| !caster.is_blocked(&Ray::between(grid.point(columns[0], y), grid.point(columns[1], y)));
        if overlap.is_roofed() {
            let rays = ((overlap.height() / RAY_STEP_M).ceil() as usize).min(MAX_SIDE_RAYS);
            let step_m = overlap.height() / rays as f32;
            let clear = (0..rays).map(|ray| overlap.low + (ray as f32 + 0.5) * step_m).filter(|&y| is_clear(y));
            let (count, low, high) =
                clear.fold((0, f32::MAX, f32::MIN), |(count, low, high), y| (count + 1, y.min(low), y.max(high)));
            let open = Span { low: low - step_m / 2.0, high: high + step_m / 2.0 };
            return (count > 0).then(|| Self { open, share: count as f32 * step_m / open.height() });
        }
        let mut sill = overlap.low;
        while let Some(ray) = (1..=CLEAR_RAYS).find(|&ray| !is_clear(sill + ray as f32 * RAY_STEP_M)) {
            sill += ray as f32 * RAY_STEP_M;
        }
        Some(Self { open: Span { low: sill, ..overlap }, share: 1.0 })
    }
}
