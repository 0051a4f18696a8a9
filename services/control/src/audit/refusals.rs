//! Refusals and wrong passwords. Each gets a transaction of its own, after the refused one has rolled back.

use std::time::Duration;

use chrono::{DateTime, Utc};
use interlock_store::RunId;
use interlock_store::clock;
use serde_json::{Value, json};

use super::tally::{Source, Unrecorded};
use crate::work::Event;
use crate::{Actor, Control, Result};

const REFUSED: &str = "access.refused";
const LOOK_EVERY: Duration = Duration::from_secs(1);
const MAX_TEXT_CHARS: usize = 500;

/// What a refused caller asked for. It never holds a query or a body, where secrets travel.
pub struct Attempt<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub workspace: Option<&'a str>,
    pub run: Option<&'a str>,
}

impl Control {
    /// The refusal stands even if this fails, as on a full disk.
    pub async fn note_refusal(&self, actor: &Actor, attempt: Attempt<'_>, status: u16, message: &str) {
        let source = Source::Refusal { org: actor.org.id.clone(), actor: actor.name().to_owned() };
        if self.refusals.admits(source, clock::now()) {
            let details = json!({
                "method": attempt.method, "path": shortened(attempt.path), "status": status, "message": shortened(message),
            });
            log_failure(self.record_refusal(actor, &attempt, Event::new(REFUSED, details)).await);
        }
    }

    /// Works in the background, so that the time of the answer does not tell which names exist.
    pub(crate) fn note_wrong_password(&self, name: &str) {
        let (control, person) = (self.clone(), name.to_owned());
        self.errands.spawn(async move {
            let exists = control.store.read().person(&person).await.is_ok_and(|found| found.is_some());
            if exists && control.refusals.admits(Source::WrongPassword { person: person.clone() }, clock::now()) {
                log_failure(control.record_wrong_password(&person, json!({"name": person})).await);
            }
        });
    }

    /// Runs until it is dropped.
    pub(crate) async fn tend_refusals(&self) {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            log_failure(self.record_counted_refusals(clock::now()).await);
        }
    }

    /// A count stays until its event is recorded, so an outage loses none.
    pub(crate) async fn record_counted_refusals(&self, now: DateTime<Utc>) -> Result<()> {
        for unrecorded in self.refusals.close(now) {
            self.record_count(&unrecorded).await?;
            self.refusals.forget(&unrecorded);
        }
        Ok(())
    }

    async fn record_count(&self, Unrecorded { source, since, count }: &Unrecorded) -> Result<()> {
        let message = format!("{count} more, too many to record one by one");
        let mut details = json!({"count": count, "since": since, "message": message});
        match source {
            Source::WrongPassword { person } => {
                details["name"] = person.as_str().into();
                self.record_wrong_password(person, details).await
            }
            Source::Refusal { org, actor } => {
                let Some(row) = self.store.read().find(org).await? else { return Ok(()) };
                let mut work = self.work_as(row, actor).await?;
                if work.tombstone(org).await?.is_none() {
                    work.record(Event::new(REFUSED, details)).await?;
                }
                work.commit().await
            }
        }
    }

    async fn record_refusal(&self, actor: &Actor, attempt: &Attempt<'_>, mut event: Event) -> Result<()> {
        let mut work = self.work_as(actor.org.clone(), actor.name()).await?;
        if let Some(id) = attempt.run
            && let Some(run) = work.find(&RunId::given(id)).await?.filter(|run| run.org_id == actor.org.id)
        {
            event = event.of_run(&work.get(&run.workspace_id).await?, &run);
        } else if let Some(name) = attempt.workspace
            && let Some(workspace) = work.workspace_named(&actor.org.id, name).await?
        {
            event = event.in_workspace(&workspace);
        }
        work.record(event).await?;
        work.commit().await
    }

    /// Nobody knows who tried, so the actor is not the person.
    async fn record_wrong_password(&self, person: &str, details: Value) -> Result<()> {
        let mut tx = self.store.begin().await?;
        Event::new("account.sign_in_failed", details).record_for_person(&mut tx, person, "system:sign_in").await?;
        Ok(tx.commit().await?)
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(MAX_TEXT_CHARS).collect()
}

fn log_failure(recorded: Result<()>) {
    if let Err(error) = recorded {
        error.log("cannot record a refusal");
    }
}
