//! The pull request behind a run, and the forge accounts of people.
