//! What one file says about other files. It depends on the file's bytes alone, so it is read once.

use super::term::{Access, FILE_READERS, Reducer, Term};
use crate::syntax::{self, Argument, Block, Body};
use crate::text;

/// Arguments with these endings often hold a path from the root, such as `source_dir = "src"`.
const PATH_ENDINGS: [&str; 12] = [
    "dir",
    "directory",
    "path",
    "paths",
    "file",
    "files",
    "filename",
    "source",
    "chart",
    "context",
    "program",
    "script",
];
/// Arguments that only people read.
const PROSE: [&str; 2] = ["description", "error_message"];

#[derive(Debug, Clone, Copy)]
pub(super) enum Syntax {
    Native,
    Json,
    /// A template, or a file that names a version.
    Plain,
}

#[derive(Debug, Default)]
pub(super) struct Facts {
    pub calls: Vec<Call>,
    pub locals: Vec<(String, Term)>,
    pub defaults: Vec<(String, Term)>,
    pub references: Vec<Reference>,
    /// The first line that may name a path, and cannot be made out.
    pub unreadable_at: Option<u32>,
    /// Of a plain file: it has a line that is no comment.
    pub has_text: bool,
}

#[derive(Debug)]
pub(super) struct Call {
    pub name: String,
    pub line: u32,
    /// `source` is among them.
    pub arguments: Vec<(String, Term)>,
}

#[derive(Debug)]
pub(super) struct Reference {
    pub access: Access,
    pub path: Term,
    pub line: u32,
}

impl Syntax {
    pub fn of(name: &str) -> Syntax {
        if name.ends_with(".json") { Syntax::Json } else { Syntax::Native }
    }
}

impl Facts {
    pub fn read(syntax: Syntax, bytes: &[u8]) -> Facts {
        let text = text::source(bytes);
        let parsed = match syntax {
            Syntax::Native => syntax::parse(".tf", &text),
            Syntax::Json => syntax::parse(".tf.json", &text),
            Syntax::Plain => return Facts::of_plain(&text),
        };
        let facts = Facts { unreadable_at: parsed.broken_at, ..Facts::default() };
        let mut reader = Reader { facts, reducer: Reducer::default(), syntax };
        reader.arguments("", &parsed.body);
        parsed.body.blocks.iter().for_each(|block| reader.declaration(block));
        reader.facts
    }

    /// A template can read files too, by paths that its caller hands it.
    fn of_plain(text: &str) -> Facts {
        let suspect = text.lines().zip(1..).find(|(line, _)| calls_a_reader(line));
        Facts {
            unreadable_at: suspect.map(|(_, number)| number).filter(|_| template_may_read(text)),
            has_text: text.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#')),
            ..Facts::default()
        }
    }
}

struct Reader {
    facts: Facts,
    reducer: Reducer,
    syntax: Syntax,
}

impl Reader {
    fn declaration(&mut self, block: &Block) {
        let mut arguments = self.block(block);
        match (block.kind.as_str(), block.labels.as_slice()) {
            ("module", [name]) => self.facts.calls.push(Call { name: name.clone(), line: block.line, arguments }),
            ("locals", _) => self.facts.locals.append(&mut arguments),
            ("variable", [name]) => {
                let defaults = arguments.into_iter().filter(|(argument, _)| argument == "default");
                self.facts.defaults.extend(defaults.map(|(_, term)| (name.clone(), term)));
            }
            _ => {}
        }
    }

    fn block(&mut self, block: &Block) -> Vec<(String, Term)> {
        let outer = self.reducer.bound.len();
        if let Some(collection) = block.body.argument("for_each") {
            let collection = self.argument(&block.kind, collection);
            match (block.kind.as_str(), block.labels.first()) {
                ("dynamic", Some(label)) => {
                    let iterator = block.body.argument("iterator").map_or(label.as_str(), Argument::unquoted);
                    self.reducer.bound.push((iterator.to_owned(), collection));
                }
                _ => self.reducer.bound.push(("each".to_owned(), collection)),
            }
        }
        let arguments = self.arguments(&block.kind, &block.body);
        for (name, path) in arguments.iter().filter(|(name, _)| is_source(block, name)) {
            let line = block.body.argument(name).map_or(block.line, |argument| argument.line);
            self.facts.references.push(Reference { access: Access::Source, path: path.clone(), line });
        }
        block.body.blocks.iter().for_each(|inner| drop(self.block(inner)));
        self.reducer.bound.truncate(outer);
        arguments
    }

    fn arguments(&mut self, kind: &str, body: &Body) -> Vec<(String, Term)> {
        let others = body.arguments.iter().filter(|argument| argument.name != "for_each" || kind == "locals");
        others.map(|argument| (argument.name.clone(), self.argument(kind, argument))).collect()
    }

    fn argument(&mut self, kind: &str, argument: &Argument) -> Term {
        let (name, line, written) = (argument.name.as_str(), argument.line, argument.source.as_str());
        let term = argument.expression().map_or(Term::Unknown, |expression| self.reducer.reduce(expression));
        let is_lost = match (argument.expression(), self.syntax) {
            (None, _) => calls_a_reader(written) || written.contains("path.") || written.contains("../"),
            // In JSON, a template that does not parse is taken for text.
            (_, Syntax::Json) => {
                argument.literal_texts().iter().any(|text| text.contains("${") && calls_a_reader(text))
            }
            _ => false,
        };
        if is_lost {
            self.facts.unreadable_at.get_or_insert(line);
        }
        if (kind, name) != ("module", "source") && !(PROSE.contains(&name) && kind != "locals") {
            self.reducer.mention(term.clone());
            if PATH_ENDINGS.iter().any(|ending| name.ends_with(ending)) && !matches!(term, Term::Unknown) {
                self.reducer.found.push((Access::Guess, term.clone()));
            }
        }
        let found = self.reducer.found.drain(..).map(|(access, path)| Reference { access, path, line });
        self.facts.references.extend(found);
        term
    }
}

fn is_source(block: &Block, argument: &str) -> bool {
    match (block.kind.as_str(), block.labels.first().map(String::as_str)) {
        ("data", Some("local_file" | "local_sensitive_file")) => argument == "filename",
        ("data" | "resource", _) => matches!(argument, "source_dir" | "source_file"),
        _ => false,
    }
}

fn template_may_read(text: &str) -> bool {
    let Ok(template) = hcl_edit::parser::parse_template(text) else { return true };
    let mut reducer = Reducer::default();
    reducer.template(&template);
    reducer.found.iter().any(|(access, _)| *access != Access::Mention)
}

fn calls_a_reader(text: &str) -> bool {
    text.match_indices('(').any(|(at, _)| {
        let mut words =
            text[..at].trim_end().rsplit(|character: char| !character.is_alphanumeric() && character != '_');
        words.next().is_some_and(|name| FILE_READERS.contains(&name) || matches!(name, "templatefile" | "fileset"))
    })
}
