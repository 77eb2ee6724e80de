//! What to measure: the flags of `bench`, and the runs that follow from them.

use clap::{ValueEnum, value_parser};
use serde::Serialize;
use strum::IntoEnumIterator;

use super::{
    chart::Chart,
    crowd::Pace,
    faults::Fault,
    run::Run,
    workload::{Case, Configuration, Question, Selection, Workload},
};
use crate::config::Settings;

const BATCHES: [u16; 4] = [1, 4, 16, 64];
const RATES: [u32; 6] = [10_000, 50_000, 100_000, 150_000, 200_000, 300_000];
const WORKERS: [u8; 3] = [1, 2, 4];

#[derive(clap::Args, Clone, Serialize)]
pub struct Plan {
    /// Which queue? Their speeds and their faults in about 90 s, with a verdict
    #[arg(long)]
    pub quick: bool,
    /// The configurations to compare [default: all, or with --quick the queues]
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    #[serde(skip)]
    only: Vec<Configuration>,
    /// The workloads to run, or groups of them [default: queues,modes,caches,front]
    #[arg(long, value_delimiter = ',', value_name = "NAME,…")]
    #[serde(skip)]
    workloads: Vec<Selection>,
    /// How often each run is repeated [default: 3, or with --quick 5]
    #[arg(long, default_value_t = 3, default_value_if("quick", "true", "5"), hide_default_value = true, value_parser = value_parser!(u16).range(1..=100))]
    pub rounds: u16,
    /// Buyers in each run [default: by workload]
    #[arg(long, value_parser = value_parser!(u64).range(1..=10_000_000))]
    pub buyers: Option<u64>,
    /// Sales that share the buyers
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u64).range(1..=10_000))]
    pub sales: u64,
    /// Worker processes beside one API process. With 0, one process has both roles [default: 1, but 0 with --quick and for
    /// the queue memory]
    #[arg(long, value_parser = value_parser!(u8).range(..=32))]
    #[serde(skip)]
    pub workers: Option<u8>,
    /// A queue sustains a rate of `load` if 99% of the orders reach a worker within so many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
    pub p99_bound: u32,
    #[command(flatten)]
    #[serde(flatten)]
    pub pace: Pace,
}

impl Plan {
    /// The worker processes of a run that does not choose its own number.
    pub fn usual_workers(&self) -> u8 {
        self.workers.unwrap_or(u8::from(!self.quick))
    }

    /// Settles which workloads run, and fails if that leaves nothing to do, or nothing to draw in one of `charts`.
    pub fn settle(&mut self, charts: &[Chart]) -> anyhow::Result<()> {
        if self.workloads.is_empty() {
            self.workloads = if self.quick {
                self.settle_quick(charts)
            } else {
                Question::value_variants().iter().copied().map(Selection::Group).collect()
            };
        }
        let runs = self.runs(&crate::config::defaults()?);
        anyhow::ensure!(
            !runs.is_empty(),
            "nothing to run: the group `caches` takes the cache strategies, `front` and `reload` take stream-group, `queues` takes the queues, and `modes` the modes and queues"
        );
        for chart in charts {
            anyhow::ensure!(runs.iter().any(|run| chart.draws(run.workload)), "{chart}, which would not run");
        }
        Ok(())
    }

    /// A quick run is about the queues, unless another flag names something else.
    fn settle_quick(&mut self, charts: &[Chart]) -> Vec<Selection> {
        if self.only.is_empty() {
            let is_wanted = |it: &Configuration| it.is_queue() || it.is_cache() && charts.contains(&Chart::Storms);
            self.only = Configuration::value_variants().iter().copied().filter(is_wanted).collect();
        }
        [Workload::Batches, Workload::Queue, Workload::Waits, Workload::Faults, Workload::Hot]
            .map(Selection::One)
            .into()
    }

    fn cases(&self, workload: Workload) -> Vec<Option<Case>> {
        match workload {
            Workload::Batches if self.quick => vec![Some(Case::Batch(1))],
            Workload::Batches => BATCHES.map(Case::Batch).map(Some).into(),
            Workload::Load if self.pace.rate.is_some() => vec![self.pace.rate.map(Case::Rate)],
            Workload::Load => RATES.map(Case::Rate).map(Some).into(),
            Workload::Workers => WORKERS.map(Case::Workers).map(Some).into(),
            Workload::Faults => Fault::iter().map(Case::Fault).map(Some).collect(),
            _ => vec![None],
        }
    }

    /// One round. A run that cannot apply is left out, unless the caller has asked for it and so should hear why.
    pub(super) fn runs(&self, base: &Settings) -> Vec<Run<'_>> {
        let (mut workloads, mut runs) = (Vec::new(), Vec::new());
        for workload in self.workloads.iter().flat_map(|it| it.workloads()) {
            if !workloads.contains(&workload) {
                workloads.push(workload);
            }
        }
        for workload in workloads {
            let is_wanted =
                |it: &&Configuration| workload.compares(**it) && (self.only.is_empty() || self.only.contains(it));
            for case in self.cases(workload) {
                let configurations = Configuration::value_variants().iter().filter(is_wanted);
                runs.extend(configurations.map(|configuration| Run::new(self, workload, case, *configuration, base)));
            }
        }
        let is_asked_for =
            |run: &Run| !self.only.is_empty() && !self.quick || self.workers.is_some() && run.is_queued();
        let none_applies = runs.iter().all(|run| run.obstacle().is_some());
        runs.retain(|run| run.obstacle().is_none() || none_applies || run.case.is_none() && is_asked_for(run));
        runs
    }
}
