//! Puts points on the mesh.

use glam::{DVec2, Vec3, dvec2};

use crate::box_tree::visit_near;
use crate::error::require;
use crate::filter::Ground;
use crate::format::PolygonId;
use crate::mesh::PolygonView;
use crate::plan::{nearest_on_segment, nearest_on_triangle};
use crate::tile::{Tile, contains, edges_of};
use crate::{Error, Filter, NavMesh};

/// The outlines of a tile's polygons and of its triangles are no farther apart than this, in lattice units.
const OUTLINE_SLACK_UNITS: f64 = 8.0;
/// Within a step, a difference in height counts for this much, so that a point over a slope goes straight down.
const STEP_WEIGHT: f64 = 1e-3;

/// A point on the mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Place {
    /// In the level.
    pub position: [f64; 3],
    /// An index into [`NavMesh::areas`].
    pub area: u32,
}

/// A lattice point, and a polygon that holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Location {
    pub point: DVec2,
    pub height: f32,
    pub polygon: PolygonId,
}

impl NavMesh {
    /// The allowed point that is nearest to a position, if there is one within `reach_m`. A difference in height of up
    /// to the agent's climb counts as none.
    pub fn nearest(&self, position: [f64; 3], reach_m: f64, filter: &Filter) -> Result<Option<Place>, Error> {
        Ok(Ground::new(self, filter)?.locate(position, reach_m)?.map(|location| self.place(location)))
    }

    /// The tile, polygon, lattice point and height of the nearest point, as a link's end is stored.
    #[doc(hidden)]
    pub fn link_end(&self, position: [f64; 3], reach_m: f64) -> Option<crate::format::LinkEnd> {
        let everywhere = vec![1.0; self.areas.len()];
        let ground = Ground { mesh: self, filter: Filter { area_costs: &everywhere, closed_gates: &[] } };
        let Location { point, height, polygon } = ground.locate(position, reach_m).ok()??;
        Some(crate::format::LinkEnd { polygon, point: point.as_ivec2().into(), height })
    }

    pub(crate) fn place(&self, location: Location) -> Place {
        let label = self.polygon(location.polygon).map(|view| &self.tables.labels[view.polygon.label as usize]);
        Place { position: self.to_world(location.point, location.height), area: label.map_or(0, |label| label.area) }
    }

    /// A lattice point of a polygon beside a point in or near it, at the height of the ground.
    pub(crate) fn settle(&self, view: PolygonView, point: DVec2) -> Location {
        let point = snap_inside(view, point);
        Location { point, height: self.ground_height(view, point), polygon: view.id }
    }

    /// The height of the triangles that a polygon stands for.
    pub(crate) fn ground_height(&self, view: PolygonView, point: DVec2) -> f32 {
        let tile = view.tile;
        let estimate = view.polygon.plane.at(point);
        let half_height = f64::from(self.agent().height_m) / 2.0;
        let slack_m = (OUTLINE_SLACK_UNITS * self.unit_m()) as f32;
        let reach = Vec3::new(slack_m, half_height as f32, slack_m);
        let mut best = (f64::INFINITY, estimate);
        visit_near(&tile.triangle_tree, self.in_tile(tile, point, estimate as f32), reach, |index, reach| {
            let triangle = tile.triangles[index];
            let heights = triangle.map(|vertex| tile.height(vertex).into());
            let (nearest, height) = nearest_on_triangle(triangle.map(|vertex| tile.point(vertex)), heights, point);
            let distance = nearest.distance_squared(point);
            if distance < best.0 && (height - estimate).abs() <= half_height {
                best = (distance, height);
                if distance == 0.0 {
                    *reach = Vec3::NEG_INFINITY;
                }
            }
        });
        best.1 as f32
    }

    fn in_tile(&self, tile: &Tile, point: DVec2, height: f32) -> Vec3 {
        let metres = ((point - tile.start) * self.unit_m()).as_vec2();
        Vec3::new(metres.x, height, metres.y)
    }

