//! A front garden: a lawn on each side of the path to the door, and a fence with a gap for the gate.

use bakehouse_city::plane;
use glam::DVec2;

use super::walls::moved_in;
use super::{Builder, FOOTING_M, PARTY_INSET_M};
use crate::kit::Role;
use crate::lots::rectangle;

const PATH_WIDTH_M: f64 = 1.4;
/// A lawn lies above the ground by more than that is ever meshed too high.
const LAWN_M: f64 = 0.1;
/// Of the wall that is generated where the kit has no fence.
const WALL_HEIGHT_M: f64 = 0.7;
const WALL_THICKNESS_M: f64 = 0.2;
const WALL_STEP_M: f64 = 2.5;
const MIN_FENCE_M: f64 = 0.3;

impl Builder<'_, '_> {
    fn fence(&mut self, ends: [DVec2; 2]) {
        let building = self.building;
        let ground_m =
            |builder: &Self, ends| builder.site.ground_range_m([ends]).map(|height_m| height_m - building.base_m);
        let fence = self
            .site
            .random(&building.lot.id, "fence")
            .choose(building.style.with_role(Role::Fence), |it| (&it.name, it.weight));
        if let Some(fence) = fence {
            return self.repeat(fence, ends, |builder, piece| {
                [0.0, fence.cell_m.y].map(|up_m| ground_m(builder, piece)[0] + up_m)
            });
        }
        let points: Vec<DVec2> = plane::points_along(ends, WALL_STEP_M).collect();
        for &piece in points.array_windows() {
            let [low_m, high_m] = ground_m(self, piece);
            let [back_start, back_end] = moved_in(piece, WALL_THICKNESS_M);
            let outline = [vec![vec![piece[0], piece[1], back_end, back_start]]];
            self.walls(self.masonry, &outline, [low_m - FOOTING_M, high_m + WALL_HEIGHT_M]);
            self.floor(self.masonry, &outline, high_m + WALL_HEIGHT_M);
        }
    }

    pub(super) fn garden(&mut self) {
        let Some(garden) = &self.building.lot.garden else { return };
        let [start, end] = garden.front;
        let length_m = start.distance(end);
        let direction = (end - start) / length_m;
        let door = self.assembly.doors.iter().map(|door| door[0].midpoint(door[1]));
        let door =
            door.min_by(|&a, &b| plane::distance_to(garden.front, a).total_cmp(&plane::distance_to(garden.front, b)));
        let gate_m = door.map_or(0.5, |door| plane::nearest_share(garden.front, door)) * length_m;
        let gate_m = [gate_m - PATH_WIDTH_M / 2.0, gate_m + PATH_WIDTH_M / 2.0];
        self.assembly.doors.push(gate_m.map(|along_m| start + direction * along_m));
        for span_m in [[PARTY_INSET_M, gate_m[0]], [gate_m[1], length_m - PARTY_INSET_M]] {
            if span_m[1] - span_m[0] >= MIN_FENCE_M {
                self.fence(span_m.map(|along_m| start + direction * along_m));
            }
        }

        let path = rectangle(start, direction, gate_m, [-1.0, garden.depth_m + 1.0]);
        let beds =
            plane::offset(&plane::difference(std::slice::from_ref(&garden.shape), &[path]), -WALL_THICKNESS_M / 4.0);
        let lawn = self.site.catalogue.built_in.lawn;
        let point = |builder: &Self, at: DVec2, up_m: f64| {
            builder.point(at, builder.site.ground_m(at) - builder.building.base_m + up_m)
        };
        for corners in plane::triangles(&beds) {
            self.shell.polygon(&lawn, &corners.map(|at| point(self, at, LAWN_M)));
        }
        for [from, to] in plane::shape_edges(&beds) {
            let corners = [(from, -FOOTING_M), (to, -FOOTING_M), (to, LAWN_M), (from, LAWN_M)];
            self.shell.polygon(&lawn, &corners.map(|(at, up_m)| point(self, at, up_m)));
        }
    }
}
