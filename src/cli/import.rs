//! `flashgate import`: copies the shops, vouchers and sales of another program's database.

use anyhow::{Context, ensure};
use mysql_async::OptsBuilder;

use crate::{
    app,
    bench::progress_bar,
    catalogue::Catalogue,
    config::{Secret, Settings, required_url},
    domain::{clock::Clock, input::Checks, money::Money, sale::input::LONGEST_PAYMENT_WINDOW_SECONDS, zone::Zone},
    hmdp::{Choices, Move, Source, Times, without_java},
    mysql::{self, Standing},
    telemetry::log_failure,
};

#[derive(clap::Subcommand)]
pub enum Program {
    /// Bring over the shop types, shops, vouchers and sales of hmdp (黑马点评), with their ids
    Hmdp(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// Its database, as mysql://user:password@host:port/hmdp. It is only read. The password can also be in MYSQL_PWD
    source: String,
    /// The zone that its times are in, such as Asia/Shanghai
    #[arg(long, value_name = "ZONE")]
    time_zone: String,
    /// How to read TIMESTAMP columns, if the source's server shows them in another zone than --time-zone
    #[arg(long)]
    times: Option<Times>,
    /// The currency of its prices, which it keeps in hundredths
    #[arg(long, default_value = "CNY")]
    currency: String,
    /// How long a winner has to pay, in every sale [default: no deadline]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(i32).range(1..=i64::from(LONGEST_PAYMENT_WINDOW_SECONDS)))]
    payment_window: Option<i32>,
    /// Tell what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(
    Program::Hmdp(Options { source, time_zone, times, currency, payment_window, dry_run }): Program,
    settings: &Settings,
) -> anyhow::Result<()> {
    let zone = Zone::parse(time_zone.trim()).filter(|zone| !zone.is_unknown());
    let zone = zone.context("--time-zone must be an IANA name, such as Asia/Shanghai, or an offset, such as +08:00")?;
    let (currency, mut checks) = (currency.trim().to_uppercase(), Checks::default());
    Money { currency: currency.clone(), ..Money::default() }.check("currency", &mut checks);
    checks.finish().ok().context("--currency must be an ISO 4217 code, such as CNY")?;
    let choices = Choices { zone, times, currency, payment_window };

    let url = Some(Secret(source.trim().trim_start_matches("jdbc:").into()));
    let options = mysql::options("the source", &without_java(required_url("the source", &url)?)?, None)?;
    let password = options.pass().map(Into::into).or(std::env::var("MYSQL_PWD").ok());
    let mut source = Source::open(OptsBuilder::from_opts(options).pass(password).into()).await?;
    choices.check_times(&mut source).await?;

    let mysql = app::connect_mysql(settings).await?;
    let standing = mysql.standing().await?;
    let is_ready = standing == Standing::Current;
    ensure!(
        is_ready || (standing == Standing::Empty && settings.auto_migrate),
        "the database needs migrating: run `flashgate migrate`"
    );
    if !is_ready && !dry_run {
        mysql.migrate().await?;
    }
    let catalogue = (is_ready || !dry_run).then(|| Catalogue::new(mysql, Clock::default()));

    let progress = progress_bar(0)?;
    let remark = |line: &str| log_failure("printing", progress.suspend(|| super::print(line)));
    let summary = Move { choices: &choices, is_dry: dry_run, progress: &progress, remark: &remark }
        .run(source, catalogue.as_ref())
        .await?;
    progress.finish_and_clear();
    Ok(super::print(&format!("{summary}{}", if dry_run { "\nThat was a dry run: nothing was changed." } else { "" }))?)
}
