//! Finds the props that stand alone. Most of a level's vertices are theirs, and need no welding.

use bakehouse_geometry::Bounds;
use foldhash::HashMap;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::{Level, LevelObject};

/// Where more props than this lie close together, all count as touching, which spares comparing each with each.
const MAX_BUCKET_PROPS: usize = 32;

/// For each object, whether it is too small to occlude, and too far from the vertices of others to be welded to them.
pub fn find_lone_props(level: &Level, min_area_m2: f32, weld_m: f32) -> Vec<bool> {
    let bucket_m = min_area_m2.sqrt();
    let prop_bounds = |object: &LevelObject| {
        let bounds = Bounds::around(level.positions_of(object)).grown(weld_m);
        let area_m2 = || object.triangles.clone().map(|triangle| level.area_of(triangle)).sum::<f32>();
        (!object.always_occludes && bounds.size().max_element() < bucket_m && area_m2() < min_area_m2).then_some(bounds)
    };
    let props: Vec<Option<Bounds>> = level.objects.par_iter().map(prop_bounds).collect();

    let bucket_of = |point: Vec3| (point / bucket_m).as_ivec3();
    let mut buckets = HashMap::<IVec3, Vec<(usize, Bounds)>>::default();
    for (prop, bounds) in props.iter().enumerate().filter_map(|(prop, &bounds)| Some((prop, bounds?))) {
        for corner in bounds.corners() {
            let bucket = buckets.entry(bucket_of(corner)).or_default();
            if bucket.last().is_none_or(|&(last, _)| last != prop) {
                bucket.push((prop, bounds));
            }
        }
    }

    let mut is_lone: Vec<bool> = props.iter().map(Option::is_some).collect();
    buckets.retain(|_, bucket| {
        for &(prop, bounds) in &*bucket {
            let touches = |&(other, other_bounds): &(usize, Bounds)| other != prop && other_bounds.overlaps(bounds);
            is_lone[prop] &= bucket.len() <= MAX_BUCKET_PROPS && !bucket.iter().any(touches);
        }
        bucket.len() <= MAX_BUCKET_PROPS
    });
    let touched_by = |(object, _): (&LevelObject, _)| {
        let near = level.positions_of(object).filter_map(|point| Some((point, buckets.get(&bucket_of(point))?)));
        let pairs = near.flat_map(|(point, bucket)| bucket.iter().map(move |&(prop, bounds)| (point, prop, bounds)));
        pairs
            .filter(|&(point, _, bounds)| bounds.overlaps(Bounds { min: point, max: point }))
            .map(|(_, prop, _)| prop)
            .collect::<Vec<_>>()
    };
    let others = level.objects.par_iter().zip(&props).filter(|(_, prop)| prop.is_none());
    for prop in others.flat_map_iter(touched_by).collect::<Vec<_>>() {
        is_lone[prop] = false;
    }
    is_lone
}
