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

/// All the services that the API can call. Resolvers reach Redis and MySQL only through these.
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
    /// The kept answers. `None` with the cache off.
    pub kept: Option<Arc<KeptAnswers>>,
    pub clock: Clock,
    pub settings: Settings,
}

pub const NO_TOKEN: ApiError = ApiError::Unauthenticated("Send a token as `Authorization: Bearer <token>`.");

/// The budget of the running operation. The engine gives one to every operation.
pub fn budget<'a, T>(ctx: &ContextBase<'a, T>) -> &'a Budget {
    ctx.data_unchecked::<Arc<Budget>>()
}

/// A resolver's access to the services and the caller. Its methods note in `kept` that the answer depends on who asks.
pub trait Access {
    fn services(&self) -> &Services;

    /// The caller, without a note in `kept`. A resolver that uses it must itself note how its answer depends on the
    /// caller.
    fn unnoted_caller(&self) -> Option<&Caller>;

    fn caller(&self) -> Option<&Caller> {
        kept::note(|reads| reads.saw_caller = true);
        self.unnoted_caller()
    }

    /// The shops that the caller manages, and whose unlisted vouchers they therefore see.
    fn managed(&self) -> Shops {
        kept::note(|reads| reads.saw_rights = true);
        self.unnoted_caller().map(|caller| caller.scope(Right::Manage)).unwrap_or_default()
    }

    /// The shops in which the caller has a role, and which they therefore see even when blocked.
    fn served(&self) -> Shops {
        kept::note(|reads| reads.saw_rights = true);
        self.unnoted_caller().map(Caller::served_shops).unwrap_or_default()
    }

    /// The caller, whatever their roles. Fails without a token.
    fn buyer(&self) -> Result<&Caller> {
        self.caller().ok_or(NO_TOKEN)
    }

    /// The caller, who must have `right` in at least one shop.
    fn require(&self, right: Right) -> Result<&Caller> {
        Some(self.buyer()?).filter(|caller| !caller.scope(right).is_empty()).ok_or(right.into())
    }

    fn require_in(&self, right: Right, shop: ShopId) -> Result<&Caller> {
        Some(self.buyer()?).filter(|caller| caller.may(right, shop)).ok_or(right.into())
    }

    /// The caller, who must be allowed to record payments and refunds.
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
