//! `flashgate bench`

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, anyhow};

use super::serve::stop_signal;
use crate::{
    bench::{self, Plan, Stage},
    config::Settings,
};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    plan: Plan,
    /// Use redis_url and database_url, with a key prefix and a database of its own, instead of private servers
    #[arg(long)]
    configured_servers: bool,
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
    /// Also draw the workload `wins` to this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Also draw the cache storms to this SVG file
    #[arg(long, value_name = "FILE")]
    storm_chart: Option<PathBuf>,
}

pub async fn run(options: &Options, settings: &Settings) -> anyhow::Result<ExitCode> {
    options.plan.check(options.chart.is_some(), options.storm_chart.is_some())?;
    let stop = stop_signal()?;
    let stage =
        if options.configured_servers { Stage::configured(settings).await? } else { Stage::private(settings).await? };
    let report = tokio::select! {
        report = bench::run(&options.plan, &stage) => report,
        () = stop => Err(anyhow!("interrupted")),
    };
    let (cleared, report) = (stage.clear().await, report?);

    super::print(&if options.json { serde_json::to_string_pretty(&report)? } else { report.as_text() })?;
    for (file, draw) in [(&options.chart, bench::chart as fn(_) -> _), (&options.storm_chart, bench::storm_chart)] {
        if let Some(file) = file {
            std::fs::write(file, draw(&report)?).with_context(|| format!("cannot write {}", file.display()))?;
        }
    }
    cleared.map(|()| ExitCode::from(u8::from(report.has_failures())))
}
