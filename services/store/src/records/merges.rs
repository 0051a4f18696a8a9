//! The pull requests behind runs, and the forge accounts of people.

mod account;
mod answer;
mod link;
mod lookup;
mod pull;

pub use account::{Model as ForgeAccount, TieChange};
pub use answer::Model as CommitAnswer;
pub use link::{LinkedPull, Model as RunPull};
pub use lookup::Model as Lookup;
pub use pull::Model as MergedPull;
