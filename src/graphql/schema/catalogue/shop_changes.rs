//! Creating and changing shops.

use std::{convert::identity, sync::Arc};

use async_graphql::{Context, ID, InputObject, MaybeUndefined, Object, SimpleObject};

use super::shop::{Location, Shop};
use crate::{
    domain::{
        catalogue::shop::{self, ShopDetails, ShopPatch},
        error,
        ids::{ShopId, ShopTypeId},
        rights::Right,
    },
    graphql::{
        budget::List,
        context::Access,
        error::Result,
        schema::{
            money::Money,
            payload::{DeletePayload, UserError, clearable, conclude, not_null},
        },
    },
};

#[derive(Default)]
pub struct ShopMutation;

#[Object]
impl ShopMutation {
    /// For admins: creates a shop.
    async fn create_shop(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The new shop.")] input: CreateShopInput,
    ) -> Result<ShopPayload> {
        ctx.require(Right::Administer)?;
        let key = input.idempotency_key.clone();
        ShopPayload::of(ctx, Box::pin(ctx.services().merchant.create_shop(input.into(), key.as_deref())).await)
    }

    /// For its staff: edits a shop. Blocking it stops its sales on all servers before the answer.
    async fn update_shop(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The shop.")] id: ID,
        #[graphql(desc = "The changes.")] input: UpdateShopInput,
    ) -> Result<ShopPayload> {
        let id = ShopId::parse(&id);
        let caller = ctx.require_in(Right::Manage, id)?;
        if !input.blocked.is_undefined() {
            ctx.require(Right::Administer)?;
        }
        let (by, is_admin) = (caller.buyer.as_str(), caller.may_everywhere(Right::Administer));
        let update =
            async { Box::pin(ctx.services().merchant.update_shop(id, &input.into_patch()?, by, is_admin)).await };
        ShopPayload::of(ctx, update.await)
    }

    /// For admins: deletes a shop that has no vouchers.
    async fn delete_shop(&self, ctx: &Context<'_>, #[graphql(desc = "The shop.")] id: ID) -> Result<DeletePayload> {
        ctx.require(Right::Administer)?;
        let outcome = Box::pin(ctx.services().merchant.delete_shop(ShopId::parse(&id))).await;
        DeletePayload::of(ctx, id, outcome)
    }
}

/// A new shop.
#[derive(InputObject)]
struct CreateShopInput {
    /// Up to 128 characters.
    name: String,
    /// Up to 255 characters.
    address: String,
    /// What kind of shop it is.
    type_id: Option<ID>,
    /// Its district, up to 128 characters.
    area: Option<String>,
    /// Where it is on the map.
    location: Option<Location>,
    /// The addresses of up to 20 pictures: each http, https or a path.
    images: Option<Vec<String>>,
    /// Free text, up to 255 characters.
    open_hours: Option<String>,
    /// What a visit usually costs.
    average_price: Option<Money>,
    /// From 0 to 5.
    rating: Option<f64>,
    /// Makes a retry safe. A repeat with the same key and input returns the shop that was created first. The same key
    /// with other input is a CONFLICT.
    idempotency_key: Option<String>,
}

impl From<CreateShopInput> for ShopDetails {
    fn from(input: CreateShopInput) -> Self {
        Self {
            name: input.name,
            address: input.address,
            shop_type: input.type_id.map(|id| ShopTypeId::parse(&id)),
            area: input.area,
            location: input.location.map(Into::into),
            images: input.images.unwrap_or_default(),
            open_hours: input.open_hours,
            average_price: input.average_price.map(Into::into),
            rating: input.rating,
        }
    }
}

/// Changes to a shop. A field that is left out keeps its value, and null clears any but the name and address.
#[derive(InputObject)]
struct UpdateShopInput {
    /// Up to 128 characters.
    name: MaybeUndefined<String>,
    /// Up to 255 characters.
    address: MaybeUndefined<String>,
    /// What kind of shop it is.
    type_id: MaybeUndefined<ID>,
    /// Its district, up to 128 characters.
    area: MaybeUndefined<String>,
    /// Where it is on the map.
    location: MaybeUndefined<Location>,
    /// The addresses of up to 20 pictures, in place of the old ones.
    images: MaybeUndefined<Vec<String>>,
    /// Free text, up to 255 characters.
    open_hours: MaybeUndefined<String>,
    /// What a visit usually costs.
    average_price: MaybeUndefined<Money>,
    /// From 0 to 5. Only an admin can change it.
    rating: MaybeUndefined<f64>,
    /// For admins: true hides the shop from the public, blocks each of its vouchers, and lets nobody list a new one.
    /// False unblocks the shop, but its vouchers stay blocked.
    blocked: MaybeUndefined<bool>,
}

impl UpdateShopInput {
    fn into_patch(self) -> error::Result<ShopPatch> {
        Ok(ShopPatch {
            name: not_null("input.name", self.name)?,
            address: not_null("input.address", self.address)?,
            shop_type: clearable(self.type_id, |id| ShopTypeId::parse(&id)),
            area: clearable(self.area, identity),
            location: clearable(self.location, Into::into),
            images: clearable(self.images, identity).map(Option::unwrap_or_default),
            open_hours: clearable(self.open_hours, identity),
            average_price: clearable(self.average_price, Into::into),
            rating: clearable(self.rating, identity),
            blocked: not_null("input.blocked", self.blocked)?,
        })
    }
}

/// The answer to a change of a shop.
#[derive(SimpleObject)]
pub struct ShopPayload {
    /// The shop as it now stands. Null when there are errors.
    shop: Option<Shop>,
    /// Why nothing was changed.
    user_errors: List<UserError>,
}

impl ShopPayload {
    fn of(ctx: &Context<'_>, outcome: error::Result<shop::Shop>) -> Result<Self> {
        let (shop, user_errors) = conclude(ctx, outcome, |shop| shop.id.0)?;
        Ok(Self { shop: shop.map(|shop| Arc::new(shop).into()), user_errors })
    }
}
