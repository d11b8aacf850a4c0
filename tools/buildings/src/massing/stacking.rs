//! Stands block-out volumes on the ones below them.

use bakehouse_city::plane::{self, Rect, ShapeIndex};

use super::{Building, Floors, overlap_m2};
use crate::kit::RoofForm;
use crate::site::Site;

/// A volume comes down onto a roof that is no further below it, since a kit's floors are never quite as high as planned.
const MAX_GAP_M: f64 = 2.0;
/// It stands on one that is under this share of it.
const MIN_SUPPORT_SHARE: f64 = 0.2;
/// It is lifted, however far, by one that is under this share.
const MIN_RIDING_SHARE: f64 = 0.8;

pub fn stack(site: &Site, buildings: &mut [Building], footprints: &ShapeIndex) {
    let rise_m = |building: &Building| building.lot.volume.map_or(0.0, |volume| volume.base_m);
    let mut raised: Vec<usize> = (0..buildings.len()).filter(|&number| buildings[number].lot.is_raised()).collect();
    raised.sort_by(|&a, &b| rise_m(&buildings[a]).total_cmp(&rise_m(&buildings[b])));
    for number in raised {
        let own = &buildings[number];
        let near = footprints.near(Rect::of_shapes(own.lot.shapes()).grown(super::PROBE_M));
        let lower: Vec<usize> = near.into_iter().filter(|&other| rise_m(&buildings[other]) < rise_m(own)).collect();
        let min_overlap_m2 = plane::area(own.lot.shapes()) * MIN_SUPPORT_SHARE;
        let under: Vec<usize> = lower
            .iter()
            .copied()
            .filter(|&other| overlap_m2(&own.lot, &buildings[other].lot) >= min_overlap_m2)
            .collect();

        let grounded = under.iter().map(|&other| &buildings[other]).filter(|other| !other.lot.is_raised());
        let ground_m = grounded.map(|other| other.base_m).reduce(f64::max);
        let ground_m = ground_m.unwrap_or_else(|| site.ground_range_m(plane::shape_edges(own.lot.shapes()))[1]);
        let planned_m = own.lot.volume.and_then(|volume| volume.elevation_m).unwrap_or(ground_m + rise_m(own));
        // A skyway runs into the side of a taller house, while a tower rides on a podium that has grown.
        let (entered, carrying): (Vec<&Building>, Vec<&Building>) =
            under.iter().map(|&other| &buildings[other]).partition(|other| {
                other.top_m() > planned_m + MAX_GAP_M
                    && overlap_m2(&own.lot, &other.lot) < plane::area(own.lot.shapes()) * MIN_RIDING_SHARE
            });
        let tops_m = carrying.iter().map(|other| other.top_m());
        let roof_m = tops_m.filter(|&top_m| top_m >= planned_m - MAX_GAP_M).reduce(f64::max);
        let is_held = roof_m.is_some() || !entered.is_empty();
        let base_m = roof_m.unwrap_or(planned_m);

        for &other in &lower {
            if (buildings[other].top_m() - base_m).abs() < 1e-3 {
                let [upper, support] = [number, other].map(|index| buildings[index].lot.shape.clone());
                buildings[other].above.push(upper);
                let was_flat = std::mem::replace(&mut buildings[other].roof, RoofForm::Flat) == RoofForm::Flat;
                if !was_flat && buildings[other].lot.edit.is_some() && buildings[other].lot.choices.roof.is_some() {
                    buildings[other].flag("its roof stays flat, since a volume stands on it");
                }
                buildings[number].below.push(support);
            }
        }
        let own = &mut buildings[number];
        own.base_m = base_m;
        if let Some(height_m) = own.lot.volume.as_mut().and_then(|volume| volume.height_m.as_mut()) {
            // Its top stays where it was planned, unless that would take much of it.
            let lost_m = base_m - planned_m;
            *height_m -= if lost_m <= MAX_GAP_M.min(*height_m / 2.0) { lost_m } else { 0.0 };
            own.floors = Floors::of(site, &own.lot, own.style);
        }
        if lower.is_empty() || !is_held && !under.is_empty() {
            own.flag("this volume floats; check its `base`, and the height of what should carry it");
        }
    }
}
