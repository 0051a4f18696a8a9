//! Reads the guards of a block, and merges those of an override into them.

use std::sync::Arc;

use crate::address;
use crate::model::{Condition, Guard, Ignored, Location, Provisioner, Resource, Setting};
use crate::syntax::{Argument, Block};

impl Resource {
    pub(crate) fn read(block: &Block, file: &str) -> Resource {
        let argument = |name| block.body.lifecycle_argument(name);
        let guard = |argument: &Argument| Guard { setting: setting(argument), location: at(file, argument.line) };
        let ignored =
            |argument: &Argument| Ignored { paths: ignored_paths(argument), location: at(file, argument.line) };
        Resource {
            location: at(file, block.line),
            prevent_destroy: argument("prevent_destroy").map(guard),
            create_before_destroy: argument("create_before_destroy").map(guard),
            ignore_changes: argument("ignore_changes").map(ignored),
            triggers: argument("replace_triggered_by").map(triggers).unwrap_or_default(),
            provisioners: provisioners(block),
        }
    }

    /// The engines pass over an override's `replace_triggered_by`, its empty `ignore_changes`, and its attempt to
    /// narrow `all`.
    pub(crate) fn override_with(&mut self, later: Resource) {
        let ignores_all = self.ignored_paths().is_some_and(|paths| paths.iter().any(Vec::is_empty));
        if !ignores_all && later.ignored_paths().is_none_or(|paths| !paths.is_empty()) {
            self.ignore_changes = later.ignore_changes;
        }
        self.prevent_destroy = later.prevent_destroy.or(self.prevent_destroy.take());
        self.create_before_destroy = later.create_before_destroy.or(self.create_before_destroy.take());
        if !later.provisioners.is_empty() {
            self.provisioners = later.provisioners;
        }
    }
}

/// Those of a resource, a data source or an output.
pub(crate) fn conditions(block: &Block, file: &Arc<str>) -> Vec<Condition> {
    let holders = block.body.blocks_of("lifecycle").chain((block.kind == "output").then_some(block));
    let blocks = holders.flat_map(|holder| &holder.body.blocks);
    let condition = |block: &Block| Condition {
        kind: block.kind.clone(),
        digest: block.body.argument("condition").map_or(0, |argument| argument.reduce(file).digest()),
        location: at(file, block.line),
    };
    blocks.filter(|block| matches!(block.kind.as_str(), "precondition" | "postcondition")).map(condition).collect()
}

pub(crate) fn provisioners(block: &Block) -> Vec<Provisioner> {
    let read = |provisioner: &Block| Provisioner {
        kind: provisioner.labels.concat(),
        on_destroy: provisioner.body.argument("when").is_some_and(|when| when.unquoted() == "destroy"),
    };
    block.body.blocks_of("provisioner").map(read).collect()
}

pub(crate) fn at(file: &str, line: u32) -> Location {
    Location { file: file.to_owned(), line }
}

fn setting(argument: &Argument) -> Setting {
    match argument.flag() {
        Some(true) => Setting::On,
        Some(false) => Setting::Off,
        None => Setting::Unreadable(argument.source.split_whitespace().collect()),
    }
}

fn ignored_paths(argument: &Argument) -> Option<Vec<Vec<String>>> {
    if !argument.is_list() {
        return (argument.unquoted() == "all").then(|| vec![Vec::new()]);
    }
    let path = |written: &String| match written.as_str() {
        "*" => Some(Vec::new()),
        _ => address::steps(written).map(|step| (step != "[]").then(|| address::key_text(step).to_owned())).collect(),
    };
    argument.listed_references()?.iter().map(path).collect()
}

fn triggers(argument: &Argument) -> Vec<String> {
    let mut triggers =
        argument.listed_references().unwrap_or_else(|| vec![argument.source.split_whitespace().collect()]);
    triggers.sort();
    triggers.dedup();
    triggers
}
