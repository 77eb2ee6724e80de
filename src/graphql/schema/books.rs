//! The sales report, and a sale's timeline.

use async_graphql::{Context, ID, Object, SimpleObject};

use super::{
    catalogue::{shop::Shop, voucher::Voucher},
    money::{Money, SignedMoney},
    order::order_filter::period,
    page::{DEFAULT_SIZE, Sorting, connection, edge},
    scalars::DateTime,
};
use crate::{
    domain::{
        error::Error,
        ids::ShopId,
        order::books::{self, Timeline},
        rights::Right,
    },
    graphql::{
        budget::{
            List,
            lookups::{Cost, once, page_once},
        },
        context::Access,
        error::{ApiError, Nullable, Result, nullable},
    },
};

#[derive(Default)]
pub struct BooksQuery;

#[Object]
impl BooksQuery {
    /// For `payments`, and staff of the shop: a row for each voucher to whose orders anything happened in the period,
    /// newest voucher first.
    #[allow(clippy::too_many_arguments, reason = "they are the field's")]
    async fn sales_report(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The first moment of the period.")] from: DateTime,
        #[graphql(desc = "The first moment after the period.")] until: DateTime,
        #[graphql(desc = "Only this shop's vouchers, and its scans of other shops' vouchers. A manager must give it.")]
        shop_id: Option<ID>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
        #[graphql(
            desc = "Moves each shop's scans to a row of their own, after the voucher's.",
            default_with = "Some(false)"
        )]
        by_redeeming_shop: Option<bool>,
    ) -> Result<ReportConnection> {
        let shop = shop_id.map(|id| ShopId::parse(&id));
        match shop {
            Some(shop) => _ = ctx.require_in(Right::Handle, shop)?,
            None if ctx.require(Right::Handle)?.may_everywhere(Right::Handle) => {}
            None => return Err(ApiError::Forbidden("Without `shopId`, this needs the admin or payments role.")),
        }
        let period = period(from.0, until.0)?;
        let by_shop = by_redeeming_shop == Some(true);
        let sorting = if by_shop { Sorting::ReportByShop } else { Sorting::Report };
        let (books, page) = (&ctx.services().books, sorting.request(first, after)?);
        // A report may read every order.
        let orders = *once(ctx, Cost::QUERY, "all orders".into(), books.size()).await?;
        let read = books.report(period, shop, by_shop, page);
        Ok(ReportConnection(sorting, page_once(ctx, Cost::scan(ctx, orders), String::new(), read).await?))
    }
}

connection!(ReportConnection, ReportRowEdge, ReportRow, books::ReportRow);
edge!(ReportRowEdge, ReportRow);

pub struct ReportRow(books::ReportRow);

impl From<books::ReportRow> for ReportRow {
    fn from(row: books::ReportRow) -> Self {
        Self(row)
    }
}

impl ReportRow {
    fn amount(&self, orders: i64) -> Result<Money> {
        let too_large = || Error::internal(format_args!("the orders of voucher {} have no sum", self.0.voucher));
        Ok((&self.0.price.times(orders).ok_or_else(too_large)?).into())
    }
}

/// One voucher's orders and money in a period, each counted by when it happened.
#[Object]
impl ReportRow {
    /// The voucher.
    async fn voucher(&self, ctx: &Context<'_>) -> Result<Voucher> {
        Voucher::existing(ctx, self.0.voucher).await
    }

    /// With `byRedeemingShop`, the shop whose scans this row counts. The row's other counts are then 0.
    async fn redeemed_in(&self, ctx: &Context<'_>) -> Nullable<Shop> {
        nullable(Shop::find(ctx, self.0.redeemed_in?)).await
    }

    /// Orders that were confirmed, whatever became of them.
    async fn confirmed(&self) -> i64 {
        self.0.confirmed
    }

    /// Payments, also those that were refunded later.
    async fn paid(&self) -> i64 {
        self.0.paid
    }

    /// Orders that became REFUNDED. A partial refund, or that of a used order, counts only in `refundedAmount`.
    async fn refunded(&self) -> i64 {
        self.0.refunded
    }

    /// Codes that were scanned in the period, less the scans that were undone in it. The result can be negative.
    async fn redeemed(&self) -> i64 {
        self.0.redeemed
    }

    /// The sum of the payments.
    async fn paid_amount(&self) -> Result<Money> {
        self.amount(self.0.paid)
    }

    /// What buyers had paid for the codes in `redeemed`.
    async fn redeemed_amount(&self) -> Result<SignedMoney> {
        self.amount(self.0.redeemed).map(Into::into)
    }

    /// The sum of all refunds, whole or not.
    async fn refunded_amount(&self) -> Money {
        (&self.0.returned).into()
    }
}

/// The orders that were made in one stretch of time.
#[derive(SimpleObject)]
pub struct TimelineStep {
    /// The first moment of the step.
    from: DateTime,
    /// The first moment after the step.
    until: DateTime,
    /// How many orders were made, whatever became of them. REJECTED ones do not count.
    orders: i64,
    /// How many of those orders have given their unit back since.
    released: i64,
}

impl TimelineStep {
    pub fn all_of(Timeline { start, step, orders, released }: &Timeline) -> List<Self> {
        let at = |index| DateTime(*start + *step * index);
        let counts = (0..).zip(orders.iter().copied().zip(released.iter().copied()));
        counts
            .map(|(index, (orders, released))| Self { from: at(index), until: at(index + 1), orders, released })
            .collect()
    }
}
