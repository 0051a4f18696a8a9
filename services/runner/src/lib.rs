//! Takes jobs and drives the engine.
