//! Drift checks, their outcomes and their schedules.
