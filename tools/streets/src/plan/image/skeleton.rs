//! The centre lines of painted strokes.

use bakehouse_city::plane;
use bakehouse_geometry::{Metric, UnionFind, distance_transform};
use foldhash::{HashMap, HashSet};
use glam::DVec2;

use super::{Mask, TOLERANCE_PIXELS};

/// A branch that ends within so many half-widths of its fork is a bump in the stroke's edge.
const MAX_SPUR_RADII: f64 = 2.5;
/// Thinning bends lines within so many half-widths of a fork, so that part is drawn straight.
const FORK_RADII: f64 = 1.4;
/// A stroke that meets no other and is shorter is a speck.
const MIN_LONE_PIXELS: usize = 12;
/// Passes of a three-point average, which take the steps out of a line of pixels.
const SMOOTHING_PASSES: usize = 4;

/// In pixels.
pub struct Stroke {
    pub points: Vec<DVec2>,
    pub width: f64,
}

/// The eight neighbours, clockwise from north.
fn around(pixel: usize, columns: usize) -> [usize; 8] {
    let above = pixel - columns;
    let below = pixel + columns;
    [above, above + 1, pixel + 1, below + 1, below, below - 1, pixel - 1, above - 1]
}

impl Mask {
    /// Peels pixels off each side in turn, as long as that parts nothing and shortens no line (Rosenfeld 1975).
    fn thin(&mut self) {
        let mut left: Vec<usize> = (0..self.pixels.len()).filter(|&pixel| self.pixels[pixel]).collect();
        loop {
            let before = left.len();
            for side in [0, 4, 2, 6] {
                let is_peeled = |&pixel: &usize| {
                    let set = around(pixel, self.columns).map(|other| self.pixels[other]);
                    // Yokoi's connectivity number.
                    let runs =
                        [0, 2, 4, 6].iter().filter(|&&at| !set[at] && (set[at + 1] || set[(at + 2) % 8])).count();
                    !set[side] && runs == 1 && set.iter().filter(|&&is_set| is_set).count() > 1
                };
                let peeled: Vec<usize> = left.iter().copied().filter(is_peeled).collect();
                peeled.into_iter().for_each(|pixel| self.pixels[pixel] = false);
                left.retain(|&pixel| self.pixels[pixel]);
            }
            if left.len() == before {
                return;
            }
        }
    }

    fn neighbours(&self, pixel: usize) -> impl Iterator<Item = usize> {
        around(pixel, self.columns).into_iter().filter(|&other| self.pixels[other])
    }

    /// Runs of pixels between ends and forks, and rings.
    fn branches(&self) -> Vec<Vec<usize>> {
        let is_node = |pixel: usize| self.neighbours(pixel).count() != 2;
        let set = (0..self.pixels.len()).filter(|&pixel| self.pixels[pixel]);
        let (nodes, others): (Vec<usize>, Vec<usize>) = set.partition(|&pixel| is_node(pixel));
        let mut walked = HashSet::default();
        let mut branches = Vec::new();
        for start in nodes.into_iter().chain(others) {
            for next in self.neighbours(start) {
                let mut branch = vec![start];
                let mut ahead = Some(next);
                while let (Some(to), &[.., from]) = (ahead, &branch[..])
                    && walked.insert((from.min(to), from.max(to)))
                {
                    branch.push(to);
                    ahead = self.neighbours(to).find(|&other| other != from).filter(|_| !is_node(to));
                }
                branches.extend((branch.len() > 1).then_some(branch));
            }
        }
        branches
    }
}

