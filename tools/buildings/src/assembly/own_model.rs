//! An artist's whole building, on a lot.

use bakehouse_city::plane::{self, Ring};
use bakehouse_city::{on_map, rounded};
use glam::{DVec2, DVec3};

use super::{Builder, FOOTING_M, PARTY_INSET_M};
use crate::lots::OwnModel;

/// What is lower belongs to its outline, and eaves do not.
const OUTLINE_HEIGHT_M: f32 = 2.0;
/// It may stand so far over its lot's edge without being flagged.
const MAX_OVERHANG_M: f64 = 0.3;
const DOOR_WIDTH_M: f64 = 2.0;

/// On the side of an outline that is nearest to a place.
fn doorway(outline: &Ring, near: DVec2) -> Option<[DVec2; 2]> {
    let side =
        plane::edges(outline).min_by(|&a, &b| plane::distance_to(a, near).total_cmp(&plane::distance_to(b, near)))?;
    let middle = side[0].lerp(side[1], plane::nearest_share(side, near));
    Some([-0.5, 0.5].map(|share| middle + plane::outward(side).perp() * DOOR_WIDTH_M * share))
}

impl Builder<'_, '_> {
    /// Its front is in the middle of the lot's, and on a slope it stands on a plinth.
    pub(super) fn own_model(&mut self, model: &OwnModel, front: [DVec2; 2]) {
        let foot_m = model.prefab.bounds().min.y;
        let low = model.prefab.clipped(|point| foot_m + OUTLINE_HEIGHT_M - point.y);
        let bounds = low.bounds();
        let anchor = DVec3::new(bounds.centre().x.into(), foot_m.into(), bounds.max.z.into());
        let mut transform = self.transform(front[0].midpoint(front[1]), 0.0, plane::outward(front).perp(), DVec2::ONE);
        transform.translation = (transform.translation - transform.rotation * anchor).map(rounded);

        let centre = self.centre;
        let on_lot = |point: &glam::Vec3| centre + on_map(transform.matrix().transform_point3(point.as_dvec3()));
        let outline: Ring = plane::convex_hull(low.mesh().positions.iter().map(on_lot).collect());
        let shapes = [vec![outline.clone()]];
        if !plane::difference(&shapes, &plane::offset(self.building.lot.shapes(), MAX_OVERHANG_M)).is_empty() {
            let size = bounds.size();
            self.flag(&format!(
                "{} is {:.1} m wide and {:.1} m deep, and stands over the edge of its lot; `merge` the lot with its neighbours",
                model.name, size.x, size.z
            ));
        }
        let footing_m = self.footing_m(plane::edges(&outline));
        if footing_m < -FOOTING_M - PARTY_INSET_M {
            self.walls(self.masonry, &shapes, [footing_m, -PARTY_INSET_M]);
            self.floor(self.masonry, &shapes, -PARTY_INSET_M);
        }
        let marked = model.prefab.markers.iter().filter(|marker| marker.tag("door").is_some());
        let doors =
            marked.filter_map(|marker| doorway(&outline, on_lot(&marker.transform.w_axis.truncate().as_vec3())));
        self.assembly.doors = doors.collect();
        if self.assembly.doors.is_empty() {
            // Its door may be anywhere on its front.
            let ends = [bounds.min.x, bounds.max.x].map(|x| on_lot(&bounds.max.with_x(x)));
            self.assembly.doors.push(ends);
        }
        self.assembly.own_model = Some((transform, outline));
    }
}
