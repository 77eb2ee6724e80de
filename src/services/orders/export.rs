//! Exports orders as CSV, in constant memory.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use async_stream::try_stream;
use futures_util::{Stream, StreamExt, future::try_join_all};
use tokio::time::Instant;

use super::{Orders, spreadsheet};
use crate::domain::{
    catalogue::{offer::Offers, shop::Shop},
    error::{Result, within},
    ids::VoucherId,
    order::{Order, OrderFilter},
};

const ORDERS_PER_CHUNK: usize = 500;
const MOST_VOUCHERS_KEPT: usize = 2000;
/// MySQL keeps old versions of rows for as long as it reads.
const LONGEST_EXPORT: Duration = Duration::from_secs(1800);
const LONGEST_WAIT_FOR_A_CHUNK: Duration = Duration::from_secs(120);

type Sold = HashMap<VoucherId, Option<(Arc<Shop>, Arc<Offers>)>>;

impl Orders {
    /// An error is the last item.
    pub async fn export(self: Arc<Self>, filter: &OrderFilter) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let mut chunks = Box::pin(self.ledger.export(filter).await?.chunks(ORDERS_PER_CHUNK));
        let (deadline, mut sold) = (Instant::now() + LONGEST_EXPORT, Sold::new());
        Ok(try_stream! {
            yield spreadsheet::HEADER.into();
            loop {
                let limit = LONGEST_WAIT_FOR_A_CHUNK.min(deadline - Instant::now());
                let Some(chunk) = within(limit, "The export", async { Ok(chunks.next().await) }).await? else { break };
                let orders: Vec<_> = chunk.into_iter().collect::<Result<_>>()?;
                self.look_up(&orders, &mut sold).await?;
                let found = |order: &Order| sold.get(&order.voucher).and_then(Option::as_ref);
                yield spreadsheet::rows(orders.iter().map(|it| (it, found(it).map(|(shop, offers)| (&**shop, offers.of(it))))))?;
                // Buyers come first.
                tokio::task::yield_now().await;
            }
        })
    }

    async fn look_up(&self, orders: &[Order], sold: &mut Sold) -> Result<()> {
        if sold.len() > MOST_VOUCHERS_KEPT {
            sold.clear();
        }
        let new: BTreeSet<_> = orders.iter().map(|order| order.voucher).filter(|id| !sold.contains_key(id)).collect();
        let find = async |id| {
            let Some(voucher) = self.catalogue.voucher(id).await? else { return Ok((id, None)) };
            let (shop, offers) =
                tokio::try_join!(self.catalogue.shop(voucher.details.shop), self.catalogue.offers(id))?;
            Result::<_>::Ok((id, shop.zip(offers)))
        };
        sold.extend(try_join_all(new.into_iter().map(find)).await?);
        Ok(())
    }
}
