//! A plan's own copy of the configuration. It lacks locals, `lifecycle` and `dynamic` blocks, but is always there.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use interlock_config::{Expression, address};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::value::Value;

#[derive(Default, Deserialize)]
#[serde(from = "Written<'a>", bound(deserialize = "'de: 'a"))]
pub(crate) struct PlannedConfiguration<'a> {
    /// Resources, module calls and outputs, by the addresses that `interlock_config` gives them.
    declarations: HashMap<String, Declaration<'a>>,
    /// Names of the root's variables.
    pub sensitive_variables: Vec<String>,
    /// The defaults of sensitive variables, and the constants that calls pass for them.
    pub sensitive_constants: Vec<Value<'a>>,
    /// Each provider's `expressions`, by its key.
    pub providers: BTreeMap<String, &'a RawValue>,
}

impl<'a> PlannedConfiguration<'a> {
    pub fn has_block(&self, block: &str) -> bool {
        self.declarations.contains_key(block)
    }

    pub fn declaration(&self, address: &str) -> Option<&Expression> {
        let declaration = self.declarations.get(address)?;
        Some(declaration.reduced.get_or_init(|| Box::new(declaration.reduce())))
    }

    /// The addresses of a module's outputs.
    pub fn outputs_of(&self, module: &str) -> &[String] {
        self.declarations.get(module).map_or(&[], |call| &call.outputs)
    }

    /// Such as `aws.west`, or `module.db:aws` for a provider that a module configures itself.
    pub fn provider_key(&self, block: &str) -> Option<&str> {
        Some(&self.declarations.get(block)?.provider_config_key)
    }

    /// The kinds of a block's provisioners.
    pub fn provisioners(&self, block: &str) -> impl Iterator<Item = &str> {
        let provisioners = self.declarations.get(block).into_iter().flat_map(|block| &block.provisioners);
        provisioners.map(|provisioner| provisioner.kind.as_str())
    }

    pub fn blocks(&self) -> impl Iterator<Item = &str> {
        self.declarations.keys().map(String::as_str)
    }

    fn add(&mut self, path: &str, module: Module<'a>, arguments: &Value<'a>) {
        for (name, variable) in module.variables.into_iter().filter(|(_, variable)| variable.sensitive) {
            self.sensitive_constants.push(Value::parse_or_null(variable.default));
            self.sensitive_constants.push(arguments.get(&name).get("constant_value").clone());
            if path.is_empty() {
                self.sensitive_variables.push(name);
            }
        }
        for resource in module.resources {
            self.declarations.insert(address::join(path, &resource.address), resource);
        }
        for (name, output) in module.outputs {
            self.declarations.insert(output_address(path, &name), output);
        }
        for (name, mut call) in module.module_calls {
            let (address, module) =
                (address::join(path, &format!("module.{name}")), call.module.take().unwrap_or_default());
            call.outputs = module.outputs.keys().map(|output| output_address(&address, output)).collect();
            self.add(&address, *module, &Value::parse_or_null(call.expressions));
            self.declarations.insert(address, call);
        }
    }
}

fn output_address(module: &str, name: &str) -> String {
    address::join(module, &format!("output.{name}"))
}

/// Any of the three kinds. Each has some of these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Declaration<'a> {
    address: String,
    provider_config_key: String,
    #[serde(borrow)]
    expressions: Option<&'a RawValue>,
    expression: Option<&'a RawValue>,
    count_expression: Option<&'a RawValue>,
    for_each_expression: Option<&'a RawValue>,
    depends_on: Vec<String>,
    provisioners: Vec<Provisioner>,
    module: Option<Box<Module<'a>>>,
    #[serde(skip)]
    outputs: Vec<String>,
    #[serde(skip)]
    reduced: OnceLock<Box<Expression>>,
}

impl Declaration<'_> {
    fn reduce(&self) -> Expression {
        let arguments = Value::parse_or_null(self.expressions);
        let arguments = arguments.members().map(|(name, node)| (name.to_owned(), reduce(node)));
        let others =
            [("value", self.expression), ("count", self.count_expression), ("for_each", self.for_each_expression)];
        let others = others.into_iter().filter_map(|(name, raw)| Some((name.to_owned(), reduce(&Value::parse(raw?)))));
        let depends_on = ("depends_on".to_owned(), Expression::referring_to(self.depends_on.clone()));
        Expression::of_members(arguments.chain(others).chain([depends_on]))
    }
}

fn reduce(node: &Value) -> Expression {
    match node {
        Value::List(blocks) => Expression::of_list(blocks.iter().map(reduce).collect()),
        _ if node.members().all(|(key, _)| key == "references" || key == "constant_value") => {
            // Each reference is followed by its own prefixes, which would only blur it.
            let mut references: Vec<&str> = node.get("references").items().iter().filter_map(Value::text).collect();
            references.dedup_by(|later, earlier| {
                earlier.strip_prefix(*later).is_some_and(|rest| rest.starts_with(['.', '[']))
            });
            Expression::referring_to(references.into_iter().map(str::to_owned).collect())
        }
        _ => Expression::of_members(node.members().map(|(name, member)| (name.to_owned(), reduce(member)))),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written<'a> {
    #[serde(borrow)]
    root_module: Module<'a>,
    provider_config: BTreeMap<String, Declaration<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module<'a> {
    #[serde(borrow)]
    resources: Vec<Declaration<'a>>,
    module_calls: BTreeMap<String, Declaration<'a>>,
    outputs: BTreeMap<String, Declaration<'a>>,
    variables: BTreeMap<String, Variable<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Variable<'a> {
    sensitive: bool,
    #[serde(borrow)]
    default: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Provisioner {
    #[serde(rename = "type")]
    kind: String,
}

impl<'a> From<Written<'a>> for PlannedConfiguration<'a> {
    fn from(written: Written<'a>) -> Self {
        let providers =
            written.provider_config.into_iter().filter_map(|(key, provider)| Some((key, provider.expressions?)));
        let mut configuration =
            PlannedConfiguration { providers: providers.collect(), ..PlannedConfiguration::default() };
        configuration.add("", written.root_module, &Value::Null);
        configuration
    }
}

/// The address of the declaration that a provider's key stands for.
pub(crate) fn provider_address(key: &str) -> String {
    let (module, name) = key.rsplit_once(':').unwrap_or(("", key));
    address::join(module, &format!("provider.{name}"))
}
