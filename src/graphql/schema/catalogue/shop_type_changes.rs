//! Creating and changing shop types.

use async_graphql::{Context, ID, InputObject, MaybeUndefined, Object, SimpleObject};

use super::shop::ShopType;
use crate::{
    domain::{
        catalogue::shop::{self, ShopTypeDetails, ShopTypePatch},
        error,
        ids::ShopTypeId,
        rights::Right,
    },
    graphql::{
        budget::List,
        context::Access,
        error::Result,
        schema::payload::{DeletePayload, UserError, conclude, not_null},
    },
};

#[derive(Default)]
pub struct ShopTypeMutation;

#[Object]
impl ShopTypeMutation {
    /// For admins: creates a shop type.
    async fn create_shop_type(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The new type.")] input: CreateShopTypeInput,
    ) -> Result<ShopTypePayload> {
        ctx.require(Right::Administer)?;
        let details = ShopTypeDetails { name: input.name, icon: input.icon, position: input.position.unwrap_or(0) };
        ShopTypePayload::of(
            ctx,
            Box::pin(ctx.services().merchant.create_shop_type(details, input.idempotency_key.as_deref())).await,
        )
    }

    /// For admins: edits a shop type.
    async fn update_shop_type(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The type.")] id: ID,
        #[graphql(desc = "The changes.")] input: UpdateShopTypeInput,
    ) -> Result<ShopTypePayload> {
        ctx.require(Right::Administer)?;
        let update = async {
            let (name, position) = (not_null("input.name", input.name)?, not_null("input.position", input.position)?);
            let patch = ShopTypePatch { name, icon: input.icon.into(), position };
            ctx.services().merchant.update_shop_type(ShopTypeId::parse(&id), &patch).await
        };
        ShopTypePayload::of(ctx, Box::pin(update).await)
    }

    /// For admins: deletes a shop type that no shop has.
    async fn delete_shop_type(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The type.")] id: ID,
    ) -> Result<DeletePayload> {
        ctx.require(Right::Administer)?;
        let outcome = Box::pin(ctx.services().merchant.delete_shop_type(ShopTypeId::parse(&id))).await;
        DeletePayload::of(ctx, id, outcome)
    }
}

/// A new shop type.
#[derive(InputObject)]
struct CreateShopTypeInput {
    /// Up to 128 characters.
    name: String,
    /// The address of its icon, up to 1,024 characters.
    icon: Option<String>,
    /// Its place in `shopTypes`, lowest first.
    #[graphql(default_with = "Some(0)")]
    position: Option<i32>,
    /// Makes a retry safe. A repeat with the same key and input returns the type that was created first. The same key
    /// with other input is a CONFLICT.
    idempotency_key: Option<String>,
}

/// Changes to a shop type. A field that is left out keeps its value.
#[derive(InputObject)]
struct UpdateShopTypeInput {
    /// Up to 128 characters.
    name: MaybeUndefined<String>,
    /// Up to 1,024 characters. Null clears it.
    icon: MaybeUndefined<String>,
    /// Its place in `shopTypes`, lowest first.
    position: MaybeUndefined<i32>,
}

/// The answer to a change of a shop type.
#[derive(SimpleObject)]
pub struct ShopTypePayload {
    /// The type as it now stands. Null when there are errors.
    shop_type: Option<ShopType>,
    /// Why nothing was changed.
    user_errors: List<UserError>,
}

impl ShopTypePayload {
    fn of(ctx: &Context<'_>, outcome: error::Result<shop::ShopType>) -> Result<Self> {
        let (shop_type, user_errors) = conclude(ctx, outcome, |it| it.id.0)?;
        Ok(Self { shop_type: shop_type.map(Into::into), user_errors })
    }
}
