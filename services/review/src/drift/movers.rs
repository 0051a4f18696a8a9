//! What made a plan move, although its commit is the accepted one.

use std::collections::BTreeSet;

use interlock_config::address;

use super::{Drifted, Mover};
use crate::lines::Context;
use crate::plan::ResourceChange;
use crate::words::listed;

/// What the review of a drift check is told.
#[derive(Debug, Clone, Default)]
pub struct Check {
    /// Since the accepted run.
    pub variables_changed: bool,
}

/// `keys` is the attribute's path, and empty for the whole object. Where nothing is found, `moved` keeps its reason.
pub(super) fn explain(
    context: &Context,
    check: &Check,
    entry: &ResourceChange,
    keys: &[&str],
    mut moved: Drifted,
) -> Drifted {
    let block = entry.block();
    let inputs = inputs(context, &block, keys);
    let is_variable = |input: &&String| input.starts_with("var.");
    let variables = listed(inputs.iter().filter(is_variable).cloned()).filter(|_| check.variables_changed);
    let data = listed(inputs.iter().filter(|input| !is_variable(input)).cloned());
    let module = address::modules_around(&block).find_map(|module| context.versions.of_module(module));
    let provider = context.versions.of_provider(entry.provider()).map(|(moved, _)| moved);
    let mut found = Vec::new();
    found.extend(variables.map(|names| (Mover::Variable, format!("it reads {names}, and variables changed since"))));
    found.extend(data.map(|names| (Mover::DataSource, format!("it reads {names}"))));
    found.extend(module.or_else(|| edited_module(context, &block, keys)).map(|moved| (Mover::Module, moved)));
    found.extend(provider.map(|moved| (Mover::Provider, moved)));
    if found.is_empty() && check.variables_changed {
        found.push((Mover::Variable, "variables changed since, which can reach it through its provider".to_owned()));
    }
    if !found.is_empty() {
        let reasons: Vec<String>;
        (moved.moved_by, reasons) = found.into_iter().unzip();
        moved.because = format!(
            "Nobody changed it outside, and the commit is that of the last accepted run, but {}.",
            reasons.join("; ")
        );
    }
    moved
}

/// The variables and data sources behind an attribute, or behind the number of an object's instances.
fn inputs(context: &Context, block: &str, keys: &[&str]) -> BTreeSet<String> {
    let read = |address: &str, path: &[&str]| context.wiring.trace(address, address, path).inputs.clone();
    if !keys.is_empty() {
        return read(block, keys);
    }
    let declarations = [block].into_iter().chain(address::modules_around(block));
    declarations.flat_map(|address| ["count", "for_each"].map(|name| read(address, &[name]))).flatten().collect()
}

/// With one commit on both sides, only a module that was downloaded can read otherwise.
fn edited_module(context: &Context, block: &str, keys: &[&str]) -> Option<String> {
    let call = context.wiring.trace(block, block, keys).edit.as_ref()?.declaration.clone();
    context.versions.of_module(&call).or_else(|| Some(format!("the source of {call} now holds other files")))
}
