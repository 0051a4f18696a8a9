//! Channels for notifications: their settings, their test button and their log.

use std::time::Duration;

use askama::Template;
use interlock_control::{Error, Result};
use interlock_protocol::api::notifications::{
    ChannelChange, ChannelKind, Delivery, DeliveryQuery, DeliveryStatus, NEVER, NewChannel, NotificationChannel,
    NotificationEvent,
};
use interlock_rules::access::Permission;
use interlock_rules::notifications::DEFAULT_REMINDER_SECONDS;

use super::settings::{Area, Form, Outcome, Shell};
use crate::fields::{self, Fields};
use crate::reply::{self, Reply};
use crate::routes::{Route, get, post};
use crate::ui::{self, Badge, Badged, Tone};
use crate::visit::{Member, Visit};

pub fn routes() -> Vec<Route> {
    vec![
        get("/orgs/{org}/settings/notifications", list),
        post("/orgs/{org}/settings/notifications", add),
        get("/orgs/{org}/settings/notifications/{channel}", show),
        post("/orgs/{org}/settings/notifications/{channel}", update),
        post("/orgs/{org}/settings/notifications/{channel}/test", test),
        post("/orgs/{org}/settings/notifications/{channel}/remove", remove),
    ]
}

#[derive(Template)]
#[template(path = "notifications/channels.html")]
struct ChannelsPage<'a> {
    shell: &'a Shell<'a>,
    url: String,
    channels: Vec<NotificationChannel>,
    sends_email: bool,
}

#[derive(Template)]
#[template(path = "notifications/channel.html")]
struct ChannelPage<'a> {
    shell: &'a Shell<'a>,
    url: String,
    channel: NotificationChannel,
    deliveries: Vec<Delivery>,
    /// The id of the test that led here.
    tested: &'a str,
}

/// The fields that adding and changing have in common.
#[derive(Template)]
#[template(path = "notifications/fields.html")]
struct ChannelFields<'a> {
    form: &'a Form<'a>,
    kind: ChannelKind,
    is_new: bool,
    recipients: &'a str,
    events: &'a [NotificationEvent],
    labels: String,
    remind_every: String,
}

impl askama::filters::HtmlSafe for ChannelFields<'_> {}

async fn list(visit: Visit<Member>) -> Reply {
    render_list(&visit, None).await
}

async fn show(visit: Visit<Member>) -> Reply {
    render(&visit, visit.param("channel"), None, None).await
}

async fn add(visit: Visit<Member>) -> Reply {
    let added = async {
        visit.actor().require(Permission::Administer)?;
        let (name, kind) = (visit.fields.trimmed("name"), visit.fields.chosen("kind")?);
        let ChannelChange { url, recipients, events, labels, remind_every_seconds } = change(&visit.fields)?;
        let new = NewChannel { name, kind, url, recipients, events, labels, remind_every_seconds };
        visit.control.channel_add(visit.actor(), new).await
    };
    match added.await {
        Ok(channel) => saved(&visit, channel).await,
        Err(refusal) => render_list(&visit, Some(refusal)).await,
    }
}

async fn update(visit: Visit<Member>) -> Reply {
    let name = visit.param("channel");
    let updated = async {
        let present = visit.control.channel(visit.actor(), name).await?;
        let mut change = change(&visit.fields)?;
        change.recipients.take_if(|recipients| recipients.join(", ") == present.target);
        visit.control.channel_update(visit.actor(), name, change).await
    };
    match updated.await {
        Ok(channel) => saved(&visit, channel).await,
        Err(refusal) => render(&visit, name, None, Some(refusal)).await,
    }
}

async fn test(visit: Visit<Member>) -> Reply {
    let name = visit.param("channel");
    match visit.control.channel_test(visit.actor(), name).await {
        Ok(delivery) => reply::redirect(&format!("{}?tested={}", page_of(&visit, name), delivery.id)),
        Err(refusal) => render(&visit, name, None, Some(refusal)).await,
    }
}

async fn remove(visit: Visit<Member>) -> Reply {
    let name = visit.param("channel");
    match visit.control.channel_remove(visit.actor(), name).await {
        Ok(_) => Outcome::Removed.show_at(&visit.links().area(Area::Notifications)),
        Err(refusal) => render(&visit, name, None, Some(refusal)).await,
    }
}

async fn saved(visit: &Visit<Member>, channel: NotificationChannel) -> Reply {
    match channel.secret {
        Some(secret) => render(visit, &channel.name, Some(secret), None).await,
        None => Outcome::Saved.show_at(&page_of(visit, &channel.name)),
    }
}

