//! `flashgate import`

use anyhow::{anyhow, ensure};
use chrono_tz::Tz;
use mysql_async::OptsBuilder;

use crate::{
    app,
    bench::progress_bar,
    catalogue::Catalogue,
    config::{Secret, Settings, required_url},
    domain::clock::Clock,
    hmdp::{Move, Source},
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
    /// Tell what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(
    Program::Hmdp(Options { source, time_zone, dry_run }): Program,
    settings: &Settings,
) -> anyhow::Result<()> {
    let zone = Tz::from_str_insensitive(time_zone.trim())
        .map_err(|_| anyhow!("--time-zone must be an IANA name, such as Asia/Shanghai"))?;
    // As it stands in hmdp's application.yaml.
    let url = Some(Secret(source.trim().trim_start_matches("jdbc:").into()));
    let options = mysql::options("the source", required_url("the source", &url)?, None)?;
    let password = options.pass().map(Into::into).or(std::env::var("MYSQL_PWD").ok());
    let source = Source::open(OptsBuilder::from_opts(options).pass(password).into()).await?;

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
    let summary =
        Move { zone, is_dry: dry_run, progress: &progress, remark: &remark }.run(source, catalogue.as_ref()).await?;
    progress.finish_and_clear();
    Ok(super::print(&format!("{summary}{}", if dry_run { "\nThat was a dry run: nothing was changed." } else { "" }))?)
}
