//! Notifications by chat, email and webhook.

pub mod channel;
pub mod delivery;
pub mod notice;
mod sources;

pub use channel::Model as Channel;
pub use delivery::Model as Delivery;
pub use notice::Model as Notice;

crate::ids::ids! {
    ChannelId "chan" channel::Entity,
    DeliveryId "msg" delivery::Entity,
}
