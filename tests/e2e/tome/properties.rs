//! What holds for every camera, on mazes that no grid lines up with.

use std::collections::BTreeSet;
use std::mem::offset_of;

use bakehouse_tome_query::format::{self, DirectoryEntry, Header, ViewNode, ViewPlane, checksum};
use bakehouse_tome_query::{DepthBuffer, Error, Method, Scratch, Tome};
use bytemuck::{Zeroable, bytes_of, cast_slice};
use glam::DVec3;
use serde_json::json;

use crate::support::Project;
use crate::support::allocations::allocations_in;
use crate::support::levels::{Level, SCRATCH_CELLS, query_ids, random_cameras};

#[test]
fn every_visible_point_is_reported_within_its_distance_and_passes_the_box_test() {
    let mut level = Level::two_rooms(0.4, 1.3);
    level.add("floor", [-14.0, -0.5, -14.0], [14.0, -0.1, 14.0]);
    let level = level.turned(0.4);
    let tome = level.bake(&Project::new(), "--grid-angle 0");
    let mut scratch = Scratch::new(&tome, SCRATCH_CELLS);
    let mut depth = DepthBuffer::new();
    let mut hidden_boxes = 0;
    for camera in random_cameras(24, 4) {
        let seen = tome.query(&camera, &[], &mut scratch).unwrap();
        seen.draw_depth(&mut depth);
        for (id, point) in level.cast_rays(&camera) {
            let found =
                seen.objects().iter().find(|object| object.id == id).unwrap_or_else(|| panic!("{id} from {camera:?}"));
            assert!(f64::from(found.distance) <= point.distance(camera.eye.into()) + 1e-3, "{id} from {camera:?}");
            assert!(depth.is_box_visible(point.into(), point.into()), "{point} from {camera:?}");
            let beyond = point + (point - DVec3::from(camera.eye)).normalize() * 30.0;
            hidden_boxes += usize::from(!depth.is_box_visible(beyond.into(), beyond.into()));
        }
    }
    assert!(hidden_boxes > 30_000, "{hidden_boxes}");
}

#[test]
fn opening_gates_dropping_tiles_less_scratch_and_view_volumes_never_remove_an_object() {
    let project = Project::new();
    let mut level = Level::maze(5);
    let mut random = fastrand::Rng::with_seed(5);
    for wall in level.parts.iter_mut().filter(|part| part.name == "wall").step_by(5) {
        wall.extras = json!({"gate": true});
    }
    let coarse = level.bake(&project, "--smallest-hole 0.3 --view-box 90,0,90,91,1,91");
    let coarse_bytes = project.read("level.tome").len();
    let tome = level.bake(&project, "--smallest-hole 0.3");
    assert!(coarse_bytes < project.read("level.tome").len());
    let closed = vec![true; tome.gate_count()];
    let mut small = Scratch::new(&tome, 6);
    let mut overflows = 0;
    let mut enough = Scratch::new(&tome, Scratch::DEFAULT_CELLS);
    for camera in random_cameras(60, 6) {
        if tome.query(&camera, &closed, &mut enough).unwrap().method() != Method::Portals {
            continue;
        }
        let hit_by_rays: BTreeSet<u64> = level.cast_rays(&camera).into_iter().map(|(id, _)| id).collect();
        let mut partial = tome.clone();
        let full = query_ids(&tome, &camera, &closed);
        let required = &full & &hit_by_rays;
        let some_open: Vec<bool> = closed.iter().map(|_| random.bool()).collect();
        for tile in (0..tome.tile_count()).filter(|_| random.bool()) {
            partial.drop_tile(tile);
        }
        let cramped = tome.query(&camera, &closed, &mut small).unwrap();
        overflows += usize::from(cramped.method() == Method::ScratchFull);
        assert!(full.is_subset(&query_ids(&tome, &camera, &some_open)), "gates: {camera:?}");
        assert!(required.is_subset(&query_ids(&partial, &camera, &closed)), "tiles: {camera:?}");
        assert!(required.is_subset(&cramped.objects().iter().map(|object| object.id).collect()), "scratch: {camera:?}");
        assert!(required.is_subset(&query_ids(&coarse, &camera, &closed)), "view volume: {camera:?}");
    }
    assert!(overflows > 20);
}

