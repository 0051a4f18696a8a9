//! What people write under a run.
