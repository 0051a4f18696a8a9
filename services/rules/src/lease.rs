//! When a silent runner counts as gone.

use chrono::{DateTime, TimeDelta, Utc};

/// `listening_since` is when the server last became able to hear heartbeats: its own downtime is not the runner's.
pub fn has_lapsed(
    last_heartbeat: DateTime<Utc>,
    listening_since: DateTime<Utc>,
    timeout: TimeDelta,
    now: DateTime<Utc>,
) -> bool {
    now - last_heartbeat.max(listening_since) > timeout
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn downtime_of_the_server_does_not_count() {
        let at = |seconds| DateTime::UNIX_EPOCH + TimeDelta::seconds(seconds);
        let timeout = TimeDelta::seconds(60);
        assert!(has_lapsed(at(0), at(0), timeout, at(61)));
        assert!(!has_lapsed(at(0), at(3600), timeout, at(3659)));
        assert!(has_lapsed(at(0), at(3600), timeout, at(3661)));
    }
}
