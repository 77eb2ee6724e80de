//! Reading vouchers.

use std::sync::Arc;

use async_graphql::{Context, ID, Object};

use super::{
    branch::Branch,
    history::ChangeConnection,
    offer::Validity,
    shop::Shop,
    voucher_list::{VoucherConnection, VoucherFilter, VoucherOrder},
};
use crate::{
    domain::{
        catalogue::voucher,
        error::Error,
        ids::{BuyerId, VoucherId},
        line::entry,
        order,
        rights::Right,
        sale::Snapshot,
    },
    graphql::{
        budget::{
            List,
            lookups::{Cost, once, page_once},
        },
        context::Access,
        error::{ApiError, Nullable, Result, nullable},
        schema::{
            money::Money,
            order::Order,
            page::{DEFAULT_SIZE, Sorting},
            sale::{Sale, allowance::Allowance, entry::Entry},
        },
    },
    kept,
};

#[derive(Default)]
pub struct VoucherQuery;

#[Object]
impl VoucherQuery {
    /// A voucher by its id. Only staff of its shop see an unlisted one.
    async fn voucher(&self, ctx: &Context<'_>, #[graphql(desc = "The voucher.")] id: ID) -> Nullable<Voucher> {
        nullable(Voucher::visible(ctx, VoucherId::parse(&id))).await
    }

    /// A list of vouchers. Only staff of their shop see unlisted ones.
    async fn vouchers(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Which vouchers.")] filter: Option<VoucherFilter>,
        #[graphql(desc = "In which order.", default_with = "Some(VoucherOrder::Newest)")] order_by: Option<
            VoucherOrder,
        >,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Result<VoucherConnection> {
        Box::pin(filter.unwrap_or_default().list(ctx, order_by.unwrap_or(VoucherOrder::Newest), first, after)).await
    }
}

pub struct Voucher(pub Arc<voucher::Voucher>);

impl From<Arc<voucher::Voucher>> for Voucher {
    fn from(voucher: Arc<voucher::Voucher>) -> Self {
        Self(voucher)
    }
}

impl Voucher {
    pub async fn visible(ctx: &Context<'_>, id: VoucherId) -> Result<Option<Self>> {
        let voucher = ctx.services().storefront.voucher(id).await?;
        Ok(voucher.filter(|voucher| voucher.details.is_visible(|| ctx.managed())).map(Self))
    }

    /// Checks that the caller is staff of the voucher's shop, and returns the voucher's id. For a voucher that the
    /// caller cannot see it returns id 0, which names nothing, so that another shop's draft is reported as not found.
    pub async fn managed(ctx: &Context<'_>, id: &ID) -> Result<VoucherId> {
        let id = VoucherId::parse(id);
        if ctx.require(Right::Manage)?.may_everywhere(Right::Manage) {
            return Ok(id);
        }
        match Box::pin(Self::visible(ctx, id)).await? {
            Some(voucher) => ctx.require_in(Right::Manage, voucher.0.details.shop).map(|_| id),
            None => Ok(VoucherId(0)),
        }
    }

    /// Like `managed`, but it needs no MySQL for a sale that the gate has, so that a manager can always pause their
    /// sale.
    pub async fn managed_sale(ctx: &Context<'_>, id: &ID) -> Result<VoucherId> {
        let sale = VoucherId::parse(id);
        if !ctx.require(Right::Manage)?.may_everywhere(Right::Manage)
            && let Ok(Some(shop)) = ctx.services().merchant.shop_of_sale(sale).await
            && ctx.managed().contains(shop)
        {
            return Ok(sale);
        }
        Self::managed(ctx, id).await
    }

    /// The voucher that an order or an entry names, listed or not. Only a rejected order can outlast its voucher.
    pub async fn existing(ctx: &Context<'_>, id: VoucherId) -> Result<Self> {
        let voucher = ctx.services().storefront.voucher(id).await?;
        Ok(Self(voucher.ok_or(ApiError::NotFound("voucher"))?))
    }

    async fn snapshot(&self, ctx: &Context<'_>) -> Option<Snapshot> {
        Some(ctx.services().storefront.sale(self.0.sale.as_ref()?).await)
    }

    async fn find_orders(&self, ctx: &Context<'_>, buyer: Option<&BuyerId>) -> Result<Arc<Vec<Arc<order::Order>>>> {
        let Some(buyer) = buyer.filter(|_| self.0.sale.is_some()) else { return Ok(Arc::default()) };
        let (orders, voucher) = (&ctx.services().orders, self.0.id);
        let read = async move { Ok(orders.of_buyer(voucher, buyer).await?.into_iter().map(Arc::new).collect()) };
        once(ctx, Cost::LOOKUP, format!("{voucher} {buyer:?}"), read).await
    }

    /// The caller's orders for this voucher. If there are none, the answer can be kept for all callers who have none.
    async fn find_own_orders(&self, ctx: &Context<'_>) -> Result<Arc<Vec<Arc<order::Order>>>> {
        // The entry is read first, so that no answer has an entry that has won and lacks its order.
        if ctx.data_opt::<SelectsMyEntry>().is_some() {
            Box::pin(self.find_own_entry(ctx)).await;
        }
        kept::note(|reads| reads.absence.sales.extend(self.0.sale.as_ref().map(|sale| sale.voucher)));
        let orders = self.find_orders(ctx, ctx.unnoted_caller().map(|caller| &caller.buyer)).await;
        kept::note(|reads| reads.saw_caller |= !orders.as_ref().is_ok_and(|orders| orders.is_empty()));
        orders
    }

