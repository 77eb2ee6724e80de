//! The workload that goes through `OrderQueue` alone. Nothing is written or settled.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use chrono::TimeDelta;
use futures_util::{StreamExt, future::try_join_all};
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, timeout},
};

use super::{
    crowd::Turns,
    figures::{ANSWER, ARRIVAL, DELIVERY, Figures, Latencies, Measure, per_second},
    redis_cost::RedisCost,
    run::Run,
};
use crate::{
    app,
    config::Settings,
    domain::{
        catalogue::offer::Deal,
        clock::{Clock, Time},
        ids::ShopId,
        ids::{BuyerId, OrderId, Partition, VoucherId},
        money::Money,
        order::purchase::{Ask, Attempt, Outcome},
        queue::{Admission, OrderQueue},
        sale::input::NewSale,
    },
    gate::Gate,
    services::checkout::Admissions,
};

const LONGEST_STALL: Duration = Duration::from_secs(10);
const MOST_UNCOUNTED_BATCHES: usize = 4096;

/// A batch of orders, and when a worker got it by Redis's clock and by ours.
type Delivered = anyhow::Result<(Time, Instant, Vec<OrderId>)>;

pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let settings = Settings { backlog_limit: run.buyers() as usize, ..run.settings.clone() };
    let (redis, clock) = (app::connect_redis(&settings).await?, Clock::default());
    clock.follow(redis.time()).await?;
    for sale in 1..=run.plan.sales {
        open_sale(&Gate::new(redis.clone()), VoucherId(sale as i64), clock.now()).await?;
    }

    let queue = app::order_queue(&settings, redis.clone(), "0".into(), Default::default()).await;
    let (mut readers, (sender, deliveries)) = (JoinSet::new(), mpsc::channel(MOST_UNCOUNTED_BATCHES));
    for worker in 0..run.workers().max(1) {
        let queue = match worker {
            0 => queue.clone(),
            _ => {
                app::order_queue(
                    &settings,
                    app::connect_redis(&settings).await?,
                    worker.to_string(),
                    Default::default(),
                )
                .await
            }
        };
        for partition in Partition::all() {
            readers.spawn(read(queue.clone(), partition, clock.clone(), sender.clone()));
        }
    }

    let admissions = Admissions::new(queue, settings.admit_batch_size);
    let work = async {
        // Only now, since `RedisCost` may first wait for Redis to free the last run's keys.
        let turns = Turns::new(run.buyers(), run.pace());
        tokio::try_join!(admit(run, &admissions, &turns), count(run, deliveries, turns.began))
    };
    let (((admitted, mut figures), (delivered, more)), cost) = RedisCost::of(&redis, work).await?;
    let mut arrivals = Latencies::new()?;
    for (id, due) in admitted {
        arrivals.record(*delivered.get(&id).context("an order that was admitted was not delivered")? - due);
    }
    figures.extend(more);
    figures.extend(arrivals.figures(ARRIVAL).filter(|_| run.pace().rate.is_some()));
    figures.extend(cost.into_iter().flat_map(|cost| cost.figures(run.buyers(), run.buyers())));
    Ok(figures)
}

async fn open_sale(gate: &Gate, voucher: VoucherId, now: Time) -> anyhow::Result<()> {
    let (begins_at, ends_at) = (now - TimeDelta::days(1), now + TimeDelta::days(1));
    let deal = Deal { shop: ShopId(1), price: Money::stored("0", "CNY".into())?, offer_version: 0 };
    let sale = NewSale { stock: i32::MAX, begins_at, ends_at, ..NewSale::default() };
    gate.begin_load(voucher, "bench").await?;
    ensure!(
        gate.set_terms_and_outwait_leases(&sale.to_sale(voucher, true, deal, now)?, Some("bench")).await?,
        "the sale did not open"
    );
    Ok(())
}

/// Makes all the run's orders, and gives when each was due.
pub async fn admit(
    run: &Run<'_>,
    admissions: &Admissions,
    turns: &Turns,
) -> anyhow::Result<(Vec<(OrderId, Instant)>, Figures)> {
    let caller = || async {
        let mut won = Vec::new();
        while let Some((number, due)) = turns.next().await {
            let buyer = BuyerId::new(&format!("buyer-{number}")).context("not a buyer id")?;
            match admissions.ask(VoucherId(1 + (number % run.plan.sales) as i64), buyer, Ask::ONE, None).await? {
                Admission::Decided(Attempt { outcome: Outcome::Accepted, orders }) => {
                    won.extend(orders.iter().map(|own| (own.id(), due, due.elapsed())))
                }
                other => bail!("a buyer heard {other:?}"),
            }
        }
        Ok(won)
    };
    let won = try_join_all((0..run.pace().connections).map(|_| caller())).await?;
    let mut figures = Figures::from([(Measure::AcceptedPerSecond, per_second(run.buyers(), turns.began.elapsed()))]);
    let mut latencies = Latencies::new()?;
    won.iter().flatten().for_each(|(.., latency)| latencies.record(*latency));
    figures.extend(latencies.figures(ANSWER));
    Ok((won.into_iter().flatten().map(|(id, due, _)| (id, due)).collect(), figures))
}

async fn read(queue: Arc<dyn OrderQueue>, partition: Partition, clock: Clock, sender: mpsc::Sender<Delivered>) {
    let mut deliveries = queue.deliveries(partition);
    while let Some(delivery) = deliveries.next().await {
        let acknowledged = async {
            let delivery = delivery?;
            let news = (clock.now(), Instant::now(), delivery.batch.orders.iter().map(|order| order.id).collect());
            delivery.ack.await?;
            Ok(news)
        };
        sender.send(acknowledged.await).await.ok();
    }
}

/// Waits for all the run's orders, and gives when each was first delivered.
async fn count(
    run: &Run<'_>,
    mut deliveries: mpsc::Receiver<Delivered>,
    began: Instant,
) -> anyhow::Result<(HashMap<OrderId, Instant>, Figures)> {
    let (mut delivered, mut latencies) = (HashMap::with_capacity(run.buyers() as usize), Latencies::new()?);
    while (delivered.len() as u64) < run.buyers() {
        let next = timeout(LONGEST_STALL, deliveries.recv()).await.ok().flatten();
        let (time, instant, ids) =
            next.with_context(|| format!("only {} of {} orders were delivered", delivered.len(), run.buyers()))??;
        for id in ids {
            delivered.entry(id).or_insert_with(|| {
                latencies.record((time - id.time()).to_std().unwrap_or_default());
                instant
            });
        }
    }
    let rate = (Measure::DeliveredPerSecond, per_second(run.buyers(), began.elapsed()));
    Ok((delivered, latencies.figures(DELIVERY).chain([rate]).collect()))
}
