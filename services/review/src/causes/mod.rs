//! Where a changed value comes from.
//!
//! `trace` follows an argument's references through locals, variables, outputs and data sources, and notes the first
//! edit on the way. `cascade` checks which of the objects so reached really change. `site` places an edit.

mod cascade;
mod edits;
mod site;
mod trace;

pub(crate) use self::cascade::{Cascades, origins};
pub(crate) use self::edits::Edits;
pub(crate) use self::site::Site;
pub use self::site::{Probe, ProbedFile};
pub(crate) use self::trace::{Source, Trace, Wiring};
