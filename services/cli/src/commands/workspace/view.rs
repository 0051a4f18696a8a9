//! Workspaces, for people.

use interlock_protocol::api::external::StateLost;
use interlock_protocol::api::{Candidate, Run, StateMode, Workspace};

use crate::commands::{freeze, request, run};
use crate::output::{Page, Text, Tone, format};

pub fn list(workspaces: Vec<Workspace>) -> Page {
    let rows = workspaces.iter().map(|workspace| {
        [
            workspace.name.as_str().into(),
            condition(workspace),
            workspace.latest_run.as_ref().map(latest_run).into(),
            workspace.resources.to_string().into(),
            source(workspace).into(),
            workspace.labels.join(", ").into(),
        ]
    });
    let when_empty = "No workspaces. `interlock workspace create NAME --repo REPO` makes one.";
    Page::list(["NAME", "STATUS", "NEWEST RUN", "RESOURCES", "SOURCE", "LABELS"], rows, when_empty)
}

pub fn details(workspace: Workspace) -> Page {
    let mut page = Page::saying(Tone::Strong.of(format!("Workspace {}: ", workspace.name)) + condition(&workspace));
    page.fields(settings(&workspace));
    for (heading, trouble) in [("Held", &workspace.held), ("The branch cannot be read", &workspace.source_error)] {
        page.section(Tone::Danger.of(heading), |page| page.paragraph(Tone::Plain, trouble.as_deref().unwrap_or("")));
    }
    if let Some(lost) = &workspace.state_lost {
        page.section(Tone::Danger.of("The state is lost"), |page| describe_loss(page, lost));
    }
    if let Some(moving) = &workspace.moving {
        page.section(Tone::Strong.of(format!("Move to {} state", moving.to)), |page| {
            page.paragraph(Tone::Plain, &moving.message)
        });
    }
    workspace.freezes.iter().for_each(|one| freeze::describe(&mut page, one));
    workspace.reservation.iter().for_each(|one| freeze::describe_reservation(&mut page, one));
    if let Some(id) = &workspace.request {
        request::ask_second_person(&mut page, id, "A label that brings exemptions is left out");
    }
    for candidate in &workspace.candidates {
        let heading = Tone::Caution.of(format!("Candidate state {}", candidate.id));
        page.section(heading, |page| describe_candidate(page, &workspace.name, candidate));
    }
    if let Some(run) = &workspace.latest_run {
        run::next::look_at(&mut page, run);
    }
    page
}

fn settings(workspace: &Workspace) -> [(&'static str, Text); 14] {
    let backend = workspace.backend.as_ref().filter(|_| workspace.state == StateMode::External);
    let pin = workspace.engine_version.as_ref().map(|version| format!(", pinned to {version}"));
    let gate = |is_open: bool| if is_open { Tone::Caution.of("on") } else { "off".into() };
    [
        ("Source", source(workspace).into()),
        ("Engine", format!("{}{}", workspace.engine, pin.unwrap_or_default()).into()),
        ("State", format!("{}, {}", workspace.state, format::count(workspace.resources, "resource")).into()),
        ("Backend", backend.map(|backend| format!("{} {}", backend.kind, backend.location)).into()),
        ("State URL", workspace.state_url.as_str().into()),
        ("Auto-apply", gate(workspace.auto_apply)),
        ("Self sign-off", gate(workspace.self_sign_off)),
        ("Labels", workspace.labels.join(", ").into()),
        ("Comes after", workspace.after.join(", ").into()),
        ("Stateful", workspace.stateful.join(", ").into()),
        ("Plans last", format::duration(workspace.plan_ttl_seconds).into()),
        ("Your role", workspace.role.to_string().into()),
        ("Leased to", workspace.leased_to.as_deref().into()),
        ("Newest run", workspace.latest_run.as_ref().map(latest_run).into()),
    ]
}

fn describe_loss(page: &mut Page, lost: &StateLost) {
    page.paragraph(Tone::Plain, &lost.because);
    for (number, way) in (1..).zip(&lost.ways_out) {
        page.paragraph(Tone::Plain, &format!("{number}. {}. {}", way.title, way.advice));
        way.commands.iter().for_each(|command| page.line(format!("  {command}")));
    }
}

fn describe_candidate(page: &mut Page, workspace: &str, candidate: &Candidate) {
    page.paragraph(Tone::Plain, &candidate.because);
    page.line(format!(
        "Serial {}, {}, kept at {}.",
        candidate.serial,
        format::count(candidate.resources, "resource"),
        format::time(candidate.created_at)
    ));
    page.step("To read it:", &["state", "pull", workspace, "--version", &candidate.id]);
    page.step("To make it the state, saying why:", &["state", "adopt", workspace, &candidate.id, "--reason", ""]);
    page.step("To keep the present state, saying why:", &["state", "reject", workspace, &candidate.id, "--reason", ""]);
}

fn condition(workspace: &Workspace) -> Text {
    if workspace.held.is_some() {
        Tone::Danger.of("held")
    } else if workspace.state_lost.is_some() {
        Tone::Danger.of("state lost")
    } else if workspace.source_error.is_some() {
        Tone::Danger.of("unreadable")
    } else if !workspace.freezes.is_empty() {
        Tone::Caution.of("frozen")
    } else if workspace.reservation.is_some() {
        Tone::Caution.of("reserved")
    } else if workspace.is_left_behind() {
        Tone::Caution.of("behind")
    } else if workspace.behind {
        "run under way".into()
    } else {
        Tone::Good.of("up to date")
    }
}

fn latest_run(latest: &Run) -> Text {
    Text::from(format!("#{} ", latest.number)) + run::view::status(latest.status)
}

fn source(workspace: &Workspace) -> String {
    let directory = if workspace.dir.is_empty() { String::new() } else { format!("/{}", workspace.dir) };
    format!("{}{directory} on {}", workspace.repo, workspace.branch)
}
