//! `flashgate prune`: shows which finished sales would be removed, asks, and removes them.

use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use chrono::{DateTime, NaiveDate, NaiveTime};

use super::{confirm, print};
use crate::{
    app,
    bench::progress_bar,
    config::Settings,
    domain::{
        clock::{Time, as_text},
        ids::VoucherId,
        sale::{Sale, pruning::Hindrance},
    },
    mysql::Standing,
    services::pruning::{Plan, Pruner},
};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("sales").required(true)))]
pub struct Options {
    /// Every sale that ended or was called off before this day began in UTC, such as 2030-01-31, or before an RFC 3339 time
    #[arg(long, group = "sales", value_name = "DATE", value_parser = parse_date)]
    ended_before: Option<Time>,
    /// The sale of this voucher
    #[arg(long, group = "sales", value_name = "ID")]
    voucher: Option<i64>,
    /// Tell what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

fn parse_date(text: &str) -> anyhow::Result<Time> {
    match text.trim().parse::<NaiveDate>() {
        Ok(day) => Ok(day.and_time(NaiveTime::MIN).and_utc()),
        Err(_) => DateTime::parse_from_rfc3339(text.trim())
            .map(|time| time.to_utc())
            .context("write a day such as 2030-01-31, or a time such as 2030-01-31T00:00:00+08:00"),
    }
}

/// Exits with 1 if the voucher that was named must stay.
pub async fn run(options: &Options, settings: &Settings) -> anyhow::Result<ExitCode> {
    let is_current = app::connect_mysql(settings).await?.standing().await? == Standing::Current;
    ensure!(is_current, "the database needs migrating: run `flashgate migrate`");
    let stores = app::connect(settings).await?;
    let pruner = Pruner(&stores);
    let plan = match options.voucher {
        Some(id) => pruner.plan_for(VoucherId(id)).await?,
        None => pruner.plan_before(options.ended_before.unwrap_or_default()).await?,
    };
    if let Some(id) = options.voucher.filter(|_| plan.going.is_empty() && plan.staying.is_empty()) {
        bail!("there is no voucher {id} with a sale");
    }
    print(&describe(&plan))?;

    let mut staying = plan.staying.len();
    if options.dry_run {
        print("That was a dry run: nothing was changed.")?;
    } else {
        pruner.release(&plan).await?;
        if !plan.going.is_empty() {
            ensure!(options.yes || confirm("Remove them?")?, "nothing was removed: answer yes, or add --yes");
            staying += remove(&pruner, &plan).await?;
        }
    }
    Ok(ExitCode::from(u8::from(options.voucher.is_some() && staying > 0)))
}

fn orders_of(sale: &Sale) -> u64 {
    (sale.recorded.count + sale.rejected) as u64
}

fn why_it_stays(voucher: VoucherId, hindrance: &Hindrance) -> String {
    format!("Voucher {voucher} stays: {hindrance}.")
}

fn describe(Plan { going, staying, .. }: &Plan) -> String {
    let goes = |sale: &Sale| {
        let end = sale.terms.called_off_at.map_or(sale.terms.ends_at, |at| at.min(sale.terms.ends_at));
        format!("Voucher {} will go. Its sale ended at {}. Orders: {}.", sale.voucher, as_text(end), orders_of(sale))
    };
    let sum = match going.len() {
        0 => "There is nothing to remove.".into(),
        sales => format!(
            "Sales to remove: {sales}. Orders: {}. Reports and exports will lose those rows for good.",
            going.iter().map(orders_of).sum::<u64>()
        ),
    };
    let stay = staying.iter().map(|(voucher, hindrance)| why_it_stays(*voucher, hindrance));
    Vec::from_iter(going.iter().map(goes).chain(stay).chain([sum])).join("\n")
}

/// Removes the planned sales, and returns how many of them had to stay after all.
async fn remove(pruner: &Pruner<'_>, plan: &Plan) -> anyhow::Result<usize> {
    let (progress, mut staying) = (progress_bar(plan.going.iter().map(orders_of).sum())?, 0);
    for (number, Sale { voucher, .. }) in (1..).zip(&plan.going) {
        let outcome = pruner.remove(*voucher, plan, |orders| progress.inc(orders as u64)).await;
        let hindrance = outcome.with_context(|| format!("cannot remove voucher {voucher}; run the command again"))?;
        staying += usize::from(hindrance.is_some());
        let line = match hindrance {
            Some(hindrance) => why_it_stays(*voucher, &hindrance),
            None => format!("Voucher {voucher} is gone ({number} of {}).", plan.going.len()),
        };
        progress.suspend(|| print(&line))?;
    }
    progress.finish_and_clear();
    Ok(staying)
}
