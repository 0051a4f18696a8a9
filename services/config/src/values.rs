//! Values of variables, written in HCL.

use std::collections::BTreeSet;

use hcl_edit::expr::{Expression, ForIntro};
use hcl_edit::parser::parse_body;
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};

use crate::{files, syntax, text};

/// No message quotes the value, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error(
        "The value is not one HCL expression: see its line {0}. Write it as in a .tfvars file, such as [\"a\", \"b\"], with text in double quotes."
    )]
    Syntax(usize),
    #[error(
        "The value refers to a name or calls a function, which the engines do not allow there. Write constants, with text in double quotes and `${{` as `$${{`."
    )]
    NotConstant,
}

/// Checks that the engines take `expression` as a value in a file of variables.
pub fn check(expression: &str) -> Result<(), ValueError> {
    let expression = text::source(expression.as_bytes());
    let last_line = expression.lines().count().max(1);
    let body = parse_body(&assignment("value", &expression));
    let body = body.map_err(|error| ValueError::Syntax(error.location().line().min(last_line)))?;
    // A value that closes the parenthesis could set other variables.
    let value = match body.attributes().next().map(|attribute| &attribute.value) {
        Some(value @ Expression::Parenthesis(_)) if body.len() == 1 => value,
        _ => return Err(ValueError::Syntax(1)),
    };
    let mut names = Names::default();
    names.visit_expr(value);
    if names.calls || !names.read.is_subset(&names.bound) { Err(ValueError::NotConstant) } else { Ok(()) }
}

/// A line of a file of variables. The parentheses let the expression begin with a line break or end in a comment.
pub fn assignment(name: &str, expression: &str) -> String {
    format!("{name} = ({expression}\n)\n")
}

/// Each name that a file of variables sets, with its value as it is written.
pub fn assignments(file_name: &str, bytes: &[u8]) -> Vec<(String, String)> {
    let arguments = syntax::parse_assignments(file_name, &text::source(bytes));
    arguments.into_iter().map(|argument| (argument.name, argument.source)).collect()
}

/// Each variable to which a configuration file gives a default, with that default as it is written.
pub fn defaults(file_name: &str, bytes: &[u8]) -> Vec<(String, String)> {
    let body = syntax::parse(file_name, &text::source(bytes)).body;
    let default = |block: &syntax::Block| Some((block.labels.concat(), block.body.argument("default")?.source.clone()));
    body.blocks_of("variable").filter_map(default).collect()
}

/// Where a file of variables stands among those that the engines load unasked, if it is one. Later ones win.
pub fn loading_order(file_name: &str) -> Option<(bool, &str)> {
    files::is_loaded_tfvars(file_name).then(|| (file_name.contains(".auto."), file_name))
}

#[derive(Default)]
struct Names {
    read: BTreeSet<String>,
    /// By a `for`.
    bound: BTreeSet<String>,
    calls: bool,
}

impl Visit for Names {
    fn visit_expr(&mut self, expression: &Expression) {
        self.calls |= expression.is_func_call();
        self.read.extend(expression.as_variable().map(|name| name.as_str().to_owned()));
        visit::visit_expr(self, expression);
    }

    fn visit_for_intro(&mut self, intro: &ForIntro) {
        self.bound.extend(intro.key_var.iter().chain([&intro.value_var]).map(|name| name.as_str().to_owned()));
        visit::visit_for_intro(self, intro);
    }

    fn visit_for_template_expr(&mut self, intro: &ForTemplateExpr) {
        self.bound.extend(intro.key_var.iter().chain([&intro.value_var]).map(|name| name.as_str().to_owned()));
        visit::visit_for_template_expr(self, intro);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_are_values() {
        let values = ["3", "null", "\"a $${x}\"", "{ a = [1] } # why", "\r\n[\r\n1,\r\n]\r\n", "<<E\ntext\nE\n"];
        for value in values.into_iter().chain(["[for n in [1] : n * 2]"]) {
            assert_eq!(check(value), Ok(()), "{value}");
        }
    }

    #[test]
    fn anything_else_is_refused_without_being_quoted() {
        for value in ["hunter2", "var.x", "\"${x}\"", "[file(\"a\")]", "{ a = local.b }"] {
            assert_eq!(check(value), Err(ValueError::NotConstant), "{value}");
        }
        for value in ["", "[1,", "a b", "1)\nother = (2", "1) + (2", &"[".repeat(50_000)] {
            assert!(matches!(check(value), Err(ValueError::Syntax(_))), "{value:.20}");
        }
    }

    #[test]
    fn files_give_their_values_as_written() {
        let pair = |name: &str, source: &str| vec![(name.to_owned(), source.to_owned())];
        assert_eq!(assignments("a.tfvars", "\u{feff}zones = [1, 2]\r\n".as_bytes()), pair("zones", "[1, 2]"));
        assert_eq!(assignments("a.tfvars.json", br#"{"size": 3}"#), pair("size", "3"));
        assert_eq!(defaults("a.tf", b"variable \"a\" {}\nvariable \"b\" { default = 1 }\n"), pair("b", "1"));
        assert!(loading_order("a.auto.tfvars") > loading_order("terraform.tfvars.json"));
        assert_eq!(loading_order("prod.tfvars"), None);
    }
}
