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
        caller::{Caller, Shops},
        clock::Clock,
        ids::ShopId,
    },
    gate::Gate,
    services::{
        checkout::{Checkout, Confirmer, WaitingRoom},
        line::{EntryWatch, Lines},
        merchant::Merchant,
        orders::Orders,
        sales::Snapshots,
    },
};

pub struct Services {
    pub checkout: Box<dyn Checkout>,
    /// `None` in a mode that commits before it answers.
    pub confirmer: Option<Confirmer>,
    /// `None` in a mode without one.
    pub gate: Option<Gate>,
    pub waiting_room: WaitingRoom,
    pub cache: Arc<Cache>,
    pub catalogue: Catalogue,
    pub merchant: Merchant,
    pub snapshots: Arc<Snapshots>,
    pub orders: Arc<Orders>,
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
const NOT_STAFF: &str = "This needs the admin role, or the shop's manager role.";
pub const NOT_A_HANDLER: &str = "This needs the admin or payments role, or the shop's manager role.";
pub const NOT_A_TILL: &str = "This needs the admin role, or the shop's till or manager role.";

pub trait Access {
    fn services(&self) -> &Services;
    fn caller(&self) -> Option<&Caller>;

    /// Where the caller may do what an admin may.
    fn managed(&self) -> Shops {
        self.caller().map(Caller::managed).unwrap_or_default()
    }

    fn buyer(&self) -> Result<&Caller> {
        self.caller().ok_or(NO_TOKEN)
    }

    fn caller_who(&self, may: impl Fn(&Caller) -> bool, refusal: &'static str) -> Result<&Caller> {
        Some(self.buyer()?).filter(|caller| may(caller)).ok_or(ApiError::Forbidden(refusal))
    }

    fn admin(&self) -> Result<&Caller> {
        self.caller_who(Caller::is_admin, "This needs the admin role.")
    }

    /// Of any shop.
    fn manager(&self) -> Result<&Caller> {
        self.caller_who(|caller| !caller.managed().is_empty(), NOT_STAFF)
    }

    fn manager_of(&self, shop: ShopId) -> Result<&Caller> {
        self.caller_who(|caller| caller.managed().contains(shop), NOT_STAFF)
    }

    /// Of any shop's orders.
    fn handler(&self) -> Result<&Caller> {
        self.caller_who(|caller| !caller.handled().is_empty(), NOT_A_HANDLER)
    }

    fn till(&self) -> Result<&Caller> {
        self.caller_who(|caller| !caller.tills().is_empty(), NOT_A_TILL)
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
