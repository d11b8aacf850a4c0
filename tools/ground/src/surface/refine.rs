//! Adds vertices where the ground curves, until the mesh keeps within the tolerance of it.

use bakehouse_city::FaceKind;
use bakehouse_city::plane::{self, Cdt, Rect};
use glam::DVec2;
use spade::handles::{FaceHandle, InnerTag};
use spade::{Point2, PositionInTriangulation, Triangulation};

use crate::site::Site;

/// Heights along a line are tried this often.
const SAMPLE_STEP_M: f64 = 1.0;
/// The first points are tried on grids of these spacings, so that no hill is missed inside a large triangle.
const GRID_STEPS_M: [f64; 4] = [32.0, 16.0, 8.0, 4.0];
/// The places of a triangle that are tried: its middle, the middles of its sides, and one toward each corner.
const TRIED_WEIGHTS: [[f64; 3]; 7] = [
    [1.0, 1.0, 1.0],
    [1.0, 1.0, 0.0],
    [0.0, 1.0, 1.0],
    [1.0, 0.0, 1.0],
    [4.0, 1.0, 1.0],
    [1.0, 4.0, 1.0],
    [1.0, 1.0, 4.0],
];
/// No point is added nearer than these to a vertex and to a line.
const MIN_SPACING_M: f64 = 0.5;
const MIN_LINE_DISTANCE_M: f64 = 0.1;
const MAX_PASSES: usize = 8;

/// Nothing where there is no ground.
fn tolerance_m(site: &Site, place: DVec2, level: i32) -> Option<f64> {
    let factor = match site.faces.kind(place, level)? {
        FaceKind::Road | FaceKind::Junction => 1.0,
        FaceKind::Sidewalk => 2.0,
        FaceKind::Block => 5.0,
    };
    Some(site.settings.tolerance_m * factor)
}

/// Segments cut where the ground bends along them. Two tiles cut the border between them alike.
pub fn divided(site: &Site, level: i32, segments: Vec<[DVec2; 2]>, is_flat: impl Fn(Rect) -> bool) -> Vec<[DVec2; 2]> {
    let mut divided = Vec::with_capacity(segments.len());
    for mut ends in segments {
        ends.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let [from, to] = ends;
        if from.distance(to) <= SAMPLE_STEP_M || is_flat(Rect::around(ends)) {
            divided.push(ends);
            continue;
        }
        let aside = (to - from).normalize().perp() / plane::UNITS_PER_M;
        let tolerances_m = [aside, -aside].map(|aside| tolerance_m(site, from.midpoint(to) + aside, level));
        let tolerance_m = tolerances_m.into_iter().flatten().fold(f64::INFINITY, f64::min);
        let shares: Vec<f64> = plane::steps(0.0, 1.0, SAMPLE_STEP_M / from.distance(to)).collect();
        let place = |index: usize| if index + 1 == shares.len() { to } else { from + (to - from) * shares[index] };
        let height_m = |index| if tolerance_m.is_finite() { site.smooth_height(place(index), level) } else { 0.0 };
        let heights_m: Vec<f64> = (0..shares.len()).map(height_m).collect();
        let error = |first: usize, between: usize, last: usize| {
            let share = (shares[between] - shares[first]) / (shares[last] - shares[first]);
            (heights_m[first] + (heights_m[last] - heights_m[first]) * share - heights_m[between]).abs() / tolerance_m
        };
        divided.extend(plane::essential(shares.len(), error).array_windows().map(|ends| ends.map(place)));
    }
    divided
}

type Face<'a> = FaceHandle<'a, InnerTag, Point2<f64>, (), spade::CdtEdge<()>, ()>;

fn corners(face: Face) -> [DVec2; 3] {
    face.positions().map(|point| DVec2::new(point.x, point.y))
}

struct Refiner<'a> {
    site: &'a Site<'a>,
    level: i32,
    cdt: &'a mut Cdt,
    /// Of each vertex.
    heights_m: Vec<f64>,
}

impl Refiner<'_> {
    /// How far a triangle is from the ground at a place, as a share of the tolerance; zero where no point may go.
    fn error(&self, face: Face, place: DVec2) -> f64 {
        let is_near_line = face.adjacent_edges().iter().any(|edge| {
            let ends = edge.positions().map(|point| DVec2::new(point.x, point.y));
            edge.is_constraint_edge() && plane::distance_to(ends, place) < MIN_LINE_DISTANCE_M
        });
        if is_near_line || corners(face).iter().any(|corner| corner.distance(place) < MIN_SPACING_M) {
            return 0.0;
        }
        let weights = face.barycentric_interpolation(Point2::new(place.x, place.y));
        let meshed_m: f64 =
            face.vertices().iter().zip(weights).map(|(vertex, weight)| self.heights_m[vertex.index()] * weight).sum();
        let error_m = (meshed_m - self.site.smooth_height(place, self.level)).abs();
        if error_m > self.site.settings.tolerance_m {
            tolerance_m(self.site, place, self.level).map_or(0.0, |tolerance_m| error_m / tolerance_m)
        } else {
            0.0
        }
    }

    fn insert_if_needed(&mut self, place: DVec2) -> bool {
        let point = Point2::new(place.x, place.y);
        let face = match self.cdt.locate(point) {
            PositionInTriangulation::OnFace(face) => Some(self.cdt.face(face)),
            PositionInTriangulation::OnEdge(edge) => self.cdt.directed_edge(edge).face().as_inner(),
            _ => None,
        };
        let is_needed = face.is_some_and(|face| self.error(face, place) > 1.0) && self.cdt.insert(point).is_ok();
        self.heights_m.extend(is_needed.then(|| self.site.smooth_height(place, self.level)));
        is_needed
    }
}

/// Greedy insertion (Garland and Heckbert 1995), trying a few places in each triangle.
pub fn add_points(site: &Site, level: i32, tile: Rect, cdt: &mut Cdt) {
    let heights_m = cdt
        .vertices()
        .map(|vertex| site.smooth_height(DVec2::new(vertex.position().x, vertex.position().y), level))
        .collect();
    let mut refiner = Refiner { site, level, cdt, heights_m };
    let ground = Rect { min: tile.min.max(site.bounds.min), max: tile.max.min(site.bounds.max) };
    for step_m in GRID_STEPS_M.into_iter().filter(|_| level == 0) {
        let [first, last] =
            [(ground.min / step_m).ceil(), (ground.max / step_m).floor()].map(|corner| corner.as_i64vec2());
        for place in (first.y..=last.y)
            .flat_map(|row| (first.x..=last.x).map(move |column| DVec2::new(column as f64, row as f64)))
        {
            refiner.insert_if_needed(place * step_m);
        }
    }
    // A triangle of vertices that were all there in the last pass has been tried.
    let mut first_new = 0;
    for _ in 0..MAX_PASSES {
        let worst = |face: Face| {
            let [a, b, c] = corners(face);
            let places = TRIED_WEIGHTS
                .map(|[x, y, z]| (a * x + b * y + c * z) / (x + y + z))
                .map(|place| place.map(bakehouse_city::rounded));
            places
                .map(|place| (refiner.error(face, place), place))
                .into_iter()
                .filter(|&(error, _)| error > 1.0)
                .max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let changed =
            refiner.cdt.inner_faces().filter(|face| face.vertices().iter().any(|vertex| vertex.index() >= first_new));
        let places: Vec<(f64, DVec2)> = changed.filter_map(worst).collect();
        first_new = refiner.heights_m.len();
        if places.into_iter().filter(|&(_, place)| refiner.insert_if_needed(place)).count() == 0 {
            break;
        }
    }
}
