//! Objects that exist and that no workspace manages.
