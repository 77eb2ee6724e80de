//! The subscriptions to sales. An update is resolved once for all the subscribers who select the same fields.

use std::{borrow::Cow, collections::BTreeSet, future::ready, sync::Arc};

use async_graphql::{
    Context, ContextSelectionSet, ID, OutputType, Positioned, SelectionField, ServerResult, Subscription, Value,
    parser::types::Field, registry::Registry,
};
use futures_util::{Stream, StreamExt, future::try_join_all, stream};
use parking_lot::Mutex;

use super::Sale;
use crate::{
    domain::ids::VoucherId,
    graphql::{
        context::{Access, budget},
        error::{ApiError, Result},
        schema::catalogue::voucher::Voucher,
    },
    kept,
    services::sales::Update,
};

const MOST_SALES: usize = 100;
/// For how many different selections an update keeps its resolved value.
const MOST_SELECTIONS_SHARED: usize = 8;
/// The longest value that subscribers share. A longer one is resolved for each of them, within their own budget.
const LONGEST_SHARED_BYTES: u64 = 16 << 10;
const NO_SALE: ApiError = ApiError::NotFound("sale");

#[derive(Default)]
pub struct SaleSubscription;

#[Subscription]
impl SaleSubscription {
    /// The sale's present state, then its changes, at most five a second. Ends with NOT_FOUND if there is none, when it
    /// is deleted, and for all but staff of its shop when it is unlisted.
    async fn sale_updated(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
    ) -> Result<impl Stream<Item = Result<SaleUpdate>> + use<>> {
        let updates = Box::pin(follow(ctx, VoucherId::parse(&voucher_id), selection(ctx.field()).into())).await?;
        Ok(updates.ok_or(NO_SALE)?.map(Ok).chain(stream::iter([Err(NO_SALE)])))
    }

    /// `saleUpdated` for up to 100 sales, as one operation. Sales that the caller cannot see are left out, and the
    /// subscription completes when no sale is left.
    async fn sales_updated(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The vouchers on sale.")] voucher_ids: Vec<ID>,
    ) -> Result<impl Stream<Item = SaleUpdate> + use<>> {
        if voucher_ids.len() > MOST_SALES {
            return Err(ApiError::BadRequest(format!("`voucherIds` can hold at most {MOST_SALES} ids.")));
        }
        let (ids, selection) = (
            BTreeSet::from_iter(voucher_ids.iter().map(|id| VoucherId::parse(id))),
            Arc::<str>::from(selection(ctx.field())),
        );
        let sales = try_join_all(ids.into_iter().map(|id| follow(ctx, id, selection.clone()))).await?;
        Ok(stream::select_all(sales.into_iter().flatten().map(Box::pin)))
    }
}

/// A sale's updates, for as long as the caller can see the sale. `None` if the caller sees no such sale.
async fn follow(
    ctx: &Context<'_>,
    id: VoucherId,
    selection: Arc<str>,
) -> Result<Option<impl Stream<Item = SaleUpdate> + use<>>> {
    let Some(Voucher(voucher)) = Voucher::visible(ctx, id).await? else { return Ok(None) };
    let is_staff = ctx.managed().contains(voucher.details.shop);
    Ok(ctx.services().sale_watch.follow(voucher).await.map(|updates| {
        let visible = updates.take_while(move |update| ready(update.snapshot.terms.listed || is_staff));
        visible.map(move |update| SaleUpdate { update, selection: selection.clone() })
    }))
}

/// A key that is equal for all subscribers who select the same. The engine has left no fragment, directive or variable.
fn selection(field: SelectionField) -> String {
    let inner =
        |it: SelectionField| format!("{:?}{}{:?}{{{}}}", it.alias(), it.name(), it.arguments().ok(), selection(it));
    field.selection_set().map(inner).collect()
}

/// The values that one update has been resolved to, each under its key from `selection`.
#[derive(Default)]
pub struct Resolved(Mutex<Vec<(Arc<str>, Value)>>);

/// One update for one subscriber, which the schema shows as a `Sale`.
pub struct SaleUpdate {
    update: Arc<Update<Resolved>>,
    selection: Arc<str>,
}

impl OutputType for SaleUpdate {
    fn type_name() -> Cow<'static, str> {
        <Sale as OutputType>::type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        <Sale as OutputType>::create_type_info(registry)
    }

    async fn resolve(&self, ctx: &ContextSelectionSet<'_>, field: &Positioned<Field>) -> ServerResult<Value> {
        let Update { voucher, snapshot, shared: Resolved(shared) } = &*self.update;
        if let Some((_, value)) = shared.lock().iter().find(|(selection, _)| *selection == self.selection) {
            return Ok(value.clone());
        }
        let sale = Sale { voucher: voucher.clone(), snapshot: snapshot.clone() };
        let (value, reads) = Box::pin(kept::trace(OutputType::resolve(&sale, ctx, field))).await;
        let (value, is_for_all) = (value?, !reads.saw_caller);
        let is_short = budget(ctx).bytes_with(&value).is_some_and(|bytes| bytes <= LONGEST_SHARED_BYTES);
        let mut shared = shared.lock();
        if is_for_all && is_short && shared.len() < MOST_SELECTIONS_SHARED {
            shared.push((self.selection.clone(), value.clone()));
        }
        Ok(value)
    }
}
