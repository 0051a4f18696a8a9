//! Replacements that create first, under a name that the old object still holds.

use super::Entries;
use crate::catalogue::Known;
use crate::lines::Context;
use crate::plan::ResourceChange;
use crate::value::Value;
use crate::words::listed;
use crate::{Finding, FindingKind};

/// A name needs to be unique only within these.
const SCOPES: [&str; 12] = [
    "region",
    "project",
    "zone",
    "vpc_id",
    "resource_group_name",
    "namespace",
    "metadata.namespace",
    "zone_id",
    "cluster",
    "bucket",
    "function_name",
    "type",
];
/// Types outside the catalogue, by their ending, whose unique name is not the usual one or that have none.
const NAMED_OTHERWISE: [(&str, &[&str]); 6] = [
    ("_file", &["filename"]),
    ("_key_pair", &["key_name"]),
    ("_s3_object", &["key"]),
    ("_lambda_permission", &["statement_id"]),
    ("_api_gateway_rest_api", &[]),
    ("_apigatewayv2_api", &[]),
];

pub(super) fn finding(context: &Context, entries: &Entries) -> Option<Finding> {
    let colliding = entries.iter().filter(|(entry, _)| entry.change.creates_first()).filter_map(|(entry, _)| {
        let values = entry.values(None);
        let (path, _) = unique_name(entry, &values.live)
            .filter(|(path, name)| values.planned.at(path).and_then(Value::text) == Some(name))?;
        let is_set = |path: &str| {
            context
                .wiring
                .declaration(&entry.block())
                .is_some_and(|written| written.find(&path.split('.').collect::<Vec<_>>()).is_some())
        };
        let follows_a_new_scope =
            SCOPES.into_iter().any(|scope| values.planned.at(scope) == Some(&Value::Unknown) && is_set(scope));
        let moves_away = follows_a_new_scope || in_other_scopes(&values.live, &values.planned);
        (!moves_away).then(|| format!("{} ({path})", context.masker.mask_address(&entry.address)))
    });
    let message = format!(
        "The new object is created before the old one goes, and under the same name: {}. Where names must be unique, \
         the apply fails, or the destroy takes the new object along. Give it another name or a name prefix, or drop \
         create_before_destroy, which it can also inherit from what depends on it.",
        listed(colliding)?
    );
    Some(super::finding(FindingKind::CreateFirstNameCollision, "", message))
}

/// The attribute by which the provider tells this object from others of its type, and its value.
pub(super) fn unique_name<'v>(entry: &ResourceChange, object: &'v Value) -> Option<(String, &'v str)> {
    let listed = Known::of(&entry.resource_type).unique_names();
    let usual = if listed.is_empty() { usual_names(&entry.resource_type) } else { Vec::new() };
    let paths = if listed.is_empty() { &usual[..] } else { listed };
    paths.iter().find_map(|path| Some((path.clone(), object.at(path)?.text().filter(|name| !name.is_empty())?)))
}

/// Whether the two are known to lie in different places, and so can share a name.
pub(super) fn in_other_scopes(old: &Value, new: &Value) -> bool {
    fn scope<'v>(object: &'v Value, path: &str) -> Option<&'v str> {
        object.at(path)?.text().filter(|name| !name.is_empty())
    }
    SCOPES.into_iter().any(|path| scope(old, path).zip(scope(new, path)).is_some_and(|(old, new)| old != new))
}

fn usual_names(resource_type: &str) -> Vec<String> {
    let by_ending = NAMED_OTHERWISE.iter().find(|(ending, _)| resource_type.ends_with(ending));
    if let Some((_, names)) = by_ending {
        return names.iter().map(|name| (*name).to_owned()).collect();
    }
    // As in `aws_lambda_function.function_name` and `aws_eks_node_group.node_group_name`.
    let nouns = resource_type.match_indices('_').map(|(at, _)| format!("{}_name", &resource_type[at + 1..]));
    ["name".to_owned()].into_iter().chain(nouns).chain(["identifier", "metadata.name"].map(str::to_owned)).collect()
}
