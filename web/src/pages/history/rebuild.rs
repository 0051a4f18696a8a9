//! The import blocks that rebuild a state, and the check of their plan.

use askama::Template;
use interlock_control::Error;
use interlock_protocol::api::history::{CheckQuery, CheckedRebuild, RebuildQuery, StateRebuild};

use super::below_state;
use crate::pages::settings::{Shell, Tab};
use crate::reply::Reply;
use crate::visit::{Member, Visit};
use crate::{links, ui};

#[derive(Template)]
#[template(path = "history/rebuild.html")]
struct RebuildPage<'a> {
    links: &'a links::Org,
    state_url: String,
    made: StateRebuild,
    checked: Option<CheckedRebuild>,
    /// Why the newest run could not be checked.
    unchecked: Option<String>,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    let (name, query) = (visit.param("workspace"), RebuildQuery { version: visit.fields.optional("version") });
    let made = visit.control.state_rebuild(visit.actor(), name, &query).await?;
    let (mut checked, mut unchecked) = (None, None);
    if visit.fields.optional("check").is_some() {
        let query = CheckQuery { version: Some(made.version.id.clone()), run: None };
        match visit.control.state_rebuild_check(visit.actor(), name, &query).await {
            Err(Error::Conflict(why) | Error::NotFound(why)) => unchecked = Some(why),
            result => checked = Some(result?),
        }
    }
    let shell = Shell::new(&visit, None).await;
    let page = RebuildPage { links: &shell.links, state_url: visit.tab(Tab::State), made, checked, unchecked };
    below_state(&visit, &shell, &page).await
}
