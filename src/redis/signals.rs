//! Wake-ups about orders: a channel on which a message is ids, or empty when some were settled.
//! They may be lost: polling is the guarantee.

use super::{Redis, script::args, subscriber::Subscriber};
use crate::domain::{error::Result, ids::OrderId};

impl Redis {
    pub async fn orders_changed(&self, orders: &[OrderId]) -> Result<()> {
        let (channel, ids) =
            (self.keys().orders_channel(), orders.iter().map(|id| format!("{id} ")).collect::<String>());
        self.command("PUBLISH", &channel, args![channel, ids]).await
    }
}

/// Subscribes, and returns the work of passing each wake-up on.
pub async fn listen<F: Fn(&[OrderId])>(redis: &Redis, wake: F) -> Result<impl Future<Output = ()> + use<F>> {
    let subscriber = Subscriber::start(redis, vec![redis.keys().orders_channel()]).await?;
    Ok(subscriber.forward(move |_, message| {
        wake(&String::from_utf8_lossy(message).split_whitespace().map(OrderId::parse).collect::<Vec<_>>());
    }))
}
