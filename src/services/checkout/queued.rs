//! `mode = "queued"`: the gate decides purchases in batches, and the writer commits the winners' orders afterwards.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use tokio::time::sleep;

use super::{Admissions, PURCHASE_TIMEOUT, Seller, WaitingRoom, refusals::Refusals};
use crate::{
    domain::{
        caller::Caller,
        clock::Clock,
        error::{Error, Result, within},
        ids::VoucherId,
        order::purchase::{Ask, Attempt, Outcome},
        queue::Admission,
        sale::{Closed, Terms},
    },
    ledger::Ledger,
    services::{
        Stores,
        sales::{Loader, Presence},
    },
};

/// How often one purchase may ask the gate. It asks again when the gate names a role that the buyer has, and after each
/// pause while a lease runs out.
const MOST_ASKS: usize = 30;
/// How long a purchase waits before it asks again, when a unit is free but a lease still holds. See refusals.rs.
const PAUSE_FOR_A_LEASE: Duration = Duration::from_millis(10);

pub struct Queued {
    admissions: Admissions,
    refusals: Arc<Refusals>,
    loader: Arc<Loader>,
    ledger: Ledger,
    clock: Clock,
    waiting_room: WaitingRoom,
}

impl Queued {
    pub fn new(stores: &Stores, admissions: Admissions, loader: Arc<Loader>, waiting_room: WaitingRoom) -> Self {
        Self {
            admissions,
            refusals: Arc::new(Refusals::new(stores.gate.clone())),
            loader,
            ledger: stores.ledger.clone(),
            clock: stores.clock.clone(),
            waiting_room,
        }
    }

    /// `None` if the sale is not in the gate.
    async fn ask_gate(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Option<Attempt>> {
        let mut shown = None;
        for _ in 0..MOST_ASKS {
            return Ok(Some(match self.admissions.ask(voucher, caller.buyer.clone(), ask, shown.clone()).await? {
                Admission::Decided(attempt) => {
                    if let Outcome::Closed(_) = attempt.outcome {
                        self.refusals.note(voucher);
                    }
                    attempt
                }
                Admission::Leased => {
                    sleep(PAUSE_FOR_A_LEASE).await;
                    continue;
                }
                Admission::NeedsRole(role, _) if caller.has_role(&role) => {
                    shown = Some(role);
                    continue;
                }
                Admission::NeedsRole(_, orders) => {
                    self.refusals.note(voucher);
                    Attempt { outcome: Outcome::Closed(Closed::NotEligible), orders }
                }
                Admission::BehindLine => Box::pin(self.ask_about_line(voucher, caller, ask)).await?,
                Admission::Overtaken => return Err(Ask::overtaken()),
                Admission::BacklogFull => return Err(Error::unavailable("The sale", "its backlog is full")),
                Admission::NotLoaded => return Ok(None),
            }));
        }
        Err(Error::unavailable("The sale", "it keeps changing"))
    }

    /// For a sale that the gate does not have: loads it if it is live, and then asks again.
    async fn load_and_buy(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Attempt> {
        let _place = self.waiting_room.enter()?;
        match self.loader.find(voucher).await? {
            Presence::Open => {
                let attempt = self.ask_gate(voucher, caller, ask).await?;
                attempt.ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))
            }
            Presence::Missing => Ok(Closed::NotFound.into()),
            Presence::Retired(terms) => self.refuse_by_ledger(voucher, caller, ask, &terms).await,
        }
    }

    /// For a buyer whom the sale's line may just have given an order, which only the ledger would know.
    async fn ask_about_line(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Attempt> {
        let _place = self.waiting_room.enter()?;
        let Some(sale) = self.ledger.sale(voucher).await? else { return Ok(Closed::NotFound.into()) };
        self.refuse_by_ledger(voucher, caller, ask, &sale.terms).await
    }

    /// Answers from the ledger, for a sale that admits nobody and whose orders the gate does not all know. A buyer who
    /// has an order thus still hears ALREADY_ORDERED.
    async fn refuse_by_ledger(&self, voucher: VoucherId, caller: &Caller, ask: Ask, terms: &Terms) -> Result<Attempt> {
        let own = self.ledger.orders_of(voucher, &caller.buyer).await?;
        match ask.decide(terms, caller, self.clock.now(), 0, &own) {
            Err(refusal) => Ok(Attempt::new(refusal, own)),
            Ok(_) => Err(Error::unavailable("The sale", "it has just reopened")),
        }
    }
}

#[async_trait]
impl Seller for Queued {
    async fn buy(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Attempt> {
        if let Some(reason) = self.refusals.refuse(voucher, caller) {
            return Ok(reason.into());
        }
        within(PURCHASE_TIMEOUT, "The sale", async {
            match self.ask_gate(voucher, caller, ask).await? {
                Some(attempt) => Ok(attempt),
                // Boxed, so that the rare path does not enlarge every request's future.
                None => Box::pin(self.load_and_buy(voucher, caller, ask)).await,
            }
        })
        .await
    }
}
