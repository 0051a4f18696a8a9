//! `interlock discover`.
