//! The channel that carries news of orders between processes, as JSON. A message may be lost, so watchers also poll.

use super::{Redis, script::args, subscriber::Subscriber};
use crate::{domain::order::news::News, telemetry::log_failure};

impl Redis {
    /// Publishes the news in the background. The change is already committed, so the caller neither waits nor fails
    /// with it.
    pub fn announce(&self, news: News) {
        if news.is_empty() {
            return;
        }
        let (redis, channel) = (self.clone(), self.keys().orders_channel());
        tokio::spawn(async move {
            let args = args![channel, serde_json::to_string(&news).unwrap_or_default()];
            log_failure("waking an order's watchers", redis.command::<()>("PUBLISH", &channel, args).await);
        });
    }
}

/// Subscribes, and returns a future that passes each message to `hear` and never ends.
pub async fn listen<F: Fn(News)>(redis: &Redis, hear: F) -> impl Future<Output = ()> + use<F> {
    let subscriber = Subscriber::start(redis, vec![redis.keys().orders_channel()]).await;
    subscriber.forward(move |_, message| hear(serde_json::from_slice(message).unwrap_or_default()))
}
