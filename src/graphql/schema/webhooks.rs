//! Watching webhooks, and sending them again.

use async_graphql::{Context, Object, SimpleObject};

use super::{
    payload::{UserError, conclude},
    scalars::DateTime,
};
use crate::{
    domain::rights::Right,
    graphql::{budget::List, context::Access, error::Result},
    services::operations::WebhookBacklog,
};

#[derive(Default)]
pub struct WebhookMutation;

#[Object]
impl WebhookMutation {
    /// For admins: sends the kept events from this time on again, under their old ids. Events are kept for 7 days.
    async fn resend_webhooks(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The `timestamp` of the first event to send.")] since: DateTime,
        #[graphql(desc = "False sends all kept events, and not just failed ones.", default_with = "Some(true)")]
        only_failed: Option<bool>,
    ) -> Result<ResendPayload> {
        ctx.require(Right::Administer)?;
        let outcome = Box::pin(ctx.services().operations.resend_webhooks(since.0, only_failed.unwrap_or(true))).await;
        let (events, user_errors) = conclude(ctx, outcome, |_| None)?;
        Ok(ResendPayload { events: events.unwrap_or(0), user_errors })
    }
}

/// The answer to `resendWebhooks`.
#[derive(SimpleObject)]
pub struct ResendPayload {
    /// How many events will be sent.
    events: i64,
    /// Why nothing will be sent.
    user_errors: List<UserError>,
}

/// The events that have not been delivered to the merchant's endpoint.
#[derive(SimpleObject)]
pub struct Webhooks {
    /// Events not yet delivered, failed ones aside.
    waiting: i64,
    /// How long the oldest of them has waited. Null when there is none.
    oldest_waiting_seconds: Option<f64>,
    /// Events whose attempts have run out.
    failed: i64,
    /// The time and the cause of the latest attempt that failed, however long ago.
    last_error: Option<String>,
}

impl From<WebhookBacklog> for Webhooks {
    fn from(WebhookBacklog { waiting, oldest_waiting_seconds, failed, last_error }: WebhookBacklog) -> Self {
        Self { waiting, oldest_waiting_seconds, failed, last_error }
    }
}
