//! The grid of vertices, and its cut into patches.

use std::ops::RangeInclusive;

use anyhow::Result;
use glam::Vec3;

use crate::error::refuse;

/// The fewest columns or rows: two edges and a line between them.
const MIN_LINES: usize = 3;
/// The share of the columns that an airborne band gets.
const AIRBORNE_COLUMNS_PERCENT: usize = 25;
/// Fewer would not go round a jet.
const MIN_BAND_COLUMNS: usize = 6;
/// The ideal column count leaves vertices for at least this many rows, so that a few more columns still fit.
const MIN_IDEAL_ROWS: usize = 4;
/// Column counts between these multiples of the ideal are tried. A wider range uses more joints, and strays further
/// from the shape.
const COLUMN_SEARCH: RangeInclusive<f32> = 0.93..=1.03;
/// The columns of the grid that is tried last, as a percentage of a square one's. The rest is left for seams.
const FALLBACK_COLUMNS_PERCENT: usize = 75;

/// A grid whose vertices are numbered column by column. Columns run away from the camera.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Vertices across.
    pub columns: usize,
    /// Vertices along.
    pub rows: usize,
    pub patches: Vec<Patch>,
    /// The columns from this one on are the airborne band. Without one it is the number of columns.
    pub first_airborne_column: usize,
    /// For the cell that starts at each vertex, whether its diagonal is the one that misses that vertex.
    flipped: Vec<bool>,
}

/// A rectangle of the grid. Neighbours share the line of vertices between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub columns: RangeInclusive<usize>,
    pub rows: RangeInclusive<usize>,
}

impl Grid {
    /// The largest grid of about this shape that can be cut into `patch_count` patches of at most `vertices_per_patch`.
    pub fn fit(patch_count: usize, vertices_per_patch: usize, columns_over_rows: f32) -> Result<Self> {
        let max_vertices = patch_count * vertices_per_patch;
        let with_max_rows = |columns: usize| {
            let mut row_counts = (MIN_LINES..=max_vertices / columns).rev();
            row_counts.find_map(|rows| Self::cut_into_patches(columns, rows, patch_count, vertices_per_patch))
        };

        let ideal_columns = (max_vertices as f32 * columns_over_rows).sqrt();
        let ideal_columns = ideal_columns.clamp(MIN_LINES as f32, (max_vertices / MIN_IDEAL_ROWS) as f32);
        let min_columns = ((ideal_columns * COLUMN_SEARCH.start()).floor() as usize).max(MIN_LINES);
        let max_columns = (ideal_columns * COLUMN_SEARCH.end()).ceil() as usize;
        let largest = (min_columns..=max_columns).filter_map(with_max_rows).max_by_key(Self::vertex_count);

        // Small patches of an extreme shape spend all their vertices on seams; a squarer grid may still fit.
        let squarer = || with_max_rows(max_vertices.isqrt() * FALLBACK_COLUMNS_PERCENT / 100);
        let Some(grid) = largest.or_else(squarer) else {
            refuse!(
                "no grid can be cut into {patch_count} patches of {vertices_per_patch} vertices; raise --max-joints"
            )
        };
        Ok(grid)
    }

    /// `None` if some patch would have too many vertices.
    fn cut_into_patches(columns: usize, rows: usize, patch_count: usize, vertices_per_patch: usize) -> Option<Self> {
        let mut patches = Vec::new();
        let fits = Patch::whole(columns, rows).bisect(patch_count, vertices_per_patch, &mut patches);
        fits.then(|| Self { patches, ..Self::in_one_patch(columns, rows) })
    }

    pub fn in_one_patch(columns: usize, rows: usize) -> Self {
        let patches = vec![Patch::whole(columns, rows)];
        Self { columns, rows, patches, first_airborne_column: columns, flipped: vec![false; columns * rows] }
    }

    /// The bulk's columns, and the front half of the airborne band's, each as a grid of its own. `None` if there are too few for both.
    pub fn split_into_bands(&self) -> Option<[Self; 2]> {
        let airborne = (self.columns * AIRBORNE_COLUMNS_PERCENT / 100).max(MIN_BAND_COLUMNS);
        let bulk = self
            .columns
            .checked_sub(airborne)
            .filter(|&bulk| bulk >= MIN_BAND_COLUMNS && self.rows >= 2 * MIN_LINES)?;
        Some([Self::in_one_patch(bulk, self.rows), Self::in_one_patch(airborne, self.rows.div_ceil(2))])
    }

    /// This grid, with the diagonals of its two bands.
    pub fn with_bands(self, [bulk, airborne]: [&Self; 2]) -> Self {
        Self { first_airborne_column: bulk.columns, flipped: [&bulk.flipped[..], &airborne.flipped].concat(), ..self }
    }

    /// How many vertices there are, counting those on seams once.
    pub fn vertex_count(&self) -> usize {
        self.columns * self.rows
    }

    pub fn triangle_count(&self) -> usize {
        2 * (self.columns - 1) * (self.rows - 1)
    }

    /// Whether a vertex lies on the grid's outline.
    pub fn is_on_edge(&self, vertex: usize) -> bool {
        self.neighbours(vertex, 1).count() < 4
    }

