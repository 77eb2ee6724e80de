//! `flashgate bench`, and the load generator that `rush` shares. docs/benchmarks.md has the method.

mod chart;
pub mod crowd;
mod draw;
mod figures;
mod fleet;
mod ledger;
mod plan;
mod queue_alone;
mod reads;
mod redis_cost;
mod reload;
mod report;
mod sale;
mod stage;

use indicatif::{ProgressBar, ProgressStyle};

pub use self::{chart::chart, plan::Plan, report::Report, stage::Stage};
use self::{
    figures::Figures,
    plan::{Run, Workload},
};

/// Takes the configurations in turns, so that a busy spell of the machine falls on all alike.
pub async fn run(plan: &Plan, stage: &Stage) -> anyhow::Result<Report> {
    let mut report = Report::new(plan, stage.describe().await?);
    let runs: Vec<_> = plan.runs(&stage.settings).collect();
    let progress = progress_bar(runs.len() as u64 * u64::from(plan.rounds))?;
    for run in (0..plan.rounds).flat_map(|_| &runs) {
        progress.set_message(format!("{}, {}", run.workload, run.configuration));
        match run.obstacle() {
            Some(reason) => report.skip(run, reason),
            None => {
                stage.reset().await?;
                report.add(run, measure(run).await);
            }
        }
        progress.inc(1);
    }
    Ok(report)
}

async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    match run.workload {
        Workload::Wins | Workload::Stampede | Workload::Recovery => sale::measure(run).await,
        Workload::Queue => queue_alone::measure(run).await,
        Workload::Reload => reload::measure(run).await,
        Workload::Draw => draw::measure(run).await,
        Workload::Reads => reads::measure(run).await,
    }
}

/// Shows only on a terminal, and goes when dropped.
pub fn progress_bar(length: u64) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len}, {eta} left  {msg}")?;
    Ok(ProgressBar::new(length).with_style(style))
}
