//! External state, and the guard against a lost one.
