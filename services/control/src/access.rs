//! Organizations, people and tokens.

mod departure;
mod invitations;
mod members;
mod orgs;
mod password_codes;
mod passwords;
mod roster;
mod sessions;
mod sign_in;
mod signer;
mod tokens;

pub(crate) use members::{MAX_EMAILS, own_role};
pub use orgs::FirstStart;
pub(crate) use passwords::Passwords;
pub(crate) use roster::{Roster, Seat};
pub(crate) use sessions::{AccountWork, check_sign_in, end_session, session_token};
pub use sessions::{Channel, SESSION_HOURS};
pub(crate) use sign_in::home_org;
pub(crate) use signer::{Audience, Signer};
