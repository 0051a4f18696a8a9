//! The list and the forms of a workspace's or a set's variables. A secret's value can be replaced, and never read.

use askama::Template;
use askama::filters::HtmlSafe;
use interlock_control::Result;
use interlock_protocol::api::{Phase, SetVariable, Variable, VariableQuery};

use crate::fields::Fields;
use crate::pages::settings::Shell;
use crate::{links, ui};

#[derive(Template)]
#[template(path = "variables/editor.html")]
pub struct Editor<'a> {
    shell: &'a Shell<'a>,
    /// Of the page. The forms go to `set` and `remove` below it.
    url: String,
    variables: Vec<Variable>,
    /// The one whose row is open as a form.
    editing: &'a str,
    /// A value that was sent may be shown again.
    is_plain: bool,
    may_change: bool,
}

impl HtmlSafe for Editor<'_> {}

impl<'a> Editor<'a> {
    pub fn new(
        shell: &'a Shell<'a>,
        fields: &'a Fields,
        url: String,
        mut variables: Vec<Variable>,
        may_change: bool,
    ) -> Editor<'a> {
        variables.sort_by(|a, b| a.key.cmp(&b.key));
        let replaces_secret = variables.iter().any(|variable| variable.secret && variable.key == fields.trimmed("key"));
        let is_refused = ["add", "change"].into_iter().any(|form| shell.form(form).was_refused());
        let is_plain = !is_refused || (is_plain(fields) && !replaces_secret);
        Editor { shell, url, variables, editing: fields.text("edit"), is_plain, may_change }
    }

    /// A key can be both an input and an environment variable, and can have a value for each phase.
    fn id(&self, variable: &Variable) -> String {
        format!("{}.{}.{}", if variable.env { "env" } else { "input" }, self.phase(variable), variable.key)
    }

    fn phase(&self, variable: &Variable) -> String {
        variable.phase.map(|phase| phase.to_string()).unwrap_or_default()
    }

    fn edit_url(&self, variable: &Variable) -> String {
        links::with_query(&self.url, &[("edit", &self.id(variable))]) + "#edit"
    }

    fn of_kind(&self, env: bool) -> Vec<&Variable> {
        self.variables.iter().filter(|variable| variable.env == env).collect()
    }
}

pub fn sent_value(fields: &Fields) -> Result<SetVariable> {
    Ok(SetVariable {
        value: typed_value(fields.text("value")).to_owned(),
        env: fields.is_on("env"),
        secret: !is_plain(fields),
        hcl: fields.is_on("hcl"),
        phase: phase(fields)?,
    })
}

pub fn sent_removal(fields: &Fields) -> Result<VariableQuery> {
    Ok(VariableQuery { forget: fields.is_on("forget"), env: fields.is_on("env"), phase: phase(fields)? })
}

/// A form that does not say is taken to hold a secret.
fn is_plain(fields: &Fields) -> bool {
    fields.text("visibility") == "plain"
}

fn phase(fields: &Fields) -> Result<Option<Phase>> {
    fields.optional("phase").map(|_| fields.chosen("phase")).transpose()
}

/// The line break that comes along with a pasted credential would spoil it. One that ends a key of several lines stays.
fn typed_value(text: &str) -> &str {
    Some(text.trim_end_matches('\n')).filter(|line| !line.contains('\n')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_line_loses_its_line_breaks() {
        assert_eq!(["key\n\n", " key ", "BEGIN\nEND\n", ""].map(typed_value), ["key", " key ", "BEGIN\nEND\n", ""]);
    }
}
