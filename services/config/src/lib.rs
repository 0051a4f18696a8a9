//! Reads Terraform and OpenTofu configuration. It does no I/O: callers hand it the files.
//!
//! `syntax` gives native and JSON files one shape, `module` merges the files of a directory, and `configuration`
//! follows module calls from the root. Reading never fails: what cannot be read is recorded as [`Unreadable`].

pub mod address;
mod configuration;
mod engine;
mod files;
mod literals;
mod model;
mod module;
pub mod raw_json;
mod syntax;
#[cfg(test)]
mod tests;
mod text;

pub use configuration::Configuration;
pub use engine::Engine;
pub use files::Files;
pub use literals::literal_texts;
pub use model::{Backend, Guard, Location, Move, Reason, Removal, Resource, Setting, Unreadable, Variable};
pub use text::{BrokenUtf16, to_utf8};
