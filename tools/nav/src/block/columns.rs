//! The triangles that touch each cell of a block and its margin.

use glam::{DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};

use super::{BlockBaker, CRACK_CELLS};
use crate::lattice::{CELLS_PER_BLOCK, UNITS_PER_CELL};
use crate::level::{Role, Volume};

/// A triangle whose normal rises or falls less than this is a wall, and has no height at a point.
const MIN_UP: f64 = 1e-3;

const SORT_STEPS_PER_M: f32 = 16.0;

/// What a triangle is to one agent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It can be stood on, and has this area.
    Gentle(u16),
    /// It faces up, but too steeply.
    Steep(u16),
    /// It faces up, and is marked as not walkable.
    Barred,
    Ceiling,
    Wall,
    Gate(u16),
    Volume(Volume),
}

impl Kind {
    pub fn is_solid(self) -> bool {
        !matches!(self, Self::Gate(_) | Self::Volume(_))
    }
}

/// A triangle, with X and Z in cells and Y in metres.
pub struct Triangle {
    pub corners: [Vec3; 3],
    /// A point of its plane that lies over the block, so that heights there are precise.
    anchor: Vec3,
    /// In metres for each cell.
    pub gradient: Vec2,
    pub kind: Kind,
}

impl Triangle {
    pub fn new(baker: &BlockBaker, index: u32, start: IVec2, side_cells: i32) -> Self {
        let positions = baker.level.mesh.corners(index as usize);
        let corners = positions.map(|position| {
            let cells = (baker.lattice.to_units(position) - start.as_dvec2()) / f64::from(UNITS_PER_CELL);
            DVec3::new(cells.x, position.y.into(), cells.y)
        });
        let [a, b, c] = positions.map(|position| position.as_dvec3());
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let is_wall = normal.y.abs() < MIN_UP;
        let kind = match baker.level.role(index) {
            Role::Gate(gate) => Kind::Gate(gate),
            Role::Volume(volume) => Kind::Volume(volume),
            _ if is_wall => Kind::Wall,
            _ if normal.y < 0.0 => Kind::Ceiling,
            Role::Ground(area) if normal.y >= baker.min_up => Kind::Gentle(area),
            Role::Ground(area) => Kind::Steep(area),
            Role::Obstacle => Kind::Barred,
        };
        let gradient = if is_wall { glam::DVec2::ZERO } else { -normal.xz() / normal.y * baker.lattice.cell_m() };
        let over_block = corners[0].xz().clamp(glam::DVec2::ZERO, glam::DVec2::splat(side_cells.into()));
        let anchor = DVec3::new(over_block.x, a.y + gradient.dot(over_block - corners[0].xz()), over_block.y);
        Self {
            corners: corners.map(|corner| corner.as_vec3()),
            anchor: anchor.as_vec3(),
            gradient: gradient.as_vec2(),
            kind,
        }
    }

    #[inline]
    pub fn height_at(&self, point: Vec2) -> f32 {
        self.anchor.y + self.gradient.dot(point - self.anchor.xz())
    }

    pub fn heights(&self) -> [f32; 2] {
        let [a, b, c] = self.corners.map(|corner| corner.y);
        [a.min(b).min(c), a.max(b).max(c)]
    }

    #[inline]
    fn edges(&self) -> [[Vec2; 2]; 3] {
        let [a, b, c] = self.corners.map(|corner| corner.xz());
        [[a, b], [b, c], [c, a]]
    }

    /// Whether one that faces up lies over or under a point.
    #[inline]
    pub fn covers(&self, point: Vec2) -> bool {
        self.edges().iter().all(|&[from, to]| (to - from).perp_dot(point - from) <= 0.0)
    }

    /// The height of its nearest edge, if that is no more than a crack's reach from a point.
    pub fn height_across_crack(&self, point: Vec2) -> Option<f32> {
        let nearest = self.edges().map(|[from, to]| {
            let along = to - from;
            from + along * ((point - from).dot(along) / along.length_squared()).clamp(0.0, 1.0)
        });
        let near = nearest.into_iter().find(|on_edge| on_edge.distance_squared(point) <= CRACK_CELLS * CRACK_CELLS)?;
        Some(self.height_at(near))
    }

    /// The least and greatest X of its part between two values of Z. The first is greater if there is none.
    #[inline]
    pub fn span(&self, [near, far]: [f32; 2]) -> [f32; 2] {
        let mut span = [f32::INFINITY, f32::NEG_INFINITY];
        for [from, to] in self.edges() {
            let [from, to] = if from.y <= to.y { [from, to] } else { [to, from] };
            if from.y <= far && to.y >= near {
                let x_at = |z: f32| from.x + (to.x - from.x) * ((z - from.y) / (to.y - from.y));
                let first = if from.y >= near { from.x } else { x_at(near) };
                let last = if to.y <= far { to.x } else { x_at(far) };
                span = [span[0].min(first).min(last), span[1].max(first).max(last)];
            }
        }
        span
    }
}

