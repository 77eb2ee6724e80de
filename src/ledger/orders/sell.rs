//! A synchronous mode's transaction: the unique key, then the guarded update of the sale's row.

use super::{order_rows::OrderRow, record::insert_confirmed};
use crate::{
    domain::{
        caller::Caller,
        catalogue::offer::Deal,
        order::{Admitted, Attempt, Order},
        sale::{Closed, Sale},
    },
    ledger::{
        Ledger,
        events::event_rows,
        sales::sale_rows::{SaleRow, write_waves},
    },
    mysql::prelude::*,
};

impl Ledger {
    /// Decides and commits an order that no gate has seen. A refusal leaves no trace. Safe to repeat.
    pub async fn sell(&self, admitted: &Admitted, caller: &Caller) -> Result<Attempt> {
        retrying(|| self.try_sell(admitted, caller)).await
    }

    async fn try_sell(&self, admitted: &Admitted, caller: &Caller) -> Result<Attempt> {
        // Most of a crowd loses, and hears so without taking a lock.
        let sale = match look(&mut self.mysql.read().await?, admitted, caller).await? {
            Ok(sale) => sale,
            Err(answer) => return Ok(answer),
        };
        let order = admitted.clone().confirmed(&sale, self.clock.now());
        let mut session = self.mysql.begin().await?;
        if insert_confirmed(&mut session, std::slice::from_ref(&order)).await?.is_ok() {
            event_rows::store_new(&mut session, std::slice::from_ref(&order)).await?;
            // The sale's row is the one that everybody wants, so it is locked last.
            if take_unit(&mut session, admitted, &sale).await? {
                return session.commit().await.map(|()| Attempt::Accepted(order.into()));
            }
        }
        session.rollback().await?;
        look(&mut self.mysql.read().await?, admitted, caller)
            .await?
            .err()
            .ok_or_else(|| Error::unavailable("The sale", "it changed meanwhile"))
    }
}

/// The sale if the buyer can win it, and otherwise the answer.
async fn look(session: &mut Session, admitted: &Admitted, caller: &Caller) -> Result<Result<Sale, Attempt>> {
    let voucher = admitted.voucher.0;
    let own_order = orders::voucher_id.eq(voucher).and(orders::buyer_id.eq(admitted.buyer.as_str().as_bytes()));
    let query = sales::table.left_join(orders::table.on(own_order)).filter(sales::voucher_id.eq(voucher));
    Ok(match session.run(|db| query.load::<(SaleRow, Option<OrderRow>)>(db)).await?.pop() {
        None => Err(Attempt::Closed(Closed::NotFound)),
        Some((_, Some(row))) => Err(match Order::try_from(row)? {
            // Our own commit, whose answer was lost.
            order if order.id == admitted.id => Attempt::Accepted(order.into()),
            order => Attempt::AlreadyOrdered(order.id),
        }),
        Some((row, None)) => {
            let sale = Sale::try_from(row)?;
            sale.terms
                .closed_to(caller, admitted.id.time(), sale.recorded.count)
                .map(Attempt::Closed)
                .map_or(Ok(sale), Err)
        }
    })
}

diesel::define_sql_function!(#[sql_name = "MOD"] fn modulo(a: diesel::sql_types::BigInt, b: diesel::sql_types::BigInt) -> BigInt);

/// `seen` is the sale that the order was made from. Its waves, and until the moment of opening its price, can change.
async fn take_unit(session: &mut Session, admitted: &Admitted, seen: &Sale) -> Result<bool> {
    use diesel::{
        dsl::sql,
        sql_types::{BigInt, Bool, Nullable, Text},
    };

    let (now, Sale { terms, deal: Deal { price, .. }, .. }) = (admitted.id.time().naive_utc(), seen);
    let is_left = sql::<Bool>("stock + released - recorded > ")
        .bind::<BigInt, _>(terms.waves.withheld(admitted.id.time()))
        .sql(" AND waves <=> ")
        .bind::<Nullable<Text>, _>(write_waves(&terms.waves));
    let is_open = sales::begins_at
        .le(now)
        .and(sales::ends_at.gt(now))
        .and(sql::<Bool>("listed AND NOT paused AND NOT lined AND called_off_at IS NULL"));
    let is_priced = sales::currency
        .eq(&price.currency)
        .and(sql::<Bool>("amount = CAST(").bind::<Text, _>(price.amount.to_string()).sql(" AS DECIMAL(19, 4))"));
    let checksum = modulo(sales::checksum + i64::from(admitted.id.0 as u32), 1_i64 << 32);
    let update = diesel::update(sales::table.find(admitted.voucher.0).filter(is_open.and(is_left).and(is_priced)));
    let update = update.set((sales::recorded.eq(sales::recorded + 1), sales::checksum.eq(checksum)));
    Ok(session.run(|db| update.execute(db)).await? == 1)
}