async fn render_list(visit: &Visit<Member>, refusal: Option<Error>) -> Reply {
    let channels = visit.control.channels(visit.actor()).await?;
    let shell = Shell::new(visit, refusal).await;
    let url = shell.links.area(Area::Notifications);
    let page = ChannelsPage { shell: &shell, url, channels, sends_email: visit.control.sends_email() };
    shell.as_area(Area::Notifications, &page).await
}

async fn render(visit: &Visit<Member>, name: &str, secret: Option<String>, refusal: Option<Error>) -> Reply {
    let channel = NotificationChannel { secret, ..visit.control.channel(visit.actor(), name).await? };
    let deliveries = visit.control.channel_deliveries(visit.actor(), name, &DeliveryQuery::default()).await?;
    let shell = Shell::new(visit, refusal).await;
    let tested = visit.fields.text("tested");
    let page = ChannelPage { shell: &shell, url: page_of(visit, name), channel, deliveries, tested };
    shell.in_settings(Area::Notifications, name, page_of(visit, name), &page).await
}

fn page_of(visit: &Visit<Member>, name: &str) -> String {
    format!("{}/{name}", visit.links().area(Area::Notifications))
}

fn change(fields: &Fields) -> Result<ChannelChange> {
    let remind_every_seconds = match fields.trimmed("remind_every").as_str() {
        "" | NEVER => 0,
        text => fields::seconds(text)
            .ok_or_else(|| Error::Invalid(format!("{text:?} is not a duration. Give one such as 4h, or `never`.")))?,
    };
    Ok(ChannelChange {
        url: fields.optional("url"),
        recipients: Some(fields.words("recipients")).filter(|recipients| !recipients.is_empty()),
        events: Some(NotificationEvent::ALL.into_iter().filter(|event| fields.is_on(&event.to_string())).collect()),
        labels: Some(fields.words("labels")),
        remind_every_seconds: Some(remind_every_seconds),
    })
}

fn reminder(seconds: u32) -> String {
    match seconds {
        0 => NEVER.to_owned(),
        _ => humantime::format_duration(Duration::from_secs(seconds.into())).to_string(),
    }
}

impl ChannelsPage<'_> {
    fn fields<'a>(&self, form: &'a Form<'a>, kind: &ChannelKind) -> ChannelFields<'a> {
        ChannelFields {
            form,
            kind: *kind,
            is_new: true,
            recipients: "",
            events: &NotificationEvent::ALL,
            labels: String::new(),
            remind_every: reminder(DEFAULT_REMINDER_SECONDS),
        }
    }
}

impl ChannelPage<'_> {
    fn fields<'a>(&'a self, form: &'a Form<'a>) -> ChannelFields<'a> {
        ChannelFields {
            form,
            kind: self.channel.kind,
            is_new: false,
            recipients: &self.channel.target,
            events: &self.channel.events,
            labels: self.channel.labels.join(", "),
            remind_every: reminder(self.channel.remind_every_seconds),
        }
    }

    fn test(&self) -> Option<&Delivery> {
        self.deliveries.iter().find(|delivery| delivery.id == self.tested)
    }
}

impl ChannelFields<'_> {
    /// Each event's field, its words, and whether it is chosen.
    fn choices(&self) -> Vec<(String, &'static str, bool)> {
        NotificationEvent::ALL.map(|event| (event.to_string(), event.words(), self.events.contains(&event))).into()
    }

    fn url_hint(&self) -> &'static str {
        match (self.kind, self.is_new) {
            (ChannelKind::Slack, true) => "Of an incoming webhook of your Slack app. It is never shown again.",
            (ChannelKind::Teams, true) => {
                "Of a workflow that begins when a Teams webhook request is received. It is never shown again."
            }
            (_, true) => "It is never shown again.",
            (ChannelKind::Webhook, false) => "Leave it empty to keep the present one. A new address gets a new secret.",
            (_, false) => "Leave it empty to keep the present one.",
        }
    }
}

impl Badged for DeliveryStatus {
    fn badge(&self) -> Badge {
        let (label, tone, icon) = match self {
            DeliveryStatus::Waiting => ("Waiting", Tone::Neutral, "clock"),
            DeliveryStatus::Retrying => ("Retrying", Tone::Warning, "alert"),
            DeliveryStatus::Delivered => ("Delivered", Tone::Success, "check"),
            DeliveryStatus::Failed => ("Failed", Tone::Danger, "cross"),
        };
        Badge { label, tone, icon }
    }
}
