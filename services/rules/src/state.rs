//! Which state writes become current.

/// A state's place in its history.
#[derive(Debug, Clone, Copy)]
pub struct Position<'a> {
    pub lineage: &'a str,
    pub serial: u64,
}

/// Why a state from a runner is kept as a candidate instead of becoming current.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SetAside {
    #[error("It came from a runner that no longer held the lease.")]
    Fenced,
    #[error("The engine could not write it to the backend, and left it in errored.tfstate.")]
    Unsaved,
    #[error("The apply wrote it, but its lineage is not the workspace's.")]
    OtherLineage,
    #[error("The apply wrote it, but its serial is lower than the current one.")]
    OlderSerial,
    #[error("The apply wrote it, but it cannot be read as a state.")]
    Unreadable,
}

impl SetAside {
    /// Two people have already released the workspace from a fenced runner. In the other cases, the current state
    /// may lack what the apply did, and nobody has looked yet.
    pub fn holds_workspace(self) -> bool {
        self != SetAside::Fenced
    }
}

/// `written` is `None` for bytes that are not a state.
pub fn check_write(
    holds_lease: bool,
    unsaved: bool,
    current: Position<'_>,
    written: Option<Position<'_>>,
) -> Result<(), SetAside> {
    match written {
        _ if !holds_lease => Err(SetAside::Fenced),
        _ if unsaved => Err(SetAside::Unsaved),
        None => Err(SetAside::Unreadable),
        Some(written) if written.lineage != current.lineage => Err(SetAside::OtherLineage),
        Some(written) if written.serial < current.serial => Err(SetAside::OlderSerial),
        Some(_) => Ok(()),
    }
}

/// The position that a pushed, restored or adopted state takes. Serials only rise, so that engines accept what
/// follows. An `errored.tfstate` of a first apply has no lineage, and takes the workspace's.
pub fn replacement_position<'a>(current: Position<'a>, given: Position<'a>) -> Position<'a> {
    Position {
        lineage: if given.lineage.is_empty() { current.lineage } else { given.lineage },
        serial: given.serial.max(current.serial + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CURRENT: Position<'_> = Position { lineage: "one", serial: 5 };

    #[test]
    fn p5_only_the_lease_holder_continues_the_history() {
        let next = Some(Position { serial: 7, ..CURRENT });
        assert_eq!(check_write(true, false, CURRENT, next), Ok(()));
        assert_eq!(check_write(false, false, CURRENT, next), Err(SetAside::Fenced));
        assert_eq!(check_write(true, true, CURRENT, next), Err(SetAside::Unsaved));
        assert_eq!(check_write(true, false, CURRENT, None), Err(SetAside::Unreadable));
        let older = Some(Position { serial: 4, ..CURRENT });
        assert_eq!(check_write(true, false, CURRENT, older), Err(SetAside::OlderSerial));
        let foreign = Some(Position { lineage: "two", serial: 9 });
        assert_eq!(check_write(true, false, CURRENT, foreign), Err(SetAside::OtherLineage));
    }

    #[test]
    fn a_replacement_never_lowers_the_serial() {
        let restored = replacement_position(CURRENT, Position { lineage: "", serial: 2 });
        assert_eq!((restored.lineage, restored.serial), ("one", 6));
        let moved_in = replacement_position(CURRENT, Position { lineage: "two", serial: 90 });
        assert_eq!((moved_in.lineage, moved_in.serial), ("two", 90));
    }
}
