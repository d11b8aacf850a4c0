//! Iterated snap rounding (Halperin and Packer 2002): segments are bent through points of the grid until no two cross,
//! and no vertex is within half a step of a segment that it is not on.

use foldhash::{HashMap, HashMapExt};
use glam::I64Vec2;
use rayon::prelude::*;

/// Segments are compared within square buckets of 2¹⁴ steps, about 16 m.
const BUCKET_BITS: u32 = 14;

type Segment = [I64Vec2; 2];

/// For each segment, the points that it now runs through, with both ends.
pub fn snap_round(segments: &[Segment]) -> Vec<Vec<I64Vec2>> {
    let mut members: Vec<([i64; 2], u32)> = (segments.par_iter().enumerate())
        .flat_map_iter(|(number, &segment)| buckets(segment).map(move |bucket| (bucket.to_array(), number as u32)))
        .collect();
    members.par_sort_unstable();

    let found: Vec<(I64Vec2, Vec<I64Vec2>)> = (members.par_chunk_by(|a, b| a.0 == b.0))
        .map(|members| {
            let bucket = I64Vec2::from(members[0].0);
            let inside: Vec<Segment> = members.iter().map(|&(_, number)| segments[number as usize]).collect();
            (bucket, hot_pixels(bucket, &inside))
        })
        .filter(|(_, pixels)| !pixels.is_empty())
        .collect();
    let mut hot = HashMap::with_capacity(found.len());
    hot.extend(found);

    let route = |&segment: &Segment| {
        let mut points = vec![segment[0]];
        reroute(segment, &hot, &mut points);
        points
    };
    segments.par_iter().map(route).collect()
}

/// Every bucket with a pixel that the segment may pass through.
fn buckets([a, b]: Segment) -> impl Iterator<Item = I64Vec2> {
    let [west, east] = if a.x <= b.x { [a, b] } else { [b, a] };
    ((west.x >> BUCKET_BITS)..=(east.x >> BUCKET_BITS)).flat_map(move |column| {
        let y_at = |x: i64, end: I64Vec2| match east.x - west.x {
            0 => end.y,
            run => west.y + (x.clamp(west.x, east.x) - west.x) * (east.y - west.y) / run,
        };
        let from = y_at((column << BUCKET_BITS) - 1, west);
        let to = y_at((column + 1) << BUCKET_BITS, east);
        let rows = ((from.min(to) - 2) >> BUCKET_BITS)..=((from.max(to) + 2) >> BUCKET_BITS);
        rows.map(move |row| I64Vec2::new(column, row))
    })
}

/// The ends and rounded crossings that lie in a bucket.
fn hot_pixels(bucket: I64Vec2, segments: &[Segment]) -> Vec<I64Vec2> {
    let mut pixels: Vec<I64Vec2> = segments.as_flattened().to_vec();
    for (index, &first) in segments.iter().enumerate() {
        pixels.extend(segments[..index].iter().filter_map(|&second| rounded_crossing(first, second)));
    }
    pixels.retain(|&pixel| pixel >> BUCKET_BITS == bucket);
    pixels.sort_unstable_by_key(I64Vec2::to_array);
    pixels.dedup();
    pixels
}

fn rounded_crossing([a, b]: Segment, [c, d]: Segment) -> Option<I64Vec2> {
    let [from_a, from_b] = [a, b].map(|point| (d - c).perp_dot(point - c));
    let [from_c, from_d] = [c, d].map(|point| (b - a).perp_dot(point - a));
    if from_a.signum() * from_b.signum() >= 0 || from_c.signum() * from_d.signum() >= 0 {
        return None;
    }
    let part = i128::from(from_a.abs());
    let whole = part + i128::from(from_b.abs());
    Some(a + (b - a).map(|run| (2 * i128::from(run) * part + whole).div_euclid(2 * whole) as i64))
}

/// Whether a segment passes through a pixel, which includes its south and west sides.
fn passes([a, b]: Segment, pixel: I64Vec2) -> bool {
    if pixel.cmplt(a.min(b)).any() || pixel.cmpgt(a.max(b)).any() {
        return false;
    }
    let run = b - a;
    // The last term stands for moving the pixel a very little west, and still less south.
    let aside = 4 * run.perp_dot(pixel - a) + if run.y == 0 { -run.x.signum() } else { run.y.signum() };
    aside.abs() < 2 * run.abs().element_sum()
}

/// Adds the points after the segment's start.
fn reroute(segment: Segment, hot: &HashMap<I64Vec2, Vec<I64Vec2>>, points: &mut Vec<I64Vec2>) {
    let [a, b] = segment;
    let near = buckets(segment).filter_map(|bucket| hot.get(&bucket)).flatten().copied();
    let mut between: Vec<I64Vec2> = near.filter(|&pixel| pixel != a && pixel != b && passes(segment, pixel)).collect();
    if between.is_empty() {
        points.extend((a != b).then_some(b));
        return;
    }
    between.sort_unstable_by_key(|&pixel| ((pixel - a).dot(b - a), pixel.to_array()));
    let mut from = a;
    for to in between.into_iter().chain([b]) {
        reroute([from, to], hot, points);
        from = to;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossing_segments_meet_at_the_nearest_point_of_the_grid() {
        let routes = snap_round(&[[[0, 0], [10, 3]], [[4, -5], [4, 5]]].map(|ends| ends.map(I64Vec2::from)));
        assert_eq!(routes[0], [[0, 0], [4, 1], [10, 3]].map(I64Vec2::from));
        assert_eq!(routes[1], [[4, -5], [4, 1], [4, 5]].map(I64Vec2::from));
    }

    #[test]
    fn no_pieces_cross_or_pass_a_vertex_however_crowded() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let reach = [6, 40, 20_000][seed as usize % 3];
            let mut point = || I64Vec2::new(random.i64(-reach..reach), random.i64(-reach..reach));
            let segments: Vec<Segment> = (0..14).map(|_| [point(), point()]).collect();
            let routes = snap_round(&segments);
            let pieces: Vec<Segment> = routes.iter().flat_map(|route| route.array_windows().copied()).collect();
            for &piece in &pieces {
                assert!(pieces.iter().all(|&other| rounded_crossing(piece, other).is_none()), "seed {seed}");
                assert!(routes.iter().flatten().all(|&at| piece.contains(&at) || !passes(piece, at)), "seed {seed}");
            }
        }
    }
}
