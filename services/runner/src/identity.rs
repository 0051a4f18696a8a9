//! Sets up each cloud's credentials from a job's token.
