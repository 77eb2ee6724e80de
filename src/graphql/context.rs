//! What a resolver can reach: the services, and the caller.

use std::sync::Arc;

use async_graphql::Context;

use super::error::{ApiError, Result};
use crate::{
    cache::Cache,
    catalogue::Catalogue,
    config::Settings,
    domain::{caller::Caller, clock::Clock},
    gate::Gate,
    services::{
        checkout::{Checkout, WaitingRoom},
        line::{EntryWatch, Lines},
        merchant::Merchant,
        orders::Orders,
        sales::Snapshots,
    },
};

pub struct Services {
    pub checkout: Box<dyn Checkout>,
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

pub trait Access {
    fn services(&self) -> &Services;
    fn caller(&self) -> Option<&Caller>;

    fn is_admin(&self) -> bool {
        self.caller().is_some_and(|caller| caller.is_admin)
    }

    fn buyer(&self) -> Result<&Caller> {
        self.caller().ok_or(ApiError::Unauthenticated("Send a token as `Authorization: Bearer <token>`."))
    }

    fn admin(&self) -> Result<&Caller> {
        Some(self.buyer()?).filter(|caller| caller.is_admin).ok_or(ApiError::Forbidden("This needs the admin role."))
    }

    fn till(&self) -> Result<&Caller> {
        Some(self.buyer()?)
            .filter(|caller| caller.is_staff())
            .ok_or(ApiError::Forbidden("This needs a till or admin role."))
    }
}

impl Access for Context<'_> {
    fn services(&self) -> &Services {
        self.data_unchecked::<Arc<Services>>()
    }

    fn caller(&self) -> Option<&Caller> {
        self.data_opt()
    }
}
