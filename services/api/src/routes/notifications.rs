//! Notifications by chat, email and webhook.

use actix_web::web::Json;
use interlock_protocol::api::Done;
use interlock_protocol::api::notifications::{ChannelChange, Delivery, DeliveryQuery, NewChannel, NotificationChannel};

use crate::call::{Body, Call};
use crate::endpoint::endpoints;
use crate::error::Reply;

endpoints!(list_channels, add_channel, show_channel, update_channel, remove_channel, test_channel, channel_deliveries);

/// List the channels for notifications, each with its last delivery.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/channels", tag = "notifications", responses((status = 200, body = Vec<NotificationChannel>)))]
async fn list_channels(call: Call) -> Reply<Vec<NotificationChannel>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.channels(&actor).await?))
}

/// Send notifications to Slack, Microsoft Teams, mailboxes or a signed webhook.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/channels", tag = "notifications", request_body = NewChannel, responses((status = 200, body = NotificationChannel)))]
async fn add_channel(call: Call, body: Body) -> Reply<NotificationChannel> {
    let actor = call.actor().await?;
    Ok(Json(call.control.channel_add(&actor, body.json().await?).await?))
}

/// Show a channel, without its address.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/channels/{channel}", tag = "notifications", responses((status = 200, body = NotificationChannel)))]
async fn show_channel(call: Call) -> Reply<NotificationChannel> {
    let actor = call.actor().await?;
    Ok(Json(call.control.channel(&actor, call.param("channel")).await?))
}

/// Change where a channel leads, or what it is told.
#[utoipa::path(patch, path = "/api/v1/orgs/{org}/channels/{channel}", tag = "notifications", request_body = ChannelChange, responses((status = 200, body = NotificationChannel)))]
async fn update_channel(call: Call, body: Body) -> Reply<NotificationChannel> {
    let actor = call.actor().await?;
    Ok(Json(call.control.channel_update(&actor, call.param("channel"), body.json().await?).await?))
}

/// Remove a channel, with its log and what it had yet to be sent.
#[utoipa::path(delete, path = "/api/v1/orgs/{org}/channels/{channel}", tag = "notifications", responses((status = 200, body = Done)))]
async fn remove_channel(call: Call) -> Reply<Done> {
    let actor = call.actor().await?;
    Ok(Json(call.control.channel_remove(&actor, call.param("channel")).await?))
}

/// Send a test message, once. The reply's `status` says whether it arrived.
#[utoipa::path(post, path = "/api/v1/orgs/{org}/channels/{channel}/test", tag = "notifications", responses((status = 200, body = Delivery)))]
async fn test_channel(call: Call) -> Reply<Delivery> {
    let actor = call.actor().await?;
    Ok(Json(call.control.channel_test(&actor, call.param("channel")).await?))
}

/// List a channel's messages, and how each has fared.
#[utoipa::path(get, path = "/api/v1/orgs/{org}/channels/{channel}/deliveries", tag = "notifications", params(DeliveryQuery), responses((status = 200, body = Vec<Delivery>)))]
async fn channel_deliveries(call: Call) -> Reply<Vec<Delivery>> {
    let actor = call.actor().await?;
    Ok(Json(call.control.channel_deliveries(&actor, call.param("channel"), &call.query()?).await?))
}
