//! Takes in shop types, shops and vouchers that have their ids already, in one transaction.

use std::collections::HashMap;

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Text},
};
use diesel_async::SimpleAsyncConnection;

use super::{Catalogue, outdated, shop_types, shops::ShopRow};
use crate::{
    domain::{
        catalogue::{
            history::{Author, ChangeKind},
            shop::{Shop, ShopType},
            subject::Subject,
            voucher::Voucher,
        },
        clock::Time,
    },
    ledger::sales::{history, sale_rows::SaleRow, voucher_rows::VoucherRow},
    mysql::{literals::list, prelude::*, schema},
};

pub trait Item: Sized {
    const TABLE: &str;
    /// `label` in SQL.
    const LABEL: &str;

    fn id(&self) -> i64;

    /// Tells it from another thing with the same id.
    fn label(&self) -> String;

    async fn insert(import: &mut Import, items: &[&Self]) -> Result<()>;
}

#[derive(Clone, PartialEq)]
pub enum ImportOutcome {
    New,
    /// It stays as it is here, edits included.
    Present,
    /// It was imported from this source, and has another label there now.
    Renamed,
    /// It was imported, and has been deleted here.
    Deleted,
    /// Its id means what has this label.
    Taken(String),
}

pub struct Import {
    session: Session,
    /// The program and the database that the items come from.
    program: &'static str,
    source: String,
    is_dry: bool,
    now: Time,
    has_added: bool,
}

impl Catalogue {
    /// Nobody can create anything until it ends, unless it `is_dry`, and so only looks.
    pub async fn begin_import(&self, program: &'static str, source: String, is_dry: bool) -> Result<Import> {
        let mut session = self.mysql.begin_patiently().await?;
        if !is_dry {
            let counters =
                id_counters::table.filter(id_counters::name.eq_any([ShopType::TABLE, Shop::TABLE, Voucher::TABLE]));
            session.run(|db| counters.select(id_counters::last_id).for_update().load::<i64>(db)).await?;
        }
        Ok(Import { session, program, source, is_dry, now: self.clock.now(), has_added: false })
    }

    pub async fn imports(&self) -> Result<i64> {
        self.counter("imports").await
    }
}

impl Import {
    /// Adds those that are new.
    pub async fn add<T: Item>(&mut self, items: &[T]) -> Result<Vec<ImportOutcome>> {
        use imported_items::{id, kind, label, source, table};
        let ids = Vec::from_iter(items.iter().map(T::id));
        let present = format!("id, {} FROM {} WHERE id IN ({})", T::LABEL, T::TABLE, list(&ids));
        let present: Vec<(i64, String)> =
            self.session.run(|db| diesel::select(sql::<(BigInt, Text)>(&present)).load(db)).await?;
        let earlier = table.filter(kind.eq(T::TABLE).and(id.eq_any(ids))).select((id, (source, label)));
        let earlier: Vec<(i64, (String, String))> = self.session.run(|db| earlier.load(db)).await?;
        let (present, earlier): (HashMap<_, _>, HashMap<_, _>) =
            (present.into_iter().collect(), earlier.into_iter().collect());

        let outcomes = Vec::from_iter(items.iter().map(|item| {
            match (present.get(&item.id()), earlier.get(&item.id()), item.label()) {
                (None, None, _) => ImportOutcome::New,
                (Some(here), _, there) if *here == there => ImportOutcome::Present,
                (Some(_), Some((_, was)), there) if *was == there => ImportOutcome::Present,
                (Some(_), Some((from, _)), _) if *from == self.source => ImportOutcome::Renamed,
                (None, Some((from, was)), there) if *was == there || *from == self.source => ImportOutcome::Deleted,
                (Some(other), ..) | (None, Some((_, other)), _) => ImportOutcome::Taken(other.clone()),
            }
        }));
        let new = Vec::from_iter(
            items.iter().zip(&outcomes).filter(|(_, outcome)| **outcome == ImportOutcome::New).map(|(item, _)| item),
        );
        if !self.is_dry && !new.is_empty() {
            T::insert(self, &new).await?;
            let row =
                |item: &&T| (kind.eq(T::TABLE), id.eq(item.id()), source.eq(&self.source), label.eq(item.label()));
            let rows = Vec::from_iter(new.iter().map(row));
            self.session.run(|db| diesel::insert_into(table).values(rows).execute(db)).await?;
            self.has_added = true;
        }
        Ok(outcomes)
    }

    /// Keeps the ids through `highest` from being given out, also those of rows that were left out.
    pub async fn close_table<T: Item>(&mut self, highest: i64, added: u64) -> Result<()> {
        if self.is_dry {
            return Ok(());
        }
        let (table, counter) = (T::TABLE, id_counters::table.find(T::TABLE).select(id_counters::last_id));
        let passed = (highest - self.session.run(|db| counter.get_result::<i64>(db)).await?).max(0);
        let update = format!(
            "UPDATE id_counters SET last_id = last_id + {passed} - IF(name = '{table}', 0, {added})
             WHERE name IN ('{table}', 'gaps:{table}')"
        );
        self.session.run(|db| db.batch_execute(&update)).await
    }

    pub async fn commit(mut self) -> Result<()> {
        if !self.has_added {
            return self.session.commit().await;
        }
        super::next_id(&mut self.session, "imports").await?;
        outdated::commit(self.session, &[Subject::All]).await
    }
}

impl Item for ShopType {
    const TABLE: &str = "shop_types";
    const LABEL: &str = "name";

    fn id(&self) -> i64 {
        self.id.0
    }

    fn label(&self) -> String {
        self.details.name.clone()
    }

    async fn insert(import: &mut Import, items: &[&Self]) -> Result<()> {
        let rows = Vec::from_iter(items.iter().copied().map(shop_types::Row::from));
        import.session.run(|db| diesel::insert_into(schema::shop_types::table).values(rows).execute(db)).await.map(drop)
    }
}

impl Item for Shop {
    const TABLE: &str = "shops";
    const LABEL: &str = "CONCAT(name, ', ', address)";

    fn id(&self) -> i64 {
        self.id.0
    }

    fn label(&self) -> String {
        format!("{}, {}", self.details.name, self.details.address)
    }

    async fn insert(import: &mut Import, items: &[&Self]) -> Result<()> {
        let rows = Vec::from_iter(items.iter().map(|shop| ShopRow::from(Self::clone(shop))));
        import.session.run(|db| diesel::insert_into(shops::table).values(rows).execute(db)).await.map(drop)
    }
}

impl Item for Voucher {
    const TABLE: &str = "vouchers";
    const LABEL: &str = "CONCAT(title, ', of shop ', shop_id)";

    fn id(&self) -> i64 {
        self.id.0
    }

    fn label(&self) -> String {
        format!("{}, of shop {}", self.details.offer.title, self.details.shop)
    }

    async fn insert(Import { session, program, now, .. }: &mut Import, items: &[&Self]) -> Result<()> {
        let rows = Vec::from_iter(items.iter().copied().map(VoucherRow::from));
        session.run(|db| diesel::insert_into(vouchers::table).values(rows).execute(db)).await?;
        let rows = Vec::from_iter(items.iter().flat_map(|voucher| &voucher.sale).map(SaleRow::from));
        if !rows.is_empty() {
            session.run(|db| diesel::insert_into(sales::table).values(rows).execute(db)).await?;
        }
        let author = Author { by: program, action: ChangeKind::Import };
        history::keep(session, Vec::from_iter(items.iter().filter_map(|voucher| author.change_of(None, voucher, *now))))
            .await
    }
}
