//! Reads Terraform and OpenTofu configuration. It does no I/O: callers hand it the files.

mod engine;

pub use engine::Engine;