    async fn find_own_entry(&self, ctx: &Context<'_>) -> Nullable<entry::Entry> {
        // Only a sale with a line asks MySQL.
        self.snapshot(ctx).await?.terms.has_line.then_some(())?;
        kept::note(|reads| _ = reads.absence.lines.insert(self.0.id));
        let read = ctx.services().lines.entry_of(self.0.id, &ctx.unnoted_caller()?.buyer);
        let entry = once(ctx, Cost::LOOKUP, self.0.id.to_string(), read).await.map(Arc::unwrap_or_clone).transpose();
        entry.inspect(|_| kept::note(|reads| reads.saw_caller = true))
    }
}

/// A marker that the engine puts in the context of an operation that selects `myEntry` anywhere.
pub struct SelectsMyEntry;

/// Credit to spend in a shop, or in those of a chain.
#[Object]
impl Voucher {
    /// A decimal integer, as a string.
    async fn id(&self) -> ID {
        self.0.id.into()
    }

    /// The shop that owns the voucher, and where it can be spent.
    async fn shop(&self, ctx: &Context<'_>) -> Result<Shop> {
        let shop = Shop::find(ctx, self.0.details.shop).await?;
        Ok(shop.ok_or_else(|| Error::internal(format_args!("voucher {} has no shop", self.0.id)))?)
    }

    /// The further shops (branches) that take the voucher.
    async fn also_at(&self) -> List<Branch> {
        self.0.details.also_at.iter().copied().map(Branch).collect()
    }

    /// Its name.
    async fn title(&self) -> &str {
        &self.0.details.offer.title
    }

    /// A line to show beneath the title.
    async fn subtitle(&self) -> Option<&str> {
        self.0.details.offer.subtitle.as_deref()
    }

    /// The conditions of use.
    async fn rules(&self) -> Option<&str> {
        self.0.details.offer.rules.as_deref()
    }

    /// The addresses of up to 20 pictures.
    async fn images(&self) -> List<&String> {
        self.0.details.images.iter().collect()
    }

    /// What it costs the buyer.
    async fn price(&self) -> Money {
        (&self.0.details.offer.price).into()
    }

    /// What it buys in the shop.
    async fn value(&self) -> Money {
        (&self.0.details.offer.value).into()
    }

    /// When the codes of orders made from now on can be used. Null for always.
    async fn validity(&self) -> Option<Validity> {
        Validity::of(self.0.details.offer.validity)
    }

    /// Whether the public can see and win it.
    async fn listed(&self) -> bool {
        self.0.details.listed
    }

    /// Whether an admin keeps it unlisted.
    async fn blocked(&self) -> bool {
        self.0.blocked
    }

    /// Its flash sale. A voucher without one is only shown, and not sold here.
    async fn sale(&self, ctx: &Context<'_>) -> Option<Sale> {
        Some(Sale { snapshot: self.snapshot(ctx).await?, voucher: self.0.clone() })
    }

    /// For staff of the shop: who changed it or its sale, newest first.
    async fn history(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Nullable<ChangeConnection> {
        nullable(async {
            ctx.require_in(Right::Manage, self.0.details.shop)?;
            let read = ctx.services().merchant.history(self.0.id, Sorting::History.request(first, after)?);
            Ok(Some(ChangeConnection(
                Sorting::History,
                page_once(ctx, Cost::QUERY, self.0.id.to_string(), read).await?,
            )))
        })
        .await
    }

    /// The last of `myOrders`.
    async fn my_order(&self, ctx: &Context<'_>) -> Nullable<Order> {
        nullable(async { Ok(self.find_own_orders(ctx).await?.last().cloned().map(Into::into)) }).await
    }

    /// All the caller's orders for it, oldest first, PENDING ones too. Empty without a token.
    async fn my_orders(&self, ctx: &Context<'_>) -> Result<List<Order>> {
        Ok(self.find_own_orders(ctx).await?.iter().cloned().map(Into::into).collect())
    }

    /// How much more the caller may buy in this sale, judged by their own orders and not by the sale's stock or state.
    /// Null without a token or a sale.
    async fn allowance(&self, ctx: &Context<'_>) -> Nullable<Allowance> {
        // Answers are kept apart for callers with a token and without one, so only their orders are noted.
        kept::note(|reads| reads.absence.sales.extend(self.0.sale.as_ref().map(|sale| sale.voucher)));
        ctx.unnoted_caller()?;
        let limit = self.snapshot(ctx).await?.terms.limit;
        Some(self.find_own_orders(ctx).await.map(|own| limit.allowance(&own).into()))
    }

    /// The caller's place in the sale's line. Null without a token.
    async fn my_entry(&self, ctx: &Context<'_>) -> Nullable<Entry> {
        Some(self.find_own_entry(ctx).await?.map(Into::into))
    }

    /// For `payments`, `support`, and staff of the shop: any buyer's latest order for it, even while PENDING.
    async fn order_of(&self, ctx: &Context<'_>, #[graphql(desc = "The buyer.")] buyer_id: ID) -> Nullable<Order> {
        nullable(async {
            ctx.require_in(Right::Inspect, self.0.details.shop)?;
            Ok(self.find_orders(ctx, BuyerId::new(&buyer_id).as_ref()).await?.last().cloned().map(Into::into))
        })
        .await
    }
}
