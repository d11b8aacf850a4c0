//! The cells of a grid that lie inside closed rings.

use std::ops::Range;

use glam::Vec2;

/// Visits each row's runs of cells whose centres the edges wind round in a way that `is_inside` accepts. A cell is one unit
/// wide, and zero is never asked about.
pub fn for_each_span(
    edges: impl IntoIterator<Item = [Vec2; 2]>,
    [columns, rows]: [usize; 2],
    is_inside: impl Fn(i32) -> bool,
    mut visit: impl FnMut(usize, Range<usize>),
) {
    let first_after = |position: f32, count: usize| ((position - 0.5).ceil().max(0.0) as usize).min(count);
    let mut crossings = Vec::new();
    for [a, b] in edges {
        let (top, bottom, winding) = if a.y < b.y { (a, b, 1) } else { (b, a, -1) };
        for y in first_after(top.y, rows)..first_after(bottom.y, rows) {
            let x = top.x + (bottom.x - top.x) * (y as f32 + 0.5 - top.y) / (bottom.y - top.y);
            crossings.push((y, first_after(x, columns), winding));
        }
    }
    crossings.sort_unstable();
    let mut winding = 0;
    for &[(y, from, change), (_, to, _)] in crossings.array_windows() {
        winding += change;
        if winding != 0 && is_inside(winding) {
            visit(y, from..to);
        }
    }
}
