//! Convex pieces of ground that are taken, found by place.

use bakehouse_city::plane::{self, Rect, Ring};
use foldhash::HashMap;
use glam::{DVec2, I64Vec2};

const CELL_M: f64 = 8.0;

pub struct Occupancy<T> {
    entries: Vec<Entry<T>>,
    cells: HashMap<I64Vec2, Vec<u32>>,
}

pub struct Entry<T> {
    /// A polygon, a segment or a point.
    pub outline: Ring,
    /// It takes this much more all round.
    pub margin_m: f64,
    pub value: T,
    bounds: Rect,
}

fn cell_of(point: DVec2) -> I64Vec2 {
    (point / CELL_M).floor().as_i64vec2()
}

fn cells(bounds: Rect) -> impl Iterator<Item = I64Vec2> {
    let [first, last] = [bounds.min, bounds.max].map(cell_of);
    (first.x..=last.x).flat_map(move |x| (first.y..=last.y).map(move |y| I64Vec2::new(x, y)))
}

impl<T> Default for Occupancy<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), cells: HashMap::default() }
    }
}

impl<T> Occupancy<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get_mut(&mut self, number: usize) -> &mut Entry<T> {
        &mut self.entries[number]
    }

    pub fn add(&mut self, outline: Ring, margin_m: f64, value: T) {
        let bounds = Rect::around(outline.iter().copied()).grown(margin_m);
        cells(bounds).for_each(|cell| self.cells.entry(cell).or_default().push(self.entries.len() as u32));
        self.entries.push(Entry { outline, margin_m, value, bounds });
    }

    /// In pieces, since a long slanting segment's bounds would hold very many cells.
    pub fn add_segment(&mut self, segment: [DVec2; 2], margin_m: f64, value: T)
    where
        T: Clone,
    {
        let points: Vec<DVec2> = plane::points_along(segment, 2.0 * CELL_M).collect();
        points.windows(2).for_each(|piece| self.add(piece.to_vec(), margin_m, value.clone()));
    }

    /// Takes back all but the first so many.
    pub fn truncate(&mut self, count: usize) {
        for entry in self.entries.drain(count..) {
            cells(entry.bounds).for_each(|cell| _ = self.cells.get_mut(&cell).and_then(Vec::pop));
        }
    }

    /// Whether any is within a distance, which may be far more than a cell.
    pub fn any_within(&self, place: DVec2, within_m: f64) -> bool {
        if within_m * within_m / (CELL_M * CELL_M) > self.entries.len() as f64 {
            return self.entries.iter().any(|entry| plane::gap(&[place], &entry.outline) <= within_m + entry.margin_m);
        }
        self.near(&[place], within_m, |_| true).next().is_some()
    }

    /// Those that are wanted, and no further than a distance from an outline; each once, with its number.
    pub fn near<'a>(
        &'a self,
        outline: &'a [DVec2],
        within_m: f64,
        is_wanted: impl Fn(&T) -> bool + 'a,
    ) -> impl Iterator<Item = (usize, &'a Entry<T>)> {
        let bounds = Rect::around(outline.iter().copied()).grown(within_m);
        let listed = cells(bounds)
            .flat_map(|cell| self.cells.get(&cell).into_iter().flatten().map(move |&number| (cell, number as usize)));
        listed.filter_map(move |(cell, number)| {
            let entry = &self.entries[number];
            let is_first = entry.bounds.touches(bounds) && cell == cell_of(entry.bounds.min.max(bounds.min));
            (is_first && is_wanted(&entry.value) && plane::gap(outline, &entry.outline) <= within_m + entry.margin_m)
                .then_some((number, entry))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_over_many_cells_is_found_once_and_can_be_taken_back() {
        let mut taken = Occupancy::default();
        taken.add(vec![DVec2::splat(50.0)], 1.0, "post");
        taken.add(Rect { min: DVec2::ZERO, max: DVec2::splat(30.0) }.ring(), 0.0, "yard");
        let found = |taken: &Occupancy<&'static str>| {
            taken.near(&[DVec2::splat(35.0)], 20.5, |_| true).map(|(_, it)| it.value).collect::<Vec<_>>()
        };
        assert_eq!(found(&taken), ["yard", "post"]);
        taken.truncate(1);
        assert_eq!(found(&taken), ["post"]);
    }
}
