//! Showing requests, and why a pending one cannot be confirmed.

use interlock_protocol::api::{self, RequestStatus};
use interlock_store::{Change, Db, Member, Request, clock};

use super::deciders::check_second_person_with;
use super::{Grounds, check_may_reject, differences, kind, outdated_on, void_message};
use crate::break_glass::Glasses;
use crate::workspaces::what_to_check;
use crate::{Actor, Result};

pub(super) async fn views(
    db: &Db<'_>,
    actor: &Actor,
    members: &[Member],
    requests: Vec<Request>,
) -> Result<Vec<api::Request>> {
    let workspaces = db.find_all(requests.iter().flat_map(|request| &request.workspace_id).collect()).await?;
    let pending: Vec<&Request> = requests.iter().filter(|request| *request.status == RequestStatus::Pending).collect();
    let grounds = Grounds::load(db, &pending).await?;
    let awaited_in = pending.into_iter().flat_map(|request| &request.workspace_id).collect();
    let glasses = Glasses::load(db, awaited_in, clock::now()).await?;
    let mut views = Vec::new();
    for request in requests {
        let cannot_confirm = match *request.status {
            RequestStatus::Pending => match outdated_on(db, &grounds, members, &request).await? {
                Some(note) => Some(void_message(note)),
                None => {
                    check_second_person_with(&glasses, actor, members, &request).err().map(|error| error.to_string())
                }
            },
            _ => None,
        };
        let workspace = workspaces.get_optional(request.workspace_id.as_ref())?.map(|workspace| workspace.name.clone());
        views.push(api::Request { workspace, cannot_confirm, ..view(&grounds, actor, members, request)? });
    }
    Ok(views)
}

fn view(grounds: &Grounds, actor: &Actor, members: &[Member], request: Request) -> Result<api::Request> {
    let is_pending = *request.status == RequestStatus::Pending;
    let details = match &*request.change {
        // The second person needs the heartbeat of now, not that of when it was asked for.
        Change::ForceUnlock { job, .. } if is_pending => vec![what_to_check(grounds.jobs.get(job)?)],
        _ => request.details.0.clone(),
    };
    Ok(api::Request {
        id: request.id.to_string(),
        kind: kind(&request.change)?,
        status: *request.status,
        may_reject: is_pending && check_may_reject(actor, members, &request).is_ok(),
        workspace: None,
        changes: differences::of(&request.change),
        break_glass: request.break_glass.map(|id| id.to_string()),
        summary: request.summary,
        details,
        reason: request.reason,
        requested_by: request.requested_by,
        decided_by: request.decided_by,
        acted_alone: request.acted_alone,
        note: request.note,
        cannot_confirm: None,
        created_at: request.created_at,
        decided_at: request.decided_at,
    })
}
