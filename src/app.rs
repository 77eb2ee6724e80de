//! The one place where parts are chosen and wired together.

mod servers;

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use chrono::TimeDelta;
use metrics_exporter_prometheus::PrometheusHandle;
use strum::IntoEnumIterator;

use self::servers::Servers;
pub use self::servers::{connect_mysql, connect_redis, migrate};
use crate::{
    cache::{self, Cache, Strategy},
    catalogue::Catalogue,
    config::{self, Mode, Queue, Settings},
    domain::{clock::Clock, order::event::Kind, queue::OrderQueue},
    gate::Gate,
    graphql::Services,
    ledger::Ledger,
    mysql::Purpose,
    queue,
    redis::{Redis, signals},
    services::{
        Loops,
        audit::Auditor,
        checkout::{Admissions, Checkout, Confirmer, Direct, Locked, Queued, Refusals, WaitingRoom, Writer, sweeper},
        line::{EntryWatch, Lines, Usher},
        merchant::{Merchant, evictor, measurer},
        monitor::{self, Health},
        orders::{Actions, OrderFinder, OrderWatch, Orders, canceller, expirer},
        sales::{Loader, Reconciler, Sales, Snapshots, warmer},
        sole_mode::SoleMode,
        webhooks::{Endpoint, Sender, pruner},
    },
    telemetry,
};

/// A running process, but for its HTTP server.
pub struct App {
    pub services: Arc<Services>,
    pub health: Arc<Health>,
    pub sole_mode: Arc<SoleMode>,
    pub metrics: PrometheusHandle,
    loops: Loops,
    redis: Redis,
}

