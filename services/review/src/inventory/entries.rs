//! What searches need of one state. It is small, and already masked.

use std::collections::BTreeMap;

use interlock_config::{Configuration, address};
use serde::{Deserialize, Serialize};

use super::guards::{Protection, Site};
use super::identity::global_key;
use super::objects::Contents;
use super::secrecy::Secrecy;
use crate::pattern::Patterns;
use crate::state::StateError;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inventory {
    pub entries: Vec<Entry>,
    /// By block address, for the blocks that the configuration has.
    pub(super) sites: BTreeMap<String, Site>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub address: String,
    pub deposed: Option<String>,
    pub resource_type: String,
    pub real_id: Option<String>,
    pub arn: Option<String>,
    /// Often what people know it by, where its `id` is something else.
    pub import_id: Option<String>,
    /// Two entries that share it are the same object.
    pub global_key: Option<String>,
    pub(super) protection: Protection,
}

impl Inventory {
    /// Rises with every change to what [`Inventory::of`] gives, so that stored ones are made again.
    pub const FORMAT_VERSION: u32 = 1;

    /// `config` is the one that was applied.
    pub fn of(state: &[u8], secrecy: &Secrecy, config: Option<&Configuration>) -> Result<Inventory, StateError> {
        let contents = Contents::read(state)?;
        let veil = secrecy.veil(&[&contents]);
        let mut inventory = Inventory { entries: Vec::new(), sites: BTreeMap::new() };
        for object in &contents.objects {
            let (values, block) = (veil.naming_values(object), address::block_of(&object.address));
            inventory
                .sites
                .extend(config.and_then(|config| Site::of(config, &block)).map(|site| (block.to_string(), site)));
            inventory.entries.push(Entry {
                address: veil.masker.mask_address(&object.address),
                deposed: object.deposed.clone(),
                resource_type: object.resource_type.clone(),
                real_id: veil.identifier(&values, "id"),
                arn: veil.identifier(&values, "arn"),
                import_id: veil.shown_import_id(object, &values).ok(),
                global_key: global_key(&object.resource_type, &values),
                protection: Protection::of(&object.resource_type, &values),
            });
        }
        Ok(inventory)
    }

    /// Only masked text is matched, so that no search can test a guess at a secret.
    pub fn find(&self, pattern: &str) -> Vec<&Entry> {
        let written = [pattern.to_owned()];
        let patterns = Patterns::new(&written);
        let matches = |entry: &&Entry| {
            let block = address::block_of(&entry.address);
            let identifiers = [&entry.real_id, &entry.arn, &entry.import_id].into_iter().flatten().map(String::as_str);
            let names: Vec<&str> =
                [&*entry.address, &*block, &*entry.resource_type].into_iter().chain(identifiers).collect();
            patterns.matching(&names).is_some()
        };
        self.entries.iter().filter(matches).collect()
    }
}