    /// The loaded tiles that come within some lattice units of a point, in plan.
    pub(crate) fn tiles_near(&self, point: DVec2, reach: f64) -> impl Iterator<Item = (usize, &Tile)> {
        let tile_units = f64::from(self.tables.record.tile_units);
        let [low, high] = [-reach, reach].map(|offset| ((point + offset) / tile_units).floor().as_ivec2());
        let records = &self.tables.tiles;
        let first = records.partition_point(|record| record.place < low.into());
        let last = records.partition_point(|record| record.place <= high.into());
        let near = (first..last).filter(move |&index| (low.y..=high.y).contains(&records[index].place[1]));
        near.filter_map(|index| Some((index, self.tiles[index].as_deref()?)))
    }
}

impl Ground<'_> {
    pub fn locate(&self, position: [f64; 3], reach_m: f64) -> Result<Option<Location>, Error> {
        require(reach_m >= 0.0, "a distance is below zero, or not a number")?;
        let (point, height) = self.mesh.to_lattice(position)?;
        // Most points are on the mesh already, and a search with no reach looks at few boxes.
        let step_m = STEP_WEIGHT * f64::from(self.mesh.agent().climb_m) + self.mesh.unit_m();
        Ok(self.locate_within(point, height, step_m).or_else(|| self.locate_within(point, height, reach_m)))
    }

    fn locate_within(&self, point: DVec2, height: f32, reach_m: f64) -> Option<Location> {
        let mesh = self.mesh;
        let climb_m = f64::from(mesh.agent().climb_m);
        let half_height = f64::from(mesh.agent().height_m) / 2.0;
        let box_reach = |metres: f64| Vec3::new(metres as f32, (metres + climb_m + half_height) as f32, metres as f32);
        let mut best = None;
        let mut best_m = reach_m;
        for (index, tile) in mesh.tiles_near(point, reach_m / mesh.unit_m()) {
            visit_near(&tile.polygon_tree, mesh.in_tile(tile, point, height), box_reach(best_m), |polygon, reach| {
                let Some(view) = self.open(PolygonId { tile: index as u32, index: polygon as u32 }) else { return };
                let nearest = nearest_in_polygon(view, point);
                let plan_m = nearest.distance(point) * mesh.unit_m();
                if plan_m > best_m {
                    return;
                }
                let location = mesh.settle(view, nearest);
                let rise_m = f64::from((location.height - height).abs());
                let distance_m = dvec2(plan_m, (rise_m - climb_m).max(rise_m * STEP_WEIGHT)).length();
                if distance_m <= best_m {
                    best = Some(location);
                    best_m = distance_m;
                    *reach = box_reach(best_m);
                }
            });
        }
        best
    }
}

fn nearest_in_polygon(view: PolygonView, point: DVec2) -> DVec2 {
    if contains(view.corners(), point) {
        return point;
    }
    let on_edges = edges_of(view.corners()).map(|(from, to)| nearest_on_segment(from.point, to.point, point));
    nearest_of(on_edges, point)
}

fn nearest_of(points: impl Iterator<Item = DVec2>, to: DVec2) -> DVec2 {
    points.min_by(|one, other| one.distance_squared(to).total_cmp(&other.distance_squared(to))).unwrap_or(to)
}

/// A lattice point in a polygon, near a point that is in it or nearly so. In a sliver that may only be a corner.
pub(crate) fn snap_inside(view: PolygonView, point: DVec2) -> DVec2 {
    let corners = view.corners();
    if contains(corners, point.round()) {
        return point.round();
    }
    let inward = (view.polygon.plane.centre - point).normalize_or_zero();
    let tries = [0.0, 1.0, 2.0, 4.0, 8.0, 16.0].into_iter().flat_map(|units| {
        let low = (point + inward * units).floor();
        [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|offset| low + offset)
    });
    let inside = tries.filter(|&tried| contains(corners, tried)).take(1);
    nearest_of(inside.chain(corners.iter().map(|corner| corner.point)), point)
}
