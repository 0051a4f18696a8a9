//! `import` blocks that bring a state's objects into an empty one.

use interlock_config::{Configuration, Expression, address};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::import_rules::import_id;
use super::objects::{Contents, Object};
use super::secrecy::{Secrecy, Veil};
use crate::SENSITIVE;
use crate::outline::spelled_out;
use crate::state::StateError;
use crate::value::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Rebuild {
    pub imports: Vec<Import>,
    /// The objects that need a person.
    pub manual: Vec<ManualImport>,
    /// Both, as a file for the root module.
    pub hcl: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Import {
    pub address: String,
    /// What the provider imports it by.
    pub id: String,
    /// The aliased provider of a resource in the root module. A module's call decides for its own.
    pub provider: Option<String>,
    /// It was to be replaced, which an import forgets.
    pub tainted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ManualImport {
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub real_id: Option<String>,
    pub reason: Obstacle,
    /// What to do.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    NotImportable,
    UnknownRule,
    SecretIdentifier,
    /// The state lacks a part of the identifier, or has an address that no engine writes.
    Incomplete,
    Deposed,
}

/// `config` is the newest that was planned.
pub fn rebuild(state: &[u8], secrecy: &Secrecy, config: Option<&Configuration>) -> Result<Rebuild, StateError> {
    let contents = Contents::read(state)?;
    let veil = secrecy.veil(&[&contents]);
    let mut rebuild = Rebuild::default();
    for object in &contents.objects {
        let values = veil.naming_values(object);
        let block = config.and_then(|config| config.declaration(&address::block_of(&object.address)));
        match veil.shown_import_id(object, &values) {
            Ok(id) => rebuild.imports.push(Import {
                address: object.address.clone(),
                id: id + &region_suffix(&veil, object, &values, block).unwrap_or_default(),
                provider: provider(object, block),
                tainted: object.tainted,
            }),
            Err(reason) => rebuild.manual.push(ManualImport {
                address: veil.masker.mask_address(&object.address),
                resource_type: object.resource_type.clone(),
                real_id: veil.identifier(&values, "id"),
                reason,
                message: reason.advice().to_owned(),
            }),
        }
    }
    let blocks = rebuild.manual.iter().map(ManualImport::comment).chain(rebuild.imports.iter().map(Import::block));
    rebuild.hcl = blocks.collect::<Vec<_>>().join("\n");
    Ok(rebuild)
}

impl Obstacle {
    pub(super) fn advice(self) -> &'static str {
        match self {
            Obstacle::NotImportable => {
                "Its provider cannot import this type. An apply makes it anew, so check what that sets off."
            }
            Obstacle::UnknownRule => {
                "Interlock does not know how this type is imported. See Import in the provider's documentation."
            }
            Obstacle::SecretIdentifier => {
                "Its identifier or address holds a secret, which must not go into a commit. Take it from \
                 `interlock state pull --version`, set it as a secret variable, and import with \
                 `id = nonsensitive(var.NAME)`."
            }
            Obstacle::Incomplete => {
                "The state lacks what it takes to import it. Look the object up, and write its block by hand."
            }
            Obstacle::Deposed => {
                "It is an old object that a replacement had yet to destroy. If it still exists, delete it by hand."
            }
        }
    }
}

impl Veil<'_> {
    pub(super) fn shown_import_id(&self, object: &Object, values: &Value) -> Result<String, Obstacle> {
        if object.deposed.is_some() {
            return Err(Obstacle::Deposed);
        }
        if !is_well_formed(&object.address) {
            return Err(Obstacle::Incomplete);
        }
        let id = import_id(&object.resource_type, values)?;
        let is_secret = self.masker.mask(&id) != id
            || self.masker.mask_address(&object.address) != object.address
            || (values.get("id").text() == Some(&id)
                && self.identifier(values, "id").is_some_and(|id| id == SENSITIVE));
        if is_secret { Err(Obstacle::SecretIdentifier) } else { Ok(id) }
    }
}

impl Import {
    fn block(&self) -> String {
        let (to, id) = (&self.address, address::escape(&self.id));
        let note = if self.tainted { "# It was tainted. Ask for its replacement once it is imported.\n" } else { "" };
        let provider = self.provider.as_ref().map(|name| format!("\n  provider = {name}\n")).unwrap_or_default();
        format!("{note}import {{\n  to = {to}\n  id = \"{id}\"\n{provider}}}\n")
    }
}

impl ManualImport {
    fn comment(&self) -> String {
        let id = self.real_id.as_ref().map(|id| format!(", with the id {id}")).unwrap_or_default();
        format!("# Needs a person: {}\n# {}\n", spelled_out(&format!("{}{id}", self.address)), self.message)
    }
}

/// The engines demand that an import names the same provider as its resource, if it names any.
fn provider(object: &Object, block: Option<&Expression>) -> Option<String> {
    let (source, alias) = object.provider.strip_prefix("provider[\"")?.split_once("\"].")?;
    let name = match block {
        Some(block) => block.find(&["provider"])?.references().pop()?.to_owned(),
        None => format!("{}.{alias}", source.rsplit('/').next()?),
    };
    let is_in_root = !object.address.starts_with("module.");
    (is_in_root && name.contains('.') && name.split('.').all(is_name)).then_some(name)
}

/// From version 6, an AWS resource can have a region other than its provider's, which an import must be told.
fn region_suffix(veil: &Veil, object: &Object, values: &Value, block: Option<&Expression>) -> Option<String> {
    let is_set = object.resource_type.starts_with("aws_") && block?.members().any(|(name, _)| name == "region");
    let region = values.get("region").text().filter(|region| is_set && is_name(region))?;
    (veil.masker.mask(region) == region).then(|| format!("@{region}"))
}

/// A pushed state can hold any text where the names of blocks and the keys of modules belong.
fn is_well_formed(written: &str) -> bool {
    let is_key = |key: &str| match key.strip_prefix("[\"").and_then(|key| key.strip_suffix("\"]")) {
        Some(text) => {
            let plain =
                ["\\\\", "\\\"", "$${", "%%{"].iter().fold(text.to_owned(), |text, escape| text.replace(escape, " "));
            !plain.contains(char::is_control)
                && !plain.ends_with('\\')
                && !["\"", "${", "%{"].iter().any(|bare| plain.contains(bare))
        }
        None => address::key_text(key).parse::<u64>().is_ok(),
    };
    address::block_of(written).split('.').all(is_name) && address::keys(written).all(|key| is_key(&written[key]))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
}
