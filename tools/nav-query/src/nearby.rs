//! Queries that spread over the polygons round a point: the nearest boundary, and random points.

use fastrand::Rng;
use glam::DVec2;

use crate::error::require;
use crate::filter::Ground;
use crate::format::PolygonId;
use crate::mesh::PolygonView;
use crate::nearest::Location;
use crate::plan::{nearest_on_segment, side};
use crate::scratch::{Full, Table, push};
use crate::tile::{contains, edges_of};
use crate::{Error, Filter, NavMesh, Place, Scratch};

const SCRATCH_FULL: Error = Error::BadArgument("more polygons are within that distance than the scratch has nodes");
/// A random point that falls on forbidden ground, or outside its circle, is drawn again up to this often.
const MAX_DRAWS: usize = 256;

/// The nearest point of the boundary. The mesh is already one radius from walls, so this is the agent's room to spare.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Boundary {
    /// In the level.
    pub position: [f64; 3],
    /// Level, of unit length, and toward the mesh.
    pub normal: [f64; 3],
    /// As seen from above.
    pub distance_m: f64,
}

impl NavMesh {
    /// The boundary nearest to a position on the mesh, if any is within `reach_m`. Forbidden ground lies beyond it.
    pub fn boundary(
        &self,
        position: [f64; 3],
        reach_m: f64,
        filter: &Filter,
        scratch: &mut Scratch,
    ) -> Result<Option<Boundary>, Error> {
        let ground = Ground::new(self, filter)?;
        require(reach_m >= 0.0, "a distance is below zero, or not a number")?;
        let Some(centre) = ground.locate(position, self.agent().height_m.into())? else { return Ok(None) };
        let mut nearest = None;
        let at_wall = |view, edge, point: DVec2| {
            nearest = Some((view, edge, point));
            point.distance(centre.point)
        };
        ground.spread(centre, reach_m / self.unit_m(), scratch, at_wall).map_err(|Full| SCRATCH_FULL)?;
        Ok(nearest.map(|(view, edge, point)| {
            let away = centre.point - point;
            let normal = away.try_normalize().unwrap_or(view.wedge(edge)[0].perp().normalize());
            Boundary {
                position: self.to_world(point, self.ground_height(view, point)),
                normal: [normal.x, 0.0, normal.y],
                distance_m: away.length() * self.unit_m(),
            }
        }))
    }

    /// A point spread evenly over the allowed ground of the loaded tiles, as seen from above. One seed gives one point.
    pub fn random_point(&self, seed: u64, filter: &Filter) -> Result<Option<Place>, Error> {
        let ground = Ground::new(self, filter)?;
        let mut random = Rng::with_seed(seed);
        let areas = || {
            let last_polygons = self.tiles.iter().map(|tile| tile.as_ref().and_then(|tile| tile.polygons.last()));
            last_polygons.map(|last| last.map_or(0.0, |last| last.area_so_far))
        };
        let draw = |random: &mut Rng| {
            let tile = pick(areas().enumerate(), random)?;
            let polygons = &self.tiles[tile].as_ref()?.polygons;
            let area = polygons.last()?.area_so_far * random.f64();
            let index = polygons.partition_point(|polygon| polygon.area_so_far < area);
            ground.open(PolygonId { tile: tile as u32, index: index as u32 })
        };
        let view = (0..MAX_DRAWS).find_map(|_| draw(&mut random)).or_else(|| {
            let counts = self.tiles.iter().map(|tile| tile.as_ref().map_or(0, |tile| tile.polygons.len() as u32));
            let ids =
                (0..).zip(counts).flat_map(|(tile, count)| (0..count).map(move |index| PolygonId { tile, index }));
            pick(ids.filter_map(|id| ground.open(id)).map(|view| (view, view.polygon.plane.area)), &mut random)
        });
        Ok(view.map(|view| self.place(self.settle(view, point_in(view, &mut random)))))
    }

    /// A point spread evenly over the ground that can be walked to from a position without leaving a circle round it.
    pub fn random_point_near(
        &self,
        position: [f64; 3],
        radius_m: f64,
        seed: u64,
        filter: &Filter,
        scratch: &mut Scratch,
    ) -> Result<Option<Place>, Error> {
        let ground = Ground::new(self, filter)?;
        require(radius_m >= 0.0, "a distance is below zero, or not a number")?;
        let Some(centre) = ground.locate(position, self.agent().height_m.into())? else { return Ok(None) };
        let radius = radius_m / self.unit_m();
        ground.spread(centre, radius, scratch, |_, _, _| radius).map_err(|Full| SCRATCH_FULL)?;

        // A polygon that is larger than the circle's square is tried by points of that square.
        let square_area = 4.0 * radius * radius;
        let mut random = Rng::with_seed(seed);
        let draw = |_| {
            let views = scratch.polygons.iter().filter_map(|&id| self.polygon(id));
            let view = pick(views.map(|view| (view, view.polygon.plane.area.min(square_area))), &mut random)?;
            let point = if view.polygon.plane.area > square_area {
                centre.point + (DVec2::new(random.f64(), random.f64()) * 2.0 - 1.0) * radius
            } else {
                point_in(view, &mut random)
            };
            (point.distance(centre.point) <= radius && contains(view.corners(), point))
                .then(|| self.settle(view, point))
        };
        Ok(Some(self.place((0..MAX_DRAWS).find_map(draw).unwrap_or(centre))))
    }
}

impl<'a> Ground<'a> {
    /// Lists in the scratch the polygons that are reached across edges within `reach` of a centre. `at_wall` is given
    /// each wall within reach and its nearest point, and returns the reach from then on.
    fn spread(
        &self,
        centre: Location,
        mut reach: f64,
        scratch: &mut Scratch,
        mut at_wall: impl FnMut(PolygonView<'a>, usize, DVec2) -> f64,
    ) -> Result<(), Full> {
        let Scratch { seen, polygons, .. } = scratch;
        seen.clear();
        polygons.clear();
        let mut add = |id: PolygonId, polygons: &mut Vec<PolygonId>| {
            let known = seen.entry([id.tile, id.index, 0])?;
            if *known == Table::VACANT {
                *known = push(polygons, id)?;
            }
            Ok(())
        };
        add(centre.polygon, polygons)?;
        let mut next = 0;
        while let Some(view) = polygons.get(next).and_then(|&id| self.mesh.polygon(id)) {
            next += 1;
            for (edge, (from, to)) in edges_of(view.corners()).enumerate() {
                let point = nearest_on_segment(from.point, to.point, centre.point);
                if point.distance(centre.point) <= reach {
                    match self.across(view, edge) {
                        Some(beyond) => add(beyond.id, polygons)?,
                        None => reach = at_wall(view, edge, point),
                    }
                }
            }
        }
        Ok(())
    }
}

/// One of some items, each as likely as its weight.
fn pick<T>(items: impl Iterator<Item = (T, f64)> + Clone, random: &mut Rng) -> Option<T> {
    let mut rest = items.clone().map(|(_, weight)| weight).sum::<f64>() * random.f64();
    let mut items = items;
    items.find_map(|(item, weight)| {
        rest -= weight;
        (rest < 0.0).then_some(item)
    })
}

fn point_in(view: PolygonView, random: &mut Rng) -> DVec2 {
    let apex = view.corners()[0].point;
    let triangles = view.corners()[1..].windows(2).map(|pair| [pair[0].point, pair[1].point]);
    let [from, to] = pick(triangles.map(|ends| (ends, side(apex, ends[0], ends[1]))), random).unwrap_or([apex; 2]);
    apex.lerp(from.lerp(to, random.f64()), random.f64().sqrt())
}
