//! `flashgate bench`, and the load generator that `rush` shares. docs/benchmarks.md has the method.
//!
//! A `Plan` gives runs, each run gives figures, and a `Report` sums them up over the rounds. The verdict, the tables, the
//! charts and the comparison are all computed from the report.

mod backlog;
mod chart;
mod compare;
pub mod crowd;
mod draw;
mod faults;
mod figures;
mod fleet;
mod ledger;
mod page;
mod plan;
mod provider;
mod queue_alone;
mod reads;
mod redis_cost;
mod reload;
mod report;
pub mod requests;
mod run;
mod sale;
mod stage;
mod storms;
mod tables;
pub mod target;
mod verdict;
mod visitors;
mod workload;

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

pub use self::{chart::Chart, compare::Earlier, page::page, plan::Plan, report::Report, stage::Stage, tables::as_text};
use self::{figures::Figures, run::Run, workload::Workload};

/// How many seconds of experience the estimate of the time left starts with.
const PRIOR_SECONDS: f64 = 10.0;

/// Takes the configurations in turns, so that a busy spell of the machine falls on all alike.
pub async fn run(plan: &Plan, stage: &Stage) -> anyhow::Result<Report> {
    let mut report = Report::new(plan, stage.describe().await?);
    let runs = plan.runs(&stage.settings);
    // A fault's time is nearly all waiting, so the queues meet it side by side. Every other run has the machine to itself.
    let turns = runs.chunk_by(|one, next| one.workload == Workload::Faults && one.case == next.case);
    let turns = (0..plan.rounds)
        .flat_map(|round| turns.clone().filter(move |turn| round == 0 || turn[0].workload.has_rounds()))
        .collect::<Vec<_>>();
    let (total, began) = (turns.iter().map(|turn| turn[0].weight()).sum::<f64>(), Instant::now());
    let mut done = 0.0;
    for (number, turn) in (1..).zip(&turns) {
        // The weights count as seconds at first, and then as this machine's pace shows.
        let pace = (began.elapsed().as_secs_f64() + PRIOR_SECONDS) / (done + PRIOR_SECONDS);
        let left = HumanDuration(Duration::from_secs_f64((total - done).max(0.0) * pace));
        eprintln!("{number:>4}/{}  about {left} left  {}", turns.len(), turn[0]);
        stage.reset().await?;
        let (skipped, turn): (Vec<_>, Vec<_>) = turn.iter().partition(|run| run.obstacle().is_some());
        skipped.into_iter().for_each(|run| report.skip(run));
        for (run, figures) in turn.iter().zip(join_all(turn.iter().map(|run| measure(run, stage))).await) {
            report.add(run, figures);
        }
        done += turn.first().map_or(0.0, |run| run.weight());
    }
    report.conclude();
    Ok(report)
}

async fn measure(run: &Run<'_>, stage: &Stage) -> anyhow::Result<Figures> {
    use Workload::*;
    match run.workload {
        Waits | Wins | Stampede | Recovery | Workers => sale::measure(run).await,
        Fsync => {
            let apart = stage.apart(&run.settings).await?;
            sale::measure(&Run { settings: apart.settings.clone(), ..*run }).await
        }
        Faults => faults::measure(run, stage.apart(&run.settings).await?).await,
        Visitors => visitors::measure(run).await,
        Queue | Batches | Load => queue_alone::measure(run).await,
        Backlog => backlog::measure(run).await,
        Reload => reload::measure(run).await,
        Draw => draw::measure(run).await,
        Reads => reads::measure(run).await,
        Absent | Hot | Avalanche => storms::measure(run).await,
    }
}

/// Shows only on a terminal, and goes when dropped.
pub fn progress_bar(length: u64) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len}, {eta} left  {msg}")?;
    Ok(ProgressBar::new(length).with_style(style))
}
