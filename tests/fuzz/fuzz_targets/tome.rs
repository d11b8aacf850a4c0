//! Tomes, with their checksums made right: opened, listed and queried.

#![no_main]

use std::mem::offset_of;

use bakehouse_tome_query::format::{DirectoryEntry, Header, checksum};
use bakehouse_tome_query::{Camera, DepthBuffer, Scratch, Tome};
use bytemuck::{bytes_of, pod_read_unaligned};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    fix_checksums(&mut file);
    let Ok(mut tome) = Tome::open(&file) else { return };
    assert!((0..tome.object_count()).all(|index| tome.object(index).is_some()));
    assert!((0..tome.gate_count()).all(|index| tome.gate(index).is_some()));
    assert!((0..tome.tile_count()).all(|index| tome.tile_info(index).is_some()));
    let inside = Camera::perspective([1.0, 1.0, 1.0], [1.0, 0.0, 0.2], UP, 90.0, 1.5, 0.1);
    query(&tome, &inside, AMPLE_CELLS);
    query(&tome, &inside.with_clip_plane([2.0, 1.0, 1.0], [1.0, 0.3, 0.0]), AMPLE_CELLS);
    tome.drop_tile(0);
    let outside = tome.space().to_world([-3.0, 4.0, 4.0]);
    query(&tome, &Camera::orthographic(outside, [1.0, -0.1, 0.1], UP, 9.0, 1.0, 0.1), SCARCE_CELLS);
});

/// Room for any seed's cells, and too little, so that a query overflows.
const AMPLE_CELLS: usize = 64;
const SCARCE_CELLS: usize = 2;
const UP: [f64; 3] = [0.0, 1.0, 0.0];

fn query(tome: &Tome, camera: &Camera, cells: usize) {
    let mut scratch = Scratch::new(tome, cells);
    let Ok(visibility) = tome.query(camera, &[true], &mut scratch) else { return };
    assert!(visibility.objects().iter().all(|seen| (seen.index as usize) < tome.object_count()));
    visibility.draw_depth(&mut DepthBuffer::new());
}

/// Stops where the file does not hold what its header says.
fn fix_checksums(file: &mut [u8]) -> Option<()> {
    let mut header: Header = pod_read_unaligned(file.get(..size_of::<Header>())?);
    for tile in 0..header.tile_count as usize {
        let start = size_of::<Header>() + tile * size_of::<DirectoryEntry>();
        let range = start..start + size_of::<DirectoryEntry>();
        let mut entry: DirectoryEntry = pod_read_unaligned(file.get(range.clone())?);
        let bytes = file.get(entry.offset as usize..).and_then(|rest| rest.get(..entry.length as usize));
        entry.checksum = checksum(bytes.unwrap_or_default());
        file[range].copy_from_slice(bytes_of(&entry));
    }
    header.checksum = checksum(file.get(offset_of!(Header, tile_count)..header.header_bytes as usize)?);
    file[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
    Some(())
}