#[test]
fn streamed_tiles_answer_as_the_whole_file_does_on_any_thread_without_allocating() {
    let project = Project::new();
    let whole = Level::maze(8).bake(&project, "");
    let file = project.read("level.tome");
    let mut streamed = Tome::open_header(&file[..Tome::header_length(&file[..Tome::PREFIX_LENGTH]).unwrap()]).unwrap();
    for index in (0..streamed.tile_count()).rev() {
        let bytes = streamed.tile_info(index).unwrap().bytes;
        streamed.load_tile(index, &file[bytes.start as usize..bytes.end as usize]).unwrap();
    }
    let check = |seed: u64| {
        let mut scratch = Scratch::new(&streamed, SCRATCH_CELLS);
        let mut depth = DepthBuffer::new();
        for camera in random_cameras(50, seed) {
            let (seen, count) = allocations_in(|| {
                let seen = streamed.query(&camera, &[], &mut scratch).unwrap();
                seen.draw_depth(&mut depth);
                seen
            });
            assert_eq!(count, 0);
            assert_eq!(query_ids(&whole, &camera, &[]), seen.objects().iter().map(|object| object.id).collect());
        }
    };
    std::thread::scope(|scope| {
        for seed in 0..3 {
            scope.spawn(move || check(seed));
        }
    });
}

#[test]
fn a_cut_or_changed_tome_is_an_error_and_one_with_matching_checksums_never_crashes() {
    let project = Project::new();
    let mut random = fastrand::Rng::with_seed(9);
    let tome = Level::two_rooms(0.0, 1.0).turned(0.3).bake(&project, "--grid-angle 0");
    let file = project.read("level.tome");
    let cameras = random_cameras(8, 9);
    assert!((0..file.len()).step_by(7).all(|length| Tome::open(&file[..length]).is_err()));
    let header_length = Tome::header_length(&file).unwrap();
    let mut opened = 0;
    for _ in 0..1000 {
        let mut damaged = file.clone();
        damaged[random.usize(..file.len())] ^= random.u8(1..);
        assert!(Tome::open(&damaged).is_err());
        for index in 0..tome.tile_count() {
            let bytes = tome.tile_info(index).unwrap().bytes;
            let sum = checksum(&damaged[bytes.start as usize..bytes.end as usize]);
            let entry = size_of::<Header>() + size_of::<DirectoryEntry>() * index;
            damaged[entry + offset_of!(DirectoryEntry, checksum)..][..4].copy_from_slice(&sum.to_le_bytes());
        }
        update_header_checksum(&mut damaged[..header_length]);
        if let Ok(tome) = Tome::open(&damaged) {
            opened += 1;
            _ = tome.query(&cameras[opened % 8], &[], &mut Scratch::new(&tome, 64));
        }
    }
    assert!((150..970).contains(&opened), "{opened}");
}

/// `start` is everything before the first tile.
fn update_header_checksum(start: &mut [u8]) {
    let sum = checksum(&start[offset_of!(Header, tile_count)..]);
    start[offset_of!(Header, checksum)..][..4].copy_from_slice(&sum.to_le_bytes());
}

/// The start of a tome with a row of tiles, each with this one's length and checksum.
fn make_header(tile_count: u32, tile: &[u8], cell_count: u32) -> Vec<u8> {
    let header_bytes = size_of::<Header>() as u32 + size_of::<DirectoryEntry>() as u32 * tile_count;
    let magic = format::MAGIC;
    let version = format::VERSION;
    let slots = [tile_count, 1, 1];
    let header =
        Header { magic, version, header_bytes, tile_count, slots, voxel: 1.0, turn: [1.0, 0.0], ..Header::zeroed() };
    let mut file = bytes_of(&header).to_vec();
    let length = tile.len() as u32;
    let sum = checksum(tile);
    for slot in 0..tile_count {
        let offset = u64::from(header_bytes) + u64::from(slot) * u64::from(length);
        file.extend(bytes_of(&DirectoryEntry { offset, length, checksum: sum, slot, cell_count }));
    }
    update_header_checksum(&mut file);
    file
}

#[test]
fn a_small_header_cannot_claim_gigabytes_of_scratch() {
    let tile = vec![0; 2 << 20];
    let open = |tile_count: u32| Tome::open_header(&make_header(tile_count, &tile, 60_000)).err();
    assert_eq!(open(1000), None);
    assert_eq!(open(30_000), Some(Error::Damaged("its directory")));
}

#[test]
fn the_leaves_of_a_view_tree_cannot_all_name_one_long_list() {
    let open = |listed: u16| {
        let cell = format::Cell { gate: format::NO_GATE, ..Zeroable::zeroed() };
        let leaf = ViewNode { plane: ViewNode::LEAF, next: 0 };
        let split = |index: u16| ViewNode { plane: 0, next: 2 * index + 2 };
        let nodes: Vec<ViewNode> = (0..50).flat_map(|index| [split(index), leaf]).chain([leaf]).collect();
        let mut list = vec![0; usize::from(listed) + 1];
        list[0] = listed;
        let counts = [1, 0, 0, 1, nodes.len() as u32, list.len() as u32];
        let tile =
            [bytes_of(&counts), bytes_of(&cell), bytes_of(&ViewPlane::zeroed()), cast_slice(&nodes), cast_slice(&list)]
                .concat();
        Tome::open(&[make_header(1, &tile, 1), tile].concat()).err()
    };
    assert_eq!(open(256), None);
    assert_eq!(open(60_000), Some(Error::Damaged("a tile's view tree")));
}
