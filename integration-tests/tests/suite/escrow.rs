//! Copies of every state in a second place, and drills.
