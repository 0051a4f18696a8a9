//! What `init` reads of a configuration, so that a runner can tell when it would only do the same again.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::files::Files;
use crate::module::{is_override, tofu_twin};
use crate::syntax::{self, Block, Body};
use crate::{Configuration, Engine, ModuleCall, paths, text};

const GIT_SOURCES: [&str; 4] = ["git::", "git@", "github.com/", "bitbucket.org/"];

/// One line for each setting, module call and provider in use, in the root and in the modules that `files` hold.
/// Most edits change none of them. None where a variable has a say, or a file cannot be read.
pub fn needs_of_init(files: &Files, root: &str, engine: Engine) -> Option<BTreeSet<String>> {
    // The engine never sees a committed `.terraform`, but it could pass for what `init` downloads.
    if files.has(&paths::join(&files.resolve(root, &mut BTreeSet::new())?, ".terraform")) {
        return None;
    }
    let mut needs = BTreeSet::new();
    for directory in Configuration::read(files, root, engine).directories() {
        let names: BTreeSet<&str> = files.names_in(directory).filter(|name| engine.reads(name)).collect();
        needs.insert(format!("{directory:?} has files: {}", !names.is_empty()));
        let is_hidden = |name: &str| tofu_twin(name).is_some_and(|twin| names.contains(twin.as_str()));
        for name in names.iter().copied().filter(|name| !is_hidden(name)) {
            let path = paths::join(directory, name);
            let content = text::source(files.read(&path, &mut BTreeSet::new())?);
            let parsed = syntax::parse(&path, &content);
            if parsed.broken_at.is_some() {
                return None;
            }
            // Of JSON, the parser knows only some blocks. An override's meaning depends on what it overrides.
            if name.ends_with(".json") || is_override(name) {
                needs.insert(format!("{path:?} {content:?}"));
            }
            for block in &parsed.body.blocks {
                match block.kind.as_str() {
                    "terraform" if block.body.blocks_of("encryption").next().is_some() => return None,
                    "terraform" => _ = needs.insert(format!("{path:?} {}", written(&block.body))),
                    "module" => _ = needs.insert(call(files, directory, block)?),
                    _ => needs.extend(providers(block).iter().map(|provider| format!("{directory:?} {provider}"))),
                }
            }
        }
    }
    Some(needs)
}

/// Whether every module is there, and another `init` would get the same of each. `files` hold what `init` downloaded.
pub fn are_modules_pinned(files: &Files, root: &str, engine: Engine) -> bool {
    let configuration = Configuration::read(files, root, engine);
    configuration.unreadable().is_empty() && configuration.calls().values().all(is_pinned)
}

/// A tag can be moved, so git has to be asked about it.
fn is_pinned(call: &ModuleCall) -> bool {
    let source = call.source.as_str();
    let is_literal = source.contains('/') && !source.contains(['$', '%', '"', '(', '[', ' ', '\\']);
    let is_exact = call.installed.as_deref() == Some(call.constraint.trim_start_matches(['=', ' ']));
    is_literal && (is_local(source) || is_exact || names_a_commit(source))
}

fn is_local(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../")
}

fn names_a_commit(source: &str) -> bool {
    let query = source.split_once('?').map_or("", |(_, query)| query);
    let is_commit = |id: &str| id.len() == 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    GIT_SOURCES.iter().any(|start| source.starts_with(start))
        && query.split('&').find_map(|pair| pair.strip_prefix("ref=")).is_some_and(is_commit)
}

/// `init` notes where a local source leads, through any links, and the plan believes it.
fn call(files: &Files, directory: &str, block: &Block) -> Option<String> {
    let literal = |name: &str| match block.body.argument(name) {
        Some(argument) => argument.text().filter(|text| !text.contains(['$', '%', '\\'])),
        None => Some(""),
    };
    let (source, version) = (literal("source")?, literal("version")?);
    let target = match is_local(source) {
        true => files.resolve(&paths::join(directory, source), &mut BTreeSet::new())?,
        false => String::new(),
    };
    Some(format!("{directory:?} module {:?} {source:?} {version:?} {target:?}", block.labels))
}

/// A block of an unknown kind counts as a resource, whose type begins with its provider's name.
fn providers(block: &Block) -> Vec<String> {
    let source = |name: &str| block.body.argument(name).map_or("", |argument| argument.source.as_str());
    let label = block.labels.first().map_or("", String::as_str);
    match block.kind.as_str() {
        "variable" | "output" | "locals" | "moved" => Vec::new(),
        "check" => block.body.blocks_of("data").flat_map(providers).collect(),
        "provider" => vec![format!("provider {label:?} {:?}", source("version"))],
        "import" => vec![format!("import {:?} {:?}", source("to"), source("provider"))],
        _ => vec![format!("use {:?} {:?}", label.split_once('_').map_or(label, |(name, _)| name), source("provider"))],
    }
}

fn written(body: &Body) -> String {
    let arguments = body.arguments.iter().map(|argument| format!("{} = {:?};", argument.name, argument.source));
    let blocks =
        body.blocks.iter().map(|block| format!("{} {:?} {{{}}}", block.kind, block.labels, written(&block.body)));
    arguments.chain(blocks).collect()
}
