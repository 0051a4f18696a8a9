//! The objects of a state: how two states differ, how to import them again, and what to remember for searches.
//!
//! A state marks only some of its secrets, so nothing here shows a value without asking [`Secrecy`].

mod check;
mod comparison;
mod entries;
mod guards;
mod identity;
mod import_rules;
mod objects;
mod rebuild;
mod secrecy;
#[cfg(test)]
mod tests;

pub use check::{Gap, GapKind, RebuildCheck, check};
pub use comparison::{AttributeChange, ChangeKind, Comparison, ObjectChange, OutputDifference, compare};
pub use entries::{Entry, Inventory};
pub use guards::Unguarded;
pub use rebuild::{Import, ManualImport, Obstacle, Rebuild, rebuild};
pub use secrecy::Secrecy;
