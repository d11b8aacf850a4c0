//! The C interface. `include/bakehouse_nav.h` documents it, and states what callers must guarantee.
#![allow(unsafe_code, reason = "C passes buffers as a pointer and a length, and finds functions by name")]

mod mesh;
mod queries;

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::Error;

const INTERFACE_VERSION: u32 = 1;
const BAD_ARGUMENT: Error = Error::BadArgument("a pointer is null, or an index is out of range");
const NOTHING_NEAR: i32 = 7;

/// An output parameter, which may be null.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// The values are those of `bh_nav_status`.
fn status_of(result: Result<(), Error>) -> i32 {
    match result {
        Ok(()) => 0,
        Err(Error::NotANavMesh) => 1,
        Err(Error::NewerVersion(_)) => 2,
        Err(Error::CutShort) => 3,
        Err(Error::Damaged(_)) => 4,
        Err(Error::BadArgument(_)) => 5,
        Err(Error::UnknownAgent) => 6,
    }
}

/// Writes what was found to an output parameter, and returns the status.
fn answer<T>(out: Out<T>, find: impl FnOnce() -> Result<Option<T>, Error>) -> i32 {
    match out.ok_or(BAD_ARGUMENT).and_then(|out| Ok(find()?.map(|value| out.write(value)))) {
        Ok(None) => NOTHING_NEAR,
        written => status_of(written.map(drop)),
    }
}

fn given<T>(pointer: Option<T>) -> Result<T, Error> {
    pointer.ok_or(BAD_ARGUMENT)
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

/// # Safety
/// `start` is null, or points to room for `length` values that nothing else uses during the call.
unsafe fn room<'a, T>(start: *mut MaybeUninit<T>, length: usize) -> Result<&'a mut [MaybeUninit<T>], Error> {
    match (start.is_null(), length) {
        (_, 0) => Ok(&mut []),
        (true, _) => Err(BAD_ARGUMENT),
        // SAFETY: as the caller promises.
        (false, _) => Ok(unsafe { std::slice::from_raw_parts_mut(start, length) }),
    }
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_interface_version() -> u32 {
    INTERFACE_VERSION
}

#[unsafe(no_mangle)]
extern "C" fn bh_nav_describe(status: i32) -> *const c_char {
    const SENTENCES: [&CStr; 8] = [
        c"no error",
        c"this is not a navmesh",
        c"the navmesh is of a later version than this library",
        c"the navmesh is cut short",
        c"the navmesh is damaged",
        c"an argument is null, out of range or not a usable number, or the scratch is too small",
        c"the navmesh has no agent of that name",
        c"nothing is within reach",
    ];
    SENTENCES.get(status as usize).unwrap_or(&c"unknown status").as_ptr()
}
