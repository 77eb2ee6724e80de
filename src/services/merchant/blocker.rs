//! Blocks the vouchers of a blocked shop, each by the same steps as an admin's block of one voucher.
//!
//! The request that blocks the shop does this before it answers. If it is cut short, a worker finishes.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::Merchant;
use crate::{
    catalogue::ToBlock,
    domain::{
        error::Result,
        ids::{ShopId, VoucherId},
    },
    services::Loops,
};

const PERIOD: Duration = Duration::from_secs(2);
/// How many vouchers are blocked at once. A stop spends most of its time waiting for leases to run out, so this many
/// can share the few connections that are kept for stops.
const AT_ONCE: usize = 16;

pub fn start(loops: &Loops, merchant: Arc<Merchant>) {
    loops.repeat("shop blocker", PERIOD, merchant, |merchant| async move {
        for (shop, by) in merchant.catalogue.unfinished_blocks().await? {
            merchant.block_vouchers(shop, &by).await?;
        }
        Ok(())
    });
}

impl Merchant {
    /// Blocks all the shop's vouchers, beginning with those that buyers could still win. It is idempotent.
    pub(super) async fn block_vouchers(&self, shop: ShopId, by: &str) -> Result<()> {
        for which in [ToBlock::OnSale, ToBlock::Unblocked] {
            let mut after = VoucherId(0);
            loop {
                let ids = self.catalogue.vouchers_to_block(shop, which, after).await?;
                let Some(last) = ids.last() else { break };
                after = *last;
                let blocks = stream::iter(ids).map(|id| self.block_with_shop(id, by));
                blocks.buffer_unordered(AT_ONCE).try_collect::<()>().await?;
            }
        }
        self.catalogue.finish_block(shop).await
    }
}
