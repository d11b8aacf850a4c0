//! The query library, on small levels with known answers.

use bakehouse_nav_query::{Error, Filter, NavMesh, Outcome, PathCache, PathSpan, Request, Scratch, Waypoint};
use glam::{DVec3, Vec3Swizzles};

use super::fixtures::{Baked, NODES, OUTLINE_M, bake, doorway, floor, length};

const ALL: Filter = Filter { area_costs: &[], closed_gates: &[] };
const FROM: [f64; 3] = [-20.0, 0.0, -8.0];
const TO: [f64; 3] = [20.0, 0.0, -8.0];

/// Three tiles in a row, and a wall in the middle one that a path from `FROM` to `TO` must go round.
fn long_yard() -> Baked {
    let mut level = floor(25.0, 10.0);
    level.add("wall", [-0.1, 0.0, -10.0], [0.1, 3.0, 2.0]);
    bake(&level, "--tile-size 20")
}

#[track_caller]
fn assert_near(found: [f64; 3], expected: [f64; 3]) {
    assert!(DVec3::from(found).distance(expected.into()) < OUTLINE_M, "{found:?}");
}

#[test]
fn the_nearest_point_a_ray_and_the_boundary_are_a_radius_from_the_wall() {
    let mesh = bake(&doorway(2.0), "").mesh;
    assert_near(mesh.nearest([-0.2, 1.0, 3.0], 2.0, &ALL).unwrap().unwrap().position, [-0.5, 0.0, 3.0]);
    assert_eq!(mesh.nearest([-0.2, 5.0, 3.0], 2.0, &ALL), Ok(None));

    let ray = |z: f64| mesh.ray([-3.0, 0.0, z], [3.0, 9.0, z], &ALL).unwrap().unwrap();
    assert_eq!([ray(0.0).is_blocked, ray(2.5).is_blocked], [false, true]);
    assert_near(ray(0.0).place.position, [3.0, 0.0, 0.0]);
    assert_near(ray(2.5).place.position, [-0.5, 0.0, 2.5]);
    assert_near(ray(2.5).normal, [-1.0, 0.0, 0.0]);

    let boundary = |reach_m| mesh.boundary([-1.5, 0.0, 2.0], reach_m, &ALL, &mut Scratch::new(&mesh, NODES)).unwrap();
    assert!(boundary(0.9).is_none() && (boundary(5.0).unwrap().distance_m - 1.0).abs() < OUTLINE_M);
    assert_near(boundary(5.0).unwrap().position, [-0.5, 0.0, 2.0]);
    assert!(matches!(mesh.nearest([f64::NAN; 3], 1.0, &ALL), Err(Error::BadArgument(_))));
}

#[test]
fn random_points_are_spread_by_area_and_do_not_pass_walls() {
    let mesh = long_yard().mesh;
    let points: Vec<[f64; 3]> =
        (0..4000).map(|seed| mesh.random_point(seed, &ALL).unwrap().unwrap().position).collect();
    let share = points.iter().filter(|point| point[0] > 12.3 && point[2] > 0.0).count() as f64 / 4000.0;
    assert!((share - 0.125).abs() < 0.02, "{share}");

    let mut scratch = Scratch::new(&mesh, NODES);
    let centre = DVec3::new(-1.0, 0.0, -5.0);
    let near = |seed| {
        DVec3::from(mesh.random_point_near(centre.into(), 3.0, seed, &ALL, &mut scratch).unwrap().unwrap().position)
    };
    let points: Vec<DVec3> = (0..300).map(near).collect();
    assert!(points.iter().all(|point| point.x < 0.0 && point.distance(centre) < 3.01));
    assert!(points.iter().filter(|point| point.distance(centre) > 2.0).count() > 100);
}

#[test]
fn rounded_corners_turn_gently_and_stay_on_the_mesh() {
    let baked = long_yard();
    let mut scratch = Scratch::new(&baked.mesh, NODES);
    let request = Request { turning_radius_m: 3.0, ..Request::new(FROM, TO) };
    let points = baked.mesh.find_path(&request, &ALL, None, &mut scratch).unwrap().points;
    for three in points.windows(3) {
        let [a, b, c] = [0, 1, 2].map(|index| DVec3::from(three[index].position).xz());
        let turn = (b - a).angle_to(c - b).abs();
        assert!(turn < 0.18 && turn * 3.0 < 1.1 * (a.distance(b) + b.distance(c)) / 2.0, "{three:?}");
        assert!(!baked.mesh.ray(three[0].position, three[1].position, &ALL).unwrap().unwrap().is_blocked);
    }
    assert!(points.len() > 6 && length(points) < 1.02 * length(&baked.path(FROM, TO).unwrap()));
}

