//! What holds in any level: random ones, checked against their own boxes and against a plain search.

use bakehouse_nav_query::{Filter, PathCache, Request, Scratch};
use glam::{DVec2, DVec3, Vec3Swizzles};
use serde_json::json;

use super::fixtures::{NODES, OUTLINE_M, bake, floor, length};
use crate::support::allocations::allocations_in;
use crate::support::levels::{Level, Part};

const HALF_SIDE_M: f64 = 14.0;

/// Pillars and walls at any angle, which cross the borders of tiles of 20 m.
fn pillars(seed: u64, count: usize) -> Level {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut level = floor(HALF_SIDE_M, HALF_SIDE_M);
    for _ in 0..count {
        let [x, z] = [(); 2].map(|()| 24.0 * random.f64() - 12.0);
        let [width, depth] = [(); 2].map(|()| 0.05 + 5.0 * random.f64().powi(3));
        let pillar = level.add("pillar", [x, 0.0, z], [x + width, 3.0, z + depth]);
        pillar.turn = random.f64() * 6.0;
        pillar.extras = json!({"walkable": false});
    }
    level
}

/// From a point to the nearest pillar or edge of the floor.
fn clearance(level: &Level, point: DVec3) -> f64 {
    let distance = |part: &Part| {
        let own = part.rotation().inverse() * point;
        (own.clamp(part.min, part.max) - own).xz().length()
    };
    level.parts[1..].iter().map(distance).fold(HALF_SIDE_M - point.xz().abs().max_element(), f64::min)
}

/// By Dijkstra's method over the outline's vertices, where the mesh's own rays say what sees what.
fn shortest(points: &[DVec2], sees: impl Fn(DVec2, DVec2) -> bool) -> f64 {
    let mut lengths = vec![f64::INFINITY; points.len()];
    let mut waiting: Vec<usize> = (0..points.len()).collect();
    lengths[0] = 0.0;
    while let Some(place) =
        (0..waiting.len()).min_by(|&one, &other| lengths[waiting[one]].total_cmp(&lengths[waiting[other]]))
    {
        let from = waiting.swap_remove(place);
        if from == 1 {
            break;
        }
        for &to in &waiting {
            let length = lengths[from] + points[from].distance(points[to]);
            if length < lengths[to] && sees(points[from], points[to]) {
                lengths[to] = length;
            }
        }
    }
    lengths[1]
}

#[test]
fn the_mesh_is_where_the_agent_has_room_and_nowhere_else() {
    for (seed, radius) in [(1, 0.4), (2, 0.4), (3, 0.15), (4, 0.9)] {
        let level = pillars(seed, 40);
        let baked = bake(&level, &format!("--tile-size 20 --smallest-area 0 --radius {radius}"));
        for end in baked.outline().into_iter().flatten() {
            assert!((clearance(&level, end.as_dvec3()) - radius).abs() < OUTLINE_M, "seed {seed}: {end}");
        }
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..3000 {
            let point = DVec3::new(2.0 * random.f64() - 1.0, 0.0, 2.0 * random.f64() - 1.0) * HALF_SIDE_M;
            let spare = clearance(&level, point) - radius;
            assert!(
                spare.abs() < OUTLINE_M + 0.01 || baked.height_at(point.into()).is_some() == (spare > 0.0),
                "seed {seed}: {point}"
            );
        }
    }
}

