//! Imports shop types, shops and vouchers from another program, in one transaction. They keep the ids that they had
//! there.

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

/// Something that can be imported: a shop type, a shop or a voucher.
pub trait Item: Sized {
    const TABLE: &str;
    /// The SQL expression that gives the same text as `label`.
    const LABEL: &str;

    fn id(&self) -> i64;

    /// A text, such as a shop's name and address, that tells this item from a different one with the same id.
    fn label(&self) -> String;

    async fn insert(import: &mut Import, items: &[&Self]) -> Result<()>;
}

/// What an import has found for one item. "Here" is Flashgate's database, and "the source" is the other program's.
#[derive(Clone, PartialEq)]
pub enum ImportOutcome {
    New,
    /// The item is here already. It stays as it is, with any edits made here.
    Present,
    /// The item was imported from this source, and has got another label there since. It stays as it is here.
    Renamed,
    /// The item was imported earlier, and has been deleted here. It is not brought back.
    Deleted,
    /// The item's id belongs to a different item here, which has this label.
    Taken(String),
}

/// An import under way, with its open transaction.
pub struct Import {
    session: Session,
    /// The program that the items come from. A voucher's history shows it as the author.
    program: &'static str,
    /// The address of the database that the items come from.
    source: String,
    is_dry: bool,
    now: Time,
    has_added: bool,
}

impl Catalogue {
    /// Begins an import. It locks the id counters, so nobody can create a shop type, shop or voucher until it ends. A
    /// dry run locks and writes nothing.
    pub async fn begin_import(&self, program: &'static str, source: String, is_dry: bool) -> Result<Import> {
        let mut session = self.mysql.begin_patiently().await?;
        if !is_dry {
            let counters =
                id_counters::table.filter(id_counters::name.eq_any([ShopType::TABLE, Shop::TABLE, Voucher::TABLE]));
            session.run(|db| counters.select(id_counters::last_id).for_update().load::<i64>(db)).await?;
        }
        Ok(Import { session, program, source, is_dry, now: self.clock.now(), has_added: false })
    }

    /// How many imports have added anything. The cache watches this number, since imported ids can lie below known
    /// ones.
    pub async fn imports(&self) -> Result<i64> {
        self.counter("imports").await
    }
}

impl Import {
    /// Inserts those of the items that are new, and returns the outcome for each item.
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

    /// Raises the table's id counter to `highest`, so that no id of the source is given out, even one whose row was
    /// left out. It also counts the ids that stay unused in `gaps:<table>`, which `Catalogue::measure` reads.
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
