//! What the address of a run's page asks for: a filter, a page of one list, or one entry.

use interlock_protocol::api::approvals::reverts_drift;
use interlock_review::Action;

use super::{Entry, Subject};
use crate::fields::Fields;
use crate::links;
use crate::reply::Failure;

#[derive(Default)]
pub struct View {
    /// The page's address without a query.
    pub url: String,
    pub search: String,
    words: Vec<String>,
    pub show: Show,
    /// The entry to turn to and unfold.
    pub item: String,
    /// The list that is turned to `page`. The others stay at their first.
    pub list: String,
    pub page: usize,
    /// No paging, for printing or the browser's own search.
    pub shows_all: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Show {
    #[default]
    #[strum(serialize = "")]
    Everything,
    Unsigned,
    Destructive,
    Drift,
    Cascade,
    Create,
    Update,
    Commented,
}

impl View {
    pub fn read(url: String, fields: &Fields) -> Result<View, Failure> {
        let search = fields.optional("q").unwrap_or_default();
        let unknown = |_| Failure::invalid("`show` in this address names no filter. Check the link.");
        Ok(View {
            url,
            words: search.split_whitespace().map(str::to_lowercase).collect(),
            search,
            show: fields.text("show").parse().map_err(unknown)?,
            item: fields.text("item").to_owned(),
            list: fields.text("list").to_owned(),
            page: fields.number("page")?.unwrap_or(1),
            shows_all: fields.text("lines") == "all",
        })
    }

    pub fn is_filtered(&self) -> bool {
        !self.words.is_empty() || self.show != Show::Everything
    }

    pub fn admits(&self, entry: &Entry) -> bool {
        let has_words = || {
            let text = searched_text(entry.subject).to_lowercase();
            self.words.iter().all(|word| text.contains(word))
        };
        self.show.admits(entry) && (self.words.is_empty() || has_words())
    }

    /// Another page of one list, under the same filter.
    pub fn turned_to(&self, list: &str, page: usize) -> String {
        let (show, page) = (self.show.to_string(), page.to_string());
        let query = [("q", &*self.search), ("show", &show), ("list", list), ("page", &page)];
        format!("{}#{list}", links::with_query(&self.url, &query))
    }

    pub fn filtered(&self, search: &str, show: Show) -> String {
        format!("{}#filter", links::with_query(&self.url, &[("q", search), ("show", &show.to_string())]))
    }
}

impl Show {
    pub fn all() -> &'static [Show] {
        <Show as strum::VariantArray>::VARIANTS
    }

    pub fn label(self) -> &'static str {
        match self {
            Show::Everything => "Everything",
            Show::Unsigned => "Still unsigned",
            Show::Destructive => "Destructive",
            Show::Drift => "Reverts drift",
            Show::Cascade => "Cascades",
            Show::Create => "Creates",
            Show::Update => "Updates",
            Show::Commented => "With comments",
        }
    }

    fn admits(self, entry: &Entry) -> bool {
        match (self, entry.subject.line()) {
            (Show::Everything, _) => true,
            (Show::Unsigned, _) => entry.item.is_some_and(|item| !item.signed),
            (Show::Commented, _) => !entry.comments.is_empty(),
            (_, None) => false,
            (Show::Destructive, Some(line)) => line.action.is_destructive() || line.action == Action::Unknown,
            (Show::Drift, Some(line)) => reverts_drift(line),
            (Show::Cascade, Some(line)) => !line.follows.is_empty(),
            (Show::Create, Some(line)) => line.action == Action::Create,
            (Show::Update, Some(line)) => line.action == Action::Update,
        }
    }
}

fn searched_text(subject: Subject) -> String {
    match subject {
        Subject::Line(line) => {
            let names = [&line.file, &line.previous_address].into_iter().flatten();
            let names = names.chain([&line.address]).chain(line.origins.iter().map(|origin| &origin.address));
            let values =
                line.attributes.iter().map(|one| format!("{} {} {} {}", one.path, one.state, one.live, one.planned));
            names.cloned().chain(values).collect::<Vec<_>>().join(" ")
        }
        Subject::Guard(change) => {
            format!("{} {} {} {}", change.address, change.kind, change.message, change.file.as_deref().unwrap_or(""))
        }
        Subject::Finding(finding) => format!("{} {}", finding.kind, finding.message),
    }
}
