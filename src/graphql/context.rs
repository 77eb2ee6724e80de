//! What a resolver can reach: the services, and the caller.

use std::sync::Arc;

use async_graphql::{Context, ContextBase};

use super::{
    Budget,
    error::{ApiError, Result},
    schema::sale::updates::Resolved,
};
use crate::{
    config::Settings,
    domain::{
        caller::Caller,
        clock::Clock,
        ids::ShopId,
        rights::{Right, Shops},
    },
    kept::{self, KeptAnswers},
    services::{
        books::Books, checkout::Checkout, eraser::Eraser, line::Lines, merchant::Merchant, operations::Operations,
        orders::Orders, sales::SaleWatch, storefront::Storefront,
    },
};

/// All that the API can call. No store is among them.
pub struct Services {
    pub storefront: Storefront,
    pub sale_watch: Arc<SaleWatch<Resolved>>,
    pub checkout: Checkout,
    pub lines: Arc<Lines>,
    pub orders: Arc<Orders>,
    pub merchant: Arc<Merchant>,
    pub books: Books,
    pub eraser: Eraser,
    pub operations: Operations,
    /// `None` with the cache off.
    pub kept: Option<Arc<KeptAnswers>>,
    pub clock: Clock,
    pub settings: Settings,
}

pub const NO_TOKEN: ApiError = ApiError::Unauthenticated("Send a token as `Authorization: Bearer <token>`.");

/// The engine gives one to every operation that it runs.
pub fn budget<'a, T>(ctx: &ContextBase<'a, T>) -> &'a Budget {
    ctx.data_unchecked::<Arc<Budget>>()
}

pub trait Access {
    fn services(&self) -> &Services;

    /// For a resolver that notes by itself what the caller has changed in its answer.
    fn unnoted_caller(&self) -> Option<&Caller>;

    fn caller(&self) -> Option<&Caller> {
        kept::note(|reads| reads.saw_caller = true);
        self.unnoted_caller()
    }

    /// Whose drafts the caller sees.
    fn managed(&self) -> Shops {
        kept::note(|reads| reads.saw_rights = true);
        self.unnoted_caller().map(|caller| caller.scope(Right::Manage)).unwrap_or_default()
    }

    /// The blocked shops that the caller sees.
    fn served(&self) -> Shops {
        kept::note(|reads| reads.saw_rights = true);
        self.unnoted_caller().map(Caller::served_shops).unwrap_or_default()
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

    /// A caller who may record payments and refunds.
    fn cashier(&self) -> Result<&Caller> {
        self.require(Right::to_take_payments(self.services().settings.managers_take_payments))
    }
}

impl Access for Context<'_> {
    fn services(&self) -> &Services {
        self.data_unchecked::<Arc<Services>>()
    }

    fn unnoted_caller(&self) -> Option<&Caller> {
        self.data_opt()
    }
}
