//! The commands together: the samples, the manual, stored files and failing disks.

#[cfg(target_os = "linux")]
mod disk_faults;
mod engines;
mod manual;
mod samples;
mod stored;
