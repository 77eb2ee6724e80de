//! The `viewer` query, which tells callers what their token says.

use async_graphql::{Context, ID, Object, SimpleObject};

use super::scalars::DateTime;
use crate::{
    domain::clock::storable,
    graphql::{budget::List, context::Access},
};

#[derive(Default)]
pub struct ViewerQuery;

#[Object]
impl ViewerQuery {
    /// Whom the token names. Null without a token.
    async fn viewer(&self, ctx: &Context<'_>) -> Option<Viewer> {
        let caller = ctx.caller()?;
        Some(Viewer {
            id: caller.buyer.as_str().into(),
            roles: caller.known_roles().map(Into::into).collect(),
            takes_payments: ctx.cashier().is_ok(),
            expires_at: DateTime(storable(caller.expires_at)),
        })
    }
}

/// What a token says.
#[derive(SimpleObject)]
pub struct Viewer {
    /// The token's `sub`, which is the buyer id.
    id: ID,
    /// The token's roles that Flashgate knows: `admin`, `payments`, `support`, `manager:<shop id>` and
    /// `till:<shop id>`.
    roles: List<String>,
    /// Whether the caller may record payments and refunds. For a manager, the setting `managers_take_payments` decides.
    takes_payments: bool,
    /// When the token expires, from its `exp`.
    expires_at: DateTime,
}
