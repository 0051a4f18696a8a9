//! The declarative file of workspaces, and syncing it.

mod file;
mod read;
mod sync;
#[cfg(test)]
mod tests;
mod tree;
mod write;

pub use file::*;
pub use read::{Lines, Reading, read};
pub use sync::*;
