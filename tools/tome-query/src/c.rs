//! The C interface. `include/bakehouse_tome.h` documents it, and states what callers must guarantee.
#![allow(unsafe_code, reason = "C passes buffers as a pointer and a length, and finds functions by name")]

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::format::WHOLE;
use crate::{Camera, DepthBuffer, Error, Scratch, TileInfo, Tome, Visible};

const INTERFACE_VERSION: u32 = 2;
const DRAW_DEPTH: u32 = 1;
const BAD_ARGUMENT: Error = Error::BadArgument("a pointer is null, or an index is out of range");

/// An output parameter, which may be null.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

#[repr(C)]
struct CCamera {
    eye: [f64; 3],
    forward: [f64; 3],
    up: [f64; 3],
    fov_y: f64,
    height: f64,
    aspect: f64,
    near: f64,
    far: f64,
}

impl CCamera {
    /// In C, a `fov_y` of zero means orthographic, and a `far` of zero means no far plane.
    fn to_camera(&self) -> Camera {
        let &Self { eye, forward, up, fov_y, height, aspect, near, far } = self;
        let camera = if fov_y == 0.0 {
            Camera::orthographic(eye, forward, up, height, aspect, near)
        } else {
            Camera::perspective(eye, forward, up, fov_y, aspect, near)
        };
        camera.with_far(if far == 0.0 { f64::INFINITY } else { far })
    }
}

#[repr(C)]
struct CPlane {
    point: [f64; 3],
    normal: [f64; 3],
}

#[repr(C)]
struct CResult {
    objects: *const Visible,
    count: usize,
    depths: *const f32,
    method: u32,
    cell_count: u32,
}

#[repr(C)]
struct CObject {
    id: u64,
    name: *const c_char,
    name_length: usize,
    part: u32,
}

#[repr(C)]
struct CTile {
    offset: u64,
    length: u64,
    bounds: [[f64; 3]; 2],
}

struct CScratch {
    scratch: Scratch,
    depth: DepthBuffer,
    depth_is_drawn: bool,
}

/// The values are those of `bh_tome_status`.
fn status_of(result: Result<(), Error>) -> i32 {
    match result {
        Ok(()) => 0,
        Err(Error::NotATome) => 1,
        Err(Error::NewerVersion(_)) => 2,
        Err(Error::CutShort) => 3,
        Err(Error::Damaged(_)) => 4,
        Err(Error::BadArgument(_)) => 5,
    }
}

/// Writes a value to an output parameter, and returns the status.
fn write_output<T>(out: Out<T>, result: Result<T, Error>) -> i32 {
    status_of(result.and_then(|value| {
        out.ok_or(BAD_ARGUMENT)?.write(value);
        Ok(())
    }))
}

/// # Safety
/// `start` is null, or points to `length` values that nothing changes during the call.
unsafe fn slice<'a, T>(start: *const T, length: usize) -> Result<&'a [T], Error> {
    match (start.is_null(), length) {
        (_, 0) => Ok(&[]),
        (true, _) => Err(BAD_ARGUMENT),
        // SAFETY: as the caller promises.
        (false, _) => Ok(unsafe { std::slice::from_raw_parts(start, length) }),
    }
}

/// Writes an opened tome to an output parameter, or null if it failed to open, and returns the status.
fn write_tome(out: Out<Option<Box<Tome>>>, result: Result<Tome, Error>) -> i32 {
    let Some(out) = out else { return status_of(Err(BAD_ARGUMENT)) };
    let out = out.write(None);
    status_of(result.map(|tome| *out = Some(Box::new(tome))))
}

