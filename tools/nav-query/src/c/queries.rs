//! The queries, and the memory that they work in.

use std::mem::MaybeUninit;

use super::{Out, answer, given, room, slice};
use crate::{
    Boundary, Error, Filter, NavMesh, Outcome, PathCache, PathSpan, Place, RayEnd, Request, Scratch, Waypoint,
};

type Point<'a> = Option<&'a [f64; 3]>;

/// Only C makes one, and the header requires that its lists have their stated lengths.
#[repr(C)]
struct CFilter {
    area_costs: *const f32,
    area_count: usize,
    closed_gates: *const bool,
    gate_count: usize,
}

#[repr(C)]
struct CPath {
    cost: f64,
    points: *const Waypoint,
    count: usize,
    outcome: Outcome,
}

fn to_filter(filter: Option<&CFilter>) -> Result<Filter<'_>, Error> {
    let Some(filter) = filter else { return Ok(Filter::default()) };
    // SAFETY: as the type says.
    unsafe {
        Ok(Filter {
            area_costs: slice(filter.area_costs, filter.area_count)?,
            closed_gates: slice(filter.closed_gates, filter.gate_count)?,
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_scratch_new(mesh: Option<&NavMesh>, nodes: usize) -> Option<Box<Scratch>> {
    Some(Box::new(Scratch::new(mesh?, nodes)))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_scratch_free(_: Option<Box<Scratch>>) {}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_cache_new(paths: usize, tolerance_m: f64) -> Box<PathCache> {
    Box::new(PathCache::new(paths, tolerance_m))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_cache_hits(cache: Option<&PathCache>) -> u64 {
    cache.map_or(0, PathCache::hits)
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_cache_free(_: Option<Box<PathCache>>) {}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_nearest(
    mesh: Option<&NavMesh>,
    position: Point,
    reach_m: f64,
    filter: Option<&CFilter>,
    place: Out<Place>,
) -> i32 {
    answer(place, || given(mesh)?.nearest(*given(position)?, reach_m, &to_filter(filter)?))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_ray(
    mesh: Option<&NavMesh>,
    from: Point,
    to: Point,
    filter: Option<&CFilter>,
    end: Out<RayEnd>,
) -> i32 {
    answer(end, || given(mesh)?.ray(*given(from)?, *given(to)?, &to_filter(filter)?))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_find_boundary(
    mesh: Option<&NavMesh>,
    position: Point,
    reach_m: f64,
    filter: Option<&CFilter>,
    scratch: Option<&mut Scratch>,
    boundary: Out<Boundary>,
) -> i32 {
    answer(boundary, || given(mesh)?.boundary(*given(position)?, reach_m, &to_filter(filter)?, given(scratch)?))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_random_point(
    mesh: Option<&NavMesh>,
    seed: u64,
    filter: Option<&CFilter>,
    place: Out<Place>,
) -> i32 {
    answer(place, || given(mesh)?.random_point(seed, &to_filter(filter)?))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_random_point_near(
    mesh: Option<&NavMesh>,
    position: Point,
    radius_m: f64,
    seed: u64,
    filter: Option<&CFilter>,
    scratch: Option<&mut Scratch>,
    place: Out<Place>,
) -> i32 {
    answer(place, || {
        given(mesh)?.random_point_near(*given(position)?, radius_m, seed, &to_filter(filter)?, given(scratch)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_find_path(
    mesh: Option<&NavMesh>,
    request: Option<&Request>,
    filter: Option<&CFilter>,
    cache: Option<&mut PathCache>,
    scratch: Option<&mut Scratch>,
    path: Out<CPath>,
) -> i32 {
    answer(path, || {
        let path = given(mesh)?.find_path(given(request)?, &to_filter(filter)?, cache, given(scratch)?)?;
        Ok(Some(CPath {
            cost: path.cost,
            points: path.points.as_ptr(),
            count: path.points.len(),
            outcome: path.outcome,
        }))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_nav_find_paths(
    mesh: Option<&NavMesh>,
    requests: *const Request,
    count: usize,
    filter: Option<&CFilter>,
    cache: Option<&mut PathCache>,
    scratch: Option<&mut Scratch>,
    spans: *mut MaybeUninit<PathSpan>,
    points: *mut MaybeUninit<Waypoint>,
    length: usize,
    answered: Out<usize>,
) -> i32 {
    answer(answered, || {
        // SAFETY: the header requires `count` requests and spans, and room for `length` points.
        let (requests, spans, points) =
            unsafe { (slice(requests, count)?, room(spans, count)?, room(points, length)?) };
        let keep = |index: usize, span: PathSpan, path: &[Waypoint]| {
            spans[index].write(span);
            points[span.first..].iter_mut().zip(path).for_each(|(slot, &point)| _ = slot.write(point));
        };
        given(mesh)?.find_each(requests, &to_filter(filter)?, (cache, given(scratch)?), length, keep).map(Some)
    })
}
