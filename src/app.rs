//! The one place where parts are chosen and wired together.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use chrono::TimeDelta;
use metrics_exporter_prometheus::PrometheusHandle;

use crate::{
    cache::{self, CachedCatalogue, Strategy},
    config::{Cache, Mode, Queue, Settings, required},
    domain::{
        checkout::{Checkout, Direct, Locked, Queued},
        clock::Clock,
        error::Result,
        ports::OrderQueue,
        services::{Auditor, Front, Gated, Loader, Merchant, OrderFinder, OrderWatch, Orders, Sales, Ungated, Writer},
    },
    graphql::Services,
    mysql::{Mysql, MysqlCatalogue, MysqlLedger, MysqlOrderBook},
    queue,
    redis::{Redis, signals},
    telemetry,
    workers::{self, Workers, monitor::Health, reconciler::Reconciler},
};

/// A running process, but for its HTTP server.
pub struct App {
    pub services: Arc<Services>,
    pub health: Arc<Health>,
    pub metrics: PrometheusHandle,
    workers: Workers,
    redis: Redis,
}

pub async fn connect_mysql(settings: &Settings) -> anyhow::Result<Mysql> {
    let url = required("database_url", &settings.database_url)?;
    Mysql::connect(url, settings.database_ca_file.as_deref(), settings.database_pool_size).await
}

pub async fn connect_redis(settings: &Settings) -> anyhow::Result<Redis> {
    let url = required("redis_url", &settings.redis_url)?;
    Redis::connect(url, settings.redis_ca_file.as_deref(), &settings.redis_prefix).await
}

pub async fn order_queue(settings: &Settings, redis: Redis) -> Result<Arc<dyn OrderQueue>> {
    let parts = queue::Parts { redis, backlog_limit: settings.backlog_limit, batch_size: settings.write_batch_size };
    Ok(match settings.queue {
        Queue::StreamGroup => Arc::new(queue::StreamGroup(parts)),
        Queue::Stream => Arc::new(queue::Stream(parts)),
        Queue::List => Arc::new(queue::List(parts)),
        Queue::Pubsub => Arc::new(queue::PubSub::start(parts, settings.role.works()).await?),
        Queue::Memory => Arc::new(queue::Memory::new(parts)),
    })
}

pub async fn auditor(settings: &Settings) -> anyhow::Result<Auditor> {
    let (redis, mysql) = tokio::try_join!(connect_redis(settings), connect_mysql(settings))?;
    let (redis, clock) = (Arc::new(redis), Clock::default());
    clock.follow(redis.time()).await?;
    Ok(Auditor {
        gate: (settings.mode == Mode::Queued).then(|| redis.clone() as _),
        unsettled: redis,
        ledger: Arc::new(MysqlLedger::new(mysql.clone(), clock.clone())),
        records: Arc::new(mysql),
        clock,
    })
}

fn cache_strategy(settings: &Settings) -> Option<Arc<dyn Strategy>> {
    match settings.cache {
        Cache::LogicalExpiry => Some(Arc::new(cache::LogicalExpiry::default())),
        Cache::Mutex => Some(Arc::new(cache::Mutex)),
        Cache::PassThrough => Some(Arc::new(cache::PassThrough)),
        Cache::Off => None,
    }
}

/// What every mode is built from.
struct Base {
    redis: Redis,
    mysql: Mysql,
    clock: Clock,
    ledger: Arc<MysqlLedger>,
    book: Arc<MysqlOrderBook>,
    store: Arc<MysqlCatalogue>,
    cache: Arc<CachedCatalogue>,
    workers: Workers,
}

impl Base {
    async fn connect(settings: &Settings) -> anyhow::Result<Self> {
        let (redis, mysql) = tokio::try_join!(connect_redis(settings), connect_mysql(settings))?;
        match settings.auto_migrate {
            true => drop(mysql.migrate().await?),
            false => mysql.require_migrated().await?,
        }
        redis.warn_of_risks().await?;
        let clock = Clock::default();
        clock.follow(redis.time()).await?;

        let store = Arc::new(MysqlCatalogue::new(mysql.clone(), clock.clone()));
        let ttl = Duration::from_secs(settings.cache_ttl_seconds);
        Ok(Self {
            ledger: Arc::new(MysqlLedger::new(mysql.clone(), clock.clone())),
            book: Arc::new(MysqlOrderBook::new(mysql.clone(), clock.clone())),
            cache: Arc::new(CachedCatalogue::new(
                store.clone(),
                redis.clone(),
                clock.clone(),
                ttl,
                cache_strategy(settings),
            )),
            workers: Workers::default(),
            redis,
            mysql,
            clock,
            store,
        })
    }

