//! Which changes take two people, and who can be the second.

use std::collections::BTreeSet;

use crate::access::Role;

/// The settings of a workspace that decide what can be applied, and by whose word.
#[derive(Debug, Clone, Copy)]
pub struct Gates<'a> {
    pub repo: &'a str,
    pub branch: &'a str,
    pub directory: &'a str,
    /// The engines read different files of one directory.
    pub engine: &'a str,
    pub auto_apply: bool,
    pub self_sign_off: bool,
    pub declared_new: bool,
}

/// The settings whose change weakens a gate.
pub fn weakened(before: Gates<'_>, after: Gates<'_>) -> Vec<&'static str> {
    let changes = [
        ("repo", before.repo != after.repo),
        ("branch", before.branch != after.branch),
        ("dir", before.directory != after.directory),
        ("engine", before.engine != after.engine),
        ("auto_apply", after.auto_apply && !before.auto_apply),
        ("self_sign_off", after.self_sign_off && !before.self_sign_off),
        ("new", after.declared_new && !before.declared_new),
    ];
    changes.into_iter().filter_map(|(name, weakens)| weakens.then_some(name)).collect()
}

/// Making someone an approver or an admin.
pub fn is_promotion(before: Option<Role>, after: Option<Role>) -> bool {
    after > before && after.is_some_and(Role::approves)
}

/// One approver acts alone, so getting down to one switches the second-person rule off.
pub fn loses_second_person(approvers_before: usize, approvers_after: usize) -> bool {
    approvers_before >= 2 && approvers_after < 2
}

/// A person whose address is dropped could sign their own commits.
pub fn drops_an_address(before: &[String], after: &[String]) -> bool {
    before.iter().any(|address| !after.contains(address))
}

/// Who asks. A service token acts for the person who made it, or one person could be both parties.
#[derive(Debug, Clone, Copy)]
pub struct Requester<'a> {
    pub responsible: &'a str,
    pub is_person: bool,
}

impl Requester<'_> {
    /// Whether the change needs no second party, because nobody else is able to approve.
    pub fn acts_alone(self, approvers: &BTreeSet<String>) -> bool {
        self.is_person && is_sole(self.responsible, approvers)
    }

    pub fn may_be_confirmed_by(self, person: &str, approvers: &BTreeSet<String>) -> bool {
        approvers.contains(person) && (person != self.responsible || is_sole(person, approvers))
    }
}

fn is_sole(person: &str, approvers: &BTreeSet<String>) -> bool {
    approvers.len() == 1 && approvers.contains(person)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn people(names: &[&str]) -> BTreeSet<String> {
        names.iter().map(|name| name.to_string()).collect()
    }

    #[test]
    fn only_loosening_weakens() {
        let strict = Gates {
            repo: "infra",
            branch: "main",
            directory: "",
            engine: "tofu",
            auto_apply: false,
            self_sign_off: false,
            declared_new: false,
        };
        let loose = Gates { auto_apply: true, self_sign_off: true, ..strict };
        assert_eq!(weakened(strict, loose), ["auto_apply", "self_sign_off"]);
        assert!(weakened(loose, strict).is_empty());
        assert_eq!(weakened(strict, Gates { branch: "other", ..strict }), ["branch"]);
    }

    #[test]
    fn promotions_are_rises_to_approver_or_above() {
        assert!(is_promotion(None, Some(Role::Approver)) && is_promotion(Some(Role::Approver), Some(Role::Admin)));
        assert!(!is_promotion(None, Some(Role::Operator)) && !is_promotion(Some(Role::Admin), Some(Role::Approver)));
    }

    #[test]
    fn nobody_seconds_their_own_request_or_their_own_token() {
        for is_person in [true, false] {
            let requester = Requester { responsible: "ann", is_person };
            let both = people(&["ann", "bo"]);
            assert!(!requester.acts_alone(&both) && !requester.may_be_confirmed_by("ann", &both));
            assert!(requester.may_be_confirmed_by("bo", &both) && !requester.may_be_confirmed_by("cy", &both));
        }
    }

    #[test]
    fn a_sole_approver_acts_alone_but_a_token_never_does() {
        let sole = people(&["ann"]);
        assert!(Requester { responsible: "ann", is_person: true }.acts_alone(&sole));
        let token = Requester { responsible: "ann", is_person: false };
        assert!(!token.acts_alone(&sole) && token.may_be_confirmed_by("ann", &sole));
    }
}
