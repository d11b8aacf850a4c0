//! Casts parallel rays at a frame. Sorting triangles into a flat grid of bins costs a fraction of building a tree,
//! and each frame gets only a few thousand rays.

use bakehouse_geometry::{Bounds, Mesh, barycentrics};
use glam::{UVec2, Vec2, Vec3};

use super::basis::RayBasis;

/// The rays that a frame typically gets. Up to this many triangles, a bin for each saves more than it costs to fill.
const TYPICAL_RAY_COUNT: f32 = 16_384.0;
/// A larger mesh gets one bin for this many triangles, which bounds the tests that a ray makes.
const MAX_TRIANGLES_PER_BIN: f32 = 4.0;
/// On average. Long thin triangles would otherwise fill a fine grid many times over.
const MAX_BINS_PER_TRIANGLE: u64 = 16;
/// Bins that are too fine are made fewer by this factor, which doubles their sides.
const COARSENING_FACTOR: f32 = 4.0;
/// Keeps the division by the size of a mesh that is seen edge on finite.
const MIN_EXTENT_M: f32 = 1e-12;

/// A mesh in ray space, binned for rays along -z.
pub struct RayCaster {
    /// Each triangle's corners, which spares a ray the look-up through indices.
    triangles: Vec<[Vec3; 3]>,
    bins: BinGrid,
    /// Where each bin's triangles start in `binned`, and where the last one's end.
    starts: Vec<u32>,
    binned: Vec<u32>,
}

/// Equal rectangles over a mesh's x and y.
#[derive(Clone, Copy)]
struct BinGrid {
    min: Vec2,
    bins_per_metre: Vec2,
    counts: UVec2,
}

/// The bins that a triangle's bounds touch, ends included.
#[derive(Clone, Copy)]
struct BinRange {
    min: UVec2,
    max: UVec2,
}

impl RayCaster {
    pub fn new(mesh: &Mesh, basis: &RayBasis) -> Self {
        let positions: Vec<Vec3> = mesh.positions.iter().map(|&position| basis.project(position)).collect();
        let (bins, ranges) = choose_bins(&positions, &mesh.triangles);
        let (starts, binned) = sort_into_bins(&ranges, bins.counts);
        let corners = |&[a, b, c]: &[u32; 3]| [positions[a as usize], positions[b as usize], positions[c as usize]];
        Self { triangles: mesh.triangles.iter().map(corners).collect(), bins, starts, binned }
    }

    /// The height of each surface that the ray through `point` crosses, in no order.
    #[inline]
    pub fn crossings(&self, point: Vec2) -> impl Iterator<Item = f32> {
        let bin = self.bins.find_bin(point);
        let bin = (bin.x * self.bins.counts.y + bin.y) as usize;
        self.binned[self.starts[bin] as usize..self.starts[bin + 1] as usize].iter().filter_map(move |&triangle| {
            let [a, b, c] = self.triangles[triangle as usize];
            let weights = barycentrics([a.truncate(), b.truncate(), c.truncate()], point)?;
            Some(weights.dot(Vec3::new(a.z, b.z, c.z)))
        })
    }

    /// The first hit of the ray through `point`, in ray space.
    pub fn cast(&self, point: Vec2) -> Option<Vec3> {
        self.crossings(point).reduce(f32::max).map(|height| point.extend(height))
    }
}

impl BinGrid {
    /// About `bin_count` bins that are nearly square.
    fn new(bounds: Bounds, bin_count: f32) -> Self {
        let size = bounds.size().truncate().max(Vec2::splat(MIN_EXTENT_M));
        let across = (bin_count * size.x / size.y).sqrt().clamp(1.0, bin_count);
        let counts = Vec2::new(across, bin_count / across).as_uvec2().max(UVec2::ONE);
        Self { min: bounds.min.truncate(), bins_per_metre: counts.as_vec2() / size, counts }
    }

