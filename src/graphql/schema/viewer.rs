//! The caller.

use async_graphql::{Context, ID, Object, SimpleObject};

use super::scalars::DateTime;
use crate::{domain::clock::storable, graphql::context::Access};

#[derive(Default)]
pub struct ViewerQuery;

#[Object]
impl ViewerQuery {
    /// Whom the token names. Null without a token.
    async fn viewer(&self, ctx: &Context<'_>) -> Option<Viewer> {
        let caller = ctx.caller()?;
        let roles = caller.known_roles().map(Into::into).collect();
        Some(Viewer { id: caller.buyer.as_str().into(), roles, expires_at: DateTime(storable(caller.expires_at)) })
    }
}

/// What a token says.
#[derive(SimpleObject)]
pub struct Viewer {
    /// Its `sub`.
    id: ID,
    /// Those of its roles that Flashgate knows: `admin`, `payments`, `manager:<shop id>` and `till:<shop id>`.
    roles: Vec<String>,
    /// Its `exp`.
    expires_at: DateTime,
}