    /// The vertices, up to four, that are `steps` from one along its column or its row.
    pub fn neighbours(&self, vertex: usize, steps: usize) -> impl Iterator<Item = usize> + use<> {
        let column = vertex / self.rows;
        let row = vertex % self.rows;
        [
            (row >= steps).then(|| vertex - steps),
            (row + steps < self.rows).then_some(vertex + steps),
            (column >= steps).then(|| vertex - steps * self.rows),
            (column + steps < self.columns).then_some(vertex + steps * self.rows),
        ]
        .into_iter()
        .flatten()
    }

    /// The vertices, up to eight, that share a cell with one.
    pub fn ring(&self, vertex: usize) -> impl Iterator<Item = usize> + use<> {
        let near = |index: usize, count: usize| index.saturating_sub(1)..count.min(index + 2);
        let Self { columns, rows, .. } = *self;
        let block = near(vertex / rows, columns)
            .flat_map(move |column| near(vertex % rows, rows).map(move |row| column * rows + row));
        block.filter(move |&other| other != vertex)
    }

    /// Two triangles for each cell, column by column.
    pub fn triangles(&self) -> Vec<[u32; 3]> {
        Patch::whole(self.columns, self.rows).triangles(self)
    }

    /// Cuts each cell along the diagonal that is shorter on average in these frames. Cells shear along a ridge, and
    /// the long diagonal would make it jagged.
    pub fn choose_diagonals(&mut self, frames: impl Iterator<Item = impl Fn(usize) -> Vec3>) {
        let rows = self.rows;
        let mut votes = vec![0.0; self.vertex_count() - rows - 1];
        for position in frames {
            for (vertex, vote) in votes.iter_mut().enumerate() {
                let plain = position(vertex).distance(position(vertex + rows + 1));
                let flipped = position(vertex + 1).distance(position(vertex + rows));
                *vote += (plain - flipped) / (plain + flipped).max(f32::MIN_POSITIVE);
            }
        }
        for (flipped, vote) in self.flipped.iter_mut().zip(votes) {
            *flipped = vote > 0.0;
        }
    }
}

impl Patch {
    fn whole(columns: usize, rows: usize) -> Self {
        Self { columns: 0..=columns - 1, rows: 0..=rows - 1 }
    }

    /// The grid's index of each of the patch's vertices.
    pub fn vertices(&self, grid: &Grid) -> Vec<usize> {
        self.columns.clone().flat_map(|column| self.rows.clone().map(move |row| column * grid.rows + row)).collect()
    }

    /// Triangles over [`Self::vertices`], anticlockwise seen from where the rays come.
    pub fn triangles(&self, grid: &Grid) -> Vec<[u32; 3]> {
        let stride = cell_count(&self.rows) + 1;
        let mut triangles = Vec::new();
        for column in 0..cell_count(&self.columns) {
            for row in 0..cell_count(&self.rows) {
                let near = (column * stride + row) as u32;
                let far = near + 1;
                let beside = near + stride as u32;
                let opposite = beside + 1;
                if grid.flipped[(self.columns.start() + column) * grid.rows + self.rows.start() + row] {
                    triangles.extend([[near, beside, far], [beside, opposite, far]]);
                } else {
                    triangles.extend([[near, beside, opposite], [near, opposite, far]]);
                }
            }
        }
        triangles
    }

    /// Splits the longer side recursively into `count` patches, which keeps seams short. False if one is too large.
    fn bisect(self, count: usize, vertices_per_patch: usize, patches: &mut Vec<Self>) -> bool {
        let cells_across = cell_count(&self.columns);
        let cells_along = cell_count(&self.rows);
        if cells_across == 0 || cells_along == 0 || (cells_across + 1) * (cells_along + 1) > count * vertices_per_patch
        {
            return false;
        }
        if count == 1 {
            patches.push(self);
            return true;
        }

        let first_count = count / 2;
        let split = |side: &RangeInclusive<usize>| {
            let seam = side.start() + (cell_count(side) * first_count + count / 2) / count;
            [*side.start()..=seam, seam..=*side.end()]
        };
        let [first, second] = if cells_across > cells_along {
            split(&self.columns).map(|columns| Self { columns, rows: self.rows.clone() })
        } else {
            split(&self.rows).map(|rows| Self { columns: self.columns.clone(), rows })
        };
        first.bisect(first_count, vertices_per_patch, patches)
            && second.bisect(count - first_count, vertices_per_patch, patches)
    }
}

fn cell_count(side: &RangeInclusive<usize>) -> usize {
    side.end() - side.start()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_keep_to_the_limit_and_hold_each_triangle_once() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let count = random.usize(1..=20);
            let limit = random.choice([15, 19, 60, 255, 579]).unwrap();
            let mut grid = Grid::fit(count, limit, libm::expf(random.f32() * 12.0 - 6.0)).unwrap();
            grid.flipped.fill_with(|| random.bool());
            assert_eq!(grid.patches.len(), count);

            let mut triangles = Vec::new();
            for patch in &grid.patches {
                let vertices = patch.vertices(&grid);
                assert!(vertices.len() <= limit);
                for triangle in patch.triangles(&grid) {
                    triangles.push(triangle.map(|corner| vertices[corner as usize] as u32));
                }
            }
            let mut expected = grid.triangles();
            triangles.sort();
            expected.sort();
            assert_eq!(triangles, expected);
        }
    }

    #[test]
    fn fourteen_patches_use_most_of_their_joints() {
        assert!(Grid::fit(14, 579, 0.4).unwrap().vertex_count() > 14 * 579 * 88 / 100);
    }
}
