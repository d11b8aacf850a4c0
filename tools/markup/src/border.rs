//! Cuts markup off at a sector's border, where the next sector's goes on.

use bakehouse_geometry::Bounds;
use bakehouse_world::Level;
use glam::Vec3;

use crate::lines::Line;
use crate::walls::Wall;

/// The border lies this far off the round number, so that no wall or edge that is modelled there lies on it.
const BORDER_SHIFT_M: f32 = 0.013;
/// A shorter piece is left out.
const MIN_PIECE_M: f32 = 0.005;

/// The box of a sector, if the level is one.
pub struct Border(Option<Bounds>);

impl Border {
    pub fn of(level: &Level) -> Self {
        let bounds = level.world.sector.map(|sector| sector.bounds(level.world.origin, 0.0));
        Self(bounds.map(|bounds| bounds.moved(Vec3::new(-BORDER_SHIFT_M, 0.0, -BORDER_SHIFT_M))))
    }

    pub fn holds(&self, point: Vec3) -> bool {
        self.0.is_none_or(|bounds| bounds.contains(point))
    }

    /// The shares of the way between two points at which it enters and leaves (Liang and Barsky 1984).
    fn clip(&self, [from, to]: [Vec3; 2]) -> Option<[f32; 2]> {
        let Some(Bounds { min, max }) = self.0.filter(|_| !(self.holds(from) && self.holds(to))) else {
            return Some([0.0, 1.0]);
        };
        let at_min = (min - from) / (to - from);
        let at_max = (max - from) / (to - from);
        let enters = at_min.min(at_max).with_y(0.0).max_element();
        let leaves = at_min.max(at_max).with_y(1.0).min_element();
        ((leaves - enters) * from.distance(to) >= MIN_PIECE_M).then_some([enters, leaves])
    }

    pub fn clip_wall(&self, mut wall: Wall) -> Option<Wall> {
        let [left, right, ..] = wall.corners();
        let [enters, leaves] = self.clip([left, right])?;
        let width_m = wall.extent.size().x;
        wall.extent.min.x += width_m * enters;
        wall.extent.max.x -= width_m * (1.0 - leaves);
        Some(wall)
    }

    /// The pieces keep the whole line's segments, so both sectors state the same drop.
    pub fn clip_line(&self, line: Line) -> Vec<Line> {
        if line.points.iter().all(|&point| self.holds(point)) {
            return vec![line];
        }
        let mut runs: Vec<Vec<Vec3>> = Vec::new();
        for &ends @ [from, to] in line.points.array_windows() {
            let Some([enters, leaves]) = self.clip(ends) else { continue };
            let end = if leaves == 1.0 { to } else { from.lerp(to, leaves) };
            match runs.last_mut().filter(|run| enters == 0.0 && run.last() == Some(&from)) {
                Some(run) => run.push(end),
                None => runs.push(vec![from.lerp(to, enters), end]),
            }
        }
        // A loop that starts inside is one run across its start.
        if runs.len() > 1 && runs[runs.len() - 1].last() == runs[0].first() {
            let first = runs.swap_remove(0);
            runs[0].extend(&first[1..]);
        }
        runs.into_iter().map(|points| Line { points, segments: line.segments.clone() }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_over_the_border_becomes_one_line_that_ends_on_it() {
        let border = Border(Some(Bounds { min: Vec3::new(0.0, f32::MIN, 0.0), max: Vec3::new(8.0, f32::MAX, 8.0) }));
        let at = |[x, z]: [f32; 2]| Vec3::new(x, 3.0, z);
        let points = [[6.0, 2.0], [10.0, 2.0], [10.0, 4.0], [6.0, 4.0], [6.0, 2.0]].map(at).into();
        let pieces = border.clip_line(Line { points, segments: Vec::new() });
        assert_eq!(pieces.len(), 1);
        assert_eq!(pieces[0].points, [[8.0, 4.0], [6.0, 4.0], [6.0, 2.0], [8.0, 2.0]].map(at));
    }
}
