//! The forms of a run's page.

use chrono::{TimeDelta, Utc};
use interlock_control::Error;
use interlock_protocol::api::approvals::{NewComment, Reconfirm, SignRest, Withdraw};
use interlock_protocol::api::{Approve, NewReservation, RunDetail, SignOff};

use super::render;
use crate::pages::reason;
use crate::plan;
use crate::reply::{self, Reply};
use crate::visit::{Member, Visit};

pub async fn sign(visit: Visit<Member>) -> Reply {
    let fields = &visit.fields;
    let sign_off = SignOff {
        digest: digest(&visit),
        items: fields.all("item"),
        confirm: fields.all("confirm"),
        reason: fields.optional("reason"),
    };
    answer(&visit, visit.control.run_sign(visit.actor(), visit.param("run"), sign_off).await, plan::next_step).await
}

pub async fn sign_rest(visit: Visit<Member>) -> Reply {
    let sign = SignRest { digest: digest(&visit), reason: visit.fields.optional("reason") };
    answer(&visit, visit.control.run_sign_rest(visit.actor(), visit.param("run"), sign).await, plan::next_step).await
}

pub async fn reconfirm(visit: Visit<Member>) -> Reply {
    let reconfirm = Reconfirm { digest: digest(&visit), from: visit.fields.text("from").to_owned() };
    let result = visit.control.run_reconfirm(visit.actor(), visit.param("run"), reconfirm).await;
    answer(&visit, result, plan::next_step).await
}

pub async fn withdraw(visit: Visit<Member>) -> Reply {
    let withdraw = Withdraw { items: visit.fields.all("item"), reason: visit.fields.optional("reason") };
    let result = visit.control.run_withdraw(visit.actor(), visit.param("run"), withdraw).await;
    let place = |_: &RunDetail, _: &str| {
        visit.fields.optional("item").map_or_else(|| "#decision".to_owned(), |item| plan::place_of(&item))
    };
    answer(&visit, result, place).await
}

pub async fn approve(visit: Visit<Member>) -> Reply {
    let result = visit.control.run_approve(visit.actor(), visit.param("run"), Approve { digest: digest(&visit) }).await;
    answer(&visit, result, at_top).await
}

pub async fn reject(visit: Visit<Member>) -> Reply {
    let result = visit.control.run_reject(visit.actor(), visit.param("run"), reason(&visit.fields)).await;
    answer(&visit, result, at_top).await
}

pub async fn reserve(visit: Visit<Member>) -> Reply {
    let hours: u16 = visit.fields.number("hours")?.unwrap_or(1);
    let until = Utc::now() + TimeDelta::hours(hours.into());
    let new = NewReservation { reason: visit.fields.text("reason").to_owned(), until };
    answer(&visit, visit.control.run_reserve(visit.actor(), visit.param("run"), new).await, at_top).await
}

pub async fn unreserve(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.run_unreserve(visit.actor(), visit.param("run")).await, at_top).await
}

pub async fn pass_freeze(visit: Visit<Member>) -> Reply {
    let seen = Approve { digest: digest(&visit) };
    answer(&visit, visit.control.run_pass_freeze(visit.actor(), visit.param("run"), seen).await, at_top).await
}

pub async fn skip_order(visit: Visit<Member>) -> Reply {
    let result = visit.control.run_skip_order(visit.actor(), visit.param("run"), reason(&visit.fields)).await;
    answer(&visit, result, at_top).await
}

pub async fn cancel(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.run_cancel(visit.actor(), visit.param("run")).await, at_decision).await
}

pub async fn kill(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.run_kill(visit.actor(), visit.param("run")).await, at_decision).await
}

pub async fn plan_again(visit: Visit<Member>) -> Reply {
    answer(&visit, visit.control.run_plan_again(visit.actor(), visit.param("run")).await, at_top).await
}

pub async fn comment(visit: Visit<Member>) -> Reply {
    let new = NewComment { text: visit.fields.text("text").to_owned(), item: visit.fields.optional("item") };
    match visit.control.comment_add(visit.actor(), visit.param("run"), new).await {
        Ok(comment) => {
            let place = comment.item.map_or_else(|| format!("#comment-{}", comment.number), |id| plan::place_of(&id));
            reply::redirect(&(visit.links().run(visit.param("run")) + &place))
        }
        Err(refusal) => render(&visit, Some(refusal)).await,
    }
}

fn digest(visit: &Visit<Member>) -> String {
    visit.fields.text("digest").to_owned()
}

/// Goes on to the run, at the place that `place` chooses, or shows the refusal.
async fn answer(
    visit: &Visit<Member>,
    result: Result<RunDetail, Error>,
    place: impl Fn(&RunDetail, &str) -> String,
) -> Reply {
    match result {
        Ok(detail) => reply::redirect(&(visit.links().run(&detail.run.id) + &place(&detail, visit.actor().name()))),
        Err(refusal @ Error::StaleSignIn(_)) => crate::pages::sign_on::confirm_first(visit, &visit.who.caller, refusal),
        Err(refusal) => render(visit, Some(refusal)).await,
    }
}

fn at_top(_: &RunDetail, _: &str) -> String {
    String::new()
}

fn at_decision(_: &RunDetail, _: &str) -> String {
    "#decision".to_owned()
}
