//! Pools and the queue, for people.

use interlock_protocol::api::pools::{IssuedRunnerToken, Pool, Queue, QueueEntry, RunnerStatus, WorkspacePools};

use crate::commands::request::ask_second_person;
use crate::output::{Page, Text, Tone, format};

pub fn pools(pools: Vec<Pool>) -> Page {
    let mut page = Page::default();
    pools.iter().for_each(|pool| runners(&mut page, pool));
    page
}

pub fn pool(pool: Pool) -> Page {
    let mut page = Page::default();
    runners(&mut page, &pool);
    let Some(tokens) = pool.tokens else { return page };
    if tokens.is_empty() {
        let command = ["admin", "pool", "token", "create", &pool.name, "NAME"];
        page.step("To make a token for its runners:", &command[usize::from(!pool.shared)..]);
    }
    page.section(Tone::Strong.of("Tokens"), |page| {
        page.columns(tokens.into_iter().map(|token| {
            [
                token.id.into(),
                token.name.into(),
                format!("made by {} {}", token.created_by, format::time(token.created_at)).into(),
                token.request.map_or_else(Text::default, |request| {
                    Tone::Caution.of(format!("works once {request} is confirmed"))
                }),
            ]
        }));
    });
    page
}

/// The token stands alone on standard output, for `>` and `$(…)`.
pub fn issued(issued: IssuedRunnerToken) -> Page {
    let mut page = Page::saying(issued.token);
    page.notice("The token is shown only this once. Give it to `interlock runner` with --token-file.");
    if let Some(request) = &issued.details.request {
        ask_second_person(&mut page, request, "The pool is in use, so the token does not work");
    }
    page
}

pub fn of_workspace(pools: WorkspacePools) -> Page {
    let mut page = Page::saying(Tone::Strong.of(pools.workspace));
    page.fields([("Plans", pools.pool.into()), ("Applies", pools.apply_pool.into())]);
    page
}

pub fn queue(queue: Queue) -> Page {
    if queue.running.is_empty() && queue.waiting.is_empty() {
        return Page::saying("Nothing is running or waiting.");
    }
    let mut page = Page::default();
    let unlisted = queue.total_waiting.saturating_sub(queue.waiting.len());
    page.section(Tone::Strong.of("Running"), |page| page.columns(queue.running.into_iter().map(entry)));
    page.section(Tone::Strong.of("Waiting"), |page| {
        page.columns(queue.waiting.into_iter().map(entry));
        if unlisted > 0 {
            page.line(format!("and {unlisted} more"));
        }
    });
    page
}

fn runners(page: &mut Page, pool: &Pool) {
    let facts =
        format!("  {}{} waiting", if pool.shared { "shared, " } else { "" }, format::count(pool.waiting, "run"));
    page.section(Tone::Strong.of(&pool.name) + Tone::Faint.of(facts), |page| {
        if pool.runners.is_empty() {
            page.line("No runners.");
        }
        page.columns(pool.runners.iter().map(|runner| {
            let tone = if runner.status == RunnerStatus::Online { Tone::Good } else { Tone::Caution };
            [
                runner.name.as_str().into(),
                tone.of(runner.status.to_string()),
                format!("{}, room for {}", format::count(runner.jobs, "job"), runner.slots).into(),
                format!("sandbox: {}", runner.confinement).into(),
                Tone::Caution.of(runner.warning.as_deref().unwrap_or_default()),
            ]
        }));
    });
}

fn entry(entry: QueueEntry) -> [Text; 6] {
    [
        entry.run.into(),
        format!("{} #{}", entry.workspace, entry.number).into(),
        entry.job.to_string().into(),
        entry.pool.as_deref().into(),
        format!("since {}", format::time(entry.since)).into(),
        entry.runner.or(entry.waiting).as_deref().into(),
    ]
}
