//! A report beside an earlier one, for `--compare`.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    figures::{LEAST_ROUNDS, Measure, rounded},
    report::{Report, Row},
    tables::{Table, columns_of},
    workload::{Case, Configuration, Workload},
};

const MOST_BYTES: u64 = 16 << 20;
/// The measures that describe a run, and have no better or worse.
const NOT_COMPARED: [Measure; 2] = [Measure::BusyWorkers, Measure::BusiestPercent];

/// What `--json` has printed for an earlier run.
#[derive(Deserialize)]
pub struct Earlier {
    date: Option<String>,
    label: Option<String>,
    environment: BTreeMap<String, String>,
    plan: BTreeMap<String, Value>,
    results: Vec<Row>,
}

#[derive(Serialize)]
pub struct Comparison {
    /// The earlier run's label and date.
    earlier: String,
    /// How the machines and the plans differ, a sentence for each.
    differences: Vec<String>,
    changes: Vec<Change>,
}

/// One figure that both runs have.
#[derive(Serialize)]
struct Change {
    workload: Workload,
    case: Option<Case>,
    configuration: Configuration,
    measure: Measure,
    #[serde(skip)]
    heading: String,
    before: f64,
    after: f64,
    judgement: &'static str,
}

impl Earlier {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let text = std::io::read_to_string(File::open(path)?.take(MOST_BYTES))?;
            anyhow::Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
        };
        read().with_context(|| format!("cannot read {} as the output of `bench --json`", path.display()))
    }

    pub fn beside(&self, report: &Report) -> Comparison {
        let has_rounds =
            |plan: &BTreeMap<String, Value>| plan.get("rounds").and_then(Value::as_u64) >= Some(LEAST_ROUNDS.into());
        let knows_noise = has_rounds(&self.plan) && has_rounds(&report.plan);
        let (mut differences, mut changes) = (self.differences(report), Vec::new());
        for row in &report.results {
            let Some(old) = self.results.iter().find(|old| old.key() == row.key()) else { continue };
            let size =
                format!("The plans differ: `{}` had {} buyers, and now has {}.", row.workload, old.buyers, row.buyers);
            if old.buyers != row.buyers && !differences.contains(&size) {
                differences.push(size);
            }
            for (heading, measures) in columns_of(std::slice::from_ref(row)) {
                // Of a latency's three figures, p99.
                let (measure, heading) =
                    measures.get(1).map_or((measures[0], heading.into()), |p99| (*p99, format!("{heading}, p99")));
                let Some((before, after)) = old.figures.get(&measure).zip(row.figures.get(&measure)) else { continue };
                let judgement = match (after.beats(*before, measure), before.beats(*after, measure)) {
                    _ if NOT_COMPARED.contains(&measure) => continue,
                    (false, false) => "within noise",
                    _ if !knows_noise || !row.workload.has_rounds() => "too few rounds to tell",
                    (true, _) => "better",
                    _ => "worse",
                };
                let ((workload, case, configuration), before, after) = (row.key(), before.median, after.median);
                changes.push(Change { workload, case, configuration, measure, heading, before, after, judgement });
            }
        }
        let names =
            Vec::from_iter([&self.label, &self.date].into_iter().flatten().map(|it| it.replace(char::is_control, " ")));
        Comparison { earlier: names.join(", "), differences, changes }
    }

    fn differences(&self, report: &Report) -> Vec<String> {
        // The version is what people compare, so only its build counts.
        let built = |name: &str, fact: &'_ String| {
            fact.split_once(' ').filter(|_| name == "flashgate").map_or(&**fact, |it| it.1).to_owned()
        };
        let machines = report.environment.iter().filter_map(|(name, now)| {
            let then = self.environment.get(name).filter(|then| built(name, then) != built(name, now))?;
            Some(format!("The machines differ: {name} was {then:?}, and is now {now:?}."))
        });
        let plans = report.plan.iter().filter_map(|(name, now)| {
            let then = self.plan.get(name).filter(|then| *then != now)?;
            Some(format!("The plans differ: {name} was {then}, and is now {now}."))
        });
        machines.chain(plans).collect()
    }
}

impl Comparison {
    pub(super) fn table(&self) -> Table {
        let cells = |Change { workload, case, configuration, heading, before, after, judgement, .. }: &Change| {
            let run = case.map_or(workload.to_string(), |case| format!("{workload}, {case}"));
            let change = if *before > 0.0 { format!("{:+.0}%", (after / before - 1.0) * 100.0) } else { String::new() };
            vec![
                run,
                configuration.to_string(),
                heading.clone(),
                rounded(*before),
                rounded(*after),
                change,
                (*judgement).into(),
            ]
        };
        let nothing = self.changes.is_empty().then(|| "The two runs have no figure in common.".into());
        Table {
            title: if self.earlier.is_empty() {
                "Beside the earlier run.".into()
            } else {
                format!("Beside the earlier run ({}).", self.earlier)
            },
            headings: ["workload", "configuration", "figure", "before", "now", "change", "judgement"]
                .map(Into::into)
                .into(),
            rows: self.changes.iter().map(cells).collect(),
            labels: 3,
            notes: self.differences.iter().cloned().chain(nothing).collect(),
        }
    }
}
