//! Pull requests and their previews.

pub mod concern;
pub mod preview;
pub mod pull;
pub mod switch;

pub use concern::Model as PullWorkspace;
pub use preview::Model as Preview;
pub use pull::{Allowance, Model as PullRequest};
pub use switch::Model as PreviewsOff;

crate::ids::ids! {
    PullId "pull" pull::Entity,
}
