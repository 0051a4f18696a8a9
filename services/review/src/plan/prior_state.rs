//! A plan's `prior_state`: every object as the refresh found it.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PriorState<'a> {
    #[serde(borrow)]
    values: Contents<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contents<'a> {
    #[serde(borrow)]
    outputs: Option<&'a RawValue>,
    root_module: Module<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module<'a> {
    #[serde(borrow)]
    resources: Vec<Resource<'a>>,
    child_modules: Vec<Module<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Resource<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    #[serde(borrow)]
    pub mode: Cow<'a, str>,
    #[serde(borrow)]
    provider_name: Cow<'a, str>,
    pub values: Option<&'a RawValue>,
    pub sensitive_values: Option<&'a RawValue>,
}

impl<'a> PriorState<'a> {
    /// The instances of all modules.
    pub fn resources(&self) -> Vec<&Resource<'a>> {
        let mut resources = Vec::new();
        let mut modules = vec![&self.values.root_module];
        while let Some(module) = modules.pop() {
            resources.extend(&module.resources);
            modules.extend(&module.child_modules);
        }
        resources
    }

    /// How many managed objects belong to the provider with this namespace and name.
    pub fn objects_of(&self, provider: &str) -> usize {
        let managed = self.resources().into_iter().filter(|resource| resource.mode == "managed");
        managed.filter(|resource| interlock_config::provider_name(&resource.provider_name) == provider).count()
    }

    pub fn outputs(&self) -> Option<&'a RawValue> {
        self.values.outputs
    }
}
