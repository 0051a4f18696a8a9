//! The paths that a root depends on.
