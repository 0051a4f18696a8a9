//! What this process remembers of a set of credentials between calls. All of it can be learnt again from the forge.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::answer::Answer;
use super::app::Grant;
use super::{Access, Account, Project};

const FORGET_AFTER: Duration = Duration::from_secs(2 * 60 * 60);
/// GitHub asks for a second between the writes of a large number, and takes 80 a minute.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);
const WRITES_AT_ONCE: u32 = 20;

type Memories = HashMap<Vec<u8>, (Instant, Arc<Memory>)>;

static MEMORIES: LazyLock<Mutex<Memories>> = LazyLock::new(Mutex::default);

#[derive(Default)]
pub(super) struct Memory {
    /// By project. It stays locked while a token is made, so that calls at the same moment share one.
    pub grants: Mutex<HashMap<String, Grant>>,
    pub me: Mutex<Option<Account>>,
    pub quiet_until: Mutex<Option<Instant>>,
    /// By path and query, the last answer for each list that is polled.
    pub polled: Mutex<HashMap<String, Answer>>,
    /// When the writes so far would have ended, had each waited its turn.
    writes_until: Mutex<Option<Instant>>,
}

impl Memory {
    /// Books a write, and says how long it must wait.
    pub fn pause_before_write(&self, now: Instant) -> Duration {
        let mut until = lock(&self.writes_until);
        let end = until.map_or(now, |end| end.max(now)) + BETWEEN_WRITES;
        *until = Some(end);
        (end - now).saturating_sub(BETWEEN_WRITES * WRITES_AT_ONCE)
    }
}

/// The secret is part of the key, so only those who hold it get what was learnt with it.
pub(super) fn of(project: &Project, access: &Access) -> Arc<Memory> {
    // A forge counts calls per token, or per installation, of which an App has one for each owner.
    let owner = project.path.split('/').next().unwrap_or_default();
    let holder = match access {
        Access::Token { token } => token.clone(),
        Access::App { app_id, private_key } => format!("{owner} {app_id} {private_key}"),
    };
    let key = Sha256::digest(format!("{} {holder}", project.api_url)).to_vec();
    let mut memories = lock(&MEMORIES);
    memories.retain(|_, (used, _)| used.elapsed() < FORGET_AFTER);
    let (used, memory) = memories.entry(key).or_insert_with(|| (Instant::now(), Arc::default()));
    *used = Instant::now();
    Arc::clone(memory)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
