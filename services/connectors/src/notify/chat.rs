//! Messages for Slack and Microsoft Teams. Text goes only into elements that take no markup.

use interlock_rules::notifications::{Notification, NotificationItem};
use serde_json::{Value, json};

use super::text::{context, inert, onward, place, title};

/// More would bury the conversation around it.
const MAX_LINES: usize = 20;
/// Slack documents no total for a message's blocks, and has been seen to refuse about 13,000 characters.
pub const SLACK_BYTES: usize = 12_000;
pub const SLACK_HEADER_CHARS: usize = 150;
/// Teams takes 28 KB, of which a workflow's own wrapping uses some.
pub const TEAMS_BYTES: usize = 24_000;

pub fn slack(message: &Notification) -> String {
    let text = |text: String| json!({"type": "text", "text": text});
    let link = |text: String, url: &str| json!({"type": "link", "text": text, "url": url});
    let section = |elements: Vec<Value>| json!({"type": "rich_text_section", "elements": elements});
    let line =
        |item: &NotificationItem| section(vec![link(place(item), &item.url), text(format!(": {}", inert(&item.text)))]);
    let header: String = title(message).chars().take(SLACK_HEADER_CHARS).collect();
    within(SLACK_BYTES, message, |items| {
        let list =
            json!({"type": "rich_text_list", "style": "bullet", "elements": Vec::from_iter(items.iter().map(line))});
        let mut parts = vec![section(vec![text(context(message))])];
        parts.extend((!items.is_empty()).then_some(list));
        parts.push(section(vec![link(onward(message, items.len()), &message.url)]));
        json!({
            "text": title(message), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
            "blocks": [
                {"type": "header", "text": {"type": "plain_text", "text": header, "emoji": false}},
                {"type": "rich_text", "elements": parts},
            ],
        })
    })
}

/// A `TextBlock` would read Markdown, and has no way to escape it.
pub fn teams(message: &Notification) -> String {
    let block = |inlines: Value| json!({"type": "RichTextBlock", "spacing": "Small", "inlines": inlines});
    let line = |item: &NotificationItem| {
        block(json!([
            {"type": "TextRun", "text": place(item), "selectAction": {"type": "Action.OpenUrl", "url": item.url}},
            {"type": "TextRun", "text": format!(": {}", inert(&item.text))},
        ]))
    };
    within(TEAMS_BYTES, message, |items| {
        let mut body = vec![
            block(json!([{"type": "TextRun", "text": title(message), "weight": "Bolder", "size": "Medium"}])),
            block(json!([{"type": "TextRun", "text": context(message), "isSubtle": true}])),
        ];
        body.extend(items.iter().map(line));
        let card = json!({
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.4",
            "msteams": {"width": "Full"}, "body": body,
            "actions": [{"type": "Action.OpenUrl", "title": onward(message, items.len()), "url": message.url}],
        });
        json!({
            "type": "message",
            "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card}],
        })
    })
}

/// Leaves out the last items, which are the least grave, until the body fits.
fn within(most_bytes: usize, message: &Notification, body_with: impl Fn(&[NotificationItem]) -> Value) -> String {
    let mut shown = message.items.len().min(MAX_LINES);
    loop {
        let body = body_with(&message.items[..shown]).to_string();
        if body.len() <= most_bytes || shown == 0 {
            return body;
        }
        shown -= 1;
    }
}
