//! The runner's state, with its checksums made right, under a dry run of `project`. A dry run removes nothing,
//! whatever paths the state names.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use bakehouse_fuzz::{FOLDER, write};
use bakehouse_rules::Request;
use clap::Parser;

/// The state's file, which a real bake names.
static STATE: LazyLock<PathBuf> = LazyLock::new(|| {
    write("bake-rules/default.toml", include_bytes!("../project/bake-rules/default.toml"));
    write("sources/note.txt", include_bytes!("../project/sources/note.txt"));
    env::set_current_dir(&*FOLDER).unwrap();
    bakehouse_rules::run(request(false)).unwrap();
    let mut files = Path::new(".bake").read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.find(|path| path.extension().is_some_and(|extension| extension == "state")).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut state = bytes.to_vec();
    mend_frames(&mut state);
    fs::write(&*STATE, state).unwrap();
    let _ = bakehouse_rules::run(request(true));
});

fn request(dry_run: bool) -> Request {
    let words = ["bake", "--jobs=1", "--keep-going", "--explain", "--quiet"];
    Request::parse_from(words.into_iter().chain(dry_run.then_some("--dry-run")))
}

/// Frames follow the first line. Each is a length, a checksum and a body.
fn mend_frames(state: &mut [u8]) {
    let first_line = state.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let mut rest = &mut state[first_line..];
    while let Some((start, after)) = rest.split_first_chunk_mut::<8>() {
        let length = u32::from_le_bytes(start.as_chunks().0[0]).min(after.len() as u32);
        let body;
        (body, rest) = after.split_at_mut(length as usize);
        start.copy_from_slice([length, crc32fast::hash(body)].map(u32::to_le_bytes).as_flattened());
    }
}
