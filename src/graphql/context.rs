//! What a resolver can reach: the services, and the caller.

use std::sync::Arc;

use async_graphql::Context;

use super::{
    Footprint,
    error::{ApiError, Result},
};
use crate::{
    cache::Cache,
    catalogue::Catalogue,
    config::Settings,
    domain::{
        caller::Caller,
        clock::Clock,
        ids::ShopId,
        rights::{Right, Shops},
    },
    ledger::Ledger,
    services::{
        checkout::{Checkout, Confirmer, WaitingRoom},
        line::{EntryWatch, Lines},
        merchant::Merchant,
        orders::{OrderWatch, Orders},
        sales::{Gatekeeper, Snapshots},
    },
};

pub struct Services {
    pub checkout: Box<dyn Checkout>,
    pub confirmer: Confirmer,
    pub keeper: Arc<dyn Gatekeeper>,
    pub waiting_room: WaitingRoom,
    pub cache: Arc<Cache>,
    pub catalogue: Catalogue,
    pub ledger: Ledger,
    pub merchant: Merchant,
    pub snapshots: Arc<Snapshots>,
    pub orders: Arc<Orders>,
    pub order_watch: Arc<OrderWatch>,
    pub lines: Lines,
    pub entry_watch: Arc<EntryWatch>,
    pub clock: Clock,
    pub settings: Settings,
}

impl Services {
    /// Rises with every change that this process makes to what it caches.
    pub fn changes(&self) -> u64 {
        self.cache.changes() + self.snapshots.changes()
    }
}

pub const NO_TOKEN: ApiError = ApiError::Unauthenticated("Send a token as `Authorization: Bearer <token>`.");

pub trait Access {
    fn services(&self) -> &Services;
    fn caller(&self) -> Option<&Caller>;

    /// Whose drafts the caller sees.
    fn managed(&self) -> Shops {
        self.caller().map(|caller| caller.scope(Right::Manage)).unwrap_or_default()
    }

    fn buyer(&self) -> Result<&Caller> {
        self.caller().ok_or(NO_TOKEN)
    }

    /// In any shop.
    fn require(&self, right: Right) -> Result<&Caller> {
        Some(self.buyer()?).filter(|caller| !caller.scope(right).is_empty()).ok_or(right.into())
    }

    fn require_in(&self, right: Right, shop: ShopId) -> Result<&Caller> {
        Some(self.buyer()?).filter(|caller| caller.may(right, shop)).ok_or(right.into())
    }
}

impl Access for Context<'_> {
    fn services(&self) -> &Services {
        self.data_unchecked::<Arc<Services>>()
    }

    fn caller(&self) -> Option<&Caller> {
        if let Some(footprint) = self.data_opt::<Arc<Footprint>>() {
            footprint.note_caller();
        }
        self.data_opt()
    }
}
