//! Providers that now point at another account, region or server.

use std::collections::{BTreeMap, BTreeSet};

use interlock_config::{Configuration, Expression, address};

use super::finding;
use crate::lines::Context;
use crate::plan::provider_address;
use crate::value::Value;
use crate::{Finding, FindingKind};

/// The settings that say where a provider acts, and whether their values are fit to be shown.
const TARGETS: [(&str, bool); 27] = [
    ("region", true),
    ("profile", true),
    ("project", true),
    ("zone", true),
    ("subscription_id", true),
    ("tenant_id", true),
    ("environment", true),
    ("account", true),
    ("account_id", true),
    ("organization", true),
    ("owner", true),
    ("namespace", true),
    ("database", true),
    ("datacenter", true),
    ("config_context", true),
    ("assume_role.role_arn", true),
    ("config_path", false),
    ("host", false),
    ("hostname", false),
    ("address", false),
    ("server", false),
    ("url", false),
    ("base_url", false),
    ("endpoint", false),
    ("endpoints", false),
    ("kubernetes.host", false),
    ("kubernetes.config_context", true),
];

const NEXT_STEP: &str = "Objects that exist stay where they are, and may read as gone or be made a second time. \
    If this is no mistake, move them deliberately: import them there, or keep an aliased provider for them.";

pub(super) fn findings(context: &Context) -> Vec<Finding> {
    let mut changed = edited_providers(context);
    for (provider, what) in regions_left_behind(context) {
        changed.entry(provider).or_insert(what);
    }
    changed.extend(swapped_providers(context));
    let describe = |(subject, what): (String, String)| {
        finding(FindingKind::ProviderTargetChanged, &subject, format!("{subject} {what}. {NEXT_STEP}"))
    };
    changed.into_iter().map(describe).collect()
}

fn edited_providers(context: &Context) -> BTreeMap<String, String> {
    let Some((base, config)) = context.inputs.base.zip(context.inputs.config) else { return BTreeMap::new() };
    let providers = |side: &Configuration| -> BTreeSet<String> {
        let in_module = |module| {
            side.declarations(module)
                .into_iter()
                .flat_map(|all| all.named("provider."))
                .map(move |(name, _)| address::join(module, name))
        };
        side.modules().flat_map(in_module).collect()
    };
    // A provider that had no block took its settings from the environment, which may have said the same.
    let (before, now) = (providers(base), providers(config));
    let edited = before.intersection(&now).filter_map(|provider| {
        let mut settings =
            TARGETS.into_iter().filter_map(|(setting, is_shown)| edited_setting(context, provider, setting, is_shown));
        Some((provider.clone(), settings.next()?))
    });
    edited.collect()
}

fn edited_setting(context: &Context, provider: &str, setting: &str, is_shown: bool) -> Option<String> {
    let path: Vec<&str> = setting.split('.').collect();
    let site = context.wiring.trace(provider, provider, &path).edit.clone()?;
    let value = |side: Option<&Configuration>| constant(side?, provider, &path, 0);
    let values = match (value(context.inputs.base), value(context.inputs.config)) {
        (Some(before), Some(now)) if before == now => return None,
        (Some(before), Some(now)) if is_shown => {
            format!(" from {} to {}", context.masker.mask(&before), context.masker.mask(&now))
        }
        _ => String::new(),
    };
    Some(format!("changes its {setting}{values} ({}:{})", site.location.file, site.location.line))
}

/// A value that is written out, there or in the local or the root's variable that it names.
fn constant(side: &Configuration, declaration: &str, path: &[&str], depth: u8) -> Option<String> {
    const MAX_DEPTH: u8 = 8;
    let (module, part) = (address::split(declaration).0, side.declaration(declaration)?.find(path)?);
    let Some(reference) = part.as_reference().filter(|_| depth < MAX_DEPTH) else {
        return part.constant().map(str::to_owned);
    };
    match address::steps(reference).map(address::key_text).collect::<Vec<_>>().as_slice() {
        ["local", name, rest @ ..] => constant(side, &address::join(module, &format!("local.{name}")), rest, depth + 1),
        ["var", name, rest @ ..] if module.is_empty() => {
            constant(side, &format!("var.{name}"), &[&["default"], rest].concat(), depth + 1)
        }
        _ => None,
    }
}

/// From version 6 the AWS provider keeps each object in the region that the state records, so the plan is empty.
fn regions_left_behind(context: &Context) -> BTreeMap<String, String> {
    let configuration = &context.plan.configuration;
    let variables = Value::parse_or_null(context.plan.variables);
    let region_of = |settings: &Value| {
        let region = settings.get("region");
        let is_plain_variable = region.get("references").items().len() == 1;
        let variable =
            region.get("references").items().first().and_then(Value::text).and_then(|name| name.strip_prefix("var."));
        let from_variable =
            variable.filter(|_| is_plain_variable).and_then(|name| variables.get(name).get("value").text());
        region.get("constant_value").text().or(from_variable).map(str::to_owned)
    };
    let aws = configuration.providers.iter().filter(|(key, _)| key.split('.').next() == Some("aws"));
    let mut wanted: BTreeMap<&str, String> =
        aws.filter_map(|(key, settings)| Some((key.as_str(), region_of(&Value::parse(settings))?))).collect();
    let mut found = BTreeMap::new();
    for entry in context.plan.changes.iter().filter(|entry| entry.is_managed() && entry.change.has_masks()) {
        if wanted.is_empty() {
            break;
        }
        let block = entry.block();
        let Some(key) = configuration.provider_key(&block).filter(|key| wanted.contains_key(key)) else { continue };
        let object = entry.before();
        let sets_its_own =
            || context.wiring.declaration(&block).is_some_and(|written| written.find(&["region"]).is_some());
        match object.get("region").text().filter(|region| !region.is_empty() && !sets_its_own()) {
            Some(region) if region == wanted[key] => _ = (wanted.remove(key), found.remove(key)),
            Some(region) => _ = found.entry(key).or_insert_with(|| region.to_owned()),
            None => {}
        }
    }
    let mask = |region: &str| context.masker.mask(region);
    let describe = |(key, region): (&str, String)| {
        (
            provider_address(key),
            format!("has the region {}, while its objects are in {}", mask(&wanted[key]), mask(&region)),
        )
    };
    found.into_iter().map(describe).collect()
}

/// Resources and module calls that name another provider than they did.
fn swapped_providers(context: &Context) -> Vec<(String, String)> {
    let Some((base, config)) = context.inputs.base.zip(context.inputs.config) else { return Vec::new() };
    let resources = config.resources().map(|(block, _)| (block, "provider"));
    let calls = config.calls().keys().map(|call| (call.clone(), "providers"));
    let swapped = resources.chain(calls).filter(|(address, argument)| {
        let aliases = |side: &'_ Configuration| {
            let named = side.declaration(address)?.find(&[argument]).map(Expression::references);
            Some(named.into_iter().flatten().filter(|name| name.contains('.')).map(str::to_owned).collect::<Vec<_>>())
        };
        aliases(base)
            .zip(aliases(config))
            .is_some_and(|(before, now)| before != now && (*argument == "provider" || !before.is_empty()))
    });
    swapped.map(|(address, _)| (address, "now uses another provider configuration".to_owned())).collect()
}
