//! Compares a listing of what exists with what the states manage.

mod aws;
mod listing;
mod table;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};

use interlock_config::address;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::aws::{Arn, Class, Kind};
pub use self::listing::{Listing, ListingError, MAX_LISTING_BYTES};
use crate::inventory::Entry;
use crate::pattern::Patterns;

/// An object as a listing gives it. Listings differ in what they know.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub arn: Option<String>,
    pub id: Option<String>,
    pub name: Option<String>,
    /// AWS Config's name for its type, or a provider's.
    pub kind: Option<String>,
    pub region: Option<String>,
    pub account: Option<String>,
    pub tags: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UnmanagedObject {
    /// Its ARN, or else its id.
    pub identifier: String,
    pub name: Option<String>,
    /// The provider's type where it is known, and otherwise the listing's.
    #[serde(rename = "type")]
    pub resource_type: Option<String>,
    pub region: Option<String>,
    pub listing: String,
    /// Null where its type, or the identifier that an import takes, is not known.
    pub import_block: Option<String>,
    /// The pattern that ignores it.
    pub ignored_by: Option<String>,
}

/// The objects of all states, by each name that a listing may give them.
pub struct Managed<'a>(HashMap<&'a str, Vec<&'a Entry>>);

impl Listed {
    fn identifier(&self) -> &str {
        [&self.arn, &self.id, &self.name].into_iter().flatten().next().map_or("", String::as_str)
    }

    fn parsed_arn(&self) -> Option<Arn<'_>> {
        Arn::parse(self.arn.as_deref()?)
    }

    fn region(&self) -> Option<&str> {
        self.parsed_arn().map(|arn| arn.region).or(self.region.as_deref()).filter(|region| aws::is_region(region))
    }

    /// The provider's type.
    fn resource_type(&self) -> Option<&str> {
        let own = self.kind.as_deref().filter(|kind| kind.contains('_') && hcl_name(kind) == *kind);
        own.or_else(|| Some(&Kind::of(self)?.resource_type))
    }

    fn import_id(&self) -> Option<String> {
        match Kind::of(self).filter(|kind| Some(&*kind.resource_type) == self.resource_type()) {
            Some(kind) => kind.import_id(self),
            None => self.id.clone(),
        }
    }

    fn short_name(&self) -> Option<&str> {
        let tag = self.tags.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case("name")).map(|(_, value)| value);
        tag.or(self.name.as_ref()).map(String::as_str)
    }
}

impl<'a> Managed<'a> {
    pub fn of(entries: impl IntoIterator<Item = &'a Entry>) -> Managed<'a> {
        let mut by_name: HashMap<&str, Vec<&Entry>> = HashMap::new();
        for entry in entries {
            let names =
                [&entry.real_id, &entry.arn, &entry.import_id].into_iter().flatten().map(|name| aws::bare(name));
            let ending = entry.arn.as_deref().and_then(Arn::parse).map(|arn| arn.last_part());
            names.chain(ending).for_each(|name| by_name.entry(name).or_default().push(entry));
        }
        Managed(by_name)
    }

    /// A name alone does not tell: a role and a bucket can share one, and so can the roles of two accounts.
    pub fn has(&self, listed: &Listed) -> bool {
        let (arn, resource_type) = (listed.parsed_arn(), listed.resource_type());
        let named = |name: &str| self.0.get(name).into_iter().flatten().copied();
        let is_itself = |entry: &Entry| !aws::borrows_arn(&entry.resource_type, resource_type);
        if listed.arn.as_deref().is_some_and(|arn| named(aws::bare(arn)).any(is_itself)) {
            return true;
        }
        let (account, class) = (arn.map(|arn| arn.account).or(listed.account.as_deref()), Class::of(listed));
        let fits = |entry: &Entry| {
            let own = entry.arn.as_deref().and_then(Arn::parse);
            let is_of_type = match (resource_type, &class) {
                (Some(listed), _) => aws::is_same_type(listed, &entry.resource_type),
                (None, Some(class)) => class.has(&entry.resource_type, own),
                (None, None) => own.is_some() || !aws::borrows_name(&entry.resource_type),
            };
            is_of_type
                && own.is_none_or(|own| {
                    own.may_be_in(account, listed.region()) && arn.is_none_or(|arn| arn.resource == own.resource)
                })
        };
        // Many types share a tag-like name, so it counts only for a known type, whose id a state would not hold.
        let has_random_id = Kind::of(listed).is_some_and(Kind::is_known_by_id) && listed.id.is_some();
        let is_typed = resource_type.is_some() || class.as_ref().is_some_and(|class| !class.has_random_ids());
        let name_tells = (is_typed && !has_random_id) || (listed.id.is_none() && arn.is_none());
        let (name, import_id) = (listed.name.as_deref().filter(|_| name_tells), listed.import_id());
        let names = [listed.id.as_deref(), name, arn.map(|arn| arn.last_part()), import_id.as_deref()];
        names.into_iter().flatten().flat_map(named).any(fits)
    }
}

/// The objects that no state has, each once. `listings` go by name.
pub fn find<'a>(
    listings: impl IntoIterator<Item = (&'a str, &'a Listing)>,
    managed: &Managed<'_>,
    ignore: &[String],
) -> Vec<UnmanagedObject> {
    let (patterns, mut seen, mut addresses) = (Patterns::new(ignore), HashSet::new(), HashMap::new());
    let all = listings.into_iter().flat_map(|(name, listing)| listing.objects.iter().map(move |one| (name, one)));
    let mut found = Vec::new();
    for (listing, listed) in all.filter(|(_, listed)| !managed.has(listed)) {
        if !seen.insert((
            listed.identifier(),
            listed.resource_type(),
            listed.region(),
            listed.arn.is_none().then_some(&listed.account),
        )) {
            continue;
        }
        let tags: Vec<String> = listed.tags.iter().map(|(key, value)| format!("tag:{key}={value}")).collect();
        let given = [&listed.arn, &listed.id, &listed.name, &listed.kind].into_iter().flatten().chain(&tags);
        let names: Vec<&str> = given.map(String::as_str).chain(listed.resource_type()).collect();
        let ignored_by = patterns.matching(&names).map(str::to_owned);
        found.push(UnmanagedObject {
            identifier: listed.identifier().to_owned(),
            name: listed.short_name().map(str::to_owned),
            resource_type: listed.resource_type().or(listed.kind.as_deref()).map(str::to_owned),
            region: listed.region().map(str::to_owned),
            listing: listing.to_owned(),
            import_block: import_block(listed, &mut addresses),
            ignored_by,
        });
    }
    found.sort_by(|one, other| (&one.resource_type, &one.identifier).cmp(&(&other.resource_type, &other.identifier)));
    found
}

/// `taken` counts how often each address has been given out.
fn import_block(listed: &Listed, taken: &mut HashMap<String, usize>) -> Option<String> {
    let (resource_type, id) = (listed.resource_type()?, listed.import_id()?);
    let ending = id.rsplit(['/', ':']).next().unwrap_or_default();
    let mut to =
        format!("{resource_type}.{}", hcl_name(listed.short_name().filter(|name| name.is_ascii()).unwrap_or(ending)));
    let uses = taken.entry(to.clone()).and_modify(|uses| *uses += 1).or_insert(1);
    if *uses > 1 {
        // No other name has a hyphen.
        to = format!("{to}-{uses}");
    }
    Some(format!("import {{\n  to = {to}\n  id = \"{}\"\n}}\n", address::escape(&id)))
}

fn hcl_name(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_ascii_lowercase();
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) { name } else { format!("object_{name}") }
}
