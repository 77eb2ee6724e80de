//! The figures of all runs, summed up over their rounds. `--json` prints this.

use std::collections::BTreeMap;

use chrono::{SecondsFormat, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    compare::Comparison,
    figures::{Figures, Measure, Spread},
    plan::Plan,
    run::Run,
    verdict::verdict,
    workload::{Case, Configuration, Workload},
};

#[derive(Serialize)]
pub struct Report {
    /// When the bench began.
    pub(super) date: String,
    pub label: Option<String>,
    /// What the figures say about the queues, a sentence on each line. `None` unless it has compared some.
    pub(super) verdict: Option<String>,
    pub(super) environment: BTreeMap<String, String>,
    pub(super) plan: BTreeMap<String, Value>,
    pub(super) results: Vec<Row>,
    /// The rows of the workload `faults` again, as plain counts.
    faults: Vec<Value>,
    pub comparison: Option<Comparison>,
    #[serde(skip)]
    pub(super) p99_bound: u32,
}

/// One configuration under one workload, over all rounds.
#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    pub workload: Workload,
    pub case: Option<Case>,
    pub configuration: Configuration,
    pub buyers: u64,
    pub not_applicable: Option<String>,
    pub failures: Vec<String>,
    /// Empty if any round has failed.
    pub figures: BTreeMap<Measure, Spread>,
    #[serde(skip)]
    pub rounds: Vec<Figures>,
}

impl Row {
    pub fn new((workload, case, configuration): (Workload, Option<Case>, Configuration), buyers: u64) -> Self {
        let (failures, figures, rounds) = Default::default();
        Self { workload, case, configuration, buyers, not_applicable: None, failures, figures, rounds }
    }

    /// What tells it from the other rows of a report.
    pub fn key(&self) -> (Workload, Option<Case>, Configuration) {
        (self.workload, self.case, self.configuration)
    }

    pub fn add(&mut self, outcome: anyhow::Result<Figures>) {
        match outcome {
            Ok(figures) => self.rounds.push(figures),
            Err(error) => self.failures.push(format!("{error:#}")),
        }
        let spread = |measure| Spread::of(self.rounds.iter().filter_map(|round| round.get(measure).copied()));
        let measures = self.rounds.iter().flat_map(Figures::keys).filter(|_| self.failures.is_empty());
        self.figures = measures.filter_map(|measure| Some((*measure, spread(measure)?))).collect();
    }

    pub fn median(&self, measure: Measure) -> Option<f64> {
        self.figures.get(&measure).map(|spread| spread.median)
    }
}

impl Report {
    pub(super) fn new(plan: &Plan, environment: BTreeMap<String, String>) -> Self {
        let mut flags: BTreeMap<_, _> = serde_json::from_value(json!(plan)).unwrap_or_default();
        flags.insert("workers".into(), plan.usual_workers().into());
        Self {
            date: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
            label: None,
            verdict: None,
            environment,
            plan: flags,
            results: Vec::new(),
            faults: Vec::new(),
            comparison: None,
            p99_bound: plan.p99_bound,
        }
    }

    fn row(&mut self, run: &Run) -> &mut Row {
        let key = (run.workload, run.case, run.configuration);
        let index = self.results.iter().position(|row| row.key() == key).unwrap_or_else(|| {
            self.results.push(Row::new(key, run.buyers()));
            self.results.len() - 1
        });
        &mut self.results[index]
    }

    pub(super) fn skip(&mut self, run: &Run) {
        self.row(run).not_applicable = run.obstacle().map(Into::into);
    }

    pub(super) fn add(&mut self, run: &Run, outcome: anyhow::Result<Figures>) {
        self.row(run).add(outcome);
    }

    /// Adds what follows from all the rows.
    pub(super) fn conclude(&mut self) {
        self.verdict = verdict(&self.results, self.p99_bound, self.plan["workers"] != 0);
        let counts = |row: &Row| {
            let Some(Case::Fault(fault)) = row.case else { return None };
            let (lost, twice) = (row.median(Measure::LostOrders)? as u64, row.median(Measure::RepeatedOrders)? as u64);
            Some(json!({
                "fault": fault, "configuration": row.configuration, "delivered": row.buyers.saturating_sub(lost),
                "lost": lost, "twice": twice, "seconds": row.median(Measure::RecoverySeconds)?,
            }))
        };
        self.faults = self.results.iter().filter_map(counts).collect();
    }

    pub fn has_failures(&self) -> bool {
        self.results.iter().any(|row| !row.failures.is_empty())
    }

    /// What a reader needs to judge the figures, each with its name.
    pub(super) fn facts(&self) -> Vec<(String, String)> {
        let flags =
            self.plan.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| format!("{name}={value}"));
        let own = [
            ("label", self.label.clone()),
            ("date", Some(self.date.clone())),
            ("plan", Some(Vec::from_iter(flags).join(", "))),
        ];
        own.into_iter().filter_map(|(name, fact)| Some((name.into(), fact?))).chain(self.environment.clone()).collect()
    }
}
