//! `mode = "queued"`: the gate decides in batches, and the writer follows.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use tokio::time::sleep;

use super::{Admissions, Checkout, PURCHASE_TIMEOUT, WaitingRoom, refusals::Refusals};
use crate::{
    domain::{
        caller::Caller,
        clock::Clock,
        error::{Error, Result, within},
        ids::VoucherId,
        order::{Admitted, Attempt},
        queue::Admission,
        sale::Closed,
    },
    ledger::Ledger,
    services::{
        Stores,
        sales::{Loader, Presence},
    },
};

/// A member asks twice, without a role and with the one that the gate names, and a lease is waited out in pauses.
const MOST_ASKS: usize = 30;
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
    async fn ask_gate(&self, voucher: VoucherId, caller: &Caller) -> Result<Option<Attempt>> {
        let mut shown = None;
        for _ in 0..MOST_ASKS {
            return Ok(Some(match self.admissions.ask(voucher, caller.buyer.clone(), shown.clone()).await? {
                Admission::Accepted(id) => {
                    Attempt::Accepted(Admitted { id, voucher, buyer: caller.buyer.clone() }.pending().into())
                }
                Admission::AlreadyOrdered(id) => Attempt::AlreadyOrdered(id),
                Admission::Closed(reason) => {
                    self.refusals.note(voucher);
                    Attempt::Closed(reason)
                }
                Admission::Leased => {
                    sleep(PAUSE_FOR_A_LEASE).await;
                    continue;
                }
                Admission::NeedsRole(role) if caller.has_role(&role) => {
                    shown = Some(role);
                    continue;
                }
                Admission::NeedsRole(_) => {
                    self.refusals.note(voucher);
                    Attempt::Closed(Closed::NotEligible)
                }
                Admission::BacklogFull => return Err(Error::unavailable("The sale", "its backlog is full")),
                Admission::NotLoaded => return Ok(None),
            }));
        }
        Err(Error::unavailable("The sale", "it keeps changing"))
    }

    async fn load_and_buy(&self, voucher: VoucherId, caller: &Caller) -> Result<Attempt> {
        let _place = self.waiting_room.enter()?;
        match self.loader.find(voucher).await? {
            Presence::Open => {
                let attempt = self.ask_gate(voucher, caller).await?;
                attempt.ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))
            }
            Presence::Missing => Ok(Attempt::Closed(Closed::NotFound)),
            Presence::Retired(terms) => Ok(match self.ledger.order_of(voucher, &caller.buyer).await? {
                Some(order) => Attempt::AlreadyOrdered(order.id),
                None => Attempt::Closed(terms.closed_to(caller, self.clock.now(), 0).unwrap_or(Closed::Ended)),
            }),
        }
    }
}

#[async_trait]
impl Checkout for Queued {
    async fn buy(&self, voucher: VoucherId, caller: &Caller) -> Result<Attempt> {
        if let Some(reason) = self.refusals.refuse(voucher, caller) {
            return Ok(Attempt::Closed(reason));
        }
        within(PURCHASE_TIMEOUT, "The sale", async {
            match self.ask_gate(voucher, caller).await? {
                Some(attempt) => Ok(attempt),
                // Boxed, so that the rare path does not enlarge every request's future.
                None => Box::pin(self.load_and_buy(voucher, caller)).await,
            }
        })
        .await
    }
}
