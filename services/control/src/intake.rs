//! Reads the bodies of requests, within the memory and the time that a server gives them.
//!
//! Large bodies share one room, of which no sender gets more than half. Small ones always pass, so that nobody can crowd
//! out a heartbeat, an approval or the usual webhook.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use interlock_protocol::artifact;
use interlock_rules::pools::Size;
use interlock_store::OrgId;

use crate::{Actor, Control, Error, JobPass, Result};

const SMALL_BYTES: usize = 256 << 10;
const STRANGERS_BYTES: usize = 128 << 20;
/// The largest body that any route takes.
const SENDER_BYTES: usize = artifact::MAX_BYTES;
const ROOM_BYTES: usize = 2 * SENDER_BYTES;
const STRANGERS_SECONDS: u64 = 30;
/// Without an end, a sender that has vanished would keep its part of the room.
const SENDER_MINUTES: u64 = 15;
const RETRY_SECONDS: u64 = 30;

/// Whom a body counts against.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Sender {
    /// Has shown no token.
    Stranger,
    /// One of its members or jobs.
    Organization(OrgId),
    /// Has a token, and acts outside any organization.
    Other,
}

/// The bytes of each sender's large bodies.
#[derive(Default)]
pub(crate) struct Room(Mutex<HashMap<Sender, usize>>);

/// One body's part of the room. Keep it for as long as the body, or what is made of it.
pub struct Place {
    room: Arc<Room>,
    sender: Sender,
    bytes: usize,
}

impl From<&Actor> for Sender {
    fn from(actor: &Actor) -> Sender {
        Sender::Organization(actor.org.id.clone())
    }
}

impl From<&JobPass> for Sender {
    fn from(pass: &JobPass) -> Sender {
        Sender::Organization(pass.org.id.clone())
    }
}

impl Control {
    /// A body that declares more than `limit` is refused before any of it is read.
    pub async fn receive<C: AsRef<[u8]>, E: Display>(
        &self,
        sender: Sender,
        mut chunks: impl Stream<Item = Result<C, E>> + Unpin,
        declared_bytes: usize,
        limit: usize,
    ) -> Result<(Vec<u8>, Place)> {
        if declared_bytes > limit {
            return Err(too_large(limit));
        }
        let is_stranger = sender == Sender::Stranger;
        let read = async {
            let (mut body, mut place) = (Vec::new(), Place { room: Arc::clone(&self.room), sender, bytes: 0 });
            while let Some(chunk) = chunks.next().await {
                let chunk =
                    chunk.map_err(|error| Error::Invalid(format!("The body was cut off ({error}). Send it again.")))?;
                let chunk: &[u8] = chunk.as_ref();
                if body.len() + chunk.len() > limit {
                    return Err(too_large(limit));
                }
                place.grow_to(body.len() + chunk.len())?;
                body.extend_from_slice(chunk);
            }
            Ok((body, place))
        };
        let seconds = if is_stranger { STRANGERS_SECONDS } else { SENDER_MINUTES * 60 };
        tokio::time::timeout(Duration::from_secs(seconds), read).await.map_err(|_| too_slow(is_stranger))?
    }
}

impl Place {
    fn grow_to(&mut self, bytes: usize) -> Result<()> {
        if bytes <= SMALL_BYTES {
            return Ok(());
        }
        let mut held = self.room.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (more, own) = (bytes - self.bytes, held.get(&self.sender).copied().unwrap_or(0));
        let share = if self.sender == Sender::Stranger { STRANGERS_BYTES } else { SENDER_BYTES };
        if own + more > share || held.values().sum::<usize>() + more > ROOM_BYTES {
            let message = format!("Too many large bodies are arriving. Send it again in {RETRY_SECONDS} seconds.");
            return Err(Error::Throttled { message, retry_after_seconds: RETRY_SECONDS });
        }
        held.insert(self.sender.clone(), own + more);
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if self.bytes > 0 {
            let mut held = self.room.0.lock().unwrap_or_else(PoisonError::into_inner);
            let rest = held.remove(&self.sender).unwrap_or(0).saturating_sub(self.bytes);
            if rest > 0 {
                held.insert(self.sender.clone(), rest);
            }
        }
    }
}

fn too_large(limit: usize) -> Error {
    let size = Size(limit as u64);
    Error::TooLarge(format!("The body is larger than {size}, the most that this route takes. Send less."))
}

/// A runner repeats a call that was throttled, so one that was paused still delivers its state.
fn too_slow(is_stranger: bool) -> Error {
    let late = |time: String| format!("The body did not arrive within {time}. Send it again.");
    match is_stranger {
        true => Error::Invalid(late(format!("{STRANGERS_SECONDS} seconds"))),
        false => Error::Throttled { message: late(format!("{SENDER_MINUTES} minutes")), retry_after_seconds: 1 },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(room: &Arc<Room>, sender: &Sender, bytes: usize) -> Option<Place> {
        let mut place = Place { room: Arc::clone(room), sender: sender.clone(), bytes: 0 };
        place.grow_to(bytes / 2).and_then(|()| place.grow_to(bytes)).is_ok().then_some(place)
    }

    #[test]
    fn p9_one_organization_fills_only_half_of_the_room_and_small_bodies_always_pass() {
        let room = Arc::<Room>::default();
        let [one, two, three] = [(); 3].map(|()| Sender::Organization(OrgId::generate()));
        let first = take(&room, &one, artifact::MAX_BYTES).unwrap();
        assert!(take(&room, &one, SMALL_BYTES + 1).is_none());
        assert!(take(&room, &Sender::Stranger, STRANGERS_BYTES + 1).is_none());

        let second = take(&room, &two, artifact::MAX_BYTES).unwrap();
        assert!(take(&room, &three, SMALL_BYTES + 1).is_none());
        assert!(take(&room, &one, SMALL_BYTES).is_some());

        drop(first);
        assert!(take(&room, &three, artifact::MAX_BYTES).is_some());
        drop(second);
        assert!(room.0.lock().unwrap().is_empty());
    }
}
