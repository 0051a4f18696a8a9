//! Counting calls in Redis, for all servers together.

use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use redis::Script;

use super::link::{ANSWER_WITHIN, Link, PULSE};

/// The most that Redis can delay a call.
const COUNT_WITHIN: Duration = Duration::from_millis(250);
const MINUTE_IN_MICROS: u64 = 60_000_000;

/// The key holds the time at which the allowance is full again, and ends then. Gives the microseconds to wait.
const COUNT: &str = "
    local time = redis.call('TIME')
    local now = time[1] * 1000000 + time[2]
    local full_at = math.max(tonumber(redis.call('GET', KEYS[1])) or now, now) + ARGV[1]
    local wait = full_at - now - ARGV[2]
    if wait > 0 then return wait end
    redis.call('SET', KEYS[1], string.format('%.0f', full_at), 'PX', math.floor((full_at - now) / 1000) + 1)
    return 0";

pub(super) struct Rates {
    script: Script,
    failed_at: Mutex<Option<Instant>>,
}

impl Default for Rates {
    fn default() -> Rates {
        Rates { script: Script::new(COUNT), failed_at: Mutex::default() }
    }
}

impl Rates {
    pub async fn count(&self, link: &Link, key: &str, per_minute: NonZeroU32) -> Option<Result<(), Duration>> {
        let failed_at = || self.failed_at.lock().unwrap_or_else(PoisonError::into_inner);
        // By then the link has noticed a Redis that hangs.
        if failed_at().is_some_and(|at| at.elapsed() < PULSE + ANSWER_WITHIN) {
            return None;
        }
        let mut connection = link.connection()?;
        let mut call = self.script.key(format!("{}:rate:{key}", link.prefix));
        call.arg(MINUTE_IN_MICROS / u64::from(per_minute.get())).arg(MINUTE_IN_MICROS);
        match tokio::time::timeout(COUNT_WITHIN, call.invoke_async::<u64>(&mut connection)).await {
            Ok(Ok(0)) => Some(Ok(())),
            Ok(Ok(wait)) => Some(Err(Duration::from_micros(wait))),
            failure => {
                match failure {
                    Ok(Err(error)) => {
                        tracing::warn!(%error, "Redis cannot count calls, so this server counts them for itself");
                    }
                    _ => tracing::debug!("a call waited for Redis in vain"),
                }
                *failed_at() = Some(Instant::now());
                None
            }
        }
    }
}
