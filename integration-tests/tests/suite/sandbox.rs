//! P9: what a job can reach and use. Everything that a job tries here is a file or a listener of the test's own.

#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod reach;
