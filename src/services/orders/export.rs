//! Exports orders as CSV, in constant memory.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    sync::Arc,
    time::Duration,
};

use async_stream::try_stream;
use futures_util::{Stream, StreamExt, future::try_join_all};
use tokio::time::Instant;

use super::{
    Orders,
    spreadsheet::{self, Row},
};
use crate::domain::{
    catalogue::{offer::Offers, shop::Shop},
    clock::Time,
    error::{Result, within},
    ids::{ShopId, VoucherId},
    order::{Order, OrderFilter, books::Share},
    rights::Shops,
    zone::Zone,
};
use crate::ledger::Journals;

const ORDERS_PER_CHUNK: usize = 500;
/// The number of vouchers and branches above which `Names` is emptied, which bounds an export's memory.
const MOST_NAMES_KEPT: usize = 2000;
/// An export's time limit. It needs one because MySQL keeps old versions of rows for as long as the export reads.
const LONGEST_EXPORT: Duration = Duration::from_secs(1800);
const LONGEST_WAIT_FOR_A_CHUNK: Duration = Duration::from_secs(120);

/// A voucher's own shop, and its past and present offers.
type Sold = (Arc<Shop>, Arc<Offers>);

/// The vouchers and shops that an export has looked up so far, for the names in its rows.
#[derive(Default)]
struct Names {
    sold: HashMap<VoucherId, Option<Sold>>,
    branches: HashMap<ShopId, Arc<Shop>>,
}

impl Names {
    /// Builds an order's row for an export of `shops`. A branch sees only the undone scans that it made itself.
    fn row<'a>(&'a self, order: &'a Order, journals: &'a Journals, period: &Range<Time>, shops: &Shops) -> Row<'a> {
        let sold = self.sold.get(&order.voucher).and_then(Option::as_ref).map(|(shop, offers)| (&**shop, &**offers));
        let redeemed_in = order.scan.as_ref().and_then(|scan| Some(&**self.branches.get(&scan.shop)?));
        // The journal was read after the order, so facts that are newer than the order's row are left out.
        let journal = journals.of(order.id);
        let known = journal.iter().rposition(|fact| fact.at <= order.updated_at).map_or(0, |last| last + 1);
        let (journal, sees_all) =
            (&journal[..known], order.deal.as_ref().is_some_and(|deal| shops.contains(deal.shop)));
        let undone = journal.iter().filter_map(|fact| fact.undone_in_the_books());
        let undone = undone.filter(|(scan, _)| sees_all || shops.contains(scan.shop)).collect();
        Row { order, sold, redeemed_in, undone, share: Share::of(order, journal, period, shops) }
    }
}

impl Orders {
    /// Streams the matching orders as chunks of CSV, header first. The stream ends after its first error.
    pub async fn export(
        self: Arc<Self>,
        filter: &OrderFilter,
        zone: Zone,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let mut chunks = Box::pin(self.ledger.export(filter).await?.chunks(ORDERS_PER_CHUNK));
        let (deadline, mut names, shops) = (Instant::now() + LONGEST_EXPORT, Names::default(), filter.shops.clone());
        let period = filter.period.clone().unwrap_or(Time::MIN_UTC..Time::MAX_UTC);
        Ok(try_stream! {
            yield spreadsheet::HEADER.into();
            loop {
                let limit = LONGEST_WAIT_FOR_A_CHUNK.min(deadline - Instant::now());
                let Some(chunk) = within(limit, "The export", async { Ok(chunks.next().await) }).await? else { break };
                let orders: Vec<_> = chunk.into_iter().collect::<Result<_>>()?;
                self.look_up(&orders, &mut names).await?;
                let journals = self.ledger.journals(&Vec::from_iter(orders.iter().map(|order| order.id))).await?;
                let rows = orders.iter().map(|order| names.row(order, &journals, &period, &shops));
                yield spreadsheet::rows(rows, &zone)?;
                // Let purchases and other requests run between chunks.
                tokio::task::yield_now().await;
            }
        })
    }

    /// Adds the vouchers and shops of these orders to `names`.
    async fn look_up(&self, orders: &[Order], names: &mut Names) -> Result<()> {
        if names.sold.len() + names.branches.len() > MOST_NAMES_KEPT {
            *names = Names::default();
        }
        let new: BTreeSet<_> =
            orders.iter().map(|order| order.voucher).filter(|id| !names.sold.contains_key(id)).collect();
        let find = async |id| {
            let Some(voucher) = self.catalogue.voucher(id).await? else { return Ok((id, None)) };
            let (shop, offers) =
                tokio::try_join!(self.catalogue.shop(voucher.details.shop), self.catalogue.offers(id))?;
            Result::<_>::Ok((id, shop.zip(offers)))
        };
        names.sold.extend(try_join_all(new.into_iter().map(find)).await?);
        let scanned_in = orders.iter().filter_map(|order| Some(order.scan.as_ref()?.shop));
        let new: BTreeSet<_> = scanned_in.filter(|id| !names.branches.contains_key(id)).collect();
        let shops = try_join_all(new.into_iter().map(|id| self.catalogue.shop(id))).await?;
        names.branches.extend(shops.into_iter().flatten().map(|shop| (shop.id, shop)));
        Ok(())
    }
}
