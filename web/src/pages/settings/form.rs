//! Draws the fields of a form.
//!
//! After a refusal each field shows what was typed, unless it is of a kind that holds a secret.

use std::borrow::Borrow;
use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;

use super::reading::{ON, original_name};
use crate::frame::{FormHead, Forms};
use crate::ui;

pub struct Form<'a> {
    forms: &'a Forms,
    id: String,
}

#[derive(Template)]
#[template(path = "settings/field.html")]
pub struct Field<'a> {
    form: &'a Form<'a>,
    kind: Kind,
    name: &'a str,
    label: String,
    hint: String,
    example: &'a str,
    /// The id of a `datalist`.
    suggestions: &'a str,
    initial: String,
    choices: Vec<Choice>,
    is_required: bool,
    is_secret: bool,
    is_cleaned: bool,
    is_tracked: bool,
}

impl HtmlSafe for Field<'_> {}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// An `input` of this type.
    Line(&'static str),
    /// With its `autocomplete` token.
    Password(&'static str),
    Code,
    Prose,
    Check,
    Select,
    Radios,
}

struct Choice {
    value: String,
    label: String,
    hint: &'static str,
}

impl<'a> Form<'a> {
    pub fn new(forms: &'a Forms, id: impl Display) -> Form<'a> {
        Form { forms, id: id.to_string() }
    }

    pub fn head(&self) -> FormHead<'_> {
        self.forms.head(&self.id)
    }

    pub fn was_refused(&self) -> bool {
        self.forms.was_refused(&self.id)
    }

    pub fn text(&'a self, name: &'a str, label: impl Display) -> Field<'a> {
        self.field(Kind::Line("text"), name, label)
    }

    pub fn number(&'a self, name: &'a str, label: &str) -> Field<'a> {
        self.field(Kind::Line("number"), name, label)
    }

    pub fn time(&'a self, name: &'a str, label: &str) -> Field<'a> {
        self.field(Kind::Line("datetime-local"), name, label)
    }

    pub fn file(&'a self, name: &'a str, label: &str) -> Field<'a> {
        self.field(Kind::Line("file"), name, label).secret(true)
    }

    /// `purpose` tells a password manager what it may fill in.
    pub fn password(&'a self, name: &'a str, label: &str, purpose: &'static str) -> Field<'a> {
        self.field(Kind::Password(purpose), name, label).secret(true)
    }

    /// Several lines that are not sentences.
    pub fn code(&'a self, name: &'a str, label: impl Display) -> Field<'a> {
        self.field(Kind::Code, name, label)
    }

    pub fn reason(&'a self, label: impl Display) -> Field<'a> {
        self.field(Kind::Prose, "reason", label)
    }

    pub fn check(&'a self, name: &'a str, label: &str) -> Field<'a> {
        self.field(Kind::Check, name, label)
    }

    pub fn select(&'a self, name: &'a str, label: &str) -> Field<'a> {
        self.field(Kind::Select, name, label)
    }

    pub fn radios(&'a self, name: &'a str, label: &str) -> Field<'a> {
        self.field(Kind::Radios, name, label)
    }

    fn field(&'a self, kind: Kind, name: &'a str, label: impl Display) -> Field<'a> {
        Field {
            form: self,
            kind,
            name,
            label: label.to_string(),
            hint: String::new(),
            example: "",
            suggestions: "",
            initial: String::new(),
            choices: Vec::new(),
            is_required: false,
            is_secret: false,
            is_cleaned: false,
            is_tracked: false,
        }
    }
}

impl<'a> Field<'a> {
    /// What stands between backticks is set as code.
    pub fn hint(self, hint: impl Display) -> Self {
        Field { hint: hint.to_string(), ..self }
    }

    pub fn example(self, example: &'a str) -> Self {
        Field { example, ..self }
    }

    pub fn suggesting(self, suggestions: &'a str) -> Self {
        Field { suggestions, ..self }
    }

    pub fn required(self) -> Self {
        Field { is_required: true, ..self }
    }

    pub fn secret(self, is_secret: impl Borrow<bool>) -> Self {
        Field { is_secret: *is_secret.borrow(), ..self }
    }

    pub fn value(self, value: impl Display) -> Self {
        Field { initial: value.to_string(), ..self }
    }

    pub fn on(self, is_on: impl Borrow<bool>) -> Self {
        self.value(if *is_on.borrow() { ON } else { "" })
    }

    /// Shown after a refusal too, in place of what was typed.
    pub fn cleaned(self, value: impl Display) -> Self {
        Field { is_cleaned: true, ..self.value(value) }
    }

    /// Also sends the value that the page began with: see `Fields::edited`.
    pub fn tracked(self) -> Self {
        Field { is_tracked: true, ..self }
    }

    pub fn choice(mut self, value: impl Display, label: impl Display, hint: &'static str) -> Self {
        self.choices.push(Choice { value: value.to_string(), label: label.to_string(), hint });
        self
    }

    /// Each is a value and its words.
    pub fn choices(self, choices: Vec<(String, String)>) -> Self {
        choices.into_iter().fold(self, |field, (value, label)| field.choice(value, label, ""))
    }

    pub fn names(self, names: &[String]) -> Self {
        names.iter().fold(self, |field, name| field.choice(name, name, ""))
    }

    fn shown(&self) -> &str {
        if self.is_secret { "" } else { self.sent_or_initial(self.name) }
    }

    fn original(&self) -> &str {
        self.sent_or_initial(&original_name(self.name))
    }

    fn sent_or_initial(&self, name: &str) -> &str {
        if self.form.was_refused() && !self.is_cleaned {
            self.form.forms.typed(&self.form.id, name)
        } else {
            &self.initial
        }
    }

    fn rows(&self) -> usize {
        (self.shown().lines().count() + 1).clamp(2, 12)
    }
}
