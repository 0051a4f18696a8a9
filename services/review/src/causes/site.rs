//! The place of an edit, and how to recognise the commit that made it.

use std::collections::BTreeSet;

use interlock_config::{Configuration, Declarations, Expression, Location, address};

use crate::{Edit, Reading};

#[derive(Debug, Clone)]
pub(crate) struct Site {
    /// The address of the declaration. For a downloaded module, that of its call.
    pub declaration: String,
    pub location: Location,
    pub probes: BTreeSet<Probe>,
}

/// A part of a file. The commit that made an edit is the newest one that changes what the edit's probes find.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probe {
    pub file: String,
    /// A declaration's name and a path in it. Empty for the whole file.
    part: Vec<String>,
}

/// One version of a file, read for probing.
pub struct ProbedFile {
    whole: u64,
    declarations: Declarations,
}

impl ProbedFile {
    pub fn read(path: &str, bytes: &[u8]) -> ProbedFile {
        let whole = Expression::of_constant(&String::from_utf8_lossy(bytes)).digest();
        ProbedFile { whole, declarations: Declarations::of_file(path, bytes) }
    }
}

impl Probe {
    pub(crate) fn whole_file(file: &str) -> Probe {
        Probe { file: file.to_owned(), part: Vec::new() }
    }

    pub(crate) fn part(file: &str, name: &str, path: &[impl AsRef<str>]) -> Probe {
        let part = [name].into_iter().chain(path.iter().map(AsRef::as_ref)).map(str::to_owned).collect();
        Probe { file: file.to_owned(), part }
    }

    /// A digest of the part, if this version of the file has it.
    pub fn find(&self, file: &ProbedFile) -> Option<u64> {
        match self.part.split_first() {
            Some((name, path)) => Some(file.declarations.get(name)?.find(path)?.digest()),
            None => Some(file.whole),
        }
    }
}

impl Site {
    /// The part `path` of the declaration that is at `address` now, and was at `earlier` in the base. None if
    /// neither side has that declaration.
    pub fn of(reading: Reading, earlier: &str, address: &str, path: &[impl AsRef<str>]) -> Option<Site> {
        let (mut probes, mut locations) = (BTreeSet::new(), Vec::new());
        for (config, address) in [(reading.config, address), (reading.base, earlier)] {
            let Some(config) = config else { continue };
            probes.extend(probes_of_calls(config, address));
            let Some(declaration) = config.declaration(address) else { continue };
            let places = declaration.find(path).into_iter().chain([declaration]).filter_map(Expression::location);
            for location in places {
                probes.insert(Probe::part(&location.file, address::split(address).1, path));
                locations.push(location);
            }
        }
        let site = Site { declaration: address.to_owned(), location: locations.into_iter().next()?, probes };
        Some(site.at_its_call(reading))
    }

    pub fn edit(&self) -> Edit {
        let Location { file, line } = self.location.clone();
        Edit { declaration: self.declaration.clone(), file, line, commit: None }
    }

    /// Nobody edited a module that was downloaded or exchanged for another. The edit is to its call.
    fn at_its_call(self, reading: Reading) -> Site {
        let edited_call = address::modules_around(&self.declaration).find_map(|module| {
            let [now, before] = [reading.config, reading.base].map(|side| side?.calls().get(module));
            let is_exchanged = now.zip(before).is_some_and(|(now, before)| now.source != before.source);
            let location = &now.or(before)?.location;
            ((is_exchanged || self.location.is_downloaded()) && !location.is_downloaded())
                .then(|| (module.to_owned(), location.clone()))
        });
        match edited_call {
            Some((declaration, location)) => Site { declaration, location, ..self },
            None => self,
        }
    }
}

/// What a module holds also changes with the source and the version of each call around it.
fn probes_of_calls(config: &Configuration, address: &str) -> Vec<Probe> {
    let calls = address::modules_around(address).filter_map(|module| Some((module, config.calls().get(module)?)));
    let probes = calls.flat_map(|(module, call)| {
        ["source", "version"].map(|argument| Probe::part(&call.location.file, address::split(module).1, &[argument]))
    });
    probes.collect()
}
