//! Decides run transitions, staleness, and who may do and sign what.
