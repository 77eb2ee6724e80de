//! A shop in a voucher's `alsoAt`.

use std::{borrow::Cow, sync::Arc};

use async_graphql::{
    ContextSelectionSet, OutputType, Positioned, ServerResult, Value, parser::types::Field, registry::Registry,
};

use super::shop::Shop;
use crate::{
    domain::ids::ShopId,
    graphql::{
        budget::lookups::{Cost, once},
        context::Access,
    },
};

/// A shop's id, which the schema shows as a `Shop`. The shop is read only when the list resolves this item, so a list
/// that the budget refuses reads no shops.
pub struct Branch(pub ShopId);

impl OutputType for Branch {
    fn type_name() -> Cow<'static, str> {
        <Shop as OutputType>::type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        <Shop as OutputType>::create_type_info(registry)
    }

    async fn resolve(&self, ctx: &ContextSelectionSet<'_>, field: &Positioned<Field>) -> ServerResult<Value> {
        let field_ctx = ctx.with_field(field);
        let read = field_ctx.services().storefront.shop(self.0);
        let found = once(&field_ctx, Cost::cached(1), self.0.to_string(), read).await;
        match found.map(Arc::unwrap_or_clone).transpose() {
            Some(shop) => OutputType::resolve(&shop.map(Shop::from), ctx, field).await,
            None => Ok(Value::Null),
        }
    }
}
