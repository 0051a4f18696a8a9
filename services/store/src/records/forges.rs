//! A repository's connection to its forge, and what is reported there.

pub mod comment;
pub mod connection;
pub mod statuses;

pub use comment::Model as SentComment;
pub use connection::Model as Connection;
pub use statuses::Model as SentStatuses;

crate::ids::ids! {
    ForgeId "forge" connection::Entity,
}
