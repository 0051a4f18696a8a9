//! The forms for a person's forge accounts. They stand on the person's page.

use interlock_protocol::api::merges::{TieAccount, UntieAccount, VerifyAccount};

use super::settings::Outcome;
use super::settings::people::{answer, render_person};
use crate::reply::Reply;
use crate::routes::{Route, post};
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        post("/orgs/{org}/settings/people/{person}/forge-accounts", tie),
        post("/orgs/{org}/settings/people/{person}/forge-accounts/untie", untie),
        post("/orgs/{org}/settings/verify-forge-account", verify),
    ]
}

async fn tie(visit: Visit<Member>) -> Reply {
    let tie = TieAccount { login: visit.fields.trimmed("login"), site: visit.fields.optional("site") };
    answer(&visit, visit.control.forge_account_tie(visit.actor(), visit.param("person"), tie).await).await
}

async fn untie(visit: Visit<Member>) -> Reply {
    let untie = UntieAccount { login: visit.fields.trimmed("login"), site: visit.fields.optional("site") };
    answer(&visit, visit.control.forge_account_untie(visit.actor(), visit.param("person"), untie).await).await
}

async fn verify(visit: Visit<Member>) -> Reply {
    let verify = VerifyAccount { token: visit.fields.trimmed("token"), site: visit.fields.optional("site") };
    match visit.control.forge_account_verify(visit.actor(), verify).await {
        Ok(account) => Outcome::Saved.show_at(&visit.links().person(&account.person)),
        Err(refusal) => render_person(&visit, visit.actor().name(), Some(refusal)).await,
    }
}