#[test]
fn every_path_is_the_shortest_and_keeps_clear_rounded_or_not() {
    let all = Filter::default();
    for (seed, count) in [(5, 15), (6, 40), (7, 110)] {
        let level = pillars(seed, count);
        let baked = bake(&level, "--tile-size 20");
        let mut scratch = Scratch::new(&baked.mesh, NODES);
        let corners: Vec<DVec2> = baked.outline().iter().map(|[from, _]| from.xz().as_dvec2()).collect();
        let sees = |from: DVec2, to: DVec2| {
            !baked.mesh.ray([from.x, 0.0, from.y], [to.x, 0.0, to.y], &all).unwrap().unwrap().is_blocked
        };
        for journey in 0..6 {
            let [from, to] =
                [0, 1].map(|end| baked.mesh.random_point(2 * journey + end, &all).unwrap().unwrap().position);
            let points: Vec<DVec2> =
                [from, to].map(|end| DVec3::from(end).xz()).into_iter().chain(corners.iter().copied()).collect();
            let best = shortest(&points, sees);
            let found = baked.path(from, to).map_or(f64::INFINITY, |way| length(&way));
            assert!(found == best || (found - best).abs() < 0.02, "seed {seed}, journey {journey}: {found} {best}");

            for turning_radius_m in [0.0, 0.6, 4.0] {
                let path = baked
                    .mesh
                    .find_path(&Request { turning_radius_m, ..Request::new(from, to) }, &all, None, &mut scratch)
                    .unwrap();
                assert_eq!(path.points.is_empty(), best.is_infinite());
                for leg in path.points.windows(2) {
                    let mut steps = (0..=50)
                        .map(|step| DVec3::from(leg[0].position).lerp(leg[1].position.into(), f64::from(step) / 50.0));
                    assert!(steps.all(|step| clearance(&level, step) > 0.4 - OUTLINE_M), "seed {seed}: {leg:?}");
                }
            }
        }
    }
}

#[test]
fn any_heap_of_boxes_gives_a_sound_mesh_and_links_that_a_search_can_take() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut level = floor(HALF_SIDE_M, HALF_SIDE_M);
        for index in 0..90 {
            let low =
                DVec3::new(24.0 * random.f64() - 12.0, 5.0 * random.f64().powi(2) - 0.3, 24.0 * random.f64() - 12.0);
            let size = DVec3::new(8.0 * random.f64(), 0.6 * random.f64(), 6.0 * random.f64()) + 0.02;
            let part = level.add("plank", low.into(), (low + size).into());
            part.turn = random.f64() * 6.0;
            part.lean = if random.bool() { 0.0 } else { random.f64().powi(2) };
            part.extras = json!({"nav_cost": 1 + index % 3, "gate": index % 30 == 0});
        }
        let baked = bake(&level, "--tile-size 20 --drop 3 --jump 2 --ledge 1");
        baked.outline();
        assert!(
            baked.report()["error"]["blocked_share"].as_f64().unwrap() < 0.02,
            "seed {seed}: {}",
            baked.report()["error"]
        );
        let mut scratch = Scratch::new(&baked.mesh, Scratch::DEFAULT_NODES);
        assert!(baked.mesh.link_count() > 0);
        for link in (0..).map_while(|index| baked.mesh.link(index)) {
            let cost = baked
                .mesh
                .find_path(&Request::new(link.from, link.to), &Filter::default(), None, &mut scratch)
                .unwrap()
                .cost;
            assert!(cost < 2.0 * DVec3::from(link.from).distance(link.to.into()) + 0.1, "seed {seed}: {link:?} {cost}");
        }
    }
}

#[test]
fn no_query_allocates() {
    let mesh = bake(&pillars(8, 60), "--tile-size 20 --link -13,0,-13,13,0,13").mesh;
    let filter = Filter { area_costs: &[2.0], closed_gates: &[] };
    let mut scratch = Scratch::new(&mesh, NODES);
    let mut cache = PathCache::new(8, 1.0);
    let mut points = 0;
    let ((), count) = allocations_in(|| {
        for seed in 0..100 {
            let [from, to] =
                [seed / 2, seed / 2 + 100].map(|seed| mesh.random_point(seed, &filter).unwrap().unwrap().position);
            let request = Request { turning_radius_m: 1.0, ..Request::new(from, to) };
            points += mesh.find_path(&request, &filter, Some(&mut cache), &mut scratch).unwrap().points.len();
            mesh.ray(from, to, &filter).unwrap().unwrap();
            mesh.boundary(from, 30.0, &filter, &mut scratch).unwrap().unwrap();
            mesh.random_point_near(from, 4.0, seed, &filter, &mut scratch).unwrap().unwrap();
        }
    });
    assert!(count == 0 && points > 500 && cache.hits() > 30, "{count} {points}");
}
