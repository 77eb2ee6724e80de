//! A purchase in the `direct` and `locked` modes, which have no gate. One transaction inserts the orders, where a
//! unique key guards the buyer's limit, and then takes the units with a conditional update of the sale's row.

use super::order_rows::{OrderRow, insert_confirmed, read_all};
use crate::{
    domain::{
        caller::Caller,
        catalogue::offer::Deal,
        clock::Time,
        ids::{OrderId, VoucherId},
        order::{
            Admitted, Order,
            purchase::{Ask, Attempt, Outcome},
        },
        sale::{Closed, Sale, Tally},
    },
    ledger::{
        Ledger,
        events::event_rows,
        sales::sale_rows::{SaleRow, write_waves},
    },
    mysql::prelude::*,
};

impl Ledger {
    /// Decides and commits a purchase that no gate has seen. Its new orders take as many of `ids` as they need. A
    /// refusal writes nothing. It is idempotent.
    pub async fn sell(&self, voucher: VoucherId, caller: &Caller, ask: Ask, ids: &[OrderId]) -> Result<Attempt> {
        let made_at = ids.first().ok_or_else(|| Error::internal("a purchase has no id"))?.time();
        let purchase = Purchase { voucher, caller, ask, ids, made_at };
        retrying(|| self.try_sell(&purchase)).await
    }

    async fn try_sell(&self, purchase: &Purchase<'_>) -> Result<Attempt> {
        // Most of a crowd loses, so a read without any lock comes first and refuses those buyers.
        let Chance { sale, own, new } = match purchase.look(&mut self.mysql.read().await?).await? {
            Ok(chance) => chance,
            Err(answer) => return Ok(answer),
        };
        let new = Vec::from_iter(new.into_iter().map(|order| order.confirmed(&sale, self.clock.now())));
        let mut session = self.mysql.begin().await?;
        if !own.is_empty() && !are_still_own(&mut session, &own).await? {
            return session.rollback().await.and(Err(Ask::overtaken()));
        }
        if insert_confirmed(&mut session, &new).await?.is_ok() {
            event_rows::store_new(&mut session, &new).await?;
            // Every purchase needs the sale's row, so it is locked last.
            if take_units(&mut session, &new, &sale, purchase.made_at).await? {
                let mut orders = [own, new].concat();
                orders.sort_by_key(|order| order.id);
                return session.commit().await.map(|()| Attempt::new(Outcome::Accepted, orders));
            }
        }
        session.rollback().await?;
        let answer = purchase.look(&mut self.mysql.read().await?).await?.err();
        answer.ok_or_else(|| Error::unavailable("The sale", "it changed meanwhile"))
    }
}

struct Purchase<'a> {
    voucher: VoucherId,
    caller: &'a Caller,
    ask: Ask,
    ids: &'a [OrderId],
    made_at: Time,
}

/// A purchase that can win, judging by a read without locks.
struct Chance {
    sale: Sale,
    /// The buyer's earlier orders in the sale.
    own: Vec<Order>,
    /// The orders that the purchase would add.
    new: Vec<Admitted>,
}

impl Purchase<'_> {
    /// Reads the sale and the buyer's orders without a lock. If the buyer gets no new order, the inner error is the
    /// answer.
    async fn look(&self, session: &mut Session) -> Result<Result<Chance, Attempt>> {
        let &Self { voucher, caller, ask, ids, made_at } = self;
        let buyer = caller.buyer.as_str().as_bytes();
        let own = || orders::table.filter(orders::voucher_id.eq(voucher.0).and(orders::buyer_id.eq(buyer)));
        // A join would need only one statement, but diesel takes ten seconds to compile it. Most buyers have no orders,
        // and so need only the first statement anyway.
        let query = sales::table.find(voucher.0).select((sales::all_columns, diesel::dsl::exists(own())));
        let Some((sale, has_orders)) = session.run(|db| query.load::<(SaleRow, bool)>(db)).await?.pop() else {
            return Ok(Err(Closed::NotFound.into()));
        };
        let rows =
            if has_orders { session.run(|db| own().order(orders::id).load::<OrderRow>(db)).await? } else { Vec::new() };
        let (sale, own) = (Sale::try_from(sale)?, read_all(rows)?);
        Ok(match ask.decide(&sale.terms, caller, made_at, sale.recorded.count, &own) {
            // An earlier try of this purchase has committed, and MySQL's answer was lost.
            _ if own.iter().any(|order| ids.contains(&order.id)) => Err(Attempt::new(Outcome::Accepted, own)),
            Err(outcome) => Err(Attempt::new(outcome, own)),
            Ok(numbers) if numbers.len() > ask.quantity.into() => return Err(Ask::overtaken()),
            Ok(numbers) => {
                let order =
                    |(id, number): (&OrderId, u8)| Admitted { id: *id, voucher, buyer: caller.buyer.clone(), number };
                Ok(Chance { sale, own, new: ids.iter().zip(numbers).map(order).collect() })
            }
        })
    }
}

