//! What a job can reach and use.