pub fn strokes(mut mask: Mask) -> Vec<Stroke> {
    let mut depths: Vec<f32> = mask.pixels.iter().map(|&is_set| if is_set { f32::INFINITY } else { 0.0 }).collect();
    distance_transform(&mut depths, mask.columns, Metric::Octile);
    let paint = Mask { columns: mask.columns, pixels: mask.pixels.clone() };
    mask.thin();
    let radius = |pixel: usize| f64::from(depths[pixel]);
    let centre = |pixel: usize| mask.corner(pixel) + DVec2::new(0.5, -0.5);
    let is_end = |pixel: usize| mask.neighbours(pixel).count() == 1;
    let ends = |branch: &[usize]| [branch[0], branch[branch.len() - 1]];
    let length = |branch: &[usize]| branch.array_windows().map(|&[a, b]| centre(a).distance(centre(b))).sum::<f64>();

    let mut branches = mask.branches();
    branches.retain(|branch| match ends(branch).map(is_end) {
        [true, true] => branch.len() >= MIN_LONE_PIXELS,
        [false, false] => true,
        _ => length(branch) > MAX_SPUR_RADII * ends(branch).map(radius).into_iter().fold(0.0, f64::max),
    });

    // A crossing thins to several forks, which are made one.
    let mut numbers = HashMap::default();
    for pixel in branches.iter().flat_map(|branch| ends(branch)) {
        let count = numbers.len() as u32;
        numbers.entry(pixel).or_insert(count);
    }
    let mut forks = UnionFind::new(numbers.len());
    branches.retain(|branch| {
        let [first, last] = ends(branch);
        let is_inside = !is_end(first) && !is_end(last) && length(branch) <= radius(first) + radius(last);
        if is_inside {
            forks.join(numbers[&first], numbers[&last]);
        }
        !is_inside
    });
    let forks = forks.into_roots();

    let mut arms = vec![Vec::new(); forks.len()];
    let mut strokes = Vec::new();
    for branch in &branches {
        let is_clear = |pixel: &&usize| {
            ends(branch)
                .iter()
                .all(|&end| is_end(end) || centre(**pixel).distance(centre(end)) > FORK_RADII * radius(end))
        };
        let mut points: Vec<DVec2> = branch.iter().filter(is_clear).map(|&pixel| centre(pixel)).collect();
        for _ in 0..SMOOTHING_PASSES {
            let smoothed: Vec<DVec2> = points.array_windows().map(|&[a, b, c]| (a + b * 2.0 + c) / 4.0).collect();
            points.iter_mut().skip(1).zip(smoothed).for_each(|(point, smoothed)| *point = smoothed);
        }
        let width = paint.width_along(&points).unwrap_or(2.0 * radius(branch[branch.len() / 2]) - 1.0);
        let points = plane::simplified(&points, TOLERANCE_PIXELS / 2.0);
        for (end, pixel) in ends(branch).into_iter().enumerate() {
            let nearest =
                if end == 0 { points.first_chunk().copied() } else { points.last_chunk().map(|&[a, b]| [b, a]) };
            let stroke = strokes.len();
            arms[forks[numbers[&pixel] as usize] as usize].push(Arm {
                stroke,
                end,
                fork: centre(pixel),
                radius: radius(pixel),
                nearest,
            });
        }
        strokes.push(Stroke { points, width });
    }
    for arms in arms.iter().filter(|arms| !arms.is_empty()) {
        let meeting = meeting_point(arms, &paint);
        for arm in arms {
            let points = &mut strokes[arm.stroke].points;
            points.insert(if arm.end == 0 { 0 } else { points.len() }, meeting);
        }
    }
    strokes
}

/// A stroke where it ends.
#[derive(Clone)]
struct Arm {
    stroke: usize,
    end: usize,
    fork: DVec2,
    radius: f64,
    /// Its last two points, from that end.
    nearest: Option<[DVec2; 2]>,
}

/// The place nearest to the lines on which strokes arrive. One that ends at the image's edge runs on past it.
fn meeting_point(arms: &[Arm], paint: &Mask) -> DVec2 {
    /// The pull of the thinned fork, against that of each line.
    const FORK_WEIGHT: f64 = 0.05;
    let fork = arms.iter().map(|arm| arm.fork).sum::<DVec2>() / arms.len() as f64;
    if let [Arm { nearest: Some([near, far]), radius, .. }] = arms {
        let beyond = *near + (near - far).normalize_or_zero() * (near.distance(fork) + 2.0 * radius + 1.0);
        return if paint.pixel_at(beyond).is_none() { beyond } else { fork };
    }
    let mut matrix = glam::DMat2::IDENTITY * FORK_WEIGHT;
    let mut sum = DVec2::ZERO;
    for [near, far] in arms.iter().filter_map(|arm| arm.nearest) {
        let normal = (far - near).normalize_or_zero().perp();
        matrix += glam::DMat2::from_cols(normal * normal.x, normal * normal.y);
        sum += normal * normal.dot(near - fork);
    }
    fork + (matrix.inverse() * sum).clamp_length_max(arms[0].radius)
}

impl Mask {
    fn pixel_at(&self, place: DVec2) -> Option<usize> {
        let size = DVec2::new(self.columns as f64, (self.pixels.len() / self.columns) as f64) - 2.0;
        let cell = DVec2::new(place.x, -place.y).floor();
        (cell.min_element() >= 0.0 && cell.cmplt(size).all())
            .then(|| (cell.y as usize + 1) * self.columns + cell.x as usize + 1)
    }

    /// The mean of the middle half of the paint's widths across a line.
    fn width_along(&self, points: &[DVec2]) -> Option<f64> {
        const STEP: f64 = 0.25;
        let reach = |from: DVec2, direction: DVec2| {
            let is_painted = |step: &u32| {
                self.pixel_at(from + direction * (f64::from(*step) + 0.5) * STEP)
                    .is_some_and(|pixel| self.pixels[pixel])
            };
            (0..).take_while(is_painted).count() as f64 * STEP
        };
        let across = |&[a, _, b, _, c]: &[DVec2; 5]| {
            let normal = (c - a).normalize_or(DVec2::X).perp();
            reach(b, normal) + reach(b, -normal)
        };
        let mut widths: Vec<f64> = points.array_windows().map(across).collect();
        widths.sort_by(f64::total_cmp);
        let middle = &widths[widths.len() / 4..widths.len() - widths.len() / 4];
        (!middle.is_empty()).then(|| (middle.iter().sum::<f64>() / middle.len() as f64 * 2.0).round() / 2.0)
    }
}
