//! `flashgate bench`

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, anyhow, ensure};

use super::serve::stop_signal;
use crate::{
    bench::{self, Chart, Earlier, Plan, Stage},
    config::Settings,
};

const LONGEST_LABEL: usize = 200;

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
    /// A name for this run, which its output keeps
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Also write the verdict, the charts and the tables to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Show each figure beside that of an earlier run, whose --json output this file holds
    #[arg(long, value_name = "FILE")]
    compare: Option<PathBuf>,
    /// Also draw the queues' speeds and faults to this SVG file
    #[arg(long, value_name = "FILE")]
    queue_chart: Option<PathBuf>,
    /// Also draw the workload `wins` to this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Also draw the cache storms to this SVG file
    #[arg(long, value_name = "FILE")]
    storm_chart: Option<PathBuf>,
}

impl Options {
    fn charts(&self) -> impl Iterator<Item = (Chart, &PathBuf)> {
        let files =
            [(Chart::Queues, &self.queue_chart), (Chart::Wins, &self.chart), (Chart::Storms, &self.storm_chart)];
        files.into_iter().filter_map(|(chart, file)| Some((chart, file.as_ref()?)))
    }

    /// Finds what would otherwise go wrong only after many minutes of measuring.
    fn check(&self) -> anyhow::Result<()> {
        let is_one_line = |label: &String| label.chars().count() <= LONGEST_LABEL && !label.contains(char::is_control);
        ensure!(self.label.iter().all(is_one_line), "--label must be one line of up to {LONGEST_LABEL} characters");
        for file in self.charts().map(|(_, file)| file).chain(&self.report) {
            let has_folder = std::path::absolute(file)?.parent().is_some_and(Path::is_dir);
            ensure!(
                has_folder && !file.is_dir(),
                "cannot write {}: it must name a file in a folder that exists",
                file.display()
            );
        }
        Ok(())
    }
}

pub async fn run(options: &Options, settings: &Settings) -> anyhow::Result<ExitCode> {
    let mut plan = options.plan.clone();
    plan.settle(&Vec::from_iter(options.charts().map(|(chart, _)| chart)))?;
    options.check()?;
    let earlier = options.compare.as_deref().map(Earlier::read).transpose()?;

    let stop = stop_signal()?;
    let stage =
        if options.configured_servers { Stage::configured(settings).await? } else { Stage::private(settings).await? };
    let report = tokio::select! {
        report = bench::run(&plan, &stage) => report,
        () = stop => Err(anyhow!("interrupted")),
    };
    let (cleared, mut report) = (stage.clear().await, report?);
    report.label = options.label.clone();
    report.comparison = earlier.map(|earlier| earlier.beside(&report));

    super::print(&if options.json { serde_json::to_string_pretty(&report)? } else { bench::as_text(&report) })?;
    let write =
        |file: &Path, text| std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()));
    if let Some(file) = &options.report {
        write(file, bench::page(&report)?)?;
    }
    for (chart, file) in options.charts() {
        match chart.svg(&report)? {
            Some(svg) => write(file, svg)?,
            None => eprintln!("{} was not written, since no run gave a figure for it.", file.display()),
        }
    }
    cleared.map(|()| ExitCode::from(u8::from(report.has_failures())))
}
