//! Streams of the audit log to other services, such as a SIEM.
//!
//! A stream remembers the last event that its receiver confirmed, and has one batch at a time in the outbox. The log
//! itself is the backlog, so an outage of any length loses nothing.

use chrono::{DateTime, Utc};
use interlock_connectors::receiver::Receiver;
use interlock_protocol::api::{self, AuditEvent, AuditStreamStatus, Done, NewAuditStream};
use interlock_protocol::audit_chain::{Checkpoint, FORMAT_VERSION};
use interlock_rules::access::Permission;
use interlock_rules::names;
use interlock_store::uses::Feature;
use interlock_store::{AuditStream, Db, Message, Parcel, Signal, Tx, clock, random_hex};
use serde_json::json;

use crate::work::Event;
use crate::{Actor, Control, Error, Result, blocking};

const BATCH_EVENTS: i64 = 100;
const MAX_STREAMS: usize = 10;

impl Control {
    pub async fn audit_stream_add(&self, actor: &Actor, new: NewAuditStream) -> Result<api::AuditStream> {
        actor.require(Permission::Administer)?;
        names::check_name(&new.name)?;
        let receiver = Receiver::new(&new.url, new.header.as_deref(), random_hex::<32>().into_bytes())?;
        let allowed = self.allowed_addresses().await?;
        let receiver = blocking(move || Ok(receiver.check(&allowed).map(|()| receiver)?)).await?;

        let mut work = self.work(actor).await?;
        let others = work.audit_streams(&actor.org.id).await?;
        if others.iter().any(|other| other.name == new.name) {
            return Err(Error::name_taken("stream", &new.name));
        }
        if others.len() >= MAX_STREAMS {
            return Err(Error::Conflict(format!(
                "An organization has at most {MAX_STREAMS} streams. Remove one first."
            )));
        }
        let next = work.audit_head(&actor.org.id).await?.0 + 1;
        let from = Some(new.from.unwrap_or(next)).filter(|from| (1..=next).contains(from)).ok_or_else(|| {
            Error::Invalid(format!("The log has no such event to begin with. Give a number from 1 to {next}."))
        })?;
        let queue = format!("stream-{}", random_hex::<8>());
        let stream = AuditStream {
            org_id: actor.org.id.clone(),
            name: new.name,
            target: receiver.origin()?,
            receiver: work.vault().await?.seal_json(&receiver_purpose(&queue), &receiver)?,
            queue,
            delivered_through: from - 1,
            delivered_at: None,
            created_at: work.now,
        };
        work.insert(&stream).await?;
        work.record(Event::new("stream.added", json!({"name": stream.name, "target": stream.target, "from": from})))
            .await?;
        let view = view(&work, stream).await?;
        work.commit().await?;
        Ok(api::AuditStream { secret: Some(receiver.secret()), ..view })
    }

    pub async fn audit_streams(&self, actor: &Actor) -> Result<Vec<api::AuditStream>> {
        actor.require(Permission::Administer)?;
        let db = self.store.read();
        let streams = db.audit_streams(&actor.org.id).await?;
        let (head, _) = db.audit_head(&actor.org.id).await?;
        let parcels = db.parcels_in(streams.iter().map(|stream| &stream.queue).collect()).await?;
        let of_stream = |stream: AuditStream| {
            let parcel = parcels.iter().find(|parcel| parcel.queue == stream.queue).cloned();
            view_at(head, parcel, stream)
        };
        Ok(streams.into_iter().map(of_stream).collect())
    }

    /// Cuts short the pause after a failure.
    pub async fn audit_stream_retry(&self, actor: &Actor, name: &str) -> Result<api::AuditStream> {
        let mut work = self.work(actor).await?;
        let stream = administered(&work, actor, name).await?;
        if let Some(parcel) = work.first_parcel(&stream.queue).await? {
            let due_at = Some(work.now);
            work.update(&Parcel { due_at, ..parcel }).await?;
            work.signal(Signal::Outbox);
        }
        let view = view(&work, stream).await?;
        work.commit().await.map(|()| view)
    }

    /// The receiver gets one last delivery, so that it can tell the end of a stream from a quiet day. There is no second
    /// attempt: a receiver that is gone for good must not keep its stream alive.
    pub async fn audit_stream_remove(&self, actor: &Actor, name: &str) -> Result<Done> {
        let mut work = self.work(actor).await?;
        let stream = administered(&work, actor, name).await?;
        work.delete(&stream).await?;
        work.empty_queue(&stream.queue).await?;
        let details = json!({"name": name, "target": stream.target, "delivered_through": stream.delivered_through});
        work.record(Event::new("stream.removed", details)).await?;
        let (last, now) = (work.audit_head(&actor.org.id).await?.0, work.now);
        work.commit().await?;
        let first = (stream.delivered_through + 1).max(last - BATCH_EVENTS + 1);
        let ending = match self.deliver(&stream, first, last, now).await {
            Ok(()) => format!("A last delivery, of the events {first} to {last}, told the receiver."),
            Err(error) => format!("The receiver could not be told. {error}"),
        };
        let message =
            format!("The stream {name} is removed. It had got to event {}. {ending}", stream.delivered_through);
        Ok(Done { message })
    }

