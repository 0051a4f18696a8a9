//! What one file declares, by the name under which other expressions refer to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::syntax::{self, Argument, Block};
use crate::{Expression, files, text};

/// Names are `TYPE.NAME`, `data.TYPE.NAME`, `local.NAME`, `var.NAME`, `output.NAME`, `module.NAME`,
/// `provider.NAME` and `provider.NAME.ALIAS`. A `removed` block is `removed.` and the address that it removes.
#[derive(Debug, Default, Clone)]
pub struct Declarations(BTreeMap<String, Expression>);

impl Declarations {
    /// Reads one file by itself. A file of variables declares their `default`s, and a lock file its providers.
    pub fn of_file(path: &str, bytes: &[u8]) -> Declarations {
        let (file, text) = (Arc::from(path), text::source(bytes));
        let mut declarations = Declarations::default();
        if files::is_loaded_tfvars(path) {
            syntax::parse_assignments(path, &text).iter().for_each(|value| declarations.assign(value, &file));
        } else {
            syntax::parse(path, &text).body.blocks.iter().for_each(|block| declarations.add(block, &file));
        }
        declarations
    }

    pub fn get(&self, name: &str) -> Option<&Expression> {
        self.0.get(name)
    }

    /// Those whose names begin with `prefix`.
    pub fn named(&self, prefix: &str) -> impl Iterator<Item = (&str, &Expression)> {
        let from = self.0.range(prefix.to_owned()..).map(|(name, declaration)| (name.as_str(), declaration));
        from.take_while(move |(name, _)| name.starts_with(prefix))
    }

    pub(crate) fn add(&mut self, block: &Block, file: &Arc<str>) {
        if block.kind == "locals" {
            let locals = block.body.arguments.iter();
            self.0.extend(locals.map(|local| (format!("local.{}", local.name), local.reduce(file))));
        } else if let Some(name) = name_of(block) {
            self.merge(name, block.reduce(file));
        }
    }

    pub(crate) fn override_with(&mut self, later: Declarations) {
        later.0.into_iter().for_each(|(name, declaration)| self.merge(name, declaration));
    }

    fn assign(&mut self, value: &Argument, file: &Arc<str>) {
        let variable = Expression::of_members([("default".to_owned(), value.reduce(file))]);
        self.merge(format!("var.{}", value.name), variable.placed(file, value.line));
    }

    fn merge(&mut self, name: String, declaration: Expression) {
        match self.0.get_mut(&name) {
            Some(earlier) => earlier.override_with(declaration),
            None => _ = self.0.insert(name, declaration),
        }
    }
}

pub(crate) fn name_of(block: &Block) -> Option<String> {
    let argument = |name| block.body.argument(name).map(Argument::unquoted);
    Some(match (block.kind.as_str(), block.labels.as_slice()) {
        ("resource", [kind, name]) => format!("{kind}.{name}"),
        ("data", [kind, name]) => format!("data.{kind}.{name}"),
        ("variable", [name]) => format!("var.{name}"),
        (kind @ ("output" | "module"), [name]) => format!("{kind}.{name}"),
        ("provider", [name]) => {
            format!("provider.{}", [name.as_str()].into_iter().chain(argument("alias")).collect::<Vec<_>>().join("."))
        }
        ("removed", []) => format!("removed.{}", argument("from")?),
        _ => return None,
    })
}
