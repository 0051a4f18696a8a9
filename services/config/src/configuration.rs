//! A root module and every module that it calls.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Deserialize;

use crate::files::{self, Files, MODULE_MANIFEST};
use crate::model::{Backend, Move, Reason, Removal, Resource, Unreadable, Variable};
use crate::module::{Call, Module};
use crate::{Engine, address, text};

/// A few files can call each other into millions of modules.
const MAX_MODULES: usize = 20_000;
const MAX_MODULE_DEPTH: usize = 64;

/// A configuration as one engine reads it.
#[derive(Clone, Default)]
pub struct Configuration {
    /// By address without keys. The root is `""`.
    modules: BTreeMap<String, Arc<Module>>,
    variables: Vec<Variable>,
    unreadable: Vec<Unreadable>,
    used: BTreeSet<String>,
}

impl Configuration {
    /// Reads the root module in the directory `root`, such as `""` or `envs/prod`. What cannot be read is listed in
    /// [`Configuration::unreadable`].
    pub fn read(files: &Files, root: &str, engine: Engine) -> Configuration {
        let mut configuration = Configuration::default();
        let Some(root) = files.resolve(root, &mut configuration.used) else { return configuration };
        let installed = installed_modules(files, &root, &mut configuration.used);
        let mut loader = Loader { files, engine, installed, directories: HashMap::new(), configuration };
        let module = loader.module_in(&root);
        loader.configuration.variables = module.variables.values().cloned().collect();
        loader.add(&mut Vec::new(), &root, &module);
        loader.configuration
    }

    pub fn backend(&self) -> Option<&Backend> {
        self.modules.get("")?.backend.as_ref()
    }

    /// The root's variables, by name.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The part of `files` that reads as this same configuration.
    pub fn files_used(&self, files: &Files) -> Files {
        files.subset(&self.used)
    }

    /// The resource at a block address.
    pub fn resource(&self, block: &str) -> Option<&Resource> {
        let (module, name) = address::split(block);
        self.modules.get(module)?.resources.get(name)
    }

    /// Every resource with its block address, once for each call of its module.
    pub fn resources(&self) -> impl Iterator<Item = (String, &Resource)> {
        self.modules.iter().flat_map(|(path, module)| {
            module.resources.iter().map(move |(name, resource)| (address::join(path, name), resource))
        })
    }

    pub fn moves(&self) -> impl Iterator<Item = Move> {
        self.modules.iter().flat_map(|(path, module)| {
            let absolute =
                move |moved: &Move| Move { from: address::join(path, &moved.from), to: address::join(path, &moved.to) };
            module.moves.iter().map(absolute)
        })
    }

    pub fn removals(&self) -> impl Iterator<Item = Removal> {
        self.modules.iter().flat_map(|(path, module)| {
            let absolute =
                move |removal: &Removal| Removal { from: address::join(path, &removal.from), ..removal.clone() };
            module.removals.iter().map(absolute)
        })
    }

    /// Whether the module at this address is called, be it readable or not.
    pub fn has_module(&self, module: &str) -> bool {
        self.modules.contains_key(module) || self.unreadable.iter().any(|unreadable| unreadable.module == module)
    }

    /// The `.tofu` file that is read instead of `file`.
    pub fn file_hiding(&self, file: &str) -> Option<&str> {
        self.modules.values().find_map(|module| module.hidden.get(file)).map(String::as_str)
    }

    pub fn unreadable(&self) -> &[Unreadable] {
        &self.unreadable
    }

    /// Whether the text of an unreadable file suggests that it guards this block.
    pub fn may_guard_unseen(&self, block: &str) -> bool {
        let (module, resource) = address::split(block);
        let words = || resource.split('.').chain(["prevent_destroy"]);
        let mut files = self.unreadable.iter().filter(|file| file.module == module && file.reason == Reason::Syntax);
        files.any(|file| words().all(|word| file.content.contains(word)))
    }
}

/// Lists modules only, since configuration can hold credentials.
impl std::fmt::Debug for Configuration {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Configuration").field("modules", &self.modules.keys()).finish_non_exhaustive()
    }
}

struct Loader<'a> {
    files: &'a Files,
    engine: Engine,
    installed: HashMap<String, String>,
    directories: HashMap<String, Arc<Module>>,
    configuration: Configuration,
}

/// A call on the way from the root to a module.
struct Step {
    name: String,
    from_directory: String,
}

impl Loader<'_> {
    fn add(&mut self, path: &mut Vec<Step>, directory: &str, module: &Arc<Module>) {
        let address = module_address(path);
        let placed = |file: &Unreadable| Unreadable { module: address.clone(), ..file.clone() };
        self.configuration.unreadable.extend(module.unreadable.iter().map(placed));
        self.configuration.modules.insert(address, Arc::clone(module));
        for (name, call) in &module.calls {
            path.push(Step { name: name.clone(), from_directory: directory.to_owned() });
            if let Err(reason) = self.follow(path, directory, call) {
                self.configuration.unreadable.push(Unreadable {
                    module: module_address(path),
                    location: call.location.clone(),
                    reason,
                    content: format!("{} {}", call.source, call.version).into(),
                });
            }
            path.pop();
        }
    }

    fn follow(&mut self, path: &mut Vec<Step>, from_directory: &str, call: &Call) -> Result<(), Reason> {
        let directory = self.directory_of(path, from_directory, call).ok_or(Reason::ModuleMissing)?;
        let is_circle = path.iter().any(|step| step.from_directory == directory);
        if is_circle || path.len() > MAX_MODULE_DEPTH || self.configuration.modules.len() >= MAX_MODULES {
            return Err(Reason::TooManyModules);
        }
        let module = self.module_in(&directory);
        if !module.has_files {
            return Err(Reason::ModuleMissing);
        }
        self.add(path, &directory, &module);
        Ok(())
    }

    fn directory_of(&mut self, path: &[Step], from_directory: &str, call: &Call) -> Option<String> {
        let source = call.source.replace('\\', "/");
        // OpenTofu allows variables in a source, and then only `init` knows where it leads.
        let directory = if (source.starts_with("./") || source.starts_with("../")) && !source.contains("${") {
            files::join(from_directory, &source)
        } else {
            let names: Vec<&str> = path.iter().map(|step| step.name.as_str()).collect();
            self.installed.get(&names.join("."))?.clone()
        };
        self.files.resolve(&directory, &mut self.configuration.used)
    }

    fn module_in(&mut self, directory: &str) -> Arc<Module> {
        let read = || Arc::new(Module::read(self.files, directory, self.engine, &mut self.configuration.used));
        Arc::clone(self.directories.entry(directory.to_owned()).or_insert_with(read))
    }
}

fn module_address(path: &[Step]) -> String {
    path.iter().map(|step| format!("module.{}", step.name)).collect::<Vec<_>>().join(".")
}

/// The directory of each module that `init` installed, by the dotted names of its calls.
fn installed_modules(files: &Files, root: &str, used: &mut BTreeSet<String>) -> HashMap<String, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Manifest {
        modules: Vec<Installed>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Installed {
        key: String,
        dir: String,
    }
    let bytes = files.read(&files::join(root, MODULE_MANIFEST), used).unwrap_or_default();
    let modules = serde_json::from_str(&text::source(bytes)).map_or(Vec::new(), |manifest: Manifest| manifest.modules);
    let relative = modules.into_iter().filter(|module| !module.dir.starts_with('/'));
    relative.map(|module| (module.key, files::join(root, &module.dir.replace('\\', "/")))).collect()
}
