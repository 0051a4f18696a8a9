//! States that must be confirmed before anything applies.
