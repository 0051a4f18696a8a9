//! The course of drift as stacked bars. The drawing stretches to its box, so its labels stand outside it.

use askama::Template;
use askama::filters::HtmlSafe;
use interlock_protocol::api::drift::checks::{DriftCount, DriftDay};

use crate::ui::{self, Tone};

const SERIES: [(&str, Tone); 3] = [("Security", Tone::Danger), ("Other", Tone::Warning), ("Quiet", Tone::Neutral)];

#[derive(Template)]
#[template(path = "drift/dashboard_chart.html")]
pub struct Chart<'a> {
    days: &'a [DriftDay],
    /// The top of the scale. It is even, so that the middle line is a whole number.
    top: usize,
}

impl HtmlSafe for Chart<'_> {}

/// A part of a bar, in records from the top of the scale.
struct Segment {
    tone: Tone,
    from_top: usize,
    height: usize,
}

impl<'a> Chart<'a> {
    pub fn of(days: &'a [DriftDay]) -> Chart<'a> {
        let most = days.iter().map(|day| day.open.total()).max().unwrap_or(0);
        Chart { days, top: most.next_multiple_of(2).max(4) }
    }

    fn segments(&self, day: &DriftDay) -> Vec<Segment> {
        let (DriftCount { security, other, quiet }, mut from_top) = (day.open, self.top);
        let stack = |((_, tone), height)| {
            from_top -= height;
            Segment { tone, from_top, height }
        };
        SERIES.into_iter().zip([security, other, quiet]).filter(|(_, height)| *height > 0).map(stack).collect()
    }

    fn words(&self, day: &DriftDay) -> String {
        let DriftCount { security, other, quiet } = day.open;
        format!("{}: {security} security, {other} other, {quiet} quiet", day.day)
    }
}