/// A triangle's part in one cell.
#[derive(Clone, Copy, Default)]
pub struct Fragment {
    pub triangle: u32,
    pub low: f32,
    pub high: f32,
    pub covers_middle: bool,
    pub faces_up: bool,
}

pub struct Columns {
    /// Cells along each side.
    pub side: i32,
    pub triangles: Vec<Triangle>,
    pub has_gates: bool,
    /// Where each cell's fragments start, row by row.
    starts: Vec<u32>,
    fragments: Vec<Fragment>,
}

/// The cells of one row that a triangle touches.
struct Run {
    triangle: u32,
    row: i32,
    cells: [i32; 2],
}

impl Columns {
    pub fn new(baker: &BlockBaker, start: IVec2, indices: &[u32]) -> Self {
        let side = CELLS_PER_BLOCK + 2 * baker.margin_cells;
        let mut triangles: Vec<Triangle> =
            indices.iter().map(|&index| Triangle::new(baker, index, start, side)).collect();
        // This leaves each cell's floors in order of height, or nearly.
        triangles.sort_by_cached_key(|triangle| (triangle.heights()[0] * SORT_STEPS_PER_M) as i32);
        let mut runs = Vec::with_capacity(2 * triangles.len());
        let mut starts = vec![0_u32; (side * side) as usize + 2];
        for (index, triangle) in triangles.iter().enumerate() {
            let reach = if matches!(triangle.kind, Kind::Gentle(_)) { CRACK_CELLS } else { 0.0 };
            let to_cells =
                |[low, high]: [f32; 2]| [((low - reach) as i32).max(0), ((high + reach + 1.0) as i32).min(side)];
            let [a, b, c] = triangle.corners.map(|corner| corner.z);
            let rows = to_cells([a.min(b).min(c), a.max(b).max(c)]);
            for row in rows[0]..rows[1] {
                let cells = to_cells(triangle.span([row as f32 - reach, row as f32 + 1.0 + reach]));
                if cells[0] < cells[1] {
                    let counts = &mut starts[(row * side) as usize + 2..][cells[0] as usize..cells[1] as usize];
                    counts.iter_mut().for_each(|count| *count += 1);
                    runs.push(Run { triangle: index as u32, row, cells });
                }
            }
        }
        for cell in 1..starts.len() {
            starts[cell] += starts[cell - 1];
        }

        let mut fragments = vec![Fragment::default(); starts[starts.len() - 1] as usize];
        for Run { triangle: index, row, cells } in runs {
            let triangle = &triangles[index as usize];
            let [low, high] = triangle.heights();
            let has_plane = !matches!(triangle.kind, Kind::Wall | Kind::Gate(_));
            let spread =
                if has_plane { triangle.gradient.abs().element_sum() * (0.5 + CRACK_CELLS) } else { f32::INFINITY };
            let z = row as f32 + 0.5;
            let middles = if has_plane { triangle.span([z, z]) } else { [1.0, 0.0] };
            for cell in cells[0]..cells[1] {
                let x = cell as f32 + 0.5;
                let height = triangle.height_at(Vec2::new(x, z));
                let next = &mut starts[(row * side + cell) as usize + 1];
                fragments[*next as usize] = Fragment {
                    triangle: index,
                    low: (height - spread).max(low),
                    high: (height + spread).min(high),
                    covers_middle: middles[0] <= x && x <= middles[1],
                    faces_up: has_plane && triangle.kind != Kind::Ceiling,
                };
                *next += 1;
            }
        }
        let has_gates = triangles.iter().any(|triangle| matches!(triangle.kind, Kind::Gate(_)));
        Self { side, triangles, has_gates, starts, fragments }
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        cell.min_element() >= 0 && cell.max_element() < self.side
    }

    /// None for a cell outside the margin.
    #[inline]
    pub fn at(&self, cell: IVec2) -> &[Fragment] {
        if !self.contains(cell) {
            return &[];
        }
        let index = (cell.y * self.side + cell.x) as usize;
        &self.fragments[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// The triangles that may pass through a cell between two heights.
    #[inline]
    pub fn between(&self, cell: IVec2, [low, high]: [f32; 2]) -> impl Iterator<Item = &Triangle> {
        let near = self.at(cell).iter().filter(move |fragment| fragment.high >= low && fragment.low <= high);
        near.map(|fragment| self.triangle(fragment))
    }

    #[inline]
    pub fn triangle(&self, fragment: &Fragment) -> &Triangle {
        &self.triangles[fragment.triangle as usize]
    }

    /// The volumes that hold a point of the ground in a cell.
    pub fn volumes(&self, cell: IVec2, height: f32) -> impl Iterator<Item = (&Triangle, Volume)> {
        self.at(cell).iter().map(|fragment| self.triangle(fragment)).filter_map(move |triangle| match triangle.kind {
            Kind::Volume(volume) if (volume.low..=volume.high).contains(&height) => Some((triangle, volume)),
            _ => None,
        })
    }
}