    /// Also starts the loops that the mode needs.
    async fn checkout(&self, settings: &Settings) -> anyhow::Result<(Arc<dyn Checkout>, Arc<dyn Front>)> {
        let (redis, ledger) = (Arc::new(self.redis.clone()), self.ledger.clone());
        let writer = Writer {
            ledger: ledger.clone(),
            gate: redis.clone(),
            unsettled: redis.clone(),
            batch_size: settings.write_batch_size,
        };
        let direct = Direct { catalogue: self.cache.clone(), mint: redis.clone(), ledger };
        let checkout: Arc<dyn Checkout> = match settings.mode {
            Mode::Queued => return self.queued(settings, Arc::new(writer)).await,
            Mode::Direct => Arc::new(direct),
            Mode::Locked => Arc::new(Locked { direct, locks: redis }),
        };
        writer.vacate_gate().await.context("cannot write the orders that `queued` has left")?;
        Ok((checkout, Arc::new(Ungated)))
    }

    async fn queued(
        &self,
        settings: &Settings,
        writer: Arc<Writer>,
    ) -> anyhow::Result<(Arc<dyn Checkout>, Arc<dyn Front>)> {
        let (redis, ledger) = (Arc::new(self.redis.clone()), self.ledger.clone());
        let queue = order_queue(settings, self.redis.clone()).await?;
        let loader = Arc::new(Loader::new(redis.clone(), ledger.clone(), self.cache.clone(), redis.clone()));
        if settings.role.works() {
            workers::writer::start(&self.workers, &queue, &writer);
            workers::sweeper::start(&self.workers, &writer, &self.clock);
            Reconciler { gate: redis.clone(), ledger, loader: loader.clone(), clock: self.clock.clone() }
                .start(&self.workers);
        }
        let checkout = Queued::new(queue, settings.admit_batch_size, loader.clone(), self.book.clone());
        Ok((Arc::new(checkout), Arc::new(Gated { gate: redis.clone(), unsettled: redis, loader })))
    }

    fn services(&self, settings: &Settings, checkout: Arc<dyn Checkout>, front: Arc<dyn Front>) -> Services {
        let (store, clock) = (self.store.clone(), self.clock.clone());
        let sales = Arc::new(Sales::new(front.clone(), self.ledger.clone(), clock.clone()));
        let finder = Arc::new(OrderFinder::new(front.clone(), self.book.clone()));
        let orders = Orders {
            watch: Arc::new(OrderWatch::new(finder.clone())),
            finder,
            book: self.book.clone(),
            ledger: self.ledger.clone(),
            catalogue: self.cache.clone(),
            sales: sales.clone(),
            signals: Arc::new(self.redis.clone()),
            payment_grace: TimeDelta::seconds(settings.payment_grace_seconds as i64),
        };
        let merchant = Merchant {
            store: store.clone(),
            cache: self.cache.clone(),
            front: front.clone(),
            sales: sales.clone(),
            clock: clock.clone(),
        };
        let (orders, catalogue, settings) = (Arc::new(orders), self.cache.clone(), settings.clone());
        Services { checkout, front, catalogue, store, merchant, sales, orders, clock, settings }
    }

    /// Starts the loops that all modes have.
    async fn start_loops(&self, services: &Services, health: &Arc<Health>) -> Result<()> {
        let (workers, role) = (&self.workers, services.settings.role);
        workers::monitor::start(
            workers,
            health,
            self.redis.clone(),
            self.mysql.clone(),
            self.clock.clone(),
            services.front.clone(),
        );
        workers::evictor::start(workers, self.cache.clone());
        if role.works() {
            workers::expirer::start(workers, services.orders.clone());
            workers::warmer::start(workers, self.cache.clone(), self.ledger.clone(), self.clock.clone());
        }
        if role.serves_api() {
            let watch = services.orders.watch.clone();
            workers::order_poller::start(workers, watch.clone());
            workers.spawn(signals::listen(&self.redis, move |ids| watch.wake_for(ids)).await?);
        }
        Ok(())
    }
}

impl App {
    pub async fn start(settings: &Settings) -> anyhow::Result<Self> {
        let metrics = telemetry::start_metrics()?;
        let base = Base::connect(settings).await?;
        let (checkout, front) = base.checkout(settings).await?;
        let services = Arc::new(base.services(settings, checkout, front));
        // An API in front of the gate goes on selling while MySQL is away.
        let health = Arc::new(Health::new(settings.role.works() || settings.mode != Mode::Queued));
        base.start_loops(&services, &health).await?;
        // Histograms keep every sample until this folds them in.
        base.workers.repeat("metrics upkeep", Duration::from_secs(1), metrics.clone(), |metrics| async move {
            metrics.run_upkeep();
            Ok(())
        });
        Ok(Self { services, health, metrics, workers: base.workers, redis: base.redis })
    }

    pub async fn stop(&self) {
        self.workers.stop().await;
        self.redis.close().await;
    }
}
