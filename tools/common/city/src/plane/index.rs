//! Finds what lies at a place.

use std::sync::OnceLock;

use foldhash::HashMap;
use glam::{DVec2, I64Vec2};
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::{Rect, Shape, shape_edges};

/// About so many of a shape's sides are tried for each point.
const EDGES_PER_BAND: usize = 8;
/// A side that spans a shape is in every band, so their number is bounded.
const MAX_BANDS: usize = 2048;

/// Points are looked up in square cells of this side, which is several times quicker than in a tree.
const CELL_M: f64 = 24.0;
/// A rectangle that would lie in more cells is tried for every point instead.
const MAX_CELLS: f64 = 4096.0;

/// Rectangles, known by their numbers. Each way of finding them is built when it is first used.
pub struct BoxIndex {
    rects: Vec<Rect>,
    tree: OnceLock<RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>>,
    grid: OnceLock<Grid>,
}

#[derive(Default)]
struct Grid {
    cells: HashMap<I64Vec2, Vec<u32>>,
    large: Vec<u32>,
}

fn cell_of(point: DVec2) -> I64Vec2 {
    (point / CELL_M).floor().as_i64vec2()
}

impl BoxIndex {
    /// An empty rectangle keeps its number, and is never found.
    pub fn new(rects: impl IntoIterator<Item = Rect>) -> Self {
        Self { rects: rects.into_iter().collect(), tree: OnceLock::new(), grid: OnceLock::new() }
    }

    fn entries(&self) -> impl Iterator<Item = (usize, Rect)> {
        self.rects.iter().copied().enumerate().filter(|(_, rect)| rect.min.is_finite() && rect.max.is_finite())
    }

    fn tree(&self) -> &RTree<GeomWithData<Rectangle<[f64; 2]>, usize>> {
        let entry = |(number, rect): (usize, Rect)| {
            GeomWithData::new(Rectangle::from_corners(rect.min.into(), rect.max.into()), number)
        };
        self.tree.get_or_init(|| RTree::bulk_load(self.entries().map(entry).collect()))
    }

    fn grid(&self) -> &Grid {
        self.grid.get_or_init(|| {
            let mut grid = Grid::default();
            for (number, rect) in self.entries() {
                if (rect.size() / CELL_M + 1.0).element_product() > MAX_CELLS {
                    grid.large.push(number as u32);
                    continue;
                }
                let [first, last] = [rect.min, rect.max].map(cell_of);
                for cell in (first.x..=last.x).flat_map(|x| (first.y..=last.y).map(move |y| I64Vec2::new(x, y))) {
                    grid.cells.entry(cell).or_default().push(number as u32);
                }
            }
            grid
        })
    }

    /// Those that touch a rectangle, in no useful order.
    pub fn touching(&self, rect: Rect) -> impl Iterator<Item = usize> {
        let envelope = AABB::from_corners(rect.min.to_array(), rect.max.to_array());
        self.tree().locate_in_envelope_intersecting(envelope).map(|entry| entry.data)
    }

    /// Those that touch a rectangle, by rising number.
    pub fn sorted(&self, rect: Rect) -> Vec<usize> {
        let mut numbers: Vec<usize> = self.touching(rect).collect();
        numbers.sort_unstable();
        numbers
    }

    /// Those that hold a point, in no useful order.
    pub fn at(&self, point: DVec2) -> impl Iterator<Item = usize> {
        let grid = self.grid();
        let near = grid.cells.get(&cell_of(point)).into_iter().flatten().chain(&grid.large);
        near.map(|&number| number as usize).filter(move |&number| self.rects[number].contains(point))
    }

    /// The number and distance of the nearest thing, where `distance` is never less than that to its rectangle.
    pub fn nearest(&self, point: DVec2, distance: impl Fn(usize) -> f64) -> Option<(usize, f64)> {
        let mut best: Option<(usize, f64)> = None;
        for (entry, least_squared) in self.tree().nearest_neighbor_iter_with_distance_2(point.to_array()) {
            if best.is_some_and(|(_, nearest)| least_squared > nearest * nearest) {
                break;
            }
            let found = distance(entry.data);
            if best.is_none_or(|(number, nearest)| (found, entry.data) < (nearest, number)) {
                best = Some((entry.data, found));
            }
        }
        best
    }
}

/// Areas, known by their numbers. A point on the border of two is in exactly one.
pub struct ShapeIndex {
    boxes: BoxIndex,
    areas: Vec<Bands>,
}

/// An area's sides, sorted into bands from south to north.
struct Bands {
    south: f64,
    bands_per_m: f64,
    edges: Vec<Vec<[DVec2; 2]>>,
}

impl Bands {
    fn new(shapes: &[Shape], bounds: Rect) -> Self {
        let count = (shape_edges(shapes).count() / EDGES_PER_BAND).clamp(1, MAX_BANDS);
        let mut bands =
            Self { south: bounds.min.y, bands_per_m: count as f64 / bounds.size().y, edges: vec![Vec::new(); count] };
        for [a, b] in shape_edges(shapes) {
            for band in bands.band(a.y.min(b.y))..=bands.band(a.y.max(b.y)) {
                bands.edges[band].push([a, b]);
            }
        }
        bands
    }

    fn band(&self, y: f64) -> usize {
        (((y - self.south) * self.bands_per_m) as usize).min(self.edges.len() - 1)
    }

    fn contains(&self, point: DVec2) -> bool {
        let winding = |&[a, b]: &[DVec2; 2]| {
            // From its lower end, so that both neighbours of a side judge it alike.
            let (low, high, sign) = if a.y < b.y { (a, b, 1) } else { (b, a, -1) };
            let is_passed = low.y <= point.y && point.y < high.y && (high - low).perp_dot(point - low) > 0.0;
            if is_passed { sign } else { 0 }
        };
        self.edges[self.band(point.y)].iter().map(winding).sum::<i32>() > 0
    }
}

impl ShapeIndex {
    /// Each area may be several shapes.
    pub fn new<'a>(areas: impl IntoIterator<Item = &'a [Shape]>) -> Self {
        /// Fewer are not worth a second thread.
        const MIN_SHARED_AREAS: usize = 256;
        let measure = |shapes| {
            let bounds = Rect::of_shapes(shapes);
            (bounds, Bands::new(shapes, bounds))
        };
        let areas = Vec::from_iter(areas).into_par_iter().with_min_len(MIN_SHARED_AREAS);
        let (bounds, areas): (Vec<Rect>, Vec<Bands>) = areas.map(measure).unzip();
        Self { boxes: BoxIndex::new(bounds), areas }
    }

    /// The areas that hold a point, in no useful order.
    pub fn at(&self, point: DVec2) -> impl Iterator<Item = usize> {
        self.boxes.at(point).filter(move |&number| self.areas[number].contains(point))
    }

    /// Whether any does.
    pub fn contains(&self, point: DVec2) -> bool {
        self.at(point).next().is_some()
    }

    /// The areas whose bounds touch a rectangle, by rising number.
    pub fn near(&self, rect: Rect) -> Vec<usize> {
        self.boxes.sorted(rect)
    }
}
