//! What a report's figures say about the queues, in plain sentences. Nothing here knows how a queue works.

use super::{
    faults::Fault,
    figures::{LEAST_ROUNDS, Measure, Spread, rounded},
    report::Row,
    workload::{Case, Configuration, Workload},
};

/// One figure by which the queues are ranked, and the words for it.
struct Contest {
    workload: Workload,
    case: Option<Case>,
    measure: Measure,
    /// How the sentence begins.
    opening: &'static str,
    unit: &'static str,
    /// Whether a buyer would notice it. Only these decide the advice.
    matters: bool,
}

const fn contest(
    workload: Workload,
    case: Option<Case>,
    measure: Measure,
    [opening, unit]: [&'static str; 2],
    matters: bool,
) -> Contest {
    Contest { workload, case, measure, opening, unit, matters }
}

const ONE: Option<Case> = Some(Case::Batch(1));
const SPEEDS: [Contest; 5] = [
    contest(
        Workload::Batches,
        ONE,
        Measure::DeliveredPerSecond,
        ["With one order in a message", "orders a second"],
        false,
    ),
    contest(
        Workload::Batches,
        ONE,
        Measure::DeliveryP50Ms,
        ["In the time that such an order takes to reach a worker", "ms"],
        false,
    ),
    contest(Workload::Queue, None, Measure::DeliveredPerSecond, ["With orders in batches", "orders a second"], false),
    contest(
        Workload::Waits,
        None,
        Measure::ConfirmedPerSecond,
        ["With HTTP and MySQL around them", "orders a second"],
        true,
    ),
    contest(
        Workload::Fsync,
        None,
        Measure::ConfirmedPerSecond,
        ["When Redis syncs every write", "orders a second"],
        false,
    ),
];
const RECOVERIES: [Contest; 2] = [
    contest(
        Workload::Faults,
        Some(Case::Fault(Fault::NoWorker)),
        Measure::RecoverySeconds,
        ["In recovering from a spell with no worker", "s"],
        true,
    ),
    contest(
        Workload::Faults,
        Some(Case::Fault(Fault::DiesHolding)),
        Measure::RecoverySeconds,
        ["In recovering from a worker's death", "s"],
        true,
    ),
];

/// How far two recoveries from a worker's death can differ by luck. Every queue then waits for a timer, and the one run of
/// each can just catch or just miss a look, which comes every 0.8 s.
const TIMERS_SECONDS: f64 = 1.6;

type Entrant = (Configuration, Spread);

/// A sentence on each line. `None` if the rows do not compare two queues. `is_fleet` says that workers ran apart
/// from the API, for every queue that allows it.
pub(super) fn verdict(rows: &[Row], p99_bound: u32, is_fleet: bool) -> Option<String> {
    let queues = queues_of(rows);
    if queues.len() < 2 {
        return None;
    }
    let failed = Vec::from_iter(
        queues.iter().copied().filter(|it| rows.iter().any(|row| row.configuration == *it && !row.failures.is_empty())),
    );
    let has_too_few =
        rows.iter().any(|row| row.workload.has_rounds() && !row.figures.is_empty() && !has_enough_rounds(row));
    let has_http =
        |row: &Row| row.configuration == Configuration::Memory && row.median(Measure::ConfirmedPerSecond).is_some();
    let is_uneven = is_fleet && rows.iter().any(has_http);
    let sentences = (SPEEDS.iter().map(|contest| contest.sentence(rows)))
        .chain([is_uneven.then(|| {
            "With HTTP, memory ran in one process, and had less to do than the others, which ran as a fleet.".into()
        })])
        .chain([sustained(rows, p99_bound), losses(rows)])
        .chain(RECOVERIES.iter().map(|contest| contest.sentence(rows)))
        .chain([
            has_too_few.then(|| format!("With fewer than {LEAST_ROUNDS} rounds, no speed can be told from noise.")),
            if failed.is_empty() {
                advice(rows)
            } else {
                Some(format!("A run of {} has failed, so there is no advice.", list(&failed)))
            },
        ]);
    Some(Vec::from_iter(sentences.flatten()).join("\n")).filter(|text| !text.is_empty())
}

fn has_enough_rounds(row: &Row) -> bool {
    !row.workload.has_rounds() || row.rounds.len() >= LEAST_ROUNDS.into()
}

fn queues_of(rows: &[Row]) -> Vec<Configuration> {
    let all = <Configuration as clap::ValueEnum>::value_variants().iter().copied();
    all.filter(|it| it.is_queue() && rows.iter().any(|row| row.configuration == *it)).collect()
}

/// "a", "a and b", or "a, b and c".
fn list(items: &[impl ToString]) -> String {
    let mut items = Vec::from_iter(items.iter().map(ToString::to_string));
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

impl Contest {
    fn beats(&self, one: Spread, other: Spread) -> bool {
        let is_luck = self.case == Some(Case::Fault(Fault::DiesHolding)) && other.median - one.median <= TIMERS_SECONDS;
        one.beats(other, self.measure) && !is_luck
    }

    fn entrants(&self, rows: &[Row]) -> Vec<Entrant> {
        let own =
            rows.iter().filter(|row| (row.workload, row.case) == (self.workload, self.case) && has_enough_rounds(row));
        own.filter(|row| row.configuration.is_queue())
            .filter_map(|row| Some((row.configuration, *row.figures.get(&self.measure)?)))
            .collect()
    }

    /// The leaders are those that nobody beats. Behind them are those that every leader beats, and the rest lie between.
    fn sentence(&self, rows: &[Row]) -> Option<String> {
        let all = Some(self.entrants(rows)).filter(|all| all.len() > 1)?;
        let beats = |one: &Entrant, other: &Entrant| self.beats(one.1, other.1);
        let (others, leaders): (Vec<Entrant>, Vec<Entrant>) =
            all.iter().partition(|it| all.iter().any(|other| beats(other, it)));
        let (behind, between): (Vec<Entrant>, Vec<Entrant>) =
            others.iter().partition(|it| leaders.iter().all(|leader| beats(leader, it)));
        let clause = |entrants: &[Entrant], [of_one, of_several]: [&str; 2]| {
            let Spread { min, max, .. } = Spread::of(entrants.iter().map(|(_, spread)| spread.median))?;
            let (names, verb) =
                (Vec::from_iter(entrants.iter().map(|it| it.0)), if entrants.len() == 1 { of_one } else { of_several });
            let [min, max] = [min, max].map(rounded);
            let range = if min == max { min } else { format!("{min} to {max}") };
            let names = if names.len() == all.len() && all.len() > 2 {
                format!("all {} queues", all.len())
            } else {
                list(&names)
            };
            Some(format!("{names} {verb} ({range} {})", self.unit))
        };
        let lead = if others.is_empty() { "are tied within noise" } else { "share the lead" };
        let clauses = [
            clause(&leaders, ["leads", lead]),
            clause(&between, ["comes next", "come next"]),
            clause(&behind, ["is slower", "are slower"]),
        ];
        Some(format!("{}, {}.", self.opening, Vec::from_iter(clauses.into_iter().flatten()).join("; ")))
    }
}

/// The highest rate of the workload `load` that each queue keeps up with, as it does with all lower ones.
pub(super) fn sustained(rows: &[Row], p99_bound: u32) -> Option<String> {
    let highest = |queue: Configuration| {
        let steps = rows.iter().filter(|row| row.configuration == queue);
        let mut steps = steps
            .filter_map(|row| if let Some(Case::Rate(rate)) = row.case { Some((rate, row)) } else { None })
            .peekable();
        steps.peek()?;
        let kept =
            steps.take_while(|(_, row)| row.median(Measure::ArrivalP99Ms).is_some_and(|p99| p99 <= p99_bound.into()));
        Some(format!("{} for {queue}", kept.last().map_or("none".into(), |(rate, _)| rounded(rate.into()))))
    };
    let rates = Some(Vec::from_iter(queues_of(rows).into_iter().filter_map(highest))).filter(|it| !it.is_empty())?;
    Some(format!(
        "The highest of the offered rates at which 99% of the orders reach a worker within {p99_bound} ms is {}.",
        list(&rates)
    ))
}

/// The queues that have met the faults: those that left orders to the sweeper, and those that left none.
fn by_losses(rows: &[Row]) -> (Vec<Configuration>, Vec<Configuration>) {
    let lost = |queue| {
        rows.iter().filter(move |row| row.configuration == queue).filter_map(|row| row.median(Measure::LostOrders))
    };
    queues_of(rows)
        .into_iter()
        .filter(|queue| lost(*queue).next().is_some())
        .partition(|queue| lost(*queue).any(|orders| orders > 0.0))
}

fn losses(rows: &[Row]) -> Option<String> {
    let most = Spread::of(rows.iter().filter_map(|row| row.median(Measure::LostOrders)))?.max;
    let (losers, keepers) = by_losses(rows);
    if losers.is_empty() {
        return Some("In the faults, no queue lost an order.".into());
    }
    let kept = if keepers.is_empty() { String::new() } else { format!("; {} lost none", list(&keepers)) };
    Some(format!(
        "In the faults, {} lost up to {} orders, which the sweeper then wrote{kept}.",
        list(&losers),
        rounded(most)
    ))
}

/// Of the queues that lose nothing, those that no other of them beats in anything that matters.
fn advice(rows: &[Row]) -> Option<String> {
    let keepers = Some(by_losses(rows).1).filter(|keepers| !keepers.is_empty())?;
    let is_beaten = |queue: &Configuration| {
        SPEEDS.iter().chain(&RECOVERIES).filter(|contest| contest.matters).any(|contest| {
            let rivals =
                Vec::from_iter(contest.entrants(rows).into_iter().filter(|(rival, _)| keepers.contains(rival)));
            let own = rivals.iter().find(|(rival, _)| rival == queue);
            own.is_some_and(|(_, own)| rivals.iter().any(|(_, spread)| contest.beats(*spread, *own)))
        })
    };
    let best = Vec::from_iter(keepers.iter().filter(|queue| !is_beaten(queue)).map(ToString::to_string));
    let has_speeds = SPEEDS.iter().any(|contest| contest.matters && contest.entrants(rows).len() > 1);
    let reason = if has_speeds { "is clearly faster for buyers or recovers sooner" } else { "recovers clearly sooner" };
    Some(if best.is_empty() {
        format!("Choose among {}, which lose nothing. Each is behind in something.", list(&keepers))
    } else {
        format!("Choose {}: of the queues that lose nothing, none {reason}.", best.join(" or "))
    })
}

#[cfg(test)]
mod tests {
    use super::{Configuration::*, *};

    fn row(key: (Workload, Option<Case>, Configuration), rounds: &[&[(Measure, f64)]]) -> Row {
        let mut row = Row::new(key, 1000);
        rounds.iter().for_each(|figures| row.add(Ok(figures.iter().copied().collect())));
        row
    }

    /// Each queue has its buyers' rates by round, the orders that it lost, and its seconds to recover.
    fn verdict_of(queues: &[(Configuration, &[f64], f64, f64)]) -> String {
        let rows = queues.iter().flat_map(|(queue, rates, lost, seconds)| {
            let rounds = Vec::from_iter(rates.iter().map(|rate| [(Measure::ConfirmedPerSecond, *rate)]));
            let fault = [(Measure::LostOrders, *lost), (Measure::RecoverySeconds, *seconds)];
            [
                row((Workload::Waits, None, *queue), &Vec::from_iter(rounds.iter().map(|it| &it[..]))),
                row((Workload::Faults, Some(Case::Fault(Fault::NoWorker)), *queue), &[&fault]),
            ]
        });
        verdict(&Vec::from_iter(rows), 50, false).unwrap()
    }

    #[test]
    fn other_figures_give_another_verdict() {
        let (slow, fast) = (&[90.0, 100.0, 110.0][..], &[190.0, 200.0, 210.0][..]);
        assert_eq!(
            verdict_of(&[(List, slow, 0.0, 0.1), (Pubsub, fast, 900.0, 2.0), (Stream, slow, 0.0, 2.1)]),
            "With HTTP and MySQL around them, pubsub leads (200 orders a second); list and stream are slower (100 orders a second).\n\
             In the faults, pubsub lost up to 900 orders, which the sweeper then wrote; list and stream lost none.\n\
             In recovering from a spell with no worker, list leads (0.1 s); pubsub and stream are slower (2 to 2.1 s).\n\
             Choose list: of the queues that lose nothing, none is clearly faster for buyers or recovers sooner."
        );
        assert_eq!(
            verdict_of(&[(List, fast, 7.0, 0.5), (Pubsub, fast, 0.0, 0.1), (Stream, slow, 0.0, 0.9)]),
            "With HTTP and MySQL around them, list and pubsub share the lead (200 orders a second); stream is slower (100 orders a second).\n\
             In the faults, list lost up to 7 orders, which the sweeper then wrote; pubsub and stream lost none.\n\
             In recovering from a spell with no worker, all 3 queues are tied within noise (0.1 to 0.9 s).\n\
             Choose pubsub: of the queues that lose nothing, none is clearly faster for buyers or recovers sooner."
        );
    }

    #[test]
    fn noise_is_no_ranking() {
        let says = |list: &[f64], stream: &[f64]| verdict_of(&[(List, list, 0.0, 0.1), (Stream, stream, 0.0, 0.1)]);
        let tie = "With HTTP and MySQL around them, list and stream are tied within noise";
        assert!(says(&[100.0, 140.0, 150.0], &[95.0, 100.0, 105.0]).starts_with(tie), "the rounds overlap");
        assert!(says(&[105.0, 105.0, 105.0], &[100.0, 100.0, 100.0]).starts_with(tie), "the medians are close");
        let once = says(&[200.0], &[100.0]);
        assert!(
            once.contains("With fewer than 3 rounds")
                && once.ends_with("none recovers clearly sooner.")
                && !once.contains("HTTP"),
            "{once}"
        );
    }

    #[test]
    fn a_rate_is_sustained_only_if_all_lower_ones_are() {
        let step =
            |queue, rate, p99| row((Workload::Load, Some(Case::Rate(rate)), queue), &[&[(Measure::ArrivalP99Ms, p99)]]);
        let rows = [step(List, 10, 5.0), step(List, 20, 60.0), step(List, 30, 5.0), step(Stream, 10, 51.0)];
        assert!(sustained(&rows, 50).unwrap().ends_with("within 50 ms is 10 for list and none for stream."));
    }
}
