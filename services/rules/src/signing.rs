//! The second-person rule: who may sign a run's items, and when an item counts as signed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The people who matter to one run, by name.
#[derive(Debug, Clone, Default)]
pub struct Panel {
    /// Those who can approve in the workspace now.
    pub approvers: BTreeSet<String>,
    /// Those who made the change, each with what they did.
    pub makers: BTreeMap<String, Part>,
    pub self_sign_off: bool,
}

/// How someone took part in a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Wrote { commit: String },
    Pushed { commit: String },
    ChangedVariable { key: String },
    AskedForRun,
}

/// The ground on which someone signs. It goes into the audit event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Basis {
    /// The signer had no part in the change.
    SecondPerson,
    /// The workspace lets people sign their own changes.
    SelfSignOff,
    /// Every approver had a part, so any two of them sign.
    OneOfTwo,
    /// Nobody else is able to approve.
    ActedAlone,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("Signing needs the approver role in this workspace.")]
    NotAnApprover,
    #[error("You {part}, so a second person must sign. Ask {}.", others.join(" or "))]
    MadeTheChange { part: Part, others: Vec<String> },
    #[error("Data is lost with {0}. To sign it, type its address exactly (--confirm).")]
    AddressNotTyped(String),
    #[error("Data is lost with {0}. To sign it, give a reason (--reason) that names the backup or migration.")]
    NoReason(String),
}

impl Panel {
    pub fn basis(&self, person: &str) -> Result<Basis, Refusal> {
        if !self.approvers.contains(person) {
            return Err(Refusal::NotAnApprover);
        }
        let others: Vec<String> =
            self.approvers.iter().filter(|name| !self.makers.contains_key(*name)).cloned().collect();
        match self.makers.get(person) {
            _ if self.approvers.len() == 1 => Ok(Basis::ActedAlone),
            None => Ok(Basis::SecondPerson),
            Some(_) if self.self_sign_off => Ok(Basis::SelfSignOff),
            Some(_) if others.is_empty() => Ok(Basis::OneOfTwo),
            Some(part) => Err(Refusal::MadeTheChange { part: part.clone(), others }),
        }
    }

    pub fn eligible(&self) -> Vec<String> {
        self.approvers.iter().filter(|name| self.basis(name).is_ok()).cloned().collect()
    }

    /// Judged by today's panel, so a signature lapses when its signer loses the role or turns out to be a maker.
    pub fn is_signed<'a>(&self, signers: impl IntoIterator<Item = &'a str>) -> bool {
        let signers: BTreeSet<&str> = signers.into_iter().collect();
        let bases: Vec<Basis> = signers.into_iter().filter_map(|signer| self.basis(signer).ok()).collect();
        bases.len() >= 2 || bases.iter().any(|basis| *basis != Basis::OneOfTwo)
    }
}

/// A stateful line takes its typed address and a reason.
pub fn check_stateful(address: &str, typed: &[String], reason: Option<&str>) -> Result<(), Refusal> {
    if !typed.iter().any(|text| text.trim() == address) {
        return Err(Refusal::AddressNotTyped(address.to_owned()));
    }
    match reason {
        Some(reason) if !reason.trim().is_empty() => Ok(()),
        _ => Err(Refusal::NoReason(address.to_owned())),
    }
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Part::Wrote { commit } => write!(f, "wrote or committed {commit:.8}"),
            Part::Pushed { commit } => write!(f, "pushed commit {commit:.8}"),
            Part::ChangedVariable { key } => write!(f, "changed the variable {key}"),
            Part::AskedForRun => write!(f, "asked for this run"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn panel(approvers: &[&str], makers: &[&str]) -> Panel {
        Panel {
            approvers: approvers.iter().map(|name| name.to_string()).collect(),
            makers: makers.iter().map(|name| (name.to_string(), Part::Wrote { commit: "0123456789".into() })).collect(),
            self_sign_off: false,
        }
    }

    #[test]
    fn p4_the_author_cannot_sign() {
        let panel = panel(&["ann", "bo"], &["ann"]);
        let refusal = panel.basis("ann").unwrap_err().to_string();
        assert_eq!(refusal, "You wrote or committed 01234567, so a second person must sign. Ask bo.");
        assert!(!panel.is_signed(["ann"]));
        assert!(panel.is_signed(["bo"]));
    }

    #[test]
    fn when_every_approver_took_part_any_two_sign() {
        let panel = panel(&["ann", "bo", "cy"], &["ann", "bo", "cy"]);
        assert_eq!(panel.basis("ann"), Ok(Basis::OneOfTwo));
        assert!(!panel.is_signed(["ann", "ann"]));
        assert!(!panel.is_signed(["ann", "stranger"]));
        assert!(panel.is_signed(["ann", "cy"]));
    }

    #[test]
    fn a_sole_approver_acts_alone_until_there_is_another() {
        assert_eq!(panel(&["ann"], &["ann"]).basis("ann"), Ok(Basis::ActedAlone));
        assert!(panel(&["ann"], &["ann"]).is_signed(["ann"]));
        assert!(!panel(&["ann", "bo"], &["ann"]).is_signed(["ann"]));
    }

    #[test]
    fn self_sign_off_admits_makers_but_only_approvers() {
        let panel = Panel { self_sign_off: true, ..panel(&["ann", "bo"], &["ann", "cy"]) };
        assert_eq!(panel.basis("ann"), Ok(Basis::SelfSignOff));
        assert_eq!(panel.basis("cy"), Err(Refusal::NotAnApprover));
    }

    #[test]
    fn a_stateful_line_takes_its_address_and_a_reason() {
        let typed = [" db.orders ".to_owned()];
        assert_eq!(check_stateful("db.orders", &typed, Some("snapshot 12")), Ok(()));
        assert!(matches!(check_stateful("db.order", &typed, Some("x")), Err(Refusal::AddressNotTyped(_))));
        assert!(matches!(check_stateful("db.orders", &typed, Some(" \n")), Err(Refusal::NoReason(_))));
    }
}