pub async fn order_queue(settings: &Settings, redis: Redis) -> Arc<dyn OrderQueue> {
    let parts = queue::Parts {
        gate: Gate::new(redis.clone()),
        redis,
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

pub async fn auditor(settings: &Settings) -> anyhow::Result<Auditor> {
    let (redis, mysql) = tokio::try_join!(connect_redis(settings), connect_mysql(settings))?;
    let clock = Clock::default();
    clock.follow(redis.time()).await?;
    let is_gated = settings.mode == Mode::Queued;
    Ok(Auditor { ledger: Ledger::new(mysql, clock.clone()), gate: Gate::new(redis), is_gated, clock })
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

/// What every mode is built from.
struct Stores {
    redis: Redis,
    clock: Clock,
    gate: Gate,
    ledger: Ledger,
    /// The same ledger, through connections that no request can take.
    background: Ledger,
    /// And through those that are kept for events.
    events: Ledger,
    catalogue: Catalogue,
    cache: Arc<Cache>,
    waiting_room: WaitingRoom,
    health: Arc<Health>,
    finder: Arc<OrderFinder>,
    watch: Arc<OrderWatch>,
}

impl Stores {
    fn new(Servers { redis, mysql, clock, health, .. }: Servers, settings: &Settings) -> Self {
        let (gate, ledger) = (Gate::new(redis.clone()), Ledger::new(mysql.clone(), clock.clone()));
        let (catalogue, ttl) =
            (Catalogue::new(mysql.clone(), clock.clone()), Duration::from_secs(settings.cache_ttl_seconds));
        let cache = Cache::new(catalogue.clone(), redis.clone(), clock.clone(), ttl, cache_strategy(settings));
        let background = Ledger::new(mysql.reserved_for(Purpose::Background), clock.clone());
        let finder = Arc::new(OrderFinder::new((settings.mode == Mode::Queued).then(|| gate.clone()), ledger.clone()));
        Self {
            watch: Arc::new(OrderWatch::new(finder.clone())),
            finder,
            health,
            events: Ledger::new(mysql.reserved_for(Purpose::Events), clock.clone()),
            redis,
            clock,
            gate,
            ledger,
            background,
            catalogue,
            cache: Arc::new(cache),
            waiting_room: WaitingRoom::new(settings.max_in_flight),
        }
    }

    /// Chooses the mode, and starts the loops that it needs. Only a mode with a gate has a loader.
    async fn checkout(
        &self,
        settings: &Settings,
        loops: &Loops,
    ) -> anyhow::Result<(Box<dyn Checkout>, Option<Arc<Loader>>)> {
        let Self { redis, clock, gate, ledger, background, cache, .. } = self;
        let writer = Writer {
            ledger: background.clone(),
            gate: gate.clone(),
            clock: clock.clone(),
            watch: self.watch.clone(),
            batch_size: settings.write_batch_size,
        };
        let direct = Direct { cache: cache.clone(), gate: gate.clone(), ledger: ledger.clone() };
        let ungated: Box<dyn Checkout> = match settings.mode {
            Mode::Direct => Box::new(direct),
            Mode::Locked => Box::new(Locked { direct, redis: redis.clone() }),
            Mode::Queued => {
                let queue = order_queue(settings, redis.clone()).await;
                let loader = Arc::new(Loader::new(gate.clone(), background.clone(), cache.clone(), redis.clone()));
                if settings.role.works() {
                    writer.start(loops, &queue);
                    sweeper::start(loops, &writer);
                    Reconciler {
                        gate: gate.clone(),
                        ledger: background.clone(),
                        loader: loader.clone(),
                        clock: clock.clone(),
                    }
                    .start(loops);
                }
                let queued = Queued {
                    admissions: Admissions::new(queue, settings.admit_batch_size),
                    refusals: Arc::new(Refusals::new(gate.clone())),
                    loader: loader.clone(),
                    ledger: ledger.clone(),
                    clock: clock.clone(),
                    waiting_room: self.waiting_room.clone(),
                };
                return Ok((Box::new(queued), Some(loader)));
            }
        };
        writer.vacate_gate().await.context("cannot write the orders that `queued` has left")?;
        Ok((ungated, None))
    }

    fn services(&self, settings: Settings, checkout: Box<dyn Checkout>, loader: Option<Arc<Loader>>) -> Services {
        let (catalogue, cache, clock) = (self.catalogue.clone(), self.cache.clone(), self.clock.clone());
        let gate = loader.is_some().then(|| self.gate.clone());
        let snapshots = Arc::new(Snapshots::new(gate.clone(), self.ledger.clone(), clock.clone()));
        let sales = Arc::new(Sales { loader, snapshots: snapshots.clone(), ledger: self.ledger.clone() });
        let confirmer = gate.is_some().then(|| Confirmer {
            finder: self.finder.clone(),
            watch: self.watch.clone(),
            ledger: self.ledger.clone(),
            health: self.health.clone(),
        });
        let orders = Arc::new(Orders {
            watch: self.watch.clone(),
            finder: self.finder.clone(),
            ledger: self.ledger.clone(),
            catalogue: catalogue.clone(),
            cache: cache.clone(),
            sales: sales.clone(),
            redis: self.redis.clone(),
            actions: Actions::new(&self.ledger, &self.redis, payment_grace(&settings)),
        });
        let lines = Lines::new(sales.clone(), clock.clone());
        let merchant = Merchant { catalogue: catalogue.clone(), cache: cache.clone(), sales, clock: clock.clone() };
        Services {
            checkout,
            confirmer,
            gate,
            waiting_room: self.waiting_room.clone(),
            cache,
            catalogue,
            merchant,
            snapshots,
            orders,
            lines,
            entry_watch: Arc::new(EntryWatch::new(self.ledger.clone())),
            clock,
            settings,
        }
    }

    async fn start_webhooks(&self, settings: &Settings, loops: &Loops) -> anyhow::Result<()> {
        pruner::start(loops, self.events.clone());
        if let Some(url) = &settings.webhook_url {
            let endpoint = Endpoint::new(url.0.clone(), settings.webhook_secret.0.clone())?;
            let is_wanted = |kind: &Kind| settings.webhook_events.is_empty() || settings.webhook_events.contains(kind);
            Sender::new(
                self.events.clone(),
                self.catalogue.clone(),
                endpoint,
                Kind::iter().filter(is_wanted).collect(),
            )
            .start(loops)
            .await;
        }
        Ok(())
    }

    /// Starts the loops that all modes have.
    async fn start_loops(&self, loops: &Loops, services: &Services) {
        let Self { redis, clock, background: ledger, cache, .. } = self;
        monitor::start_backlog_gauges(loops, clock.clone(), services.gate.clone());
        evictor::start(loops, cache.clone());
        if services.settings.role.works() {
            canceller::start(loops, services.orders.clone(), ledger.clone());
            expirer::start(loops, services.orders.clone(), ledger.clone(), payment_grace(&services.settings));
            let sales = services.merchant.sales.clone();
            Usher { sales, ledger: ledger.clone(), gate: self.gate.clone(), clock: clock.clone() }.start(loops);
            warmer::start(loops, cache.clone(), ledger.clone(), clock.clone());
        }
        if services.settings.role.serves_api() {
            expirer::start_stamping(loops, redis.clone(), ledger.clone(), payment_grace(&services.settings)).await;
            measurer::start(loops, self.catalogue.clone(), ledger.clone());
            services.entry_watch.clone().start_polling(loops);
            let watch = services.orders.watch.clone();
            watch.clone().start_polling(loops);
            loops.spawn(signals::listen(redis, move |ids| watch.wake_for(ids)).await);
        }
    }
}

impl App {
    pub async fn start(settings: &Settings) -> anyhow::Result<Self> {
        let (metrics, loops) = (telemetry::start_metrics()?, Loops::default());
        let servers = Servers::start(settings, &loops).await?;
        let (health, sole_mode) = (servers.health.clone(), servers.sole_mode.clone());
        let stores = Stores::new(servers, settings);
        if settings.role.works() {
            stores.start_webhooks(settings, &loops).await?;
        }
        let (checkout, loader) = stores.checkout(settings, &loops).await?;
        let services = Arc::new(stores.services(settings.clone(), checkout, loader));
        stores.start_loops(&loops, &services).await;
        // Histograms keep every sample until this folds them in.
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
