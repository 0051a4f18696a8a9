//! Who sees, confirms and rejects a request.

use std::collections::BTreeSet;

use interlock_rules::access::Permission;
use interlock_rules::requests::Requester;
use interlock_store::{Change, Db, Member, Opening, Request, WorkspaceId, clock};

use crate::actor::{approvers, approvers_anywhere};
use crate::break_glass::Glasses;
use crate::{Actor, Error, Result};

/// The approvers of the workspace, or of the whole organization for a change outside any. Where those are fewer than
/// two, any approver will do: the alternative would be that an admin acts alone although a second person exists.
pub(crate) fn deciders(members: &[Member], workspace: Option<&WorkspaceId>) -> BTreeSet<String> {
    Some(approvers(members, workspace)).filter(|own| own.len() >= 2).unwrap_or_else(|| approvers_anywhere(members))
}

/// A request lasts only while whoever is responsible for it could still make it.
pub(super) fn may_still_ask(members: &[Member], request: &Request) -> bool {
    let workspace = request.workspace_id.as_ref();
    workspace
        .map_or_else(|| approvers_anywhere(members), |_| approvers(members, workspace))
        .contains(&request.responsible)
}

pub(super) fn is_visible(actor: &Actor, members: &[Member], request: &Request) -> bool {
    let sees_its_place = match &request.workspace_id {
        Some(workspace) => actor.sees(workspace),
        None => actor.require(Permission::Read).is_ok() || actor.name() == request.requested_by,
    };
    let has_decided = request.decided_by.as_deref() == Some(actor.name());
    request.org_id == actor.org.id && (sees_its_place || has_decided || check_decider(actor, members, request).is_ok())
}

pub(crate) fn check_may_reject(actor: &Actor, members: &[Member], request: &Request) -> Result<()> {
    if actor.name() == request.requested_by { Ok(()) } else { check_decider(actor, members, request) }
}

/// Gives the opening of break-glass, if only that lets the actor confirm.
pub(super) async fn check_second_person(
    db: &Db<'_>,
    actor: &Actor,
    members: &[Member],
    request: &Request,
) -> Result<Option<Opening>> {
    let glasses = Glasses::load(db, Vec::from_iter(&request.workspace_id), clock::now()).await?;
    check_second_person_with(&glasses, actor, members, request)
}

/// The same, where the openings of the request's workspace are at hand.
pub(super) fn check_second_person_with(
    glasses: &Glasses,
    actor: &Actor,
    members: &[Member],
    request: &Request,
) -> Result<Option<Opening>> {
    check_decider(actor, members, request)?;
    let deciders = deciders(members, request.workspace_id.as_ref());
    let requester =
        Requester { responsible: &request.responsible, is_person: request.responsible == request.requested_by };
    if requester.may_be_confirmed_by(actor.name(), &deciders) {
        return Ok(None);
    }
    let opening = match &request.workspace_id {
        Some(workspace) => glasses.of(workspace).open_for(actor.name()).cloned(),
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
pub(super) fn is_repair(change: &Change) -> bool {
    if let Change::External { change } = change {
        return crate::external::is_repair(change);
    }
    matches!(
        change,
        Change::ForceUnlock { .. }
            | Change::PushState { .. }
            | Change::RestoreState { .. }
            | Change::AdoptCandidate { .. }
            | Change::RejectCandidate { .. }
            | Change::ConfirmState { .. }
    )
}

fn check_decider(actor: &Actor, members: &[Member], request: &Request) -> Result<()> {
    let workspace = request.workspace_id.as_ref();
    let is_asked = deciders(members, workspace).contains(actor.name());
    Ok(if is_asked { actor.best_standing() } else { actor.standing(workspace) }.check(Permission::Decide)?)
}
