//! Single sign-on, second factors, fresh sign-ins and the throttle.

mod arrival;
mod flow;
mod fresh;
mod objections;
mod provider;
mod teams;
mod terminal;
mod throttle;
mod totp;
mod views;

pub use flow::{Callback, Returned};
pub use interlock_rules::sign_on::origin::TrustedProxy;
use interlock_store::sign_on::SignOnChange;
use interlock_store::{Db, Request};
pub use throttle::Origin;
pub(crate) use throttle::forget_attempts;

use crate::Result;
use crate::work::Work;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub trusted_proxies: Vec<TrustedProxy>,
}

pub(crate) async fn outdated(db: &Db<'_>, request: &Request, change: &SignOnChange) -> Result<Option<&'static str>> {
    let settings = db.sign_in_settings(&request.org_id).await?;
    Ok(match change {
        SignOnChange::SetSsoProvider { provider, .. } | SignOnChange::SetTeam { provider, .. }
            if *provider != settings.provider_id() =>
        {
            Some("the provider changed after it was made")
        }
        SignOnChange::SetTeam { name, from, .. } if settings.team(name) != from.as_deref() => {
            Some("the team changed after it was made")
        }
        SignOnChange::SetFreshSignIn { from, .. } if settings.fresh_limit() != *from => {
            Some("that rule changed after it was made")
        }
        _ => None,
    })
}

impl Work<'_> {
    /// `request` is absent for a change that needed no second person.
    pub(crate) async fn make_sign_on_change(&mut self, change: &SignOnChange, request: Option<&Request>) -> Result<()> {
        let request = request.map(|request| &request.id);
        match change {
            SignOnChange::SetSsoProvider { to, .. } => self.set_provider(to.as_deref(), request).await,
            SignOnChange::SetTeam { name, to, .. } => self.set_team(name, to.as_deref(), request).await,
            SignOnChange::SetFreshSignIn { to, .. } => self.set_fresh_limit(*to, request).await,
        }
    }
}
