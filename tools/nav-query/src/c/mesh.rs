//! Opening a mesh, streaming it, and what it lists.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use super::{BAD_ARGUMENT, Out, answer, given, room, slice, status_of};
use crate::{Error, Link, NavMesh, TileInfo};

#[repr(C)]
struct Name {
    text: *const u8,
    length: usize,
}

#[repr(C)]
struct CAgent {
    name: Name,
    limits: [f32; 4],
}

#[repr(C)]
struct CArea {
    name: Name,
    cost: f32,
}

#[repr(C)]
struct CGate {
    id: u64,
    name: Name,
}

impl Name {
    fn of(text: &str) -> Self {
        Self { text: text.as_ptr(), length: text.len() }
    }
}

/// # Safety
/// There are `length` readable bytes, and `agent` is null or ends in a zero.
unsafe fn open_with(
    open: fn(&[u8], Option<&str>) -> Result<NavMesh, Error>,
    (bytes, length): (*const u8, usize),
    agent: *const c_char,
    out: Out<Option<Box<NavMesh>>>,
) -> i32 {
    let Some(out) = out else { return status_of(Err(BAD_ARGUMENT)) };
    let out = out.write(None);
    // SAFETY: as the caller promises.
    let name = (!agent.is_null()).then(|| unsafe { CStr::from_ptr(agent) }.to_str().or(Err(Error::UnknownAgent)));
    // SAFETY: as the caller promises.
    let opened = unsafe { slice(bytes, length) }.and_then(|bytes| open(bytes, name.transpose()?));
    status_of(opened.map(|mesh| *out = Some(Box::new(mesh))))
}

fn get<T>(mesh: Option<&NavMesh>, out: Out<T>, find: impl FnOnce(&NavMesh) -> Option<T>) -> i32 {
    answer(out, || given(mesh.and_then(find)).map(Some))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_nav_open(
    bytes: *const u8,
    length: usize,
    agent: *const c_char,
    mesh: Out<Option<Box<NavMesh>>>,
) -> i32 {
    // SAFETY: the header requires the same.
    unsafe { open_with(NavMesh::open, (bytes, length), agent, mesh) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_nav_open_header(
    bytes: *const u8,
    length: usize,
    agent: *const c_char,
    mesh: Out<Option<Box<NavMesh>>>,
) -> i32 {
    // SAFETY: the header requires the same.
    unsafe { open_with(NavMesh::open_header, (bytes, length), agent, mesh) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_nav_header_length(bytes: *const u8, length: usize, header_length: Out<usize>) -> i32 {
    // SAFETY: the header requires `length` readable bytes.
    answer(header_length, || NavMesh::header_length(unsafe { slice(bytes, length) }?).map(Some))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_free(_: Option<Box<NavMesh>>) {}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_tile_count(mesh: Option<&NavMesh>) -> usize {
    mesh.map_or(0, NavMesh::tile_count)
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_get_tile(mesh: Option<&NavMesh>, index: usize, tile: Out<TileInfo>) -> i32 {
    get(mesh, tile, |mesh| mesh.tile(index))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_nav_load_tile(
    mesh: Option<&mut NavMesh>,
    index: usize,
    bytes: *const u8,
    length: usize,
) -> i32 {
    // SAFETY: the header requires `length` readable bytes.
    status_of(unsafe { slice(bytes, length) }.and_then(|bytes| given(mesh)?.load_tile(index, bytes)))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_drop_tile(mesh: Option<&mut NavMesh>, index: usize) -> i32 {
    status_of(given(mesh).and_then(|mesh| mesh.drop_tile(index)))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_agent_count(mesh: Option<&NavMesh>) -> usize {
    mesh.map_or(0, |mesh| mesh.agents().len())
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_get_agent(mesh: Option<&NavMesh>, index: usize, agent: Out<CAgent>) -> i32 {
    get(mesh, agent, |mesh| {
        let agent = mesh.agents().get(index)?;
        Some(CAgent {
            name: Name::of(&agent.name),
            limits: [agent.radius_m, agent.height_m, agent.climb_m, agent.slope_degrees],
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_area_count(mesh: Option<&NavMesh>) -> usize {
    mesh.map_or(0, |mesh| mesh.areas().len())
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_get_area(mesh: Option<&NavMesh>, index: usize, area: Out<CArea>) -> i32 {
    get(mesh, area, |mesh| mesh.areas().get(index).map(|area| CArea { name: Name::of(&area.name), cost: area.cost }))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_gate_count(mesh: Option<&NavMesh>) -> usize {
    mesh.map_or(0, |mesh| mesh.gates().len())
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_get_gate(mesh: Option<&NavMesh>, index: usize, gate: Out<CGate>) -> i32 {
    get(mesh, gate, |mesh| mesh.gates().get(index).map(|gate| CGate { id: gate.id, name: Name::of(&gate.name) }))
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_link_count(mesh: Option<&NavMesh>) -> usize {
    mesh.map_or(0, NavMesh::link_count)
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_get_link(mesh: Option<&NavMesh>, index: usize, link: Out<Link>) -> i32 {
    get(mesh, link, |mesh| mesh.link(index))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_nav_triangles(
    mesh: Option<&NavMesh>,
    corners: *mut MaybeUninit<[[f64; 3]; 3]>,
    length: usize,
) -> usize {
    let Some(mesh) = mesh else { return 0 };
    // SAFETY: the header requires room for `length` triangles.
    for (slot, triangle) in unsafe { room(corners, length) }.unwrap_or_default().iter_mut().zip(mesh.triangles()) {
        slot.write(triangle);
    }
    mesh.triangles().count()
}
