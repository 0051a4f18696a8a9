//! Changes that take two people.

mod changes;
mod deciders;
pub(crate) mod differences;
mod grounds;
mod views;

use interlock_protocol::api::{self, Changed, RequestQuery, RequestStatus};
use interlock_rules::access::Permission;
use interlock_store::{Change, Db, Json, Member, Request, RequestId, Word, WorkspaceId};
use serde_json::json;

use self::changes::stays_in_org;
pub(crate) use self::changes::{outdated, outdated_on};
pub(crate) use self::deciders::{check_may_reject, deciders};
use self::deciders::{check_second_person, is_visible};
pub(crate) use self::grounds::Grounds;
use self::views::views;
use crate::work::{Event, Work};
use crate::{Actor, Control, Error, Result, page_of, unless_faulty};

/// A change, with what the second person is shown.
pub(crate) struct Proposal {
    pub change: Change,
    pub workspace: Option<WorkspaceId>,
    pub summary: String,
    pub details: Vec<String>,
    pub reason: Option<String>,
}

impl Proposal {
    pub fn of(change: Change) -> Proposal {
        Proposal { change, workspace: None, summary: String::new(), details: Vec::new(), reason: None }
    }
}

impl Control {
    pub async fn requests(&self, actor: &Actor, query: &RequestQuery) -> Result<Vec<api::Request>> {
        let db = self.store.read();
        let members = db.members(&actor.org.id).await?;
        // An approver may be asked to second in a workspace that they do not see otherwise.
        let within = actor.confined_to().filter(|_| !actor.best_standing().allows(Permission::Decide));
        let status = query.status.or((!query.all).then_some(RequestStatus::Pending));
        let first = |most| db.requests(&actor.org.id, within.clone(), status, most);
        let requests = page_of(query.skip, query.limit, first, |request| is_visible(actor, &members, request)).await?;
        views(&db, actor, &members, requests).await
    }

    pub async fn request(&self, actor: &Actor, id: &str) -> Result<api::Request> {
        let db = self.store.read();
        let (request, members) = load(&db, actor, id).await?;
        let view = views(&db, actor, &members, vec![request]).await?.pop();
        view.ok_or_else(|| Error::internal(format!("the request {id} has no view")))
    }

    pub async fn request_approve(&self, actor: &Actor, id: &str) -> Result<api::Request> {
        let (seen, members) = load(&self.store.read(), actor, id).await?;
        self.prepare_head(seen.workspace_id.as_ref(), &seen.change).await?;
        let may_confirm =
            unless_faulty(check_second_person(&self.store.read(), actor, &members, &seen).await)?.is_some();
        let prepared = match may_confirm && *seen.status == RequestStatus::Pending {
            true => self.prepare_state(&seen.org_id, seen.workspace_id.as_ref(), &seen.change).await?,
            false => None,
        };
        let mut work =
            if stays_in_org(&seen.change) { self.work(actor).await? } else { self.work_alone(actor).await? };
        let (mut request, members) = load(&work, actor, id).await?;
        let opening = check_second_person(&work, actor, &members, &request).await?;
        require_pending(&request)?;
        if let Some(note) = outdated(&work, &members, &request).await? {
            request.note = Some(note.to_owned());
            work.close_request(&mut request, RequestStatus::Void).await?;
            work.commit().await?;
            return Err(Error::Conflict(void_message(note)));
        }
        request.acted_alone = request.responsible == actor.name();
        if let Some(opening) = opening {
            let what = format!("Confirmed their own request: {}", request.summary);
            work.note_glass_use(&opening.id, what, None, Some(&request.id)).await?;
            request.break_glass = Some(opening.id);
        }
        work.prepared_state = prepared;
        work.carry_out(&mut request).await?;
        work.commit().await?;
        self.request(actor, id).await
    }

    /// Refuses a request, or withdraws one's own.
    pub async fn request_reject(&self, actor: &Actor, id: &str) -> Result<api::Request> {
        let mut work = self.work(actor).await?;
        let (mut request, members) = load(&work, actor, id).await?;
        check_may_reject(actor, &members, &request)?;
        require_pending(&request)?;
        work.close_request(&mut request, RequestStatus::Rejected).await?;
        work.commit().await?;
        self.request(actor, id).await
    }
}

