//! The lines of an apply by how far they got: live while it runs, and confirmed by the state afterwards.

use interlock_protocol::api::approvals::{LineProgress, Step};
use interlock_review::Action;
use interlock_review::outcome::{Effect, LineOutcome, Progress};

use super::{View, Window};
use crate::ui::{Badge, Badged};

const PAGE_SIZE: usize = 50;

pub struct Tally<'a> {
    pub key: String,
    pub badge: Badge,
    pub rows: Vec<Row<'a>>,
    pub window: Window,
    pub is_unfolded: bool,
}

pub struct Row<'a> {
    pub id: &'a str,
    pub address: &'a str,
    pub action: Action,
    /// What is being done to it at this moment.
    pub doing: Option<Badge>,
    pub effects: &'a [Effect],
}

pub fn tallies<'a>(ended: &'a [LineOutcome], live: &'a [LineProgress], view: &View) -> Vec<Tally<'a>> {
    let tally = |name: &str, badge, is_unfolded, mut rows: Vec<Row<'a>>| {
        let key = format!("outcome-{name}");
        let window = Window::of(&mut rows, PAGE_SIZE, &key, None, view);
        Tally { is_unfolded: is_unfolded || view.list == key, key, badge, rows, window }
    };
    let of_ended = [Progress::Unknown, Progress::Failed, Progress::NotStarted, Progress::Done].map(|progress| {
        let rows = ended.iter().filter(|line| line.progress == progress).map(|line| {
            let LineOutcome { line_id, address, action, effects, .. } = line;
            Row { id: line_id, address, action: *action, doing: None, effects }
        });
        tally(&progress.to_string(), progress.badge(), progress != Progress::Done, rows.collect())
    });
    let under_way = [Step::Destroying, Step::Creating, Step::Updating, Step::HalfDone];
    let stages: [(&str, Badge, &[Step]); 4] = [
        ("failing", Step::Failed.badge(), &[Step::Failed]),
        ("under-way", Badge { label: "Under way", ..Step::Creating.badge() }, &under_way),
        ("waiting", Step::Waiting.badge(), &[Step::Waiting]),
        ("finished", Step::Done.badge(), &[Step::Done]),
    ];
    let of_live = stages.map(|(name, badge, steps)| {
        let rows = live.iter().filter(|line| steps.contains(&line.step)).map(|line| {
            let doing = under_way.contains(&line.step).then(|| line.step.badge());
            Row { id: &line.line_id, address: &line.address, action: line.action, doing, effects: &[] }
        });
        tally(name, badge, steps[0] < Step::Waiting, rows.collect())
    });
    of_ended.into_iter().chain(of_live).filter(|tally| tally.window.total > 0).collect()
}
