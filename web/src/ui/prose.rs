//! Sentences in which some words are set as code.

use askama::Template;
use askama::filters::HtmlSafe;

/// Messages name these flags for the command line. On a page the field is in view.
const FLAG_HINTS: [&str; 2] = [" (--confirm)", " (--reason)"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Template)]
#[template(
    ext = "html",
    source = "{% for span in spans %}{% if span.is_code %}<code>{{ span.text }}</code>{% else %}{{ span.text }}\
        {% endif %}{% endfor %}"
)]
pub struct Prose {
    spans: Vec<Span>,
}

impl HtmlSafe for Prose {}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Span {
    text: String,
    is_code: bool,
}

/// A message of the server, which puts commands between backticks.
pub fn prose(message: &str) -> Prose {
    let message = FLAG_HINTS.iter().fold(message.to_owned(), |message, hint| message.replace(hint, ""));
    if message.matches('`').count() % 2 == 1 {
        return Prose::new(message);
    }
    let spans = message.split('`').enumerate().map(|(at, text)| Span { text: text.to_owned(), is_code: at % 2 == 1 });
    Prose { spans: spans.collect() }
}

impl Prose {
    pub fn new(text: impl Into<String>) -> Prose {
        Prose::default().text(text)
    }

    pub fn text(mut self, text: impl Into<String>) -> Prose {
        self.spans.push(Span { text: text.into(), is_code: false });
        self
    }

    pub fn code(mut self, text: impl Into<String>) -> Prose {
        self.spans.push(Span { text: text.into(), is_code: true });
        self
    }

    pub fn then(mut self, more: Prose) -> Prose {
        self.spans.extend(more.spans);
        self
    }

    /// Such as `a`, `a and b`, or `a, b and 3 more`.
    pub fn names(self, names: &[impl AsRef<str>]) -> Prose {
        match names {
            [] => self,
            [only] => self.code(only.as_ref()),
            [first, second] => self.code(first.as_ref()).text(" and ").code(second.as_ref()),
            [first, second, rest @ ..] => {
                self.code(first.as_ref()).text(", ").code(second.as_ref()).text(format!(" and {} more", rest.len()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_become_code_and_markup_stays_text() {
        assert_eq!(prose("Run `a <b>` <i>.").to_string(), "Run <code>a &#60;b&#62;</code> &#60;i&#62;.");
        assert_eq!(prose("One ` alone").to_string(), "One ` alone");
        assert_eq!(prose("Type it exactly (--confirm).").to_string(), "Type it exactly.");
    }
}
