//! Finds the roots of a repository.
