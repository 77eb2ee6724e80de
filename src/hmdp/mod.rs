//! Brings over the catalogue of hmdp, a Java course project. docs/from-hmdp.md is its manual.

mod choices;
mod convert;
mod source;

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use chrono::Utc;
use indicatif::{HumanCount, ProgressBar};

use self::convert::Conversion;
pub use self::{
    choices::{Choices, Times},
    source::{Source, without_java},
};
use crate::{
    catalogue::{
        Catalogue,
        import::{Import, ImportOutcome, Item},
    },
    domain::catalogue::shop::MOST_SHOP_TYPES,
};

/// How many rows one INSERT holds. Even the longest rows then fit MySQL's smallest usual `max_allowed_packet`.
const ROWS_PER_STEP: usize = 100;

/// One run of the import, with its options.
pub struct Move<'a> {
    pub choices: &'a Choices,
    pub is_dry: bool,
    pub progress: &'a ProgressBar,
    /// Is called with a line for the operator about each row that is changed or left out.
    pub remark: &'a dyn Fn(&str),
}

/// What has become of one table's rows.
#[derive(Default)]
struct Summary {
    new: u64,
    present: u64,
    left_out: u64,
    /// How many of the new rows had to be changed.
    changed: u64,
    /// The ids that were imported earlier, and have been deleted here since.
    missing: HashSet<i64>,
}

/// One table of the source: its name, the query that reads it, and the function that converts a row.
type Table<T> = (&'static str, &'static str, fn(&mut Conversion, i64) -> Result<T, String>);

impl Move<'_> {
    /// Runs the import, and returns a summary for the operator. `catalogue` is `None` for a dry run into a database
    /// without tables.
    pub async fn run(&self, mut source: Source, catalogue: Option<&Catalogue>) -> Result<String> {
        if !source.added_columns.is_empty() {
            let columns = source.added_columns.join(", ");
            (self.remark)(&format!(
                "This copy has added columns, which are not read: {columns}. If one marks rows as deleted, they come over too."
            ));
        }
        for table in ["tb_shop_type", "tb_shop", "tb_voucher"] {
            self.progress.inc_length(source.count(table).await?);
        }
        let orders = source.count("tb_voucher_order").await?;
        let users =
            if source.has_users { format!(" ({})", HumanCount(source.count("tb_user").await?)) } else { String::new() };
        let (mut import, own_types) = match catalogue {
            Some(it) => (
                Some(it.begin_import("hmdp", source.address.clone(), self.is_dry).await?),
                it.shop_types().await?.len(),
            ),
            None => (None, 0),
        };

        let table: Table<_> = ("tb_shop_type", source::SHOP_TYPES, |row, id| row.shop_type(id));
        let types = self.bring(table, &mut source, &mut import, &HashSet::new()).await?;
        let fit = own_types as u64 + types.new <= MOST_SHOP_TYPES as u64;
        ensure!(fit, "tb_shop_type has too many rows: there can be {MOST_SHOP_TYPES} shop types");
        let table: Table<_> = ("tb_shop", source::SHOPS, |row, id| row.shop(id));
        let shops = self.bring(table, &mut source, &mut import, &types.missing).await?;
        let table: Table<_> = ("tb_voucher", source::VOUCHERS, |row, id| row.voucher(id));
        let vouchers = self.bring(table, &mut source, &mut import, &shops.missing).await?;
        let mut orphans = source.rows(source::SALES_WITHOUT_VOUCHER).await?;
        while let Some(row) = orphans.next().await? {
            let id = row.text("id").unwrap_or("NULL".into());
            (self.remark)(&format!("tb_seckill_voucher {id} is left out: there is no such voucher."));
        }
        if let Some(import) = import {
            import.commit().await?;
        }

        let lines = [("Shop types:", types), ("Shops:", shops), ("Vouchers:", vouchers)].map(|(name, summary)| {
            let [new, changed, present, left_out] =
                [summary.new, summary.changed, summary.present, summary.left_out].map(HumanCount);
            format!("{name:<12}{new} new ({changed} changed), {present} here already, {left_out} left out\n")
        });
        Ok(format!(
            "{}Orders ({}) and users{users} stay behind, so earlier buyers can buy again. Each sale has the stock that was left.",
            lines.concat(),
            HumanCount(orders)
        ))
    }

    async fn bring<T: Item>(
        &self,
        (table, query, convert): Table<T>,
        source: &mut Source,
        import: &mut Option<Import>,
        missing: &HashSet<i64>,
    ) -> Result<Summary> {
        self.progress.set_message(table);
        let (mut rows, mut summary, mut highest, mut step) =
            (source.rows(query).await?, Summary::default(), 0, Vec::new());
        while let Some(row) = rows.next().await? {
            let mut row = Conversion { row, choices: self.choices, now: Utc::now(), missing, changes: Vec::new() };
            let item = row.id().and_then(|id| match std::mem::replace(&mut highest, id) == id {
                true => Err("an earlier row has its id".into()),
                false => convert(&mut row, id),
            });
            match item {
                Ok(item) => step.push((item, row.changes)),
                Err(why) => {
                    summary.left_out += 1;
                    (self.remark)(&format!(
                        "{table} {} is left out: {why}.",
                        row.row.text("id").unwrap_or("NULL".into())
                    ));
                }
            }
            if step.len() == ROWS_PER_STEP {
                self.add(table, std::mem::take(&mut step), import, &mut summary).await?;
            }
            self.progress.inc(1);
        }
        self.add(table, step, import, &mut summary).await?;
        if let Some(import) = import {
            import.close_table::<T>(highest, summary.new).await?;
        }
        Ok(summary)
    }

    async fn add<T: Item>(
        &self,
        table: &str,
        step: Vec<(T, Vec<String>)>,
        import: &mut Option<Import>,
        summary: &mut Summary,
    ) -> Result<()> {
        let (items, changes): (Vec<_>, Vec<_>) = step.into_iter().unzip();
        let outcomes = match import {
            Some(import) => import.add(&items).await?,
            None => vec![ImportOutcome::New; items.len()],
        };
        for ((item, changes), outcome) in items.iter().zip(changes).zip(outcomes) {
            let (id, label) = (item.id(), item.label());
            match outcome {
                ImportOutcome::New => {
                    (summary.new, summary.changed) =
                        (summary.new + 1, summary.changed + u64::from(!changes.is_empty()));
                    changes.iter().for_each(|change| (self.remark)(&format!("{table} {id}: {change}.")));
                }
                ImportOutcome::Present => summary.present += 1,
                ImportOutcome::Renamed => {
                    summary.present += 1;
                    (self.remark)(&format!(
                        "{table} {id} has become {label:?} since its import, and stays as it is here."
                    ));
                }
                ImportOutcome::Deleted => {
                    summary.left_out += 1;
                    summary.missing.insert(id);
                    (self.remark)(&format!("{table} {id} is left out: it has been deleted here since its import."));
                }
                ImportOutcome::Taken(other) => bail!(
                    "in the column id of {table}, {id} is {label:?}, but here that id means {other:?}. \
                     Nothing was imported. Import into a database that has no catalogue of its own"
                ),
            }
        }
        Ok(())
    }
}
