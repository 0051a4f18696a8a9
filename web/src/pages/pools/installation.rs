//! Shared pools and quotas, for the installation's administrators.

use askama::Template;
use interlock_control::Error;
use interlock_control::installation::Admin;
use interlock_control::pools::Keeper;
use interlock_protocol::api::pools::{IssuedRunnerToken, Quota, QuotaUse, RunnerStatus, Size};

use super::{Act, Acted, Listing, size};
use crate::pages::installation::{AdminArea, AdminShell};
use crate::pages::settings::{Form, Outcome};
use crate::reply::Reply;
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::Visit;

#[derive(Template)]
#[template(path = "pools/shared.html")]
struct SharedPools<'a> {
    shell: &'a AdminShell<'a>,
    listing: Listing,
}

#[derive(Template)]
#[template(path = "pools/quotas.html")]
struct Quotas<'a> {
    shell: &'a AdminShell<'a>,
    quotas: Vec<QuotaUse>,
}

pub fn routes() -> Vec<Route> {
    vec![
        get("/admin/pools", async |visit: Visit<Admin>| pools(&visit, None, None).await),
        post("/admin/pools", |visit: Visit<Admin>| submit(visit, Act::Create)),
        post("/admin/pools/{pool}/delete", |visit: Visit<Admin>| submit(visit, Act::Delete)),
        post("/admin/pools/{pool}/tokens", |visit: Visit<Admin>| submit(visit, Act::MakeToken)),
        post("/admin/pools/{pool}/tokens/{runner_token}/revoke", |visit: Visit<Admin>| submit(visit, Act::RevokeToken)),
        get("/admin/quotas", async |visit: Visit<Admin>| quotas(&visit, None).await),
        post("/admin/quotas/{tenant}", set_quota),
    ]
}

impl SharedPools<'_> {
    fn form(&self, id: impl std::fmt::Display) -> Form<'_> {
        self.shell.form(id)
    }
}

async fn submit(visit: Visit<Admin>, act: Act) -> Reply {
    match act.perform(&visit, Keeper::Installation(&visit.who)).await {
        Acted::Done(outcome) => outcome.show_at(&AdminArea::Pools.address()),
        Acted::Shown(issued, refusal) => pools(&visit, issued, refusal).await,
    }
}

async fn pools(visit: &Visit<Admin>, issued: Option<IssuedRunnerToken>, refusal: Option<Error>) -> Reply {
    let listing = Listing {
        pools: visit.control.pools(Keeper::Installation(&visit.who)).await?,
        address: AdminArea::Pools.address(),
        issued,
        may_create: true,
        is_of_installation: true,
        public_url: visit.control.public_url().to_owned(),
    };
    let shell = AdminShell::new(visit, refusal);
    shell.show(AdminArea::Pools, &SharedPools { shell: &shell, listing }).await
}

async fn set_quota(visit: Visit<Admin>) -> Reply {
    let set = async {
        let jobs = visit.fields.optional("jobs").map(|jobs| jobs.parse()).transpose();
        let jobs =
            jobs.map_err(|_| Error::Invalid("Give a whole number of jobs, or nothing for no limit.".to_owned()))?;
        let storage = visit.fields.optional("storage").map(|size| size.parse::<Size>()).transpose();
        let bytes = storage.map_err(|error| Error::Invalid(error.to_string()))?.map(|size| size.0);
        visit.control.quota_set(&visit.who, visit.param("tenant"), Quota { jobs, bytes }).await
    };
    match set.await {
        Ok(_) => Outcome::Saved.show_at(&AdminArea::Quotas.address()),
        Err(refusal) => quotas(&visit, Some(refusal)).await,
    }
}

async fn quotas(visit: &Visit<Admin>, refusal: Option<Error>) -> Reply {
    let (quotas, shell) = (visit.control.quotas(&visit.who).await?, AdminShell::new(visit, refusal));
    shell.show(AdminArea::Quotas, &Quotas { shell: &shell, quotas }).await
}

/// The quota as its form's fields hold it.
fn typed(used: &QuotaUse) -> (String, String) {
    let Quota { jobs, bytes } = used.quota;
    (
        jobs.map(|jobs| jobs.to_string()).unwrap_or_default(),
        bytes.map(|bytes| Size(bytes).exactly()).unwrap_or_default(),
    )
}