fn c_object(id: u64, name: &str, part: Option<u32>) -> CObject {
    CObject { id, name: name.as_ptr().cast(), name_length: name.len(), part: part.unwrap_or(WHOLE) }
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_interface_version() -> u32 {
    INTERFACE_VERSION
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_describe(status: i32) -> *const c_char {
    const SENTENCES: [&CStr; 6] = [
        c"no error",
        c"this is not a tome",
        c"the tome is of a later version than this library",
        c"the tome is cut short",
        c"the tome is damaged",
        c"an argument is null, out of range, an unknown flag, another tome's scratch or not a usable camera",
    ];
    SENTENCES.get(status as usize).unwrap_or(&c"unknown status").as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_tome_open(bytes: *const u8, length: usize, tome: Out<Option<Box<Tome>>>) -> i32 {
    // SAFETY: the header requires `length` readable bytes.
    write_tome(tome, unsafe { slice(bytes, length) }.and_then(Tome::open))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_tome_open_header(bytes: *const u8, length: usize, tome: Out<Option<Box<Tome>>>) -> i32 {
    // SAFETY: the header requires `length` readable bytes.
    write_tome(tome, unsafe { slice(bytes, length) }.and_then(Tome::open_header))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_tome_header_length(bytes: *const u8, length: usize, header_length: Out<usize>) -> i32 {
    // SAFETY: the header requires `length` readable bytes.
    write_output(header_length, unsafe { slice(bytes, length) }.and_then(Tome::header_length))
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_free(_: Option<Box<Tome>>) {}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_tile_count(tome: Option<&Tome>) -> usize {
    tome.map_or(0, Tome::tile_count)
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_get_tile(tome: Option<&Tome>, index: usize, tile: Out<CTile>) -> i32 {
    let found = tome.and_then(|tome| tome.tile_info(index)).ok_or(BAD_ARGUMENT);
    let to_c = |TileInfo { bytes, bounds, .. }| CTile { offset: bytes.start, length: bytes.end - bytes.start, bounds };
    write_output(tile, found.map(to_c))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_tome_load_tile(tome: Option<&mut Tome>, index: usize, bytes: *const u8, length: usize) -> i32 {
    // SAFETY: the header requires `length` readable bytes.
    status_of(unsafe { slice(bytes, length) }.and_then(|bytes| tome.ok_or(BAD_ARGUMENT)?.load_tile(index, bytes)))
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_drop_tile(tome: Option<&mut Tome>, index: usize) {
    if let Some(tome) = tome {
        tome.drop_tile(index);
    }
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_object_count(tome: Option<&Tome>) -> usize {
    tome.map_or(0, Tome::object_count)
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_get_object(tome: Option<&Tome>, index: usize, object: Out<CObject>) -> i32 {
    let found = tome.and_then(|tome| tome.object(index)).ok_or(BAD_ARGUMENT);
    write_output(object, found.map(|object| c_object(object.id, object.name, object.part)))
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_gate_count(tome: Option<&Tome>) -> usize {
    tome.map_or(0, Tome::gate_count)
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_get_gate(tome: Option<&Tome>, index: usize, gate: Out<CObject>) -> i32 {
    let found = tome.and_then(|tome| tome.gate(index)).ok_or(BAD_ARGUMENT);
    write_output(gate, found.map(|gate| c_object(gate.id, gate.name, None)))
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_scratch_new(tome: Option<&Tome>, cells: usize) -> Option<Box<CScratch>> {
    Some(Box::new(CScratch { scratch: Scratch::new(tome?, cells), depth: DepthBuffer::new(), depth_is_drawn: false }))
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_scratch_free(_: Option<Box<CScratch>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_tome_query(
    tome: Option<&Tome>,
    camera: Option<&CCamera>,
    closed_gates: *const bool,
    gate_count: usize,
    flags: u32,
    scratch: Option<&mut CScratch>,
    result: Out<CResult>,
) -> i32 {
    // SAFETY: the header requires the same of both functions.
    unsafe { bh_tome_query_clipped(tome, camera, None, closed_gates, gate_count, flags, scratch, result) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bh_tome_query_clipped(
    tome: Option<&Tome>,
    camera: Option<&CCamera>,
    clip_plane: Option<&CPlane>,
    closed_gates: *const bool,
    gate_count: usize,
    flags: u32,
    scratch: Option<&mut CScratch>,
    result: Out<CResult>,
) -> i32 {
    let query = || {
        let tome = tome.ok_or(BAD_ARGUMENT)?;
        let camera = camera.ok_or(BAD_ARGUMENT)?.to_camera();
        let camera = clip_plane.map_or(camera, |plane| camera.with_clip_plane(plane.point, plane.normal));
        let scratch = scratch.ok_or(BAD_ARGUMENT)?;
        scratch.depth_is_drawn = false;
        if flags & !DRAW_DEPTH != 0 {
            return Err(Error::BadArgument("a flag is of a later version than this library"));
        }
        // SAFETY: the header requires `gate_count` readable values.
        let closed_gates = unsafe { slice(closed_gates, gate_count) }?;

        let visibility = tome.query(&camera, closed_gates, &mut scratch.scratch)?;
        if flags & DRAW_DEPTH != 0 {
            visibility.draw_depth(&mut scratch.depth);
            scratch.depth_is_drawn = true;
        }
        Ok(CResult {
            objects: visibility.objects().as_ptr(),
            count: visibility.objects().len(),
            depths: if scratch.depth_is_drawn { scratch.depth.depths().as_ptr() } else { std::ptr::null() },
            method: visibility.method() as u32,
            cell_count: visibility.cell_count() as u32,
        })
    };
    write_output(result, query())
}

#[unsafe(no_mangle)]
extern "C" fn bh_tome_is_box_visible(
    scratch: Option<&CScratch>,
    low: Option<&[f64; 3]>,
    high: Option<&[f64; 3]>,
) -> bool {
    match (scratch, low, high) {
        (Some(scratch), Some(low), Some(high)) if scratch.depth_is_drawn => scratch.depth.is_box_visible(*low, *high),
        _ => true,
    }
}
