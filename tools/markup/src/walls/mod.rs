//! Walls to climb and to run along: rectangles of a facade that have wall behind them, and room for a body before them.

mod facades;
mod rectangles;

use std::ops::ControlFlow;

use bakehouse_geometry::Bounds;
use glam::{Vec2, Vec3};

pub use self::facades::{Facade, join_patches};
use crate::finder::Finder;
use crate::frame::{Frame, zone};
use crate::index::uncovered;
use crate::wishes::{Kind, Wish};

/// A facade is cut into cells of at most this side.
const CELL_M: f32 = 0.5;
/// How far a wall's surface may be from its plane: sills help a climber, and trip a runner.
const CLIMB_RELIEF_M: f32 = 0.3;
const RUN_RELIEF_M: f32 = 0.12;
/// The floor or the next wall may touch a cell's border, so what comes no farther in is not in the way.
const BORDER_M: f32 = 0.02;
/// Walls within 25 degrees of each other may be one.
const MIN_TWIN_COSINE: f32 = 0.9;
/// In widths and heights of the body.
const MIN_CLIMB_WIDTHS: f32 = 2.0;
const MIN_CLIMB_HEIGHTS: f32 = 1.4;
const MIN_RUN_HEIGHTS: f32 = 1.0;
/// A run starts from a floor that is at most this many heights of the body below the wall's foot.
const MAX_RUN_UP_HEIGHTS: f32 = 1.0;

#[derive(Clone, Copy)]
pub struct Wall {
    pub frame: Frame,
    /// In the frame's plane.
    pub extent: Bounds,
    pub drawn: usize,
    pub is_forced: bool,
}

/// The surface at the middle of a cell.
#[derive(Clone, Copy)]
struct Sample {
    out_m: f32,
    drawn: usize,
}

struct Cells<'a> {
    facade: &'a Facade,
    columns: usize,
    size_m: Vec2,
    samples: Vec<Option<Sample>>,
}

impl Wall {
    /// Anticlockwise as seen from the front, from the bottom left.
    pub fn corners(&self) -> [Vec3; 4] {
        let Bounds { min, max } = self.extent;
        [[min.x, min.y], [max.x, min.y], [max.x, max.y], [min.x, max.y]]
            .map(|[along, up]| self.frame.point(along, up, 0.0))
    }
}

