//! A reference line and its heights.

use bakehouse_city::plane;
use glam::DVec2;

use super::xml::Element;
use crate::curve::Cubic;

/// A cubic whose handles are this near to its chord, for each metre of its length, is a line.
const STRAIGHTNESS: f64 = 1e-4;
const HEIGHT_TOLERANCE_M: f64 = 0.01;
const SAME_SLOPE: f64 = 2e-6;
const HEIGHT_STEP_M: f64 = 4.0;

pub struct Reference {
    pub length_m: f64,
    /// Each with the station at which it starts.
    cubics: Vec<(f64, Cubic)>,
}

fn is_straight(Cubic([a, b, c, d]): Cubic) -> bool {
    [b - a, d - c].iter().all(|&handle| plane::turn(d - a, handle).abs() < STRAIGHTNESS)
}

impl Reference {
    pub fn new(curve: &[Cubic]) -> Self {
        let mut curve = curve.to_vec();
        curve.dedup_by(|later, earlier| {
            let [start, end] = [earlier.0[0], later.0[3]];
            let is_one_line = is_straight(*earlier) && is_straight(*later);
            if is_one_line {
                *earlier = Cubic([start, start.lerp(end, 1.0 / 3.0), end.lerp(start, 1.0 / 3.0), end]);
            }
            is_one_line
        });
        let mut length_m = 0.0;
        let mut cubics = Vec::new();
        for cubic in curve {
            cubics.push((length_m, cubic));
            length_m += cubic.length_m();
        }
        Self { length_m, cubics }
    }

    fn spans(&self) -> impl Iterator<Item = (f64, f64, Cubic)> {
        let ends = self.cubics.iter().skip(1).map(|(start, _)| *start).chain([self.length_m]);
        self.cubics.iter().zip(ends).map(|(&(start, cubic), end)| (start, end - start, cubic))
    }

    pub fn plan_view(&self) -> Element {
        Element::new("planView").children(self.spans().map(|(start, length_m, cubic)| {
            let Cubic([a, b, c, d]) = cubic;
            let direction = (if is_straight(cubic) { d - a } else { b - a }).normalize_or(DVec2::X);
            let [b, c, d] =
                [b, c, d].map(|point| DVec2::new((point - a).dot(direction), direction.perp_dot(point - a)));
            let [first, second, third] = [3.0 * b, 3.0 * c - 6.0 * b, d - 3.0 * c + 3.0 * b];
            let shape = match is_straight(cubic) {
                true => Element::new("line"),
                false => (Element::new("paramPoly3").numbers([
                    ("aU", 0.0),
                    ("bU", first.x),
                    ("cU", second.x),
                    ("dU", third.x),
                ]))
                .numbers([("aV", 0.0), ("bV", first.y), ("cV", second.y), ("dV", third.y)])
                .set("pRange", "normalized"),
            };
            let place =
                [("s", start), ("x", a.x), ("y", a.y), ("hdg", plane::heading(direction)), ("length", length_m)];
            Element::new("geometry").numbers(place).child(shape)
        }))
    }

    pub fn elevation_profile(&self, height_m: impl Fn(DVec2) -> f64) -> Element {
        let along = self.spans().flat_map(|(start, length_m, cubic)| {
            plane::steps(0.0, 1.0, HEIGHT_STEP_M / length_m)
                .skip(usize::from(start > 0.0))
                .map(move |share| (start + share * length_m, cubic.at(share)))
        });
        let profile: Vec<DVec2> = along.map(|(station, place)| DVec2::new(station, height_m(place))).collect();
        let record = |&[from, to]: &[DVec2; 2]| {
            Element::new("elevation")
                .numbers([("s", from.x)])
                .linear(from.y, (to.y - from.y) / (to.x - from.x).max(f64::EPSILON))
        };
        // Points in one line, which the simplification may keep where they tie, would give records that repeat.
        let mut records: Vec<[DVec2; 2]> =
            plane::simplified(&profile, HEIGHT_TOLERANCE_M).array_windows().copied().collect();
        records.dedup_by(|later, earlier| plane::turn(earlier[1] - earlier[0], later[1] - later[0]).abs() < SAME_SLOPE);
        Element::new("elevationProfile").children(records.iter().map(record))
    }
}
