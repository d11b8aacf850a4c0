//! Cuts a proxy into charts: groups of triangles that face nearly one way, projected flat along that direction.
//!
//! A chart's vertices all take its normal and tangent, so a normal map means the same in every engine.

use bakehouse_geometry::Mesh;
use foldhash::{HashMap, HashMapExt};
use glam::{Mat3, Vec2, Vec3};

use crate::planar::{bounding_box, closest_point_on_triangle, triangles_overlap};
use crate::topology::triangle_edges;
use crate::views::upright_frame;

/// The cosine of the largest angle between a triangle and its chart, about 47 degrees. It trades seams against
/// stretched texels, and lets a chart take in a 45-degree bevel.
const MIN_CHART_COSINE: f32 = 0.68;
/// Filtering mixes points of a chart that are this near, in diagonals: a texel at the default density. That shows if
/// they are further apart in space than the second distance.
const BLEED_DISTANCE: f32 = 0.008;
const MIN_STEP_DISTANCE: f32 = 0.03;
/// The shortest side of a chart, in diagonals, which keeps a sliver's UVs finite.
const MIN_CHART_SIZE: f32 = 1e-7;
/// The edges of only this many triangles are tried as a chart's axis, since each try visits the whole chart.
const MAX_AXIS_CANDIDATE_TRIANGLES: usize = 64;
/// A chart is rotated only if that shrinks its box below this fraction. Upright, bricks and windows lie along the
/// texels, and equal walls get equal texels.
const MAX_ROTATED_AREA_RATIO: f32 = 0.8;

/// What a chart lies on, which decides how the source is projected onto it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChartKind {
    Shell,
    Prism,
    /// One side of a card, for what lies within `half_depth` diagonals of it.
    Lattice {
        half_depth: f32,
    },
    /// Both sides of a card, for the leaves that the partition gives this index.
    Billboard {
        index: u16,
        half_depth: f32,
    },
    /// One picture of an octahedral impostor.
    Frame,
}

pub struct Chart {
    pub kind: ChartKind,
    /// The axes right, up and outward.
    pub frame: Mat3,
    /// The top left of its bounding box, along right and down.
    origin: Vec2,
    /// The size of its bounding box, in diagonals.
    pub size: Vec2,
    pub triangles: Vec<usize>,
}

/// Maps a chart's UVs to texels.
#[derive(Clone, Copy, Debug)]
pub struct ChartTransform {
    /// The top left of the chart's box after rotation, in texels.
    pub offset: Vec2,
    /// The size of the chart's box before rotation, in texels.
    pub size: Vec2,
    /// Clockwise.
    pub quarter_turns: u8,
}

impl ChartKind {
    /// Whether it is a rectangle whose shape is in its alpha.
    pub fn is_card(self) -> bool {
        !matches!(self, Self::Shell | Self::Prism)
    }

    pub fn is_double_sided(self) -> bool {
        matches!(self, Self::Billboard { .. })
    }
}

impl Chart {
    pub fn new(mesh: &Mesh, triangles: Vec<usize>, frame: Mat3, kind: ChartKind) -> Self {
        let mut chart = Self { kind, frame, origin: Vec2::ZERO, size: Vec2::ZERO, triangles };
        let corners = chart.triangles.iter().flat_map(|&triangle| chart.project_triangle(mesh, triangle));
        let (min, max) = bounding_box(corners);
        chart.origin = min;
        chart.size = (max - min).max(Vec2::splat(MIN_CHART_SIZE));
        chart
    }

    /// A point's coordinates in the chart's box, from zero at the top left to one at the bottom right.
    #[inline]
    pub fn uv(&self, point: Vec3) -> Vec2 {
        self.project(point) / self.size
    }

    /// A point's distances right and down from the chart's top left.
    #[inline]
    fn project(&self, point: Vec3) -> Vec2 {
        Vec2::new(point.dot(self.frame.x_axis), -point.dot(self.frame.y_axis)) - self.origin
    }

    fn project_triangle(&self, mesh: &Mesh, triangle: usize) -> [Vec2; 3] {
        mesh.corners(triangle).map(|corner| self.project(corner))
    }
}