impl Finder<'_> {
    /// Those to climb, and those to run along.
    pub fn find_walls(&self, facade: &Facade) -> [Vec<Wall>; 2] {
        let body = Vec2::new(2.0 * self.settings.radius, self.settings.height);
        let min_climb_m = body * Vec2::new(MIN_CLIMB_WIDTHS, MIN_CLIMB_HEIGHTS);
        let min_run_m = Vec2::new(self.settings.min_run, body.y * MIN_RUN_HEIGHTS);
        let is_forced =
            [Kind::Climb, Kind::Run].into_iter().any(|kind| self.wishes.of(facade.drawn, kind) == Wish::Forced);
        let size_m = facade.extent.size().truncate() + BORDER_M;
        if !is_forced && size_m.cmplt(min_climb_m).any() && size_m.cmplt(min_run_m).any() {
            return Default::default();
        }
        let cells = self.sample(facade);
        let mut runs = self.cover(&cells, Kind::Run, RUN_RELIEF_M, min_run_m);
        runs.retain(|wall| wall.is_forced || self.has_run_up(wall));
        [self.cover(&cells, Kind::Climb, CLIMB_RELIEF_M, min_climb_m), runs]
    }

    fn sample<'a>(&self, facade: &'a Facade) -> Cells<'a> {
        let whole_m = facade.extent.size().truncate();
        let counts = ((whole_m - BORDER_M) / CELL_M).ceil().max(Vec2::ONE);
        let [columns, rows] = counts.as_usizevec2().to_array();
        let size_m = whole_m / counts;
        let sample = |cell: usize| {
            let middle = facade.extent.min.truncate()
                + (Vec2::new((cell % columns) as f32, (cell / columns) as f32) + 0.5) * size_m;
            let hit =
                facade.frame.cast(self.tracer(), middle.extend(CLIMB_RELIEF_M), Vec3::NEG_Z, 2.0 * CLIMB_RELIEF_M)?;
            Some(Sample { out_m: CLIMB_RELIEF_M - hit.distance, drawn: self.level.scene.drawn_index(hit.triangle) })
        };
        Cells { facade, columns, size_m, samples: (0..columns * rows).map(sample).collect() }
    }

    fn cover(&self, cells: &Cells, kind: Kind, relief_m: f32, min_size_m: Vec2) -> Vec<Wall> {
        let Cells { facade: Facade { frame, extent, .. }, columns, size_m, samples } = cells;
        let marked = |wish: Wish, relief_m: f32| -> Vec<bool> {
            samples
                .iter()
                .map(|sample| {
                    sample.is_some_and(|it| it.out_m.abs() <= relief_m && self.wishes.of(it.drawn, kind) == wish)
                })
                .collect()
        };
        let body = [relief_m, relief_m + 2.0 * self.settings.radius];
        let mut is_free = marked(Wish::Found, relief_m);
        frame.for_each_part(
            self.tracer(),
            zone([extent.min.x, extent.max.x], [extent.min.y, extent.max.y], body),
            |_, part| {
                let [first, last] = [part.min + BORDER_M, part.max - BORDER_M]
                    .map(|corner| ((corner - extent.min).truncate() / *size_m).floor());
                let [first, last] = [first.min(last), first.max(last)];
                let inner = extent.grown(-BORDER_M);
                if part.max.truncate().cmpgt(inner.min.truncate()).all()
                    && part.min.truncate().cmplt(inner.max.truncate()).all()
                {
                    for row in is_free.chunks_mut(*columns).take(last.y as usize + 1).skip(first.y as usize) {
                        row.iter_mut()
                            .take(last.x as usize + 1)
                            .skip(first.x as usize)
                            .for_each(|is_free| *is_free = false);
                    }
                }
                ControlFlow::Continue(())
            },
        );

        let min_cells = ((min_size_m - BORDER_M) / *size_m).ceil().as_usizevec2().to_array();
        let found = rectangles::cover(is_free, *columns, min_cells).into_iter().map(|rectangle| (rectangle, false));
        let forced = rectangles::cover(marked(Wish::Forced, CLIMB_RELIEF_M), *columns, [1, 1])
            .into_iter()
            .map(|rectangle| (rectangle, true));
        let wall = |([across, up], is_forced): (rectangles::Rectangle, bool)| {
            let corner = |column: usize, row: usize| {
                (extent.min.truncate() + Vec2::new(column as f32, row as f32) * *size_m).extend(0.0)
            };
            let extent = Bounds { min: corner(across.start, up.start), max: corner(across.end, up.end) };
            let drawn = samples[up.start.midpoint(up.end) * columns + across.start.midpoint(across.end)]?.drawn;
            let before = frame.to_scene(extent.centre().with_z(body[0].midpoint(body[1])));
            (!self.level.is_inside_solid(before)).then_some(Wall { frame: *frame, extent, drawn, is_forced })
        };
        found.chain(forced).filter_map(wall).collect()
    }

    fn has_run_up(&self, Wall { frame, extent, .. }: &Wall) -> bool {
        let stride_m = 2.0 * self.settings.radius;
        [extent.min.x - stride_m, extent.centre().x, extent.max.x + stride_m].into_iter().any(|along| {
            let from = Vec3::new(along, extent.min.y + CELL_M, RUN_RELIEF_M + self.settings.radius);
            let hit = frame.upright().cast(
                self.tracer(),
                from,
                Vec3::NEG_Y,
                CELL_M + MAX_RUN_UP_HEIGHTS * self.settings.height,
            );
            hit.is_some_and(|hit| self.is_top(hit.triangle))
        })
    }
}

/// A pilaster and the wall behind it are both planes, and give the same rectangles.
pub fn without_twins(walls: Vec<Wall>) -> Vec<Wall> {
    let covers = |larger: &Wall, smaller: &Wall| {
        let middle = larger.frame.to_local(smaller.frame.to_scene(smaller.extent.centre()));
        larger.frame.out().dot(smaller.frame.out()) > MIN_TWIN_COSINE
            && middle.z.abs() <= 2.0 * CLIMB_RELIEF_M
            && larger.extent.contains(middle.with_z(0.0))
    };
    let area_m2 = |wall: &Wall| wall.extent.size().truncate().element_product();
    uncovered(walls, area_m2, |wall| Bounds::around(wall.corners()).grown(CLIMB_RELIEF_M), covers)
}
