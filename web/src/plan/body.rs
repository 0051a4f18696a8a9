//! What an entry unfolds to, and how much of that one page carries.

use std::cell::Cell as Counter;

use askama::Template;
use askama::filters::{HtmlSafe, Safe};
use interlock_protocol::api::RunKind;
use interlock_review::Cause;

use super::entry::guard_title;
use super::line::{self, rows};
use super::{Cell, Subject, place_of, source};
use crate::links;
use crate::ui::{self, Prose};

const PAGE_BYTES: usize = 170 << 10;
/// So that one long value does not crowd out all that follow it.
const ENTRY_BYTES: usize = 40 << 10;
const LINKS_SHOWN: usize = 3;

#[derive(Template)]
#[template(path = "run/body.html")]
pub struct Body<'a> {
    pub subject: Subject<'a>,
    pub kind: RunKind,
    pub links: &'a links::Org,
    /// The page of a run that has this entry.
    pub run_url: String,
}

impl HtmlSafe for Body<'_> {}

/// Bodies are sent in the page's order, which is the gravest first, while they fit. The others are links.
pub struct Budget(Option<Counter<usize>>);

impl Default for Budget {
    fn default() -> Budget {
        Budget(Some(Counter::new(PAGE_BYTES)))
    }
}

impl Budget {
    pub fn unlimited() -> Budget {
        Budget(None)
    }

    pub fn fit(&self, body: &Body, is_asked_for: bool) -> askama::Result<Option<Safe<String>>> {
        let html = body.render()?;
        if let Some(left) = self.0.as_ref().filter(|_| !is_asked_for) {
            if html.len() > left.get().min(ENTRY_BYTES) {
                return Ok(None);
            }
            left.set(left.get() - html.len());
        }
        Ok(Some(Safe(html)))
    }
}

impl Body<'_> {
    /// A review that was stored without its own sentence gets ours.
    fn because(&self) -> Option<Prose> {
        let line = self.subject.line()?;
        match line.because.as_str() {
            "" => line::why(line, self.kind, false).map(|why| Prose::new("Because ").then(why).text(".")),
            because => Some(ui::prose(because)),
        }
    }
}