/// Locks the buyer's earlier orders, and tells whether they still have the buyer's id. The new orders' numbers depend
/// on them, so no erasure may take them away before the commit.
async fn are_still_own(session: &mut Session, own: &[Order]) -> Result<bool> {
    let query = orders::table.filter(orders::id.eq_any(Vec::from_iter(own.iter().map(|order| order.id.0))));
    let query = query.order(orders::id).select(orders::buyer_id).for_update();
    let buyers: Vec<Vec<u8>> = session.run(|db| query.load(db)).await?;
    Ok(buyers.iter().zip(own).all(|(now, order)| now == order.buyer.as_str().as_bytes()))
}

diesel::define_sql_function!(#[sql_name = "MOD"] fn modulo(a: diesel::sql_types::BigInt, b: diesel::sql_types::BigInt) -> BigInt);

/// Counts the new orders in the sale's row, if the sale is still open and has the units. Returns false otherwise.
///
/// `seen` is the sale as it was read without a lock. Its waves can change, and so can its price and limit until it
/// opens, so the update checks those too.
async fn take_units(session: &mut Session, new: &[Order], seen: &Sale, made_at: Time) -> Result<bool> {
    use diesel::{
        dsl::sql,
        sql_types::{BigInt, Bool, Datetime, Nullable, Text},
    };

    let (now, Sale { terms, deal: Deal { price, .. }, .. }) = (made_at.naive_utc(), seen);
    let mut added = Tally::default();
    new.iter().for_each(|order| added.add(order.id));
    let is_left = sql::<Bool>("stock + released - recorded >= ")
        .bind::<BigInt, _>(terms.waves.withheld(made_at) + added.count)
        .sql(" AND waves <=> ")
        .bind::<Nullable<Text>, _>(write_waves(&terms.waves));
    let is_open = sales::begins_at
        .le(now)
        .and(sales::ends_at.gt(now))
        .and(sql::<Bool>("listed AND NOT paused AND NOT lined AND called_off_at IS NULL"));
    let is_priced = sales::currency
        .eq(&price.currency)
        .and(sql::<Bool>("amount = CAST(").bind::<Text, _>(price.amount.to_string()).sql(" AS DECIMAL(19, 4))"));
    let checksum = modulo(sales::checksum + i64::from(added.checksum), 1_i64 << 32);
    let update = diesel::update(
        sales::table
            .find(seen.voucher.0)
            .filter(is_open.and(is_left).and(is_priced).and(sales::per_buyer.ge(terms.limit.per_buyer))),
    );
    // `sold_out_at` is assigned first, since it needs the old `recorded`, and MySQL assigns from left to right.
    let sold_out_at = sql::<Nullable<Datetime>>("COALESCE(sold_out_at, IF(stock + released - recorded = ")
        .bind::<BigInt, _>(added.count)
        .sql(", ")
        .bind::<Datetime, _>(now)
        .sql(", NULL))");
    let counts = (sales::recorded.eq(sales::recorded + added.count), sales::checksum.eq(checksum));
    let update = update.set((sales::sold_out_at.eq(sold_out_at), counts));
    Ok(session.run(|db| update.execute(db)).await? == 1)
}
