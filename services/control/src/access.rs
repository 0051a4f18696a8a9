//! Organizations, people and tokens.

mod invitations;
mod members;
mod orgs;
mod password_codes;
mod passwords;
mod sign_in;
mod signer;
mod tokens;

pub(crate) use members::own_role;
pub use orgs::FirstStart;
pub(crate) use passwords::Passwords;
pub use sign_in::{Channel, SESSION_HOURS};
pub(crate) use signer::{Audience, Signer};
