//! Who sees, confirms and rejects a request.

use std::collections::BTreeSet;

use chrono::Utc;
use interlock_rules::access::Permission;
use interlock_rules::requests::Requester;
use interlock_store::{Change, Db, Member, Opening, Request, WorkspaceId};

use crate::actor::{approvers, approvers_anywhere};
use crate::break_glass::Glass;
use crate::{Actor, Error, Result};

/// A change outside any workspace can be confirmed by any approver, even one of a single workspace: the alternative
/// would be that an admin acts alone although a second person exists.
pub(super) fn deciders(members: &[Member], workspace: Option<&WorkspaceId>) -> BTreeSet<String> {
    match workspace {
        Some(_) => approvers(members, workspace),
        None => approvers_anywhere(members),
    }
}

pub(super) fn is_visible(actor: &Actor, request: &Request) -> bool {
    request.org_id == actor.org.id
        && match &request.workspace_id {
            Some(workspace) => actor.sees(workspace),
            None => actor.require(Permission::Read).is_ok() || actor.best_standing().allows(Permission::Decide),
        }
}

pub(super) fn check_may_reject(actor: &Actor, request: &Request) -> Result<()> {
    if actor.name() == request.requested_by { Ok(()) } else { check_decider(actor, request) }
}

/// Gives the opening of break-glass, if only that lets the actor confirm.
pub(super) async fn check_second_person(
    db: &Db<'_>,
    actor: &Actor,
    members: &[Member],
    request: &Request,
) -> Result<Option<Opening>> {
    check_decider(actor, request)?;
    let deciders = deciders(members, request.workspace_id.as_ref());
    let requester =
        Requester { responsible: &request.responsible, is_person: request.responsible == request.requested_by };
    if requester.may_be_confirmed_by(actor.name(), &deciders) {
        return Ok(None);
    }
    let opening = match &request.workspace_id {
        Some(workspace) => Glass::load(db, workspace, Utc::now()).await?.open_for(actor.name()).cloned(),
        None => None,
    };
    let limit = match opening {
        Some(_) if is_repair(&request.change) => return Ok(opening),
        Some(_) => " Break-glass does not confirm what would weaken a gate beyond its hour.",
        None => "",
    };
    let others: Vec<String> = deciders.into_iter().filter(|name| *name != request.responsible).collect();
    let how = if requester.is_person { "You asked" } else { "A token that you made asked" };
    Err(Error::Forbidden(format!(
        "{how} for this, so a second person must confirm it.{limit} Ask {}.",
        others.join(" or ")
    )))
}

/// What break-glass confirms: it mends the state or the lease, and leaves every gate as it was.
fn is_repair(change: &Change) -> bool {
    matches!(
        change,
        Change::ForceUnlock { .. }
            | Change::PushState { .. }
            | Change::RestoreState { .. }
            | Change::AdoptCandidate { .. }
            | Change::RejectCandidate { .. }
    )
}

fn check_decider(actor: &Actor, request: &Request) -> Result<()> {
    let standing = match &request.workspace_id {
        Some(workspace) => actor.standing(Some(workspace)),
        None => actor.best_standing(),
    };
    Ok(standing.check(Permission::Decide)?)
}
