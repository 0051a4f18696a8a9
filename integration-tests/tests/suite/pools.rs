//! Pools of runners, and whose turn it is.
