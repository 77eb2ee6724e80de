//! The one place where parts are chosen and wired together.

mod servers;

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use anyhow::Context;
use chrono::TimeDelta;
use metrics_exporter_prometheus::PrometheusHandle;
use strum::IntoEnumIterator;

use self::servers::Servers;
pub use self::servers::{connect_mysql, connect_redis, migrate};
use crate::{
    cache::{self, Strategy},
    config::{self, Mode, Queue, Settings},
    domain::{clock::Clock, order::event::Kind, queue::OrderQueue},
    gate::Gate,
    graphql::Services,
    kept::KeptAnswers,
    queue,
    redis::{Redis, signals},
    services::{
        Loops, Stores,
        audit::Auditor,
        books::Books,
        checkout::{Admissions, Checkout, Selling, Writer},
        eraser::Eraser,
        health::Health,
        line::{Lines, Usher},
        merchant::{Merchant, blocker, evictor, measurer},
        monitor,
        operations::Operations,
        orders::{OrderFinder, OrderWatch, Orders, expirer},
        processes::Processes,
        sales::{Gated, Gatekeeper, Loader, Reconciler, SaleWatch, Sales, Ungated, warmer},
        sole_mode::SoleMode,
        stamper,
        storefront::Storefront,
        webhooks::{Endpoint, Sender, pruner},
    },
    telemetry,
};

/// Everything that a running process consists of, except its HTTP server.
pub struct App {
    pub services: Arc<Services>,
    pub health: Arc<Health>,
    pub sole_mode: Arc<SoleMode>,
    pub metrics: PrometheusHandle,
    loops: Loops,
    redis: Redis,
}

pub async fn order_queue(
    settings: &Settings,
    redis: Redis,
    name: String,
    taken_over: Arc<AtomicU64>,
) -> Arc<dyn OrderQueue> {
    let parts = queue::Parts {
        gate: Gate::new(redis.clone()),
        redis,
        name,
        taken_over,
        backlog_limit: settings.backlog_limit,
        batch_size: settings.write_batch_size * Writer::BATCHES_PER_DELIVERY,
    };
    match settings.queue {
        Queue::StreamGroup => Arc::new(queue::StreamGroup(parts)),
        Queue::Stream => Arc::new(queue::Stream(parts)),
        Queue::List => Arc::new(queue::List(parts)),
        Queue::Pubsub => Arc::new(queue::PubSub::start(parts, settings.role.works()).await),
        Queue::Memory => Arc::new(queue::Memory::new(parts)),
    }
}

/// Connects to the stores for a one-off command such as `audit`. It starts no loops, and turns the cache off.
pub async fn connect(settings: &Settings) -> anyhow::Result<Stores> {
    let (redis, mysql) = tokio::try_join!(connect_redis(settings), connect_mysql(settings))?;
    let clock = Clock::default();
    clock.follow(redis.time()).await?;
    Ok(Stores::new(redis, mysql, clock, Duration::ZERO, None))
}

pub fn auditor(stores: &Stores, settings: &Settings) -> Auditor {
    Auditor::new(stores, settings.mode == Mode::Queued)
}

fn payment_grace(settings: &Settings) -> TimeDelta {
    TimeDelta::seconds(settings.payment_grace_seconds as i64)
}

fn cache_strategy(settings: &Settings) -> Option<Arc<dyn Strategy>> {
    match settings.cache {
        config::Cache::LogicalExpiry => Some(Arc::new(cache::LogicalExpiry::default())),
        config::Cache::Mutex => Some(Arc::new(cache::Mutex)),
        config::Cache::PassThrough => Some(Arc::new(cache::PassThrough)),
        config::Cache::Off => None,
    }
}

/// The parts that differ from mode to mode.
struct ModeParts {
    selling: Selling,
    keeper: Arc<dyn Gatekeeper>,
    watch: Arc<OrderWatch>,
}

/// Builds the parts of the configured mode, and starts the loops that the mode needs.
async fn choose_mode(stores: &Stores, settings: &Settings, loops: &Loops) -> anyhow::Result<ModeParts> {
    let watch_and_writer = |keeper: &Arc<dyn Gatekeeper>| {
        let watch = Arc::new(OrderWatch::new(OrderFinder::new(stores, keeper.clone())));
        (watch.clone(), Writer::new(stores, watch, settings.write_batch_size))
    };
    let selling = match settings.mode {
        Mode::Direct => Selling::Direct,
        Mode::Locked => Selling::Locked,
        Mode::Queued => {
            let (name, taken_over) = (telemetry::PROCESS_NAME.clone(), stores.activity.taken_over.clone());
            let queue = order_queue(settings, stores.redis.clone(), name, taken_over).await;
            let loader = Arc::new(Loader::new(stores));
            let keeper: Arc<dyn Gatekeeper> = Arc::new(Gated::new(stores, loader.clone(), queue.clone()));
            let (watch, writer) = watch_and_writer(&keeper);
            if settings.role.works() {
                writer.start(loops, &queue);
                Reconciler::new(stores, loader.clone()).start(loops);
            }
            let selling = Selling::Queued(Admissions::new(queue, settings.admit_batch_size), loader);
            return Ok(ModeParts { selling, keeper, watch });
        }
    };
    let keeper: Arc<dyn Gatekeeper> = Arc::new(Ungated);
    let (watch, writer) = watch_and_writer(&keeper);
    writer.vacate_gate().await.context("cannot write the orders that `queued` has left")?;
    Ok(ModeParts { selling, keeper, watch })
}

