//! Reading and following places in a line.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object, Subscription};
use async_stream::stream;
use base16ct::lower::encode_string as hex;
use futures_util::Stream;

use crate::{
    domain::{ids::VoucherId, line::entry},
    graphql::{
        budget::lookups::{Cost, once, page_once},
        context::Access,
        error::{ApiError, Nullable, Result, nullable},
        schema::{
            catalogue::voucher::Voucher,
            order::Order,
            page::{DEFAULT_SIZE, Sorting, connection, edge},
            scalars::DateTime,
        },
    },
};

#[derive(Default)]
pub struct EntryQuery;

#[Object]
impl EntryQuery {
    /// The caller's entries in all lines, newest first.
    async fn my_entries(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Result<EntryConnection> {
        let (buyer, page) = (&ctx.buyer()?.buyer, Sorting::OwnEntries.request(first, after)?);
        let found = page_once(ctx, Cost::QUERY, String::new(), ctx.services().lines.entries_of(buyer, page)).await?;
        Ok(EntryConnection(Sorting::OwnEntries, found))
    }

    /// For staff of the shop: a sale's entries in the line's order, or before the draw by arrival.
    async fn entries(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`. One from before the draw is void after it.")] after: Option<
            String,
        >,
    ) -> Result<EntryConnection> {
        let (lines, voucher) = (&ctx.services().lines, Voucher::managed(ctx, &voucher_id).await?);
        let is_ranked = *once(ctx, Cost::LOOKUP, format!("ranked {voucher}"), lines.is_ranked(voucher)).await?;
        let sorting = if is_ranked { Sorting::EntriesByRank } else { Sorting::EntriesByArrival };
        let read = lines.entries(voucher, is_ranked, sorting.request(first, after)?);
        Ok(EntryConnection(sorting, page_once(ctx, Cost::QUERY, String::new(), read).await?))
    }
}

connection!(EntryConnection, EntryEdge, Entry, entry::Entry);
edge!(EntryEdge, Entry);

#[derive(Default)]
pub struct EntrySubscription;

#[Subscription]
impl EntrySubscription {
    /// The caller's entry now, then each change of its status. Ends with NOT_FOUND if there is none.
    async fn entry_updated(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
    ) -> Result<impl Stream<Item = Entry> + use<>> {
        let (services, voucher) = (ctx.services(), VoucherId::parse(&voucher_id));
        let first = services.lines.entry_of(voucher, &ctx.buyer()?.buyer).await?.ok_or(ApiError::NotFound("entry"))?;
        let (mut states, mut seen) = (services.lines.follow(&first), first.status);
        let first_as_of = first.as_of;
        Ok(stream! {
            yield Entry(first);
            while states.changed().await.is_ok() {
                let entry = states.borrow_and_update().clone();
                // The poller may have begun its read before `first` was read, so an older state is skipped.
                if entry.as_of >= first_as_of && std::mem::replace(&mut seen, entry.status) != entry.status {
                    yield Entry(entry);
                }
            }
        })
    }
}

pub struct Entry(entry::Entry);

impl From<entry::Entry> for Entry {
    fn from(entry: entry::Entry) -> Self {
        Self(entry)
    }
}

/// A buyer's place in a sale's line.
#[Object]
impl Entry {
    /// The entry's id. It stays the same if the buyer leaves and joins again.
    async fn id(&self) -> ID {
        format!("{}-{}", self.0.voucher, self.0.id).into()
    }

    /// What has come of it.
    async fn status(&self) -> EntryStatus {
        self.0.status.into()
    }

    /// The `sub` of the buyer's token.
    async fn buyer_id(&self) -> ID {
        self.0.buyer.as_str().into()
    }

    /// What the line is for, even if it is no longer listed.
    async fn voucher(&self, ctx: &Context<'_>) -> Result<Voucher> {
        Voucher::existing(ctx, self.0.voucher).await
    }

    /// When the buyer last joined.
    async fn created_at(&self) -> DateTime {
        DateTime(self.0.created_at)
    }

    /// The entry's lot in the draw: HMAC-SHA256 of the buyer id under the draw's seed, in hex. The lowest ticket is
    /// served first. Null before the draw, and for those who joined after it.
    async fn ticket(&self) -> Option<String> {
        self.0.ticket.map(|ticket| hex(&ticket.0))
    }

    /// How many buyers wait ahead of this entry. Null unless it is WAITING. Also null before the draw, and for a while
    /// after a large draw.
    async fn ahead(&self, ctx: &Context<'_>) -> Nullable<i64> {
        let (voucher, ahead) = (self.0.voucher, self.0.ahead?);
        let read = ctx.services().lines.count_ahead(voucher, ahead);
        Some(once(ctx, Cost::LOOKUP, format!("ahead {voucher} {ahead:?}"), read).await.map(|count| *count))
    }

    /// The order that the line gave. Set when WON.
    async fn order(&self, ctx: &Context<'_>) -> Nullable<Order> {
        let entry = Some(&self.0).filter(|it| it.status == entry::EntryStatus::Won)?;
        let (key, read) = (format!("won by {}-{}", entry.voucher, entry.id), ctx.services().lines.order_won_by(entry));
        nullable(async { Ok(Arc::unwrap_or_clone(once(ctx, Cost::LOOKUP, key, read).await?).map(Into::into)) }).await
    }
}

/// The states of an entry.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "entry::EntryStatus")]
enum EntryStatus {
    /// In the draw, or in line for a unit.
    Waiting,
    /// The buyer has an order.
    Won,
    /// Passed over by a draw without a waiting list, or the list or the sale has ended.
    Lost,
    /// The buyer has left the line.
    Left,
}
