//! What has drifted, and what people decided about it.

pub mod entry;
pub mod hold;
pub mod record;
mod runs;
pub mod survey;

pub use entry::Model as DriftEntry;
pub use hold::Model as DriftHold;
pub use record::{DriftSpan, Model as DriftRecord};
pub use survey::Model as DriftSurvey;

crate::ids::ids! {
    DriftRecordId "drift" record::Entity,
    DriftHoldId "hold" hold::Entity,
}
