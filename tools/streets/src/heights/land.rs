//! Land that follows the streets, by natural neighbours (Sibson 1981): a street changes only the blocks beside it.

use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{HeightGrid, Side};
use glam::DVec2;
use rayon::prelude::*;
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::stations::Stations;
use crate::junctions::Network;

const SPACING_M: f64 = 4.0;
/// By default, a larger city has wider cells instead of more along its side.
const MAX_DEFAULT_SIDE: f64 = 2048.0;
/// The land levels out toward a frame this far outside the boundary, with a point this often.
const FRAME_M: f64 = 40.0;

struct Sample {
    at: DVec2,
    height_m: f64,
}

impl HasPosition for Sample {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        Point2::new(self.at.x, self.at.y)
    }
}

/// The least of `finest_m`, and its doubles, that a city of this size can afford.
pub fn default_spacing_m(bounds: Rect, finest_m: f64) -> f64 {
    let mut spacing_m = finest_m;
    while bounds.size().max_element() / spacing_m > MAX_DEFAULT_SIDE {
        spacing_m *= 2.0;
    }
    spacing_m
}

/// A grid without heights that covers some bounds, and its number of rows. It lies on multiples of its spacing, so it
/// stays put as the city grows.
pub fn grid_over(bounds: Rect, spacing_m: f64) -> (HeightGrid, usize) {
    let first = (bounds.min / spacing_m).floor();
    let counts = (bounds.max / spacing_m).floor() - first + 2.0;
    let grid = HeightGrid {
        origin: (first * spacing_m).into(),
        spacing_m,
        columns: counts.x as usize,
        centimetres: Vec::new(),
    };
    (grid, counts.y as usize)
}

/// The places of one row of a grid.
pub fn row(grid: &HeightGrid, row: usize) -> impl Iterator<Item = DVec2> + use<> {
    let HeightGrid { origin, spacing_m, columns, .. } = *grid;
    (0..columns).map(move |column| DVec2::from(origin) + DVec2::new(column as f64, row as f64) * spacing_m)
}

pub fn following(network: &Network, stations: &Stations, heights_m: &[f64], bounds: Rect) -> Option<HeightGrid> {
    let on_ground = |&(point, _): &(usize, f64)| stations.levels[point] == 0;
    if stations.along.iter().flatten().filter(|point| on_ground(point)).all(|&(point, _)| heights_m[point] == 0.0) {
        return None;
    }
    let mut samples = Vec::new();
    for (road, points) in network.roads.iter().zip(&stations.along) {
        let [start, end] = road.mouths();
        for &(point, station) in points.iter().filter(|point| on_ground(point)) {
            // Along a road the land starts from the back of each sidewalk, and in a junction from its middle.
            let is_along = !road.inner && (start..=end).contains(&station);
            for side in Side::BOTH {
                let reach_m = road.half_width_m(station) + road.profile.sidewalks_m[side as usize];
                let left_m = if is_along { side.sign() * reach_m } else { 0.0 };
                let height_m = heights_m[point] + road.profile.curb_m + road.tilt(station) * left_m;
                samples.push(Sample { at: road.line.beside(station, left_m).map(bakehouse_city::rounded), height_m });
            }
        }
    }
    let mut mesh = DelaunayTriangulation::<Sample>::bulk_load(samples).ok()?;
    let (mut grid, rows) = grid_over(bounds, default_spacing_m(bounds, SPACING_M));
    let frame = bounds.grown(FRAME_M + grid.spacing_m).ring();
    let frame = plane::edges(&frame)
        .flat_map(|[a, b]| plane::steps(0.0, 1.0, FRAME_M / a.distance(b)).map(move |share| a + (b - a) * share));
    let nearest =
        |at: DVec2| Some(Sample { at, height_m: mesh.nearest_neighbor(Point2::new(at.x, at.y))?.data().height_m });
    for sample in frame.map(|at| at.map(bakehouse_city::rounded)).filter_map(nearest).collect::<Vec<_>>() {
        mesh.insert(sample).ok()?;
    }
    let heights_of = |number: usize| {
        let neighbours = mesh.natural_neighbor();
        let height_m = |at: DVec2| {
            let point = Point2::new(at.x, at.y);
            let blended =
                neighbours.interpolate(|vertex| vertex.data().height_m, point).filter(|height_m| height_m.is_finite());
            blended.or_else(|| Some(mesh.nearest_neighbor(point)?.data().height_m)).unwrap_or(0.0)
        };
        row(&grid, number).map(|at| HeightGrid::quantize(height_m(at))).collect::<Vec<_>>()
    };
    let centimetres = (0..rows).into_par_iter().flat_map_iter(heights_of).collect();
    grid.centimetres = centimetres;
    Some(grid)
}
