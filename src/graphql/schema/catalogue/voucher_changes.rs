//! Creating and changing vouchers and their sales.

use std::{convert::identity, sync::Arc};

use async_graphql::{Context, ID, InputObject, MaybeUndefined, Object, SimpleObject};

use super::{offer::Validity, voucher::Voucher};
use crate::{
    domain::{
        catalogue::{
            offer::Offer,
            voucher::{self, NewVoucher, VoucherDetails, VoucherPatch},
        },
        error,
        ids::ShopId,
        rights::Right,
    },
    graphql::{
        budget::List,
        context::Access,
        error::Result,
        schema::{
            money::Money,
            payload::{DeletePayload, UserError, clearable, conclude, not_null},
            sale::input::{SaleInput, UpdateSaleInput},
            scalars::DateTime,
        },
    },
};

#[derive(Default)]
pub struct VoucherMutation;

#[Object]
impl VoucherMutation {
    /// For staff of the shop: creates a voucher, with or without a flash sale.
    async fn create_voucher(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The new voucher.")] input: CreateVoucherInput,
    ) -> Result<VoucherPayload> {
        ctx.require_in(Right::Manage, ShopId::parse(&input.shop_id))?;
        let new = NewVoucher::from(input);
        ctx.buyer()?.check_branches(&new.details.also_at, &[])?;
        VoucherPayload::of(ctx, Box::pin(ctx.services().merchant.create_voucher(new, author(ctx)?)).await)
    }

    /// For staff of the shop: edits a voucher. Earlier orders keep their `offer`. Unlisting it stops
    /// its sale on all servers before the answer.
    async fn update_voucher(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher.")] id: ID,
        #[graphql(desc = "The changes.")] input: UpdateVoucherInput,
    ) -> Result<VoucherPayload> {
        let id = Voucher::managed(ctx, &id).await?;
        if !input.blocked.is_undefined() {
            ctx.require(Right::Administer)?;
        }
        let by = ctx.buyer()?;
        let update = async { Box::pin(ctx.services().merchant.update_voucher(id, &input.into_patch()?, by)).await };
        VoucherPayload::of(ctx, update.await)
    }

    /// For staff of the shop: deletes a voucher, unless its sale has ever been open or taken an entry. Only an admin
    /// can delete one that is blocked.
    async fn delete_voucher(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher.")] id: ID,
    ) -> Result<DeletePayload> {
        let voucher = Voucher::managed(ctx, &id).await?;
        let outcome = Box::pin(ctx.services().merchant.delete_voucher(voucher, ctx.buyer()?)).await;
        DeletePayload::of(ctx, id, outcome)
    }

    /// For staff of the shop: restocks, moves, pauses or resumes a sale, on all servers before the answer.
    /// After UNAVAILABLE the change may still take effect. A pause alone works even while MySQL is away.
    async fn update_sale(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
        #[graphql(desc = "The changes.")] input: UpdateSaleInput,
    ) -> Result<VoucherPayload> {
        let (id, patch) = (Voucher::managed_sale(ctx, &voucher_id).await?, input.into());
        let outcome = Box::pin(ctx.services().merchant.update_sale(id, &patch, author(ctx)?)).await;
        let (voucher, user_errors) = conclude(ctx, outcome, |_| id.0)?;
        Ok(VoucherPayload { voucher: voucher.flatten().map(Into::into), user_errors })
    }

    /// For staff of the shop: calls a sale off for good. Its line ends, unpaid orders become CANCELLED, and paid ones
    /// can only be refunded. Safe to repeat.
    async fn cancel_sale(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
    ) -> Result<VoucherPayload> {
        let id = Voucher::managed(ctx, &voucher_id).await?;
        VoucherPayload::of(ctx, Box::pin(ctx.services().merchant.call_off(id, author(ctx)?)).await)
    }

    /// For staff of the shop: `extendOrder` for every order that the voucher has so far, however many. It changes the
    /// voucher alone, so the orders get no event and no new `updatedAt`. Safe to repeat.
    async fn extend_orders(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher.")] voucher_id: ID,
        #[graphql(desc = "The earliest `usableUntil` that its orders then have, in the future.")] until: DateTime,
    ) -> Result<VoucherPayload> {
        let id = Voucher::managed(ctx, &voucher_id).await?;
        VoucherPayload::of(ctx, Box::pin(ctx.services().merchant.extend_orders(id, until.0, author(ctx)?)).await)
    }
}

/// The caller's id, under which a change goes into the voucher's history.
fn author<'a>(ctx: &'a Context<'_>) -> Result<&'a str> {
    Ok(ctx.buyer()?.buyer.as_str())
}

fn shop_ids(ids: &[ID]) -> Vec<ShopId> {
    ids.iter().map(|id| ShopId::parse(id)).collect()
}

