//! Claims events, posts them outside any transaction, and records what came of each.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::try_join_all;
use metrics::gauge;
use rand::seq::SliceRandom;
use tokio::{
    sync::{Semaphore, oneshot},
    task::JoinSet,
    time::sleep,
};

use super::Endpoint;
use crate::{
    catalogue::Catalogue,
    domain::{
        clock::Time,
        error::{Error, Result},
        event::{Fate, Kind},
    },
    ledger::{Claim, Ledger},
    services::{Loops, loops::persist},
    telemetry::log_failure,
};

const MOST_REQUESTS: usize = 64;
const EVENTS_PER_CLAIM: i32 = 1000;
const PERIOD: Duration = Duration::from_millis(200);
/// An endpoint that is down gets one request in this time, from each worker.
const PROBE_PERIOD: Duration = Duration::from_secs(1);
const REPORT_PERIOD: Duration = Duration::from_secs(1);
const RENEWAL_PERIOD: Duration = Duration::from_secs(2);

pub struct Sender {
    ledger: Ledger,
    catalogue: Catalogue,
    endpoint: Endpoint,
    kinds: Vec<Kind>,
    requests: Arc<Semaphore>,
    /// Earlier events are history.
    since: OnceLock<Time>,
}

impl Sender {
    pub fn new(ledger: Ledger, catalogue: Catalogue, endpoint: Endpoint, kinds: Vec<Kind>) -> Self {
        Self {
            ledger,
            catalogue,
            endpoint,
            kinds,
            requests: Arc::new(Semaphore::new(MOST_REQUESTS)),
            since: OnceLock::new(),
        }
    }

    /// Call it before the process makes events, or those of its first moments could pass for history.
    pub async fn start(self, loops: &Loops) {
        let sender = Arc::new(self);
        log_failure("webhook report", sender.report().await);
        loops.repeat("webhook report", REPORT_PERIOD, sender.clone(), |sender| async move { sender.report().await });
        loops.repeat("webhook sender", PERIOD, (sender, loops.clone()), |(sender, loops)| sender.round(loops));
    }

    async fn report(&self) -> Result<()> {
        let since = self.ledger.note_sender(&self.kinds, self.endpoint.take_last_error().as_deref()).await?;
        self.since.get_or_init(|| since);
        if self.endpoint.is_down() {
            self.ledger.give_up_events(since).await?;
        }
        let Some(backlog) = self.ledger.webhook_backlog().await? else { return Ok(()) };
        gauge!("flashgate_webhook_waiting").set(backlog.waiting as f64);
        gauge!("flashgate_webhook_waiting_seconds").set(backlog.oldest_waiting_seconds.unwrap_or(0.0));
        gauge!("flashgate_webhook_failed").set(backlog.failed as f64);
        Ok(())
    }

    /// The next claim follows once this one's requests are all under way, so a slow answer holds up only itself.
    /// Each open claim has a request in flight or is being closed, which bounds their number.
    async fn round(self: Arc<Self>, loops: Loops) -> Result<()> {
        let Some(&since) = self.since.get() else { return Ok(()) };
        loop {
            let is_probe = self.endpoint.is_down();
            // Probes come from both ends, so that a run of events that always fail cannot pass for an outage for long.
            let (events, newest_first) = if is_probe { (1, rand::random()) } else { (EVENTS_PER_CLAIM, false) };
            let claim = self.ledger.claim_events(since, events, newest_first).await?;
            if claim.parcels.is_empty() {
                return Ok(());
            }
            let (under_way, all_under_way) = oneshot::channel();
            loops.spawn(self.clone().see_through(claim, is_probe, under_way));
            all_under_way.await.ok();
            if is_probe {
                sleep(PROBE_PERIOD).await;
            }
        }
    }

    async fn see_through(self: Arc<Self>, claim: Claim, is_probe: bool, under_way: oneshot::Sender<()>) {
        let renewals = async {
            loop {
                sleep(RENEWAL_PERIOD).await;
                log_failure("renewing a claim of events", self.ledger.renew_claim(&claim).await);
            }
        };
        let sent = tokio::select! {
            sent = self.send(&claim, is_probe, under_way) => sent,
            () = renewals => return,
        };
        match sent {
            Ok(fates) => persist("webhook sender", || self.ledger.close_claim(&claim, &fates)).await,
            // They come again when the lease has run out.
            failure => log_failure("sending events", failure),
        }
    }

    /// Gives the fate of each event of each parcel. It stops early if the endpoint is down.
    async fn send(
        self: &Arc<Self>,
        claim: &Claim,
        is_probe: bool,
        under_way: oneshot::Sender<()>,
    ) -> Result<Vec<Vec<Fate>>> {
        let (mut fates, mut turns) = (Vec::new(), Vec::new());
        for (row, parcel) in claim.parcels.iter().enumerate() {
            let is_wanted = self.kinds.contains(&parcel.kind);
            fates.push(vec![if is_wanted { Fate::Untried } else { Fate::Delivered }; parcel.events.len()]);
            turns.extend(
                parcel
                    .events
                    .iter()
                    .enumerate()
                    .filter(|_| is_wanted)
                    .map(|(place, event)| (row, place, parcel.kind, event)),
            );
        }
        if is_probe {
            turns.shuffle(&mut rand::rng());
        }
        let vouchers: BTreeSet<_> = turns.iter().map(|(.., event)| event.voucher).collect();
        let vouchers = try_join_all(vouchers.into_iter().map(|id| self.catalogue.voucher(id))).await?;
        let vouchers: HashMap<_, _> = vouchers.into_iter().flatten().map(|voucher| (voucher.id, voucher)).collect();

        let mut requests = JoinSet::new();
        for (row, place, kind, event) in turns {
            let turn = self.requests.clone().acquire_owned().await.map_err(Error::internal)?;
            if self.endpoint.is_down() && !(is_probe && requests.is_empty()) {
                break;
            }
            let (sender, id, body) =
                (self.clone(), event.id(), event.body(kind, vouchers.get(&event.voucher).map(|it| &**it)));
            requests.spawn(async move { ((row, place, sender.endpoint.post(&id, body).await), turn).0 });
        }
        drop(under_way);
        for (row, place, was_taken) in requests.join_all().await {
            fates[row][place] = if was_taken { Fate::Delivered } else { Fate::Refused };
        }
        Ok(fates)
    }
}
