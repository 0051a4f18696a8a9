//! The objects of a state: how two states differ, and how to import them again.
