//! Drift across the organization: by workspace, by kind and age, and over time.

use askama::Template;
use interlock_protocol::api::drift::checks::{CheckOutcome, DriftAges, DriftStatus};
use interlock_protocol::api::drift::records::{DriftQuery, DriftRecord};

use super::chart::Chart;
use super::time_spent;
use crate::frame::{Forms, Frame, Section};
use crate::links;
use crate::plan::Window;
use crate::reply::{self, Failure, Reply};
use crate::ui::{self, Badge, Badged, Tone};
use crate::visit::{Member, Visit};

const ROWS_PER_PAGE: usize = 50;
const RECORDS_SHOWN: u64 = 5;
const AGES: [&str; 4] = ["Under a day", "Under a week", "Under 30 days", "Older"];

#[derive(Template)]
#[template(path = "drift/dashboard.html")]
struct Dashboard<'a> {
    frame: Frame,
    forms: Forms,
    /// How many workspaces each filter finds.
    tiles: Vec<(Filter, usize)>,
    show: Option<Filter>,
    chart: Chart<'a>,
    ages: &'a [DriftAges],
    urgent: Vec<DriftRecord>,
    workspaces: Vec<&'a DriftStatus>,
    window: Window,
    seconds_per_day: f64,
    has_schedules: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
enum Filter {
    Drifted,
    CouldNotCheck,
    Overdue,
    NeverChecked,
    InSync,
}

pub async fn show(visit: Visit<Member>) -> Reply {
    let (control, actor) = (&visit.control, visit.actor());
    let (all, overview) = (control.drift_statuses(actor).await?, control.drift_overview(actor).await?);
    let mut urgent =
        control.drift_records(actor, &DriftQuery { limit: Some(RECORDS_SHOWN), ..Default::default() }).await?;
    urgent.retain(|record| !record.quiet);
    let unknown = |_| Failure::invalid("`show` in this address names no filter. Check the link.");
    let show: Option<Filter> = visit.fields.optional("show").map(|name| name.parse().map_err(unknown)).transpose()?;
    let mut workspaces: Vec<_> = all.iter().filter(|one| show.is_none_or(|filter| filter.finds(one))).collect();
    let window = Window::cut(&mut workspaces, ROWS_PER_PAGE, visit.fields.number("page")?.unwrap_or(1), |page| {
        links::with_query(&visit.links().drift(), &[("show", visit.fields.text("show")), ("page", &page.to_string())])
    });
    let tile = |filter: &Filter| (*filter, all.iter().filter(|one| filter.finds(one)).count());
    let page = Dashboard {
        frame: Frame::load(&visit, Section::Drift).await?,
        forms: Forms::new(&visit, None),
        tiles: <Filter as strum::VariantArray>::VARIANTS.iter().map(tile).collect(),
        show,
        chart: Chart::of(&overview.course),
        ages: &overview.ages,
        urgent,
        workspaces,
        window,
        seconds_per_day: all.iter().filter_map(|one| one.seconds_per_day).sum(),
        has_schedules: all.iter().any(|one| !one.schedules.is_empty()),
    };
    reply::page(page.forms.status(), &page)
}

impl Filter {
    fn finds(self, status: &DriftStatus) -> bool {
        match self {
            Filter::Drifted => status.open.pressing() > 0,
            Filter::CouldNotCheck => status.outcome == Some(CheckOutcome::CouldNotCheck),
            Filter::Overdue => status.overdue,
            Filter::NeverChecked => status.outcome.is_none(),
            Filter::InSync => status.condition() == Some(CheckOutcome::InSync) && !status.overdue,
        }
    }
}

impl Badged for Filter {
    fn badge(&self) -> Badge {
        match self {
            Filter::Drifted => CheckOutcome::Drifted.badge(),
            Filter::CouldNotCheck => CheckOutcome::CouldNotCheck.badge(),
            Filter::Overdue => Badge { label: "Overdue", tone: Tone::Warning, icon: "clock" },
            Filter::NeverChecked => Badge { label: "Never checked", tone: Tone::Neutral, icon: "minus" },
            Filter::InSync => CheckOutcome::InSync.badge(),
        }
    }
}