async fn start_webhooks(stores: &Stores, settings: &Settings, loops: &Loops) -> anyhow::Result<()> {
    pruner::start(loops, stores.events.clone());
    if let Some(url) = &settings.webhook_url {
        let endpoint = Endpoint::new(url.0.clone(), settings.webhook_secret.0.clone())?;
        let is_wanted = |kind: &Kind| settings.webhook_events.is_empty() || settings.webhook_events.contains(kind);
        let kinds = Kind::iter().filter(is_wanted).collect();
        Sender::new(stores.events.clone(), endpoint, kinds).start(loops).await;
    }
    Ok(())
}

async fn start_services(
    stores: &Stores,
    settings: &Settings,
    health: Arc<Health>,
    loops: &Loops,
) -> anyhow::Result<Services> {
    let Stores { redis, clock, ledger, background, catalogue, cache, .. } = stores;
    let grace = payment_grace(settings);
    let ModeParts { selling, keeper, watch } = choose_mode(stores, settings, loops).await?;
    let sales = Arc::new(Sales::new(stores, keeper.clone()));
    let orders = Arc::new(Orders::new(stores, sales.clone(), watch.clone(), grace));
    let lines = Arc::new(Lines::new(stores, sales.clone()));
    let merchant = Arc::new(Merchant::new(stores, sales.clone()));

    monitor::start_backlog_gauges(loops, clock.clone(), keeper.clone());
    evictor::start(loops, cache.clone());
    if settings.role.works() {
        expirer::start(loops, orders.clone(), background.clone(), grace);
        Eraser::new(stores, background).start(loops);
        blocker::start(loops, merchant.clone());
        Usher::new(stores, sales.clone()).start(loops);
        warmer::start(loops, cache.clone(), background.clone(), clock.clone());
    }
    if settings.role.serves_api() {
        stamper::start(loops, stores, health.clone(), grace).await;
        measurer::start(loops, catalogue.clone());
        lines.start_polling(loops);
        watch.clone().start_polling(loops);
        loops.spawn(signals::listen(redis, move |news| watch.hear(news)).await);
    }
    let kept = (settings.cache != config::Cache::Off).then(|| {
        let buyers = Arc::new(OrderFinder::new(stores, keeper.clone()));
        Arc::new(KeptAnswers::new(cache.changes().clone(), buyers, clock.clone()))
    });
    Processes::start_reporting(stores, keeper.clone(), settings, loops);
    Ok(Services {
        storefront: Storefront::new(stores, sales.clone()),
        sale_watch: Arc::new(SaleWatch::new(stores, sales.snapshots().clone())),
        checkout: Checkout::new(stores, selling, orders.clone(), lines.clone(), health, settings.max_in_flight),
        lines,
        orders,
        merchant,
        books: Books::new(ledger.clone()),
        eraser: Eraser::new(stores, ledger),
        operations: Operations::new(keeper, ledger.clone(), Processes::new(stores)),
        kept,
        clock: clock.clone(),
        settings: settings.clone(),
    })
}

impl App {
    pub async fn start(settings: &Settings) -> anyhow::Result<Self> {
        let (metrics, loops) = (telemetry::start_metrics()?, Loops::default());
        let Servers { redis, mysql, clock, health, sole_mode } = Servers::start(settings, &loops).await?;
        let ttl = Duration::from_secs(settings.cache_ttl_seconds);
        let stores = Stores::new(redis, mysql, clock, ttl, cache_strategy(settings));
        if settings.role.works() {
            start_webhooks(&stores, settings, &loops).await?;
        }
        let services = Arc::new(start_services(&stores, settings, health.clone(), &loops).await?);
        // The recorder keeps every sample of a histogram in memory until upkeep adds it to the buckets.
        loops.repeat("metrics upkeep", Duration::from_secs(1), metrics.clone(), |metrics| async move {
            metrics.run_upkeep();
            Ok(())
        });
        Ok(Self { services, health, sole_mode, metrics, loops, redis: stores.redis })
    }

    pub async fn stop(&self) {
        self.loops.stop().await;
        self.redis.close().await;
    }
}
