//! The providers and modules whose version moved since the base.

use std::collections::BTreeMap;

use interlock_config::{Configuration, ModuleCall};

use crate::causes::{Probe, Site};
use crate::{Masker, Reading, VersionChange};

#[derive(Default)]
pub(crate) struct Versions {
    /// By namespace and name, each with its line in the lock file.
    providers: BTreeMap<String, (VersionChange, Site)>,
    modules: BTreeMap<String, VersionChange>,
}

impl Versions {
    pub fn compare(reading: Reading, masker: &Masker) -> Versions {
        let Some((base, config)) = reading.base.zip(reading.config) else { return Versions::default() };
        Versions { providers: providers(base, config), modules: modules(base, config, masker) }
    }

    /// Such as "module.db moved from 1.0.0 to 1.1.0".
    pub fn of_module(&self, module: &str) -> Option<String> {
        self.modules.get(module).map(describe)
    }

    pub fn of_provider(&self, name: &str) -> Option<(String, &Site)> {
        // Terraform 0.12 names a provider without its namespace.
        let is_it = |(known, _): &(&String, _)| *known == name || known.rsplit('/').next() == Some(name);
        self.providers.iter().find(is_it).map(|(_, (change, site))| (describe(change), site))
    }

    pub fn into_changes(self) -> Vec<VersionChange> {
        self.providers.into_values().map(|(change, _)| change).chain(self.modules.into_values()).collect()
    }
}

fn describe(VersionChange { of, from, to }: &VersionChange) -> String {
    format!("{of} moved from {from} to {to}")
}

fn providers(base: &Configuration, config: &Configuration) -> BTreeMap<String, (VersionChange, Site)> {
    let moved = config.providers().iter().filter_map(|(name, now)| {
        let before = base.providers().get(name).filter(|before| before.version != now.version)?;
        let change =
            VersionChange { of: format!("provider {name}"), from: before.version.clone(), to: now.version.clone() };
        let probes = [Probe::part(&now.location.file, &now.declaration, &["version"])].into();
        let site = Site { declaration: change.of.clone(), location: now.location.clone(), probes };
        Some((name.clone(), (change, site)))
    });
    moved.collect()
}

fn modules(base: &Configuration, config: &Configuration, masker: &Masker) -> BTreeMap<String, VersionChange> {
    let moved = config.calls().iter().filter_map(|(module, now)| {
        let before = base.calls().get(module)?;
        let (from, to) =
            before.installed.as_deref().zip(now.installed.as_deref()).or(asked_for(before).zip(asked_for(now)))?;
        let change = VersionChange { of: module.clone(), from: masker.mask(from), to: masker.mask(to) };
        (from != to).then(|| (module.clone(), change))
    });
    moved.collect()
}

/// The call's constraint, or the `ref` of its source. The rest of a source can hold credentials.
fn asked_for(call: &ModuleCall) -> Option<&str> {
    let git_ref = || call.source.split(['?', '&']).skip(1).find_map(|parameter| parameter.strip_prefix("ref="));
    Some(call.constraint.as_str()).filter(|constraint| !constraint.is_empty()).or_else(git_ref)
}