    /// Posts the next batch of each stream that has none under way.
    pub(crate) async fn feed_audit_streams(&self) -> Result<()> {
        if !self.uses(Feature::AuditStreams) {
            return Ok(());
        }
        for seen in self.store.read().audit_streams_to_feed().await? {
            let mut tx = self.store.begin_in(&seen.org_id).await?;
            if let Some(batch) = next_batch(&tx, &seen.queue).await? {
                tx.post(&seen.org_id, &seen.queue, batch, clock::now()).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// Every attempt sends the same body. Its checkpoint leaves the receiver with proof against a later rewrite.
    pub(crate) async fn send_audit_events(&self, parcel: &Parcel, first: i64, last: i64) -> Result<()> {
        let Some(stream) = self.store.read().audit_stream_of_queue(&parcel.queue).await? else { return Ok(()) };
        self.deliver(&stream, first, last, parcel.created_at).await
    }

    async fn deliver(&self, stream: &AuditStream, first: i64, last: i64, at: DateTime<Utc>) -> Result<()> {
        let db = self.store.read();
        let (org, vault) = (db.get(&stream.org_id).await?, self.store.vault(&stream.org_id).await?);
        let receiver: Receiver = vault.open_json(&receiver_purpose(&stream.queue), &stream.receiver)?;
        let bodies = db.audit_range(&org.id, first, last).await?;
        let events: Vec<AuditEvent> =
            bodies.iter().map(|(_, body)| serde_json::from_str(body)).collect::<Result<_, _>>()?;
        let newest =
            events.last().ok_or_else(|| Error::internal(format!("the audit events from {first} on are missing")))?;
        let checkpoint = Checkpoint::interim(&org.name, newest.seq, &newest.hash, at);
        let body = json!({
            "format_version": FORMAT_VERSION, "type": "audit.events", "org": org.name, "stream": stream.name,
            "events": events, "checkpoint": self.sign_checkpoint(&org, checkpoint).await?,
        });
        // After a backup is restored, other events get the same numbers. They must not pass for a repeat.
        let id = format!("{}-{first}-{last}-{:.16}", stream.queue, newest.hash);
        let allowed = self.allowed_addresses().await?;
        blocking(move || Ok(receiver.send(&id, body.to_string(), &allowed)?)).await
    }

    pub(crate) async fn confirm_audit_events(&self, tx: &mut Tx<'_>, queue: &str, last: i64) -> Result<()> {
        if let Some(stream) = tx.audit_stream_of_queue(queue).await? {
            tx.update(&AuditStream { delivered_through: last, delivered_at: Some(clock::now()), ..stream }).await?;
        }
        Ok(())
    }
}

async fn next_batch(db: &Db<'_>, queue: &str) -> Result<Option<Message>> {
    let Some(stream) = db.audit_stream_of_queue(queue).await? else { return Ok(None) };
    let first = stream.delivered_through + 1;
    let last = db.audit_head(&stream.org_id).await?.0.min(first + BATCH_EVENTS - 1);
    Ok((first <= last && db.first_parcel(queue).await?.is_none()).then_some(Message::AuditEvents { first, last }))
}

async fn administered(db: &Db<'_>, actor: &Actor, name: &str) -> Result<AuditStream> {
    actor.require(Permission::Administer)?;
    let stream = db.audit_streams(&actor.org.id).await?.into_iter().find(|stream| stream.name == name);
    stream.ok_or_else(|| Error::no_such("stream", name, "audit stream list"))
}

async fn view(db: &Db<'_>, stream: AuditStream) -> Result<api::AuditStream> {
    let ((head, _), parcel) = (db.audit_head(&stream.org_id).await?, db.first_parcel(&stream.queue).await?);
    Ok(view_at(head, parcel, stream))
}

fn view_at(head: i64, parcel: Option<Parcel>, stream: AuditStream) -> api::AuditStream {
    let behind = head - stream.delivered_through;
    let (attempts, error, due_at) =
        parcel.map(|parcel| (parcel.attempts, parcel.error, parcel.due_at)).unwrap_or_default();
    api::AuditStream {
        name: stream.name,
        target: stream.target,
        status: match (&error, behind) {
            (Some(_), _) => AuditStreamStatus::Failing,
            (None, 0) => AuditStreamStatus::UpToDate,
            (None, _) => AuditStreamStatus::Sending,
        },
        delivered_through: stream.delivered_through,
        delivered_at: stream.delivered_at,
        behind,
        attempts,
        next_attempt_at: due_at.filter(|_| error.is_some()),
        error,
        created_at: stream.created_at,
        secret: None,
    }
}

fn receiver_purpose(queue: &str) -> String {
    format!("receiver of {queue}")
}
