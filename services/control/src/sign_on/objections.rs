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
    if let Some(caller) = present.filter(|caller| roster.seat(caller.name()).is_some_and(|seat| seat.member.joined)) {
        return Some(format!(
            "This browser is signed in as the member {}, and one person must not have two accounts. If that is you, \
             {LINK}. If not, sign out first.",
            caller.name()
        ));
    }
    (!roster.settings.teams.iter().any(|team| team.admits(&identity.groups))).then(|| in_no_team(identity))
}

/// An address that is not verified counts too, as this only ever refuses.
pub(super) fn lookalike<'a>(roster: &'a Roster, identity: &Identity, except: Option<&str>) -> Option<&'a Seat> {
    let (name, email) = (newcomer::plain_name(&identity.login), email_of(identity));
    let issuer = roster.settings.provider.as_ref().map(|provider| &provider.issuer);
    roster.seats.iter().filter(|seat| Some(seat.member.name.as_str()) != except).find(|seat| {
        // The provider tells its own people apart, even two whose logins make the same name.
        let is_told_apart = seat.link.as_ref().is_some_and(|link| Some(&link.issuer) == issuer);
        email.as_ref().is_some_and(|email| seat.member.emails.contains(email))
            || (!is_told_apart && seat.member.name.eq_ignore_ascii_case(&name))
    })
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
