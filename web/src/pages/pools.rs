//! An organization's runners and queue, and the pools of a workspace.

mod installation;

use askama::Template;
use interlock_control::Error;
use interlock_control::pools::Keeper;
use interlock_protocol::api::Role;
use interlock_protocol::api::pools::{
    IssuedRunnerToken, Pool, PoolChoice, PoolName, Queue, QuotaUse, RunnerStatus, Size, WorkspacePools,
};
use interlock_rules::access::Permission;

use crate::frame::{Forms, Frame, Section};
use crate::pages::settings::notice::Notice;
use crate::pages::settings::{Form, Outcome, Shell, Tab, show_change};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui;
use crate::visit::{Identity, Member, Visit};

#[derive(Template)]
#[template(path = "pools/page.html")]
struct RunnersPage {
    frame: Frame,
    forms: Forms,
    notice: Notice,
    queue: Queue,
    /// Only for those who see the whole organization.
    quota: Option<QuotaUse>,
    listing: Listing,
}

/// What `pools/listing.html` shows, to an organization and to the installation's administrators.
struct Listing {
    pools: Vec<Pool>,
    /// Where its forms go.
    address: String,
    issued: Option<IssuedRunnerToken>,
    may_create: bool,
    is_of_installation: bool,
    public_url: String,
}

#[derive(Template)]
#[template(path = "pools/workspace.html")]
struct Choice<'a> {
    shell: &'a Shell<'a>,
    chosen: WorkspacePools,
    names: Vec<String>,
    may_change: bool,
}

/// The forms of a [`Listing`].
#[derive(Clone, Copy)]
enum Act {
    Create,
    Delete,
    MakeToken,
    RevokeToken,
}

/// What a form leads to. A token is in the reply to its form, and so in no address.
enum Acted {
    Done(Outcome),
    Shown(Option<IssuedRunnerToken>, Option<Error>),
}

pub fn routes() -> Vec<Route> {
    let own = [
        get("/orgs/{org}/runners", async |visit: Visit<Member>| page(&visit, None, None).await),
        post("/orgs/{org}/runners", |visit: Visit<Member>| submit(visit, Act::Create)),
        post("/orgs/{org}/runners/{pool}/delete", |visit: Visit<Member>| submit(visit, Act::Delete)),
        post("/orgs/{org}/runners/{pool}/tokens", |visit: Visit<Member>| submit(visit, Act::MakeToken)),
        post("/orgs/{org}/runners/{pool}/tokens/{runner_token}/revoke", |visit: Visit<Member>| {
            submit(visit, Act::RevokeToken)
        }),
        get("/orgs/{org}/workspaces/{workspace}/pools", async |visit: Visit<Member>| choice(&visit, None).await),
        post("/orgs/{org}/workspaces/{workspace}/pools", choose),
    ];
    own.into_iter().chain(installation::routes()).collect()
}

impl Act {
    async fn perform<Who: Identity>(self, visit: &Visit<Who>, keeper: Keeper<'_>) -> Acted {
        let (control, pool, name) =
            (&visit.control, visit.param("pool"), PoolName { name: visit.fields.trimmed("name") });
        let acted = match self {
            Act::Create => control.pool_create(keeper, name).await.map(|_| Acted::Done(Outcome::Saved)),
            Act::Delete => control.pool_delete(keeper, pool).await.map(|_| Acted::Done(Outcome::Removed)),
            Act::MakeToken => {
                control.runner_token_create(keeper, pool, name).await.map(|token| Acted::Shown(Some(token), None))
            }
            Act::RevokeToken => control
                .runner_token_revoke(keeper, pool, visit.param("runner_token"))
                .await
                .map(|_| Acted::Done(Outcome::Revoked)),
        };
        acted.unwrap_or_else(|refusal| Acted::Shown(None, Some(refusal)))
    }
}

impl RunnersPage {
    fn form(&self, id: impl std::fmt::Display) -> Form<'_> {
        Form::new(&self.forms, id)
    }
}

async fn submit(visit: Visit<Member>, act: Act) -> Reply {
    match act.perform(&visit, Keeper::Org(visit.actor())).await {
        Acted::Done(outcome) => outcome.show_at(&visit.links().runners()),
        Acted::Shown(issued, refusal) => page(&visit, issued, refusal).await,
    }
}

async fn page(visit: &Visit<Member>, issued: Option<IssuedRunnerToken>, refusal: Option<Error>) -> Reply {
    let (control, actor, address) = (&visit.control, visit.actor(), visit.links().runners());
    let page = RunnersPage {
        frame: Frame { address: address.clone(), ..Frame::load(visit, Section::Runners).await? },
        forms: Forms::new(visit, refusal),
        notice: Notice::load(visit).await,
        queue: control.queue(actor).await?,
        quota: if actor.allows(Permission::Read) { Some(control.quota(actor).await?) } else { None },
        listing: Listing {
            pools: control.pools(Keeper::Org(actor)).await?,
            address,
            issued,
            may_create: actor.allows(Permission::Administer),
            is_of_installation: false,
            public_url: control.public_url().to_owned(),
        },
    };
    reply::page(page.forms.status(), &page)
}

async fn choose(visit: Visit<Member>) -> Reply {
    let chosen = PoolChoice { pool: visit.fields.trimmed("pool"), apply_pool: visit.fields.optional("apply_pool") };
    match visit.control.workspace_set_pools(visit.actor(), visit.param("workspace"), chosen).await {
        Ok(changed) => show_change(&changed, &visit.tab(Tab::Pools)),
        // If the page itself is found, it is the form that names no pool.
        Err(Error::NotFound(message)) => choice(&visit, Some(Error::Invalid(message))).await,
        Err(refusal) => choice(&visit, Some(refusal)).await,
    }
}

async fn choice(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let (workspace, shell) = (visit.workspace().await?, Shell::new(visit, refusal).await);
    let mut names: Vec<String> =
        visit.control.pools(Keeper::Org(visit.actor())).await?.into_iter().map(|pool| pool.name).collect();
    names.sort();
    names.dedup();
    let chosen = visit.control.workspace_pools(visit.actor(), &workspace.name).await?;
    let content = Choice { shell: &shell, chosen, names, may_change: workspace.role == Role::Admin };
    shell.in_workspace(&workspace, Tab::Pools, &content).await
}

fn size(bytes: impl std::borrow::Borrow<u64>) -> Size {
    Size(*bytes.borrow())
}
