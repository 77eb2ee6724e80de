//! A list that charges the request's budget for its items. A test checks that every list of the schema is one.

use std::borrow::Cow;

use async_graphql::{
    ContextSelectionSet, OutputType, Positioned, ServerError, ServerResult, Value,
    parser::types::{Field, OperationType, Selection, SelectionSet},
    registry::Registry,
    resolver_utils::resolve_list,
};
use futures_util::future::try_join_all;

use super::{Budget, Resource, unpaid_bytes};
use crate::graphql::{context::budget, error::ApiError};

/// A request resolves about this many fields of its lists at once, and then lets other requests run.
const MOST_FIELDS_IN_FLIGHT: u64 = 2000;

/// What a resolver returns in place of a `Vec`. In the schema it is an ordinary list.
pub struct List<T>(Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<T: OutputType> OutputType for List<T> {
    fn type_name() -> Cow<'static, str> {
        <Vec<T> as OutputType>::type_name()
    }

    fn qualified_type_name() -> String {
        <Vec<T> as OutputType>::qualified_type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        <Vec<T> as OutputType>::create_type_info(registry)
    }

    async fn resolve(&self, ctx: &ContextSelectionSet<'_>, field: &Positioned<Field>) -> ServerResult<Value> {
        if self.0.is_empty() {
            return Ok(Value::List(Vec::new()));
        }
        let is_mutation = ctx.query_env.operation.node.ty == OperationType::Mutation;
        match Box::pin(self.resolve_items(ctx, field)).await {
            // A list that is over budget is left empty. To fail would make the whole payload null, and a mutation that
            // has taken effect would look refused.
            Err(error) if is_mutation && budget(ctx).refusal().is_some() => {
                ctx.add_error(error);
                // `userErrors` keeps its first item, or a mutation that was refused would look successful.
                let kept = usize::from(T::type_name() == "UserError");
                Box::pin(resolve_list(ctx, field, &self.0[..kept], None)).await
            }
            outcome => outcome,
        }
    }
}

impl<T: OutputType> List<T> {
    async fn resolve_items(&self, ctx: &ContextSelectionSet<'_>, field: &Positioned<Field>) -> ServerResult<Value> {
        let (budget, weight) = (budget(ctx), count_fields(&ctx.item.node).max(1));
        let here = |refusal: ApiError| ctx.set_error_path(ServerError { locations: vec![field.pos], ..refusal.into() });
        // The first item was paid for with the fields around the list.
        budget.pay(Resource::Fields, (self.0.len() as u64 - 1) * weight).map_err(here)?;

        let (mut values, mut rest) = (Vec::with_capacity(self.0.len()), self.0.iter().enumerate());
        while rest.len() > 0 {
            budget.take_turn_if_large().await.map_err(here)?;
            let flight = Flight::of(budget, weight, rest.len());
            let items = rest.by_ref().take(flight.items).map(|(index, item)| async move {
                let ctx = ctx.with_index(index);
                OutputType::resolve(item, &ctx, field).await.map_err(|error| ctx.set_error_path(error))
            });
            let resolved = try_join_all(items).await?;
            drop(flight);
            budget.pay(Resource::Bytes, resolved.iter().map(unpaid_bytes).sum()).map_err(here)?;
            if let Ok(errors) = ctx.query_env.errors.lock() {
                budget.pay_for_errors(&errors).map_err(here)?;
            }
            // No list may hold a null. An item that turned out to be gone is left out.
            values.extend(resolved.into_iter().filter(|value| *value != Value::Null));
            if rest.len() > 0 {
                tokio::task::yield_now().await;
            }
        }
        Ok(Value::List(values))
    }
}

/// Counts the fields selected for one item, as if each nested list had one item. The engine has left no fragments.
fn count_fields(set: &SelectionSet) -> u64 {
    let count = |selection: &Positioned<Selection>| match &selection.node {
        Selection::Field(field) => 1 + count_fields(&field.node.selection_set.node),
        _ => 0,
    };
    set.items.iter().map(count).sum()
}

/// A group of one list's items that are resolved concurrently. It has at least one item, and more as far as
/// `MOST_FIELDS_IN_FLIGHT` allows.
struct Flight<'a> {
    budget: &'a Budget,
    items: usize,
    /// The fields of all items but the first. They count in `fields_in_flight` until the group is dropped.
    further_fields: u64,
}

impl<'a> Flight<'a> {
    /// `weight` is the number of fields in one item, and `wanted` the number of items that are still to be resolved.
    fn of(budget: &'a Budget, weight: u64, wanted: usize) -> Self {
        let in_flight = &mut budget.account.lock().fields_in_flight;
        let further = (MOST_FIELDS_IN_FLIGHT.saturating_sub(*in_flight) / weight).min(wanted as u64 - 1);
        *in_flight += further * weight;
        Self { budget, items: 1 + further as usize, further_fields: further * weight }
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        let in_flight = &mut self.budget.account.lock().fields_in_flight;
        *in_flight = in_flight.saturating_sub(self.further_fields);
    }
}