#[test]
fn a_crowd_shares_one_search_and_no_cached_path_outlives_its_filter() {
    let mesh = long_yard().mesh;
    let requests: Vec<Request> =
        (0..20).map(|walker| Request::new([FROM[0], 0.0, FROM[2] + 0.05 * f64::from(walker)], TO)).collect();
    let mut scratch = Scratch::new(&mesh, NODES);
    let mut cache = PathCache::new(4, 1.5);
    let mut spans = [PathSpan::default(); 20];
    let mut points = [Waypoint::default(); 200];
    assert_eq!(mesh.find_paths(&requests, &ALL, Some(&mut cache), &mut scratch, &mut spans, &mut points), Ok(20));
    assert_eq!(cache.hits(), 19);
    for (request, span) in requests.iter().zip(spans) {
        let best = mesh.find_path(request, &ALL, None, &mut scratch).unwrap().cost;
        assert!(
            (length(&points[span.first..][..span.count]) - span.cost).abs() < 1e-3 && (span.cost - best).abs() < 0.05
        );
        assert_near(points[span.first].position, request.from);
    }

    let dear = Filter { area_costs: &[2.0], ..ALL };
    let cost = mesh.find_path(&requests[0], &dear, Some(&mut cache), &mut scratch).unwrap().cost;
    assert!(cache.hits() == 19 && (cost - 2.0 * spans[0].cost).abs() < 1e-3);
    let room = 2 * spans[0].count + 1;
    assert_eq!(mesh.find_paths(&requests, &ALL, None, &mut scratch, &mut spans, &mut points[..room]), Ok(2));
}

#[test]
fn tiles_stream_in_any_order_and_a_missing_one_is_told_from_no_way() {
    let baked = long_yard();
    let file = baked.project.read("level.nav");
    let header = &file[..NavMesh::header_length(&file[..NavMesh::PREFIX_LENGTH]).unwrap()];
    let mut mesh = NavMesh::open_header(header, None).unwrap();
    let mut scratch = Scratch::new(&mesh, NODES);
    let mut cache = PathCache::new(4, 1.0);
    let mut find = |mesh: &NavMesh| {
        let path = mesh.find_path(&Request::new(FROM, TO), &ALL, Some(&mut cache), &mut scratch).unwrap();
        (path.outcome, path.points.to_vec())
    };
    let load = |mesh: &mut NavMesh, index: usize| {
        let tile = mesh.tile(index).unwrap();
        mesh.load_tile(index, &file[tile.offset as usize..][..tile.length as usize]).unwrap();
    };
    assert_eq!((mesh.tile_count(), find(&mesh).0), (3, Outcome::StartOffMesh));
    load(&mut mesh, 2);
    load(&mut mesh, 0);
    for _ in 0..2 {
        assert_eq!(find(&mesh).0, Outcome::NotLoaded);
        load(&mut mesh, 1);
        assert_eq!(find(&mesh), (Outcome::Reached, baked.path(FROM, TO).unwrap()));
        mesh.drop_tile(1).unwrap();
    }
}

#[test]
fn a_search_that_outgrows_its_scratch_says_so() {
    let mesh = long_yard().mesh;
    assert_eq!(
        mesh.find_path(&Request::new(FROM, TO), &ALL, None, &mut Scratch::new(&mesh, 2)).unwrap().outcome,
        Outcome::ScratchFull
    );
}

#[test]
fn any_damaged_byte_or_missing_end_is_an_error() {
    let file = bake(&doorway(2.0), "--link -3,0,3,3,0,3").project.read("level.nav");
    for place in 0..file.len() {
        let mut damaged = file.clone();
        damaged[place] ^= 0x10;
        assert!(NavMesh::open(&damaged, None).is_err() && NavMesh::open(&file[..place], None).is_err(), "{place}");
    }
    let mut later = file.clone();
    later[8] = 2;
    assert_eq!(NavMesh::open(&later, None).err(), Some(Error::NewerVersion(2)));
    assert_eq!(NavMesh::open(&file, Some("cat")).err(), Some(Error::UnknownAgent));
}
