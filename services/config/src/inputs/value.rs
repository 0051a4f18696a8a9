//! Works out which paths a term can stand for, in one call of a module.

use std::cell::Cell;

use super::facts::{Call, Facts};
use super::term::{Access, Term};

const MAX_CHOICES: usize = 256;
const MAX_DEPTH: usize = 48;
/// For one term. Locals can double each other into any size.
const MAX_STEPS: usize = 200_000;
/// For all the terms of a root and its modules.
pub(super) const MAX_STEPS_IN_ALL: usize = 20_000_000;
/// Stands in a path for text that is not known.
const WILD: char = '\0';

/// One call of a module.
pub(super) struct Scope<'a> {
    pub address: String,
    pub directory: &'a str,
    pub root: &'a str,
    /// By path.
    pub files: &'a [(String, &'a Facts)],
    /// The calling module, and its blocks that make this call.
    pub caller: Option<(&'a Scope<'a>, &'a [&'a Call])>,
    pub steps_left: &'a Cell<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Part<'a> {
    Text(&'a str),
    Directory(&'a str),
    Name,
    Unknown,
}

/// One string that a term can be.
pub(super) type Choice<'a> = Vec<Part<'a>>;

/// A path from the top of the repository, and the ending of the files that count below it.
pub(super) type Target = (String, String);

pub(super) struct NotKnown;

impl<'a> Scope<'a> {
    pub fn choices(&self, term: &'a Term) -> Result<Vec<Choice<'a>>, NotKnown> {
        let granted = self.steps_left.get().min(MAX_STEPS);
        let budget = Cell::new(granted);
        let choices = self.evaluate(term, 0, &budget);
        self.steps_left.set(self.steps_left.get() - (granted - budget.get()));
        choices
    }

    /// The paths that a reference leads to.
    pub fn targets(&self, access: Access, term: &'a Term) -> Result<Vec<Target>, NotKnown> {
        let (choices, mut targets) = (self.choices(term)?, Vec::new());
        // Where some of it is known, that is found as a mention or a guess.
        let begins_unknown = |choice: &Choice| choice.first() == Some(&Part::Unknown);
        if access == Access::Source && !choices.is_empty() && choices.iter().all(begins_unknown) {
            return Err(NotKnown);
        }
        for choice in choices {
            match access {
                Access::Source => {}
                Access::Mention => self.add_mentioned(&choice, &mut targets),
                Access::Guess => targets.extend(self.guessed(&choice)),
                Access::File | Access::Template | Access::Set => targets.extend(self.read(access, &choice)?),
            }
        }
        Ok(targets)
    }

    fn evaluate(&self, term: &'a Term, depth: usize, budget: &Cell<usize>) -> Result<Vec<Choice<'a>>, NotKnown> {
        spend(budget, 4)?;
        let one = |part| Ok(vec![vec![part]]);
        let mut choices = Vec::new();
        match term {
            _ if depth > MAX_DEPTH => return Err(NotKnown),
            Term::Text(text) => return one(Part::Text(text)),
            Term::ModuleDirectory => return one(Part::Directory(self.directory)),
            Term::RootDirectory => return one(Part::Directory(self.root)),
            Term::Name => return one(Part::Name),
            Term::Unknown => return one(Part::Unknown),
            Term::Joined(parts, _) => return self.join(parts, depth, budget),
            Term::Either(terms, _) => {
                for term in terms.iter() {
                    choices.extend(self.evaluate(term, depth + 1, budget)?);
                }
                return Ok(choices);
            }
            Term::Local(name) => {
                for term in self.files.iter().flat_map(|(_, facts)| named(&facts.locals, name)) {
                    choices.extend(self.evaluate(term, depth + 1, budget)?);
                }
            }
            // A root's variables can be set from anywhere.
            Term::Variable(name) => {
                let Some((caller, calls)) = self.caller else { return one(Part::Unknown) };
                for term in calls.iter().flat_map(|call| named(&call.arguments, name)) {
                    choices.extend(caller.evaluate(term, depth + 1, budget)?);
                }
                for term in self.files.iter().flat_map(|(_, facts)| named(&facts.defaults, name)) {
                    choices.extend(self.evaluate(term, depth + 1, budget)?);
                }
            }
        }
        Ok(choices)
    }

    fn join(&self, parts: &'a [Term], depth: usize, budget: &Cell<usize>) -> Result<Vec<Choice<'a>>, NotKnown> {
        let (mut joined, mut apart) = (vec![Choice::new()], Vec::new());
        for part in parts {
            let mut tails = self.evaluate(part, depth + 1, budget)?;
            if joined.len() * tails.len() > MAX_CHOICES {
                apart.append(&mut tails);
                tails.push(vec![Part::Unknown]);
            }
            match tails.as_slice() {
                // The rest of the text can still name a path.
                [] => joined.iter_mut().for_each(|head| head.push(Part::Name)),
                [tail] => joined.iter_mut().for_each(|head| head.extend_from_slice(tail)),
                _ => {
                    let pairs = joined.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
                    joined = pairs.collect();
                }
            }
            spend(budget, joined.iter().map(Vec::len).sum())?;
        }
        Ok([joined, apart].concat())
    }

    fn read(&self, access: Access, choice: &[Part]) -> Result<Option<Target>, NotKnown> {
        // `path.module` counts from the root, so `${path.cwd}/${path.module}` is `path.module` again.
        let Some((base, mut rest)) = pieces(choice).pop().filter(|_| !choice.contains(&Part::Unknown)) else {
            return Err(NotKnown);
        };
        if access == Access::Set {
            rest = rest.replace(['*', '?', '[', ']', '{', '}'], "\0");
        }
        if rest.split_once(WILD).is_some_and(|(_, after)| after.contains("..")) {
            return Err(NotKnown);
        }
        Ok(match base {
            Some(base) => Some(target(&format!("{base}{rest}"))),
            None if rest.is_empty() || rest.starts_with(['/', '~']) => None,
            None => Some(target(&format!("{}/{rest}", self.root))),
        })
    }

    fn guessed(&self, choice: &[Part]) -> Option<Target> {
        let [(None, text)] = &pieces(choice)[..] else { return None };
        let is_relative = !text.starts_with(['/', '~']) && !text.contains([':', '\n']);
        (is_relative && !target(text).0.is_empty()).then(|| target(&format!("{}/{text}", self.root)))
    }

    /// A command runs in the root or in the module, so a word that leads upward counts from both.
    fn add_mentioned(&self, choice: &[Part], targets: &mut Vec<Target>) {
        let ends_word = |character: char| character.is_whitespace() || "\"'`;|&<>(),=:".contains(character);
        for (base, text) in pieces(choice) {
            let mut words = text.split(ends_word);
            if base.is_none() && text.starts_with("../") && text.contains(ends_word) && !text.contains('\n') {
                targets.push(target(&format!("{}/{text}", self.root)));
            }
            if let Some(base) = base {
                let word = words.next().unwrap_or_default();
                targets.push(shell_target(base, word));
                // A name can hold spaces.
                let quoted = text.split(['"', '\'', '\n']).next().unwrap_or_default();
                if quoted != word && word.starts_with('/') {
                    targets.push(shell_target(base, quoted));
                }
            }
            for word in words.filter(|word| word.split('/').any(|name| name == "..")) {
                let upward = word.find("..").filter(|at| word[..*at].contains([WILD, '$'])).unwrap_or(0);
                if !word[upward..].starts_with('/') {
                    let path = format!("/{}", &word[upward..]);
                    targets.extend([self.root, self.directory].map(|base| shell_target(base, &path)));
                }
            }
        }
    }
}

fn spend(budget: &Cell<usize>, amount: usize) -> Result<(), NotKnown> {
    let left = budget.get().checked_sub(amount);
    budget.set(left.unwrap_or(0));
    left.map(drop).ok_or(NotKnown)
}

pub(super) fn named<'a>(terms: &'a [(String, Term)], name: &'a str) -> impl Iterator<Item = &'a Term> {
    terms.iter().filter(move |(other, _)| other == name).map(|(_, term)| term)
}

/// The text, cut at each directory: that directory, if any, and what follows it.
pub(super) fn pieces<'a>(choice: &[Part<'a>]) -> Vec<(Option<&'a str>, String)> {
    let (mut pieces, mut base, mut text) = (Vec::new(), None, String::new());
    for part in choice {
        match part {
            Part::Text(more) => text.push_str(more),
            Part::Name | Part::Unknown => text.push(WILD),
            Part::Directory(directory) => pieces.push((base.replace(*directory), std::mem::take(&mut text))),
        }
    }
    pieces.push((base, text));
    pieces
}

pub(super) fn is_known(text: &str) -> bool {
    !text.contains(WILD)
}

fn shell_target(base: &str, word: &str) -> Target {
    let known = word.split_once(['$', '?', '[', '{']).map_or_else(|| word.to_owned(), |(known, _)| format!("{known}*"));
    target(&format!("{base}{}", known.replace('*', "\0")))
}

fn target(path: &str) -> Target {
    let Some((before, after)) = path.split_once(WILD) else { return (path.to_owned(), String::new()) };
    let directory = before.rsplit_once('/').map_or("", |(directory, _)| directory);
    // Only an extension narrows it down.
    let ending = after.rsplit([WILD, '/']).next().filter(|ending| ending.contains('.') && !ending.ends_with('.'));
    (directory.to_owned(), ending.unwrap_or_default().to_owned())
}
