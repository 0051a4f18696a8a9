//! An expression, reduced to what it can contribute to a path.

use std::sync::Arc;

use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::template::{Directive, Element, Template};

/// Functions that read the one file that their first argument names.
pub(super) const FILE_READERS: [&str; 9] = [
    "file",
    "fileexists",
    "filebase64",
    "filebase64sha256",
    "filebase64sha512",
    "filemd5",
    "filesha1",
    "filesha256",
    "filesha512",
];
/// Functions whose result is made of their arguments' strings, each as good a path as before.
const SELECTORS: [&str; 20] = [
    "abspath",
    "coalesce",
    "compact",
    "concat",
    "distinct",
    "element",
    "flatten",
    "keys",
    "merge",
    "nonsensitive",
    "one",
    "pathexpand",
    "sensitive",
    "setunion",
    "sort",
    "tolist",
    "tomap",
    "toset",
    "tostring",
    "try",
];

/// A collection stands for any of its keys and elements.
#[derive(Debug, Clone)]
pub(super) enum Term {
    Text(Arc<str>),
    ModuleDirectory,
    RootDirectory,
    Local(Arc<str>),
    Variable(Arc<str>),
    /// The flag says that a directory or a `..` is among the parts.
    Joined(Arc<[Term]>, bool),
    Either(Arc<[Term]>, bool),
    /// Unknown, but it cannot lead upward.
    Name,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    File,
    Template,
    /// A pattern of files.
    Set,
    /// Any text, in which some words are paths.
    Mention,
    /// The value of an argument that is named like a path.
    Guess,
    /// The value of an argument from which a provider is known to read.
    Source,
}

/// Reduces expressions, and notes each path that they read or drop along the way.
#[derive(Default)]
pub(super) struct Reducer {
    /// What `each` and the variables of loops stand for, innermost last.
    pub bound: Vec<(String, Term)>,
    pub found: Vec<(Access, Term)>,
}

impl Term {
    pub fn looks_like_path(&self) -> bool {
        match self {
            Term::Text(text) => text.contains(".."),
            Term::ModuleDirectory | Term::RootDirectory => true,
            Term::Joined(_, does) | Term::Either(_, does) => *does,
            Term::Local(_) | Term::Variable(_) | Term::Name | Term::Unknown => false,
        }
    }

    fn text(text: &str) -> Term {
        Term::Text(text.into())
    }

    fn joined(parts: Vec<Term>) -> Term {
        let looks_like_path = parts.iter().any(Term::looks_like_path);
        Term::Joined(parts.into(), looks_like_path)
    }

    fn either(choices: Vec<Term>) -> Term {
        let looks_like_path = choices.iter().any(Term::looks_like_path);
        Term::Either(choices.into(), looks_like_path)
    }
}

