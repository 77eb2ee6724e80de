//! Sends the events that were committed with their changes (a transactional outbox). It claims events, posts them
//! outside any transaction, and records what came of each.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use metrics::gauge;
use rand::seq::SliceRandom;
use tokio::{
    sync::oneshot,
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{Endpoint, endpoint::Letter, pace::Condition};
use crate::{
    domain::{
        clock::Time,
        error::Result,
        order::event::{Fate, Kind, Lane, RETRIED_FOR},
    },
    ledger::{Claim, Ledger},
    services::{
        Loops,
        loops::{persist, sparingly},
    },
    telemetry::log_failure,
};

const EVENTS_PER_CLAIM: i32 = 1000;
/// How many retries are claimed at a time. Few, so that an event that has failed once does not wait long behind those
/// that always fail.
const RETRIES_PER_CLAIM: i32 = 100;
const PERIOD: Duration = Duration::from_millis(200);
const RETRY_PERIOD: Duration = Duration::from_secs(1);
/// An endpoint that is down gets one request in this time, from each worker.
const PROBE_PERIOD: Duration = Duration::from_secs(1);
const REPORT_PERIOD: Duration = Duration::from_secs(1);
/// How often a claim is renewed while its events are being sent.
const RENEWAL_PERIOD: Duration = Duration::from_secs(2);

pub struct Sender {
    ledger: Ledger,
    endpoint: Endpoint,
    /// The kinds of events to send. The others are marked as delivered without a request.
    kinds: Vec<Kind>,
    /// When webhooks were turned on. Events from before that time are not sent.
    since: OnceLock<Time>,
}

impl Sender {
    pub fn new(ledger: Ledger, endpoint: Endpoint, kinds: Vec<Kind>) -> Self {
        Self { ledger, endpoint, kinds, since: OnceLock::new() }
    }

    /// Starts the sender's loops. Call it before the process makes any event, or its first events could be older than
    /// `since`, and would not be sent.
    pub async fn start(self, loops: &Loops) {
        let sender = Arc::new(self);
        log_failure("webhook report", sender.report().await);
        loops.repeat("webhook report", REPORT_PERIOD, sender.clone(), |sender| async move { sender.report().await });
        loops.repeat("webhook deadline", REPORT_PERIOD, sender.clone(), |sender| sparingly(sender.give_up()));
        for (lane, period) in [(Lane::First, PERIOD), (Lane::Retry, RETRY_PERIOD)] {
            let context = (sender.clone(), loops.clone(), lane);
            loops.repeat("webhook sender", period, context, |(sender, loops, lane)| sender.round(loops, lane));
        }
    }

    /// Gives up on events that have waited for longer than `RETRIED_FOR`. While the endpoint is not up, most events are
    /// never tried, so no failed attempt would end them.
    async fn give_up(self: Arc<Self>) -> Result<()> {
        let Some(&since) = self.since.get() else { return Ok(()) };
        if self.endpoint.condition() == Condition::Up {
            return Ok(());
        }
        // The search for such events reads the whole backlog, so first check that the oldest is old enough.
        let oldest = self.ledger.webhook_backlog().await?.and_then(|backlog| backlog.oldest_waiting_seconds);
        while oldest > Some(RETRIED_FOR.as_seconds_f64()) && self.ledger.give_up_events(since).await? {}
        Ok(())
    }

    /// Notes in MySQL that this worker sends webhooks, with its latest error, and updates the backlog's gauges.
    async fn report(&self) -> Result<()> {
        let since = self.ledger.note_sender(&self.kinds, self.endpoint.take_last_error().as_deref()).await?;
        self.since.get_or_init(|| since);
        let Some(backlog) = self.ledger.webhook_backlog().await? else { return Ok(()) };
        gauge!("flashgate_webhook_waiting").set(backlog.waiting as f64);
        gauge!("flashgate_webhook_waiting_seconds").set(backlog.oldest_waiting_seconds.unwrap_or(0.0));
        gauge!("flashgate_webhook_failed").set(backlog.failed as f64);
        Ok(())
    }

    /// Claims and sends one lane's events until none is due. The next claim is made once all the requests of the last
    /// one have started, so a slow answer holds up no other event. Each open claim has a request in flight or is being
    /// closed, which bounds the number of claims.
    async fn round(self: Arc<Self>, loops: Loops, lane: Lane) -> Result<()> {
        let Some(&since) = self.since.get() else { return Ok(()) };
        loop {
            let condition = self.endpoint.condition();
            let claim = match (condition, lane) {
                (Condition::Up, Lane::First) => self.ledger.claim_events(since, lane, EVENTS_PER_CLAIM, false).await?,
                (Condition::Up, Lane::Retry) => self.ledger.claim_events(since, lane, RETRIES_PER_CLAIM, false).await?,
                (Condition::Down, Lane::First) => self.claim_probe(since).await?,
                _ => return Ok(()),
            };
            if claim.batches.is_empty() {
                return Ok(());
            }
            let (under_way, all_under_way) = oneshot::channel();
            let is_probe = condition == Condition::Down;
            loops.spawn(self.clone().see_through(claim, lane, is_probe, under_way));
            all_under_way.await.ok();
            if is_probe {
                let sender = self.clone();
                loops.spawn(async move { sender.endpoint.repeat_last_taken().await });
                timeout(PROBE_PERIOD, self.endpoint.until_up()).await.ok();
            }
        }
    }

    /// Claims an event with which to test an endpoint that is down. It comes from either end of the backlog, at random,
    /// so that a run of events that always fail cannot look like an outage for long.
    async fn claim_probe(&self, since: Time) -> Result<Claim> {
        match self.ledger.claim_events(since, Lane::First, 1, rand::random()).await? {
            claim if claim.batches.is_empty() => self.ledger.claim_events(since, Lane::Retry, 1, false).await,
            claim => Ok(claim),
        }
    }

    /// Sends a claim's events, renews the claim meanwhile, and records their fates. `under_way` is dropped once all the
    /// requests have started.
    async fn see_through(self: Arc<Self>, claim: Claim, lane: Lane, is_probe: bool, under_way: oneshot::Sender<()>) {
        let renewals = async {
            loop {
                sleep(RENEWAL_PERIOD).await;
                log_failure("renewing a claim of events", self.ledger.renew_claim(&claim).await);
            }
        };
        let sent = tokio::select! {
            sent = self.send(&claim, lane, is_probe, under_way) => sent,
            () = renewals => return,
        };
        match sent {
            Ok(fates) => persist("webhook sender", || self.ledger.close_claim(&claim, &fates)).await,
            // The events are claimed again once this claim has run out.
            failure => log_failure("sending events", failure),
        }
    }

    /// Posts a claim's events, and returns the fate of each, batch by batch. When the endpoint is not up, the remaining
    /// events stay untried, except for the one request of a probe.
    async fn send(
        self: &Arc<Self>,
        claim: &Claim,
        lane: Lane,
        is_probe: bool,
        under_way: oneshot::Sender<()>,
    ) -> Result<Vec<Vec<Fate>>> {
        let (mut fates, mut turns) = (Vec::new(), Vec::new());
        for (row, batch) in claim.batches.iter().enumerate() {
            let is_wanted = self.kinds.contains(&batch.kind);
            fates.push(vec![if is_wanted { Fate::Untried } else { Fate::Delivered }; batch.events.len()]);
            turns.extend(
                batch
                    .events
                    .iter()
                    .enumerate()
                    .filter(|_| is_wanted)
                    .map(|(place, event)| (row, place, batch.kind, event)),
            );
        }
        if is_probe {
            turns.shuffle(&mut rand::rng());
        }
        let (rejected, confirmed): (Vec<&_>, Vec<&_>) =
            turns.iter().partition(|(_, _, kind, _)| *kind == Kind::Rejected);
        let deals = self.ledger.deals(confirmed.iter().map(|(.., event)| event.order).collect()).await?;
        let sales = self.ledger.sales_among(rejected.iter().map(|(.., event)| event.voucher).collect()).await?;

        let mut requests = JoinSet::new();
        for (row, place, kind, event) in turns {
            let turn = self.endpoint.permit(lane).await;
            match self.endpoint.condition() {
                Condition::Up => {}
                Condition::Down if is_probe && requests.is_empty() => {}
                _ => break,
            }
            let deal = match kind {
                Kind::Rejected => sales.iter().find(|sale| sale.voucher == event.voucher).map(|sale| &sale.deal),
                _ => deals.get(&event.order),
            };
            let body = event.body(kind, deal);
            let (sender, letter) = (self.clone(), Arc::new(Letter { id: event.id(), body }));
            requests.spawn(async move { (row, place, sender.endpoint.post(letter, turn).await) });
        }
        drop(under_way);
        for (row, place, fate) in requests.join_all().await {
            fates[row][place] = fate;
        }
        Ok(fates)
    }
}