impl ChartTransform {
    #[inline]
    pub fn uv_to_texel(&self, Vec2 { x: u, y: v }: Vec2) -> Vec2 {
        let Vec2 { x: width, y: height } = self.size;
        let rotated = match self.quarter_turns {
            0 => Vec2::new(u * width, v * height),
            1 => Vec2::new((1.0 - v) * height, u * width),
            2 => Vec2::new((1.0 - u) * width, (1.0 - v) * height),
            _ => Vec2::new(v * height, (1.0 - u) * width),
        };
        self.offset + rotated
    }

    /// The directions on the chart of the page's right and up, and the chart's normal.
    pub fn tangent_frame(&self, chart: &Chart) -> Mat3 {
        (0..self.quarter_turns).fold(chart.frame, |frame, _| Mat3::from_cols(frame.y_axis, -frame.x_axis, frame.z_axis))
    }
}

/// The triangles that have each directed edge.
type EdgeTriangles = HashMap<(u32, u32), Vec<usize>>;

/// Grows a chart from the largest triangle that is in none, until every triangle is in one.
pub fn build_charts(mesh: &Mesh, kind: ChartKind) -> Vec<Chart> {
    let mut edge_triangles = EdgeTriangles::new();
    for triangle in 0..mesh.triangles.len() {
        for edge in triangle_edges(mesh, triangle) {
            edge_triangles.entry(edge).or_default().push(triangle);
        }
    }
    let mut seeds: Vec<usize> = (0..mesh.triangles.len()).collect();
    seeds.sort_by(|&a, &b| mesh.area_normal(b).length_squared().total_cmp(&mesh.area_normal(a).length_squared()));

    let mut charts = Vec::new();
    let mut is_charted = vec![false; seeds.len()];
    for seed in seeds {
        if !is_charted[seed] {
            charts.push(grow_chart(mesh, seed, kind, &edge_triangles, &mut is_charted));
        }
    }
    charts
}

/// Adds neighbours breadth first, while they face nearly as the seed does and neither overlap nor touch other
/// parts of the chart.
fn grow_chart(
    mesh: &Mesh,
    seed: usize,
    kind: ChartKind,
    edge_triangles: &EdgeTriangles,
    is_charted: &mut [bool],
) -> Chart {
    let mut chart = Chart::new(mesh, vec![seed], upright_frame(mesh.area_normal(seed).normalize()), kind);
    let normal = chart.frame.z_axis;
    let mut projected = vec![chart.project_triangle(mesh, seed)];
    is_charted[seed] = true;

    let mut next = 0;
    while let Some(&triangle) = chart.triangles.get(next) {
        next += 1;
        let edges = triangle_edges(mesh, triangle);
        for &neighbour in edges.iter().filter_map(|&(a, b)| edge_triangles.get(&(b, a))).flatten() {
            let cosine = mesh.area_normal(neighbour).normalize().dot(normal);
            let candidate = chart.project_triangle(mesh, neighbour);
            if !is_charted[neighbour]
                && cosine >= MIN_CHART_COSINE
                && !projected.iter().any(|other| triangles_overlap(other, &candidate))
                && !chart.triangles.iter().zip(&projected).any(|(&other, flat)| {
                    let pair = [(mesh.corners(other), *flat), (mesh.corners(neighbour), candidate)];
                    would_bleed(pair[0], pair[1]) || would_bleed(pair[1], pair[0])
                })
            {
                is_charted[neighbour] = true;
                chart.triangles.push(neighbour);
                projected.push(candidate);
            }
        }
    }

    let axis = find_tightest_axis(&projected);
    let right = chart.frame.x_axis * axis.x - chart.frame.y_axis * axis.y;
    Chart::new(mesh, chart.triangles, Mat3::from_cols(right, normal.cross(right), normal), kind)
}

