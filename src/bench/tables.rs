//! The report as tables, for the terminal and for the page.

use comfy_table::{CellAlignment, presets::ASCII_MARKDOWN};

use super::{
    figures::{ANSWER, ARRIVAL, COMMIT, DELIVERY, Measure, Spread, rounded},
    report::{Report, Row},
    verdict::sustained,
    workload::{Case, Workload},
};

/// A heading, and the measures in its cells. The first decides whether a table has the column.
pub type Column = (&'static str, &'static [Measure]);

const COLUMNS: [Column; 28] = [
    ("visitors/s", &[Measure::VisitorsPerSecond]),
    ("answers/s", &[Measure::AnswersPerSecond]),
    ("accepted/s", &[Measure::AcceptedPerSecond]),
    ("confirmed/s", &[Measure::ConfirmedPerSecond]),
    ("entries/s", &[Measure::EntriesPerSecond]),
    ("delivered/s", &[Measure::DeliveredPerSecond]),
    ("busy workers", &[Measure::BusyWorkers]),
    ("busiest %", &[Measure::BusiestPercent]),
    ("answer ms", &ANSWER),
    ("to commit ms", &COMMIT),
    ("slowest ms", &[Measure::CommitMaxMs]),
    ("to delivery ms", &DELIVERY),
    ("due to delivery ms", &ARRIVAL),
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
    ("drain s", &[Measure::DrainSeconds]),
    ("left to the sweeper", &[Measure::LostOrders]),
    ("delivered twice", &[Measure::RepeatedOrders]),
    ("recovery s", &[Measure::RecoverySeconds]),
    ("MiB", &[Measure::ServerPeakMib]),
];

pub const LEGEND: &str = "Figures are medians, with ± half the range of the rounds. Latencies are p50 / p99 / p99.9.\n\
    Redis's CPU is for each request, and its memory for each order at the peak. MiB is the servers' peak.\n\
    Two figures are tied within noise unless the worst round of one beats the best of the other, and their medians are 10% apart.";

pub struct Table {
    pub title: String,
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many of the first columns hold words, and not numbers.
    pub labels: usize,
    pub notes: Vec<String>,
}

impl Table {
    fn as_text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(ASCII_MARKDOWN).set_header(&self.headings).add_rows(&self.rows);
        table.column_iter_mut().skip(self.labels).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        let notes = self.notes.iter().map(|note| format!("\n{note}"));
        format!("{}\n{table}{}", self.title, String::from_iter(notes))
    }
}

/// The verdict comes last, where a terminal leaves it on screen.
pub fn as_text(report: &Report) -> String {
    let facts = Vec::from_iter(report.facts().iter().map(|(name, fact)| format!("{name:10} {fact}"))).join("\n");
    let tables = tables(report).into_iter().map(|table| table.as_text());
    let verdict = report.verdict.as_ref().map(|verdict| format!("Verdict\n{verdict}"));
    Vec::from_iter([facts].into_iter().chain(tables).chain([LEGEND.into()]).chain(verdict)).join("\n\n")
}

pub fn tables(report: &Report) -> Vec<Table> {
    let by_workload = report.results.chunk_by(|one, next| one.workload == next.workload);
    by_workload
        .map(|rows| table(rows, report.p99_bound))
        .chain(report.comparison.as_ref().map(|it| it.table()))
        .collect()
}

/// The columns that some of these rows have a figure for, and that say something about their workload.
pub fn columns_of(rows: &[Row]) -> Vec<Column> {
    let is_worth_showing = |(_, measures): &Column| {
        let mut found = rows.iter().filter_map(|row| Some((row.workload, row.figures.get(&measures[0])?)));
        match measures[0] {
            Measure::UnavailablePercent => found.any(|(_, spread)| spread.max > 0.0),
            Measure::CommitMaxMs => found.any(|(workload, _)| workload == Workload::Recovery),
            _ => found.next().is_some(),
        }
    };
    COLUMNS.into_iter().filter(is_worth_showing).collect()
}

fn table(rows: &[Row], p99_bound: u32) -> Table {
    let (workload, has_cases, columns) = (rows[0].workload, rows[0].case.is_some(), columns_of(rows));
    let labels = Vec::from_iter([workload.to_string()].into_iter().chain(has_cases.then(|| "queue".into())));
    let cells = |row: &Row| {
        let labels = row.case.map(|case| case.to_string()).into_iter().chain([row.configuration.to_string()]);
        labels.chain(columns.iter().map(|(_, measures)| cell(row, measures))).collect()
    };

    let mut notes = Vec::new();
    for cases in rows.chunk_by(|one, next| one.case == next.case) {
        if let Some(Case::Fault(fault)) = cases[0].case {
            notes.push(format!("When {fault}: {}", fault.explanation()));
        }
    }
    notes.extend(sustained(rows, p99_bound));
    for Row { configuration, not_applicable, failures, .. } in rows {
        notes.extend(not_applicable.iter().map(|reason| format!("{configuration} cannot apply: {reason}.")));
        notes.extend(failures.iter().map(|failure| format!("{configuration} FAILED: {failure}")));
    }
    Table {
        title: workload.description(),
        labels: labels.len(),
        headings: labels.into_iter().chain(columns.iter().map(|(name, _)| (*name).into())).collect(),
        rows: rows.iter().map(cells).collect(),
        notes,
    }
}

fn cell(row: &Row, measures: &[Measure]) -> String {
    let Some(spreads) = measures.iter().map(|it| row.figures.get(it)).collect::<Option<Vec<_>>>() else {
        return if row.failures.is_empty() { "n/a" } else { "FAILED" }.into();
    };
    let text = Vec::from_iter(spreads.iter().map(|spread| rounded(spread.median))).join(" / ");
    match spreads[..] {
        [Spread { median, min, max }] if measures[0].is_rate() && max > min => {
            format!("{text} ±{:.0}%", (max - min) * 50.0 / median)
        }
        _ => text,
    }
}