impl Reducer {
    pub fn reduce(&mut self, expression: &Expression) -> Term {
        match expression {
            Expression::Null(_) => Term::either(Vec::new()),
            Expression::Bool(_) | Expression::Number(_) => Term::Name,
            Expression::String(text) => Term::text(text.as_str()),
            Expression::StringTemplate(template) => self.template(template),
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template),
            Expression::Parenthesis(inner) => self.reduce(inner.inner()),
            Expression::Variable(name) => self.bound_to(name.as_str()).unwrap_or(Term::Unknown),
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::FuncCall(call) => self.call(call),
            Expression::ForExpr(each) => self.comprehension(each),
            Expression::Array(items) => Term::either(items.iter().map(|item| self.reduce(item)).collect()),
            Expression::Object(members) => {
                let mut choices = Vec::new();
                for (key, value) in members.iter() {
                    choices.push(match key {
                        ObjectKey::Ident(name) => Term::text(name.as_str()),
                        ObjectKey::Expression(key) => self.reduce(key),
                    });
                    choices.push(self.reduce(value.expr()));
                }
                Term::either(choices)
            }
            Expression::Conditional(choice) => {
                self.reduce(&choice.cond_expr);
                Term::either(vec![self.reduce(&choice.true_expr), self.reduce(&choice.false_expr)])
            }
            Expression::UnaryOp(operation) => {
                self.reduce(&operation.expr);
                Term::Name
            }
            Expression::BinaryOp(operation) => {
                self.reduce(&operation.lhs_expr);
                self.reduce(&operation.rhs_expr);
                Term::Name
            }
        }
    }

    /// For a value that goes where it cannot be followed.
    pub fn mention(&mut self, term: Term) {
        if term.looks_like_path() {
            self.found.push((Access::Mention, term));
        }
    }

    fn bound_to(&self, name: &str) -> Option<Term> {
        self.bound.iter().rfind(|(other, _)| other == name).map(|(_, term)| term.clone())
    }

    pub fn template(&mut self, template: &Template) -> Term {
        let parts = template.iter().map(|element| match element {
            Element::Literal(text) => Term::text(text.as_str()),
            Element::Interpolation(inner) => self.reduce(&inner.expr),
            Element::Directive(directive) => self.directive(directive),
        });
        Term::joined(parts.collect())
    }

    fn directive(&mut self, directive: &Directive) -> Term {
        match directive {
            Directive::If(choice) => {
                self.reduce(&choice.if_expr.cond_expr);
                let otherwise =
                    choice.else_expr.as_ref().map_or(Term::text(""), |other| self.template(&other.template));
                Term::either(vec![self.template(&choice.if_expr.template), otherwise])
            }
            Directive::For(each) => {
                let each = &each.for_expr;
                let key = each.key_var.as_ref().map(|key| key.as_str());
                let body = self.looping(key, each.value_var.as_str(), &each.collection_expr, |inside| {
                    inside.template(&each.template)
                });
                self.mention(body);
                Term::Unknown
            }
        }
    }

    fn comprehension(&mut self, each: &ForExpr) -> Term {
        let key = each.intro.key_var.as_ref().map(|key| key.as_str());
        self.looping(key, each.intro.value_var.as_str(), &each.intro.collection_expr, |inside| {
            if let Some(condition) = &each.cond {
                inside.reduce(&condition.expr);
            }
            Term::either(each.key_expr.iter().chain([&each.value_expr]).map(|part| inside.reduce(part)).collect())
        })
    }

    fn looping(
        &mut self,
        key: Option<&str>,
        value: &str,
        collection: &Expression,
        body: impl FnOnce(&mut Reducer) -> Term,
    ) -> Term {
        let (collection, outer) = (self.reduce(collection), self.bound.len());
        self.bound.extend(key.map(|key| (key.to_owned(), Term::either(vec![collection.clone(), Term::Name]))));
        self.bound.push((value.to_owned(), collection));
        let result = body(self);
        self.bound.truncate(outer);
        result
    }

    fn traversal(&mut self, traversal: &Traversal) -> Term {
        for operator in &traversal.operators {
            if let TraversalOperator::Index(index) = operator.value() {
                self.reduce(index);
            }
        }
        let Expression::Variable(start) = &traversal.expr else { return self.reduce(&traversal.expr) };
        let attribute = match traversal.operators.first().map(|operator| operator.value()) {
            Some(TraversalOperator::GetAttr(name)) => Some(name.as_str()),
            Some(TraversalOperator::Index(index)) => index.as_str(),
            _ => None,
        };
        self.bound_to(start.as_str()).unwrap_or_else(|| match (start.as_str(), attribute) {
            ("path", Some("module")) => Term::ModuleDirectory,
            ("path", Some("root" | "cwd")) => Term::RootDirectory,
            ("local", Some(name)) => Term::Local(name.into()),
            ("var", Some(name)) => Term::Variable(name.into()),
            ("count", Some("index")) | ("terraform" | "tofu", Some("workspace")) => Term::Name,
            _ => Term::Unknown,
        })
    }

    fn call(&mut self, call: &FuncCall) -> Term {
        let mut arguments: Vec<Term> = call.args.iter().map(|argument| self.reduce(argument)).collect();
        let name = call.name.name.as_str();
        match (name, arguments.as_slice()) {
            ("fileset", [directory, pattern]) => {
                let result = if pattern.looks_like_path() { Term::Unknown } else { Term::Name };
                self.found.push((Access::Set, Term::joined(vec![directory.clone(), Term::text("/"), pattern.clone()])));
                return result;
            }
            ("templatefile", [_, ..]) => self.found.push((Access::Template, arguments.remove(0))),
            (_, [_, ..]) if FILE_READERS.contains(&name) => self.found.push((Access::File, arguments.remove(0))),
            ("basename", _) => return Term::Name,
            // Of a relative `path.module`, it can be that directory itself.
            ("dirname", [path]) => {
                return Term::either(vec![Term::joined(vec![path.clone(), Term::text("/..")]), path.clone()]);
            }
            ("format", [Term::Text(format), values @ ..]) if takes_only_strings(format, values.len()) => {
                return interleaved(format.split("%s").map(Term::text), values.iter().cloned());
            }
            ("join", [separator, Term::Either(items, _)]) if is_flat_list(call.args.iter().nth(1), items) => {
                return interleaved(items.iter().cloned(), std::iter::repeat_n(separator.clone(), items.len() - 1));
            }
            _ if SELECTORS.contains(&name) => return Term::either(arguments),
            _ => {}
        }
        arguments.into_iter().for_each(|argument| self.mention(argument));
        Term::Unknown
    }
}

fn takes_only_strings(format: &str, count: usize) -> bool {
    format.matches("%s").count() == count && format.matches('%').count() == count
}

/// Only then do its elements' terms stand in the order of the list.
fn is_flat_list(written: Option<&Expression>, items: &[Term]) -> bool {
    written.is_some_and(Expression::is_array) && !items.is_empty()
}

fn interleaved(outer: impl Iterator<Item = Term>, mut between: impl Iterator<Item = Term>) -> Term {
    Term::joined(outer.flat_map(|part| [Some(part), between.next()]).flatten().collect())
}
