//! The gate: one typed function for each script in lua/gate/.

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::try_join_all;

use super::{
    Redis,
    script::{MOST_ITEMS, Script, args, script},
    wire,
};
use crate::domain::{
    batcher::group_by,
    clock::from_micros,
    error::{Error, Result},
    ids::{BuyerId, VoucherId},
    order::Admitted,
    ports::{Batch, Gate, GateView, LoadNeed, Lookup},
    sale::{Tally, Terms},
};

impl Redis {
    fn sale_keys(&self, sale: VoucherId) -> [String; 2] {
        [self.keys().sale(sale), self.keys().unsettled(sale.partition())]
    }

    async fn resolve(&self, script: &Script, orders: &[Admitted]) -> Result<usize> {
        let sales = group_by(orders, |order| order.voucher).into_iter().map(|(sale, orders)| async move {
            let mut removed = 0;
            for orders in orders.chunks(MOST_ITEMS) {
                let mut args = args![sale, self.keys().orders_channel()];
                args.extend(
                    orders.iter().flat_map(|it| [wire::id_to_hex(it.id).into(), wire::buyer_field(&it.buyer).into()]),
                );
                removed += self.eval::<usize>(script, &self.sale_keys(sale), args).await?;
            }
            Ok::<_, Error>(removed)
        });
        Ok(try_join_all(sales).await?.into_iter().sum())
    }
}

#[async_trait]
impl Gate for Redis {
    async fn inspect(&self, sale: VoucherId) -> Result<Option<GateView>> {
        let script = script!(reads, "lib/sale.lua", "gate/inspect.lua");
        let Some(view) = self.eval::<Option<Vec<i64>>>(script, &self.sale_keys(sale), args![]).await? else {
            return Ok(None);
        };
        let [version, stock, released, begins, ends, paused, listed, count, checksum, buyers, doubted] = view[..]
        else {
            return Err(Error::internal("inspect.lua gave an unreadable answer"));
        };
        let terms = Terms {
            version,
            stock: stock as i32,
            released,
            begins_at: from_micros(begins),
            ends_at: from_micros(ends),
            paused: paused == 1,
            listed: listed == 1,
        };
        Ok(Some(GateView { terms, buyers, settled: Tally { count, checksum: checksum as u32 }, doubted: doubted == 1 }))
    }

    async fn order_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Lookup> {
        let key = self.keys().sale(sale);
        let (state, value): (Option<String>, Option<String>) =
            self.command("HMGET", &key, args![key, "state", wire::buyer_field(buyer)]).await?;
        Ok(match value.and_then(|value| wire::id_from_hex(value.get(1..=wire::ID_DIGITS)?)) {
            Some(id) => Lookup::Found(id),
            None if state.as_deref() == Some("open") => Lookup::Absent,
            None => Lookup::Unknown,
        })
    }

    async fn begin_load(&self, sale: VoucherId, token: &str) -> Result<LoadNeed> {
        let state: String =
            self.eval(script!(grows, "gate/begin_load.lua"), &[self.keys().sale(sale)], args![token]).await?;
        Ok(match state.as_str() {
            "open" => LoadNeed::Nothing,
            "frozen" => LoadNeed::Terms,
            _ => LoadNeed::Everything,
        })
    }

    async fn set_terms(&self, sale: VoucherId, terms: &Terms, token: Option<&str>) -> Result<bool> {
        let args = args![
            token.unwrap_or_default(),
            terms.version,
            terms.stock,
            terms.released,
            terms.begins_at.timestamp_micros(),
            terms.ends_at.timestamp_micros(),
            u8::from(terms.paused),
            u8::from(terms.listed),
        ];
        self.eval(script!(drains, "gate/set_terms.lua"), &[self.keys().sale(sale)], args).await
    }

    async fn restore_unsettled(&self, sale: VoucherId) -> Result<()> {
        let mut after = Some(Bytes::new());
        while let Some(entry) = after {
            let args = vec![sale.0.into(), entry.into(), (MOST_ITEMS as i64).into()];
            after = self.eval(script!(drains, "gate/restore.lua"), &self.sale_keys(sale), args).await?;
        }
        Ok(())
    }

    async fn clear_doubt(&self, sale: VoucherId) -> Result<()> {
        self.eval(script!(drains, "gate/trust.lua"), &[self.keys().sale(sale)], args![]).await
    }

    async fn scan_settled(&self, sale: VoucherId, cursor: u64) -> Result<(u64, Vec<Admitted>)> {
        let script = script!(reads, "lib/sale.lua", "gate/scan.lua");
        let (cursor, entries): (u64, Vec<Bytes>) =
            self.eval(script, &self.sale_keys(sale), args![sale, cursor, MOST_ITEMS]).await?;
        let mut batch = Batch::default();
        entries.iter().for_each(|entry| wire::add_entry(&mut batch, entry));
        Ok((cursor, batch.orders))
    }

    async fn freeze(&self, sale: VoucherId, most_buyers: i64) -> Result<Option<bool>> {
        self.eval(script!(drains, "lib/sale.lua", "gate/freeze.lua"), &[self.keys().sale(sale)], args![most_buyers])
            .await
    }

    async fn unload(&self, sale: VoucherId) -> Result<()> {
        // DEL would stall Redis for as long as it takes to free every buyer.
        let key = self.keys().sale(sale);
        self.command("UNLINK", &key, args![key]).await
    }

    async fn settle(&self, orders: &[Admitted]) -> Result<usize> {
        self.resolve(script!(drains, "lib/sale.lua", "gate/settle.lua"), orders).await
    }

    async fn evict(&self, orders: &[Admitted]) -> Result<usize> {
        self.resolve(script!(drains, "lib/sale.lua", "gate/evict.lua"), orders).await
    }
}
