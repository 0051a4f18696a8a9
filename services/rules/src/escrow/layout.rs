//! The names of the files in escrow. People read them without Interlock, so a change needs a new [`TOP`].

use chrono::{DateTime, Utc};

pub const TOP: &str = "interlock-escrow-v1";
pub const GUIDE_FILE: &str = "interlock-escrow-v1/README.txt";
pub const GUIDE: &str = include_str!("guide.txt");
pub const STATE_ENDING: &str = ".tfstate.age";
pub const DESCRIPTION_ENDING: &str = ".workspace.json.age";
const TIME: &str = "%Y%m%dT%H%M%SZ";
const FINE_TIME: &str = "%Y%m%dT%H%M%S%.3fZ";

/// What names one copy of one state. Names sort by the time of the state, and not by its serial, which starts again
/// with each lineage.
pub struct CopyName<'a> {
    pub org: &'a str,
    pub workspace: &'a str,
    /// It never was the current state, so it must not pass for the newest.
    pub is_set_aside: bool,
    pub written_at: DateTime<Utc>,
    /// Orders the states of one second.
    pub number: i64,
    pub serial: i64,
    pub objects: i64,
    /// Puts a copy for new recipients, or with new settings, after the one before.
    pub copied_at: DateTime<Utc>,
    /// Of the encrypted state, in hexadecimal. With it, no two different files have one name, whichever server wrote them.
    pub sha256: &'a str,
}

impl CopyName<'_> {
    /// The path below the place, without its ending.
    pub fn stem(&self) -> String {
        let CopyName { org, workspace, number, serial, objects, sha256, .. } = self;
        let aside = if self.is_set_aside { "set-aside/" } else { "" };
        let (written, copied) = (self.written_at.format(TIME), self.copied_at.format(FINE_TIME));
        format!(
            "{TOP}/{org}/{workspace}/{aside}{written}-{number:07}-serial-{serial}-objects-{objects}-copied-{copied}-{sha256:.12}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stem(written: i64, number: i64, serial: i64, copied: i64) -> String {
        let at = |seconds| DateTime::from_timestamp(seconds, 0).unwrap();
        let (org, workspace, sha256, objects) = ("acme", "prod", "0123456789abcdef", 3);
        let (written_at, copied_at) = (at(written), at(copied));
        CopyName { org, workspace, is_set_aside: false, written_at, number, serial, objects, copied_at, sha256 }.stem()
    }

    #[test]
    fn the_last_name_is_the_latest_copy_of_the_newest_state() {
        let stems = [stem(0, 9, 9, 50), stem(0, 10, 10, 40), stem(0, 10, 10, 60), stem(1, 2, 1, 2)];
        assert!(stems.is_sorted(), "{stems:#?}");
        assert_eq!(
            stems[3],
            "interlock-escrow-v1/acme/prod/19700101T000001Z-0000002-serial-1-objects-3-copied-19700101T000002.000Z-0123456789ab"
        );
        assert!(GUIDE_FILE.starts_with(TOP) && GUIDE.contains(STATE_ENDING) && GUIDE.contains(DESCRIPTION_ENDING));
    }
}
