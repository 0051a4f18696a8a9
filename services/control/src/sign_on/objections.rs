//! Why someone whom the provider vouches for is turned away.
//!
//! A name or an address that matches a member opens nothing. It only stops a second account from being made for what
//! may be one person, who could then be their own second person.

use interlock_connectors::oidc::Identity;
use interlock_rules::names;
use interlock_rules::sign_on::newcomer;
use interlock_store::sign_on::Link;

use crate::Caller;
use crate::access::{Roster, Seat};
use crate::requests::differences;

pub(super) fn objection_to_newcomer(roster: &Roster, identity: &Identity, present: Option<&Caller>) -> Option<String> {
    const LINK: &str = "sign in with that account's password, and link it on your account page";
    if let Some(Seat { member, .. }) = lookalike(roster, identity, None) {
        let way = if member.joined { "" } else { "accept the invitation, " };
        return Some(format!(
            "The member {} has your name or address, and one person must not have two accounts. If that is you, {way}\
             {LINK}. If not, ask an admin of the organization.",
            member.name
        ));
    }
    if let Some(link) = removed_lookalike(roster, identity) {
        return Some(resembles_removed(link));
    }
    if let Some(caller) = present.filter(|caller| roster.seat(caller.name()).is_some_and(|seat| seat.member.joined)) {
        return Some(format!(
            "This browser is signed in as the member {}, and one person must not have two accounts. If that is you, \
             {LINK}. If not, sign out first.",
            caller.name()
        ));
    }
    (!roster.settings.teams.iter().any(|team| team.admits(&identity.groups))).then(|| in_no_team(identity))
}

pub(super) fn lookalike<'a>(roster: &'a Roster, identity: &Identity, except: Option<&str>) -> Option<&'a Seat> {
    roster.seats.iter().filter(|seat| Some(seat.member.name.as_str()) != except).find(|seat| {
        // The provider tells its own people apart, even two whose logins make the same name. A login that is in no
        // team tells nothing: where anyone can register, a member could link a spare one and keep their real one free.
        let is_told_apart = seat
            .link
            .as_ref()
            .is_some_and(|link| roster.is_current(link) && (!link.teams.is_empty() || link.own.highest().is_none()));
        has_address(identity, &seat.member.emails) || (!is_told_apart && has_name(identity, &seat.member.name))
    })
}

/// Among those whom the present provider cannot name by their subject.
pub(super) fn removed_lookalike<'a>(roster: &'a Roster, identity: &Identity) -> Option<&'a Link> {
    roster.removed.iter().filter(|link| !roster.is_current(link)).find(|link| {
        has_name(identity, &link.person)
            || link.removed_with.as_ref().is_some_and(|emails| has_address(identity, emails))
    })
}

fn has_name(identity: &Identity, name: &str) -> bool {
    name.eq_ignore_ascii_case(&newcomer::plain_name(&identity.login))
}

/// An address that is not verified counts too, as this only ever refuses.
fn has_address(identity: &Identity, emails: &[String]) -> bool {
    email_of(identity).is_some_and(|email| emails.contains(&email))
}

pub(super) fn email_of(identity: &Identity) -> Option<String> {
    names::email(identity.email.as_deref()?).ok()
}

pub(super) fn in_no_team(identity: &Identity) -> String {
    let groups: Vec<&str> = identity.groups.iter().map(String::as_str).collect();
    let sent = if groups.is_empty() { "none".to_owned() } else { differences::some_of(&groups) };
    format!(
        "None of your groups is in a team of this organization (the provider sent: {sent:.300}). Ask one of its admins."
    )
}

pub(super) fn was_removed(link: &Link) -> String {
    format!(
        "You were removed from this organization. An admin can let you back with `interlock sso readmit {}`.",
        link.person
    )
}

pub(super) fn resembles_removed(link: &Link) -> String {
    let name = &link.person;
    format!(
        "{name} had your name or address, and was removed from this organization. An admin can let you in with `interlock sso readmit {name}`."
    )
}
