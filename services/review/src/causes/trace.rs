//! Follows an expression's references to the objects, variables and edits behind it.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use interlock_config::{Expression, address};

use super::site::Site;
use crate::{Plan, Reading};

/// Bounds the work for one expression. What lies beyond is not explained, which changes no signature.
const MAX_HOPS: usize = 2_000;

/// A configuration's references: from its files where those were read, and else from the plan's copy.
pub(crate) struct Wiring<'a> {
    plan: &'a Plan<'a>,
    pub reading: Reading<'a>,
    /// The blocks of the data sources that are read only during the apply.
    deferred: HashSet<String>,
    traces: Mutex<HashMap<Place, Arc<Trace>>>,
}

/// What stands behind one expression.
#[derive(Default)]
pub(crate) struct Trace {
    /// The objects that it reaches.
    pub sources: BTreeSet<Source>,
    /// It reaches some resource or data source, past an edit or not.
    pub reaches_objects: bool,
    /// The expression itself was edited, and is more than a reference.
    pub is_rewritten: bool,
    /// The nearest edit.
    pub edit: Option<Site>,
    /// The root's variables and the data sources that it reads. Their values can change while no file does.
    pub inputs: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Source {
    /// A resource's block address, or a module's address for all that it holds.
    pub block: String,
    /// The instance's key with its brackets, where the reference spells it out.
    pub key: Option<String>,
    /// The attribute, and the keys in it. Empty for the whole object.
    pub path: Vec<String>,
    /// Any change to the object counts, and not only one that makes a value unknown.
    pub awaited: bool,
    /// The way to the object passes an edit, so it may be new.
    pub past_edit: bool,
}

/// A declaration's address, and a path in it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    address: String,
    path: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Hop {
    place: Place,
    past_edit: bool,
    awaited: bool,
}

impl<'a> Wiring<'a> {
    pub fn new(plan: &'a Plan<'a>, reading: Reading<'a>) -> Wiring<'a> {
        let deferred = plan.changes.iter().filter(|entry| entry.is_deferred_read());
        Wiring {
            plan,
            reading,
            deferred: deferred.map(|entry| entry.block().into_owned()).collect(),
            traces: Mutex::default(),
        }
    }

    pub fn declaration(&self, address: &str) -> Option<&'a Expression> {
        let from_files = self.reading.config.and_then(|config| config.declaration(address));
        from_files.or_else(|| self.plan.configuration.declaration(address))
    }

    /// Whether both sides can be compared at this address: its module was read in each.
    pub fn can_compare(&self, earlier: &str, address: &str) -> bool {
        let is_read = |config: Option<&interlock_config::Configuration>, address| {
            config.is_some_and(|config| config.declarations(address::split(address).0).is_some())
        };
        is_read(self.reading.base, earlier) && is_read(self.reading.config, address)
    }

    /// What stands behind the part `path` of a declaration that the base has at `earlier`.
    pub fn trace(&self, earlier: &str, address: &str, path: &[&str]) -> Arc<Trace> {
        let start = Place::new(address.to_owned(), path.iter().copied());
        if earlier != address {
            return Arc::new(self.walk(earlier, start));
        }
        let traces = || self.traces.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = traces().get(&start) {
            return Arc::clone(known);
        }
        let trace = Arc::new(self.walk(earlier, start.clone()));
        traces().insert(start, Arc::clone(&trace));
        trace
    }

    fn walk(&self, earlier: &str, start: Place) -> Trace {
        let mut trace = Trace::default();
        let mut seen = HashSet::new();
        let mut ahead = VecDeque::from([Hop { place: start, past_edit: false, awaited: false }]);
        while let Some(mut hop) = ahead.pop_front().filter(|_| seen.len() < MAX_HOPS) {
            if !seen.insert(hop.clone()) {
                continue;
            }
            let Place { address, path } = &hop.place;
            let earlier = if seen.len() == 1 { earlier } else { address };
            let now = self.declaration(address).and_then(|declaration| declaration.find(path));
            if self.differs(earlier, address, path, now) {
                trace.edit = trace.edit.or_else(|| Site::of(self.reading, earlier, address, path));
                hop.past_edit = true;
                trace.is_rewritten |= seen.len() == 1 && now.and_then(Expression::as_reference).is_none();
            }
            for reference in now.into_iter().flat_map(Expression::references) {
                ahead.extend(self.follow(&hop, reference, &mut trace));
            }
        }
        trace
    }

