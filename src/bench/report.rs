//! The figures of all runs, as tables and as JSON.

use std::collections::BTreeMap;

use comfy_table::{CellAlignment, Table, presets::ASCII_MARKDOWN};
use indicatif::HumanCount;
use serde::Serialize;

use super::{
    faults,
    figures::{ANSWER, COMMIT, DELIVERY, Figures, Measure, Spread},
    plan::{Configuration, Plan, Run, Workload},
};

type Column = (&'static str, &'static [Measure]);

const COLUMNS: [Column; 21] = [
    ("visitors/s", &[Measure::VisitorsPerSecond]),
    ("answers/s", &[Measure::AnswersPerSecond]),
    ("accepted/s", &[Measure::AcceptedPerSecond]),
    ("confirmed/s", &[Measure::ConfirmedPerSecond]),
    ("entries/s", &[Measure::EntriesPerSecond]),
    ("delivered/s", &[Measure::DeliveredPerSecond]),
    ("answer ms", &ANSWER),
    ("to commit ms", &COMMIT),
    ("slowest ms", &[Measure::CommitMaxMs]),
    ("to delivery ms", &DELIVERY),
    ("Redis µs", &[Measure::RedisCpuUsPerRequest]),
    ("Redis B", &[Measure::RedisBytesPerOrder]),
    ("swept %", &[Measure::SweeperPercent]),
    ("refused %", &[Measure::UnavailablePercent]),
    ("loads/s", &[Measure::MysqlLoadsPerSecond]),
    ("MySQL queries", &[Measure::MysqlQueries]),
    ("shops in them", &[Measure::MysqlLoads]),
    ("stale answers", &[Measure::StaleAnswers]),
    ("reload s", &[Measure::ReloadSeconds]),
    ("close to orders s", &[Measure::DrawSeconds]),
    ("MiB", &[Measure::ServerPeakMib]),
];
const LEGEND: &str = "Medians, with ± half the range of the rounds. Latencies are p50 / p99 / p99.9. \
    Redis's CPU is for each request,\nand its memory for each order at the peak. MiB is the servers' peak. \
    n/a cannot apply.";

#[derive(Serialize)]
pub struct Report {
    environment: BTreeMap<&'static str, String>,
    plan: Plan,
    pub(super) results: Vec<Row>,
    pub(super) faults: Vec<faults::Outcome>,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub workload: Workload,
    pub configuration: Configuration,
    buyers: u64,
    not_applicable: Option<&'static str>,
    failures: Vec<String>,
    /// Empty if any round has failed.
    pub figures: BTreeMap<Measure, Spread>,
    #[serde(skip)]
    rounds: Vec<Figures>,
}

impl Report {
    pub(super) fn new(plan: &Plan, environment: BTreeMap<&'static str, String>) -> Self {
        Self { environment, plan: plan.clone(), results: Vec::new(), faults: Vec::new() }
    }

    fn row(&mut self, run: &Run) -> &mut Row {
        let (workload, configuration) = (run.workload, run.configuration);
        let found = self.results.iter().position(|row| (row.workload, row.configuration) == (workload, configuration));
        let index = found.unwrap_or_else(|| {
            let (buyers, failures, figures, rounds) = (run.buyers(), Vec::new(), BTreeMap::new(), Vec::new());
            self.results.push(Row { workload, configuration, buyers, not_applicable: None, failures, figures, rounds });
            self.results.len() - 1
        });
        &mut self.results[index]
    }

    pub(super) fn skip(&mut self, run: &Run, reason: &'static str) {
        self.row(run).not_applicable = Some(reason);
    }

    pub(super) fn add(&mut self, run: &Run, outcome: anyhow::Result<Figures>) {
        let row = self.row(run);
        match outcome {
            Ok(figures) => row.rounds.push(figures),
            Err(error) => row.failures.push(format!("{error:#}")),
        }
        let spread = |measure| Spread::of(row.rounds.iter().filter_map(|round| round.get(measure).copied()));
        let measures = row.rounds.iter().flat_map(Figures::keys).filter(|_| row.failures.is_empty());
        row.figures = measures.filter_map(|measure| Some((*measure, spread(measure)?))).collect();
    }

    pub fn has_failures(&self) -> bool {
        self.results.iter().any(|row| !row.failures.is_empty())
    }

    pub fn as_text(&self) -> String {
        let Plan { rounds, sales, pace, .. } = &self.plan;
        let rate = pace.rate.map_or("closed loop".into(), |rate| format!("{rate} requests/s"));
        let plan = format!("rounds={rounds}, sales={sales}, connections={}, {rate}", pace.connections);
        let facts = self.environment.iter().chain([(&"plan", &plan)]).map(|(name, fact)| format!("{name:10} {fact}"));
        let tables = self.results.chunk_by(|one, next| one.workload == next.workload).map(section);
        let faults = (!self.faults.is_empty()).then(|| faults::as_text(&self.faults));
        let parts: Vec<_> =
            [Vec::from_iter(facts).join("\n")].into_iter().chain(tables).chain([LEGEND.into()]).chain(faults).collect();
        parts.join("\n\n")
    }
}

fn section(rows: &[Row]) -> String {
    let workload = rows[0].workload;
    let is_worth_showing = |(_, measures): &&Column| {
        let mut found = rows.iter().filter_map(|row| row.figures.get(&measures[0]));
        match measures[0] {
            Measure::UnavailablePercent => found.any(|spread| spread.max > 0.0),
            Measure::CommitMaxMs => workload == Workload::Recovery,
            _ => found.next().is_some(),
        }
    };
    let columns: Vec<_> = COLUMNS.iter().filter(is_worth_showing).collect();
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN);
    table.set_header([workload.to_string()].into_iter().chain(columns.iter().map(|(name, _)| (*name).into())));
    for row in rows {
        let cells = columns.iter().map(|(_, measures)| cell(row, measures));
        table.add_row([row.configuration.to_string()].into_iter().chain(cells));
    }
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));

    let notes = rows.iter().flat_map(|row| {
        let skipped = row.not_applicable.map(|reason| format!("\n{} cannot apply: {reason}.", row.configuration));
        skipped
            .into_iter()
            .chain(row.failures.iter().map(|failure| format!("\n{} FAILED: {failure}", row.configuration)))
    });
    table.to_string() + &String::from_iter(notes)
}

fn cell(row: &Row, measures: &[Measure]) -> String {
    let Some(spreads) = measures.iter().map(|it| row.figures.get(it)).collect::<Option<Vec<_>>>() else {
        return if row.failures.is_empty() { "n/a" } else { "FAILED" }.into();
    };
    let text = Vec::from_iter(spreads.iter().map(|spread| rounded(spread.median))).join(" / ");
    match spreads[..] {
        [Spread { median, min, max }] if measures[0] <= Measure::DeliveredPerSecond && max > min => {
            format!("{text} ±{:.0}%", (max - min) * 50.0 / median)
        }
        _ => text,
    }
}

/// To three digits at the most, since no more of them repeat.
pub(super) fn rounded(value: f64) -> String {
    if value < 9.95 && value.fract() != 0.0 {
        return format!("{value:.1}");
    }
    let unit = 10_f64.powf((value.log10().floor() - 2.0).max(0.0));
    HumanCount(((value / unit).round() * unit) as u64).to_string()
}
