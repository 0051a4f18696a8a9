//! Single sign-on, second factors and the throttle.

pub mod flow;
pub mod gauge;
pub mod link;
pub mod second_factor;
pub mod settings;
pub mod terminal;

use interlock_rules::sign_on::teams;
use serde::{Deserialize, Serialize};

pub use self::flow::Model as Flow;
pub use self::gauge::Model as GaugeLevel;
pub use self::link::{Model as Link, Profile};
pub use self::second_factor::Model as SecondFactor;
pub use self::settings::{Model as SignInSettings, Provider};
pub use self::terminal::Model as TerminalLogin;
use crate::WorkspaceId;

pub type Roles = teams::Roles<WorkspaceId>;
pub type Team = teams::Team<WorkspaceId>;

/// `provider` is the id of the provider that was set when the change was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum SignOnChange {
    SetSsoProvider { provider: Option<String>, to: Option<Box<Provider>> },
    SetTeam { provider: Option<String>, name: String, from: Option<Box<Team>>, to: Option<Box<Team>> },
    SetFreshSignIn { from: Option<u32>, to: Option<u32> },
}
