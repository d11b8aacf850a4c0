//! What a query may walk on, and at what cost.

use crate::error::require;
use crate::format::PolygonId;
use crate::mesh::PolygonView;
use crate::{Error, NavMesh};

/// Costs and doors for one query. The default has the baked costs, and every gate open.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter<'a> {
    /// What a metre costs, by index into [`NavMesh::areas`]. Infinity forbids an area. Those past the end keep their own.
    pub area_costs: &'a [f32],
    /// By index into [`NavMesh::gates`]. Those past the end are open.
    pub closed_gates: &'a [bool],
}

/// A mesh as a filter leaves it.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    pub mesh: &'a NavMesh,
    pub filter: Filter<'a>,
}

/// A way round a vertex.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Turn {
    Left,
    Right,
}

impl<'a> Ground<'a> {
    pub fn new(mesh: &'a NavMesh, filter: &Filter<'a>) -> Result<Self, Error> {
        require(filter.area_costs.iter().all(|&cost| cost > 0.0), "an area's cost is not above zero")?;
        require(filter.area_costs.len() <= mesh.areas.len(), "there are more costs than areas")?;
        require(filter.closed_gates.len() <= mesh.gates.len(), "there are more states than gates")?;
        Ok(Self { mesh, filter: *filter })
    }

    pub fn area_cost(&self, area: usize) -> f32 {
        self.filter.area_costs.get(area).copied().unwrap_or(self.mesh.areas[area].cost)
    }

    /// The cost of the cheapest area, by which no distance is overestimated.
    pub fn min_cost(&self) -> f64 {
        (0..self.mesh.areas.len()).map(|area| self.area_cost(area)).fold(f32::MAX, f32::min).into()
    }

    /// `None` if the label is forbidden.
    #[inline]
    pub fn cost(&self, label: u32) -> Option<f64> {
        let label = &self.mesh.tables.labels[label as usize];
        let is_closed = label.gates.iter().any(|&gate| self.filter.closed_gates.get(gate as usize) == Some(&true));
        let cost = self.area_cost(label.area as usize);
        (!is_closed && cost.is_finite()).then_some(cost.into())
    }

    /// What a link costs in lattice units, by the straight line between its ends.
    pub fn link_cost(&self, index: u32) -> Option<f64> {
        let link = &self.mesh.tables.links[index as usize];
        let [from, to] = link.ends;
        let rise = f64::from(to.height - from.height) / self.mesh.unit_m();
        Some(self.cost(link.label)? * (to.lattice_point() - from.lattice_point()).extend(rise).length())
    }

    /// A polygon that is loaded and allowed.
    #[inline]
    pub fn open(&self, id: PolygonId) -> Option<PolygonView<'a>> {
        self.mesh.polygon(id).filter(|view| self.cost(view.polygon.label).is_some())
    }

    /// The polygon across an edge of an allowed one, if that is allowed too.
    #[inline(always)]
    pub fn across(&self, from: PolygonView, edge: usize) -> Option<PolygonView<'a>> {
        let to = self.mesh.polygon(from.corners()[edge].across)?;
        (to.polygon.label == from.polygon.label || self.cost(to.polygon.label).is_some()).then_some(to)
    }

    /// The next polygon round a corner, and the index of that corner in it.
    #[inline(always)]
    pub fn turn(&self, from: PolygonView, corner: usize, turn: Turn) -> Option<(PolygonView<'a>, usize)> {
        let edge = if turn == Turn::Left { from.before(corner) } else { corner };
        let to = self.across(from, edge)?;
        let twin = from.corners()[edge].twin.into();
        Some((to, if turn == Turn::Left { twin } else { to.after(twin) }))
    }

    /// Every polygon that can be reached by going round a corner, from the one furthest right.
    pub fn fan(self, start: PolygonView<'a>, corner: usize) -> impl Iterator<Item = (PolygonView<'a>, usize)> {
        let mut first = (start, corner);
        while let Some(next) = self.turn(first.0, first.1, Turn::Right).filter(|next| next.0.id != start.id) {
            first = next;
        }
        std::iter::successors(Some(first), move |&(view, corner)| {
            self.turn(view, corner, Turn::Left).filter(|next| next.0.id != first.0.id)
        })
    }
}
