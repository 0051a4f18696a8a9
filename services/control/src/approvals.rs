//! What helps people decide on runs.
