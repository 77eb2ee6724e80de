//! Reads each thing once for an operation, however many fields or aliases want it, and charges the budget for the read.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::Arc,
};

use async_graphql::{Context, QueryPathSegment, parser::types::OperationType};
use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};

use super::Resource;
use crate::{
    domain::{
        error::{self, Error},
        page::Page,
    },
    graphql::{context::budget, error::Result},
};

/// A search or a count is charged 1 for this many rows.
pub const ROWS_PER_COST: u64 = 40;
/// The charge for each item of a page or a list, since it stays in memory until the operation ends.
const COST_PER_ITEM: u64 = 10;
/// The permits of an operation's semaphore. A lookup takes one and a query a quarter, so at most 128 lookups or 4
/// queries are in flight, and one operation cannot take a whole pool of connections.
const PLACES: u32 = 128;

/// What one read takes: `work` from the budget, and `places` of the operation's `PLACES` while it runs.
#[derive(Clone, Copy)]
pub struct Cost {
    work: u64,
    places: u32,
}

impl Cost {
    /// A read by key, which shares its round trip with others.
    pub const LOOKUP: Self = Self { work: 20, places: 1 };
    /// A free lookup, for the orders that a purchase must report. The budget never refuses one, and `max_purchases`
    /// bounds their number.
    pub const PAID: Self = Self { work: 0, ..Self::LOOKUP };
    /// A read that needs a statement of its own, such as a page from MySQL.
    pub const QUERY: Self = Self { work: 100, places: PLACES / 4 };

    /// A read of this many items from the cache.
    pub fn cached(items: usize) -> Self {
        Self { work: items as u64, ..Self::LOOKUP }
    }

    /// A statement that may read this many rows. The charge for the rows is capped at a sixth of `max_cost`, so that a
    /// few such statements fit however large the table is.
    pub fn scan(ctx: &Context<'_>, rows: u64) -> Self {
        Self { work: (rows / ROWS_PER_COST).min(budget(ctx).max_cost / 6).max(Self::QUERY.work), ..Self::QUERY }
    }
}

/// The result of a read, with its type erased.
type Found = Arc<dyn Any + Send + Sync>;
type Cell = Arc<OnceCell<Result<Found>>>;

/// The reads that one operation has begun or finished, by the type of their result and their key.
pub(super) struct Lookups {
    known: Mutex<HashMap<(TypeId, String), Cell>>,
    places: Semaphore,
}

impl Default for Lookups {
    fn default() -> Self {
        Self { known: Mutex::default(), places: Semaphore::new(PLACES as usize) }
    }
}

impl Lookups {
    pub fn forget(&self) {
        std::mem::take(&mut *self.known.lock());
    }
}

/// Runs `read`, unless the operation has already asked for a `T` under `key`. The key must name all that `read` depends
/// on, apart from the caller. `read` must not call `once` itself, since it holds some of the operation's `PLACES`.
pub fn once<'a, T: Send + Sync + 'static>(
    ctx: &'a Context<'_>,
    cost: Cost,
    key: String,
    read: impl Future<Output = error::Result<T>> + Send + 'a,
) -> BoxFuture<'a, Result<Arc<T>>> {
    once_with_items(ctx, cost, key, read, |_| 0)
}

/// `once` for the page that the present field asks for. The key is the field's name and arguments, and `parent`, which
/// tells the page from that of the same field on another object.
pub fn page_once<'a, T: Send + Sync + 'static>(
    ctx: &'a Context<'_>,
    cost: Cost,
    parent: String,
    read: impl Future<Output = error::Result<Page<T>>> + Send + 'a,
) -> BoxFuture<'a, Result<Arc<Page<T>>>> {
    let key = format!("{parent} {} {:?}", ctx.field().name(), ctx.field().arguments().ok());
    once_with_items(ctx, cost, key, read, |page| page.items.len())
}

/// `once` for a list that is read whole.
pub fn list_once<'a, T: Send + Sync + 'static>(
    ctx: &'a Context<'_>,
    cost: Cost,
    key: String,
    read: impl Future<Output = error::Result<Vec<T>>> + Send + 'a,
) -> BoxFuture<'a, Result<Arc<Vec<T>>>> {
    once_with_items(ctx, cost, key, read, Vec::len)
}

fn once_with_items<'a, T: Send + Sync + 'static>(
    ctx: &'a Context<'_>,
    cost: Cost,
    key: String,
    read: impl Future<Output = error::Result<T>> + Send + 'a,
    count_items: fn(&T) -> usize,
) -> BoxFuture<'a, Result<Arc<T>>> {
    let read = read.map(move |outcome| outcome.map(|it| (count_items(&it), Arc::new(it) as Found))).boxed();
    let found = find(ctx, cost, (TypeId::of::<T>(), key), read);
    found.map(|found| Ok(found?.downcast().map_err(|_| Error::internal("a lookup has another type"))?)).boxed()
}

async fn find(
    ctx: &Context<'_>,
    cost: Cost,
    mut key: (TypeId, String),
    read: BoxFuture<'_, error::Result<(usize, Found)>>,
) -> Result<Found> {
    // Each mutation of an operation must see what those before it have changed.
    if ctx.query_env.operation.node.ty == OperationType::Mutation {
        let root = std::iter::successors(ctx.path_node.as_ref(), |node| node.parent).last();
        if let Some(QueryPathSegment::Name(mutation)) = root.map(|root| root.segment) {
            key.1.insert_str(0, &format!("{mutation} "));
        }
    }
    let budget = budget(ctx);
    let cell = budget.lookups.known.lock().entry(key).or_default().clone();
    let ask = async || {
        if cost.work > 0 {
            budget.pay(Resource::Work, cost.work)?;
            budget.take_turn_if_large().await?;
        }
        let _places = budget.lookups.places.acquire_many(cost.places).await.map_err(Error::internal)?;
        let (items, found) = read.await?;
        budget.pay(Resource::Work, items as u64 * COST_PER_ITEM).map(|()| found)
    };
    cell.get_or_init(ask).await.clone()
}
