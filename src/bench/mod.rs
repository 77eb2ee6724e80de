//! `flashgate bench`, and the load generator that `rush` shares. docs/benchmarks.md has the method.

mod chart;
pub mod crowd;
mod draw;
mod faults;
mod figures;
mod fleet;
mod ledger;
mod plan;
mod provider;
mod queue_alone;
mod reads;
mod redis_cost;
mod reload;
mod report;
mod sale;
mod stage;
mod storms;
mod visitors;

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use self::plan::{Run, Workload};
pub use self::{
    chart::{chart, storm_chart},
    plan::Plan,
    report::Report,
    stage::Stage,
};

const PRIOR_SECONDS: f64 = 10.0;

/// Takes the configurations in turns, so that a busy spell of the machine falls on all alike.
pub async fn run(plan: &Plan, stage: &Stage) -> anyhow::Result<Report> {
    let mut report = Report::new(plan, stage.describe().await?);
    let runs: Vec<_> = plan.runs(&stage.settings).collect();
    let rounds = (0..plan.rounds)
        .flat_map(|round| runs.iter().filter(move |run| round == 0 || run.workload != Workload::Faults));
    let (count, total, began) = (rounds.clone().count(), rounds.clone().map(Run::weight).sum::<f64>(), Instant::now());
    let mut done = 0.0;
    for (number, run) in (1..).zip(rounds) {
        // The weights count as seconds at first, and then as this machine's pace shows.
        let pace = (began.elapsed().as_secs_f64() + PRIOR_SECONDS) / (done + PRIOR_SECONDS);
        let left = HumanDuration(Duration::from_secs_f64((total - done).max(0.0) * pace));
        eprintln!("{number:>4}/{count}  about {left} left  {}, {}", run.workload, run.configuration);
        match run.obstacle() {
            Some(reason) => report.skip(run, reason),
            None => {
                stage.reset().await?;
                measure(run, &mut report).await;
            }
        }
        done += run.weight();
    }
    Ok(report)
}

async fn measure(run: &Run<'_>, report: &mut Report) {
    let figures = match run.workload {
        Workload::Waits | Workload::Wins | Workload::Stampede | Workload::Recovery => sale::measure(run).await,
        Workload::Visitors => visitors::measure(run).await,
        Workload::Queue => queue_alone::measure(run).await,
        Workload::Reload => reload::measure(run).await,
        Workload::Draw => draw::measure(run).await,
        Workload::Reads => reads::measure(run).await,
        Workload::Absent | Workload::Hot | Workload::Avalanche => storms::measure(run).await,
        Workload::Faults => match faults::measure(run).await {
            Ok(outcomes) => return report.faults.extend(outcomes),
            Err(error) => Err(error),
        },
    };
    report.add(run, figures);
}

/// Shows only on a terminal, and goes when dropped.
pub fn progress_bar(length: u64) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len}, {eta} left  {msg}")?;
    Ok(ProgressBar::new(length).with_style(style))
}
