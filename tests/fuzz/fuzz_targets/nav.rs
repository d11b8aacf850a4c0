//! Navmeshes, with their checksums made right: opened, listed, streamed and queried.

#![no_main]

use std::mem::offset_of;

use bakehouse_nav_query::format::{Prefix, TileRecord, checksum};
use bakehouse_nav_query::{Filter, NavMesh, PathCache, Request, Scratch};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    fix_checksums(&mut file);
    let Ok(mut mesh) = NavMesh::open(&file, None) else { return };
    assert!((0..mesh.link_count()).all(|index| mesh.link(index).is_some()));
    assert!(mesh.triangles().flatten().flatten().all(f64::is_finite));
    mesh.island_count();
    query(&mesh, &Filter::default(), AMPLE_NODES);
    query(&mesh, &Filter { area_costs: &[3.0], closed_gates: &[true][..mesh.gates().len().min(1)] }, AMPLE_NODES);
    _ = mesh.drop_tile(0);
    query(&mesh, &Filter::default(), SCARCE_NODES);
});

/// Room for any seed's search, and too little, so that one overflows.
const AMPLE_NODES: usize = 512;
const SCARCE_NODES: usize = 3;

fn query(mesh: &NavMesh, filter: &Filter, nodes: usize) {
    let mut scratch = Scratch::new(mesh, nodes);
    let mut cache = PathCache::new(2, 1.0);
    for seed in 0..4 {
        let [Ok(Some(from)), Ok(Some(to))] = [seed, seed + 4].map(|seed| mesh.random_point(seed, filter)) else {
            return;
        };
        for turning_radius_m in [0.0, 1.0] {
            let request = Request { turning_radius_m, ..Request::new(from.position, to.position) };
            _ = mesh.find_path(&request, filter, Some(&mut cache), &mut scratch);
        }
        _ = mesh.ray(from.position, to.position, filter);
        _ = mesh.boundary(from.position, 5.0, filter, &mut scratch);
        _ = mesh.random_point_near(from.position, 5.0, seed, filter, &mut scratch);
    }
}

/// A tile's entry is found by its offset and length. Stops where the file does not hold what its header says.
fn fix_checksums(file: &mut [u8]) -> Option<()> {
    let length = NavMesh::header_length(file).ok()?;
    let (header, tiles) = file.split_at_mut_checked(length)?;
    let seal = |header: &mut [u8]| {
        let (stated, body) = header[size_of::<Prefix>()..].split_first_chunk_mut()?;
        *stated = checksum(body).to_le_bytes();
        Some(())
    };
    seal(header)?;
    let mesh = NavMesh::open_header(header, None).ok()?;
    for tile in (0..).map_while(|index| mesh.tile(index)) {
        let offset = tile.offset - length as u64;
        let sum = checksum(tiles.get(offset as usize..)?.get(..tile.length as usize)?);
        let is_entry = |entry: &[u8]| {
            let entry: TileRecord = bytemuck::pod_read_unaligned(entry);
            entry.offset == offset && u64::from(entry.length) == tile.length
        };
        let start = header.windows(size_of::<TileRecord>()).position(is_entry)? + offset_of!(TileRecord, checksum);
        header[start..][..size_of::<u32>()].copy_from_slice(&sum.to_le_bytes());
    }
    seal(header)
}