    /// The bin that holds a point, or the nearest to one outside.
    #[inline]
    fn find_bin(&self, point: Vec2) -> UVec2 {
        ((point - self.min) * self.bins_per_metre).as_uvec2().min(self.counts - 1)
    }
}

impl BinRange {
    fn count(self) -> u64 {
        u64::from((self.max - self.min + 1).element_product())
    }

    #[inline]
    fn visit_bins(self, counts: UVec2, mut visit: impl FnMut(usize)) {
        // Half-open ranges compile to tighter loops than inclusive ones.
        for x in self.min.x..self.max.x + 1 {
            for y in self.min.y..self.max.y + 1 {
                visit((x * counts.y + y) as usize);
            }
        }
    }
}

/// The finest bins that the triangles do not overfill, and each triangle's range in them.
fn choose_bins(positions: &[Vec3], triangles: &[[u32; 3]]) -> (BinGrid, Vec<BinRange>) {
    let bounds = Bounds::around(positions.iter().copied());
    let max_entries = (MAX_BINS_PER_TRIANGLE * triangles.len() as u64).min(u32::MAX.into());
    let triangle_count = triangles.len() as f32;
    let mut bin_count = triangle_count.min(TYPICAL_RAY_COUNT).max(triangle_count / MAX_TRIANGLES_PER_BIN).max(1.0);
    loop {
        let bins = BinGrid::new(bounds, bin_count);
        let vertex_bins: Vec<UVec2> = positions.iter().map(|position| bins.find_bin(position.truncate())).collect();
        let find_range = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| vertex_bins[corner as usize]);
            BinRange { min: a.min(b).min(c), max: a.max(b).max(c) }
        };
        let ranges: Vec<BinRange> = triangles.iter().map(find_range).collect();
        if ranges.iter().map(|range| range.count()).sum::<u64>() <= max_entries {
            return (bins, ranges);
        }
        bin_count = (bin_count / COARSENING_FACTOR).max(1.0);
    }
}

/// A counting sort. Returns where each bin starts, and the triangles of all bins.
fn sort_into_bins(ranges: &[BinRange], counts: UVec2) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0; counts.element_product() as usize + 1];
    for range in ranges {
        range.visit_bins(counts, |bin| starts[bin] += 1);
    }
    for bin in 1..starts.len() {
        starts[bin] += starts[bin - 1];
    }

    let mut binned = vec![0; starts[starts.len() - 1] as usize];
    for (triangle, range) in ranges.iter().enumerate() {
        range.visit_bins(counts, |bin| {
            starts[bin] -= 1;
            binned[starts[bin] as usize] = triangle as u32;
        });
    }
    (starts, binned)
}

#[cfg(test)]
mod tests {
    use bakehouse_geometry::rays::{Ray, Tracer};

    use super::*;

    #[test]
    fn it_finds_what_the_tracer_finds() {
        const MISS: f32 = 99.0;
        const START_HEIGHT: f32 = 9.0;
        let mut random = fastrand::Rng::with_seed(3);
        let mut random_point = || Vec3::from_array([(); 3].map(|()| random.f32() * 2.0 - 1.0));
        let mut mesh = Mesh::default();
        for index in 0..300 {
            let centre = random_point();
            let size = if index % 50 == 0 { 1.0 } else { 0.15 };
            let positions = (0..3).map(|_| centre + random_point() * size).collect();
            mesh.append(&Mesh { positions, triangles: vec![[0, 1, 2]] });
        }

        let basis = RayBasis::new(1.0, 0.7);
        let caster = RayCaster::new(&mesh, &basis);
        let tracer = Tracer::new(&mesh);
        for point in (0..500).map(|_| random_point().truncate() * 2.0) {
            let ray = Ray::new(basis.unproject(point.extend(START_HEIGHT)), -basis.height);
            let expected = tracer.nearest(&ray).map_or(MISS, |hit| START_HEIGHT - hit.distance);
            let found = caster.cast(point).map_or(MISS, |hit| hit.z);
            assert!((found - expected).abs() < 1e-3, "{found} is not {expected}");
        }
    }
}
