//! Signing all the rest of a plan, and taking signatures back.

use std::collections::{HashMap, HashSet};

use interlock_protocol::api::approvals::{SignRest, Withdraw};
use interlock_protocol::api::{RunDetail, SignOff};
use interlock_review::Item;
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_rules::run::{RunEvent, RunStatus};
use interlock_store::{Json, Run, Signature};
use serde_json::json;

use super::comparison;
use crate::runs::Signing;
use crate::work::Event;
use crate::{Actor, Control, Error, Result};

impl Control {
    /// The digest fixes the list of items, so it names them as well as their ids would.
    pub async fn run_sign_rest(&self, actor: &Actor, id: &str, sign: SignRest) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Decide).await?;
        work.require_signable(&workspace, &run, &sign.digest).await?;
        let items = rest(&Signing::of_planned(&work, &workspace, &run).await?, actor.name());
        if items.is_empty() {
            return Err(Error::Conflict(format!(
                "Nothing is left that you can sign in one act. `interlock run show {id}` lists what is still unsigned."
            )));
        }
        let sign_off = SignOff { digest: sign.digest, items, confirm: Vec::new(), reason: sign.reason };
        work.sign(actor, &workspace, &mut run, sign_off).await?;
        work.commit().await?;
        self.run(actor, id).await
    }

    /// An approval rested on the signatures as they stood, so it goes too, even if enough of them remain.
    pub async fn run_withdraw(&self, actor: &Actor, id: &str, withdraw: Withdraw) -> Result<RunDetail> {
        let mut work = self.work(actor).await?;
        let (workspace, mut run) = actor.run(&work, id, Permission::Decide).await?;
        require_undecided(&run)?;
        let reason = names::optional_text(withdraw.reason.as_deref())?;
        let signing = Signing::of_planned(&work, &workspace, &run).await?;
        // Left standing in the runs that this one took the place of, it would be offered for confirming again.
        let mut earlier: HashMap<String, Vec<Signature>> = HashMap::new();
        for old in comparison::predecessors(&work, &run).await? {
            comparison::own_signatures(&work, &old, actor.name())
                .await?
                .into_iter()
                .for_each(|(item, own)| earlier.entry(item).or_default().push(own));
        }
        for (item, signature) in own_signatures(&signing, actor.name(), &withdraw.items, id)? {
            for signature in earlier.get(&item.id).into_iter().flatten().chain([signature]) {
                work.delete(signature).await?;
            }
            let details = json!({
                "item": item.id, "item_kind": item.kind, "stateful": item.stateful, "digest": run.digest,
                "reason": reason,
            });
            let event = Event::new("run.signature_withdrawn", details).of_run(&workspace, &run);
            work.record(event.about(item.address.as_deref())).await?;
        }
        run.pending = Json(Signing::of_planned(&work, &workspace, &run).await?.pending());
        if *run.status == RunStatus::Approved {
            let details = json!({"digest": run.digest, "approved_by": run.approved_by.take(), "reason": reason});
            run.approved_at = None;
            work.advance(&workspace, &mut run, RunEvent::Withdraw).await?;
            work.record(Event::new("run.approval_withdrawn", details).of_run(&workspace, &run)).await?;
        } else {
            work.save_run(&mut run).await?;
        }
        work.commit().await?;
        self.run(actor, id).await
    }
}

/// The items that still lack a signature, and that this person's would advance.
pub(super) fn open_to<'a>(signing: &'a Signing, person: &'a str) -> impl Iterator<Item = &'a Item> {
    let pending: HashSet<String> = signing.pending().into_iter().collect();
    let breaks_glass = signing.glass.open_for(person).is_some();
    let is_open = move |item: &&Item| {
        pending.contains(&item.id) && (breaks_glass || signature_of(signing, item, person).is_none())
    };
    signing.plan.items.iter().filter(is_open)
}

/// The ids of those that put no data at stake.
pub(super) fn rest(signing: &Signing, person: &str) -> Vec<String> {
    open_to(signing, person).filter(|item| !item.stateful).map(|item| item.id.clone()).collect()
}

fn signature_of<'a>(signing: &'a Signing, item: &Item, person: &str) -> Option<&'a Signature> {
    signing.signatures(&item.id).iter().find(|signature| signature.person == person)
}

fn require_undecided(run: &Run) -> Result<()> {
    let (status, id) = (*run.status, &run.id);
    let next_step = match status {
        RunStatus::AwaitingApproval | RunStatus::Approved => return Ok(()),
        RunStatus::Applying => format!("To stop the apply, use `interlock run cancel {id}`."),
        RunStatus::Queued | RunStatus::Planning => "It has no signatures yet.".to_owned(),
        _ => "Its signatures stay on record.".to_owned(),
    };
    Err(Error::Conflict(format!("This run is {status}, so no signature can be withdrawn. {next_step}")))
}

fn own_signatures<'a>(
    signing: &'a Signing,
    person: &str,
    ids: &[String],
    run: &str,
) -> Result<Vec<(&'a Item, &'a Signature)>> {
    let signed = signing.plan.items.iter().filter_map(|item| Some((item, signature_of(signing, item, person)?)));
    let mut own: Vec<_> = signed.collect();
    let refuse = |what: String| {
        Error::Conflict(format!("You have not signed {what}. `interlock run show {run}` says who signed what."))
    };
    if !ids.is_empty() {
        let wanted: HashSet<&str> = ids.iter().map(|id| id.trim()).collect();
        let by_id: HashMap<&str, _> = own.iter().map(|pair| (pair.0.id.as_str(), pair)).collect();
        if let Some(missing) = wanted.iter().filter(|id| !by_id.contains_key(**id)).min() {
            return Err(refuse(format!("an item {missing:?} of this run")));
        }
        own.retain(|(item, _)| wanted.contains(item.id.as_str()));
    }
    if own.is_empty() { Err(refuse("anything in this run".to_owned())) } else { Ok(own) }
}
