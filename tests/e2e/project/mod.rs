//! The commands together: the samples, the manual, stored files, limits and failing disks.

#[cfg(target_os = "linux")]
mod disk_faults;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod samples;
mod stored;