    fn differs(&self, earlier: &str, address: &str, path: &[String], now: Option<&Expression>) -> bool {
        let before = || self.reading.base.and_then(|base| base.declaration(earlier)?.find(path));
        self.can_compare(earlier, address) && before().map(Expression::digest) != now.map(Expression::digest)
    }

    fn follow(&self, from: &Hop, reference: &str, trace: &mut Trace) -> Vec<Hop> {
        let module = address::split(&from.place.address).0;
        let steps: Vec<&str> = address::steps(reference).collect();
        let here = |name: String| address::join(module, &name);
        let mut awaited = from.awaited;
        let places = match steps.as_slice() {
            ["local", name, rest @ ..] => vec![Place::new(here(format!("local.{name}")), members(rest))],
            ["var", name, rest @ ..] => self.variable(module, name, rest, trace),
            ["each", ..] => vec![Place::new(from.place.address.clone(), ["for_each"])],
            ["module", name, rest @ ..] => {
                let called = here(format!("module.{name}"));
                if awaited && rest.is_empty() && !from.past_edit {
                    trace.sources.insert(Source {
                        block: called.clone(),
                        key: None,
                        path: Vec::new(),
                        awaited,
                        past_edit: false,
                    });
                }
                self.outputs(&called, rest)
            }
            ["data", kind, name, ..] => {
                let block = here(format!("data.{kind}.{name}"));
                trace.reaches_objects = true;
                trace.inputs.insert(block.clone());
                // The engine puts off a read until all that it depends on is applied, also through its module's call.
                let is_deferred = self.deferred.contains(&block);
                awaited |= is_deferred;
                let calls = address::modules_around(&block).filter(|_| is_deferred);
                let mut places: Vec<_> = calls.map(|call| Place::new(call.to_owned(), ["depends_on"])).collect();
                places.push(Place::new(block, []));
                places
            }
            _ => {
                if let Some(source) =
                    Source::of(module, reference).filter(|source| self.declaration(&source.block).is_some())
                {
                    trace.reaches_objects = true;
                    trace.sources.insert(Source { awaited, past_edit: from.past_edit, ..source });
                }
                Vec::new()
            }
        };
        places.into_iter().map(|place| Hop { place, past_edit: from.past_edit, awaited }).collect()
    }

    fn variable(&self, module: &str, name: &str, rest: &[&str], trace: &mut Trace) -> Vec<Place> {
        let default =
            Place::new(address::join(module, &format!("var.{name}")), ["default"].into_iter().chain(members(rest)));
        if module.is_empty() {
            trace.inputs.insert(default.address.clone());
            return vec![default];
        }
        let argument = Place::new(module.to_owned(), [name].into_iter().chain(members(rest)));
        let is_given = self.declaration(module).is_some_and(|call| call.find(&[name]).is_some());
        if is_given { vec![argument] } else { vec![argument, default] }
    }

    fn outputs(&self, module: &str, rest: &[&str]) -> Vec<Place> {
        let rest = if rest.first().is_some_and(|step| step.starts_with('[')) { &rest[1..] } else { rest };
        match rest {
            [name, rest @ ..] if !name.starts_with('[') => {
                vec![Place::new(format!("{module}.output.{name}"), ["value"].into_iter().chain(members(rest)))]
            }
            _ => self
                .plan
                .configuration
                .outputs_of(module)
                .iter()
                .map(|output| Place::new(output.clone(), ["value"]))
                .collect(),
        }
    }
}

impl Source {
    /// None for a reference that cannot be one to a resource.
    pub fn of(module: &str, reference: &str) -> Option<Source> {
        let mut steps = address::steps(reference).peekable();
        let block = address::join(module, &format!("{}.{}", steps.next()?, steps.next()?));
        let key = steps.next_if(|step| step.starts_with('[')).filter(|key| *key != "[]");
        let path = members(&steps.collect::<Vec<_>>()).into_iter().map(str::to_owned).collect();
        Some(Source { block, key: key.map(str::to_owned), path, awaited: false, past_edit: false })
    }
}

impl Place {
    fn new<'p>(address: String, path: impl IntoIterator<Item = &'p str>) -> Place {
        Place { address, path: path.into_iter().map(str::to_owned).collect() }
    }
}

/// The names and quoted keys with which a reference goes on, up to a position or a computed key.
fn members<'s>(steps: &[&'s str]) -> Vec<&'s str> {
    let named = steps.iter().take_while(|step| !step.starts_with('[') || step.starts_with("[\""));
    named.map(|step| address::key_text(step)).collect()
}
