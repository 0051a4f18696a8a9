//! Objects across workspaces: a search, those managed twice, and those without a guard.

use askama::Template;
use interlock_protocol::api::history::{Duplicate, FindQuery, ManagedObject, Searched, UnguardedBlock};

use super::ROWS_PER_PAGE;
use crate::frame::{Forms, Frame, Section};
use crate::plan::Window;
use crate::reply::{self, Reply};
use crate::visit::{Member, Visit};
use crate::{links, ui};

#[derive(Template)]
#[template(path = "history/inventory.html")]
struct InventoryPage<'a> {
    frame: Frame,
    forms: Forms,
    pattern: &'a str,
    list: List,
    unreadable: Vec<String>,
    window: Window,
}

enum List {
    Objects(Vec<ManagedObject>),
    Duplicates(Vec<Duplicate>),
    Unguarded(Vec<UnguardedBlock>),
}

/// Without a pattern, it lists every object.
pub async fn find(visit: Visit<Member>) -> Reply {
    let query = FindQuery { pattern: visit.fields.optional("pattern").unwrap_or_else(|| "*".to_owned()) };
    render(&visit, visit.control.inventory_find(visit.actor(), &query).await?, List::Objects).await
}

pub async fn duplicates(visit: Visit<Member>) -> Reply {
    render(&visit, visit.control.inventory_duplicates(visit.actor()).await?, List::Duplicates).await
}

pub async fn unguarded(visit: Visit<Member>) -> Reply {
    render(&visit, visit.control.inventory_unguarded(visit.actor()).await?, List::Unguarded).await
}

async fn render<T>(visit: &Visit<Member>, searched: Searched<T>, list: fn(Vec<T>) -> List) -> Reply {
    let (Searched { mut found, unreadable }, pattern) = (searched, visit.fields.text("pattern").trim());
    let address =
        |page: usize| links::with_query(visit.request.path(), &[("pattern", pattern), ("page", &page.to_string())]);
    let window = Window::cut(&mut found, ROWS_PER_PAGE, visit.fields.number("page")?.unwrap_or(1), address);
    let (frame, forms) = (Frame::load(visit, Section::Inventory).await?, Forms::new(visit, None));
    reply::page(forms.status(), &InventoryPage { frame, forms, pattern, list: list(found), unreadable, window })
}

impl InventoryPage<'_> {
    fn url(&self) -> String {
        self.frame.links.inventory()
    }

    /// Each with its path below the inventory's, and whether it is in view.
    fn tabs(&self) -> [(&str, &str, bool); 3] {
        [
            ("Objects", "", matches!(self.list, List::Objects(_))),
            ("Managed twice", "/duplicates", matches!(self.list, List::Duplicates(_))),
            ("Unguarded", "/unguarded", matches!(self.list, List::Unguarded(_))),
        ]
    }

    fn wider_search(&self) -> Option<String> {
        let wider = format!("*{}*", self.pattern);
        (!self.pattern.is_empty() && !self.pattern.contains('*'))
            .then(|| links::with_query(&self.url(), &[("pattern", &wider)]))
    }
}
