//! Shows which value wins.

use interlock_protocol::api::variable_sets::{
    EffectiveVariable, EffectiveVariables, OfferedValue, Tie, VariableSources, Verdict, Withheld,
};

use crate::output::{Page, Text, Tone, format};

pub fn view(shown: EffectiveVariables) -> Page {
    let rows = shown.variables.iter().flat_map(|variable| {
        variable.values.iter().enumerate().map(move |(place, value)| row((place == 0).then_some(variable), value))
    });
    let mut page = Page::list(["KEY", "KIND", "PHASE", "", "FROM", "VALUE"], rows, "No such variables.");
    page.section(Tone::Danger.of("Problems"), |page| {
        shown.problems.iter().for_each(|problem| page.line(problem.as_str()))
    });
    cautions(&mut page, &[], &shown.sources.withheld);
    page
}

pub fn sources(shown: VariableSources) -> Page {
    let list = |names: &[String]| Text::from(if names.is_empty() { "none".to_owned() } else { names.join(", ") });
    let mut page = Page::saying(Tone::Strong.of(&shown.workspace));
    page.fields([("Var files, the last wins", list(&shown.var_files)), ("Sets, the first wins", list(&shown.sets))]);
    cautions(&mut page, &shown.ties, &shown.withheld);
    page
}

pub fn cautions(page: &mut Page, ties: &[Tie], withheld: &[Withheld]) {
    ties.iter().for_each(|tie| page.notice(Tone::Danger.of(tie.to_string())));
    for Withheld { set, workspace, label } in withheld {
        page.step(
            format!("{workspace} does not get the set {set}, since its own admin gave it the label {label}. An admin of the organization can agree:"),
            &["varset", "admit", workspace, label],
        );
    }
}

/// Only a variable's first row names it.
fn row(variable: Option<&EffectiveVariable>, value: &OfferedValue) -> [Text; 6] {
    let (verdict, rest) = match value.verdict {
        Verdict::Wins => (Tone::Good, Tone::Plain),
        Verdict::Tied => (Tone::Danger, Tone::Plain),
        Verdict::Hidden => (Tone::Faint, Tone::Faint),
    };
    [
        variable.map(|variable| variable.key.as_str()).into(),
        variable.map(|variable| super::kind(variable.env, false)).into(),
        variable.map(|variable| super::phase(variable.phase)).into(),
        verdict.of(value.verdict.to_string()),
        rest.of(value.origin()),
        match &value.value {
            Some(text) if value.hcl => {
                rest.of(format::shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), 60))
            }
            Some(text) => rest.of(format::shorten(text, 60)),
            None => Tone::Faint.of(if value.secret { "(secret)" } else { "(known in a run)" }),
        },
    ]
}