impl Work<'_> {
    /// Makes the change now, or asks for it if it takes two people.
    pub(crate) async fn change(&mut self, actor: &Actor, proposal: Proposal, takes_two: bool) -> Result<Changed> {
        if !takes_two {
            self.make_change(proposal.workspace.as_ref(), &proposal.change, None).await?;
            return Ok(done(proposal.summary));
        }
        let request = self.propose(actor, proposal).await?;
        let waits = *request.status == RequestStatus::Pending;
        Ok(Changed {
            status: *request.status,
            summary: request.summary,
            request: waits.then(|| request.id.to_string()),
        })
    }

    /// Opens a request. Where nobody else is able to approve, it is carried out at once and says so.
    pub(crate) async fn propose(&mut self, actor: &Actor, proposal: Proposal) -> Result<Request> {
        let members = self.members(&actor.org.id).await?;
        let deciders = deciders(&members, proposal.workspace.as_ref());
        let mut request = Request {
            id: RequestId::generate(),
            org_id: actor.org.id.clone(),
            workspace_id: proposal.workspace,
            change: Json(proposal.change),
            summary: proposal.summary,
            details: Json(proposal.details),
            reason: proposal.reason,
            requested_by: actor.name().to_owned(),
            responsible: actor.responsible().to_owned(),
            status: Word(RequestStatus::Pending),
            decided_by: None,
            acted_alone: actor.requester().acts_alone(&deciders),
            break_glass: None,
            note: None,
            created_at: self.now,
            decided_at: None,
        };
        if let Some(note) = outdated(self, &members, &request).await? {
            return Err(Error::Conflict(void_message(note)));
        }
        self.insert(&request).await?;
        self.record_request("opened", &request).await?;
        if request.acted_alone {
            self.carry_out(&mut request).await?;
        }
        Ok(request)
    }

    async fn carry_out(&mut self, request: &mut Request) -> Result<()> {
        self.close_request(request, RequestStatus::Done).await?;
        self.make_change(request.workspace_id.as_ref(), &request.change, Some(request)).await
    }

    pub(crate) async fn close_request(&mut self, request: &mut Request, status: RequestStatus) -> Result<()> {
        request.status = Word(status);
        request.decided_by = Some(self.actor.clone());
        request.decided_at = Some(self.now);
        self.update(request).await?;
        self.record_request(&status.to_string(), request).await
    }

    async fn record_request(&mut self, happening: &str, request: &Request) -> Result<()> {
        let details = json!({
            "request": request.id, "change": kind(&request.change)?, "summary": request.summary,
            "reason": request.reason, "requested_by": request.requested_by, "acted_alone": request.acted_alone,
            "note": request.note, "break_glass": request.break_glass,
        });
        self.record_in(request.workspace_id.as_ref(), Event::new(format!("request.{happening}"), details)).await
    }

    /// Records an event about one workspace, or with `None` about the organization.
    pub(crate) async fn record_in(&mut self, workspace: Option<&WorkspaceId>, event: Event) -> Result<()> {
        let event = match workspace {
            Some(workspace) => event.in_workspace(&self.get(workspace).await?),
            None => event,
        };
        self.record(event).await
    }
}

pub(crate) fn done(summary: String) -> Changed {
    Changed { status: RequestStatus::Done, summary, request: None }
}

fn require_pending(request: &Request) -> Result<()> {
    match *request.status {
        RequestStatus::Pending => Ok(()),
        status => {
            Err(Error::Conflict(format!("This request is already {status}. Make a new one if it is still needed.")))
        }
    }
}

fn void_message(note: &str) -> String {
    format!("This request is void: {note}. Make a new one if it is still needed.")
}

async fn load(db: &Db<'_>, actor: &Actor, id: &str) -> Result<(Request, Vec<Member>)> {
    let members = db.members(&actor.org.id).await?;
    let request = db.find(&RequestId::given(id)).await?.filter(|request| is_visible(actor, &members, request));
    Ok((request.ok_or_else(|| Error::no_such("request", id, "request list"))?, members))
}

fn kind(change: &Change) -> Result<String> {
    let change = serde_json::to_value(change)?;
    // A family of changes is known by its step.
    Ok(change["change"]["step"].as_str().or(change["kind"].as_str()).unwrap_or_default().to_owned())
}
