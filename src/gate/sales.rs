//! Loads, updates, seals and unloads a sale's hash.

use bytes::Bytes;
use tokio::time::sleep;

use super::{Gate, LEASE_LIFE, wire};
use crate::{
    domain::{error::Result, ids::VoucherId, order::Admitted, queue::Batch, sale::Sale},
    redis::script::{MOST_ITEMS, args, script},
};

/// What the loader must still copy into the gate.
pub enum LoadNeed {
    /// The sale is open.
    Nothing,
    /// The sale is sealed, and still has its orders.
    Terms,
    /// The sale was missing, or another load had not finished.
    Everything,
}

/// One page of `scan_settled`.
pub struct ScanPage {
    /// The cursor of the next page.
    pub next: u64,
    /// Orders that MySQL has committed.
    pub settled: Vec<Admitted>,
    /// Orders that are pending, though the unsettled set has lost them.
    pub vanished: Vec<Admitted>,
}

impl Gate {
    /// Claims a sale that is not open for the load with this `token`. A later claim replaces an earlier one.
    pub async fn begin_load(&self, sale: VoucherId, token: &str) -> Result<LoadNeed> {
        let status: String = self
            .redis
            .eval(script!(grows, "gate/begin_load.lua"), &[self.redis.keys().sale(sale)], args![token])
            .await?;
        Ok(match status.as_str() {
            "open" => LoadNeed::Nothing,
            "sealed" => LoadNeed::Terms,
            _ => LoadNeed::Everything,
        })
    }

    /// Sets the terms if they are newer, and opens the sale if `token` is that of the latest load. Tells whether the
    /// sale is open. If it is leased, this first sleeps until no process can refuse a buyer by the earlier terms.
    pub async fn set_terms_and_outwait_leases(&self, sale: &Sale, token: Option<&str>) -> Result<bool> {
        let (Sale { voucher, terms, .. }, keys) = (sale, self.redis.keys());
        let args = args![
            voucher,
            sale.pause_decided_at.unwrap_or_default().timestamp_micros(),
            token.unwrap_or_default(),
            serde_json::json!(terms),
        ];
        let keys = [keys.sale(*voucher), keys.held_pauses(voucher.partition()), keys.leases(voucher.partition())];
        let (is_open, is_leased) = self.redis.eval(script!(drains, "gate/set_terms.lua"), &keys, args).await?;
        if is_leased {
            sleep(LEASE_LIFE).await;
        }
        Ok(is_open)
    }

    /// Copies the sale's unsettled orders into its hash, so that a reloaded sale does not sell their units again.
    pub async fn restore_unsettled(&self, sale: VoucherId) -> Result<()> {
        let mut after = Some(Bytes::new());
        while let Some(order_key) = after {
            let args = vec![sale.0.into(), order_key.into(), (MOST_ITEMS as i64).into()];
            after = self.redis.eval(script!(drains, "gate/restore_unsettled.lua"), &self.sale_keys(sale), args).await?;
        }
        Ok(())
    }

    /// Clears the sale's need of a repair as one begins, so that a later rejection asks for another.
    pub async fn begin_repair(&self, sale: VoucherId) -> Result<()> {
        self.redis.eval(script!(drains, "gate/begin_repair.lua"), &[self.redis.keys().sale(sale)], args![]).await
    }

    /// One page of the sale's orders that are not unsettled. The cursor starts and ends at 0.
    pub async fn scan_settled(&self, sale: VoucherId, cursor: u64) -> Result<ScanPage> {
        let script = script!(reads, "lib/sale.lua", "gate/scan_settled.lua");
        let (next, settled, vanished): (u64, Vec<Bytes>, Vec<Bytes>) =
            self.redis.eval(script, &self.sale_keys(sale), args![sale, cursor, MOST_ITEMS]).await?;
        let [settled, vanished] = [settled, vanished].map(|order_keys| {
            let mut batch = Batch::default();
            order_keys.iter().for_each(|order_key| wire::add_order_key(&mut batch, order_key));
            batch.orders
        });
        Ok(ScanPage { next, settled, vanished })
    }

    /// Seals the sale, so that it admits nobody until its next load. `Some(false)` if it has more than `most_orders`
    /// orders, and is left as it is. `None` if it is not loaded.
    pub async fn seal(&self, sale: VoucherId, most_orders: i64) -> Result<Option<bool>> {
        self.redis.eval(script!(drains, "gate/seal.lua"), &[self.redis.keys().sale(sale)], args![most_orders]).await
    }

    pub async fn unload(&self, sale: VoucherId) -> Result<()> {
        let (key, shops) = (self.redis.keys().sale(sale), self.redis.keys().shops_of_sales(sale.partition()));
        self.redis.command::<()>("HDEL", &shops, args![shops, sale]).await?;
        // DEL would stall Redis for as long as it takes to free every buyer.
        self.redis.command("UNLINK", &key, args![key]).await
    }
}
