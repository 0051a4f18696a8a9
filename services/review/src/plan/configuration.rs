//! A plan's own copy of the configuration: which arguments a block sets, and which variables are sensitive.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::value::Value;

#[derive(Default, Deserialize)]
#[serde(from = "Written<'a>", bound(deserialize = "'de: 'a"))]
pub(crate) struct PlannedConfiguration<'a> {
    /// Each resource's `expressions`, by block address.
    blocks: HashMap<String, Option<&'a RawValue>>,
    /// Names of the root's variables.
    pub sensitive_variables: Vec<String>,
    /// The defaults of sensitive variables, and the constants that calls pass for them.
    pub sensitive_constants: Vec<Value<'a>>,
    /// Each provider's `expressions`.
    pub providers: Vec<&'a RawValue>,
}

/// The arguments and nested blocks that one block sets.
pub(crate) struct Expressions<'a>(Value<'a>);

impl<'a> PlannedConfiguration<'a> {
    pub fn has_block(&self, block: &str) -> bool {
        self.blocks.contains_key(block)
    }

    pub fn expressions(&self, block: &str) -> Expressions<'a> {
        Expressions(Value::parse_or_null(self.blocks.get(block).copied().flatten()))
    }

    fn add(&mut self, prefix: &str, module: Module<'a>, arguments: &Value<'a>) {
        for (name, variable) in module.variables.into_iter().filter(|(_, variable)| variable.sensitive) {
            self.sensitive_constants.push(Value::parse_or_null(variable.default));
            self.sensitive_constants.push(arguments.get(&name).get("constant_value").clone());
            if prefix.is_empty() {
                self.sensitive_variables.push(name);
            }
        }
        for resource in module.resources {
            self.blocks.insert(format!("{prefix}{}", resource.address), resource.expressions);
        }
        for (name, call) in module.module_calls {
            self.add(&format!("{prefix}module.{name}."), call.module, &Value::parse_or_null(call.expressions));
        }
    }
}

impl Expressions<'_> {
    /// Whether the block sets the value at this path, which is given without list positions.
    pub fn sets(&self, keys: &[&str]) -> bool {
        keys.split_first().is_some_and(|(name, rest)| sets(self.0.get(name), rest))
    }
}

fn sets(node: &Value, keys: &[&str]) -> bool {
    let is_expression = || node.members().all(|(key, _)| key == "references" || key == "constant_value");
    match (node, keys.split_first()) {
        (Value::List(blocks), _) => blocks.iter().any(|block| sets(block, keys)),
        (Value::Map(_), Some((name, rest))) if !is_expression() => sets(node.get(name), rest),
        (Value::Map(_), _) => true,
        _ => false,
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written<'a> {
    #[serde(borrow)]
    root_module: Module<'a>,
    provider_config: BTreeMap<String, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module<'a> {
    #[serde(borrow)]
    resources: Vec<Block<'a>>,
    module_calls: BTreeMap<String, Call<'a>>,
    variables: BTreeMap<String, Variable<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    address: String,
    #[serde(borrow)]
    expressions: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call<'a> {
    #[serde(borrow)]
    expressions: Option<&'a RawValue>,
    module: Module<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Variable<'a> {
    sensitive: bool,
    #[serde(borrow)]
    default: Option<&'a RawValue>,
}

impl<'a> From<Written<'a>> for PlannedConfiguration<'a> {
    fn from(written: Written<'a>) -> Self {
        let providers = written.provider_config.values().filter_map(|provider| provider.expressions).collect();
        let mut configuration = PlannedConfiguration { providers, ..PlannedConfiguration::default() };
        configuration.add("", written.root_module, &Value::Null);
        configuration
    }
}