/// Whether a corner of one triangle lies beside the other in their chart, but not in space, as the ridge of a roof may
/// lie beside a ledge far below it. Filtering would mix them. Each is given in space and in the chart.
#[inline]
fn would_bleed((corners, flat): ([Vec3; 3], [Vec2; 3]), ([a, b, c], other_flat): ([Vec3; 3], [Vec2; 3])) -> bool {
    let (min, max) = bounding_box(other_flat);
    let is_near_box = |point: Vec2| point.clamp(min, max).abs_diff_eq(point, BLEED_DISTANCE);
    corners.into_iter().zip(flat).filter(|&(_, point)| is_near_box(point)).any(|(corner, point)| {
        let (weights, distance) = closest_point_on_triangle(other_flat, point);
        distance < BLEED_DISTANCE && corner.distance(a * weights.x + b * weights.y + c * weights.z) > MIN_STEP_DISTANCE
    })
}

/// The right axis that gives the smallest bounding box, with a bias toward staying upright.
fn find_tightest_axis(triangles: &[[Vec2; 3]]) -> Vec2 {
    let box_area = |right: Vec2| {
        let rotated = triangles.iter().flatten().map(|&point| Vec2::new(right.dot(point), right.perp_dot(point)));
        let (min, max) = bounding_box(rotated);
        (max - min).element_product()
    };
    let mut best_axis = Vec2::X;
    let mut best_area = box_area(Vec2::X) * MAX_ROTATED_AREA_RATIO;
    let edges = triangles.iter().take(MAX_AXIS_CANDIDATE_TRIANGLES).flat_map(|&[a, b, c]| [b - a, c - b, a - c]);
    for axis in edges.filter_map(Vec2::try_normalize) {
        let area = box_area(axis);
        if area < best_area {
            best_axis = axis;
            best_area = area;
        }
    }
    best_axis
}

#[cfg(test)]
mod tests {
    use glam::IVec3;

    use super::*;
    use crate::views::direction_from_azimuth;

    #[test]
    fn a_wall_and_its_roof_are_two_upright_charts() {
        let positions = [(0, 0, 0), (4, 0, 0), (4, 3, 0), (0, 3, 0), (4, 3, -2), (0, 3, -2)];
        let positions = positions.map(|point| IVec3::from(point).as_vec3()).to_vec();
        let charts = build_charts(
            &Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3], [3, 2, 4], [3, 4, 5]] },
            ChartKind::Shell,
        );
        let sizes: Vec<Vec2> = charts.iter().map(|chart| chart.size).collect();
        assert_eq!(sizes, [Vec2::new(4.0, 3.0), Vec2::new(4.0, 2.0)]);
        assert_eq!(charts[0].project(Vec3::ZERO), Vec2::new(0.0, 3.0));
    }

    #[test]
    fn a_ramp_that_winds_over_itself_is_cut_before_it_overlaps() {
        // Each step turns by half a radian, so 13 steps of two triangles make a full circle.
        let position = |vertex: u32| {
            let step = (vertex / 2) as f32;
            let radius = (1 + vertex % 2) as f32;
            direction_from_azimuth(step * 0.5, 0.0) * radius + Vec3::Y * step * 0.01
        };
        let quad = |step: u32| [[0, 2, 1], [1, 2, 3]].map(|corners| corners.map(|vertex| vertex + step * 2));
        let ramp = Mesh { positions: (0..42).map(position).collect(), triangles: (0..20).flat_map(quad).collect() };
        assert!(build_charts(&ramp, ChartKind::Shell).iter().all(|chart| chart.triangles.len() <= 26));
    }

    #[test]
    fn however_a_chart_is_turned_its_tangent_frame_points_right_and_up_the_page() {
        let mesh = Mesh { positions: vec![Vec3::ZERO, Vec3::X * 2.0, Vec3::Y], triangles: vec![[0, 1, 2]] };
        let chart = Chart::new(&mesh, vec![0], Mat3::IDENTITY, ChartKind::Shell);
        for quarter_turns in 0..4 {
            let transform = ChartTransform { offset: Vec2::ZERO, size: chart.size, quarter_turns };
            let texel = |point: Vec3| transform.uv_to_texel(chart.uv(point));
            let frame = transform.tangent_frame(&chart);
            let steps = [frame.x_axis, frame.y_axis].map(|axis| texel(axis) - texel(Vec3::ZERO));
            assert_eq!(steps, [Vec2::X, Vec2::NEG_Y]);
        }
    }
}