/// A new voucher.
#[derive(InputObject)]
struct CreateVoucherInput {
    /// The shop that owns the voucher, and where it can be spent.
    shop_id: ID,
    /// Up to 500 further shops (branches) that take the voucher. The caller must be staff of each.
    also_at: Option<Vec<ID>>,
    /// Up to 255 characters.
    title: String,
    /// Up to 255 characters.
    subtitle: Option<String>,
    /// The conditions of use, up to 4,096 characters.
    rules: Option<String>,
    /// The addresses of up to 20 pictures: each http, https or a path.
    images: Option<Vec<String>>,
    /// What it costs the buyer. Zero makes it free.
    price: Money,
    /// What it buys in the shop, in the price's currency.
    value: Money,
    /// When its codes can be used. Null for always.
    validity: Option<Validity>,
    /// Its flash sale, if it has one.
    sale: Option<SaleInput>,
    /// False makes a draft that only staff of the shop see.
    #[graphql(default_with = "Some(true)")]
    listed: Option<bool>,
    /// Makes a retry safe. A repeat with the same key and input returns the voucher that was created first. The same
    /// key with other input is a CONFLICT.
    idempotency_key: Option<String>,
}

impl From<CreateVoucherInput> for NewVoucher {
    fn from(input: CreateVoucherInput) -> Self {
        let offer = Offer {
            title: input.title,
            subtitle: input.subtitle,
            rules: input.rules,
            price: input.price.into(),
            value: input.value.into(),
            validity: input.validity.map(Into::into).unwrap_or_default(),
        };
        let details = VoucherDetails {
            shop: ShopId::parse(&input.shop_id),
            also_at: shop_ids(&input.also_at.unwrap_or_default()),
            images: input.images.unwrap_or_default(),
            offer,
            listed: input.listed.unwrap_or(true),
        };
        Self { details, sale: input.sale.map(Into::into), idempotency_key: input.idempotency_key }
    }
}

/// Changes to a voucher. A field that is left out keeps its value.
#[derive(InputObject)]
struct UpdateVoucherInput {
    /// Up to 255 characters.
    title: MaybeUndefined<String>,
    /// Up to 255 characters. Null clears it.
    subtitle: MaybeUndefined<String>,
    /// Up to 4,096 characters. Null clears it.
    rules: MaybeUndefined<String>,
    /// The addresses of up to 20 pictures, in place of the old ones. Null clears them.
    images: MaybeUndefined<Vec<String>>,
    /// Whether the public can see and win it.
    listed: MaybeUndefined<bool>,
    /// For admins: true unlists the voucher, and nobody can list it while it is blocked. False lifts the block, but
    /// does not list the voucher again.
    blocked: MaybeUndefined<bool>,
    /// What the voucher costs the buyer. It cannot change once the sale has been open or has taken an entry.
    price: MaybeUndefined<Money>,
    /// What the voucher buys in the shop. It cannot change once the sale has been open or has taken an entry.
    value: MaybeUndefined<Money>,
    /// For later orders only: when their codes can be used. Null clears it.
    validity: MaybeUndefined<Validity>,
    /// Gives a sale to a voucher that has none.
    sale: MaybeUndefined<SaleInput>,
    /// The further shops that take the voucher. It replaces the old list, also for earlier orders. The caller must be
    /// staff of each shop that is added. Null clears it.
    also_at: MaybeUndefined<Vec<ID>>,
}

impl UpdateVoucherInput {
    fn into_patch(self) -> error::Result<VoucherPatch> {
        Ok(VoucherPatch {
            title: not_null("input.title", self.title)?,
            subtitle: clearable(self.subtitle, identity),
            rules: clearable(self.rules, identity),
            images: clearable(self.images, identity).map(Option::unwrap_or_default),
            listed: not_null("input.listed", self.listed)?,
            blocked: not_null("input.blocked", self.blocked)?,
            price: not_null("input.price", self.price)?.map(Into::into),
            value: not_null("input.value", self.value)?.map(Into::into),
            validity: clearable(self.validity, Into::into).map(Option::unwrap_or_default),
            also_at: clearable(self.also_at, |ids| shop_ids(&ids)).map(Option::unwrap_or_default),
            sale: not_null("input.sale", self.sale)?.map(Into::into),
        })
    }
}

/// The answer to a change of a voucher or its sale.
#[derive(SimpleObject)]
pub struct VoucherPayload {
    /// The voucher as it now stands. Null when there are errors, and perhaps for a pause while MySQL is away.
    voucher: Option<Voucher>,
    /// Why nothing was changed.
    user_errors: List<UserError>,
}

impl VoucherPayload {
    fn of(ctx: &Context<'_>, outcome: error::Result<voucher::Voucher>) -> Result<Self> {
        let (voucher, user_errors) = conclude(ctx, outcome, |voucher| voucher.id.0)?;
        Ok(Self { voucher: voucher.map(|voucher| Arc::new(voucher).into()), user_errors })
    }
}
