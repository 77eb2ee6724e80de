//! Wake-ups about orders: a channel on which a message is their ids, in hex, between spaces.
//! They may be lost: polling is the guarantee.

use super::{Redis, script::args, subscriber::Subscriber};
use crate::domain::{error::Result, ids::OrderId};

impl Redis {
    pub async fn orders_changed(&self, orders: &[OrderId]) -> Result<()> {
        let (channel, ids) =
            (self.keys().orders_channel(), orders.iter().map(|id| format!("{:x} ", id.0)).collect::<String>());
        self.command("PUBLISH", &channel, args![channel, ids]).await
    }
}

/// Subscribes, and returns the work of passing each wake-up on.
pub async fn listen<F: Fn(&[OrderId])>(redis: &Redis, wake: F) -> impl Future<Output = ()> + use<F> {
    let subscriber = Subscriber::start(redis, vec![redis.keys().orders_channel()]).await;
    subscriber.forward(move |_, message| {
        let ids = String::from_utf8_lossy(message);
        wake(&Vec::from_iter(ids.split(' ').filter_map(|hex| i64::from_str_radix(hex, 16).ok()).map(OrderId)));
    })
}
